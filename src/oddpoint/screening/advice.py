"""Notice when a rule's picture of the data is a poor one, and name a better rule.

These checks are heuristics in ordinary NumPy: they change no score and no flag.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping

import numpy as np

from oddpoint import r
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.rules.base import Rule
from oddpoint.rules.results import Run
from oddpoint.tables.frames import folded
from oddpoint.tables.groups import Groups
from oddpoint.wording import quoted

#: The largest groups are examined, each on an evenly spread share of its rows.
MOST_GROUPS = 12
MOST_ROWS = 4000
_MOST_COLUMNS_FOR_MASKING = 60
#: The chance that clean normal data draw the advice on skew.
_FALSE_ALARM = 0.002
_FEWEST_ROWS = 20
#: The variance of the trimmed L-skewness of n normal values is about this over n.
_SKEW_VARIANCE = 0.18
_SKEW_THAT_MATTERS = 0.12
#: The same for the L-kurtosis, which is 0 for a flat distribution and -0.25 for two points.
_NORMAL_KURTOSIS, _KURTOSIS_VARIANCE = 0.08, 0.1
_HOLLOW = -0.1
_CONCENTRATION_STEPS = 5
#: Whole numbers within this range are ratings; within the smaller one if they rise from 0.
_RATING_RANGE, _RATING_RANGE_FROM_0 = 10, 5
#: The adjusted box collapses on its short side if more than this share of the values are equal.
_MOST_TIED = 0.15


def advice(
    rule: Rule, run: Run, named: Groups, sizes: Ints, transforms: Mapping[Hashable, str]
) -> list[str]:
    """Sentences on masking, clusters and skew in groups of those ``sizes``, if there are any."""
    sample = run.sample
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_GROUPS])
    groups = [g for g in largest.tolist() if sizes[g] >= _FEWEST_ROWS]
    if (residuals := rule.normal_residuals(run)) is not None:
        return _on_residuals(residuals[np.isfinite(residuals)])
    if not (groups and (rule.misled_by or rule.robust_method)):
        return []
    z_limit = r.qnorm(_FALSE_ALARM / (2 * len(groups) * sample.p), lower_tail=False)
    masked = []
    # The columns that each sentence holds for. The first that applies to a column stands.
    found: dict[Hashable, str] = {}
    for g in groups:
        rows = sample.members(g)
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_ROWS)).astype(int)]
        x = sample.take(rows)
        finite = np.isfinite(x).all(axis=1)
        x, flagged = x[finite], run.assessment.flagged[rows[finite]]
        if len(x) < _FEWEST_ROWS:
            continue
        if rule.robust_method and _is_masked(x, flagged):
            masked.append(g)
            continue
        skew, kurtosis = _l_moment_ratios(x)
        hollow = min(_NORMAL_KURTOSIS - z_limit * math.sqrt(_KURTOSIS_VARIANCE / len(x)), _HOLLOW)
        limit = max(z_limit * math.sqrt(_SKEW_VARIANCE / len(x)), _SKEW_THAT_MATTERS)
        is_split = (kurtosis < hollow) & ("clusters" in rule.misled_by)
        is_skewed = (abs(skew) > limit) & ("skew" in rule.misled_by)
        for j in np.flatnonzero(is_split | is_skewed).tolist():
            name, slant = sample.names[j], skew[j] if is_skewed[j] else 0.0
            found.setdefault(name, _on_column(rule, x[:, j], slant, name in transforms))
    sentences = [
        f"The values of {quoted(name for name in found if found[name] == text)} {text}"
        for text in dict.fromkeys(found.values())
    ]
    return [*_on_masking(rule, named, masked), *sentences]


def lookalike_groups(groups: Groups) -> list[str]:
    """A sentence if two groups differ only as typing errors do."""
    spellings: dict[str, list[str]] = {}
    if any(level.dtype.kind in "OUT" for level in groups.values):
        for label in groups.labels:
            spellings.setdefault(folded(label).rstrip("."), []).append(label)
    alike = [quoted(labels) for labels in spellings.values() if len(labels) > 1]
    if not alike:
        return []
    return [
        f"The groups {'; '.join(alike[:5])} differ only in case, spaces or a period, and were "
        "screened apart. If they are one group, spell them alike."
    ]


def _on_masking(rule: Rule, groups: Groups, masked: list[int]) -> list[str]:
    where = f"In {quoted(groups.labels[g] for g in masked)}, a" if groups.by else "A"
    return [
        f"{where} set of rows lies far from the rest, yet widens the reference enough to escape a "
        f"flag (masking), so {'one ellipse' if rule.is_joint else 'the mean'} is a poor reference. "
        f"Try method '{rule.robust_method}'; if the rows form clusters, screen `by` group or try "
        "'lof'."
    ] * bool(masked)


def _on_residuals(residuals: Floats) -> list[str]:
    if len(residuals) < _FEWEST_ROWS:
        return []
    some = residuals[:: 1 + len(residuals) // (MOST_GROUPS * MOST_ROWS)]
    (skew,), _ = _l_moment_ratios(some[:, None])
    z_limit = r.qnorm(_FALSE_ALARM / 2, lower_tail=False)
    return [
        "The residuals are skewed, so ordinary rows in the long tail may get flagged and odd ones "
        "in the short tail may not."
        + " Try the log or sqrt of the response, as in log(y) ~ x."
        * bool(skew > 0)
    ] * bool(abs(skew) > max(z_limit * math.sqrt(_SKEW_VARIANCE / len(some)), _SKEW_THAT_MATTERS))


def _on_column(rule: Rule, x: Floats, skew: float, is_transformed: bool) -> str:
    """What completes "The values of x", for a column that is skewed or else in clusters."""
    values, counts = np.unique(x, return_counts=True)
    if len(values) <= 2:
        return (
            "are of two kinds only, so a flag says little but that a row has the rarer one. Leave "
            "such columns out, or screen `by` them."
        )
    widest = _RATING_RANGE_FROM_0 if values[0] == 0 and skew > 0 else _RATING_RANGE
    if (values == np.round(values)).all() and np.ptp(values) <= widest:
        return (
            "look like ratings, which no transform makes normal, so honest but rare answers get "
            "flagged. "
            + (
                "Try a stricter cutoff."
                if rule.is_joint
                else "Screen scale scores, or the items together."
            )
        )
    if not skew:
        return (
            "fall into clusters, so a stray row between them looks ordinary. Screen `by` group, or "
            "try method 'lof'."
        )
    remedies = []
    if skew > 0 and values[0] >= 0 and not is_transformed:
        remedies.append(f"a {'log' if values[0] > 0 else 'log1p'} or sqrt `transform`")
    if counts.max() <= _MOST_TIED * len(x):
        remedies.append("method 'adjbox'" + (" on each column" if rule.is_joint else ""))
    return (
        f"are skewed{' even after the transform' * is_transformed}, so ordinary ones in the long "
        "tail may get flagged and odd ones in the short tail may not."
        + (f" Try {' or '.join(remedies)}." if remedies else "")
    )


def _l_moment_ratios(x: Floats) -> tuple[Floats, Floats]:
    """Each column's L-skewness and L-kurtosis, without its outer 2%, which may be outliers."""
    cut = math.ceil(0.02 * len(x))
    ordered = np.sort(x, axis=0)[cut:-cut]
    n = len(ordered)
    # The discrete Legendre polynomials of the ranks, by their three-term recurrence.
    first = np.linspace(-1, 1, n)
    second = (3 * (n - 1) * first**2 - (n + 1)) / (2 * (n - 2))
    third = (5 * (n - 1) * first * second - 2 * (n + 2) * first) / (3 * (n - 3))
    with np.errstate(all="ignore"):
        spread, skew, kurtosis = np.array([first, second, third]) @ (ordered - ordered[n // 2])
        return np.nan_to_num(skew / spread), np.nan_to_num(kurtosis / spread)


def _is_masked(x: Floats, flagged: Bools) -> bool:
    """Grow a tight half of the rows for as long as further rows fit it; see what stays out."""
    n, p = x.shape
    if n < 5 * p or p > _MOST_COLUMNS_FOR_MASKING:
        return False
    with np.errstate(all="ignore"):
        z = x - np.median(x, axis=0)
        spread = np.median(abs(z), axis=0)
        # Columns of few distinct values have halves of no width, which say nothing of masking.
        if not (spread > 0).all():
            return False
        z /= spread
        squared = (z**2).sum(axis=1)
        far = r.qchisq(0.002 / n, p, lower_tail=False)
        try:
            for _ in range(_CONCENTRATION_STEPS):
                inside = squared <= np.partition(squared, (n + p) // 2)[(n + p) // 2]
                squared = _distances_from(z, inside)
            while True:
                # Bartlett's approximation to the F law of a new row.
                kept = int(inside.sum())
                limit = (kept + 1) * math.expm1(far / (kept - 1 - p / 2))
                grown = inside | (squared <= limit)
                if grown.sum() == kept:
                    break
                inside, squared = grown, _distances_from(z, grown)
        except np.linalg.LinAlgError:
            return False
    hidden = np.count_nonzero((squared > 1.5 * limit) & ~flagged)
    return bool(hidden >= max(2, 0.005 * n))


def _distances_from(z: Floats, inside: Bools) -> Floats:
    deviations = z - z[inside].mean(axis=0)
    core = deviations[inside]
    root = np.linalg.cholesky(core.T @ core / (len(core) - 1))
    return np.asarray(((deviations @ np.linalg.inv(root).T) ** 2).sum(axis=1))

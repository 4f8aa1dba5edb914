"""Notice when a rule's picture of the data is a poor one, and name a better rule.

These checks are heuristics in ordinary NumPy: they change no score and no flag.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from oddpoint import r
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.tables.frames import folded
from oddpoint.wording import quoted

if TYPE_CHECKING:
    from oddpoint.screening.result import Screening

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


def advice(result: Screening) -> list[str]:
    """Sentences on masking, clusters and skew; none for clean normal data."""
    method, sample = result.method, result.sample
    if method in ("lof", "adjbox"):
        return []
    sizes = result.counts["assessed"].to_numpy()
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_GROUPS])
    groups = [g for g in largest.tolist() if sizes[g] >= _FEWEST_ROWS]
    if not groups:
        return []
    z_limit = r.qnorm(_FALSE_ALARM / (2 * len(groups) * sample.p), lower_tail=False)
    masked = []
    split: dict[object, None] = {}
    skewed: dict[object, float] = {}
    for g in groups:
        rows = sample.members(g)
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_ROWS)).astype(int)]
        x = sample.take(rows)
        finite = np.isfinite(x).all(axis=1)
        x, flagged = x[finite], result.assessment.flagged[rows[finite]]
        if len(x) < _FEWEST_ROWS:
            continue
        if method in ("mahalanobis", "zscore") and _is_masked(x, flagged):
            masked.append(g)
            continue
        skew, kurtosis = _l_moment_ratios(x)
        hollow = min(_NORMAL_KURTOSIS - z_limit * math.sqrt(_KURTOSIS_VARIANCE / len(x)), _HOLLOW)
        split |= {sample.names[j]: None for j in np.flatnonzero(kurtosis < hollow)}
        limit = max(z_limit * math.sqrt(_SKEW_VARIANCE / len(x)), _SKEW_THAT_MATTERS)
        skewed |= {sample.names[j]: skew[j] for j in np.flatnonzero(abs(skew) > limit)}
    return [
        *_masking_advice(result, masked),
        *_cluster_advice(split),
        *_skew_advice(result, skewed),
    ]


def lookalike_groups(result: Screening) -> list[str]:
    """A sentence if two groups differ only as typing errors do."""
    spellings: dict[str, list[str]] = {}
    if any(level.dtype.kind in "OUT" for level in result.groups.values):
        for label in result.groups.labels:
            spellings.setdefault(folded(label).rstrip("."), []).append(label)
    alike = [quoted(labels) for labels in spellings.values() if len(labels) > 1]
    if not alike:
        return []
    return [
        f"The groups {'; '.join(alike[:5])} differ only in case, spaces or a period, and were "
        "screened apart. If they are one group, spell them alike."
    ]


def _masking_advice(result: Screening, groups: list[int]) -> list[str]:
    if not groups:
        return []
    where = f"In {quoted(result.groups.labels[g] for g in groups)}, a" if result.groups.by else "A"
    shape, robust = ("one ellipse", "mcd") if result.rule.is_joint else ("the mean", "mad")
    return [
        f"{where} set of rows lies far from the rest, yet widens the reference enough to escape a "
        f"flag (masking), so {shape} is a poor reference. Try method '{robust}'; if the rows form "
        "clusters, screen `by` group or try 'lof'."
    ]


def _cluster_advice(split: dict[object, None]) -> list[str]:
    if not split:
        return []
    return [
        f"The values of {quoted(split)} fall into clusters, so a stray row between them looks "
        "ordinary. Screen `by` group, or try method 'lof'."
    ]


def _skew_advice(result: Screening, skewed: dict[object, float]) -> list[str]:
    if not skewed:
        return []
    remedies = ["method 'adjbox'" + (" on each column" if result.rule.is_joint else "")]
    if any(skew > 0 and name not in result.reference.transforms for name, skew in skewed.items()):
        remedies.insert(0, "a log or sqrt `transform`")
    return [
        f"The values of {quoted(skewed)} are skewed, so ordinary ones in the long tail get "
        f"flagged and odd ones in the short tail do not. Try {' or '.join(remedies)}."
    ]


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

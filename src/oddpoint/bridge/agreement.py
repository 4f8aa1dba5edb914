"""Set R's answer to a screening beside ours, with the rounding error that each number can carry."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from oddpoint.bridge.compare import SAME_DECISIONS_BOUND
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.rules.base import Origin
from oddpoint.rules.singular import correlation

if TYPE_CHECKING:
    from oddpoint.screening.result import Screening

#: What a few reordered operations can do to a well-conditioned number.
_ROUNDING = 16 * float(np.finfo(float).eps)
#: Below this, R's beta and F tails lose their digits.
_SMALLEST_P = 1e-250
#: How far the medcouple can move where robustbase pulls in values with a rounded or miscounted Qn.
_CLIPPED_MEDCOUPLE = 1e-10
#: The estimates that scores are made from.
_ESTIMATES = ("center", "cov", "scale", "q1", "q3", "lower", "upper")


@dataclass(frozen=True, eq=False)
class Pair:
    """One quantity on both sides, and how far apart rounding alone could put each value."""

    ours: Floats
    theirs: Floats
    noise: Floats

    @property
    def present(self) -> Bools:
        """Where either side has a value."""
        return np.asarray(~(np.isnan(self.ours) & np.isnan(self.theirs)))

    @property
    def differs(self) -> Bools:
        """Where the bits differ."""
        return np.asarray((self.ours != self.theirs) & self.present)

    @property
    def gap(self) -> Floats:
        """The size of each difference, which is infinite if one side has no finite value."""
        with np.errstate(all="ignore"):
            gap = np.abs(self.ours - self.theirs)
        return np.where(self.differs, np.where(np.isnan(gap), np.inf, gap), 0)

    @property
    def beyond_noise(self) -> Bools:
        """Where rounding cannot explain the difference."""
        return np.asarray(self.differs & ~((self.gap <= self.noise) & np.isfinite(self.gap)))

    @property
    def worst(self) -> float:
        """The largest relative difference."""
        with np.errstate(all="ignore"):
            size = np.fmax(np.abs(self.ours), np.abs(self.theirs))
            relative = (self.gap / size)[self.differs]
        return float(np.nan_to_num(relative, nan=np.inf, posinf=np.inf).max(initial=0))


@dataclass(frozen=True, eq=False)
class Agreement:
    """Flags are 1, 0, or NaN for a row that was not assessed. ``numbers`` go by their plural."""

    flags: Pair
    severities: Pair
    numbers: dict[str, Pair]

    @property
    def on_cutoff(self) -> Bools:
        """The rows whose flags differ, but whose scores are within rounding of their cutoff."""
        score, cutoff = self.numbers["scores"], self.numbers["cutoffs"]
        with np.errstate(all="ignore"):
            near = np.abs(score.ours - cutoff.ours) <= score.noise + cutoff.noise
        return np.asarray((self.flags.gap == 1) & near & (score.differs | cutoff.differs))


def agreement(result: Screening, found: dict[str, Any]) -> Agreement:
    """``found`` is the value of ``screen_rows`` in R."""
    table = result.table
    rows = {name: _floats(values) for name, values in found["rows"].items()}
    exact = np.zeros(len(table))
    flags = Pair(_floats(table["flagged"]), rows["flagged"], exact)
    both = (flags.ours == 1) & (flags.theirs == 1) & ("extreme" in rows)
    extreme = _floats(table["severity"] == "extreme") if "severity" in table else exact
    severities = Pair(
        np.where(both, extreme, np.nan), np.where(both, rows.get("extreme", 0), np.nan), exact
    )

    with np.errstate(all="ignore"):
        score = Pair(_floats(table["score"]), rows["score"], _score_noise(result))
        cutoffs = [np.where(score.present, c, np.nan) for c in (table["cutoff"], rows["cutoff"])]
        numbers = {
            "scores": score,
            "cutoffs": Pair(cutoffs[0], cutoffs[1], SAME_DECISIONS_BOUND * cutoffs[0]),
        }
        # No law's density here is much above this, so it bounds what a score's gap does to p.
        moved = np.where(score.differs, score.gap / np.minimum(np.sqrt(score.ours), 1), 0)
        for column, name, times in (
            ("p_value", "p-values", 10),
            ("p_adjusted", "adjusted p-values", 10 * len(table)),
        ):
            if column in rows:
                ours = _floats(table[column])
                # An adjusted p-value may be that of another row.
                shift = moved if column == "p_value" else moved[np.isfinite(moved)].max(initial=0)
                noise = SAME_DECISIONS_BOUND * ours + _SMALLEST_P + times * shift
                numbers[name] = Pair(ours, rows[column], noise)
        if result.origin is Origin.OWN:
            numbers["estimates"] = _estimates(result, found["references"])
    return Agreement(flags, severities, numbers)


def clipped_groups(result: Screening) -> Bools:
    """The groups whose medcouple involves infinite or astronomically distant values."""
    applies = result.method == "adjbox" and result.origin is Origin.OWN
    return (result.sample.count(result.assessment.score > 1e9) > 0) & applies


def _floats(values: Any) -> Floats:
    return np.asarray(pd.Series(values).to_numpy(dtype=float, na_value=np.nan))


def _spread(result: Screening) -> Floats:
    """The length that each group's scores are measured in, by column."""
    fit = result.fit.estimates
    if "cov" in fit:
        return np.asarray(np.sqrt(np.diagonal(fit["cov"], axis1=1, axis2=2)))
    if "scale" in fit:
        return np.asarray(fit["scale"])
    return np.asarray(np.minimum(fit["q1"] - fit["lower"], fit["upper"] - fit["q3"]))


def _score_noise(result: Screening) -> Floats:
    """Rounding grows with the conditioning, and with a centre that is far from 0 in spreads."""
    fit, sample = result.fit, result.sample
    offset = np.abs(fit["center"]) / _spread(result)
    growth = 1 + np.where(np.isfinite(offset), offset, 0).max(axis=1)
    if "cov" in fit.estimates:
        for g in np.flatnonzero(fit.usable):
            cor = correlation(fit["cov"][g])[1]
            condition = np.linalg.cond(cor) if np.isfinite(cor).all() else 1
            growth[g] = sample.p * (condition + growth[g] * np.sqrt(condition))
    if result.method == "lof":
        growth *= SAME_DECISIONS_BOUND / _ROUNDING
    growth[clipped_groups(result)] += _CLIPPED_MEDCOUPLE / _ROUNDING
    size = np.maximum(result.assessment.score, 1)
    return np.asarray(_ROUNDING * sample.per_row(growth) * size)


def _estimates(result: Screening, references: list[dict[str, Any] | None]) -> Pair:
    spreads = np.nan_to_num(_spread(result), posinf=0)
    bounds = np.where(clipped_groups(result), _CLIPPED_MEDCOUPLE, SAME_DECISIONS_BOUND)
    parts = [np.empty((3, 0))]
    for g, reference in enumerate(references):
        if reference is None or "normal" in reference:
            continue
        for name in (name for name in _ESTIMATES if name in reference):
            ours, theirs = (
                result.fit[name][g],
                np.reshape(reference[name], result.fit[name][g].shape),
            )
            size = np.outer(spreads[g], spreads[g]) if name == "cov" else spreads[g]
            noise = bounds[g] * (np.abs(ours) + size)
            stacked = np.array([ours, theirs, noise]).reshape(3, -1)
            parts.append(stacked[:, np.isfinite(stacked[:2]).any(axis=0)])
    return Pair(*np.hstack(parts))

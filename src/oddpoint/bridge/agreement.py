"""Set R's answer to a screening beside ours, with the rounding error that each number can carry."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.bridge.compare import SAME_DECISIONS_BOUND
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.rules.results import Origin
from oddpoint.screening.result import Screening

#: Below this, R's beta and F tails lose their digits.
_SMALLEST_P = 1e-250


@dataclass(frozen=True, eq=False)
class BothSides:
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

    flags: BothSides
    severities: BothSides
    numbers: dict[str, BothSides]

    @property
    def on_cutoff(self) -> Bools:
        """The rows whose flags differ, but whose scores are within rounding of their cutoff."""
        score, cutoff = self.numbers["scores"], self.numbers["cutoffs"]
        with np.errstate(all="ignore"):
            near = np.abs(score.ours - cutoff.ours) <= score.noise + cutoff.noise
        return np.asarray((self.flags.gap == 1) & near & (score.differs | cutoff.differs))


def agreement(result: Screening, found: dict[str, Any], slack: Floats | float = 0.0) -> Agreement:
    """``found`` is the value of ``screen_rows`` in R. ``slack`` adds to each group's rounding."""
    table = result.table
    rows = {name: _floats(v) for name, v in found["rows"].items() if v.dtype.kind in "biuf"}
    exact = np.zeros(len(table))
    flags = BothSides(_floats(table["flagged"]), rows["flagged"], exact)
    both = (flags.ours == 1) & (flags.theirs == 1) & ("extreme" in rows)
    extreme = _floats(table["severity"] == "extreme") if "severity" in table else exact
    severities = BothSides(
        np.where(both, extreme, np.nan), np.where(both, rows.get("extreme", 0), np.nan), exact
    )

    with np.errstate(all="ignore"):
        ours, rounding = result.assessment.score, result.rule.rounding(result) + slack
        noise = result.sample.per_row(rounding) * np.maximum(np.abs(ours), 1)
        score = BothSides(ours, rows["score"], noise)
        cutoffs = [np.where(score.present, c, np.nan) for c in (table["cutoff"], rows["cutoff"])]
        bound = (
            SAME_DECISIONS_BOUND + result.sample.per_row(rounding) * result.rule.cutoff_is_estimated
        )
        numbers = {
            "scores": score,
            "cutoffs": BothSides(cutoffs[0], cutoffs[1], bound * abs(cutoffs[0])),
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
                numbers[name] = BothSides(ours, rows[column], noise)
        for column in rows.keys() - {"score", "cutoff", "p_value", "p_adjusted"}:
            if column in table and table[column].dtype.kind == "f":
                ours = _floats(table[column])
                size = np.abs(ours) + np.abs(np.nan_to_num(ours, posinf=0, neginf=0)).mean()
                numbers[column] = BothSides(ours, rows[column], SAME_DECISIONS_BOUND * size)
        if result.origin is Origin.OWN:
            bounds = np.maximum(np.full(len(rounding), SAME_DECISIONS_BOUND), slack)
            numbers["estimates"] = _estimates(result, found["references"], bounds)
    return Agreement(flags, severities, numbers)


def _floats(values: Any) -> Floats:
    return np.asarray(pd.Series(values).to_numpy(dtype=float, na_value=np.nan))


def _estimates(result: Screening, references: list[Any], bounds: Floats) -> BothSides:
    sizes, parts = result.rule.estimate_sizes(result.fit, result.sample.p), [np.empty((3, 0))]
    for g, reference in enumerate(references[: result.sample.groups]):
        if not reference or result.rule.plane(result.fit, g) is not None:
            continue
        for name in (name for name in sizes if name in reference):
            ours, theirs = np.asarray(result.fit[name][g], dtype=float), np.asarray(reference[name])
            theirs = theirs.reshape(ours.shape) if theirs.size == ours.size else np.nan * ours
            noise = bounds[g] * (np.abs(ours) + np.nan_to_num(sizes[name][g], posinf=0))
            stacked = np.array([ours, theirs, noise]).reshape(3, -1)
            parts.append(stacked[:, np.isfinite(stacked[:2]).any(axis=0)])
    return BothSides(*np.hstack(parts))

"""Tukey's boxplot rule."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.order.quantiles import fences, group_quartiles
from oddpoint.rules.base import Assessment, Fit, Origin
from oddpoint.rules.fences import FenceRule
from oddpoint.rules.sample import Sample
from oddpoint.wording import number, quoted

#: From this size on, no quartile of any type leans on the smallest or the largest value.
_ALWAYS_ENOUGH = 8


@dataclass(frozen=True)
class BoxRule(FenceRule):
    """Scores a value by how far it lies outside the box, in lengths of the box."""

    score_name: ClassVar[str] = "box lengths outside the box"

    coef: float = 1.5
    extreme: float = 3.0

    def __post_init__(self) -> None:
        self._set_number("coef", 0)
        self._set_number("extreme", 0)

    @property
    def limit(self) -> float:
        return self.coef

    @property
    def quantile_type(self) -> int | None:
        """R's type of quantile, or None for the hinges."""
        return None

    def shapes(self, p: int) -> dict[str, tuple[int, ...]]:
        return dict.fromkeys(("count", "q1", "center", "q3", "lower", "upper"), (p,))

    def fences(self, estimates: dict[str, Any]) -> tuple[Floats, Floats]:
        return estimates["lower"], estimates["upper"]

    def box_fences(self, estimate: Any, coef: float) -> tuple[Floats, Floats]:
        """The fences ``coef`` box lengths out."""
        return fences(estimate("q1"), estimate("q3"), coef)

    def box_lengths(self, x: Floats, estimate: Any) -> Floats:
        """How far outside the box each value is; negative or NaN inside it."""
        q1, q3 = estimate("q1"), estimate("q3")
        return np.asarray(np.maximum(q1 - x, x - q3) / (q3 - q1))

    def fit_column(self, x: Floats, sample: Sample) -> dict[str, Any]:
        box = group_quartiles(x, sample.codes, sample.groups, self.quantile_type)
        estimates = dict(zip(("count", "q1", "center", "q3"), box, strict=True))
        estimates |= self.further_estimates(x, sample)
        estimates["lower"], estimates["upper"] = self.box_fences(estimates.__getitem__, self.coef)
        return estimates

    def further_estimates(self, x: Floats, sample: Sample) -> dict[str, Any]:
        """What the fences depend on besides the box."""
        return {}

    def cell_scores(self, x: Floats, estimate: Any) -> Floats:
        """R's fences decide. A score that rounding put on the other side is moved an ulp or so."""
        lower, upper = estimate("lower"), estimate("upper")
        lengths = self.box_lengths(x, estimate)
        scores = np.minimum(np.fmax(lengths, 0), self.coef)
        out = np.flatnonzero((x < lower) | (x > upper))
        scores[out] = np.maximum(lengths[out], self.coef * (1 + 2.0**-52))
        scores[np.isnan(x - (lower - lower))] = np.nan
        return np.asarray(scores)

    def severity(self, x: Floats, estimate: Any) -> Bools:
        lower, upper = self.box_fences(estimate, self.extreme)
        return (x < lower) | (x > upper)

    def obstacles(self, estimates: dict[str, Any], flags: Any, *, is_own: bool) -> dict[str, Bools]:
        count, q1, q3 = estimates["count"], estimates["q1"], estimates["q3"]
        found = {
            "column {column} has too many infinite values to place the fences": (count > 0)
            & ~(np.isfinite(estimates["lower"]) & np.isfinite(estimates["upper"]))
        }
        if not is_own:
            return found | {"the reference has only {values} of column {column}": count == 1}
        few, flat = np.isin(count, _blind_sizes(self.quantile_type, self.coef)), q1 == q3
        if (few | flat).any():
            unflagged = flags() == 0
            found["too few rows: among {values} of {column}, none can lie beyond the fences"] = (
                few & unflagged
            )
            found["column {column} is constant"] = flat & unflagged
        return found

    def notes(self, sample: Sample, fit: Fit, done: Assessment) -> dict[int, str]:
        flat = (fit["q1"] == fit["q3"]) & (sample.count(done.flagged) > 0)[:, None]
        return {
            g: f"The box of {quoted(np.array(sample.names, dtype=object)[flat[g]])} has no length, "
            "so every value other than the usual one is flagged, as in R. Those flags say little."
            for g in np.flatnonzero(flat.any(axis=1)).tolist()
        }


@dataclass(frozen=True)
class Tukey(BoxRule):
    """``boxplot.stats``, or the same fences from ``quantile(type=)`` as ggplot2 and rstatix set."""

    quartiles: str | int = "hinges"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_choice("quartiles", ["hinges", *range(1, 10)])

    @property
    def quantile_type(self) -> int | None:
        return self.quartiles if isinstance(self.quartiles, int) else None

    @property
    def estimator(self) -> str:
        return f"type {self.quartiles} quartiles" if self.quantile_type else "Tukey's hinges"

    @property
    def r_functions(self) -> tuple[str, ...]:
        return ("quantile",) if self.quantile_type else ("boxplot.stats",)

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("tukey1977", "hyndman1996") if self.quantile_type else ("tukey1977",)

    def criterion(self, p: int, origin: Origin) -> str:
        return (
            f"a value lay more than {number(self.coef, 10)} interquartile ranges outside its "
            f"column's box (extreme beyond {number(self.extreme, 10)})"
        )


@functools.cache
def _blind_sizes(quantile_type: int | None, coef: float) -> list[int]:
    """The sizes at which not even one value apart from all the others lies beyond a fence."""

    def can_flag(n: int, value: float) -> bool:
        _, q1, _, q3 = group_quartiles(np.append(np.zeros(n - 1), value), None, 1, quantile_type)
        lower, upper = fences(q1, q3, coef)
        return bool(value < lower[0] or value > upper[0])

    return [n for n in range(1, _ALWAYS_ENOUGH) if not (can_flag(n, 1) or can_flag(n, -1))]

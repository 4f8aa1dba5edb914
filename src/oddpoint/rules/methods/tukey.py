"""Tukey's boxplot rule."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.order.quantiles import fences, group_quartiles
from oddpoint.rules import register
from oddpoint.rules.base import View
from oddpoint.rules.by_column import its_values
from oddpoint.rules.fences import CONSTANT, FenceRule, Lookup, Obstacles
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Problem
from oddpoint.rules.r_code import Compared
from oddpoint.rules.results import (
    Columns,
    Estimates,
    Fit,
    Origin,
    Run,
)
from oddpoint.rules.sample import Sample
from oddpoint.wording import number, quoted

#: From this size on, no quartile of any type leans on the smallest or the largest value.
_ALWAYS_ENOUGH = 8
_BLIND = Problem("too few rows: among {values} of {column}, none can lie beyond the fences")
_INFINITE = Problem("column {column} has too many infinite values to place the fences")


@dataclass(frozen=True)
class BoxRule(FenceRule):
    """Scores a value by how far it lies outside the box, in lengths of the box."""

    score_name = "box lengths outside the box"
    estimated: ClassVar[tuple[str, ...]] = ("q1", "center", "q3", "lower", "upper")
    shape = "box"

    coef: float = option(1.5, "Box lengths from the box to the fences.", Number(0))
    extreme: float = option(3.0, "Box lengths from the box to extreme values.", Number(0))

    @property
    def limit(self) -> float:
        return self.coef

    @property
    def quantile_type(self) -> int | None:
        """R's type of quantile, or None for the hinges."""
        return None

    def fences(self, estimates: Estimates) -> tuple[Floats, Floats]:
        return estimates["lower"], estimates["upper"]

    def box_fences(self, estimate: Lookup, coef: float) -> tuple[Floats, Floats]:
        """The fences ``coef`` box lengths out."""
        return fences(estimate("q1"), estimate("q3"), coef)

    def box_lengths(self, x: Floats, estimate: Lookup) -> Floats:
        """How far outside the box each value is; negative or NaN inside it."""
        q1, q3 = estimate("q1"), estimate("q3")
        return np.asarray(np.maximum(q1 - x, x - q3) / (q3 - q1))

    def fit_column(self, one: Sample) -> Fit:
        count, *box = group_quartiles(one.columns[0], one.codes, one.groups, self.quantile_type)
        estimates = dict(zip(("q1", "center", "q3"), box, strict=True)) | self.further_estimates(
            one
        )
        estimates["lower"], estimates["upper"] = self.box_fences(estimates.__getitem__, self.coef)
        return Fit(count, estimates)

    def further_estimates(self, one: Sample) -> Estimates:
        """What the fences depend on besides the box."""
        return {}

    def cell_scores(self, x: Floats, estimate: Lookup) -> Floats:
        """R's fences decide. A score that rounding put on the other side is moved an ulp or so."""
        lower, upper = estimate("lower"), estimate("upper")
        lengths = self.box_lengths(x, estimate)
        scores = np.minimum(np.fmax(lengths, 0), self.coef)
        out = np.flatnonzero((x < lower) | (x > upper))
        scores[out] = np.maximum(lengths[out], self.coef * (1 + 2.0**-52))
        scores[np.isnan(x - (lower - lower))] = np.nan
        return np.asarray(scores)

    def severity(self, x: Floats, estimate: Lookup) -> Columns:
        lower, upper = self.box_fences(estimate, self.extreme)
        return {"extreme": (x < lower) | (x > upper)}

    def spread(self, fit: Fit) -> Floats:
        return np.asarray(np.minimum(fit["q1"] - fit["lower"], fit["upper"] - fit["q3"]))

    def obstacles(self, estimates: Estimates, flags: Callable[[], Ints], is_own: bool) -> Obstacles:
        count, q1, q3 = estimates["count"], estimates["q1"], estimates["q3"]
        placed = np.isfinite(estimates["lower"]) & np.isfinite(estimates["upper"])
        found = {_INFINITE: (count > 0) & ~placed}
        if not is_own:
            return found | {
                Problem("the reference has only {values} of column {column}"): count == 1
            }
        few, flat = np.isin(count, _blind_sizes(self.quantile_type, self.coef)), q1 == q3
        if (few | flat).any():
            unflagged = flags() == 0
            found |= {_BLIND: few & unflagged, CONSTANT: flat & unflagged}
        return found

    def views(self, p: int) -> list[View]:
        caption = "The marked points beyond the whiskers are the flagged values."
        return [View("boxplot", "Each column alone", caption), *super().views(p)[1:]]

    def notes(self, run: Run, tally: Ints) -> dict[int, str]:
        flat = (run.fit["q1"] == run.fit["q3"]) & (tally > 0)[:, None]
        names = np.fromiter(run.sample.names, dtype=object)
        return {
            g: f"The box of {quoted(names[flat[g]])} has no length, "
            "so every value other than the usual one is flagged, as in R. Those flags say little."
            for g in np.flatnonzero(flat.any(axis=1)).tolist()
        }


@register("tukey")
@dataclass(frozen=True)
class Tukey(BoxRule):
    """You want the points that a boxplot shows, of a roughly symmetric column."""

    misled_by = ("clusters", "skew")

    quartiles: str | int = option(
        "hinges", "The box's ends: hinges, or a type of quantile().", "hinges", *range(1, 10)
    )

    @property
    def quantile_type(self) -> int | None:
        return self.quartiles if isinstance(self.quartiles, int) else None

    @property
    def estimator(self) -> str:
        return f"type {self.quartiles} quartiles" if self.quantile_type else "Tukey's hinges"

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("quantile",) if self.quantile_type else ("boxplot.stats",)

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("tukey1977", "hyndman1996") if self.quantile_type else ("tukey1977",)

    def criterion(self, p: int, origin: Origin) -> str:
        return (
            f"{its_values(p)} lay more than {number(self.coef, 10)} interquartile ranges outside "
            f"the {'quartiles' if self.quantile_type else 'hinges'}, and called extreme beyond "
            f"{number(self.extreme, 10)}"
        )

    def version_notes(
        self, run: Run, is_before: Callable[[str, str], bool], compare: Callable[..., Compared]
    ) -> list[str]:
        if self.quartiles not in ("hinges", 7) and is_before("R", "4.5") and compare().in_bits:
            return ["R 4.5 changed how quantile() rounds its positions, which moves the last bits."]
        return []


@functools.cache
def _blind_sizes(quantile_type: int | None, coef: float) -> list[int]:
    """The sizes at which not even one value apart from all the others lies beyond a fence."""

    def can_flag(n: int, value: float) -> bool:
        _, q1, _, q3 = group_quartiles(np.append(np.zeros(n - 1), value), None, 1, quantile_type)
        lower, upper = fences(q1, q3, coef)
        return bool(value < lower[0] or value > upper[0])

    return [n for n in range(1, _ALWAYS_ENOUGH) if not (can_flag(n, 1) or can_flag(n, -1))]

"""Cuts at two quantiles of each column."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.order.quantiles import quantiles, rank
from oddpoint.rules import register
from oddpoint.rules.by_column import its_values
from oddpoint.rules.chance import Chance, independent_chance
from oddpoint.rules.fences import FenceRule, Lookup, Obstacles, distance_beyond
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Estimates, Fit, Origin, Run
from oddpoint.rules.sample import Sample
from oddpoint.wording import number

_SHARE = Number(0, 1, closed=True)


@register("percentile")
@dataclass(frozen=True)
class Percentile(FenceRule):
    """A protocol asks for a fixed share of the lowest and highest values."""

    score_name = "distance beyond the percentile"
    #: The centre is the quantile halfway between the two, by default the median.
    estimated = ("lower", "center", "upper")
    states_side = True
    r_scripts = ("rules/limits",)

    lower: float = option(0.025, "The quantile below which values are flagged.", _SHARE)
    upper: float = option(0.975, "The quantile above which values are flagged.", _SHARE)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lower >= self.upper:
            raise OddpointError(
                f"`lower` is {self.lower:g} and `upper` {self.upper:g}; give the smaller quantile "
                "as `lower`, as in 0.05 and 0.95."
            )

    @property
    def limit(self) -> float:
        return 0.0

    def fit_column(self, one: Sample) -> Fit:
        ranked = rank(one.columns[0], one.codes, one.groups)
        shares = np.array([[self.lower], [(self.lower + self.upper) / 2], [self.upper]])
        with np.errstate(all="ignore"):
            found = quantiles(ranked, shares, 7)
        return Fit(np.atleast_1d(ranked.n), dict(zip(self.estimated, found, strict=True)))

    def fences(self, estimates: Estimates) -> tuple[Floats, Floats]:
        return estimates["lower"], estimates["upper"]

    def cell_scores(self, x: Floats, estimate: Lookup) -> Floats:
        return distance_beyond(x, estimate("lower"), estimate("upper"))

    def obstacles(self, estimates: Estimates, flags: Callable[[], Ints], is_own: bool) -> Obstacles:
        placed = np.isfinite(estimates["lower"]) & np.isfinite(estimates["upper"])
        return {
            Problem("too few rows: {column} has only {values}"): estimates["count"] == 1,
            Problem("column {column} has too many infinite values to place the cuts"): ~placed,
        }

    def rounding(self, run: Run) -> Floats:
        """A score is in the column's units, so it has the error of a quantile."""
        ends = np.nan_to_num(np.abs(self.fences(run.fit.estimates)), posinf=0)
        return np.asarray(super().rounding(run) * np.maximum(ends.max(axis=(0, 2)), 1))

    @property
    def clean_data(self) -> str:
        return "independent values without ties"

    def column_chance(self, run: Run, groups: Ints, rows: Ints) -> Chance:
        """A cut lies at rank 1 + (n − 1)·share. A new value is as likely in any of n + 1 spaces."""
        n, sides = run.fit.n[groups], np.array([self.side != "high", self.side != "low"])
        low, high = 1 + (n - 1) * self.lower, 1 + (n - 1) * self.upper
        if run.origin is not Origin.OWN:
            return independent_chance(sides @ np.array([low, n + 1 - high]) / (n + 1), rows)
        beyond = sides @ np.array([np.ceil(low) - 1, n - np.floor(high)])
        return Chance(beyond * rows / n, 1.0 * (beyond == 0))

    @property
    def estimator(self) -> str:
        return "each column's percentiles (quantiles of type 7)"

    def criterion(self, p: int, origin: Origin) -> str:
        cuts = [f"below the {_ordinal(self.lower)}"] * (self.side != "high")
        cuts += [f"above the {_ordinal(self.upper)}"] * (self.side != "low")
        return f"{its_values(p)} lay {' or '.join(cuts)} percentile"

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("hyndman1996",)

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("quantile",)


def _ordinal(share: float) -> str:
    """``1st``, ``2.5th``."""
    text = number(100 * share, 10)
    is_plain = "." in text or text in ("11", "12", "13")
    return text + ("th" if is_plain else {"1": "st", "2": "nd", "3": "rd"}.get(text[-1], "th"))

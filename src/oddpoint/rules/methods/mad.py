"""Distance from the median in median absolute deviations."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Ints
from oddpoint.numerics.order.quantiles import group_median_mad
from oddpoint.rules import register
from oddpoint.rules.fences import Obstacles, SpreadRule
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Estimates, Fit, Origin
from oddpoint.rules.sample import Sample

#: The score of both values of a pair, however far apart they are.
_PAIR_SCORE = 1 / 1.4826


@register("mad")
@dataclass(frozen=True)
class Mad(SpreadRule):
    """A symmetric column may hold several outliers, which would inflate a standard deviation."""

    score_name = "MADs from the median"

    @property
    def estimator(self) -> str:
        return "the median and the median absolute deviation (MAD, times 1.4826)"

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("median", "mad")

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("leys2013",)

    def criterion(self, p: int, origin: Origin) -> str:
        return self._criterion(p, "MADs", "median")

    def fit_column(self, one: Sample) -> Fit:
        count, median, mad = group_median_mad(one.columns[0], one.codes, one.groups)
        return Fit(count, {"center": median, "scale": mad})

    def obstacles(self, estimates: Estimates, flags: Callable[[], Ints], is_own: bool) -> Obstacles:
        n, scale = estimates["count"], estimates["scale"]
        blind = n <= (2 if is_own and self.threshold >= _PAIR_SCORE else 1)
        return {
            Problem("too few rows: among {values} of {column}, none can pass the threshold"): blind,
            Problem(
                "the MAD of {column} is zero, as over half of its values are equal, so every "
                "other value would be flagged",
                "try method 'zscore'",
            ): scale == 0,
            Problem("column {column} has too many infinite values for a MAD"): ~np.isfinite(scale),
        }

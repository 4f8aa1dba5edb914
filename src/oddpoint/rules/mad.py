"""Distance from the median in median absolute deviations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.order.quantiles import group_median_mad
from oddpoint.rules.base import Origin
from oddpoint.rules.fences import SpreadRule
from oddpoint.rules.sample import Sample

#: The score of both values of a pair, however far apart they are.
_PAIR_SCORE = 1 / 1.4826


@dataclass(frozen=True)
class Mad(SpreadRule):
    """``abs(x - median(x)) / mad(x) > threshold``."""

    score_name: ClassVar[str] = "MADs from the median"

    @property
    def estimator(self) -> str:
        return "the median and the median absolute deviation (MAD, times 1.4826)"

    @property
    def r_functions(self) -> tuple[str, ...]:
        return ("median", "mad")

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("leys2013",)

    def criterion(self, p: int, origin: Origin) -> str:
        return self._criterion("MADs", "median")

    def fit_column(self, x: Floats, sample: Sample) -> dict[str, Any]:
        estimates = group_median_mad(x, sample.codes, sample.groups)
        return dict(zip(("count", "center", "scale"), estimates, strict=True))

    def obstacles(self, estimates: dict[str, Any], flags: Any, *, is_own: bool) -> dict[str, Bools]:
        n, scale = estimates["count"], estimates["scale"]
        blind = n <= (2 if is_own and self.threshold >= _PAIR_SCORE else 1)
        return {
            "too few rows: among {values} of {column}, none can pass the threshold": blind,
            "the MAD of {column} is zero, as over half of its values are equal, so every other "
            "value would be flagged; try method 'zscore'": scale == 0,
            "column {column} has too many infinite values for a MAD": ~np.isfinite(scale),
        }

"""Standard scores."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.moments.groups import scale_groups
from oddpoint.rules.base import Origin
from oddpoint.rules.chance import Chance, own_distance_chance
from oddpoint.rules.fences import SpreadRule
from oddpoint.rules.sample import Sample
from oddpoint.rules.singular import is_constant, is_out_of_range


@dataclass(frozen=True)
class Zscore(SpreadRule):
    """``abs(scale(x)) > threshold``, with the mean and scale of the finite values."""

    score_name: ClassVar[str] = "standard deviations from the mean"

    @property
    def estimator(self) -> str:
        return "the mean and standard deviation"

    @property
    def r_functions(self) -> tuple[str, ...]:
        return ("scale",)

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ()

    def criterion(self, p: int, origin: Origin) -> str:
        return self._criterion("standard deviations", "mean")

    def fit_column(self, x: Floats, sample: Sample) -> dict[str, Any]:
        count, center, scale = scale_groups(lambda: [(x[:, None], sample.codes)], sample.groups, 1)
        return {"count": count, "center": center[:, 0], "scale": scale[:, 0]}

    def obstacles(self, estimates: dict[str, Any], flags: Any, *, is_own: bool) -> dict[str, Bools]:
        n, scale = estimates["count"], estimates["scale"]
        blind = (n - 1) / np.sqrt(np.maximum(n, 1)) <= (self.threshold if is_own else 0)
        return {
            "too few rows: among {values} of {column}, no z-score can exceed the threshold": blind,
            "column {column} is too large or too small to square; change the units": (
                is_out_of_range(estimates["center"], scale)
            ),
            "column {column} is constant": is_constant(estimates["center"], scale),
        }

    def column_chance(self, cutoff: Floats, n: Ints, rows: Ints, origin: Origin) -> Chance:
        if origin is Origin.OWN and (n > 2).all():
            return own_distance_chance(cutoff**2, n, 1)
        return super().column_chance(cutoff, n, rows, origin)

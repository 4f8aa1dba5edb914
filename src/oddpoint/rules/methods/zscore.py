"""Standard scores."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Ints
from oddpoint.numerics.moments.groups import scale_groups
from oddpoint.rules import register
from oddpoint.rules.chance import Chance, own_distance_chance
from oddpoint.rules.fences import CONSTANT, Obstacles, SpreadRule
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Estimates, Fit, Origin, Run
from oddpoint.rules.sample import Sample
from oddpoint.rules.singular import is_constant, is_out_of_range

_BLIND = Problem("too few rows: among {values} of {column}, no z-score can exceed the threshold")
_OUT_OF_RANGE = Problem("column {column} is too large or too small to square", "change the units")


@register("zscore")
@dataclass(frozen=True)
class Zscore(SpreadRule):
    """A protocol asks for so many standard deviations, and outliers are few."""

    score_name = "standard deviations from the mean"
    robust_method = "mad"

    @property
    def estimator(self) -> str:
        return "the mean and standard deviation"

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("scale",)

    def criterion(self, p: int, origin: Origin) -> str:
        return self._criterion(p, "standard deviations", "mean")

    def fit_column(self, one: Sample) -> Fit:
        count, center, scale = scale_groups(one.blocks, one.groups, 1)
        return Fit(count, {"center": center[:, 0], "scale": scale[:, 0]})

    def obstacles(self, estimates: Estimates, flags: Callable[[], Ints], is_own: bool) -> Obstacles:
        n, center, scale = estimates["count"], estimates["center"], estimates["scale"]
        return {
            _BLIND: (n - 1) / np.sqrt(np.maximum(n, 1)) <= (self.threshold if is_own else 0),
            _OUT_OF_RANGE: is_out_of_range(center, scale),
            CONSTANT: is_constant(center, scale),
        }

    def column_chance(self, run: Run, groups: Ints, rows: Ints) -> Chance | None:
        n = run.fit.n[groups]
        if run.origin is Origin.OWN and self.side == "both" and (n > 2).all():
            return own_distance_chance(np.full(len(n), self.threshold**2), n, 1)
        return super().column_chance(run, groups, rows)

"""The boxplot adjusted for skew."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.order.medcouple import adjusted_fences, group_medcouple
from oddpoint.rules.base import Origin
from oddpoint.rules.sample import Sample
from oddpoint.rules.tukey import BoxRule
from oddpoint.wording import number


@dataclass(frozen=True)
class Adjbox(BoxRule):
    """``robustbase::adjboxStats``: the fence on the long side moves out, and the other in."""

    score_name: ClassVar[str] = "adjusted box lengths outside the box"
    simulated_cells: ClassVar[int] = 60_000

    @property
    def estimator(self) -> str:
        return "Tukey's hinges and the medcouple"

    @property
    def r_functions(self) -> tuple[str, ...]:
        return ("robustbase::adjboxStats",)

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("hubert2008", "robustbase")

    def criterion(self, p: int, origin: Origin) -> str:
        return (
            "a value lay beyond the fences of its column's skewness-adjusted boxplot "
            f"(coefficient {number(self.coef, 10)}; extreme beyond {number(self.extreme, 10)})"
        )

    def shapes(self, p: int) -> dict[str, tuple[int, ...]]:
        return super().shapes(p) | {"medcouple": (p,)}

    def further_estimates(self, x: Floats, sample: Sample) -> dict[str, Any]:
        return {"medcouple": group_medcouple(x, sample.codes, sample.groups)}

    def box_fences(self, estimate: Any, coef: float) -> tuple[Floats, Floats]:
        return adjusted_fences(estimate("q1"), estimate("q3"), estimate("medcouple"), coef)

    def box_lengths(self, x: Floats, estimate: Any) -> Floats:
        q1, q3 = estimate("q1"), estimate("q3")
        below, above = (q1 - x) / (q1 - estimate("lower")), (x - q3) / (estimate("upper") - q3)
        return np.asarray(self.coef * np.maximum(below, above))

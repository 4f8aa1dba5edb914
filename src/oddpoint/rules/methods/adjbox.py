"""The boxplot adjusted for skew."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.order.medcouple import adjusted_fences, group_medcouple
from oddpoint.rules import register
from oddpoint.rules.by_column import its_values
from oddpoint.rules.fences import Lookup
from oddpoint.rules.methods.tukey import BoxRule
from oddpoint.rules.r_code import KnownFault
from oddpoint.rules.results import Estimates, Fit, Origin, Run
from oddpoint.rules.sample import Sample
from oddpoint.wording import number

#: How far the medcouple can move where robustbase pulls in values with a rounded or miscounted Qn.
_CLIPPED_MEDCOUPLE = 1e-10


@register("adjbox")
@dataclass(frozen=True)
class Adjbox(BoxRule):
    """A continuous column is skewed, and no transform suits it."""

    score_name = "adjusted box lengths outside the box"
    simulated_cells = 60_000
    estimated = (*BoxRule.estimated, "medcouple")
    shape_note = "The fences are adjusted for skew."
    r_scripts = ("adjbox",)

    @property
    def estimator(self) -> str:
        return "Tukey's hinges and the medcouple"

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("robustbase::adjboxStats",)

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("hubert2008", "robustbase")

    def criterion(self, p: int, origin: Origin) -> str:
        return (
            f"{its_values(p)} lay beyond the fences of the skewness-adjusted boxplot with "
            f"coefficient {number(self.coef, 10)}, and called extreme beyond those with "
            f"{number(self.extreme, 10)}"
        )

    def further_estimates(self, one: Sample) -> Estimates:
        return {"medcouple": group_medcouple(one.columns[0], one.codes, one.groups)}

    def box_fences(self, estimate: Lookup, coef: float) -> tuple[Floats, Floats]:
        return adjusted_fences(estimate("q1"), estimate("q3"), estimate("medcouple"), coef)

    def box_lengths(self, x: Floats, estimate: Lookup) -> Floats:
        q1, q3 = estimate("q1"), estimate("q3")
        below, above = (q1 - x) / (q1 - estimate("lower")), (x - q3) / (estimate("upper") - q3)
        return np.asarray(self.coef * np.maximum(below, above))

    def estimate_sizes(self, fit: Fit, p: int) -> dict[str, Floats]:
        return dict.fromkeys(BoxRule.estimated, self.spread(fit))

    def known_faults(self, run: Run) -> list[KnownFault]:
        clipped = run.sample.count(run.assessment.score > 1e9) > 0
        note = (
            "robustbase pulls infinite values in to a bound that it rounds or miscounts, which "
            "moves its medcouple by about 1e-11."
        )
        applies = run.origin is Origin.OWN and bool(clipped.any())
        return [KnownFault(note, slack=np.where(clipped, _CLIPPED_MEDCOUPLE, 0.0))] * applies

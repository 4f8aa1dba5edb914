"""Each row's share in its own fitted value."""

from __future__ import annotations

from dataclasses import dataclass

from oddpoint.numerics.arrays import Ints
from oddpoint.rules import register
from oddpoint.rules.models.cutoffs import CutoffRule, cutoff_option
from oddpoint.rules.models.groups import Models
from oddpoint.rules.results import Origin, Run


@register("leverage")
@dataclass(frozen=True)
class Leverage(CutoffRule):
    """You ask which rows have unusual predictors, whatever their response."""

    score_name = "leverage"

    cutoff: float | str = cutoff_option("2*mean")

    def highest(self, models: Models, origin: Origin) -> float:
        return 1.0

    def chance(self, run: Run, groups: Ints, rows: Ints) -> None:
        return None

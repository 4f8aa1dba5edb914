"""How far each row moves its own fitted value."""

from __future__ import annotations

from dataclasses import dataclass

from oddpoint.rules import register
from oddpoint.rules.models.cutoffs import CutoffRule, cutoff_option


@register("dffits")
@dataclass(frozen=True)
class Dffits(CutoffRule):
    """You ask which rows change their own predictions."""

    score_name = "size of DFFITS"
    phrase = "the size of its {}"

    cutoff: float | str = cutoff_option("2*sqrt(k/n)")

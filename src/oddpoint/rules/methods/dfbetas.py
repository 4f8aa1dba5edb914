"""How far each row moves any one coefficient."""

from __future__ import annotations

from dataclasses import dataclass

from oddpoint.rules import register
from oddpoint.rules.models.cutoffs import CutoffRule, cutoff_option, delete_option


@register("dfbetas")
@dataclass(frozen=True)
class Dfbetas(CutoffRule):
    """You ask which rows change any one coefficient of a model."""

    score_name = "largest size of DFBETAS"
    phrase = "the size of its {} for any coefficient"

    cutoff: float | str = cutoff_option("2/sqrt(n)")
    delete: str | None = delete_option()

"""Cook's distance."""

from __future__ import annotations

from dataclasses import dataclass

from oddpoint.rules import register
from oddpoint.rules.models.cutoffs import CutoffRule, cutoff_option, delete_option


@register("cooks")
@dataclass(frozen=True)
class Cooks(CutoffRule):
    """You ask which rows, or which subjects, change a model's coefficients."""

    score_name = "Cook's distance"
    source = "cook1977"

    cutoff: float | str = cutoff_option("4/n")
    delete: str | None = delete_option()

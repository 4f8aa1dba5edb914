"""A model's standardised residuals against a fixed threshold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.rules import register
from oddpoint.rules.models.groups import Models
from oddpoint.rules.models.rule import ModelRule, kind_of
from oddpoint.rules.options import Number, option
from oddpoint.rules.results import Origin


@register("residual")
@dataclass(frozen=True)
class Residual(ModelRule):
    """A protocol asks for residuals beyond so many standard deviations, or the model is Cox's."""

    score_name = "size of the scaled residual"
    scores_new_rows = states_cutoff = True

    threshold: float = option(3.0, "The highest score to pass.", Number(0), decides=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "score_name", f"size of the {self.measure(Origin.OWN).words}")

    @classmethod
    def is_default(cls, options: Mapping[str, Any]) -> bool:
        return "model" in options and "rstudent" not in kind_of(options["model"], None).methods

    def cutoffs(self, models: Models, scores: Floats) -> Floats:
        return np.full(models.sample.groups, self.threshold)

    def criterion(self, p: int, origin: Origin) -> str:
        return f"the size of its {self.measure(origin).words} exceeded {self.threshold:g}"

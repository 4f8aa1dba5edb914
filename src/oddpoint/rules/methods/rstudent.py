"""Studentised residuals, tested with Bonferroni's correction."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddpoint import r
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.rules import register
from oddpoint.rules.chance import Chance, independent_chance
from oddpoint.rules.models.groups import Models
from oddpoint.rules.models.rule import ModelRule, kind_of
from oddpoint.rules.options import Number, option
from oddpoint.rules.results import Columns, Origin, Run


@register("rstudent")
@dataclass(frozen=True)
class Rstudent(ModelRule):
    """A model predicts the response, and you want a test of each row against it."""

    score_name = "size of the studentised residual"
    scores_new_rows = True

    alpha: float = option(
        0.05,
        "The chance of any flag in a group, if its model holds.",
        Number(0, 1),
        decides=True,
    )

    @classmethod
    def is_default(cls, options: Mapping[str, Any]) -> bool:
        return "model" in options and cls.name in kind_of(options["model"], None).methods

    def cutoffs(self, models: Models, scores: Floats) -> Floats:
        tests = models.sample.count(~np.isnan(scores))
        cutoffs, some = np.full(len(tests), np.nan), tests > 0
        sizes = np.column_stack([tests, models.df])[some]
        distinct, which = np.unique(sizes, axis=0, return_inverse=True)
        tails = self.alpha / (2 * distinct[:, 0])
        cutoffs[some] = r.qt(tails, distinct[:, 1], lower_tail=False)[which.ravel()]
        return cutoffs

    def details(self, models: Models) -> Columns:
        t, sample = abs(models.by_row(self.name)), models.sample
        tests = sample.count(~np.isnan(t))
        far = np.flatnonzero(t >= sample.per_row(_normal_bound(tests)))
        adjusted, group = np.where(np.isnan(t), np.nan, 1), sample.group_of(far)
        adjusted[far] = np.minimum(tests[group] * (2 * r.pt(-t[far], models.df[group])), 1)
        return super().details(models) | {"p_adjusted": adjusted}

    def chance(self, run: Run, groups: Ints, rows: Ints) -> Chance | None:
        if self.kind.is_normal:
            return independent_chance(self.alpha / rows, rows)
        return super().chance(run, groups, rows)

    def criterion(self, p: int, origin: Origin) -> str:
        return (
            f"its {self.measure(origin).words} was significant at the {self.alpha:g} level in a "
            f"two-sided {'t' if self.kind.is_normal else 'z'} test, with Bonferroni's correction "
            "for the number of rows"
        )

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("cook1982", *super().citations(origin))


def _normal_bound(tests: Ints) -> Floats:
    """Below this, a score's corrected p-value is 1, since t has heavier tails than the normal."""
    sizes, which = np.unique(np.maximum(tests, 1), return_inverse=True)
    return np.asarray(r.qnorm(0.5 / sizes, lower_tail=False)[which])

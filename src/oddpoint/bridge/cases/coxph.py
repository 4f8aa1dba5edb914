"""Cox models and their residuals."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from oddpoint import r
from oddpoint.bridge.case import Case, Departure, Tier

SCRIPTS = ["models", "cox"]
QUESTIONS = ("fit", "deviance", "martingale", "dfbeta", "dfbetas")

_FIT = (
    "t <- coef(summary(m)); list(names = rownames(t), estimate = t[, 1], std_error = t[, 3],"
    " statistic = t[, 4], p_value = t[, 5], iter = m$iter)"
)


def _answer(m: Any, asked: str) -> Any:
    if asked == "fit":
        table = m.coefficient_table
        return {"names": list(table.index), **dict(table.items()), "iter": m.iter}
    values = np.asarray(r.residuals(m, asked))
    if values.ndim == 1:
        return values
    largest = np.nanmax(abs(values), axis=0)
    return [abs(values) + largest / 10, values > largest / 1e6]


@dataclass(frozen=True)
class Cox:
    """A model of the table that the R code ``table`` makes."""

    name: str
    table: str
    formula: str

    @property
    def in_r(self) -> str:
        """R code that assigns the fit ``m``."""
        return f"m <- survival::coxph({self.formula}, d, na.action = na.exclude, x = TRUE)"

    def case(self, asked: str, **options: Any) -> Case:
        """One of the ``QUESTIONS`` as a case."""
        compared = "sizes_and_signs" if asked.startswith("dfbeta") else "unname"
        code = _FIT if asked == "fit" else f"{compared}(residuals(m, {asked!r}))"
        return Case(
            f"coxph-{self.name}-{asked}",
            "coxph",
            f"d <- columns_of({self.formula}, {self.table})",
            f"{self.in_r}; {code}",
            lambda d: _answer(r.coxph(self.formula, d), asked),
            Tier.SAME_DECISIONS,
            **options,
        )


MODELS = [
    Cox("lung", "survival::lung", "Surv(time, status) ~ age + sex + ph.ecog"),
    Cox("ovarian", "survival::ovarian", "Surv(futime, fustat) ~ age + factor(rx)"),
    Cox("veteran", "survival::veteran", "Surv(time, status) ~ karno + trt + strata(celltype)"),
    Cox("leukaemia", "survival::aml", "Surv(time, status) ~ x - 1"),
    Cox("kidney", "survival::kidney", "Surv(time, status) ~ sex + disease"),
    Cox("pairs", "MASS::gehan", "Surv(time, cens) ~ treat + strata(pair)"),
    Cox("melanoma", "MASS::Melanoma", "Surv(time, status == 1) ~ log(thickness) + ulcer"),
    Cox("random-1", "random_times(1, 50)", "Surv(time, status) ~ x * g + strata(site)"),
    Cox("random-2", "random_times(2, 50)", "Surv(time, status) ~ z + offset(x / 2)"),
    Cox("near-ties", "random_times(3, 50)", "Surv(time + z / 1e12, status) ~ x + z"),
]

_ALIASED = Cox("aliased", "random_times(4, 40)", "Surv(time, status) ~ x + I(2 * x) + z")

CASES = [
    *(
        model.case(asked)
        for place, model in enumerate(MODELS)
        for asked in (*QUESTIONS[:2], QUESTIONS[2 + place % 3])
    ),
    _ALIASED.case(
        "fit",
        departure=Departure(
            "`coxph` with an aliased column",
            "Gives its missing coefficient a standard error of 0",
            "Gives NaN for both, as for `lm`",
        ),
        instead=f"{_ALIASED.in_r}; m$var[2, 2] <- NA; {_FIT}",
    ),
    _ALIASED.case("martingale"),
    Cox("no-terms", "survival::aml", "Surv(time, status) ~ 1").case("martingale"),
    Cox("three-codes", "survival::pbc[1:40, ]", "Surv(time, status) ~ age").case(
        "fit",
        departure=Departure(
            "`coxph` with a status of 0, 1 and 2",
            "Leaves out the rows of status 0, with only a warning",
            "Refuses, and asks which value is the event",
        ),
    ),
]

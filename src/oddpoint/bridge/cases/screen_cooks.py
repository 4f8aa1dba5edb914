"""Whole screenings by method ``cooks``."""

from __future__ import annotations

from dataclasses import replace

from oddpoint.bridge.case import Departure, Tier
from oddpoint.bridge.cases._screen_models import (
    BY_SUBJECT,
    CARS,
    HILLS,
    REGRESSIONS,
    SLEEP,
    Typed,
    model_scripts,
)

SCRIPTS = model_scripts("cooks")
_COOK = "cooks.distance(m)"
_CHECKED = "setNames(as.vector(performance::check_outliers(m)), names(resid(m)))"
_REFITS = BY_SUBJECT.format("cooks.distance(suppressMessages(influence(m, 'Subject')))")
_GAPS = Typed("gaps", "data.frame(x = c(NA, 1:8, 20), y = c(1:9, 2))", "y ~ x")

CASES = [
    *(case for model in REGRESSIONS for case in model.cases("cooks", _COOK, "4 / nobs(m)")),
    HILLS.case("cooks", "flagged", f"{_COOK} > 8 * mean({_COOK})", cutoff="8*mean"),
    HILLS.case("cooks", "flagged", _CHECKED, cutoff="F"),
    *(
        model.case(
            "cooks",
            "cutoff",
            "resid(m) * 0 + qf(0.5, 3, nobs(m) - 3)",
            Tier.SAME_DECISIONS,
            cutoff="F",
        )
        for model in (HILLS, CARS)
    ),
    *SLEEP.cases(
        "cooks",
        _REFITS,
        "2 / 18",
        delete="Subject",
        cutoff="2/n",
    ),
    replace(
        _GAPS.case("cooks", "flagged", _CHECKED, cutoff="F"),
        r=f"as.vector(performance::check_outliers(lm({_GAPS.formula}, d)))",
        instead=_GAPS.case("cooks", "flagged", _CHECKED).r,
        departure=Departure(
            "`performance::check_outliers(model)` with incomplete rows",
            "Numbers its flags among the complete rows, so they point at other rows of the table",
            "Keeps every row in place",
        ),
    ),
]

"""Whole screenings by method ``cooks``."""

from __future__ import annotations

from oddpoint.bridge.case import Tier
from oddpoint.bridge.cases._screen_models import (
    BY_SUBJECT,
    CARS,
    HILLS,
    REGRESSIONS,
    SLEEP,
    model_scripts,
)

SCRIPTS = model_scripts("cooks")
_COOK = "cooks.distance(m)"
_CHECKED = "setNames(as.vector(performance::check_outliers(m)), names(resid(m)))"
_REFITS = BY_SUBJECT.format("cooks.distance(suppressMessages(influence(m, 'Subject')))")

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
]

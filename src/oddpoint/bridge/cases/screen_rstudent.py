"""Whole screenings by method ``rstudent``."""

from __future__ import annotations

from dataclasses import replace

from oddpoint.bridge.case import Departure, Tier
from oddpoint.bridge.cases._screen_models import (
    BREAKS,
    HILLS,
    REGRESSIONS,
    SEEDED,
    SLEEP,
    Typed,
    model_scripts,
    new_rows_case,
)

SCRIPTS = model_scripts("rstudent")
_TEST = "t <- car::outlierTest(m, cutoff = {}, n.max = Inf); s <- rstudent(m)"
_FLAGS = "{" + _TEST.format(0.05) + "; replace(s > Inf, names(t$p), t$signif)}"
_P_VALUES = "{" + _TEST.format(1) + "; replace(s * 0 + 1, names(t$p), pmin(t$bonf.p, 1))}"
_SEPARATED = Typed(
    "separated",
    "data.frame(x = 1:20, y = 1:20 > 10)",
    "y ~ x",
    fit="glm({}, binomial, d)",
    options={"family": "binomial"},
)

CASES = [
    *(
        case
        for model in (SEEDED, *REGRESSIONS, SLEEP)
        for case in (
            model.case("rstudent", "score", "abs(rstudent(m))"),
            model.case("rstudent", "flagged", _FLAGS),
        )
    ),
    *(m.case("rstudent", "p_adjusted", _P_VALUES, Tier.SAME_DECISIONS) for m in (HILLS, BREAKS)),
    new_rows_case("rstudent", Tier.SAME_DECISIONS),
    replace(
        _SEPARATED.case("rstudent", "score", "abs(rstudent(m))"),
        departure=Departure(
            "Screening by a `glm` that does not converge",
            "Warns, and gives diagnostics by which every row can look ordinary",
            "Leaves the rows unassessed, with the reason",
        ),
    ),
]

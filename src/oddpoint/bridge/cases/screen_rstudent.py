"""Whole screenings by method ``rstudent``."""

from __future__ import annotations

from oddpoint.bridge.case import Tier
from oddpoint.bridge.cases._screen_models import (
    BREAKS,
    HILLS,
    REGRESSIONS,
    SEEDED,
    SLEEP,
    model_scripts,
    new_rows_case,
)

SCRIPTS = model_scripts("rstudent")
_TEST = "t <- car::outlierTest(m, cutoff = {}, n.max = Inf); s <- rstudent(m)"
_FLAGS = "{" + _TEST.format(0.05) + "; replace(s > Inf, names(t$p), t$signif)}"
_P_VALUES = "{" + _TEST.format(1) + "; replace(s * 0 + 1, names(t$p), pmin(t$bonf.p, 1))}"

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
]

"""Whole screenings by method ``residual``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen_models import (
    MONTHS,
    OVARIAN,
    REGRESSIONS,
    SLEEP,
    model_scripts,
    new_rows_case,
)

SCRIPTS = model_scripts("residual")

CASES = [
    *(
        case
        for m in REGRESSIONS
        if m is not MONTHS
        for case in m.cases("residual", "rstandard(m)", "2", threshold=2)
    ),
    *SLEEP.cases("residual", "residuals(m, scaled = TRUE)", "3"),
    *OVARIAN.cases("residual", "residuals(m, 'deviance')", "1.5", threshold=1.5),
    new_rows_case("residual"),
]

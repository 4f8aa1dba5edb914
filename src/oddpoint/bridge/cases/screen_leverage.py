"""Whole screenings by method ``leverage``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen_models import (
    REGRESSIONS,
    SLEEP,
    model_scripts,
)

SCRIPTS = model_scripts("leverage")

CASES = [
    *(case for m in REGRESSIONS for case in m.cases("leverage", "hatvalues(m)", "2 * mean(s)")),
    *SLEEP.cases("leverage", "hatvalues(m)", "1.5 * mean(s)", cutoff="1.5*mean"),
]

"""Whole screenings by method ``dfbetas``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen_models import (
    BY_SUBJECT,
    OVARIAN,
    REGRESSIONS,
    SLEEP,
    model_scripts,
)

SCRIPTS = model_scripts("dfbetas")
_LARGEST = "apply(abs({}), 1, max)"
_OWN = _LARGEST.format("dfbetas(m)")
_REFITS = _LARGEST.format("dfbetas(suppressMessages(influence(m, 'Subject')))")
_COX = _LARGEST.format("residuals(m, 'dfbetas')")

CASES = [
    *(case for model in REGRESSIONS for case in model.cases("dfbetas", _OWN, "2 / sqrt(nobs(m))")),
    *SLEEP.cases("dfbetas", BY_SUBJECT.format(_REFITS), "2 / sqrt(18)", delete="Subject"),
    *OVARIAN.cases("dfbetas", f"setNames({_COX}, rownames(d))", "2 / sqrt(26)"),
]

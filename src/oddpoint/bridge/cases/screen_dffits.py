"""Whole screenings by method ``dffits``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen_models import (
    REGRESSIONS,
    model_scripts,
)

SCRIPTS = model_scripts("dffits")
_CUTOFF = "2 * sqrt(m$rank / nobs(m))"

CASES = [case for model in REGRESSIONS for case in model.cases("dffits", "dffits(m)", _CUTOFF)]

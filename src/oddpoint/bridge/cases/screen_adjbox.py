"""Whole screenings by method ``adjbox``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen import (
    COLUMN_TABLES,
    OZONE,
    direct_case,
    screen_case,
    scripts,
    within_groups,
)

SCRIPTS = scripts("adjbox")

CASES = [
    direct_case(
        "adjbox", "out", OZONE, within_groups("x %in% robustbase::adjboxStats(x[, 1])$out")
    ),
    *(screen_case("adjbox", table) for table in COLUMN_TABLES),
    screen_case("adjbox", "awkward", transform="log"),
    screen_case("adjbox", "airquality", coef=0.5, extreme=1),
]

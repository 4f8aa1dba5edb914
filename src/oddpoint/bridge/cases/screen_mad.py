"""Whole screenings by method ``mad``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen import (
    COLUMN_TABLES,
    OZONE,
    direct_case,
    screen_case,
    scripts,
    within_groups,
)

SCRIPTS = scripts("mad")

CASES = [
    direct_case("mad", "mad", OZONE, within_groups("abs(x - median(x)) / mad(x)"), "score"),
    *(screen_case("mad", table) for table in COLUMN_TABLES),
    screen_case("mad", "awkward", transform="log"),
    screen_case("mad", "airquality", threshold=2.5),
    screen_case("mad", "awkward", side="low", threshold=1),
]

"""Whole screenings by method ``zscore``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen import (
    COLUMN_TABLES,
    OZONE,
    direct_case,
    screen_case,
    scripts,
    within_groups,
)

SCRIPTS = scripts("zscore")

CASES = [
    direct_case("zscore", "scale", OZONE, within_groups("abs(scale(x))"), "score"),
    direct_case("zscore", "high", OZONE, within_groups("scale(x) > 1"), side="high", threshold=1),
    direct_case(
        "zscore", "log1p", OZONE, within_groups("abs(scale(log1p(x)))"), "score", transform="log1p"
    ),
    *(screen_case("zscore", table) for table in COLUMN_TABLES),
    *(screen_case("zscore", "awkward", transform=name) for name in ("log", "log1p")),
    screen_case("zscore", "airquality", transform="sqrt", threshold=2),
]

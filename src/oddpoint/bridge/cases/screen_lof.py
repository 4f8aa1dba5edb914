"""Whole screenings by method ``lof``."""

from __future__ import annotations

from oddpoint.bridge.case import Tier
from oddpoint.bridge.cases._screen import (
    TABLES,
    direct_case,
    screen_case,
    scripts,
)

SCRIPTS = scripts("lof")

_TIER, _DIRECT = Tier.SAME_DECISIONS, "dbscan::lof(scale(d), minPts = 20)"

CASES = [
    direct_case("lof", "clusters", TABLES["clusters-pooled"], _DIRECT, "score", _TIER),
    *(screen_case("lof", table, _TIER) for table in TABLES if table != "earlier"),
    *(
        screen_case("lof", table, _TIER, min_pts=4, scale=False)
        for table in ("lof_plain", "lof_duplicates")
    ),
]

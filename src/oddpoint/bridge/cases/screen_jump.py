"""Whole screenings by method ``jump``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen import NILE, direct_case, screen_case, scripts, series_case

SCRIPTS = scripts("jump")

CASES = [
    direct_case("jump", "nile", NILE, "c(NA, abs(diff(d$flow)) > 300)", threshold=300),
    direct_case("jump", "falls", NILE, "c(NA, diff(d$flow) < -300)", threshold=300, side="low"),
    *(screen_case("jump", table, threshold=2) for table in ("airquality", "awkward")),
    series_case("jump", threshold=2),
    series_case("jump", threshold=1, gap=3, side="high"),
]

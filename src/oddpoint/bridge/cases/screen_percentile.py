"""Whole screenings by method ``percentile``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen import OZONE, direct_case, screen_case, scripts, within_groups

SCRIPTS = scripts("percentile")
_BOTH = within_groups("x < quantile(x, 0.025) | x > quantile(x, 0.975)")
_HIGH = within_groups("x > quantile(x, 0.9)")

CASES = [
    direct_case("percentile", "ozone", OZONE, _BOTH),
    direct_case("percentile", "high", OZONE, _HIGH, upper=0.9, side="high"),
    *(screen_case("percentile", table) for table in ("airquality", "awkward", "earlier")),
    screen_case("percentile", "airquality", transform="log", lower=0.6, upper=1, side="low"),
]

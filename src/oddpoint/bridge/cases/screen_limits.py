"""Whole screenings by method ``limits``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen import OZONE, direct_case, screen_case, scripts

SCRIPTS = scripts("limits")
_WEATHER = "d <- airquality[c('Ozone', 'Wind')]"

CASES = [
    direct_case("limits", "ozone", OZONE, "d$Ozone < 7 | d$Ozone > 115", lower=7, upper=115),
    direct_case(
        "limits",
        "by-column",
        _WEATHER,
        "d$Ozone > 100 | d$Wind < 4 | d$Wind > 18",
        lower={"Wind": 4},
        upper={"Ozone": 100, "Wind": 18},
    ),
    *(screen_case("limits", table, lower=0.3, upper=4) for table in ("awkward", "earlier")),
    screen_case("limits", "awkward", lower=1),
    screen_case("limits", "airquality", lower=7, upper=300, side="high"),
]

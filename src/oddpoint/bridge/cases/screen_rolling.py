"""Whole screenings by method ``rolling``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen import NILE, direct_case, screen_case, scripts, series_case

SCRIPTS = scripts("rolling")
_SHARE = "m <- zoo::rollmean(d$flow, 13, fill = NA); abs(d$flow - m) / m"
_MEDIAN = "abs(d$flow - zoo::rollmedian(d$flow, 5, fill = NA))"
_FILL = f"{NILE}; d$flow[30] <- 1e30"

CASES = [
    direct_case("rolling", "share", NILE, _SHARE, "score", threshold=0.3, relative=True),
    direct_case(
        "rolling", "median", NILE, _MEDIAN, "score", threshold=200, window=5, average="median"
    ),
    screen_case("rolling", "airquality", threshold=10, window=4),
    screen_case("rolling", "fill-value", setup=_FILL, threshold=200),
    series_case("rolling", threshold=0.5, window=3, relative=True),
    series_case("rolling", threshold=1, window=6, average="median", side="high"),
]

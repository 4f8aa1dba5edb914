"""Whole screenings by method ``hampel``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen import NILE, direct_case, screen_case, scripts, series_case

SCRIPTS = scripts("hampel")
_FLAGS = "replace(1:100 %in% pracma::hampel(d$flow, {k}, {t0})$ind, c(1:{k}, 101 - 1:{k}), NA)"

CASES = [
    direct_case("hampel", "nile", NILE, _FLAGS.format(k=3, t0=3)),
    direct_case("hampel", "wide", NILE, _FLAGS.format(k=10, t0=2), window=21, threshold=2),
    *(screen_case("hampel", table) for table in ("airquality", "awkward")),
    series_case("hampel"),
    series_case("hampel", window=3, side="low", gap="ignore"),
]

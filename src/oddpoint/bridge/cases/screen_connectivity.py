"""Whole screenings by method ``connectivity``, against its formula in base R."""

from __future__ import annotations

from oddpoint.bridge.cases._samples import WIDE, rows_case
from oddpoint.bridge.cases._screen import direct_case, scripts

SCRIPTS = scripts("connectivity")

_Z = "m <- as.matrix(dist(d)); as.vector(scale(apply(1 - (m / max(m))^2, 2, sum) - 1))"

CASES = [
    direct_case("connectivity", "flagged", WIDE["genes"], f"{_Z} < -2.5"),
    direct_case("connectivity", "arrests", WIDE["arrests"], _Z, "z_k"),
    *(rows_case("connectivity", table) for table in (*WIDE, "airquality")),
    rows_case("connectivity", "untidy", scale=True, threshold=2),
]

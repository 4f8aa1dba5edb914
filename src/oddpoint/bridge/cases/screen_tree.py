"""Whole screenings by method ``tree``."""

from __future__ import annotations

from oddpoint.bridge.cases._samples import WIDE, rows_case
from oddpoint.bridge.cases._screen import direct_case, scripts

SCRIPTS = scripts("tree")

_OUTSIDE = "cluster <- cutree(hclust(dist({}), '{}'), {}); cluster != which.max(table(cluster))"
_GAPS = f"{WIDE['genes']}; d[cbind(1:24, 1:24)] <- NA"

CASES = [
    direct_case("tree", "k", WIDE["genes"], _OUTSIDE.format("d", "average", "k = 3"), k=3),
    direct_case("tree", "gaps", _GAPS, _OUTSIDE.format("d", "average", "h = 14"), height=14),
    direct_case(
        "tree",
        "scaled",
        WIDE["arrests"],
        _OUTSIDE.format("scale(d)", "complete", "h = 4"),
        height=4,
        linkage="complete",
        scale=True,
    ),
    *(rows_case("tree", table, k=2) for table in (*WIDE, "airquality")),
    *(rows_case("tree", "ratings", k=4, linkage=way) for way in ("single", "ward.D", "ward.D2")),
    rows_case("tree", "untidy", height=11, scale=True),
]

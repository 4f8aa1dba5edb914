"""Whole screenings by method ``pca``."""

from __future__ import annotations

from oddpoint.bridge.case import Tier
from oddpoint.bridge.cases._samples import WIDE, rows_case
from oddpoint.bridge.cases._screen import direct_case, scripts

SCRIPTS = scripts("pca")

_TIER = Tier.SAME_DECISIONS
_SQUARED = "s <- prcomp(d)$x[, 1:2]; squared <- mahalanobis(s, c(0, 0), cov(s))"
_FLAGS = f"{_SQUARED}; squared > 23^2 / 24 * qbeta(0.975, 1, 21 / 2)"
_BEYOND = "rowSums(abs(scale(prcomp(d, scale. = TRUE)$x[, 1:3])) > 2) > 0"

CASES = [
    direct_case("pca", "flagged", WIDE["genes"], _FLAGS, tier=_TIER),
    direct_case("pca", "score", WIDE["genes"], f"{_SQUARED}; sqrt(squared)", "score", _TIER),
    direct_case(
        "pca", "sds", WIDE["arrests"], _BEYOND, tier=_TIER, scale=True, components=3, threshold=2
    ),
    *(rows_case("pca", table, _TIER) for table in (*WIDE, "airquality", "earlier")),
    rows_case("pca", "untidy", _TIER, scale=True, components=3, level=0.9),
    rows_case("pca", "untidy", _TIER, threshold=2.5),
    rows_case("pca", "arrests", _TIER, components=1),
]

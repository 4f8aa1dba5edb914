"""Whole screenings by method ``cov_rob``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen import TABLES, direct_case, screen_case, scripts, within_groups

SCRIPTS = scripts("cov_rob")

_PERFORMANCE = 'set.seed(123); as.vector(suppressWarnings(performance::check_outliers(d, "mcd")))'
_SQUARED = (
    "{ set.seed(1); fit <- MASS::cov.mcd(x, quantile.used = 0.5 * nrow(x)); "
    "mahalanobis(x, fit$center, fit$cov) }"
)

CASES = [
    direct_case("cov_rob", "performance", "d <- stackloss", _PERFORMANCE, level=0.999, seed=123),
    direct_case("cov_rob", "half", TABLES["penguins"], within_groups(_SQUARED), "score", share=0.5),
    *(screen_case("cov_rob", table) for table in ("airquality", "hbk", "awkward", "earlier")),
    screen_case("cov_rob", "unequal-units", share=0.6, seed=2027, adjust="holm"),
]

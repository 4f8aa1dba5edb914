"""Whole screenings by the rules that judge a row's columns together."""

from __future__ import annotations

from oddpoint.bridge.case import Case, Tier
from oddpoint.bridge.cases._screen import SCRIPTS as SCRIPTS
from oddpoint.bridge.cases._screen import TABLES, answer, screen_case
from oddpoint.screening.screen import screen

_LIBM, _DECISIONS = Tier.SAME_LIBM, Tier.SAME_DECISIONS
#: Most setosa petals are equally wide. That exact fit is a case of ``screen_direct``.
_EXACT = ("iris", "earlier")

CASES = [
    *(
        screen_case("mahalanobis", table, _LIBM)
        for table in (*TABLES, "maha_basic", "maha_missing")
    ),
    screen_case("mahalanobis", "maha_basic", _LIBM, level=0.999),
    *(screen_case("mahalanobis", "awkward", _LIBM, name) for name in ("log", "log10", "sqrt")),
    *(
        screen_case("mahalanobis", table, _LIBM, missing="pairwise")
        for table in ("airquality", "maha_missing", "awkward")
    ),
    *(
        screen_case("mahalanobis", "hbk", _LIBM, adjust=adjust, level=0.8)
        for adjust in ("bonferroni", "holm", "BH")
    ),
    *(
        screen_case("mahalanobis", table, _DECISIONS, cutoff="exact", adjust=adjust)
        for table in ("airquality", "earlier", "awkward")
        for adjust in ("none", "BH")
    ),
    *(
        Case(
            f"screen-mahalanobis-known-{name}",
            "screen (mahalanobis)",
            f"d <- data.frame(a = c(1, 2), b = c(-1, 2) * {unit}); cov <- matrix(c({cov}), 2)",
            "screened(d, mahalanobis_rule(0.99, cutoff_chisq, adjust_none, missing_complete), "
            "given = list(list(n = 0, center = c(0, 0), cov = cov)))",
            lambda d, cov: answer(screen(d, center=[0, 0], cov=cov, level=0.99)),
            _LIBM,
        )
        for name, unit, cov in (
            ("correlated", 1, "1, 0.9, 0.9, 1"),
            ("other-units", 100, "1, 90, 90, 10000"),
            ("broad", 1, "4, 2, 2, 4"),
        )
    ),
    *(
        screen_case("mcd", name, _DECISIONS)
        for name in (*TABLES, "mcd_clean")
        if name not in _EXACT
    ),
    screen_case("mcd", "earlier", _DECISIONS, alpha=0.9),
    screen_case("mcd", "hbk", _DECISIONS, seed=2027, alpha=0.75, nsamp=50, adjust="holm"),
    screen_case("mcd", "hbk", _DECISIONS, nsamp="deterministic"),
    screen_case("mcd", "mcd_clean", _DECISIONS, "log", robustbase="0.95"),
    *(screen_case("lof", table, _DECISIONS) for table in TABLES if table != "earlier"),
    *(
        screen_case("lof", table, _DECISIONS, min_pts=4, scale=False)
        for table in ("lof_plain", "lof_duplicates")
    ),
]

"""Whole screenings by method ``mcd``."""

from __future__ import annotations

from oddpoint.bridge.case import Tier
from oddpoint.bridge.cases._screen import (
    GROUPED,
    TABLES,
    direct_case,
    explanation_case,
    screen_case,
    scripts,
    within_groups,
)

SCRIPTS = scripts("mcd")

_TIER = Tier.SAME_DECISIONS
_FIT = "{ set.seed(1); robustbase::covMcd(x) }"
_FLAGS = "{ set.seed(1); robustbase::covMcd(x)$mcd.wt == 0 }"
_CLEAN = 'd <- input("mcd_clean")'
#: Most setosa petals are equally wide. That exact fit is a direct case.
_EXACT = ("iris", "earlier")

CASES = [
    *(
        direct_case("mcd", f"{table}-flagged", TABLES[table], within_groups(_FLAGS), tier=_TIER)
        for table in GROUPED
    ),
    *(
        direct_case("mcd", name, setup, f"x <- d; {_FLAGS}", tier=_TIER)
        for name, setup in (("hbk", TABLES["hbk"]), ("exact-fit", 'd <- input("mcd_exact_fit")'))
    ),
    direct_case("mcd", "0.95", _CLEAN, f"x <- d; {_FIT}$mah", "score", _TIER, robustbase="0.95"),
    *(screen_case("mcd", name, _TIER) for name in (*TABLES, "mcd_clean") if name not in _EXACT),
    screen_case("mcd", "earlier", _TIER, alpha=0.9),
    screen_case("mcd", "hbk", _TIER, seed=2027, alpha=0.75, nsamp=50, adjust="holm"),
    screen_case("mcd", "hbk", _TIER, nsamp="deterministic"),
    screen_case("mcd", "mcd_clean", _TIER, "log", robustbase="0.95"),
    explanation_case("mcd", "hbk", 14, "d", _FIT),
]

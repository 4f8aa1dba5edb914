"""Whole screenings by the rules that judge each column alone."""

from __future__ import annotations

from oddpoint.bridge.case import Tier
from oddpoint.bridge.cases._screen import SCRIPTS as SCRIPTS
from oddpoint.bridge.cases._screen import screen_case

_TIERS = dict.fromkeys(("tukey", "zscore", "mad"), Tier.IDENTICAL) | {"adjbox": Tier.SAME_LIBM}
_TABLES = ("penguins", "airquality", "iris", "unequal-units", "awkward", "earlier")
_FILES = ("box_hinges", "box_missing", "box_log")

CASES = [
    *(
        screen_case(method, table, _TIERS[method])
        for method in _TIERS
        for table in _TABLES + _FILES
    ),
    *(screen_case(method, "awkward", Tier.SAME_LIBM, "log") for method in _TIERS),
    *(screen_case("tukey", "box_hinges", Tier.IDENTICAL, quartiles=kind) for kind in range(1, 10)),
    screen_case("tukey", "airquality", Tier.IDENTICAL, quartiles=7, coef=1, extreme=2),
    screen_case("tukey", "box_log", Tier.SAME_LIBM, "log10"),
    screen_case("adjbox", "airquality", Tier.SAME_LIBM, coef=0.5, extreme=1),
    screen_case("zscore", "airquality", Tier.IDENTICAL, "sqrt", threshold=2),
    screen_case("mad", "airquality", Tier.IDENTICAL, threshold=2.5),
]

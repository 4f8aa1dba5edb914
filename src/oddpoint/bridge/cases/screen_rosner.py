"""Whole screenings by method ``rosner``."""

from __future__ import annotations

from oddpoint.bridge.case import Case, Tier
from oddpoint.bridge.cases._screen import direct_case, screen_case, screen_table, scripts

SCRIPTS = scripts("rosner")
_CLOSE = Tier.SAME_DECISIONS
_ABBEY = "d <- data.frame(x = MASS::abbey)"
_STEPS = "with(EnvStats::rosnerTest(d$x, 5)$all.stats, {})"
_TIES = "d <- data.frame(x = c(rep(1, 40), 5, 5), y = c(rnorm(38), 50, 50, 50, 50))"

CASES = [
    direct_case("rosner", "abbey", _ABBEY, _STEPS.format("1:31 %in% Obs.Num[Outlier]"), k=5),
    Case(
        "screen-rosner-steps",
        "screen (rosner)",
        _ABBEY,
        _STEPS.format(
            "list(value = Value, mean = Mean.i, sd = SD.i, statistic = `R.i+1`, outlier = Outlier)"
        ),
        lambda d: screen_table(d, "rosner", k=5).tables["steps"],
    ),
    *(screen_case("rosner", table, _CLOSE) for table in ("airquality", "awkward")),
    screen_case("rosner", "ties", _CLOSE, setup=_TIES),
    screen_case("rosner", "airquality", _CLOSE, k=5, alpha=0.2, side="high"),
]

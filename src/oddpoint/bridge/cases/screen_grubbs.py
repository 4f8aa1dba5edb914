"""Whole screenings by method ``grubbs``."""

from __future__ import annotations

from oddpoint.bridge.case import Case, Tier
from oddpoint.bridge.cases._screen import (
    OZONE,
    direct_case,
    screen_case,
    screen_table,
    scripts,
    within_groups,
)

SCRIPTS = scripts("grubbs")
_CLOSE = Tier.SAME_DECISIONS
_FLAGS = within_groups(
    "outliers::outlier(c(x), logical = TRUE) & outliers::grubbs.test(c(x))$p.value < 0.025"
)

CASES = [
    direct_case("grubbs", "ozone", OZONE, _FLAGS),
    Case(
        "screen-grubbs-test",
        "screen (grubbs)",
        "d <- data.frame(x = stack.loss)",
        "with(outliers::grubbs.test(d$x, two.sided = TRUE), "
        "list(statistic = statistic[[1]], p_value = p.value))",
        lambda d: screen_table(d, "grubbs").tables["test"],
        _CLOSE,
    ),
    *(screen_case("grubbs", table, _CLOSE) for table in ("airquality", "awkward", "penguins")),
    screen_case("grubbs", "airquality", _CLOSE, "log", alpha=0.2, side="low"),
]

"""Whole screenings by method ``tukey``."""

from __future__ import annotations

from typing import Any

import pandas as pd

from oddpoint.bridge.case import Case
from oddpoint.bridge.cases._screen import (
    COLUMN_TABLES,
    OZONE,
    direct_case,
    screen_case,
    screen_table,
    scripts,
    within_groups,
)

SCRIPTS = scripts("tukey")

_ONE_COLUMN = {
    "penguins": "d <- birds()[c(1, 5)]",
    "airquality": OZONE,
    "iris": "d <- grouped(iris[3], iris$Species)",
}


def _boxes(d: pd.DataFrame) -> dict[str, Any]:
    """As ``boxplot`` lists them: the outliers by group, and each box's hinges and median."""
    result = screen_table(d, "tukey")
    boxes = [result.fit[name][:, 0] for name in ("q1", "center", "q3")]
    return {"out": result.flagged.sort_values("g", kind="stable").iloc[:, 0], "box": boxes}


CASES = [
    direct_case(
        "tukey", "rstatix", OZONE, within_groups("rstatix::is_outlier(x[, 1])"), quartiles=7
    ),
    *(
        Case(
            f"screen-tukey-direct-boxplot-{table}",
            "screen (tukey)",
            setup,
            "y <- d[[1]]; b <- boxplot(y ~ d$g, plot = FALSE); "
            "list(out = b$out, box = b$stats[2:4, ])",
            _boxes,
        )
        for table, setup in _ONE_COLUMN.items()
    ),
    *(screen_case("tukey", table) for table in COLUMN_TABLES),
    *(screen_case("tukey", "box_hinges", quartiles=kind) for kind in range(1, 10)),
    screen_case("tukey", "awkward", transform="log"),
    screen_case("tukey", "airquality", quartiles=7, coef=1, extreme=2),
    screen_case("tukey", "box_log", transform="log10"),
    screen_case("tukey", "airquality", side="high", coef=0.5),
]

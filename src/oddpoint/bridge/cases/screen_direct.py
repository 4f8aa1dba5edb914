"""Screenings against the R calls that a lab would type, without oddpoint's R side between."""

from __future__ import annotations

from typing import Any

import pandas as pd

from oddpoint.bridge.case import Case, Tier
from oddpoint.bridge.cases._screen import TABLES, screen_table
from oddpoint.screening.result import Screening
from oddpoint.screening.screen import screen

SCRIPTS = ["screen_cases"]

_GROUPED = ("penguins", "airquality", "iris")
_CLASSICAL = "mahalanobis(x, colMeans(x), cov(x))"
#: June's nine complete rows of airquality are too few for any to pass the cutoff.
_CLASSICAL_FLAGS = f"{_CLASSICAL} > if (nrow(x) > 13) qchisq(0.975, 4) else NA"
_ROBUST = "{ set.seed(1); robustbase::covMcd(x)$mcd.wt == 0 }"
_ONE_COLUMN = {
    "penguins": "d <- birds()[c(1, 5)]",
    "airquality": "d <- grouped(airquality[1], airquality$Month)",
    "iris": "d <- grouped(iris[3], iris$Species)",
}


def _column(
    method: str, name: str, setup: str, r: str, column: str, tier: Tier, **options: Any
) -> Case:
    """One column of the result table."""
    return Case(
        f"screen-{method}-direct-{name}",
        f"screen ({method})",
        setup,
        r,
        lambda d: screen_table(d, method=method, **options).table[column],
        tier,
    )


def _boxes(d: pd.DataFrame) -> dict[str, Any]:
    """As ``boxplot`` lists them: the outliers by group, and each box's hinges and median."""
    result = screen_table(d, method="tukey")
    boxes = [
        [fit.estimates[name][0] for fit in result.references] for name in ("q1", "center", "q3")
    ]
    return {"out": result.flagged.sort_values("g", kind="stable").iloc[:, 0], "box": boxes}


def _explained(result: Screening, position: int) -> dict[str, Any]:
    account = result.explain(position=position)
    assert account.axes is not None
    loadings = account.axes.filter(like="loading").to_numpy().T
    # With two columns the loadings are equal in size, so rounding picks their sign.
    signed = loadings if len(loadings) > 2 else None
    return {"columns": account.columns, "axes": account.axes, "loadings": signed}


def _explanation(method: str, table: str, row: int, rows: str, fit: str) -> Case:
    return Case(
        f"screen-{method}-explains-{table}",
        "explain",
        TABLES[table],
        f"x <- measured({rows}); fit <- {fit}; "
        f"explained(measured(d)[{row}, ], fit$center, fit$cov)",
        lambda d: _explained(screen_table(d, method=method), row - 1),
        Tier.SAME_DECISIONS,
    )


_MOMENTS = "list(center = colMeans(x), cov = cov(x))"

CASES = [
    *(
        _column(
            method,
            f"{table}-{column}",
            TABLES[table],
            f"within_groups(d, function(x) {r})",
            column,
            tier,
        )
        for table in _GROUPED
        for method, r, column, tier in (
            ("mahalanobis", _CLASSICAL, "score", Tier.IDENTICAL),
            ("mahalanobis", _CLASSICAL_FLAGS, "flagged", Tier.IDENTICAL),
            ("mcd", _ROBUST, "flagged", Tier.SAME_DECISIONS),
        )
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
    *(
        _column(
            method,
            name,
            _ONE_COLUMN["airquality"],
            f"within_groups(d, function(x) {r})",
            column,
            tier,
            **options,
        )
        for method, name, r, column, tier, options in (
            ("zscore", "scale", "abs(scale(x))", "score", Tier.IDENTICAL, {}),
            ("mad", "mad", "abs(x - median(x)) / mad(x)", "score", Tier.IDENTICAL, {}),
            (
                "tukey",
                "rstatix",
                "rstatix::is_outlier(x[, 1])",
                "flagged",
                Tier.IDENTICAL,
                {"quartiles": 7},
            ),
            (
                "adjbox",
                "out",
                "x %in% robustbase::adjboxStats(x[, 1])$out",
                "flagged",
                Tier.SAME_LIBM,
                {},
            ),
        )
    ),
    *(
        _column(
            "mahalanobis",
            f"psych-{name}",
            setup,
            "psych::outlier(d, plot = FALSE)",
            "score",
            Tier.SAME_DECISIONS,
            missing="pairwise",
        )
        for name, setup in (
            ("airquality", "d <- airquality[1:4]"),
            ("file", 'd <- input("maha_missing")'),
        )
    ),
    _column("mcd", "hbk", TABLES["hbk"], f"x <- d; {_ROBUST}", "flagged", Tier.SAME_DECISIONS),
    _column(
        "mcd",
        "exact-fit",
        'd <- input("mcd_exact_fit")',
        f"x <- d; {_ROBUST}",
        "flagged",
        Tier.SAME_DECISIONS,
    ),
    _column(
        "lof",
        "clusters",
        TABLES["clusters-pooled"],
        "dbscan::lof(scale(d), minPts = 20)",
        "score",
        Tier.SAME_DECISIONS,
    ),
    *(
        Case(
            f"screen-mahalanobis-refuses-{name}",
            "screen (mahalanobis)",
            f'x <- input("{name}")',
            _CLASSICAL,
            lambda x: screen(x),
            error="singular",
        )
        for name in ("maha_total", "maha_constant")
    ),
    _explanation("mahalanobis", "seeded", 121, "d", _MOMENTS),
    _explanation("mahalanobis", "penguins", 294, 'd[d$g == "Chinstrap", ]', _MOMENTS),
    _explanation("mahalanobis", "iris", 42, "d[1:50, ]", _MOMENTS),
    _explanation("mahalanobis", "airquality", 117, "na.omit(d[d$g == 8, ])", _MOMENTS),
    _explanation("mcd", "hbk", 14, "d", "{ set.seed(1); robustbase::covMcd(x) }"),
]

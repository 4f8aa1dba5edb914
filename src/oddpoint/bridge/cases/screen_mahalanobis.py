"""Whole screenings by method ``mahalanobis``."""

from __future__ import annotations

from functools import partial

from oddpoint.bridge.case import Case, Departure, Tier
from oddpoint.bridge.cases._screen import (
    GROUPED,
    TABLES,
    answer,
    direct_case,
    explanation_case,
    screen_case,
    screen_table,
    scripts,
    within_groups,
)
from oddpoint.screening.screen import screen

SCRIPTS = scripts("mahalanobis")

_DECISIONS = Tier.SAME_DECISIONS
_SCORES = "mahalanobis(x, colMeans(x), cov(x))"
#: June's nine complete rows of airquality are too few for any to pass the cutoff.
_FLAGS = f"{_SCORES} > if (nrow(x) > 13) qchisq(0.975, 4) else NA"
_MOMENTS = "list(center = colMeans(x), cov = cov(x))"
_FILLED = "d <- as.data.frame(correlated(40, 3)); d[7, ] <- 999999999"
_case = partial(screen_case, "mahalanobis")

CASES = [
    *(
        direct_case("mahalanobis", f"{table}-{column}", TABLES[table], within_groups(r), column)
        for table in GROUPED
        for r, column in ((_SCORES, "score"), (_FLAGS, "flagged"))
    ),
    *(
        Case(
            f"screen-mahalanobis-direct-psych-{name}",
            "screen (mahalanobis)",
            setup,
            "psych::outlier(d, plot = FALSE)",
            lambda d: screen_table(d, "mahalanobis", missing="pairwise").table["score"],
            _DECISIONS,
        )
        for name, setup in (
            ("airquality", "d <- airquality[1:4]"),
            ("file", 'd <- input("maha_missing")'),
        )
    ),
    *map(_case, (*TABLES, "maha_basic", "maha_missing")),
    _case("maha_basic", level=0.999),
    *(_case("awkward", transform=name) for name in ("log", "log10", "sqrt")),
    *(_case(table, missing="pairwise") for table in ("airquality", "maha_missing", "awkward")),
    *(_case("hbk", adjust=adjust, level=0.8) for adjust in ("bonferroni", "holm", "BH")),
    *(
        _case(table, _DECISIONS, cutoff="exact", adjust=adjust)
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
        )
        for name, unit, cov in (
            ("correlated", 1, "1, 0.9, 0.9, 1"),
            ("other-units", 100, "1, 90, 90, 10000"),
            ("broad", 1, "4, 2, 2, 4"),
        )
    ),
    *(
        Case(
            f"screen-mahalanobis-refuses-{name}",
            "screen (mahalanobis)",
            f'x <- input("{name}")',
            _SCORES,
            lambda x: screen_table(x, "mahalanobis"),
            error="singular",
        )
        for name in ("maha_total", "maha_constant")
    ),
    Case(
        "screen-mahalanobis-fill-values",
        "screen (mahalanobis)",
        _FILLED,
        f"x <- d; {_SCORES}",
        lambda d: screen_table(d, "mahalanobis").table["score"],
        error="singular",
        departure=Departure(
            "A row of fill values, such as 999999999, swamps the covariance",
            "Calls the covariance singular, or gives rounding noise",
            "Fits the other rows, flags that one, and says so",
        ),
        instead="mahalanobis(d, colMeans(d[-7, ]), cov(d[-7, ]))",
    ),
    Case(
        "screen-mahalanobis-expects-davis",
        "explain",
        "d <- carData::Davis[-1]; d[] <- lapply(d, as.double)",
        "sapply(names(d), function(y) predict(lm(reformulate('.', y), d[-12, ]), d[12, ]))",
        lambda d: screen_table(d, "mahalanobis").explain(position=11).columns["expected"],
        _DECISIONS,
    ),
    *(
        explanation_case("mahalanobis", table, row, rows, _MOMENTS)
        for table, row, rows in (
            ("seeded", 121, "d"),
            ("penguins", 294, 'd[d$g == "Chinstrap", ]'),
            ("iris", 42, "d[1:50, ]"),
            ("airquality", 117, "na.omit(d[d$g == 8, ])"),
        )
    ),
]

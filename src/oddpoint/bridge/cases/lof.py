"""The local outlier factor against ``dbscan::lof``, and new rows against plain R."""

from __future__ import annotations

from typing import Any

from oddpoint import r
from oddpoint.bridge.case import Case, Departure, Tier
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.neighbours.lof import fit_lof, score_new

_NORMAL = "x <- matrix(rnorm(40), 20)"
_BAD_MIN_PTS = "minPts has to be at least 2"

#: Name, R code that makes ``x``, and the values of ``min_pts`` to try.
_TABLES = [
    ("plain", 'x <- input("lof_plain")', (2, 4)),
    ("duplicates", 'x <- input("lof_duplicates")', (4, 5, 6, 10)),
    ("two-clusters", "x <- two_clusters()[1:2]", (5, 21)),
    ("iris", "x <- iris[1:4]", (3, 5, 21)),
    ("iris-scaled", "x <- scale(iris[1:4])", (5,)),
    ("faithful", "x <- faithful", (5, 11)),
    ("penguins", "x <- na.omit(penguins()[measurements])", (5,)),
    ("penguins-scaled", "x <- scale(na.omit(penguins()[measurements]))", (21,)),
    ("likert", "x <- matrix(sample(5, 900, TRUE), ncol = 3)", (5, 21)),
    ("logical", "x <- matrix(runif(600) < 0.3, ncol = 10)", (5,)),
    ("grid", "x <- expand.grid(1:9 / 10, 1:9 / 10)", (2, 6)),
    ("equidistant", "x <- diag(12)", (3,)),
    ("constant", "x <- matrix(7, 6, 2)", (3,)),
    ("constant-column", "x <- cbind(rnorm(30), 7)", (5,)),
    ("signed-zero", "x <- cbind(c(0, -0, 0, -0, 1, 3))", (3, 5)),
    ("two-rows", "x <- cbind(c(1, 4))", (2,)),
    ("mixed-scales", "x <- cbind(rnorm(50) * 1e-8, rnorm(50), 1e9 + rnorm(50))", (5,)),
    ("missing-value-code", "x <- rbind(matrix(rnorm(80), 40), c(9.96921e36, 0))", (5,)),
    ("fractional-min-pts", _NORMAL, (2.9,)),
    *(
        (f"{kind}-p{p}", f"x <- matrix(rnorm({rows * p}), {rows}); x <- {change}", (7,))
        for p, rows in ((1, 100), (2, 150), (3, 150), (5, 80), (20, 40))
        for kind, change in (
            ("continuous", "x"),
            ("integer", "round(3 * x)"),
            ("rounded", "round(5 + x / 2, 1)"),
            ("standardised", "scale(round(5 + x / 2, 1))"),
        )
    ),
]

_NOT_FINITE = Departure(
    "`lof` of a table with an infinite value",
    "Scores that row 1, as if it were ordinary.",
    "Refuses, naming the row and the column.",
)
_NO_COLUMNS = Departure("`lof` of a table without columns", "Scores every row 1.", "Refuses.")
_OUT_OF_RANGE = Departure(
    "`lof` of values whose squares overflow or underflow",
    "Scores every row 1.",
    "Gives the scores that R gives in other units.",
)
_PRUNED_TIE = Departure(
    "`lof` of rounded values with a tied neighbour at the corner of a cell of R's k-d tree",
    "Skips that neighbour, for some orders of the rows (1 of 9,050 simulated lattice tables, "
    "moving scores by up to 0.8%).",
    'Keeps it, as R does with `search = "linear"`.',
)


def _case(name: str, setup: str, min_pts: float, **options: Any) -> Case:
    def python(x: Any) -> Any:
        return r.lof(x, min_pts)  # type: ignore[arg-type]

    call = f"dbscan::lof(x, minPts = {min_pts})"
    return Case(f"lof-{name}-{min_pts}", "lof", setup, call, python, **options)


def _new_rows(name: str, setup: str, min_pts: int) -> Case:
    def python(x: Floats, new: Floats) -> dict[str, Floats]:
        fit = fit_lof(x, min_pts)
        scores = score_new(x, fit.k_distance, fit.density, min_pts, new)
        return {"k_distance": fit.k_distance, "density": fit.density, "scores": scores}

    call = f"c(lof_reference(x, {min_pts}), list(scores = lof_new_rows(x, new, {min_pts})))"
    return Case(f"lof-new-rows-{name}", "lof", setup, call, python)


CASES: list[Case] = [
    *(_case(name, setup, min_pts) for name, setup, sizes in _TABLES for min_pts in sizes),
    Case("lof-default", "lof", _NORMAL, "dbscan::lof(x)", lambda x: r.lof(x)),
    # Sums this long are rounded in R, in the order in which its search met the neighbours.
    _case("long-sums", "x <- cbind(rexp(600)^4)", 550, tier=Tier.SAME_DECISIONS),
    *(_case("bad-min-pts", _NORMAL, min_pts, error=_BAD_MIN_PTS) for min_pts in (-1, 1, 21)),
    _case("no-rows", "x <- matrix(0, 0, 2)", 5, error=_BAD_MIN_PTS),
    _case("na", f"{_NORMAL}; x[3, 2] <- NA", 5, error="NAs not allowed"),
    _case("nan", f"{_NORMAL}; x[3, 2] <- NaN", 5, error="NAs not allowed"),
    _case("text", "x <- iris[c(1:5, 51:55), ]", 5, error="Not compatible|numeric"),
    _case("infinite", f"{_NORMAL}; x[3, 2] <- Inf", 5, departure=_NOT_FINITE),
    _case("no-columns", "x <- matrix(0, 8, 0)", 5, departure=_NO_COLUMNS),
    *(
        _case(
            name,
            f"{_NORMAL} * 2^{power}",
            5,
            departure=_OUT_OF_RANGE,
            instead=f"dbscan::lof(x / 2^{power})",
        )
        for name, power in (("huge", 700), ("tiny", -700))
    ),
    _case(
        "pruned-tie",
        "x <- pruned_tie()",
        3,
        departure=_PRUNED_TIE,
        instead='dbscan::lof(x, minPts = 3, search = "linear")',
    ),
    _new_rows("continuous", "x <- correlated(80, 3); new <- 2 * correlated(30, 3)", 5),
    _new_rows("iris", "m <- as.matrix(iris[1:4]); x <- m[1:100, ]; new <- m[81:150, ]", 11),
    _new_rows(
        "duplicates",
        'x <- as.matrix(input("lof_duplicates")) + 0; new <- rbind(x, x + 0.1, x + 100)',
        4,
    ),
]

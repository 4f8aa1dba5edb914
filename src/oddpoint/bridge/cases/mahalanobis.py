"""``solve`` and ``mahalanobis``, with the worked examples."""

from typing import Any

import numpy as np
import pandas as pd

from oddpoint import r
from oddpoint.bridge.case import Case, Departure
from oddpoint.bridge.cases._matrices import AWKWARD, REAL

_RECYCLED = Departure(
    "`mahalanobis` with a `center` of the wrong length",
    "recycles it, at most with a warning, so that columns lose the wrong centre",
    "raises an error",
)
_INDEFINITE = Departure(
    "`mahalanobis` with a `cov` that is not positive definite",
    "returns negative squared distances without a warning",
    "raises an error",
)
_NAMES = Departure(
    "`mahalanobis` with a `center` or `cov` whose names differ from the columns of `x`",
    "ignores the names and matches by position",
    "matches by name, and raises an error if it cannot",
)


def _classical(x: Any, **options: Any) -> Any:
    return r.mahalanobis(x, r.col_means(x), r.cov(x), **options)


def _seeded_example() -> dict[str, Any]:
    rng = r.Rng(123)
    x = rng.runif(120, 5.5, 8.5)
    y = 14 * x - 20 + rng.rnorm(120)
    table = np.column_stack([np.append(x, 7), np.append(y, 95)])
    distances = _classical(table)
    flagged = np.flatnonzero(distances > r.qchisq(0.975, df=2)) + 1
    return {"x": table, "distances": distances, "flagged": flagged}


def _fitted(name: str, table: str, error: str | None = None, tol: float | None = None) -> Case:
    options = {} if tol is None else {"tol": tol}
    return Case(
        f"mahalanobis-{name}",
        "mahalanobis",
        f"x <- {table}",
        "classical(x)" if tol is None else f"classical(x, tol = {tol})",
        lambda x: _classical(x, **options),
        error=error,
    )


def _given(
    name: str,
    x: str = "rbind(c(1, -1), c(2, 2))",
    center: str = "c(0, 0)",
    cov: str = "rbind(c(1, 0.9), c(0.9, 1))",
    inverted: bool = False,
    **expected: Any,
) -> Case:
    def ours(x: Any, center: Any, cov: Any) -> Any:
        is_flag = center is not None and center.dtype == bool
        return r.mahalanobis(x, bool(center[0]) if is_flag else center, cov, inverted=inverted)

    return Case(
        f"mahalanobis-{name}",
        "mahalanobis",
        f"x <- {x}; center <- {center}; cov <- {cov}",
        f"mahalanobis(x, center, cov, {str(inverted).upper()})",
        ours,
        **expected,
    )


def _solve(name: str, a: str, b: str | None = None, error: str | None = None) -> Case:
    return Case(
        f"solve-{name}",
        "solve",
        f"a <- {a}; b <- {b}" if b else f"a <- {a}",
        "solve(a, b)" if b else "solve(a)",
        lambda a, b=None: r.solve(a, b),
        error=error,
    )


def _by_name(x: pd.DataFrame) -> Any:
    return r.mahalanobis(x.iloc[:, ::-1], r.col_means(x), r.cov(x))


_UNITS = "correlated(20, 2) * rep(c({}), each = 20)"

CASES = [
    Case(
        "mahalanobis-seeded-in-python",
        "mahalanobis",
        "x <- seeded_example()",
        "list(x = x, distances = classical(x), flagged = which(classical(x) > qchisq(0.975, 2)))",
        _seeded_example,
    ),
    *(_fitted(name, f"na.omit({table})") for name, table in REAL.items()),
    *(
        _fitted(name, f'na.omit(subset(penguins(), species == "{name}")[measurements])')
        for name in ("Adelie", "Chinstrap", "Gentoo")
    ),
    *(_fitted(name, AWKWARD[name]) for name in ("seeded", "missing", "one-row", "nan-and-inf")),
    _fitted("offset", AWKWARD["offset"]),
    _fitted("two-clusters", "two_clusters()[1:2]"),
    _fitted("hbk", 'dataset("hbk", "robustbase")[1:3]'),
    _fitted("basic", 'input("maha_basic")'),
    _fitted("complete-rows", 'na.omit(input("maha_missing"))'),
    _fitted("one-column", "cbind(rnorm(9))"),
    _fitted("wide", "correlated(45, 30)"),
    _fitted("constant", AWKWARD["constant"], "exactly singular"),
    _fitted("total", 'input("maha_total")', "computationally singular"),
    _fitted("total-forced", 'input("maha_total")', tol=1e-40),
    _fitted("too-few-rows", "correlated(3, 3)", "singular"),
    _fitted("shares", "prop.table(matrix(runif(30), 10), 1)", "singular"),
    _fitted("noise-1e-5", "nearly_equal(1e-5)"),
    _fitted("noise-1e-7", "nearly_equal(1e-7)"),
    _fitted("noise-1e-8", "nearly_equal(1e-8)", "singular"),
    _fitted("units-1e7", _UNITS.format("1, 1e7")),
    _fitted("units-1e8", _UNITS.format("1, 1e8"), "computationally singular"),
    _fitted("units-1e18-forced", _UNITS.format("1e-9, 1e9"), tol=0),
    _fitted("units-both-small", _UNITS.format("1e-9, 1e-9")),
    _fitted("units-1e150", _UNITS.format("1e-150, 1e150"), tol=0),
    _given("known"),
    _given("known-rescaled", "rbind(c(1, -100), c(2, 200))", cov="rbind(c(1, 90), c(90, 10000))"),
    _given("known-broader", cov="rbind(c(4, 2), c(2, 4))"),
    _given("vector", "c(1, -1)"),
    _given("no-rows", "matrix(0, 0, 2)"),
    _given("uncentred", center="FALSE"),
    _given("odd-rows", "rbind(c(NA, 1), c(NaN, 1), c(Inf, 1), c(Inf, -Inf), c(1, 2))"),
    _given("overflow", "rbind(c(1.2e154, 1.2e154), c(1e200, 1), c(1e-170, 0))", cov="diag(2)"),
    _given("asymmetric", cov="rbind(c(2, 0.3), c(0.9, 1))"),
    _given("missing-cov", cov="diag(c(1, NA))"),
    _given("inverted", inverted=True),
    _given("inverted-singular", cov="matrix(1, 2, 2)", inverted=True),
    _given("vector-as-column", "c(1, 2, 3)", "0", "4", error="non-conformable"),
    _given("wrong-cov", cov="diag(3)", error="non-conformable"),
    _given("null-center", center="NULL", error="."),
    _given("center-true", center="TRUE", departure=_RECYCLED),
    _given("center-short", center="1.5", departure=_RECYCLED),
    _given("center-long", center="c(1, 2, 3)", departure=_RECYCLED),
    _given("indefinite", cov="rbind(c(1, 2), c(2, 1))", departure=_INDEFINITE),
    _given("indefinite-inverse", cov="diag(c(1, -1e-20))", inverted=True, departure=_INDEFINITE),
    Case(
        "mahalanobis-reordered-columns",
        "mahalanobis",
        "x <- stackloss",
        "mahalanobis(rev(x), colMeans(x), cov(x))",
        _by_name,
        departure=_NAMES,
        instead="classical(rev(x))",
    ),
    _solve("random", "matrix(rnorm(144), 12)"),
    _solve("vector", "matrix(rnorm(25), 5)", "rnorm(5)"),
    _solve("matrix", "matrix(rnorm(25), 5)", "matrix(rnorm(10), 5)"),
    _solve("past-the-block-size", "matrix(sample(-9:9, 4900, TRUE), 70)", "rnorm(70)"),
    _solve("hilbert-11", "1 / outer(1:11, 0:10, '+')"),
    _solve("hilbert-12", "1 / outer(1:12, 0:11, '+')", error="computationally singular"),
    _solve("number", "4"),
    _solve("tied-pivots", "rbind(c(1, 2, 3), c(-1, 0.1, 1), c(1, 7, 0.3))"),
    _solve("at-tol", "diag(c(1, 2^-52))"),
    _solve("below-tol", "diag(c(1, 2^-53))", error="computationally singular"),
    _solve("zero-pivot", "matrix(1, 2, 2)", error="exactly singular"),
    _solve("huge", "diag(c(1e308, 1e308))"),
    _solve("tiny", "diag(c(1e-308, 1e-308))", error="computationally singular"),
    _solve("norm-overflows", "rbind(c(1e308, 0.3), c(1e308, 0.1))", error="computationally"),
    _solve("inf", "diag(c(1, Inf))"),
    _solve("na", "diag(c(1, NA))"),
    _solve("not-square", "matrix(1:6, 3)", "1:3", error="must be square"),
    _solve("empty", "matrix(0, 0, 0)", error="0-diml"),
    _solve("short-b", "diag(3)", "c(1, 2)", error="compatible"),
    _solve("no-b", "diag(2)", "matrix(0, 2, 0)", error="no right-hand side"),
]

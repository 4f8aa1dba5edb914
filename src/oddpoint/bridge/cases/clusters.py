"""Distances between rows, trees of clusters, and their cuts."""

from __future__ import annotations

from typing import Any

from oddpoint import r
from oddpoint.bridge.case import Case, Departure

_METRICS = ("euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski")
_LINKAGES = ("complete", "average", "single", "ward.D2", "ward.D", "mcquitty", "median", "centroid")
_FOR_DISTANCES = {
    "arrests": "x <- USArrests[1:20, ]",
    "airquality": "x <- airquality[1:12, 1:4]",
    "counts": "x <- matrix(rpois(60, 0.8), 10)",
    "wide": "x <- correlated(4, 301)",
    "not-finite": "x <- matrix(sample(c(NA, Inf, -Inf, 0, 1.5, -2), 36, TRUE), 12)",
    "extreme": "x <- matrix(sample(c(0, 1e-310, 3e-308, 1e-160, 1e200, -1e308, 1e308), 24, T), 8)",
    "one-row": "x <- rbind(c(1, 2))",
}
_FOR_TREES = {
    "arrests": "x <- USArrests",
    "ratings": "x <- matrix(sample(4, 120, TRUE), 40)",
    "grid": "x <- expand.grid(1:4, 1:5)",
    "all-equal": "x <- matrix(1, 6, 2)",
    "two": "x <- c(1, 5)",
}
_TEXT = Departure(
    "`dist` of a table with a column of text",
    "Warns, counts the column as missing, and so inflates every distance.",
    "Refuses, naming the column.",
)


def _dist(name: str, setup: str, method: str, p: float = 3, **more: Any) -> Case:
    return Case(
        f"dist-{name}-{method}-{p}",
        "dist",
        setup,
        f"c(dist(x, {method!r}, p = {p}))",
        lambda x: r.dist(x, method, p=p),
        **more,
    )


def _tree(name: str, setup: str, method: str, error: str | None = None) -> Case:
    return Case(
        f"hclust-{name}-{method}",
        "hclust",
        setup,
        f"with(hclust(dist(x), {method!r}), "
        "list(merge = merge, height = height, order = order - 1L))",
        lambda x: r.hclust(r.dist(x), method),
        error=error,
    )


def _cut(name: str, method: str = "average", error: str | None = None, **cut: Any) -> Case:
    given = "".join(f", {key} = c({str(value).strip('[]')})" for key, value in cut.items())
    return Case(
        f"cutree-{name}-{method}{''.join(given.split())}",
        "cutree",
        _FOR_TREES[name],
        f"cutree(hclust(dist(x), {method!r}){given})",
        lambda x: r.cutree(r.hclust(r.dist(x), method), **cut),
        error=error,
    )


CASES = [
    *(_dist(name, setup, method) for name, setup in _FOR_DISTANCES.items() for method in _METRICS),
    *(_dist("airquality", _FOR_DISTANCES["airquality"], "minkowski", p) for p in (0.5, 1, 1.5, 2)),
    _dist("power", "x <- diag(2)", "minkowski", 0, error="invalid p"),
    _dist("unknown", "x <- diag(2)", "cosine", error="invalid distance"),
    _dist("text", 'x <- data.frame(id = c("a", "b"), y = 1:2)', "euclidean", departure=_TEXT),
    Case(
        "dist-as-matrix",
        "dist",
        _FOR_DISTANCES["airquality"],
        "as.matrix(dist(x))",
        lambda x: r.dist(x).as_matrix(),
    ),
    *(_tree(name, setup, method) for name, setup in _FOR_TREES.items() for method in _LINKAGES),
    _tree("one", "x <- 1", "complete", "n >= 2"),
    _tree("missing", "x <- c(1, NA, 3)", "complete", "NA/NaN/Inf"),
    _tree("infinite", "x <- c(1, Inf, 3)", "complete", "NA/NaN/Inf"),
    *(_cut(name, k=k) for name in ("arrests", "ratings") for k in (1, 3, [2, 5, 40])),
    _cut("arrests", h=[-1, 50, 1000]),
    _cut("arrests", k=2, h=10),
    _cut("arrests", "centroid", k=4),
    _cut("ratings", "complete", h=2),
    _cut("grid", "single", h=1),
    _cut("arrests", error="must be specified"),
    _cut("arrests", k=51, error="between 1 and 50"),
    _cut("arrests", "centroid", h=50, error="not sorted"),
]

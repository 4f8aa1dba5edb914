"""``mean``, ``colMeans``, ``scale``, and the ``var`` and ``sd`` of a vector."""

from collections.abc import Iterator

import numpy as np

from oddpoint import r
from oddpoint.bridge.case import Case
from oddpoint.bridge.cases._matrices import AWKWARD, REAL

_VECTORS = {
    "normal": "rnorm(200)",
    "rivers": "rivers",
    "ozone": "airquality$Ozone",
    "integers": "sample(1000L, 7)",
    "integer-na": 'input("bridge_missing")$count',
    "logical-na": 'input("bridge_missing")$ok',
    "double-na": 'input("bridge_missing")$value',
    "empty": "numeric()",
    "one": "2.5",
    "all-na": "c(NA_real_, NA)",
    "nan": "c(1, NaN, 3)",
    "inf": "c(1, Inf, 3)",
    "both-infs": "c(-Inf, Inf, 3)",
    "tenths": "rep(0.1, 3)",
    "twice-1e308": "c(1e308, 1e308)",
    "cancelling": "c(1e308, -1e308, 1e-300)",
    "squares-overflow": "c(-1e200, 1e200)",
    "squares-underflow": "c(-1e-200, 1e-200)",
    "subnormal": "c(5e-324, 1e-323, 1e-310)",
}


def _of_vector(name: str, values: str) -> Iterator[Case]:
    setup = f"x <- {values}"
    for function in (r.mean, r.var, r.sd):
        called = function.__name__
        yield Case(
            f"{called}-{name}",
            called,
            setup,
            f"c({called}(x), {called}(x, na.rm = TRUE))",
            lambda x, f=function: [f(x), f(x, na_rm=True)],
        )
    yield Case(
        f"mean-trimmed-{name}",
        "mean",
        setup,
        "c(mean(x, 0.1), mean(x, 0.34, TRUE), mean(x, 0.5, TRUE))",
        lambda x: [r.mean(x, trim=0.1), *(r.mean(x, trim=t, na_rm=True) for t in (0.34, 0.5))],
    )


def _of_table(name: str, table: str) -> Iterator[Case]:
    setup = f"x <- {table}"
    yield Case(
        f"col_means-{name}",
        "col_means",
        setup,
        "list(unname(colMeans(x)), unname(colMeans(x, na.rm = TRUE)))",
        lambda x: [r.col_means(x), r.col_means(x, na_rm=True)],
    )
    yield Case(f"scale-{name}", "scale", setup, "scale(x)", lambda x: r.scale(x))


def _by_column(name: str, matrix: str, trim: float = 0.0) -> Case:
    """Many means at once, for a rule that moves the last bit of only a few."""
    return Case(
        f"mean-{name}",
        "mean",
        f"x <- {matrix}",
        f"apply(x, 2, mean, trim = {trim})",
        lambda x: [r.mean(column, trim=trim) for column in x.T],
    )


def _that_differ(values: str, rival: str) -> str:
    """R code for the columns of 7 ``values`` whose mean is not ``rival(column)``."""
    differs = f"apply(m, 2, function(v) mean(v) != {rival})"
    return f"local({{ m <- matrix({values}, 7); m[, {differs}] }})"


_TABLE = "x <- cbind(c(1, 2, 4), c(2, NA, 1), c(1, Inf, 2))"

CASES = [
    *(case for item in _VECTORS.items() for case in _of_vector(*item)),
    *(case for item in (REAL | AWKWARD).items() for case in _of_table(*item)),
    *_of_table("no-rows", "matrix(0, 0, 2)"),
    _by_column("second-pass", _that_differ("rnorm(70000)", "colMeans(cbind(v))")),
    _by_column("integers-one-pass", _that_differ("sample(-99:99, 70000, TRUE)", "mean(v + 0)")),
    _by_column(
        "sum-overflows", _that_differ("runif(70000, -0.3, 1) * 1.7e308", "16 * mean(v / 16)")
    ),
    _by_column("trimmed-order", "matrix(rnorm(4000) * 10^runif(4000, -3, 3), 40)", trim=0.1),
    Case(
        "mean-trim-na",
        "mean",
        "x <- c(1, 2)",
        "mean(x, trim = NA_real_)",
        lambda x: r.mean(x, trim=np.nan),
        error="missing value",
    ),
    Case(
        "col_means-vector",
        "col_means",
        "x <- c(1, 2)",
        "colMeans(x)",
        lambda x: r.col_means(x),
        error="two dimensions",
    ),
    Case(
        "col_means-text",
        "col_means",
        'x <- input("bridge_missing")',
        "colMeans(x)",
        lambda x: r.col_means(x),
        error="must be numeric",
    ),
    Case(
        "scale-long-constant",
        "scale",
        "value <- 0.1",
        "scale(rep(value, 10000))[1]",
        lambda value: r.scale(np.repeat(value, 10000))[0],
    ),
    Case("scale-uncentred", "scale", _TABLE, "scale(x, FALSE)", lambda x: r.scale(x, center=False)),
    Case(
        "scale-given",
        "scale",
        _TABLE,
        "list(scale(x, 1:3), scale(x, TRUE, c(0.1, 3, 7)), scale(x, scale = FALSE))",
        lambda x: [
            r.scale(x, center=[1, 2, 3]),
            r.scale(x, scale=[0.1, 3, 7]),
            r.scale(x, scale=False),
        ],
    ),
    Case(
        "scale-attributes",
        "scale",
        f"x <- {REAL['airquality']}",
        'lapply(attributes(scale(x))[c("scaled:center", "scaled:scale")], unname)',
        lambda x: r.scale(x).attrs,
    ),
    Case(
        "scale-short-center",
        "scale",
        _TABLE,
        "scale(x, 1:2)",
        lambda x: r.scale(x, center=[1, 2]),
        error="length of 'center'",
    ),
]

"""``cov`` and ``cor``: every ``use`` and ``method``, within a table and between two."""

from collections.abc import Iterator
from typing import Any

from oddpoint import r
from oddpoint.bridge.case import Case
from oddpoint.bridge.cases._matrices import AWKWARD, REAL

_USES = ("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs")


def _both(
    name: str, setup: str, inputs: str = "x", error: str | None = None, **options: str
) -> Iterator[Case]:
    """The same question for ``cov`` and for ``cor``."""
    arguments = "".join(f', {key} = "{value}"' for key, value in options.items())
    for function in ("cov", "cor"):

        def ours(x: Any, y: Any = None, function: str = function) -> Any:
            return getattr(r, function)(x, y, **options)

        is_refused = function == "cov" and options.get("use") == "p" and "method" in options
        yield Case(
            "-".join([function, name, *options.values()]),
            function,
            setup,
            f"{function}({inputs}{arguments})",
            ours,
            error="cannot handle" if is_refused else error,
        )


def _cases() -> Iterator[Case]:
    for name, table in (REAL | AWKWARD).items():
        for use in ("everything", "na.or.complete", "pairwise.complete.obs"):
            yield from _both(name, f"x <- {table}", use=use)
    between = "x <- airquality[1:3]; y <- airquality[c(4, 1)]"
    for use in _USES:
        missing = "missing observations" if use == "all.obs" else None
        yield from _both("between", between, "x, y", missing, use=use)
        yield from _both("complete", "x <- correlated(25, 3)", use=use)
        none_left = missing or ("no complete" if use == "complete.obs" else None)
        yield from _both(
            "no-overlap", "x <- cbind(c(1, 2, NA), c(NA, NA, 3))", "x", none_left, use=use
        )
        empty = None if use in ("everything", "na.or.complete") else "empty|no complete"
        yield from _both("no-rows", "x <- matrix(0, 0, 2)", "x", empty, use=use)
    for method in ("spearman", "kendall"):
        for use in ("e", "complete", "p"):
            yield from _both("ranks", f"x <- {REAL['airquality']}", use=use, method=method)
            yield from _both("ranks-between", between, "x, y", use=use, method=method)
        yield from _both("ranks-inf", f"x <- {AWKWARD['nan-and-inf']}", method=method)
    yield from _both("with-itself", "x <- y <- correlated(50, 4)", "x, y")
    yield from _both("vectors", "x <- rnorm(30); y <- x + rnorm(30)", "x, y")
    yield from _both("vector-and-table", "x <- rnorm(30); y <- correlated(30, 3)", "x, y")
    yield from _both("tiny-vectors", "x <- c(1, 2, 4) * 1e-200; y <- rev(x)", "x, y")
    yield from _both("wide", "x <- correlated(12, 20)")
    yield from _both("one-vector", "x <- c(1, 2, 4)", error="supply both")
    yield from _both("unequal", "x <- c(1, 2, 4); y <- c(1, 2)", "x, y", "incompatible")
    yield from _both("text", 'x <- input("bridge_missing")', error="numeric")
    yield from _both("unknown", "x <- diag(2)", error="invalid 'use'", use="some")


CASES = [
    *_cases(),
    Case(
        "var-table",
        "var",
        f"x <- {REAL['airquality']}",
        'list(var(x), var(x, na.rm = TRUE), var(x, use = "pairwise"))',
        lambda x: [r.var(x), r.var(x, na_rm=True), r.var(x, use="pairwise")],
    ),
]

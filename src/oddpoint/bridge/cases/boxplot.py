"""``fivenum`` and ``boxplot.stats``."""

from __future__ import annotations

from functools import partial
from typing import Any

import pandas as pd

from oddpoint import r
from oddpoint.bridge.case import Case, Departure
from oddpoint.bridge.cases._vectors import EXTREME, ORDINARY

_SAMPLES = ORDINARY | EXTREME
_SAMPLES |= {
    "on-the-fence": "c(1, 2, 3, 4, 7)",
    "one-ulp-past-the-fence": "c(1, 2, 3, 4, 7 + 2^-50)",
    "on-the-fence-in-decimal": "c(.4, .4, .5, .6, .9)",
    "both-sides": "c(90, 1:10, -70, NA, 40)",
    **{f"n{n}": f"rt({n}, 2)" for n in range(6, 14)},
}
_BOTH_SIDES = f"x <- {_SAMPLES['both-sides']}"
_LARGE_INTEGERS = "x <- as.integer(11:15 * 1e8)"
_OVERFLOW = Departure(
    "`fivenum` or `boxplot_stats` of integers from 2^30 up",
    "Adds them as 32-bit integers, and gives NA with a warning.",
    "Gives what R gives for the same numbers as doubles.",
)


def _box(name: str, setup: str, arguments: str = "", error: str | None = None, **kw: Any) -> Case:
    call = f"boxplot.stats(x{arguments})"
    return Case(
        f"boxplot_stats-{name}",
        "boxplot_stats",
        setup,
        call,
        lambda x: r.boxplot_stats(x, **kw),
        error=error,
    )


def _outlying_labels(x: Any, labels: Any) -> list[str]:
    return list(r.boxplot_stats(pd.Series(x, index=labels)).out.index)


CASES = [
    *(
        Case(f"fivenum-{name}", "fivenum", f"x <- {code}", "fivenum(x)", r.fivenum)
        for name, code in _SAMPLES.items()
    ),
    Case(
        "fivenum-keeps-missing",
        "fivenum",
        _BOTH_SIDES,
        "fivenum(x, na.rm = FALSE)",
        partial(r.fivenum, na_rm=False),
    ),
    *(_box(name, f"x <- {code}") for name, code in _SAMPLES.items()),
    *(_box(f"coef-{c}", _BOTH_SIDES, f", {c}", coef=float(c)) for c in ("0", "0.1", "3", "Inf")),
    _box("coef-0-infinite", "x <- c(1, Inf, Inf, Inf, Inf)", ", 0", coef=0),
    _box("coef-Inf-no-spread", "x <- c(1, 1, NA, 1, 1, 2)", ", Inf", coef=float("inf")),
    _box("no-conf", _BOTH_SIDES, ", do.conf = FALSE", do_conf=False),
    _box("no-out", _BOTH_SIDES, ", do.out = FALSE", do_out=False),
    _box("coef-negative", _BOTH_SIDES, ", -1", "must not be negative", coef=-1),
    _box("coef-missing", _BOTH_SIDES, ", NA", "missing value", coef=float("nan")),
    _box("two-coefs", _BOTH_SIDES, ", 1:2", "length > 1", coef=[1, 2]),
    _box("text", 'x <- c("a", "b")', error="non-numeric"),
    _box("data-frame", "x <- data.frame(a = 1:5, b = 6:10)", error="."),
    Case(
        "boxplot_stats-labels",
        "boxplot_stats",
        "x <- unname(precip); labels <- names(precip)",
        "names(boxplot.stats(setNames(x, labels))$out)",
        _outlying_labels,
    ),
    *(
        Case(
            f"{function}-large-integers",
            function,
            _LARGE_INTEGERS,
            f"{r_function}(x)",
            getattr(r, function),
            departure=_OVERFLOW,
            instead=f"{r_function}(as.double(x))",
        )
        for function, r_function in (("fivenum", "fivenum"), ("boxplot_stats", "boxplot.stats"))
    ),
]

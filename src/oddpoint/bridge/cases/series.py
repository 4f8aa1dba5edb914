"""Running windows: ``runmed``, pracma's ``hampel``, and zoo's ``rollmean`` and ``rollmedian``."""

from __future__ import annotations

from typing import Any

import numpy as np

from oddpoint import r
from oddpoint.bridge.case import Case, Departure

_COMPLETE = {
    "nile": "x <- as.numeric(Nile)",
    "huron": "x <- as.numeric(LakeHuron)",
    "walk": "x <- cumsum(rt(150, 2))",
    "ratings": "x <- as.numeric(sample(5, 60, TRUE))",
    "constant": "x <- rep(0.1, 15)",
}
_GAPS = {
    "ozone": "x <- as.numeric(airquality$Ozone)",
    "gaps-at-ends": "x <- c(NA, round(rnorm(9), 1), NA, NA, NA, 2, NaN, rnorm(6), NA, 1, NA)",
}
_INFINITE = "x <- c(1, 4, Inf, 2, 8, 5, -Inf, 7, 3, 6, 2, 9)"
_ALIGNMENTS = ("center", "left", "right")

_OMITTED = Departure(
    '`runmed` with `na.action = "na.omit"`',
    "Can put medians in the wrong places.",
    "Gives the running medians of the values present, each in its own place.",
)
_LEAKED = Departure(
    "`runmed` with missing and infinite values in one window",
    "Can give 8.9e307, its stand-in for a missing value, as a median.",
    "Gives NaN there.",
)
_SPOILED = Departure(
    "`rollmean` of a series with an infinite value, or one over 1e9 times the usual size",
    "Loses its running total: later means are NaN, or lose digits down to 0.",
    "Takes each window's own mean, as zoo does when a value is missing.",
)
_EVEN = Departure(
    "`rollmedian` with an even `k` and no missing value",
    "Takes medians of k + 1 values, and recycles them.",
    "Gives the median of each window of k.",
)


def _runmed(name: str, setup: str, k: int, endrule: str, action: str = "+Big_alternate") -> Case:
    return Case(
        f"runmed-{name}-{k}-{endrule}-{action}",
        "runmed",
        setup,
        f"c(runmed(x, {k}, {endrule!r}, na.action = {action!r}))",
        lambda x: r.runmed(x, k, endrule, na_action=action),
    )


def _hampel(name: str, setup: str, k: int, t0: float = 3, error: str | None = None) -> Case:
    return Case(
        f"hampel-{name}-{k}-{t0}",
        "hampel",
        setup,
        f"with(pracma::hampel(x, {k}, {t0}), list(y = y, ind = as.integer(ind) - 1L))",
        lambda x: r.hampel(x, k, t0),
        error=error,
    )


def _rolled(function: str, name: str, setup: str, k: int, align: str = "", **more: Any) -> Case:
    options: dict[str, Any] = {"fill": np.nan, "align": align} if align else {}
    in_r = f", fill = NA, align = {align!r}" if align else ""
    return Case(
        f"{function}-{name}-{k}-{align or 'unfilled'}",
        function,
        setup,
        f"as.numeric(zoo::{function}(x, {k}{in_r}))",
        lambda x: getattr(r, function)(x, k, **options),
        **more,
    )


CASES = [
    *(
        _runmed(name, setup, k, endrule)
        for name, setup in (_COMPLETE | _GAPS | {"infinite": _INFINITE}).items()
        for k, endrule in ((3, "median"), (7, "median"), (7, "keep"), (11, "constant"))
    ),
    *(_runmed("nile", _COMPLETE["nile"], k, "median") for k in (0, 1, 4, 99, 200)),
    _runmed("wide", "x <- round(rt(400, 2), 1)", 131, "median"),
    _runmed("ozone", _GAPS["ozone"], 5, "median", "-Big_alternate"),
    _runmed("beside-huge", "x <- c(1, NA, 1e305, 2, NA, 3, 8e300, NA, 9e300, 2)", 3, "keep"),
    Case(
        "runmed-missing-beside-infinite",
        "runmed",
        "x <- c(1, NA, Inf, 2, 3, 4)",
        'c(runmed(x, 3, "keep"))',
        lambda x: r.runmed(x, 3, "keep"),
        departure=_LEAKED,
        instead='y <- runmed(x, 3, "keep"); c(replace(y, is.finite(y) & y > 1e307, NA))',
    ),
    *(_runmed(f"{n}-values", f"x <- rnorm({n})", 3, "median") for n in range(5)),
    Case(
        "runmed-fail",
        "runmed",
        _GAPS["ozone"],
        'runmed(x, 3, na.action = "fail")',
        lambda x: r.runmed(x, 3, na_action="fail"),
        error="have NAs",
    ),
    Case(
        "runmed-omit",
        "runmed",
        "x <- c(1, 2, 3, 4, NA, 6, 7)",
        'c(runmed(x, 3, na.action = "na.omit"))',
        lambda x: r.runmed(x, 3, na_action="na.omit"),
        departure=_OMITTED,
        instead="replace(x, !is.na(x), runmed(x[!is.na(x)], 3))",
    ),
    *(
        _hampel(name, setup, k, t0)
        for name, setup in _COMPLETE.items()
        for k, t0 in ((1, 3), (3, 3), (7, 1.5), (2, 0))
    ),
    _hampel("infinite", _INFINITE, 2),
    _hampel("no-window", _COMPLETE["nile"], 0),
    _hampel("missing", _GAPS["ozone"], 3, error="missing value"),
    _hampel("short", "x <- c(1, 2, 3, 4)", 2, error="missing value|subscripts"),
    _hampel("mostly-infinite", "x <- c(1, Inf, Inf, 2, 3)", 1, error="missing value"),
    *(
        _rolled(function, name, setup, k)
        for name, setup in (_COMPLETE | _GAPS).items()
        for function, k in (("rollmean", 4), ("rollmean", 13), ("rollmedian", 5))
    ),
    *(
        _rolled(function, "ozone", _GAPS["ozone"], k, align)
        for function in ("rollmean", "rollmedian")
        for k in (3, 4)
        for align in _ALIGNMENTS
    ),
    *(_rolled("rollmean", "huron", _COMPLETE["huron"], 6, align) for align in _ALIGNMENTS),
    *(_rolled("rollmean", "huron", _COMPLETE["huron"], k, "center") for k in (1, 98, 99)),
    _rolled("rollmedian", "infinite", _INFINITE, 3),
    *(
        _rolled(function, name, setup, k, departure=departure, instead=instead)
        for function, name, setup, k, departure in (
            ("rollmean", "infinite", _INFINITE, 3, _SPOILED),
            ("rollmean", "huge", "x <- c(1, 1, 1e17, rep(1, 7))", 3, _SPOILED),
            ("rollmedian", "huron", _COMPLETE["huron"], 4, _EVEN),
        )
        for instead in [f"apply(embed(x, {k})[, {k}:1], 1, {function.removeprefix('roll')})"]
    ),
]

"""``quantile``, ``IQR``, ``median`` and ``mad``."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from oddpoint import r
from oddpoint.bridge.case import Case, Departure
from oddpoint.bridge.cases._vectors import EXTREME, ORDINARY

_TYPES = range(1, 10)
_PROBS = "probs <- c(0, 0.025, 0.1, 0.25, 1 / 3, 0.5, 0.75, 0.9, 0.999, 1)"
_SQUARES = "(1:11)^2"
_GAPPY = "c(1, 2, NA, 4, 9, NaN, 30, 31)"
_EVEN = "c(1, 2, 4, 9, 30, 31)"
_R_NAMES = {"iqr": "IQR"}

_RECYCLED = Departure(
    "`mad` with a `center` that is neither one number nor one per value",
    "Recycles it along the values.",
    "Refuses it.",
)
_IGNORES_MISSING = Departure(
    "`mad` with `low` or `high` and missing values",
    "Leaves them out but still counts them, and so takes the wrong deviation or stops.",
    "Gives NaN, as `mad` does without `low` and `high`.",
)


def _case(function: str, name: str, x: str, arguments: str, options: Any, **case: Any) -> Case:
    call = f"{_R_NAMES.get(function, function)}(x{arguments and ', '}{arguments})"
    python = partial(getattr(r, function), **options)
    return Case(f"{function}-{name}", function, f"x <- {x}", call, python, **case)


def _every_type(x: Any, probs: Any, **options: Any) -> list[Any]:
    return [r.quantile(x, probs, na_rm=True, type=kind, **options) for kind in _TYPES]


def _types_case(name: str, setup: str, fuzz: float | None = None) -> Case:
    argument = "" if fuzz is None else f", fuzz = {fuzz}"
    call = f"lapply(1:9, function(k) quantile(x, probs, na.rm = TRUE, type = k{argument}))"
    return Case(f"quantile-{name}", "quantile", setup, call, partial(_every_type, fuzz=fuzz))


def _names_case(name: str, probs: str, digits: int = 7) -> Case:
    return Case(
        f"quantile-names-{name}",
        "quantile",
        f"probs <- {probs}",
        f"names(quantile(1:3, probs, digits = {digits}))",
        lambda probs: list(r.quantile([1, 2, 3], probs, digits=digits).index),
    )


CASES = [
    *(
        case
        for name, x in (ORDINARY | EXTREME).items()
        for case in (
            _types_case(name, f"x <- {x}; {_PROBS}"),
            *(_case(f, name, x, "na.rm = TRUE", {"na_rm": True}) for f in ("iqr", "median", "mad")),
        )
    ),
    *(_types_case(f"percentiles-of-{n}", f"x <- 1:{n}; probs <- 0:100 / 100") for n in (25, 100)),
    _types_case("just-short-of-whole", "x <- 1:100; probs <- c(.07, .145, .29, .57, .58)"),
    _types_case("missing-probability", f"x <- {_SQUARES}; probs <- c(0.5, NA, NaN, 0.1)"),
    _types_case("just-outside", f"x <- {_SQUARES}; probs <- c(-2.2e-14, 1 + 1e-14)"),
    _types_case("no-probabilities", f"x <- {_SQUARES}; probs <- numeric()"),
    *(
        _types_case(f"fuzz-{fuzz}", f"x <- {_SQUARES}; probs <- c(0:30 / 33, 290:305 / 1e3)", fuzz)
        for fuzz in (0, 0.01, 0.05)
    ),
    _names_case("plain", "c(0, 1 / 3, NA, 1e-9, 0.123456789, 0.999999999)"),
    _names_case("two-digits", "c(1 / 3, 0.0123, 0.996, 1)", 2),
    _names_case("many-whole", "0:100 / 100"),
    _names_case("many", "0:150 / 150"),
    _case("quantile", "defaults", "rivers", "", {}),
    _case("quantile", "no-names", "rivers", "0.9, names = FALSE", {"probs": 0.9, "names": False}),
    *(_case(f, "missing", _GAPPY, "", {}, error="missing values") for f in ("quantile", "iqr")),
    *(
        _case("quantile", f"probability-{p}", _EVEN, repr(p), {"probs": p}, error="outside")
        for p in (-0.1, 1 + 1e-13, 25)
    ),
    *(
        _case("quantile", f"type-{k}", _EVEN, f"type = {k}", {"type": k}, error="type")
        for k in (0, 6.5, 10)
    ),
    _case("quantile", "negative-fuzz", _EVEN, "fuzz = -1", {"fuzz": -1}, error="fuzz"),
    _case("quantile", "text", 'c("a", "b")', "", {}, error="non-numeric"),
    *(_case("iqr", f"type-{k}", _EVEN, f"type = {k}", {"type": k}) for k in _TYPES),
    *(_case(f, "missing", _GAPPY, "", {}) for f in ("median", "mad")),
    _case("median", "large-integers", "c(2000000000L, 2100000001L)", "", {}),
    _case("median", "rounded-twice", "c(1, 2^-53 + 2^-80)", "", {}),
    Case(
        "median-unequal-pairs",
        "median",
        "a <- runif(300, 1, 2); b <- (sample(99, 300, TRUE) + 0.5 + rnorm(300) / 2^10) * 2^-52",
        "mapply(function(a, b) median(c(a, b)), a, b)",
        lambda a, b: [r.median(pair) for pair in zip(a, b, strict=True)],
    ),
    _case("mad", "zero", "c(1, 1, 1, 5)", "", {}),
    _case("mad", "constant-1", _EVEN, "constant = 1", {"constant": 1}),
    _case("mad", "center", _GAPPY, "0.3, na.rm = TRUE", {"center": 0.3, "na_rm": True}),
    _case("mad", "center-missing", _EVEN, "NA", {"center": math.nan}),
    _case("mad", "center-infinite", _EVEN, "Inf", {"center": math.inf}),
    _case("mad", "center-per-value", _EVEN, "1:6", {"center": range(1, 7)}),
    _case("mad", "center-recycled", _EVEN, "1:2", {"center": [1, 2]}, departure=_RECYCLED),
    *(
        case
        for side in ("low", "high")
        for case in (
            _case("mad", f"{side}-even", _EVEN, f"{side} = TRUE", {side: True}),
            _case("mad", f"{side}-odd", _SQUARES, f"{side} = TRUE", {side: True}),
            _case(
                "mad",
                f"{side}-missing",
                _GAPPY,
                f"2, {side} = TRUE",
                {"center": 2, side: True},
                departure=_IGNORES_MISSING,
                instead="mad(x, 2)",
            ),
        )
    ),
    *(
        _case("mad", name, x, "low = TRUE, high = TRUE", {"low": True, "high": True}, error=error)
        for name, x, error in (("both-odd", _SQUARES, None), ("both-even", _EVEN, "cannot be both"))
    ),
]

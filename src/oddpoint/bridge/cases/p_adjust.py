"""P-values adjusted for many tests."""

from __future__ import annotations

from oddpoint import r
from oddpoint.bridge.case import Case, Departure

_METHODS = ("holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none")
_VALUES = {
    "screening": "c(runif(140), runif(10)^20)",
    "mostly-small": "runif(60)^30",
    "ties-and-missing": "c(round(runif(40)^4, 2), NA, 0, 1, NaN)",
    "two": "c(0.04, 0.03)",
    "one": "c(NA, 0.2)",
    "all-missing": "c(NA_real_, NA)",
    "empty": "numeric()",
}


def _case(
    name: str, values: str, method: str, n: int | None = None, error: str | None = None
) -> Case:
    return Case(
        f"p_adjust-{method}-{name}",
        "p_adjust",
        f"p <- {values}",
        f"p.adjust(p, {method!r}{f', {n}' if n else ''})",
        lambda p: r.p_adjust(p, method, n),
        error=error,
    )


CASES = [
    *(_case(name, values, method) for name, values in _VALUES.items() for method in _METHODS),
    *(_case("more-tests", _VALUES["ties-and-missing"], method, 500) for method in _METHODS),
    *(_case("one-of-two", _VALUES["one"], method, 2) for method in _METHODS),
    _case("matrix", "matrix(runif(6) / 9, 2)", "bonf"),
    _case("wrong-case", "c(0.1, 0.2)", "bh", error="should be one of"),
    _case("too-few-tests", "c(0.1, 0.2, 0.3)", "holm", 2, error="n >= lp"),
    Case("p_adjust-default", "p_adjust", "p <- runif(9)^4", "p.adjust(p)", r.p_adjust),
    Case(
        "p_adjust-not-probabilities",
        "p_adjust",
        "p <- c(-0.1, 0.2, 5)",
        "p.adjust(p)",
        r.p_adjust,
        departure=Departure(
            "`p.adjust` on values outside 0 to 1",
            "Adjusts them, and counts them as tests",
            "Refuses, and names the position",
        ),
    ),
]

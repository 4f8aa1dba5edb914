"""Student's t distribution, at the df and levels of tests for outliers."""

from __future__ import annotations

from oddpoint import r
from oddpoint.bridge.case import Case, Departure, Tier
from oddpoint.bridge.cases._tails import both_tails, crossed

SCRIPTS = ["distributions"]

_TIER = Tier.SAME_DECISIONS
_WHOLE, _FRACTIONAL = "ceiling(magnitudes(200, 0, 7))", "magnitudes(200, -0.3, 2)"
_EDGE_DF = "c(NA, -1, 0, 1, 2, 1e40, Inf)"

#: The function, a name, a setup, and whether the probabilities are logarithms.
_ROWS = [
    ("pt", "whole-df", f"args <- list(rnorm(200, sd = 5), {_WHOLE})", False),
    ("pt", "whole-df", f"args <- list(rnorm(200, sd = 5), {_WHOLE})", True),
    ("pt", "fractional-df", f"args <- list(rt(200, 1), {_FRACTIONAL})", False),
    ("pt", "far", crossed("c(-1e200, 1e60, 1e-200)", "c(0.1, 1, 3)"), False),
    ("pt", "far", crossed("c(-1e200, 1e60, 1e-200)", "c(0.1, 1, 3)"), True),
    ("pt", "edges", crossed("c(NA, -Inf, -1, 0, 2, Inf)", _EDGE_DF), False),
    ("qt", "whole-df", f"args <- list(probabilities(200, -30), {_WHOLE})", False),
    ("qt", "fractional-df", f"args <- list(runif(200), {_FRACTIONAL})", False),
    ("qt", "usual", crossed("-c(1e-9, 0.1, 2, 30)", "c(1:4, 30)"), True),
    ("qt", "far", crossed("c(1e-200, 1e-300)", "1:2"), False),
    ("qt", "edges", crossed("c(NA, -1, 0, 0.2, 0.5, 1, 2)", _EDGE_DF), False),
]

_LOST_DIGITS = Departure(
    "`qt` very near probability ½, or below 1e-150 with a df between 1 and 2",
    "Loses digits: `qt(1e-200, 1.01)` is more than 10% off",
    "Keeps about 12 digits",
)
#: A name, a setup, and the limiting formula, which is exact in doubles there.
_LIMITS = [
    ("centre", "p <- 0.5 + 10^-(12:15); df <- 3", "(p - 0.5) / dt(0, df)"),
    ("tail", "p <- 1e-200; df <- 1.01", "-sqrt(df) * (p * df * beta(df / 2, 0.5))^(-1 / df)"),
]

CASES = [
    *(both_tails(f, name, setup, _TIER, log_p=log_p) for f, name, setup, log_p in _ROWS),
    *(
        Case(
            f"qt-lost-digits-{name}",
            "qt",
            setup,
            "qt(p, df)",
            lambda p, df: r.qt(p, df),
            _TIER,
            departure=_LOST_DIGITS,
            instead=formula,
        )
        for name, setup, formula in _LIMITS
    ),
]

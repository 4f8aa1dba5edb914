"""The chi-square and normal distributions."""

from __future__ import annotations

from oddpoint import r
from oddpoint.bridge.case import Case
from oddpoint.bridge.cases._tails import both_tails, crossed

SCRIPTS = ["distributions"]

_DF = {
    "whole-df": "ceiling(magnitudes(160, 0, 3))",
    "fractional-df": "magnitudes(160, -2, 3)",
    "large-df": "magnitudes(80, 3, 9)",
    "vast-df": "magnitudes(40, 9, 300)",
    "tiny-df": "magnitudes(40, -14, -2)",
}
_EDGE_DF = "c(NA, -1, 0, 1e-300, 1e-4, 0.001, 0.5, 2, 3, 1e6, 1e15, 1e300, Inf)"
_EDGE_Q = "c(NA, -Inf, -1, 0, 1e-310, 1, 2, 2000, 1e300, Inf)"
_EDGE_P = "c(NA, -Inf, -1000, -1, 0, 1e-20, 0.075, 0.5, 1, 2)"
_LEVELS = "c(0.5, 0.75, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999)"
_SCALED = ("c(NA, 0, 2, Inf)", "c(NA, -1, 0, 3, Inf)")

#: The function, a name, and a setup that suits both the plain and the log scale.
_EITHER_SCALE = [
    *(("pchisq", n, f"df <- {df}; args <- list(around(df), df); rm(df)") for n, df in _DF.items()),
    ("pchisq", "edges", crossed(_EDGE_Q, _EDGE_DF)),
    ("qchisq", "edges", crossed(_EDGE_P, _EDGE_DF)),
    ("pnorm", "range", "args <- list(c(rnorm(150, sd = 3), runif(100, -39, 39), -1e10, 1e200))"),
    ("pnorm", "edges", crossed(_EDGE_Q, *_SCALED)),
    ("qnorm", "edges", crossed(_EDGE_P, *_SCALED)),
]


def _quantiles(name: str, df: str, log_p: bool) -> Case:
    p = "-magnitudes(length(df), -18, 3)" if log_p else "probabilities(length(df))"
    setup = f"df <- {df}; args <- list({p}, df); rm(df)"
    return both_tails("qchisq", name, setup, log_p=log_p)


CASES = [
    Case(
        "qchisq-worked-cutoffs",
        "qchisq",
        "",
        "c(qchisq(0.975, 2), qchisq(0.99, 2), qchisq(0.025, 2, lower.tail = FALSE))",
        lambda: [r.qchisq(0.975, 2), r.qchisq(0.99, 2), r.qchisq(0.025, 2, lower_tail=False)],
    ),
    both_tails("qchisq", "usual-levels", crossed(_LEVELS, "1:100")),
    *(_quantiles(name, df, log_p) for name, df in _DF.items() for log_p in (False, True)),
    *(both_tails(*row, log_p=log_p) for row in _EITHER_SCALE for log_p in (False, True)),
    *(
        both_tails("pchisq", f"df-{df}", f"args <- list(around(rep({df}, 100)), {df})")
        for df in (1, 2, 3, 4, 7.3, 50, 501)
    ),
    # Only the fourth piece of the deviance's logarithm gets this last bit right.
    both_tails("pchisq", "deep-in-a-narrow-tail", "args <- list(26988, 20781)"),
    both_tails("pchisq", "empty", "args <- list(numeric(), 2)"),
    both_tails("pchisq", "matrix", "args <- list(matrix(1:6, 2), 2)"),
    both_tails("qnorm", "range", "args <- list(c(probabilities(240), 1e-320, 0.075))"),
    both_tails("qnorm", "range", "args <- list(-magnitudes(240, -18, 19))", log_p=True),
    *(
        Case(
            f"{name}-text",
            name,
            "",
            f'{name}("a", 2)',
            lambda name=name: getattr(r, name)("a", 2),
            error="Non-numeric",
        )
        for name in ("pchisq", "qchisq")
    ),
]

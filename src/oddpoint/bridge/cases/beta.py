"""The beta and F distributions, at the shapes of exact cutoffs for n rows and p columns."""

from __future__ import annotations

from oddpoint import r
from oddpoint.bridge.case import Case, Departure, Tier
from oddpoint.bridge.cases._tails import both_tails, crossed

SCRIPTS = ["distributions"]

_TIER = Tier.SAME_DECISIONS
_TABLES = "p <- floor(magnitudes(200, 0, 3)); n <- p + 1 + floor(magnitudes(200, 0, 8))"
_SHAPES = "p / 2, (n - p - 1) / 2"
_UPPER = f"qbeta(probabilities(200, -60), {_SHAPES}, lower.tail = FALSE)"
_EDGES = ("c(NA, -1, 0, 1, 3, Inf)", "c(NA, -1, 0, 2, Inf)")
_FRACTIONAL = "magnitudes(100, -1.6, 2), magnitudes(100, -1.6, 2)"

_F_LIMIT = Departure(
    "`qf` with a df above 400,000",
    "Takes that df as infinite, which moves the sixth digit",
    "Gives the F quantile for the df given",
)
_F_CANCELLATION = Departure(
    "`qf` where the quantile is small beside df2/df1",
    "Loses digits by subtraction: `qf(1e-20, 2, 10)` is 0",
    "Keeps about 12 digits",
)
_FAR_TAIL = Departure(
    "`pbeta`, `pf` and `qbeta` in a far tail, with one large shape",
    "`qbeta` can lose digits below 1e-60 and give NaN below 1e-200; a tail of 1e-265 can be 0",
    "Keeps about 12 digits down to 1e-300",
)
_POINT_MASSES = Departure(
    "`pbeta` and `qbeta` with a zero or infinite shape",
    "Puts probability below 0, and ignores `lower.tail` when both shapes are 0",
    "Keeps all probability within 0 to 1, and takes the tail asked for",
)


def _tables(arguments: str) -> str:
    return f"{_TABLES}; args <- list({arguments}); rm(n, p)"


CASES = [
    both_tails("pbeta", "tables", _tables(f"{_UPPER}, {_SHAPES}"), _TIER),
    both_tails("qbeta", "tables", _tables(f"probabilities(200, -30), {_SHAPES}"), _TIER),
    both_tails("pf", "tables", _tables("around(p) / p, p, n - p"), _TIER),
    Case(
        "qf-tables",
        "qf",
        "p <- floor(magnitudes(200, 0, 3)); m <- floor(magnitudes(200, 0, 3)); "
        "level <- magnitudes(200, -30, -1)",
        "qf(level, p, m, lower.tail = FALSE)",
        lambda level, p, m: r.qf(level, p, m, lower_tail=False),
        _TIER,
    ),
    *(
        both_tails(name, "fractional", f"args <- list(runif(100), {_FRACTIONAL})", _TIER, log_p=log)
        for name in ("pbeta", "pf")
        for log in (False, True)
    ),
    both_tails("qbeta", "usual", crossed("-c(1e-9, 0.1, 2, 30)", "1:4", "9"), _TIER, log_p=True),
    both_tails("qf", "usual", crossed("-c(0.1, 2)", "1:4", "9"), _TIER, log_p=True),
    both_tails("pbeta", "edges", crossed("c(NA, 0, 0.2, 0.5, 1, Inf)", *_EDGES), _TIER),
    both_tails("qbeta", "edges", crossed("c(NA, -1, 0, 0.5, 1, 2)", *_EDGES), _TIER),
    both_tails("pf", "edges", crossed("c(NA, -1, 0, 0.2, 1, 2, Inf)", *_EDGES), _TIER),
    both_tails("qf", "edges", crossed("c(NA, -1, 0, 0.2, 1, 2)", *_EDGES), _TIER),
    Case(
        "qf-large-df",
        "qf",
        "df2 <- c(400001, 1e6, 1e8)",
        "qf(0.975, 2, df2)",
        lambda df2: r.qf(0.975, 2, df2),
        _TIER,
        departure=_F_LIMIT,
        instead="qf_from_beta(0.975, 2, df2)",
    ),
    Case(
        "qf-small-quantile",
        "qf",
        "p <- c(1e-12, 1e-20, 0.5); df2 <- c(10, 10, 3e5)",
        "qf(p, 2, df2)",
        lambda p, df2: r.qf(p, 2, df2),
        _TIER,
        departure=_F_CANCELLATION,
        instead="qf_from_beta(p, 2, df2)",
    ),
    Case(
        "pbeta-far-tail",
        "pbeta",
        "",
        "pbeta(0.0108, 37.5, 69641, lower.tail = FALSE)",
        lambda: r.pbeta(0.0108, 37.5, 69641, lower_tail=False),
        _TIER,
        departure=_FAR_TAIL,
        instead="beta_upper_by_sum(0.0108, 37.5, 69641)",
    ),
    Case(
        "qbeta-far-tail",
        "qbeta",
        "p <- c(1e-100, 1e-200, 1e-250)",
        "suppressWarnings(qbeta(p, 1, 1e6, lower.tail = FALSE))",
        lambda p: r.qbeta(p, 1, 1e6, lower_tail=False),
        _TIER,
        departure=_FAR_TAIL,
        instead="-expm1(log(p) / 1e6)",
    ),
    Case(
        "pbeta-below-a-point-mass",
        "pbeta",
        "",
        "pbeta(-1, 0, 1)",
        lambda: r.pbeta(-1, 0, 1),
        _TIER,
        departure=_POINT_MASSES,
        instead="pbeta(-1, 1e-9, 1)",
    ),
    Case(
        "qbeta-two-point-masses",
        "qbeta",
        "",
        "qbeta(0.2, 0, 0, lower.tail = FALSE)",
        lambda: r.qbeta(0.2, 0, 0, lower_tail=False),
        _TIER,
        departure=_POINT_MASSES,
        instead="qbeta(0.8, 0, 0)",
    ),
]

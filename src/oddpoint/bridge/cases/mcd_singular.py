"""Exact fits, hyperplanes that fall just short of one, and where ``covMcd`` goes wrong."""

from __future__ import annotations

from typing import Any

from oddpoint import r
from oddpoint.bridge.case import Case, Departure, Tier
from oddpoint.bridge.cases._mcd import REAL_DATA, r_options, stages_case

SCRIPTS = ["mcd"]

_UNITS = Departure(
    "`cov_mcd` of data in very small units, or with column scales 1e8 apart",
    "Calls the data singular, or stops.",
    "Flags the rows that R flags in ordinary units.",
)
_FAR_FROM_ZERO = Departure(
    "`cov_mcd` of one column that is far from zero, or has one huge negative value",
    "Loses its sums of squares to cancellation, and stops or picks the wrong rows.",
    "Finds the tightest h values.",
)
_FOUND_IN_A_STEP = Departure(
    "`cov_mcd` meets an exact fit in a concentration step, not at a start",
    "Puts no row on the hyperplane, with a NaN centre, or puts every row on it.",
    "Reports the rows that are on it.",
)
_FOUND_IN_A_GROUP = Departure(
    "`cov_mcd` meets an exact fit among 600 rows or more",
    "Gives weight 0 to rows that are on the hyperplane, and estimates from the wrong ones.",
    "Reports the rows that are on it.",
)
_STOPS_AT_A_PLANE = Departure(
    "`cov_mcd` meets a hyperplane in DetMCD, with `alpha=1`, or among the reweighted rows",
    "Usually stops with an error; with one column, gives every row the weight NA.",
    "Reports the hyperplane in `singularity`.",
)
_SQUARED_VARIANCE = Departure(
    '`cov_mcd` of one column with `nsamp="deterministic"`',
    "Squares the subset's variance, so the flags depend on the units.",
    "Gives the exact MCD, as R does by default.",
)
_NEGATIVE_FACTOR = Departure(
    "`cov_mcd` of so few rows that a small-sample factor is negative",
    "Returns a negative covariance, and flags nothing.",
    "Raises an error that asks for more rows.",
)


def _departure(
    name: str,
    departure: Departure,
    setup: str,
    instead: str | None,
    *,
    seed: int = 1,
    error: str | None = None,
    **options: Any,
) -> Case:
    return Case(
        f"cov_mcd-{name}",
        "cov_mcd",
        setup,
        f"mcd_verdict(x, {seed}{r_options(options)})",
        lambda x: r.cov_mcd(x, rng=r.Rng(seed), **options),
        Tier.SAME_DECISIONS,
        error=error,
        departure=departure,
        instead=instead,
    )


def _in_units(name: str, setup: str, unit: str, error: str | None = None) -> Case:
    """Units are powers of two, which change no rounding and so no tie."""
    rescaled = f"{setup}; unit <- {unit}; x <- sweep(as.matrix(x), 2, unit, '*')"
    instead = "mcd_verdict(sweep(x, 2, unit, '/'), unit = 1 / unit)"
    return _departure(name, _UNITS, rescaled, instead, error=error)


_ON_SUM = "exact_verdict(x, on_sum(x))"
_FLAT_HALF = "x <- cbind(rnorm(100), c(rep(0, 50), 10 + rnorm(50)))"
#: Half the rows, two short of h, share a value: enough for a group but not for an exact fit.
_HALF_ZERO = "x <- round(correlated(600, 4)); x[, 4] <- sample(rep(c(0, -1, 1), c(300, 150, 150)))"

CASES = [
    stages_case("exact-fit-file", 'x <- input("mcd_exact_fit")'),
    stages_case("total-column", 'x <- input("maha_total")'),
    stages_case("constant-column", 'x <- input("maha_constant")'),
    stages_case("constant-column-classical", 'x <- input("maha_constant")', alpha=1),
    stages_case("tied-column", "x <- correlated(41, 4); x[1:30, 3] <- 1.3"),
    stages_case("tied-column-in-groups", "x <- round(correlated(610, 2), 1); x[1:400, 2] <- 0"),
    stages_case("line-at-a-start", "x <- with_plane(40, 2, 37)"),
    stages_case("plane-at-a-start", "x <- with_plane(60, 5, 58); x[7, 1] <- NA"),
    stages_case("plane-enumerated", "x <- with_plane(15, 3, 14)"),
    stages_case("identical-values", "x <- c(rep(1.5, 10), 2, 3)"),
    stages_case("identical-values-just-h", "x <- c(rep(0.1, 6), 2:6)"),
    stages_case("constant", "x <- rep(1.5, 10)"),
    stages_case("plane-in-a-group", "x <- with_plane(700, 2, 346)"),
    *(stages_case(f"ties-in-a-group-seed{seed}", _HALF_ZERO, seed) for seed in (1, 3)),
    _in_units("tiny-units", REAL_DATA["hbk"], "rep(2^-27, 3)"),
    _in_units("unequal-units", REAL_DATA["chinstrap"], "2^c(0, 0, 0, 27)", "singular"),
    _in_units("one-column-tiny-units", "x <- rivers", "2^-40"),
    _in_units("exact-fit-tiny-units", "x <- with_plane(40, 2, 37)", "rep(2^-30, 2)"),
    _departure(
        "one-column-far-from-zero",
        _FAR_FROM_ZERO,
        "x <- 2^32 + round(contaminated(40, 1) * 64) / 64",
        "within(mcd_verdict(x - 2^32), center <- center + 2^32)",
    ),
    _departure(
        "one-column-placeholder",
        _FAR_FROM_ZERO,
        "x <- c(rnorm(30), -1e12)",
        "mcd_verdict(pmax(x, -100))",
    ),
    _departure("plane-in-a-step", _FOUND_IN_A_STEP, "x <- with_plane(100, 4, 70)", _ON_SUM, seed=3),
    _departure("plane-in-groups", _FOUND_IN_A_GROUP, "x <- with_plane(620, 2, 560)", _ON_SUM),
    _departure(
        "plane-deterministic",
        _STOPS_AT_A_PLANE,
        "x <- with_plane(60, 3, 50)",
        _ON_SUM,
        error="hyperplane",
        nsamp="deterministic",
    ),
    _departure(
        "plane-classical",
        _STOPS_AT_A_PLANE,
        "x <- with_plane(30, 3, 30)",
        _ON_SUM,
        error="singular",
        alpha=1,
    ),
    _departure(
        "plane-reweighted",
        _STOPS_AT_A_PLANE,
        f"{_FLAT_HALF}; x[, 1] <- runif(100)",
        "exact_verdict(x, x[, 2] == 0)",
        error="illegal",
    ),
    _departure(
        "one-column-reweighted",
        _STOPS_AT_A_PLANE,
        "x <- c(rep(0, 50), 11:60)",
        "exact_verdict(x, x == 0)",
    ),
    _departure(
        "one-column-deterministic",
        _SQUARED_VARIANCE,
        "x <- as.vector(rivers)",
        "mcd_verdict(x)",
        nsamp="deterministic",
    ),
    _departure("negative-factor", _NEGATIVE_FACTOR, "x <- correlated(7, 5)", None, alpha=0.75),
]

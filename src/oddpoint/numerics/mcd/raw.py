"""The raw MCD by FAST-MCD, and by the exact method for one column."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from oddpoint.errors import OddpointError, SingularError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.linalg.lu import solve_each
from oddpoint.numerics.mcd.exact import RawFit, Singularity, exact_fit
from oddpoint.numerics.mcd.scaling import standardise, tie_tolerance
from oddpoint.numerics.mcd.search import ExactFit, Search, draw_groups
from oddpoint.numerics.mcd.univariate import tightest_run
from oddpoint.numerics.moments.groups import column_means, covariance
from oddpoint.numerics.special.libm import log


def fast_mcd(
    columns: Floats,
    h: int,
    starts: int,
    enumerated: bool,
    state: Ints,
    progress: Callable[[int, int], object],
) -> RawFit:
    """Search two or more columns, advancing the random ``state`` as R would."""
    p, n = columns.shape
    scaling = standardise(columns, h)
    groups = draw_groups(n, state)
    if groups and int(h / n * len(groups[0])) <= p:
        raise OddpointError(
            f"{p} columns are too many for the search, which starts in groups of {len(groups[0])} "
            "rows; use fewer columns or `nsamp='deterministic'`."
        )
    if scaling.ties:
        return exact_fit(columns, scaling, None)
    before = state.copy()
    search = Search(scaling.columns, h, state, starts, progress)
    try:
        subset = search.run(groups, enumerate_starts=enumerated)
    except ExactFit as found:
        fit = exact_fit(columns, scaling, found.plane)
        if fit.singularity and fit.singularity.exact_code == 1:
            state[:] = before  # R sees this one without a search.
        return fit
    if subset is None:
        raise singular_by_rounding()
    (crit, estimate), rows = subset
    for scale in scaling.scale:
        crit += 2 * log(scale)
    center = estimate[0] * scaling.scale + scaling.center
    return RawFit(center, estimate[1:] * scaling.scale * scaling.scale[:, None], crit, rows)


def univariate_mcd(column: Floats, h: int) -> RawFit:
    """The tightest h values. Their variance has divisor h, but ``crit`` has h − 1, as in R."""
    ordered = np.sort(column)
    middle = ordered[len(column) // 2]
    deviations = np.abs(column - middle)
    if tolerance := tie_tolerance(np.partition(deviations, h - 1), h, middle):
        tied = deviations <= tolerance
        center = np.full(h, middle).cumsum()[-1:] / h
        found = Singularity("identicalObs", int(tied.sum()), np.ones(1))
        return RawFit(center, np.zeros((1, 1)), singularity=found, on_plane=tied)
    run = tightest_run(ordered, h)
    squares = math.fsum(np.partition((column - run.mean) ** 2, h - 1)[:h].tolist())
    best = np.sort(np.argsort(column, kind="stable")[run.start : run.start + h])
    crit = log(squares / (h - 1))
    return RawFit(np.array([run.mean]), np.array([[run.squares / h]]), crit, best)


def classical(columns: Floats) -> RawFit:
    """The raw fit when h = n."""
    cov, crit = covariance(columns.T), 0.0
    for pivot in solve_each(cov[None], np.empty((len(cov), 0)))[1][0].diagonal():
        crit += log(abs(pivot))
    return RawFit(column_means(columns.T), cov, crit, np.arange(columns.shape[1]))


def singular_by_rounding() -> SingularError:
    """The error for a covariance that rounding has made singular."""
    return SingularError(
        "Some rows of `x` are so far from the rest that no covariance with them can be inverted. "
        "Check for placeholder values, or lower `alpha` so that more rows can be left out."
    )

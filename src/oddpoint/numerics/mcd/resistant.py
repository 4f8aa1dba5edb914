"""The estimates of ``MASS::cov.rob``: its search on scaled data, then one reweighting.

Unlike robustbase's, they carry no consistency or small-sample factor.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oddpoint.errors import SingularError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.jit.kernels import select
from oddpoint.numerics.linalg.condition import one_norm, reciprocal_condition
from oddpoint.numerics.linalg.distances import squared_distances
from oddpoint.numerics.linalg.lu import solve_each
from oddpoint.numerics.mcd.resampling import all_starts, random_starts, search
from oddpoint.numerics.mcd.shortlist import Shortlist, can_shortlist
from oddpoint.numerics.moments.groups import column_means, covariance
from oddpoint.numerics.moments.vectors import vector_sum
from oddpoint.numerics.order.quantiles import quantiles, rank
from oddpoint.numerics.special import libm, libm_arrays
from oddpoint.numerics.special.chi_square import fill_chi_square_quantiles

#: By default, every start is tried if there are fewer than this.
_FEW_STARTS = 5000
_REWEIGHTING_LEVEL = 0.975


@dataclass(frozen=True)
class ResistantFit:
    """The estimates, the search's criterion and rows, and its count of singular starts."""

    center: Floats
    cov: Floats
    criterion: float
    best: Ints
    singular: int


def sampled_starts(p: int) -> int:
    """How many random starts MASS takes."""
    return min(500 * (p + 1), 3000)


def default_starts(n: int, p: int) -> int | None:
    """The same, or None where MASS tries them all."""
    return None if math.comb(n, p + 1) < _FEW_STARTS else sampled_starts(p)


def column_iqrs(x: Floats) -> Floats:
    """R's ``IQR`` of each column."""
    with np.errstate(all="ignore"):
        quartiles = [quantiles(rank(column, None, 1), np.array([0.25, 0.75]), 7) for column in x.T]
        return np.array([upper - lower for lower, upper in quartiles])


def resistant_fit(
    x: Floats, iqrs: Floats, coverage: float, method: str, starts: int | None, state: Ints
) -> ResistantFit:
    """The "mve" or "mcd" fit of finite data, from ``starts`` random starts, or all for None.

    ``iqrs`` must be positive. ``coverage`` is from p + 1 to n − 1 rows; the search rounds it down,
    but the reweighting does not. Raises ``SingularError`` if the central rows lie on a plane.
    """
    (n, p), scaled = x.shape, x / iqrs
    batches: Iterator[Ints] = (
        all_starts(n, p + 1) if starts is None else random_starts(state, n, p + 1, starts)
    )
    if can_shortlist(scaled):
        batches = map(Shortlist(scaled, int(coverage), method), batches)
    found = search(scaled, int(coverage), method, batches)
    kept = scaled[_reweighted(scaled, found.best, coverage / n)]
    criterion = found.score + 2 * vector_sum(libm_arrays.log(iqrs))
    if method == "mcd":
        criterion -= p * libm.log(coverage - 1)
    # Scaling back in this order leaves the covariance asymmetric in its last bits, as R's is.
    cov = iqrs[:, None] * covariance(kept) * iqrs
    return ResistantFit(column_means(kept) * iqrs, cov, criterion, found.best, found.singular)


def _reweighted(x: Floats, best: Ints, share: float) -> Bools:
    """The rows below the chi-square cutoff, once the distances are made to fit it at ``share``."""
    n, p = x.shape
    inflation = 1 + 15 / (n - p)
    inverse = _inverse(covariance(x[best]) * (inflation * inflation))
    distances = squared_distances(x, None, column_means(x[best])[None], inverse[None])
    levels, chi_square = np.array([_REWEIGHTING_LEVEL, share]), np.empty(2)
    select(fill_chi_square_quantiles, 4e-4)(levels, np.array([float(p)]), True, False, chi_square)
    observed = quantiles(rank(distances, None, 1), np.array([share]), 7)[0]
    is_kept: Bools = distances < chi_square[0] * observed / chi_square[1]
    if np.count_nonzero(is_kept) < 2:
        raise _singular()
    return is_kept


def _inverse(cov: Floats) -> Floats:
    """R's ``solve``, with its test of the condition number."""
    if np.isfinite(cov).all():
        inverses, factors, zero_pivots = solve_each(cov[None], np.eye(len(cov)))
        if zero_pivots[0] < 0 and reciprocal_condition(factors[0], one_norm(cov)) >= libm.EPSILON:
            return np.asarray(inverses[0])
    raise _singular()


def _singular() -> SingularError:
    return SingularError(
        "The central rows lie on a plane, so their covariance is singular. Leave out a column "
        "that depends on the others or has few distinct values, or cover more of the rows."
    )

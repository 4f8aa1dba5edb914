"""The means, covariances and inverses of many subsets, rounded as robustbase rounds them.

Whether a subset is singular is decided at the level of rounding noise, and one different verdict
shifts the random stream. So no sum or product here may be reordered.
"""

from __future__ import annotations

import functools

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.ordered_sums import ordered_sum
from oddpoint.numerics.special import libm_arrays

#: NumPy works on about this many values at a time, which stay in the processor's cache.
CELLS = 1 << 16
#: Subsets share a table of every row's products if it has no more values than this. That makes
#: the MCD of 100 × 20 values 1.6 times as fast, with the same sums.
_MOST_PRODUCTS = 1 << 22


def estimate_subsets(columns: Floats, subsets: Ints) -> Floats:
    """The mean m = Σx / n, and the covariance (Σxy − n·m·m) / (n − 1), of each row of subsets."""
    n = subsets.shape[1]
    sums = cross_products(np.concatenate([np.ones((1, columns.shape[1])), columns]), subsets)
    estimates = sums[:, :, 1:]
    m, cov = estimates[:, 0], estimates[:, 1:]
    m /= n
    cov -= n * m[:, :, None] * m[:, None]
    cov /= n - 1
    return estimates


def cross_products(columns: Floats, subsets: Ints) -> Floats:
    """Σxy over each of the subsets, for every two columns."""
    (p, n), (count, size) = columns.shape, subsets.shape
    first, second, places = pairs(p)
    sums = np.empty((count, len(first)))
    if subsets.size > 2 * n and n * len(first) <= _MOST_PRODUCTS:
        products = np.ascontiguousarray((columns[first] * columns[second]).T)
        for part in blocks(count, size * len(first)):
            sums[part] = ordered_sum(products.take(subsets[part].T, axis=0).transpose(1, 2, 0))
    else:
        for part in blocks(count, size * p):
            chosen = columns.take(subsets[part], axis=1)
            for i in range(p):
                sums[part, places[i, : i + 1]] = ordered_sum(chosen[i] * chosen[: i + 1]).T
    return np.asarray(sums.T.take(places, axis=0).transpose(2, 0, 1))


@functools.lru_cache(maxsize=8)
def pairs(p: int) -> tuple[Ints, Ints, Ints]:
    """The first and second of each pair of columns, and a p by p matrix of the pairs' places."""
    first, second = np.tril_indices(p)
    places = np.empty((p, p), np.int64)
    places[first, second] = places[second, first] = np.arange(len(first))
    return first, second, places


def blocks(count: int, values: int) -> list[slice]:
    """Slices of ``count`` things, each of so many ``values``, that fit in the cache."""
    step = CELLS // values + 1
    return [slice(first, first + step) for first in range(0, count, step)]


def sweep(covs: Floats, *, pivots_only: bool = False) -> tuple[Floats, Floats]:
    """Invert covariances by Gauss-Jordan sweeps, and give a row of pivots for each.

    A pivot is a column's variance given those before it. One that is too small is not swept, and
    is given as 0. The determinant is the product of the pivots.
    """
    count, p, _ = covs.shape
    pivots, smallest = np.empty((p, count)), 1e-12 if p <= 4 else 1e-14 if p <= 8 else 1e-16
    # NumPy is quickest with the longest axis last in memory.
    whole = covs.transpose(1, 2, 0).copy() if count > p else covs.copy().transpose(1, 2, 0)
    room = np.empty_like(whole)
    for column, pivot in enumerate(pivots):
        done = column * pivots_only
        swept, k = whole[done:, done:], column - done
        pivot[:] = swept[k, k]
        skipped = None if pivot.min(initial=np.inf) >= smallest else ~(pivot >= smallest)
        if skipped is not None:
            kept = swept[..., skipped]
        row, negated = swept[k] / pivot, swept[:, k] / -pivot
        swept -= np.multiply(swept[:, k, None], row, out=room[done:, done:])
        swept[k], swept[:, k], swept[k, k] = row, negated, 1 / pivot
        if skipped is not None:
            swept[..., skipped], pivot[skipped] = kept, 0.0
    return whole.transpose(2, 0, 1), pivots.T


def invert(estimates: Floats) -> tuple[Floats, Floats]:
    """Each estimate's inverse covariance and pivots.

    For a singular one it is the outer product of the normal, which measures squared heights above
    its hyperplane.
    """
    inverses, pivots = sweep(estimates[:, 1:])
    if not pivots.all():
        is_singular = ~pivots.all(axis=1)
        normal = normals(estimates[is_singular], inverses[is_singular], pivots[is_singular])
        inverses[is_singular] = normal[:, :, None] * normal[:, None]
    return inverses, pivots


def log_determinants(pivots: Floats) -> Floats:
    """From each row of pivots; -inf for a singular estimate."""
    return np.where(pivots.all(axis=1), ordered_sum(libm_arrays.log(pivots)), -np.inf)


def normal_of(estimate: Floats) -> Floats | None:
    """A direction in which an estimate has no variance, if it is singular."""
    swept, pivots = sweep(estimate[None, 1:])
    return None if pivots.all() else normals(estimate[None], swept, pivots)[0]


def normals(estimates: Floats, swept: Floats, pivots: Floats) -> Floats:
    """For each singular estimate, a blend of the regressions of its dependent columns."""
    is_dependent = pivots == 0
    is_constant = is_dependent & (estimates[:, 1:].diagonal(axis1=1, axis2=2) == 0)
    # R takes an eigenvector: of several constant columns, nearly always the first.
    is_dependent &= ~is_constant | (is_constant.cumsum(axis=1) == 1)
    weights = is_dependent * _unrelated_weights(pivots.shape[1])
    return np.where(is_dependent, weights, ordered_sum(-weights[:, None] * swept))


@functools.lru_cache(maxsize=8)
def _unrelated_weights(p: int) -> Floats:
    """So that no two regressions cancel."""
    return libm_arrays.log(np.arange(p) + 2.0)

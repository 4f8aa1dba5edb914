"""The means, covariances and inverses of many subsets, rounded as robustbase rounds them.

Whether a subset is singular is decided at the level of rounding noise, and one different verdict
shifts the random stream. So no sum or product here may be reordered.
"""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Bools, Codes, Floats, Ints, Table
from oddpoint.numerics.jit.kernels import is_compiled, kernel, select, typed_kernel
from oddpoint.numerics.jit.simd import WIDTH, broadcast, load, padded, store
from oddpoint.numerics.ordered_sums import ordered_sum
from oddpoint.numerics.special import libm_arrays

#: NumPy works on about this many values at a time, which stay in the processor's cache.
CELLS = 1 << 14
#: Seconds that it takes for one term of a sum.
TERM_SECONDS = 1.5e-9


def estimate_subsets(columns: Floats, subsets: Ints) -> Floats:
    """The mean m = Σx / n, and the covariance (Σxy − n·m·m) / (n − 1), of each row of subsets."""
    p, n = len(columns), subsets.shape[1]
    sums = cross_products(np.concatenate([columns, np.ones((1, columns.shape[1]))]), subsets)
    m, estimates = sums[:, p, :p] / n, np.empty((len(subsets), p + 1, p))
    cov = np.multiply(n * m[:, :, None], m[:, None], out=estimates[:, 1:])
    np.subtract(sums[:, :p, :p], cov, out=cov)
    cov /= n - 1
    estimates[:, 0] = m
    return estimates


def cross_products(columns: Floats, subsets: Ints) -> Floats:
    """Σxy over each of the subsets, for every two columns."""
    (p, n), (count, size) = columns.shape, subsets.shape
    sums = np.zeros((count, p, padded(p)))
    if is_compiled(run := select(_quick_products, subsets.size * p * p * TERM_SECONDS)):
        table = np.zeros((n, padded(p)))
        table[:, :p] = columns.T
        run(table, p, subsets.ravel(), size, sums.reshape(count * p, padded(p)))
    else:
        for first in range(0, count, step := CELLS // size + 1):
            chosen = columns.take(subsets[first : first + step], axis=1)
            for i in range(p):
                sums[first : first + step, i, : i + 1] = ordered_sum(chosen[i] * chosen[: i + 1]).T
    places = np.arange(p)[:, None] * padded(p) + np.arange(p)
    return np.asarray(sums.reshape(count, p * padded(p)).take(np.maximum(places, places.T), 1))


@typed_kernel
def _quick_products(table: Table, p: int, rows: Codes, size: int, sums: Table) -> None:
    """The same sums in the same order. It makes the MCD of 100 × 20 values twice as fast."""
    for subset in range(len(rows) // size):
        for i in range(p):
            for j in range(0, i + 1, WIDTH):
                total = load(sums, subset * p + i, j)
                for position in range(subset * size, (subset + 1) * size):
                    row = rows[position]
                    total = total + broadcast(table, row, i) * load(table, row, j)
                store(sums, subset * p + i, j, total)


def sweep(covs: Floats) -> tuple[Floats, Floats]:
    """Invert covariances by Gauss-Jordan sweeps, and give a row of pivots for each.

    A pivot is a column's variance given those before it. One that is too small is not swept, and
    is given as 0. The determinant is the product of the pivots.
    """
    count, p, _ = covs.shape
    pivots, smallest = np.zeros((count, p)), 1e-12 if p <= 4 else 1e-14 if p <= 8 else 1e-16
    if is_compiled(run := select(_quick_sweep, covs.size * p * TERM_SECONDS)):
        run(swept := covs.copy(), pivots, smallest)
        return swept, pivots
    swept = covs.transpose(1, 2, 0).copy()
    for k in range(p):
        pivot, factors = swept[k, k].copy(), swept[:, k].copy()
        skipped = np.flatnonzero(~(pivot >= smallest))
        kept, row = swept[..., skipped], swept[k] / pivot
        swept -= factors[:, None] * row
        swept[k], swept[:, k], swept[k, k], pivots[:, k] = row, -factors / pivot, 1 / pivot, pivot
        if len(skipped):
            swept[..., skipped], pivots[skipped, k] = kept, 0.0
    return swept.transpose(2, 0, 1), pivots


@kernel
def _quick_sweep(covs: Floats, pivots: Floats, smallest: float) -> None:
    """The same steps, which makes the MCD of 100 × 20 values 1.5 times as fast."""
    row = np.empty(covs.shape[1])
    for c in range(len(covs)):
        swept = covs[c]
        for k in range(len(swept)):
            pivot = swept[k, k]
            if not pivot >= smallest:
                continue
            for j in range(len(swept)):
                row[j] = swept[k, j] / pivot
            for i in range(len(swept)):
                factor = swept[i, k]
                for j in range(len(swept)):
                    swept[i, j] = row[j] if i == k else swept[i, j] - factor * row[j]
                swept[i, k] = -factor / pivot
            swept[k, k], pivots[c, k] = 1 / pivot, pivot


def invert(estimates: Floats) -> tuple[Floats, Floats]:
    """Each estimate's inverse covariance and pivots.

    For a singular one it is the outer product of the normal, which measures squared heights above
    its hyperplane.
    """
    inverses, pivots = sweep(estimates[:, 1:])
    for singular in np.flatnonzero(~pivots.all(axis=1)):
        normal = _normal(estimates[singular], inverses[singular], pivots[singular] == 0)
        inverses[singular] = np.outer(normal, normal)
    return inverses, pivots


def log_determinants(pivots: Floats) -> Floats:
    """From each row of pivots; -inf for a singular estimate."""
    return np.where(pivots.all(axis=1), ordered_sum(libm_arrays.log(pivots)), -np.inf)


def normal_of(estimate: Floats) -> Floats | None:
    """A direction in which an estimate has no variance, if it is singular."""
    swept, pivots = sweep(estimate[None, 1:])
    return None if pivots.all() else _normal(estimate, swept[0], pivots[0] == 0)


def _normal(estimate: Floats, swept: Floats, is_dependent: Bools) -> Floats:
    """A blend of the regressions of the dependent columns on the others."""
    weights = np.zeros(len(swept))  # Unrelated, so that none cancel.
    weights[is_dependent] = libm_arrays.log(np.flatnonzero(is_dependent) + 2.0)
    # R takes an eigenvector: of several constant columns, nearly always the first.
    weights[np.flatnonzero(is_dependent & (estimate[1:].diagonal() == 0))[1:]] = 0.0
    return np.where(weights == 0, ordered_sum(-weights * swept), weights)

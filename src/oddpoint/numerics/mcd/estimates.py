"""The mean, covariance and inverse of a subset, rounded as robustbase rounds them.

Whether a subset is singular is decided at the level of rounding noise, and one different verdict
shifts the random stream. So no sum or product here may be reordered.
"""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import kernel, select
from oddpoint.numerics.special.libm import log


def smallest_pivot(p: int) -> float:
    """The conditional variance below which standardised data count as singular."""
    return 1e-12 if p <= 4 else 1e-14 if p <= 8 else 1e-16


def estimate_rows(columns: Floats, rows: Ints) -> Floats:
    """The estimate from one subset."""
    estimate = np.empty((len(columns) + 1, len(columns)))
    select(estimate_subset, 0.3e-6 * len(rows) * estimate.size)(columns, rows, len(rows), estimate)
    return estimate


@kernel
def cross_products(columns: Floats, count: int, sums: Floats) -> None:
    """Set ``sums[i, j]`` to the sum of column i times column j over the first ``count`` rows."""
    for i in range(len(sums)):
        for j in range(i + 1):
            total = 0.0
            for row in range(count):
                total += columns[i, row] * columns[j, row]
            sums[i, j] = sums[j, i] = total


@kernel
def estimate_subset(columns: Floats, rows: Ints, count: int, estimate: Floats) -> None:
    """The mean m = Σx / n, and the covariance (Σxy − n·m·m) / (n − 1), of the first of ``rows``."""
    p = len(columns)
    gathered, sums = np.empty((p + 1, count)), np.empty((p + 1, p + 1))
    for j in range(p + 1):
        for position in range(count):
            gathered[j, position] = columns[j, rows[position]] if j < p else 1.0
    cross_products(gathered, count, sums)
    for j in range(p):
        estimate[0, j] = sums[p, j] / count
    for i in range(p):
        for j in range(p):
            about_mean = sums[i, j] - (count * estimate[0, i]) * estimate[0, j]
            estimate[i + 1, j] = about_mean / (count - 1)


@kernel
def sweep(estimate: Floats, smallest: float, swept: Floats) -> float:
    """Invert the covariance into ``swept[1:]`` by Gauss-Jordan sweeps; return its log-determinant.

    The result is -inf if a pivot is below ``smallest``. ``swept[0]`` is then a direction of no
    variance, blended from the regressions of each such column on the regular ones, and the
    "inverse" is its outer product, which measures distance from that hyperplane.
    """
    p = estimate.shape[1]
    for i in range(p):
        swept[0, i] = 0.0
        for j in range(p):
            swept[i + 1, j] = estimate[i + 1, j]
    log_determinant, has_constant = 0.0, False
    for k in range(p):
        pivot = swept[k + 1, k]
        if not pivot >= smallest:
            log_determinant = -math.inf
            # R takes an eigenvector: of several constant columns, nearly always the first.
            is_constant = estimate[k + 1, k] == 0.0
            if not (is_constant and has_constant):
                swept[0, k] = log(k + 2.0)  # Unrelated weights, so that none cancel.
            has_constant |= is_constant
            continue
        log_determinant += log(pivot)
        for j in range(p):
            swept[k + 1, j] /= pivot
        for i in range(p):
            if i != k:
                factor = swept[i + 1, k]
                for j in range(p):
                    swept[i + 1, j] -= factor * swept[k + 1, j]
                swept[i + 1, k] = -factor / pivot
        swept[k + 1, k] = 1.0 / pivot
    if log_determinant == -math.inf:
        _complete_normal(swept)
    return log_determinant


@kernel
def _complete_normal(swept: Floats) -> None:
    p = swept.shape[1]
    for i in range(p):
        # The diagonal is free to hold the regular columns' shares until all are known.
        share = 0.0
        for k in range(p):
            share -= swept[0, k] * swept[i + 1, k]
        swept[i + 1, i] = share
    for i in range(p):
        if swept[0, i] == 0.0:
            swept[0, i] = swept[i + 1, i]
    for i in range(p):
        for j in range(p):
            swept[i + 1, j] = swept[0, i] * swept[0, j]

"""Linear systems by LU with partial pivoting, in the reference LAPACK's order of operations.

Its blocked and recursive routines subtract the same products from each entry in the same order
as the textbook loops, so they round alike.
"""

from __future__ import annotations

import math
import sys

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.jit.kernels import kernel, select

_SMALLEST_NORMAL = sys.float_info.min
#: Seconds to interpret one multiplication and subtraction.
_STEP_SECONDS = 2.5e-7


def solve_each(a: Floats, b: Floats) -> tuple[Floats, Floats, Ints]:
    """Solve ``a[g] @ x = b[g]`` for each g; ``b`` may be one matrix for all.

    Returns the solutions, the factors (L below the diagonal, U on and above it), and for each
    system the position of the first zero pivot, or -1. One with a zero pivot is left unsolved.
    """
    systems, p, k = len(a), *b.shape[-2:]
    factors = np.array(a, dtype=np.float64, order="C")
    solutions = np.empty((systems, p, k))
    solutions[:] = b
    zero_pivots = np.empty(systems, dtype=np.int64)
    steps = p * p * (p // 3 + k + 4)
    select(_solve_each, systems * steps * _STEP_SECONDS)(factors, solutions, zero_pivots)
    return solutions, factors, zero_pivots


def invert_each(cov: Floats) -> Floats:
    """R's ``solve(cov[g], tol = 0)`` for each g; all NaN where exactly singular or not finite."""
    inverses, _, zero_pivots = solve_each(cov, np.eye(cov.shape[-1]))
    inverses[(zero_pivots >= 0) | ~np.isfinite(cov).all(axis=(1, 2))] = np.nan
    return inverses


@kernel
def _solve_each(a: Floats, b: Floats, zero_pivots: Ints) -> None:
    is_used = np.empty(b.shape[2], dtype=np.bool_)
    for system in range(len(a)):
        zero_pivots[system] = _factor(a[system], b[system])
        if zero_pivots[system] < 0:
            _substitute(a[system], b[system], is_used)


@kernel
def _factor(a: Floats, b: Floats) -> int:
    """Overwrite ``a`` with its factors, swapping the rows of ``b`` along with its own."""
    p = len(a)
    for k in range(p):
        largest = k
        for i in range(k + 1, p):
            if math.fabs(a[i, k]) > math.fabs(a[largest, k]):
                largest = i
        pivot = a[largest, k]
        if pivot == 0:
            return k
        if largest != k:
            for j in range(p):
                a[k, j], a[largest, j] = a[largest, j], a[k, j]
            for j in range(b.shape[1]):
                b[k, j], b[largest, j] = b[largest, j], b[k, j]
        # LAPACK multiplies by the reciprocal, unless that might overflow.
        reciprocal = 1 / pivot
        for i in range(k + 1, p):
            factor = a[i, k] * reciprocal if abs(pivot) >= _SMALLEST_NORMAL else a[i, k] / pivot
            a[i, k] = factor
            for j in range(k + 1, p):
                a[i, j] -= factor * a[k, j]
    return -1


@kernel
def _substitute(lu: Floats, b: Floats, is_used: Bools) -> None:
    """Forward and back substitution. The BLAS skips zeros, so that they never meet an Inf."""
    p, columns = b.shape
    for k in range(p):
        for i in range(k + 1, p):
            factor = lu[i, k]
            for j in range(columns):
                b[i, j] -= b[k, j] * factor if b[k, j] != 0 else 0.0
    for k in range(p - 1, -1, -1):
        for j in range(columns):
            is_used[j] = b[k, j] != 0
            b[k, j] = b[k, j] / lu[k, k] if is_used[j] else b[k, j]
        for i in range(k):
            factor = lu[i, k]
            for j in range(columns):
                b[i, j] -= b[k, j] * factor if is_used[j] else 0.0

"""Linear systems by LU with partial pivoting, in the reference LAPACK's order of operations.

Its blocked and recursive routines subtract the same products from each entry in the same order
as the textbook loops, so they round alike.
"""

from __future__ import annotations

import sys

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints

_SMALLEST_NORMAL = sys.float_info.min


def solve_each(a: Floats, b: Floats) -> tuple[Floats, Floats, Ints]:
    """Solve ``a[g] @ x = b[g]`` for each g; ``b`` may be one matrix for all.

    Returns the solutions, the factors (L below the diagonal, U on and above it), and for each
    system the position of the first zero pivot, or -1. One with a zero pivot has no solution.
    """
    systems, p, k = len(a), *b.shape[-2:]
    # Each step is taken in all the systems at once, and they lie along the last axis.
    both = np.empty((p, p + k, systems))
    by_system = both.transpose(2, 0, 1)
    by_system[..., :p], by_system[..., p:] = a, b
    with np.errstate(all="ignore"):
        _eliminate(both)
        _substitute(both[:, :p], both[:, p:])
    is_zero = both.diagonal() == 0
    zero_pivots = np.where(is_zero.any(axis=1), is_zero.argmax(axis=1), -1)
    return by_system[..., p:].copy(), by_system[..., :p], zero_pivots


def invert_each(cov: Floats) -> Floats:
    """R's ``solve(cov[g], tol = 0)`` for each g; all NaN where exactly singular or not finite."""
    inverses, _, zero_pivots = solve_each(cov, np.eye(cov.shape[-1]))
    inverses[(zero_pivots >= 0) | ~np.isfinite(cov).all(axis=(1, 2))] = np.nan
    return inverses


def _eliminate(both: Floats) -> None:
    """Overwrite [a b] with the factors and L⁻¹b.

    The BLAS skips the zeros of b, so that they never meet an Inf.
    """
    p, each = len(both), np.arange(both.shape[2])
    for k in range(p - 1):
        sizes = np.abs(both[k:, k])
        np.fmax(sizes[1:], 0, out=sizes[1:])  # A NaN is not sought as the pivot.
        if np.count_nonzero(down := sizes.argmax(axis=0)):
            both[k, :, each], both[k + down, :, each] = both[k + down, :, each], both[k, :, each]
        pivot, factors = both[k, k], both[k + 1 :, k]
        # LAPACK multiplies by the reciprocal, unless that might overflow.
        if np.count_nonzero(is_tiny := abs(pivot) < _SMALLEST_NORMAL):
            np.divide(factors, pivot, out=factors, where=is_tiny & (pivot != 0))
            pivot = np.where(is_tiny, 1.0, pivot)
        factors *= 1 / pivot
        row, rest = both[k, k + 1 :], both[k + 1 :, k + 1 :]
        is_used = row != 0
        is_used[: p - k - 1] = True
        np.subtract(rest, factors[:, None] * row, out=rest, where=is_used)


def _substitute(u: Floats, b: Floats) -> None:
    """Overwrite b with U⁻¹b, again skipping its zeros."""
    for k in reversed(range(len(b))):
        row, rest = b[k], b[:k]
        is_used = row != 0
        np.divide(row, u[k, k], out=row, where=is_used)
        np.subtract(rest, u[:k, k, None] * row, out=rest, where=is_used)

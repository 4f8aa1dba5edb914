"""LAPACK's estimate of a reciprocal condition number, which decides whether R's ``solve`` stops.

It is Hager's method as refined by Higham (1988), ACM TOMS 14(4), 381-396, in the steps of
LAPACK's ``dgecon`` and ``dlacn2`` (Anderson and others), so that the same matrices are refused.
"""

from __future__ import annotations

import sys

import numpy as np

from oddpoint.numerics.arrays import Floats

_ROUNDS = 4
#: LAPACK reports 0 for a matrix whose inverse comes this near to overflow.
_LARGEST_NORM = 1 / sys.float_info.min


def one_norm(a: Floats) -> float:
    """The greatest sum of magnitudes in a column."""
    with np.errstate(all="ignore"):
        return float(np.abs(a).cumsum(axis=0)[-1].max())


def is_clearly_regular(a: Floats, inverse: Floats, tol: float) -> bool:
    """Whether the estimate is sure to reach ``tol``, which spares a small call a third of its time.

    It is never below 1 / (‖A‖ ‖A⁻¹‖), and neither norm exceeds p times the largest entry. The
    margin covers rounding, and the floor an inverse so large that LAPACK gives up.
    """
    norm, inverse_norm = (len(a) * float(np.abs(matrix).max()) for matrix in (a, inverse))
    return max(norm, 1e-290) * inverse_norm * max(tol, sys.float_info.epsilon) < 1e-6


def reciprocal_condition(factors: Floats, norm: float) -> float:
    """R's ``rcond`` of a matrix, from its LU factors and its 1-norm."""
    with np.errstate(all="ignore"):
        inverse_norm = _inverse_norm(factors)
    return 1 / inverse_norm / norm if 0 < inverse_norm < _LARGEST_NORM else 0.0


def _inverse_norm(factors: Floats) -> float:
    """A lower bound, from a search for the column of the inverse that has the greatest norm."""
    p = len(factors)
    image = _solve(factors, np.full(p, 1 / p))
    estimate = one_norm(image)
    if p == 1:
        return estimate
    column = None
    for _ in range(_ROUNDS):
        signs = image >= 0
        gradient = _solve_transposed(factors, np.where(signs, 1.0, -1.0))
        steepest = int(np.argmax(np.abs(gradient)))
        if column is not None and gradient[column] == abs(gradient[steepest]):
            break
        column = steepest
        image = _solve(factors, np.eye(1, p, column)[0])
        previous, estimate = estimate, one_norm(image)
        if estimate <= previous or np.array_equal(image >= 0, signs):
            break
    # This vector catches the matrices that mislead the search.
    alternating = (1 + np.arange(p) / (p - 1)) * np.resize([1, -1], p)
    return max(estimate, 2 * (one_norm(_solve(factors, alternating)) / (3 * p)))


def _solve(factors: Floats, x: Floats) -> Floats:
    for k in range(len(x)):
        x[k + 1 :] -= x[k] * factors[k + 1 :, k]
    for k in reversed(range(len(x))):
        x[k] /= factors[k, k]
        x[:k] -= x[k] * factors[:k, k]
    return x


def _solve_transposed(factors: Floats, x: Floats) -> Floats:
    for k in range(len(x)):
        x[k] /= factors[k, k]
        x[k + 1 :] -= x[k] * factors[k, k + 1 :]
    for k in reversed(range(len(x))):
        x[:k] -= x[k] * factors[k, :k]
    return x

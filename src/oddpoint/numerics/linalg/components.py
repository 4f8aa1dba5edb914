"""Principal components, from the singular value decomposition Y = UDVᵀ.

The last bits of a decomposition depend on the BLAS, and a score near 0 magnifies them. So the
loadings are refined by one step of Newton's method (Dongarra, Moler and Wilkinson 1983). What then
separates them from R's is R's own rounding.
"""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.simd import product_error
from oddpoint.numerics.moments.double_double import two_sum

#: Singular values closer than this share of the largest are not told apart, or from 0.
_LEAST_GAP = 1e-6
#: Adding and subtracting this rounds a number within ±1 to a multiple of 2⁻²⁶.
_GRID = 1.5 * 2.0**26


def principal_components(y: Floats, most: int | None = None) -> tuple[Floats, Floats, Floats]:
    """Of centred data: all standard deviations, and up to ``most`` loadings V and scores YV.

    Y itself is decomposed, not its transpose, as LAPACK then nearly always picks R's signs. LAPACK
    starts a tall Y by taking the triangle of its QR decomposition; doing so here spares the Q.
    """
    reduced = np.linalg.qr(y, "r") if len(y) >= 2 * y.shape[1] else y
    _, singular_values, directions = np.linalg.svd(reduced, full_matrices=False)
    sdev, power = singular_values / math.sqrt(max(len(y) - 1, 1)), math.frexp(singular_values[0])[1]
    y, d, v = np.ldexp(y, -power), np.ldexp(singular_values, -power), directions[:most].T
    scores, scores_rest = _product(y, v)
    # The residuals YᵀYv − d²v, which are so small that doubles alone would lose them.
    squares = d[:most] * d[:most]
    image, image_rest = _product(y.T, scores)
    residuals = image - v * squares
    residuals += image_rest + y.T @ scores_rest - product_error(v, squares, v * squares)
    # A residual's part along another direction, or outside them all, over the gap in d².
    along = directions @ residuals
    step = directions.T @ (along * _inverse_gaps(d[:most], d[:, None]))
    step += (residuals - directions.T @ along) * _inverse_gaps(d[:most], np.zeros(1))
    return sdev, v + step, np.ldexp(scores + (scores_rest + y @ step), power)


def _inverse_gaps(d: Floats, others: Floats) -> Floats:
    """1/(d² − others²), or 0 where they are too close."""
    return 1 / np.where(np.abs(d - others) > _LEAST_GAP, d * d - others * others, np.inf)


def _product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """AB as a double and what remains, for rows of A and columns of B no longer than 1.

    The first product is exact on any BLAS, as its partial sums are multiples of 2⁻⁵² below 2
    (Ozaki, Ogita, Oishi and Rump 2012).
    """
    a_top, b_top = (a + _GRID) - _GRID, (b + _GRID) - _GRID
    return two_sum(a_top @ b_top, a_top @ (b - b_top) + (a - a_top) @ b)

"""Quadratic forms zᵀAz in the rows z = (1, x), for many matrices A at once, without R's bits.

A form is linear in the products zᵢzⱼ, and so is the matrix M = Σ zzᵀ of a set of m rows. So matrix
products fit many sets and measure every row from them. A row's leverage g = zᵀM⁻¹z gives its
squared distance (m − 1)(g − 1/m) from the set, and det M / m is the determinant of its scatter.
"""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.mcd.estimates import pairs


def with_ones(columns: Floats) -> Floats:
    """The columns of z, from those of x."""
    return np.concatenate([np.ones_like(columns[..., :1, :]), columns], axis=-2)


def products_of(z: Floats) -> Floats:
    """The products of every two columns."""
    return np.concatenate(
        [z[..., i, None, :] * z[..., : i + 1, :] for i in range(z.shape[-2])], axis=-2
    )


def fit_sums(sums: Floats, *, pivots_only: bool = False) -> tuple[Floats, Floats]:
    """From each row of sums of products: the weights of the leverage, and the pivots of M.

    Symmetric sweeps turn M's lower triangle into that of −M⁻¹. Free of R's order of operations,
    they take half the work of ``estimates.sweep``. With ``pivots_only``, the weights mean nothing.
    """
    k = math.isqrt(2 * sums.shape[1])
    first, second, places = pairs(k)
    triangle, pivots = sums.T.copy(), np.empty((k, len(sums)))
    rows = np.split(triangle, places[1:, 0])
    for j in range(k):
        column = triangle[places[j]]
        pivots[j], ratios = column[j], column / column[j]
        for i in range(j + 1 if pivots_only else 0, k):
            if i != j:
                rows[i] -= column[i] * ratios[: i + 1]
        ratios[j] = -1 / column[j]
        triangle[places[j]] = ratios
    triangle *= np.where(first == second, -1.0, -2.0)[:, None]
    return triangle.T, pivots.T

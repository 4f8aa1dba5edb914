"""Quadratic forms zᵀAz in the rows z = (1, x), for many matrices A at once, without R's bits.

A form is linear in the products zᵢzⱼ, and so is the matrix M = Σ zzᵀ of a set of m rows. So matrix
products fit many sets and measure every row from them. A row's leverage g = zᵀM⁻¹z gives its
squared distance (m − 1)(g − 1/m) from the set, and det M / m is the determinant of its scatter.
"""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.mcd.estimates import CELLS, pairs, sweep

#: NumPy's loops are slow over fewer matrices than this.
_FEWEST_SWEPT = 400


def with_ones(columns: Floats) -> Floats:
    """The columns of z, from those of x."""
    return np.concatenate([np.ones_like(columns[..., :1, :]), columns], axis=-2)


def products_of(z: Floats) -> Floats:
    """The products of every two columns."""
    return np.concatenate(
        [z[..., i, None, :] * z[..., : i + 1, :] for i in range(z.shape[-2])], axis=-2
    )


def weights_of(matrices: Floats) -> Floats:
    """For each matrix, the weights of the products in its form."""
    first, second, places = pairs(matrices.shape[1])
    entries = matrices.transpose(1, 2, 0)
    weights = (entries + entries.transpose(1, 0, 2))[first, second]
    weights[places.diagonal()] /= 2
    return weights.T


def fit_sums(sums: Floats, *, pivots_only: bool = False) -> tuple[Floats, Floats]:
    """From each row of sums of products: the weights of the leverage, and the pivots of M."""
    places = pairs(math.isqrt(2 * sums.shape[1]))[2]
    weights, pivots = np.empty(sums.shape[::-1]).T, np.empty((len(places), len(sums))).T
    for first in range(0, len(sums), step := max(CELLS // 2 // places.size, _FEWEST_SWEPT)):
        part = slice(first, first + step)
        moments = sums[part].T[places].transpose(2, 0, 1)
        inverses, pivots[part] = sweep(moments, pivots_only=pivots_only)
        if not pivots_only:
            weights[part] = weights_of(inverses)
    return weights, pivots

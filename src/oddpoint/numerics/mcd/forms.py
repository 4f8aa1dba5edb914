"""Quadratic forms zᵀAz in the rows z = (1, x), for many matrices A at once, without R's bits.

A form is linear in the products zᵢzⱼ, and so is the matrix M = Σ zzᵀ of a set of m rows. So matrix
products fit many sets and measure every row from them. A row's leverage g = zᵀM⁻¹z gives its
squared distance (m − 1)(g − 1/m) from the set, and det M / m is the determinant of its scatter.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.mcd.estimates import CELLS, blocks, pairs

#: NumPy's loops are slow over fewer matrices than this.
_FEWEST_SWEPT = 1000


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


def rough_distances(
    columns: Floats, centers: Floats, inverses: Floats
) -> Iterator[tuple[slice, Floats]]:
    """(x − m)ᵀA(x − m) for every row, from one block of the centres after another."""
    (p, n), count = columns.shape, len(centers)
    if count <= p:  # Too few to pay for the products.
        for part in blocks(count, columns.size):
            gaps = columns - centers[part, :, None]
            yield part, np.einsum("cin,cin->cn", inverses[part].copy() @ gaps, gaps)
        return
    m, a, forms = centers.T, inverses.transpose(1, 2, 0), np.empty((p + 1, p + 1, count))
    forms[1:, 1:], forms[1:, 0] = a, -(a * m).sum(axis=1)
    forms[0] = -(m[:, None] * forms[1:]).sum(axis=0)
    weights, products = weights_of(forms.transpose(2, 0, 1)), products_of(with_ones(columns))
    for part in blocks(count, n):
        yield part, weights[part] @ products


def fit_sums(sums: Floats, *, pivots_only: bool = False) -> tuple[Floats, Floats]:
    """From each row of sums of products: the weights of the leverage, and the pivots of M.

    Symmetric sweeps turn M's lower triangle into that of −M⁻¹. Free of R's order
    of operations, they take half the work of ``estimates.sweep``.
    """
    k = math.isqrt(2 * sums.shape[1])
    first, second, places = pairs(k)
    weights, pivots = np.empty(sums.shape[::-1]), np.empty((k, len(sums)))
    for start in range(0, len(sums), step := max(CELLS // len(first), _FEWEST_SWEPT)):
        part = slice(start, start + step)
        triangle = sums[part].T.copy()
        rows = np.split(triangle, places[1:, 0])
        for j in range(k):
            column = triangle[places[j]]
            pivots[j, part], ratios = column[j], column / column[j]
            for i in range(j + 1 if pivots_only else 0, k):
                if i != j:
                    rows[i] -= column[i] * ratios[: i + 1]
            ratios[j] = -1 / column[j]
            triangle[places[j]] = ratios
        np.multiply(triangle, np.where(first == second, -1.0, -2.0)[:, None], out=weights[:, part])
    return weights.T, pivots.T

"""Lower bounds on the squared distances from a group of queries to the rows under a tree's node.

A bound only decides what need not be measured, so it never reaches a result. It must not exceed
the squared distance as computed, rounding included.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import inline_kernel
from oddpoint.numerics.neighbours.kdtree import LEAF, STRIDE

Singles: TypeAlias = NDArray[np.float32]

#: Clipping brings no two rows further apart, and keeps single-precision squares finite.
_CLIP = 1e15
#: More than single precision can lose to underflow.
_UNDERFLOW = 1e-30


@inline_kernel
def bound_by_box(
    low: Floats, high: Floats, node: int, queries: Floats, group: int, bounds: Floats
) -> None:
    """Distances to the node's box. Summed in the rows' order, they round no higher than a row's."""
    for q in range(LEAF):
        bounds[q] = 0.0
    for j in range(low.shape[1]):
        lowest, highest = low[node, j], high[node, j]
        for q in range(LEAF):
            value = queries[group, j, q]
            nearest = lowest if value < lowest else value
            nearest = highest if nearest > highest else nearest
            bounds[q] += (value - nearest) * (value - nearest)


@inline_kernel
def sketch(
    leaves: Floats, leaf: int, queries: Floats, group: int, single: Singles, norms: Floats
) -> None:
    """A leaf in single precision, seen from the group's first query, and its squared norms.

    Rounding the values and their dot products moves ``|a|² + |b|² - 2 a·b`` by less than
    ``(p + 4) 2^-23 (|a|² + |b|²)``. The norms are shrunk by twice that share.
    """
    width = leaves.shape[1]
    for i in range(LEAF):
        norms[i] = 0.0
    for j in range(width):
        origin = queries[group, j, 0]
        for i in range(LEAF):
            value = leaves[leaf, j, i] - origin
            value = value if value < _CLIP else _CLIP
            value = value if value > -_CLIP else -_CLIP
            single[j, i] = value
            norms[i] += value * value
    for i in range(LEAF):
        norms[i] *= 1 - (width + 4) * 2.0**-22


@inline_kernel
def bound_by_sketch(
    rows: Singles,
    row_norms: Floats,
    queries: Singles,
    query_norms: Floats,
    dots: Singles,
    bounds: Floats,
) -> None:
    """Distances to the nearest row of a leaf, from dot products of their sketches.

    With many columns boxes exclude little, and this costs a fraction of measuring the rows.
    """
    for i in range(LEAF):
        for q in range(LEAF):
            dots[i, q] = 0.0
    for step in range(len(rows) // STRIDE):
        j = STRIDE * step
        for i in range(LEAF):
            r0, r1, r2, r3 = rows[j, i], rows[j + 1, i], rows[j + 2, i], rows[j + 3, i]
            for q in range(LEAF):
                dots[i, q] += (r0 * queries[j, q] + r1 * queries[j + 1, q]) + (
                    r2 * queries[j + 2, q] + r3 * queries[j + 3, q]
                )
    for q in range(LEAF):
        bounds[q] = np.inf
    for i in range(LEAF):
        norm = row_norms[i]
        for q in range(LEAF):
            partial = norm - 2.0 * float(dots[i, q])
            bounds[q] = partial if partial < bounds[q] else bounds[q]
    for q in range(LEAF):
        bounds[q] += query_norms[q] - _UNDERFLOW

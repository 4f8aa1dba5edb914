"""A k-d tree whose leaves are stored column by column, to be measured with vector instructions."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import inline_kernel, kernel

#: Rows in a leaf. Only the last leaf may have fewer.
LEAF = 32
#: Columns are measured this many at a time. Padding with zeros changes no sum.
STRIDE = 4
#: Knuth's multiplicative hash, which scatters pivots so that sorted input is no worst case.
_SCATTER = 2654435761


class Tree(NamedTuple):
    """Nodes are numbered depth first; one that spans leaves ``[a, b)`` splits at their middle."""

    leaves: Floats  # leaf by column by row; NaN fills the last leaf
    low: Floats  # node by column: the corners of the box around the node's rows
    high: Floats
    split_column: Ints
    order: Ints  # the input row at each place


@inline_kernel
def halve(node: int, first: int, last: int) -> tuple[int, int]:
    """The leaf where a node splits, and its right child. Its left child is ``node + 1``."""
    middle = (first + last) // 2
    return middle, node + 2 * (middle - first)


@kernel
def _partition(keys: Floats, order: Ints, start: int, stop: int, rank: int) -> None:
    """Rearrange a stretch of both arrays so that no key before ``rank`` exceeds one after it."""
    while start < rank < stop:
        pivot = keys[start + (order[rank] * _SCATTER) % (stop - start)]
        below = _move_to_front(keys, order, start, stop, pivot)
        if below > start and rank <= below:
            stop = below
        elif below > start:
            start = below
        else:
            start = _move_to_front(keys, order, start, stop, np.nextafter(pivot, np.inf))


@inline_kernel
def _move_to_front(keys: Floats, order: Ints, start: int, stop: int, limit: float) -> int:
    """Put the keys below ``limit`` first, without a branch to mispredict; return their end."""
    front = start
    for i in range(start, stop):
        key, row = keys[i], order[i]
        keys[i], order[i] = keys[front], order[front]
        keys[front], order[front] = key, row
        front += key < limit
    return front


@kernel
def build(x: Floats) -> Tree:
    """The tree over the rows of ``x``, each node split at the median of its widest column."""
    n, p = x.shape
    leaf_count, width = -(-n // LEAF), -(-p // STRIDE) * STRIDE
    leaves = np.zeros((leaf_count, width, LEAF))
    low, high = np.zeros((2 * leaf_count, width)), np.zeros((2 * leaf_count, width))
    split_column = np.zeros(2 * leaf_count, np.int64)
    order, keys = np.arange(n), np.empty(n)
    firsts, lasts = np.zeros(2 * leaf_count, np.int64), np.zeros(2 * leaf_count, np.int64)
    lasts[0] = leaf_count
    for node in range(2 * leaf_count - 1):
        first, last = firsts[node], lasts[node]
        start, stop = first * LEAF, min(last * LEAF, n)
        widest = 0
        for j in range(p):
            low[node, j] = high[node, j] = x[order[start], j]
        for i in range(start, stop):
            row = order[i]
            for j in range(p):
                low[node, j] = min(low[node, j], x[row, j])
                high[node, j] = max(high[node, j], x[row, j])
        for j in range(p):
            if high[node, j] - low[node, j] > high[node, widest] - low[node, widest]:
                widest = j
        if last - first == 1:
            for i in range(LEAF):
                for j in range(p):
                    leaves[first, j, i] = x[order[start + i], j] if start + i < n else np.nan
            continue
        for i in range(start, stop):
            keys[i] = x[order[i], widest]
        middle, right = halve(node, first, last)
        _partition(keys, order, start, stop, middle * LEAF)
        split_column[node] = widest
        firsts[node + 1], lasts[node + 1] = first, middle
        firsts[right], lasts[right] = middle, last
    return Tree(leaves, low, high, split_column, order)

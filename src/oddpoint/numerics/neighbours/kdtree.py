"""A k-d tree whose leaves are stored column by column, to be measured with vector instructions."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import inline_kernel, kernel
from oddpoint.numerics.order.hoare import find

#: Rows in a leaf. Only the last leaf may have fewer.
LEAF = 32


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
def build(x: Floats) -> Tree:
    """The tree over the rows of ``x``, each node split at the median of its widest column."""
    n, p = x.shape
    leaf_count = -(-n // LEAF)
    leaves = np.zeros((leaf_count, p, LEAF))
    low, high = np.zeros((2 * leaf_count, p)), np.zeros((2 * leaf_count, p))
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
        find(keys[:stop], start, middle * LEAF, order)
        split_column[node] = widest
        firsts[node + 1], lasts[node + 1] = first, middle
        firsts[right], lasts[right] = middle, last
    return Tree(leaves, low, high, split_column, order)

"""A k-d tree whose search keeps every tied neighbour.

Rows are stored in leaves of :data:`LEAF`, column by column, so that a whole leaf is measured with
vector instructions. A leaf of queries walks the tree together and shares what it loads.

Distances to rows and to boxes add their columns in the same order. Rounding is monotonic, so a box
never seems farther than a row inside it, and the search finds exactly what a full scan would.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.kernels import inline_kernel, kernel

Members: TypeAlias = NDArray[np.int32]
Squared = TypeVar("Squared", float, Floats)

LEAF = 32
#: Columns are measured this many at a time. Padding with zeros changes no sum.
_STRIDE = 4
_DEEPEST = 64
_EPSILON = 2.0**-52


class Tree(NamedTuple):
    """Nodes are numbered depth first; one that spans leaves ``[a, b)`` splits at their middle."""

    leaves: Floats  # leaf by column by row; NaN fills the last leaf
    low: Floats  # node by column: the corners of the box around the node's rows
    high: Floats
    split_column: Ints
    order: Ints  # the input row at each place


@inline_kernel
def tie_limit(squared: Squared) -> Squared:
    """The largest squared distance that ``dbscan::lof`` counts as tied with this one."""
    return squared + _EPSILON * squared


@inline_kernel
def _halve(node: int, first: int, last: int) -> tuple[int, int]:
    """The leaf where a node splits, and its right child. Its left child is ``node + 1``."""
    middle = (first + last) // 2
    return middle, node + 2 * (middle - first)


@kernel
def _partition(keys: Floats, order: Ints, start: int, stop: int, rank: int) -> None:
    """Rearrange a stretch of both arrays so that no key before ``rank`` exceeds one after it."""
    while start < rank < stop:
        pivot = keys[start + (order[rank] * 2654435761) % (stop - start)]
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
    leaf_count, width = -(-n // LEAF), -(-p // _STRIDE) * _STRIDE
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
        middle, right = _halve(node, first, last)
        _partition(keys, order, start, stop, middle * LEAF)
        split_column[node] = widest
        firsts[node + 1], lasts[node + 1] = first, middle
        firsts[right], lasts[right] = middle, last
    return Tree(leaves, low, high, split_column, order)


@inline_kernel
def _measure_leaf(
    leaves: Floats, leaf: int, queries: Floats, group: int, q: int, squared: Floats
) -> None:
    """Squared distances from one query to the rows of a leaf."""
    for i in range(LEAF):
        squared[i] = 0.0
    for step in range(leaves.shape[1] // _STRIDE):
        j = _STRIDE * step
        q0, q1 = queries[group, j, q], queries[group, j + 1, q]
        q2, q3 = queries[group, j + 2, q], queries[group, j + 3, q]
        for i in range(LEAF):
            d0, d1 = q0 - leaves[leaf, j, i], q1 - leaves[leaf, j + 1, i]
            d2, d3 = q2 - leaves[leaf, j + 2, i], q3 - leaves[leaf, j + 3, i]
            squared[i] = squared[i] + d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3


@inline_kernel
def _measure_box(
    low: Floats, high: Floats, node: int, queries: Floats, group: int, squared: Floats
) -> None:
    """Squared distances from each query of a group to the box of a node."""
    for q in range(LEAF):
        squared[q] = 0.0
    for j in range(low.shape[1]):
        lowest, highest = low[node, j], high[node, j]
        for q in range(LEAF):
            value = queries[group, j, q]
            nearest = lowest if value < lowest else value
            nearest = highest if nearest > highest else nearest
            squared[q] += (value - nearest) * (value - nearest)


@inline_kernel
def _tighten(
    found: Floats, members: Members, sizes: Ints, q: int, copies: Ints, count: int, work: Floats
) -> float:
    """A query's ``count``-th smallest squared distance so far. Candidates past it are dropped."""
    size = sizes[q]
    for i in range(size):
        work[0, i], work[1, i] = found[q, i], copies[np.uint64(members[q, i])]
    wanted = float(count)
    while True:
        a, b, c = work[0, 0], work[0, size // 2], work[0, size - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        below = within = 0
        for i in range(size):
            below += int(work[1, i]) * (work[0, i] < pivot)
            within += int(work[1, i]) * (work[0, i] <= pivot)
        if below < wanted <= within:
            break
        side = -1.0 if wanted <= below else 1.0
        wanted -= within * (side > 0)
        kept = 0
        for i in range(size):
            value = work[0, i]
            work[0, np.uint64(kept)], work[1, np.uint64(kept)] = value, work[1, i]
            kept += side * value > side * pivot
        size = kept
    limit, kept = tie_limit(pivot), 0
    for i in range(sizes[q]):
        value = found[q, i]
        found[q, np.uint64(kept)], members[q, np.uint64(kept)] = value, members[q, i]
        kept += value <= limit
    sizes[q] = kept
    return float(pivot)


@inline_kernel
def _collect(
    found: Floats, members: Members, sizes: Ints, q: int, squared: Floats, leaf: int, limit: float
) -> None:
    """Add the rows of a measured leaf that lie within ``limit`` to a query's candidates."""
    near = 0
    for i in range(LEAF):
        near += squared[i] <= limit
    if near:
        size = sizes[q]
        for i in range(LEAF):
            found[q, np.uint64(size)], members[q, np.uint64(size)] = squared[i], leaf * LEAF + i
            size += squared[i] <= limit
        sizes[q] = size


@inline_kernel
def _goes_left(tree: Tree, node: int, queries: Floats, group: int, q: int) -> bool:
    j = tree.split_column[node]
    return bool(queries[group, j, q] <= tree.high[node + 1, j])


@inline_kernel
def _home(tree: Tree, queries: Floats, group: int, q: int, count: int) -> tuple[int, int]:
    """A few leaves around a query that hold ``count`` rows, or else all the leaves."""
    node, first, last = 0, 0, len(tree.leaves)
    while last - first > 1:
        middle, right = _halve(node, first, last)
        if (
            min(middle * LEAF - first * LEAF, min(last * LEAF, len(tree.order)) - middle * LEAF)
            < count
        ):
            break
        if _goes_left(tree, node, queries, group, q):
            node, last = node + 1, middle
        else:
            node, first = right, middle
    return first, last


@kernel
def search(
    tree: Tree, copies: Ints, queries: Floats, start: int, stop: int, count: int, room: int
) -> tuple[Floats, Ints, Members, Floats]:
    """Neighbourhoods of the queries from ``start``, a multiple of :data:`LEAF`, to ``stop``.

    ``queries`` are the leaves of a tree, and row ``i`` of ``tree`` counts ``copies[i]`` times.
    Returns each query's distance to its ``count``-th nearest row and its number of members, then
    all members and their distances. It stops early at a group that ties in more than ``room``.
    """
    leaves, low, high = tree.leaves, tree.low, tree.high
    radius, totals = np.empty(stop - start), np.empty(stop - start, np.int64)
    all_members = np.empty((stop - start) * room, np.int32)
    distances = np.empty((stop - start) * room)
    width = 2 * room + 3 * LEAF
    found, members = np.empty((LEAF, width)), np.empty((LEAF, width), np.int32)
    sizes, due = np.empty(LEAF, np.int64), np.empty(LEAF, np.int64)
    limits, to_box, squared = np.empty(LEAF), np.empty(LEAF), np.empty(LEAF)
    work, stack = np.empty((2, width)), np.empty((_DEEPEST, 3), np.int64)
    done = filled = 0
    for group in range(start // LEAF, -(-stop // LEAF)):
        present = min(LEAF, stop - group * LEAF)
        for q in range(present):
            first, last = _home(tree, queries, group, q, count)
            sizes[q] = 0
            for leaf in range(first, last):
                _measure_leaf(leaves, leaf, queries, group, q, squared)
                _collect(found, members, sizes, q, squared, leaf, np.inf)
            limits[q] = tie_limit(_tighten(found, members, sizes, q, copies, count, work))
            sizes[q], due[q] = 0, 2 * count

        stack[0, 0], stack[0, 1], stack[0, 2] = 0, 0, len(leaves)
        depth, crowded = 1, False
        while depth and not crowded:
            depth -= 1
            node, first, last = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            _measure_box(low, high, node, queries, group, to_box)
            reached = 0
            for q in range(present):
                reached += to_box[q] <= limits[q]
            if reached and last - first > 1:
                middle, right = _halve(node, first, last)
                left_next = int(_goes_left(tree, node, queries, group, present // 2))
                at = depth + left_next
                stack[at, 0], stack[at, 1], stack[at, 2] = node + 1, first, middle
                at = depth + 1 - left_next
                stack[at, 0], stack[at, 1], stack[at, 2] = right, middle, last
                depth += 2
            elif reached:
                for q in range(present):
                    if to_box[q] <= limits[q]:
                        _measure_leaf(leaves, first, queries, group, q, squared)
                        _collect(found, members, sizes, q, squared, first, limits[q])
                        if sizes[q] >= due[q]:
                            kth = _tighten(found, members, sizes, q, copies, count, work)
                            limits[q], due[q] = tie_limit(kth), max(2 * count, 2 * sizes[q])
                            crowded |= sizes[q] > room
        if crowded:
            break

        for q in range(present):
            radius[done + q] = np.sqrt(_tighten(found, members, sizes, q, copies, count, work))
            crowded |= sizes[q] > room
        if crowded:
            break
        for q in range(present):
            totals[done + q] = sizes[q]
            for i in range(sizes[q]):
                all_members[filled + i], distances[filled + i] = members[q, i], np.sqrt(found[q, i])
            filled += sizes[q]
        done += present
    return radius[:done], totals[:done], all_members[:filled], distances[:filled]

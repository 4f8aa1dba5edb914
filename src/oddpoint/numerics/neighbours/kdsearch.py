"""Search a k-d tree for nearest neighbours, keeping every one that is tied.

The queries come in groups, the leaves of a tree of their own. A group walks the tree together and
shares what it loads. A row is skipped only on a bound that allows for rounding, so the search finds
exactly what the full scan in ``nearest``, which is the definition, would: in time near n log n
rather than n².

Indices are cast to unsigned in the hottest loops, which spares the test for a negative index.
"""

from __future__ import annotations

from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import inline_kernel, kernel
from oddpoint.numerics.neighbours.kdtree import LEAF, Tree, halve
from oddpoint.numerics.order.hoare import weighted_order_statistic

Members: TypeAlias = NDArray[np.int32]
Squared = TypeVar("Squared", float, Floats)

_DEEPEST = 64
_EPSILON = 2.0**-52


@inline_kernel
def tie_limit(squared: Squared) -> Squared:
    """The largest squared distance that ``dbscan::lof`` counts as tied with this one."""
    return squared + _EPSILON * squared


@inline_kernel
def _bound_by_box(
    low: Floats, high: Floats, node: int, queries: Floats, group: int, bounds: Floats
) -> None:
    """Squared distances to the node's box: never above those to its rows, even when rounded."""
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
def _measure_leaf(
    leaves: Floats, leaf: int, queries: Floats, group: int, q: int, squared: Floats
) -> None:
    """Squared distances from one query to the rows of a leaf."""
    for i in range(LEAF):
        squared[i] = 0.0
    for j in range(leaves.shape[1]):
        value = queries[group, j, q]
        for i in range(LEAF):
            squared[i] += (value - leaves[leaf, j, i]) * (value - leaves[leaf, j, i])


@inline_kernel
def _tighten(
    found: Floats,
    members: Members,
    sizes: Ints,
    q: int,
    copies: Ints,
    count: int,
    work: tuple[Floats, Ints],
) -> float:
    """A query's ``count``-th smallest squared distance so far. Candidates past it are dropped."""
    values, weights = work[0][: sizes[q]], work[1][: sizes[q]]
    for i in range(sizes[q]):
        values[i], weights[i] = found[q, i], copies[np.uint64(members[q, i])]
    kth = weighted_order_statistic(values, weights, count - 1)
    limit, kept = tie_limit(kth), 0
    for i in range(sizes[q]):
        value = found[q, i]
        found[q, np.uint64(kept)], members[q, np.uint64(kept)] = value, members[q, i]
        kept += value <= limit
    sizes[q] = kept
    return kth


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
    limits, bounds, squared = np.empty(LEAF), np.empty(LEAF), np.empty(LEAF)
    work, stack = (np.empty(width), np.empty(width, np.int64)), np.empty((_DEEPEST, 3), np.int64)
    done = filled = 0
    for group in range(start // LEAF, -(-stop // LEAF)):
        present = min(LEAF, stop - group * LEAF)
        for q in range(present):
            sizes[q], due[q], limits[q] = 0, count, np.inf

        # Every leaf within a query's limit, nearest side first; the limits shrink on the way.
        stack[0, 0], stack[0, 1], stack[0, 2] = 0, 0, len(leaves)
        depth, crowded = 1, False
        while depth and not crowded:
            depth -= 1
            node, first, last = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            _bound_by_box(low, high, node, queries, group, bounds)
            reached = 0
            for q in range(present):
                reached += bounds[q] <= limits[q]
            if reached and last - first > 1:
                middle, right = halve(node, first, last)
                j = tree.split_column[node]
                left_next = int(queries[group, j, present // 2] <= high[node + 1, j])
                at = depth + left_next
                stack[at, 0], stack[at, 1], stack[at, 2] = node + 1, first, middle
                at = depth + 1 - left_next
                stack[at, 0], stack[at, 1], stack[at, 2] = right, middle, last
                depth += 2
            elif reached:
                for q in range(present):
                    if bounds[q] <= limits[q]:
                        _measure_leaf(leaves, first, queries, group, q, squared)
                        size = sizes[q]
                        for i in range(LEAF):
                            found[q, np.uint64(size)] = squared[i]
                            members[q, np.uint64(size)] = first * LEAF + i
                            size += squared[i] <= limits[q]
                        sizes[q] = size
                        if sizes[q] >= due[q]:
                            kth = _tighten(found, members, sizes, q, copies, count, work)
                            limits[q], due[q] = tie_limit(kth), max(2 * count, 2 * sizes[q])
                            crowded |= sizes[q] > room

        for q in range(0 if crowded else present):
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
    return radius[:done], totals[:done], all_members[:filled].copy(), distances[:filled].copy()

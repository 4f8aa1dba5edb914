"""Nearest neighbours with ties, as ``dbscan::lof`` finds them in a matrix.

Squared distances are summed column by column, and a row is a neighbour if its squared distance is
within ``kdsearch.tie_limit`` of the k-th smallest. Equal rows are merged
first, so that a thousand copies cost what one does. Measuring every pair is the definition. A
sieve, or a compiled tree for many rows of few columns, finds the same neighbours sooner.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import is_compiled, select
from oddpoint.numerics.neighbours.kdsearch import Members, search, tie_limit
from oddpoint.numerics.neighbours.kdtree import LEAF, Tree, build
from oddpoint.numerics.neighbours.sieve import MOST_COLUMNS, Sieve
from oddpoint.numerics.ordered_sums import ordered_sum

#: Terms that are measured at once, and distances held by one step of a tree search.
_SCAN_CELLS, _SEARCH_CELLS = 1 << 17, 1 << 18
#: A sieve pays with this many rows for each neighbour. It takes this many queries at a time.
_ROWS_PER_NEIGHBOUR, _SIEVE_QUERIES = 12, 256
#: Seconds that it takes for a pair of rows, scaled down as a tree is slow to compile.
_PAIR_SECONDS = 2e-10
#: An odd multiplier with well-mixed bits: 2**64 over the golden ratio.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class DistinctRows:
    """The distinct rows of a table, in an order that does not depend on the table's."""

    values: Floats
    copies: Ints  # how often each occurs
    place: Ints  # where each row of the table went
    tree: Tree | None = None
    sieve: Sieve | None = None

    def __len__(self) -> int:
        return len(self.copies)

    @cached_property
    def by_column(self) -> Floats:
        """The values, laid out so that NumPy's inner loops run down the columns."""
        return np.asfortranarray(self.values)


@dataclass(frozen=True)
class Neighbourhoods:
    """The neighbours of consecutive queries, laid end to end."""

    queries: slice
    radius: Floats  # per query: the distance to its k-th nearest row
    sizes: Ints  # per query: its number of members
    members: Members
    distances: Floats


def arrange(
    x: Floats, count: int, queries: Floats | None = None
) -> tuple[DistinctRows, DistinctRows]:
    """``x`` and the queries (by default its own rows), ready for :func:`neighbourhoods`."""
    tables = [_distinct(table) for table in (x, queries) if table is not None]
    n, p = tables[0].values.shape
    # Each column doubles the rows that a tree needs to rule much out.
    suits_tree = p <= 8 or n >> p >= 32
    if suits_tree and is_compiled(select(search, n * len(tables[-1]) * _PAIR_SECONDS)):
        tables = [_in_tree(rows) for rows in tables]
    elif n >= _ROWS_PER_NEIGHBOUR * count and p <= MOST_COLUMNS:
        tables[0] = replace(tables[0], sieve=Sieve(tables[0].values, count))
    return tables[0], tables[-1]


def neighbourhoods(
    rows: DistinctRows, queries: DistinctRows, count: int, start: int, stop: int
) -> Iterator[Neighbourhoods]:
    """The ``count`` nearest rows, with ties, of the queries from ``start`` to ``stop``.

    They come in pieces of bounded size. ``start`` is a multiple of ``LEAF``.
    """
    if not 1 <= count <= len(rows.place):
        raise OddpointError(
            f"{len(rows.place)} rows cannot supply {count} neighbours; check `min_pts`."
        )
    room = 2 * min(count, len(rows)) + LEAF
    unsieved = start  # Up to here the sieve has failed.
    while start < stop:
        if rows.sieve and start >= unsieved:
            end = min(stop, start + _SIEVE_QUERIES)
            if (pairs := rows.sieve.candidates(queries.values[start:end], count)) is None:
                unsieved = end
                continue
            found = _nearest_of(rows, count, *_measure(rows, queries.values[start:end], *pairs))
        elif rows.tree is None or queries.tree is None:
            end = min(stop, start + max(1, _SCAN_CELLS // rows.values.size))
            squared = _squared_distances(queries.values[start:end, None], rows.by_column)
            found = _nearest_of(rows, count, squared, np.arange(len(rows)))
        else:
            end = min(stop, start + LEAF * max(1, _SEARCH_CELLS // (LEAF * room)))
            walk = select(search, math.inf)
            found = walk(rows.tree, rows.copies, queries.tree.leaves, start, end, count, room)
        reached = start + len(found[0])
        if reached > start:
            yield Neighbourhoods(slice(start, reached), *found)
        if reached < end:
            room = min(4 * room, len(rows))
        start = reached


def nearest(x: Floats, point: Floats, count: int) -> Ints:
    """Positions of the ``count`` rows nearest to one point, with ties, nearest first."""
    squared = _squared_distances(point, x)
    inside = np.flatnonzero(squared <= tie_limit(np.partition(squared, count - 1)[count - 1]))
    return inside[np.argsort(squared[inside], kind="stable")]


def _distinct(x: Floats) -> DistinctRows:
    """Sort by a hash and merge equal neighbours. A collision costs a merge, never a result."""
    if not np.isfinite(x).all():
        raise OddpointError("Neighbours need finite values; leave out the rows that have others.")
    x = np.add(x, 0.0, order="C")  # -0 becomes 0
    hashes = np.zeros(len(x), np.uint64)
    for bits in x.view(np.uint64).T:
        hashes ^= bits
        hashes ^= hashes >> np.uint64(32)
        hashes *= _MIXER
    order = np.argsort(hashes)
    x, hashes = x.take(order, axis=0), hashes[order]
    is_new = np.ones(len(x), bool)
    alike = np.flatnonzero(hashes[1:] == hashes[:-1])
    is_new[alike + 1] = (x.take(alike, axis=0) != x.take(alike + 1, axis=0)).any(axis=1)
    place = np.empty(len(x), np.int64)
    place[order] = np.cumsum(is_new) - 1
    return DistinctRows(x.compress(is_new, axis=0), np.bincount(place), place)


def _in_tree(rows: DistinctRows) -> DistinctRows:
    tree = select(build, math.inf)(rows.values)
    moved_to = np.empty_like(tree.order)
    moved_to[tree.order] = np.arange(len(rows))
    values = rows.values.take(tree.order, axis=0)
    return DistinctRows(values, rows.copies[tree.order], moved_to[rows.place], tree)


def _squared_distances(a: Floats, b: Floats) -> Floats:
    gaps = a - b
    return ordered_sum(np.multiply(gaps, gaps, out=gaps))


def _measure(
    rows: DistinctRows, queries: Floats, owners: Ints, members: Ints
) -> tuple[Floats, Ints]:
    """For each query a row of squared distances, filled up with NaN, and a row of members."""
    step = _SCAN_CELLS // queries.shape[1] + 1
    parts = [slice(first, first + step) for first in range(0, len(owners), step)]
    distances = [
        _squared_distances(queries.take(owners[part], 0), rows.values.take(members[part], 0))
        for part in parts
    ]
    sizes = np.bincount(owners)
    is_pair = np.arange(sizes.max()) < sizes[:, None]
    squared, among = np.full(is_pair.shape, np.nan), np.zeros(is_pair.shape, np.int64)
    squared[is_pair], among[is_pair] = np.concatenate(distances), members
    return squared, among


def _nearest_of(
    rows: DistinctRows, count: int, squared: Floats, among: Ints
) -> tuple[Floats, Ints, Members, Floats]:
    """What ``kdsearch.search`` returns, from each query's distances to the rows ``among``."""
    among = np.broadcast_to(among, squared.shape)
    if len(rows) == len(rows.place):
        kth = np.partition(squared, count - 1, axis=1)[:, count - 1]
    else:
        query = np.arange(len(squared))[:, np.newaxis]
        closest = np.argpartition(squared, min(count, len(rows)) - 1, axis=1)[:, :count]
        closest = closest[query, np.argsort(squared[query, closest], axis=1)]
        copies = rows.copies[among[query, closest]]
        rank = (np.cumsum(copies, axis=1) < count).sum(axis=1, keepdims=True)
        kth = squared[query, closest[query, rank]][:, 0]
    inside = np.divmod(np.flatnonzero(squared <= tie_limit(kth)[:, None]), squared.shape[1])
    members = among[inside].astype(np.int32)
    return np.sqrt(kth), np.bincount(inside[0]), members, np.sqrt(squared[inside])

"""Rule out, by matrix products, the rows that cannot be neighbours.

d² = |a|² + |b|² − 2a·b. With p columns, a precision u and e = (2p + 9)·u, rounding the values and
adding these terms in any order gives an estimate within e·(|a|² + |b|²) of d² (Higham 2002,
chapter 3). And |b|² ≤ 2|a|² + 2d². So if k rows have estimates up to L, each of the k nearest has
one well below L + 8e·(L + |a|²). Only rows past that limit are left out. The others are measured by
the definition, so the product decides no bit. Both sides leave out the query's |a|².

Single precision is twice as quick, but cannot tell rows apart in a cluster far from the centre.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddpoint.numerics.arrays import Floats, Ints

#: Up to this many columns, e is small enough for that argument.
MOST_COLUMNS = 50_000
#: Values are clipped to this many units, which moves no two rows apart, so that nothing overflows.
_FAR = 2.0**40
#: What underflows, here or in the definition, is less than this many squared units.
_UNDERFLOW, _SMALLEST_UNIT = 1e-30, 2.0**-400
#: Beyond the estimate of any row.
_NO_LIMIT = 2.0**120
#: The most rows in a bucket, and the fewest buckets in a tile: in all, and for each neighbour.
_DEPTH, _BUCKETS, _BUCKETS_PER_NEIGHBOUR = 16, 256, 4
#: The centre and the unit only decide how much is ruled out, so this many rows will do for them.
_SAMPLED = 255
_MOST_PAIRS = 1 << 23
#: u. That of doubles leaves room for the roundings in scaling the rows and in the definition.
_PRECISION = {np.float32: 2.0**-24, np.float64: 2.0**-50}
#: Doubles are the quicker once a query has so many candidates for each neighbour, and for each row.
_SPARE, _SHARE = 16, 1 / 64


class Sieve:
    """The rows in tiles that fit the processor's cache, and within those in buckets.

    A bucket's least estimate rules out all of its rows. There must be 4 rows for each neighbour.
    """

    def __init__(self, x: Floats, count: int, kind: Any = np.float32) -> None:
        self._x, self._count, self._kind = x, count, kind
        (n, p), sample, fewest = x.shape, x[:_SAMPLED], _BUCKETS_PER_NEIGHBOUR * count
        self._center = np.median(sample, axis=0)
        spread = float(np.median(np.abs(sample - self._center).max(axis=1)))
        self._unit, self._margin = max(spread, _SMALLEST_UNIT), 8 * (2 * p + 9) * _PRECISION[kind]
        self._rows, depth = n, min(n // fewest, _DEPTH)
        tiles = max(n // (depth * max(_BUCKETS, fewest)), 1)
        table = np.zeros((n + -n % (tiles * depth), p + 1), kind)
        scaled, squares = self._scaled(x)
        table[:n, :p], table[:n, p] = -2 * scaled, squares
        table[n:, p] = 2 * _NO_LIMIT
        self._tiles = table.reshape(tiles, depth, -1, p + 1).swapaxes(2, 3).copy()

    def candidates(self, queries: Floats, count: int) -> tuple[Ints, Ints] | None:
        """Pairs of a query and a row, in order of the queries; None if too few are ruled out."""
        if self._kind is np.float64:
            return self._sift(queries, count, _MOST_PAIRS)
        room = len(queries) * int(_SPARE * count + _SHARE * self._rows)
        found = self._sift(queries, count, min(room, _MOST_PAIRS))
        return found or self._in_doubles.candidates(queries, count)

    @cached_property
    def _in_doubles(self) -> Sieve:
        return Sieve(self._x, self._count, np.float64)

    def _sift(self, queries: Floats, count: int, room: int) -> tuple[Ints, Ints] | None:
        scaled, squares = self._scaled(queries)
        factors = np.column_stack([scaled, np.ones_like(squares)])
        tiles, depth, _, buckets = self._tiles.shape
        estimates = np.empty((depth, len(queries), buckets), self._kind)
        best, found = np.full_like(estimates[0], np.inf), []
        for seen, tile in enumerate(self._tiles, start=1):
            least = np.matmul(factors, tile, out=estimates).min(axis=0)
            np.minimum(best, least, out=best)
            if seen.bit_count() == 1 or seen == tiles:
                limits = self._limits(np.partition(best, count - 1)[:, count - 1], squares)
            cells = np.flatnonzero(least <= limits[:, None])
            owners, inside = cells // buckets, estimates.reshape(depth, -1).take(cells, axis=1)
            passing = np.flatnonzero(inside <= limits[owners])
            if (room := room - len(passing)) < 0:
                return None
            layer, cell = np.divmod(passing, len(cells))
            rows = ((seen - 1) * depth + layer) * buckets + cells[cell] % buckets
            found.append((owners[cell], rows, inside[layer, cell]))
        owners, rows, values = map(np.concatenate, zip(*found, strict=True))
        kept = values <= limits[owners]
        if len(queries) * np.bincount(owners[kept]).max() > _MOST_PAIRS:
            return None
        return np.divmod(np.sort((owners * self._rows + rows)[kept]), self._rows)

    def _limits(self, kth: NDArray[Any], squares: NDArray[Any]) -> NDArray[Any]:
        """A small limit shows that neither the query nor those k rows were clipped."""
        slack = self._margin * (kth + 2 * squares) + _UNDERFLOW
        is_small = kth + squares + slack < self._margin * _FAR * _FAR / 4
        return np.asarray(np.where(is_small, kth + slack, _NO_LIMIT), self._kind)

    def _scaled(self, x: Floats) -> tuple[NDArray[Any], NDArray[Any]]:
        """The rows about the centre, and their squared lengths."""
        scaled = np.clip((x - self._center) / self._unit, -_FAR, _FAR)
        squares = np.einsum("ij,ij->i", scaled, scaled)
        return scaled.astype(self._kind), squares.astype(self._kind)

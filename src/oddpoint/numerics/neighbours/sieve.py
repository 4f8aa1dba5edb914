"""Rule out, by matrix products in single precision, the rows that cannot be neighbours.

d² = |a|² + |b|² − 2a·b. With p columns and e = (2p + 9)·2⁻²⁴, rounding the values and adding these
terms in any order gives an estimate within e·(|a|² + |b|²) of d² (Higham 2002, chapter 3). And
|b|² ≤ 2|a|² + 2d². So if k rows have estimates up to L, each of the k nearest has one well below
L + 8e·(L + |a|²). Only rows past that limit are left out. The others are measured by the
definition, so the product decides no bit. A query's |a|² is left out of its estimates and limit.
"""

from __future__ import annotations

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


class Sieve:
    """The rows in tiles that fit the processor's cache, and within those in buckets.

    A bucket's least estimate rules out all of its rows. There must be 4 rows for each neighbour.
    """

    def __init__(self, x: Floats, count: int) -> None:
        (n, p), sample, fewest = x.shape, x[:_SAMPLED], _BUCKETS_PER_NEIGHBOUR * count
        self._center = np.median(sample, axis=0)
        spread = float(np.median(np.abs(sample - self._center).max(axis=1)))
        self._unit, self._margin = max(spread, _SMALLEST_UNIT), 8 * (2 * p + 9) * 2.0**-24
        self._rows, depth = n, min(n // fewest, _DEPTH)
        tiles = max(n // (depth * max(_BUCKETS, fewest)), 1)
        table = np.zeros((n + -n % (tiles * depth), p + 1), np.float32)
        scaled, squares = self._scaled(x)
        table[:n, :p], table[:n, p] = -2 * scaled, squares
        table[n:, p] = 2 * _NO_LIMIT
        self._tiles = table.reshape(tiles, depth, -1, p + 1).swapaxes(2, 3).copy()

    def candidates(self, queries: Floats, count: int) -> tuple[Ints, Ints] | None:
        """Pairs of a query and a row, in order of the queries; None if too few are ruled out."""
        scaled, squares = self._scaled(queries)
        factors = np.column_stack([scaled, np.ones_like(squares)])
        tiles, depth, _, buckets = self._tiles.shape
        estimates = np.empty((depth, len(queries), buckets), np.float32)
        best, found, room = np.full(estimates.shape[1:], np.inf, np.float32), [], _MOST_PAIRS
        for seen, tile in enumerate(self._tiles, start=1):
            least = np.matmul(factors, tile, out=estimates).min(axis=0)
            np.minimum(best, least, out=best)
            if seen.bit_count() == 1 or seen == tiles:
                limits = self._limits(np.partition(best, count - 1)[:, count - 1], squares)
            cells = np.flatnonzero(least <= limits[:, None])
            owners, inside = cells // buckets, estimates.reshape(depth, -1).take(cells, axis=1)
            layer, cell = np.divmod(np.flatnonzero(inside <= limits[owners]), len(cells))
            rows = ((seen - 1) * depth + layer) * buckets + cells[cell] % buckets
            found.append((owners[cell], rows, inside[layer, cell]))
            if (room := room - len(rows)) < 0:
                return None
        owners, rows, values = map(np.concatenate, zip(*found, strict=True))
        kept = values <= limits[owners]
        if len(queries) * np.bincount(owners[kept]).max() > _MOST_PAIRS:
            return None
        return np.divmod(np.sort((owners * self._rows + rows)[kept]), self._rows)

    def _limits(
        self, kth: NDArray[np.float32], squares: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """A small limit shows that neither the query nor those k rows were clipped."""
        slack = self._margin * (kth + 2 * squares) + _UNDERFLOW
        is_small = kth + squares + slack < self._margin * _FAR * _FAR / 4
        return np.where(is_small, kth + slack, np.float32(_NO_LIMIT))

    def _scaled(self, x: Floats) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The rows about the centre, and their squared lengths."""
        scaled = np.clip((x - self._center) / self._unit, -_FAR, _FAR)
        squares = np.einsum("ij,ij->i", scaled, scaled)
        return scaled.astype(np.float32), squares.astype(np.float32)

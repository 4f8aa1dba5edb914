"""Running 80-bit sums per group, to which blocks of rows are added in order.

An array of 80-bit numbers has the shape ``(3, groups, terms)``: the parts of an ``Extended``.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import is_compiled, select
from oddpoint.numerics.jit.simd import WIDTH, aligned_zeros, padded
from oddpoint.numerics.jit.threads import split_range
from oddpoint.numerics.moments.sum_arrays import add_groups
from oddpoint.numerics.moments.sum_kernels import VALUES, add_rows, divide_totals

#: Each call starts a pass that yields, in row order, a matrix and its rows' group codes (or None
#: for one group). Rows with a negative code or a value that is not finite are left out.
Blocks: TypeAlias = Callable[[], Iterable[tuple[Floats, Ints | None]]]
#: The first and the second column of each product.
ColumnPairs: TypeAlias = tuple[Ints, Ints]

#: Seconds to interpret a term and a division, and the additions that are worth starting a thread.
_TERM_SECONDS, _DIVISION_SECONDS = 1.2e-7, 6e-6
_ADDITIONS_PER_THREAD = 100_000


@dataclass(frozen=True)
class Sums:
    """Each group's count of rows ``n``, and its ``totals`` of a term about 80-bit ``means``.

    There is a total per column, or for products one per pair of columns. No method changes it.
    """

    term: int
    means: Floats
    pairs: ColumnPairs
    n: Ints
    totals: Floats

    @classmethod
    def about(cls, means: Floats, term: int, pairs: ColumnPairs | None = None) -> Sums:
        """Sums of ``term`` over no rows yet."""
        _, groups, p = means.shape
        pairs = pairs or (np.zeros(p, np.int64), np.arange(p, dtype=np.int64))
        n, totals = np.zeros(groups, np.int64), np.zeros((3, groups, len(pairs[0])))
        return cls(term, means, pairs, n, totals)

    @classmethod
    def of_values(cls, groups: int, p: int) -> Sums:
        """Plain sums of ``p`` columns, over no rows yet."""
        return cls.about(np.zeros((3, groups, p)), VALUES)

    def over(self, blocks: Blocks) -> Sums:
        """These sums after one pass."""
        sums = self
        for x, codes in blocks():
            sums = sums.add(x, codes)
        return sums

    def add(self, x: Floats, codes: Ints | None = None) -> Sums:
        """These sums with the next rows added. Threads share out the sums, never the rows."""
        (_, groups, p), codes = self.means.shape, row_codes(codes, len(x))
        if x.shape != (len(codes), p):
            raise ValueError(f"A block of {len(codes)} by {p} has shape {x.shape}.")
        totals = self.totals.copy()
        run = select(add_rows, len(x) * (totals.shape[2] + 3) * _TERM_SECONDS)
        if not is_compiled(run):
            with np.errstate(all="ignore"):
                counts = add_groups(x, codes, self.term, self.means, self.pairs, totals)
            return replace(self, n=self.n + counts, totals=totals)
        registers, places = _registers(self.pairs, p)
        means = self.means.take(np.arange(padded(p)), axis=2, mode="clip").reshape(3, -1)
        sums = np.zeros((3, groups, len(registers) * WIDTH))
        sums[..., places] = totals

        def add_share(start: int, stop: int) -> Ints:
            share = sums[..., start * WIDTH : stop * WIDTH]
            own, counts = aligned_zeros(*share.shape), aligned_zeros(groups).view(np.int64)
            own[:], state = share, (counts, own.reshape(3, -1), aligned_zeros(3, padded(p)))
            run(x, codes, self.term, means, registers[start:stop].ravel(), *state)
            share[:] = own
            return counts

        # Every thread finds all the deviations, so its share must outweigh those.
        size = len(registers)
        least = max(_ADDITIONS_PER_THREAD // (len(x) + 1), padded(p) // WIDTH)
        counts = split_range(add_share, size, least)[0]
        return replace(self, n=self.n + counts, totals=sums.take(places, axis=2))

    def divided(self, by: Ints | int, offsets: Floats | None = None) -> tuple[Floats, Floats]:
        """``offsets + totals / by`` as doubles and in 80 bits. A divisor below 1 gives NaN.

        ``by`` has a value for each group, or one for each total.
        """
        numbers, doubles = self.totals.copy(), np.empty(self.totals.shape[1:])
        counts = np.empty(doubles.shape, np.int64)
        counts.T[:] = np.transpose(by)
        added = np.empty((3, 0)) if offsets is None else offsets.reshape(3, -1).copy()
        run = select(divide_totals, doubles.size * _DIVISION_SECONDS)
        run(numbers.reshape(3, -1), counts.ravel(), added, doubles.ravel())
        return doubles, numbers


def _registers(pairs: ColumnPairs, p: int) -> tuple[Ints, Ints]:
    """The registers of ``add_rows`` that hold those pairs, and the place of each pair in them."""
    i, j = pairs
    starts, register = np.unique(i * padded(p) + j // WIDTH * WIDTH, return_inverse=True)
    registers = np.column_stack(np.divmod(starts, padded(p))).astype(np.int64)
    return registers, register * WIDTH + j % WIDTH


def row_codes(codes: Ints | None, rows: int) -> Ints:
    """Group codes for a kernel, taking no memory if there is only one group."""
    return np.broadcast_to(np.int64(0), rows) if codes is None else np.asarray(codes, np.int64)


def widen(doubles: Floats) -> Floats:
    """Doubles as an array of 80-bit numbers."""
    return np.stack([doubles, *np.zeros((2, *doubles.shape))])


def column_pairs(p: int) -> ColumnPairs:
    """The rows and the columns of a matrix's lower triangle."""
    i, j = np.nonzero(np.tri(p, dtype=bool))
    return i.astype(np.int64), j.astype(np.int64)

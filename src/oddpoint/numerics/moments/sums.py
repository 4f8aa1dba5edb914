"""Running 80-bit sums per group, to which blocks of rows are added in order.

An array of 80-bit numbers has the shape ``(3, groups, terms)``: the parts of an ``Extended``.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import is_compiled, select
from oddpoint.numerics.jit.simd import padded
from oddpoint.numerics.jit.threads import split_range
from oddpoint.numerics.moments.sum_arrays import add_groups, divide_all
from oddpoint.numerics.moments.sum_kernels import VALUES, add_rows, divide_totals

#: Each call starts a pass that yields, in row order, a matrix and its rows' group codes (or None
#: for one group). Rows with a negative code or a value that is not finite are left out.
Blocks: TypeAlias = Callable[[], Iterable[tuple[Floats, Ints | None]]]
#: The first and the second column of each product.
ColumnPairs: TypeAlias = tuple[Ints, Ints]

#: Seconds to interpret a term and a division, and the terms that are worth starting a thread.
_TERM_SECONDS, _DIVISION_SECONDS = 7e-8, 1e-7
#: Up to this many totals are interpreted more quickly one by one than as arrays.
_FEW_TOTALS = 12
_TERMS_PER_THREAD = 400_000
_ZERO = bytes(8)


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
        totals, (left, right) = self.totals.copy(), self.pairs
        run = select(add_rows, len(x) * (len(left) + 1) * _TERM_SECONDS)
        counts, work = np.empty(groups, np.int64), len(x) * len(left) // _TERMS_PER_THREAD

        def add_to_groups(start: int, stop: int) -> None:
            means, share = self.means[:, start:stop], totals[:, start:stop]
            run(x, codes, start, self.term, means, left, right, share, counts[start:stop])

        def add_to_pairs(start: int, stop: int) -> None:
            pairs = left[start:stop], right[start:stop]
            run(x, codes, 0, self.term, self.means, *pairs, totals[..., start:stop], counts)

        if not is_compiled(run):
            with np.errstate(all="ignore"):
                counts = add_groups(x, codes, self.term, self.means, self.pairs, totals)
        elif groups > len(left):
            split_range(add_to_groups, groups, groups // (work + 1))
        else:  # Every thread finds all the deviations, so its share must outweigh those.
            split_range(add_to_pairs, len(left), max(len(left) // (work + 1), padded(p)))
        return Sums(self.term, self.means, self.pairs, self.n + counts, totals)

    def divided(self, by: Ints | int, offsets: Floats | None = None) -> tuple[Floats, Floats]:
        """``offsets + totals / by`` as doubles and in 80 bits. A divisor below 1 gives NaN.

        ``by`` has a value for each group, or one for each total.
        """
        numbers, doubles = self.totals.copy(), np.empty(self.totals.shape[1:])
        counts = np.empty(doubles.shape, np.int64)
        counts.T[:] = np.asarray(by).T
        added = np.empty((3, 0)) if offsets is None else offsets.reshape(3, -1).copy()
        run = select(divide_totals, doubles.size * _DIVISION_SECONDS)
        if doubles.size > _FEW_TOTALS and not is_compiled(run):
            run = np.errstate(all="ignore")(divide_all)
        run(numbers.reshape(3, -1), counts.ravel(), added, doubles.ravel())
        return doubles, numbers


def row_codes(codes: Ints | None, rows: int) -> Ints:
    """Group codes for a kernel, taking no memory if there is only one group."""
    if codes is None:
        return np.ndarray(rows, np.int64, _ZERO, strides=(0,))
    return np.asarray(codes, np.int64)


def widen(doubles: Floats) -> Floats:
    """Doubles as an array of 80-bit numbers."""
    numbers = np.zeros((3, *doubles.shape))
    numbers[0] = doubles
    return numbers


@functools.lru_cache(4)
def column_pairs(p: int) -> ColumnPairs:
    """The rows and the columns of a matrix's lower triangle."""
    pairs = np.array(np.tril_indices(p), np.int64)
    pairs.setflags(write=False)
    return pairs[0], pairs[1]

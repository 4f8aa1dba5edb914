"""Passes over blocks of rows that give 80-bit sums per group, on as many threads as pay off.

Arrays of 80-bit numbers have shape ``(3, groups, terms)``: the three parts of an ``Extended``.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.kernels import is_compiled, select
from oddpoint.numerics.lanes import WIDTH, aligned_zeros, padded
from oddpoint.numerics.sum_kernels import PRODUCTS, add_extreme_rows, add_rows, divide_totals
from oddpoint.numerics.threads import split_range

#: Each call starts a pass that yields, in row order, a matrix and its rows' group codes (or None
#: for one group). Rows with a negative code or a value that is not finite are left out.
Blocks: TypeAlias = Callable[[], Iterable[tuple[Floats, Ints | None]]]

#: Seconds to interpret one term, and one operation with the full exponent range.
_TERM_SECONDS = 3e-6
_EXTENDED_SECONDS = 3e-6
#: Vector steps, and divisions, that are worth starting a thread for.
_STEPS_PER_THREAD = 60_000
_DIVISIONS_PER_THREAD = 10_000
#: From this many groups on, threads share out the groups rather than the columns.
_MANY_GROUPS = 16
_TILE_ROWS = 512


def row_codes(codes: Ints | None, rows: int) -> Ints:
    """Group codes for a kernel, taking no memory if there is only one group."""
    return np.broadcast_to(np.int64(0), rows) if codes is None else np.asarray(codes, np.int64)


def widen(doubles: Floats) -> Floats:
    """Doubles as an array of 80-bit numbers."""
    fraction, exponent = np.frexp(doubles)
    is_plain = np.abs(exponent) < 400
    numbers = np.zeros((3, *doubles.shape))
    numbers[0], numbers[2] = np.where(is_plain, doubles, fraction), np.where(is_plain, 0, exponent)
    return numbers


def column_pairs(p: int, first_column: int = 0) -> tuple[Ints, Ints]:
    """The columns ``(i, j)`` of each sum of products: j up to i, for i from ``first_column``."""
    i, j = np.nonzero(np.tri(p - first_column, p, first_column, dtype=bool))
    return i + first_column, np.ascontiguousarray(j)


def sum_terms(
    blocks: Blocks, term: int, centers: Floats, first_column: int = 0
) -> tuple[Ints, Floats]:
    """Each group's count of rows, and its sums of ``term`` about the 80-bit ``centers``.

    There is a sum per column, or one per pair of :func:`column_pairs`. It takes one pass, and a
    second for any sums that leave the range of a double.
    """
    _, groups, p = centers.shape
    left, right = column_pairs(p, first_column) if term == PRODUCTS else (np.arange(p),) * 2
    running = _RunningSums(term, centers, first_column)
    for x, codes in blocks():
        running.add(x, row_codes(codes, len(x)))
    totals = np.zeros((3, groups, len(left)))
    places = running.starts[left] + right if term == PRODUCTS else left
    totals[:2] = running.sums.take(places, axis=2).transpose(1, 0, 2)

    extreme = ~np.isfinite(totals[0] + totals[1])
    if extreme.any():
        totals[:, extreme] = 0
        wanted = extreme.ravel().astype(np.int64)
        for x, codes in blocks():
            run = select(add_extreme_rows, len(x) * (1 + wanted.sum() / groups) * 2e-5)
            flat_centers, flat_totals = centers.reshape(3, -1), totals.reshape(3, -1)
            run(x, row_codes(codes, len(x)), term, flat_centers, wanted, left, right, flat_totals)
    return running.counts, totals


def divide_sums(totals: Floats, counts: Ints, offsets: Floats | None = None) -> Floats:
    """Overwrite ``totals`` with ``offsets + totals / counts``, and return that as doubles.

    A count below 1 gives NaN.
    """
    _, groups, terms = totals.shape
    doubles = np.empty((groups, terms))
    if doubles.size:
        run = select(divide_totals, doubles.size * 2 * _EXTENDED_SECONDS)
        flat_offsets = np.empty((3, 0)) if offsets is None else offsets.reshape(3, -1)
        arguments = totals.reshape(3, -1), counts, flat_offsets, doubles.ravel()
        smallest = _DIVISIONS_PER_THREAD // terms if is_compiled(run) else groups
        split_range(lambda start, stop: run(*arguments, start, stop), groups, smallest)
    return doubles


class _RunningSums:
    """The state of one pass, in the layout that :func:`add_rows` describes."""

    def __init__(self, term: int, centers: Floats, first_column: int) -> None:
        _, self.groups, self.p = centers.shape
        self.term, self.first_column = term, first_column
        # The units that threads can share out: a column's products, or a register of columns.
        self.unit = 1 if term == PRODUCTS else WIDTH
        if term == PRODUCTS:
            lengths = [padded(i + 1) * (i >= first_column) for i in range(self.p)]
        else:
            lengths = [WIDTH] * (padded(self.p) // WIDTH)
        self.starts = np.cumsum([0, *lengths], dtype=np.int64)
        self.sums = aligned_zeros(self.groups, 2, int(self.starts[-1]))
        self.counts = np.zeros(self.groups, dtype=np.int64)
        self.centers = aligned_zeros(self.groups, 2, padded(self.p))
        self.centers[:, 0, : self.p] = np.where(centers[2] == 0, centers[0], np.nan)
        self.centers[:, 1, : self.p] = centers[1]

    def add(self, x: Floats, codes: Ints) -> None:
        """Add a block of rows."""
        p, steps = self.p, int(self.starts[-1]) // WIDTH
        if x.shape != (len(codes), p):
            raise ValueError(f"A block has shape {x.shape}, for {len(codes)} codes and p = {p}.")
        terms = p + (p * (p + 1) - self.first_column**2) // 2 * (self.term == PRODUCTS)
        run = select(add_rows, len(x) * terms * _TERM_SECONDS)
        share = _STEPS_PER_THREAD / max(len(x) * steps, 1) if is_compiled(run) else 1.0

        def add_part(groups: range, columns: range, sums: Floats, counts: Ints) -> None:
            bounds = groups.start, groups.stop, columns.start, columns.stop
            state = self.centers.ravel(), self.starts, sums.ravel(), counts
            scratch = aligned_zeros(2 * padded(p)), np.empty(_TILE_ROWS, dtype=np.int64)
            run(x, codes, self.term, *bounds, *state, *scratch)

        def add_groups(start: int, stop: int) -> None:
            add_part(range(start, stop), range(self.first_column, p), self.sums, self.counts)

        def add_columns(start: int, stop: int) -> Ints:
            # A private copy keeps the threads from fighting over cache lines.
            first, last = np.searchsorted(self.starts, [start * WIDTH, stop * WIDTH]).tolist()
            own = slice(self.starts[first], self.starts[last])
            sums, counts = (
                aligned_zeros(*self.sums.shape),
                aligned_zeros(self.groups).view(np.int64),
            )
            sums[..., own] = self.sums[..., own]
            columns = range(max(first * self.unit, self.first_column), min(last * self.unit, p))
            add_part(range(self.groups), columns, sums, counts)
            self.sums[..., own] = sums[..., own]
            return counts

        if self.groups >= _MANY_GROUPS:
            split_range(add_groups, self.groups, round(share * self.groups))
        else:
            self.counts += split_range(add_columns, steps, round(share * steps))[0]

"""Passes over blocks of rows that give 80-bit sums per group, on as many threads as pay off.

Arrays of 80-bit numbers have shape ``(3, groups, terms)``: the three parts of an ``Extended``.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import is_compiled, select
from oddpoint.numerics.jit.simd import WIDTH, aligned_zeros, padded
from oddpoint.numerics.jit.threads import split_range
from oddpoint.numerics.moments.narrow_sums import STRIP, add_narrow_rows
from oddpoint.numerics.moments.sum_kernels import VALUES, add_extreme_rows, add_rows, divide_totals
from oddpoint.numerics.moments.tiles import TILE_ROWS, tile_place

#: Each call starts a pass that yields, in row order, a matrix and its rows' group codes (or None
#: for one group). Rows with a negative code or a value that is not finite are left out.
Blocks: TypeAlias = Callable[[], Iterable[tuple[Floats, Ints | None]]]

#: Seconds to interpret one term, and one operation with the full exponent range.
_TERM_SECONDS = 1.5e-6
_EXTENDED_SECONDS = 3e-6
#: Vector steps, and divisions, that are worth starting a thread for.
_STEPS_PER_THREAD = 60_000
_DIVISIONS_PER_THREAD = 10_000
#: From this many groups on, threads share out the groups rather than the columns.
_MANY_GROUPS = 16
#: Up to this many sums and columns of one group, the lanes run down the rows.
_NARROW = 3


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


def column_pairs(p: int) -> tuple[Ints, Ints]:
    """The rows and the columns of a matrix's lower triangle."""
    i, j = np.tril_indices(p)
    return i.astype(np.int64), j.astype(np.int64)


def sum_terms(
    blocks: Blocks, term: int, centers: Floats, pairs: tuple[Ints, Ints] | None = None
) -> tuple[Ints, Floats]:
    """Each group's count of rows, and its sums of ``term`` about the 80-bit ``centers``.

    There is a sum per column, or for products one per pair of columns. It takes one pass, and a
    second for any sums that leave the range of a double.
    """
    _, groups, p = centers.shape
    left, right = pairs or (np.arange(p), np.arange(p))
    running = _RunningSums(term, centers, left, right)
    for x, codes in blocks():
        running.add(x, row_codes(codes, len(x)))
    totals = np.zeros((3, groups, len(left)))
    totals[:2] = running.sums.take(running.lanes, axis=2).transpose(1, 0, 2)

    extreme = ~(np.isfinite(totals[0]) & np.isfinite(totals[1]))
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

    def __init__(self, term: int, centers: Floats, left: Ints, right: Ints) -> None:
        _, self.groups, self.p = centers.shape
        self.term, self.terms, self.pairs = term, len(left), np.array([left, right])
        self.lanes = _assign_lanes(left, right)
        size = padded(int(self.lanes.max(initial=-1)) + 1)
        # A lane with no sum of its own repeats the one before.
        order = np.argsort(self.lanes)
        owners = order[np.searchsorted(self.lanes[order], np.arange(size), "right") - 1]
        self.places: tuple[Ints, Ints] = tile_place(left[owners]), tile_place(right[owners])
        self.sums = aligned_zeros(self.groups, 2, size)
        self.counts = np.zeros(self.groups, dtype=np.int64)
        self.centers = aligned_zeros(self.groups, 2, padded(self.p))
        if term != VALUES:
            self.centers[:, 0, : self.p] = np.where(centers[2] == 0, centers[0], np.nan)
            self.centers[:, 1, : self.p] = centers[1]

    def add(self, x: Floats, codes: Ints) -> None:
        """Add a block of rows."""
        if x.shape != (len(codes), self.p):
            raise ValueError(f"A block of {len(codes)} by {self.p} has shape {x.shape}.")
        if not self.groups:
            return
        seconds = (x.size + len(x) * self.terms) * _TERM_SECONDS
        is_one_group = codes.strides == (0,)
        if is_one_group and x.size and 0 < self.terms <= _NARROW and self.p <= _NARROW:
            if 0 <= codes[0] < self.groups:
                self._add_narrow(x, int(codes[0]), seconds)
            return
        registers = self.sums.shape[2] // WIDTH
        run = select(add_rows, seconds)
        share = _STEPS_PER_THREAD / max(len(x) * registers, 1) if is_compiled(run) else 1.0

        def add_part(bounds: tuple[int, int, int, int], sums: Floats, counts: Ints) -> None:
            state = self.centers.ravel(), sums.ravel()
            tile = aligned_zeros(tile_place(padded(self.p)))
            members = aligned_zeros(2 * TILE_ROWS).view(np.int64)
            run(x, codes, self.term, *bounds, *self.places, *state, counts, tile, members)

        def add_groups(start: int, stop: int) -> None:
            add_part((start, stop, 0, registers * WIDTH), self.sums, self.counts)

        def add_registers(start: int, stop: int) -> Ints:
            # A private copy keeps the threads from fighting over cache lines.
            own = slice(start * WIDTH, stop * WIDTH)
            sums = aligned_zeros(*self.sums.shape)
            counts = aligned_zeros(self.groups).view(np.int64)
            sums[..., own] = self.sums[..., own]
            add_part((0, self.groups, own.start, own.stop), sums, counts)
            self.sums[..., own] = sums[..., own]
            return counts

        if self.groups >= _MANY_GROUPS:
            split_range(add_groups, self.groups, round(max(share, is_one_group) * self.groups))
        else:
            self.counts += split_range(add_registers, registers, round(share * registers))[0]

    def _add_narrow(self, x: Floats, group: int, seconds: float) -> None:
        dropped, strips = aligned_zeros(WIDTH), aligned_zeros((self.p + 2) * STRIP)
        state = self.centers[group].ravel(), self.sums[group].ravel(), dropped, strips
        left, right = self.pairs
        select(add_narrow_rows, seconds)(x, self.term, left, right, *state)
        self.counts[group] += len(x) - int(dropped.sum())


def _assign_lanes(left: Ints, right: Ints) -> Ints:
    """A lane for each sum, so that each register draws its left and its right columns from one."""
    blocks = left // WIDTH * (right.max(initial=0) + 1) + right // WIDTH
    sizes = np.bincount(blocks)
    gaps = -sizes % WIDTH
    lanes = np.empty_like(left)
    lanes[np.argsort(blocks, kind="stable")] = np.arange(len(left))
    return lanes + (gaps.cumsum() - gaps)[blocks]  # type: ignore[no-any-return]

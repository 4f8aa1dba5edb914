"""The 80-bit running sum: a term per row, added in row order to a sum for the row's group.

:func:`plain_term` is the definition of the terms, and ``extended.add`` that of adding them.
:func:`add_rows` first tries the fast forms of ``quick`` on a register of sums, and follows the
definition whenever those are in doubt. A sum cannot be split without changing its rounding, so a
register holds the sums of neighbouring columns.

The fast forms make the covariance of 1e6 × 10 values 30 times as fast.

A table of 80-bit numbers has a row for each of the three parts of an ``Extended``.
"""

from __future__ import annotations

import math
import sys

from oddpoint.numerics.arrays import Buffer, Codes, IntBuffer, Rows, Table
from oddpoint.numerics.jit.kernels import inline_kernel, kernel, typed_kernel
from oddpoint.numerics.jit.simd import (
    WIDTH,
    broadcast,
    every,
    gather,
    load,
    register_size,
    store,
    where,
)
from oddpoint.numerics.moments import quick
from oddpoint.numerics.moments.double_double import two_sum
from oddpoint.numerics.moments.extended import (
    Extended,
    add,
    divide_by_count,
    extend,
    from_parts,
    multiply,
    subtract,
    to_double,
)

VALUES, RESIDUALS, SQUARES, PRODUCTS = range(4)
#: Rows that are worked on together, in the first-level cache.
BATCH = 32
_LARGEST = sys.float_info.max


@kernel
def plain_term(term: int, x: float, x_mean: Extended, y: float, y_mean: Extended) -> Extended:
    """What a row adds to Σy, Σ(y − m), Σ(y − m)² or Σ(x − m)(y − m)."""
    if term == VALUES:
        return extend(y)
    if term == RESIDUALS:
        return subtract(extend(y), y_mean)
    if term == SQUARES:  # R's `scale` squares in double precision.
        deviation = y - to_double(y_mean)
        return extend(deviation * deviation)
    return multiply(subtract(extend(x), x_mean), subtract(extend(y), y_mean))


@typed_kernel
def add_rows(
    x: Rows,
    codes: Codes,
    term: int,
    means: Table,
    registers: IntBuffer,
    counts: IntBuffer,
    sums: Table,
    batch: Table,
    groups: IntBuffer,
) -> None:
    """Add the terms of the finite rows that have a group to ``sums``, and count those rows.

    ``registers`` lists three numbers for each of a group's registers of sums: it pairs column i
    with the columns from ``first`` to ``stop``. ``batch`` and ``groups`` are scratch space, and
    each group has as many ``means`` as ``batch`` has columns.
    """
    values, highs, lows = batch[:BATCH], batch[BATCH : 2 * BATCH], batch[2 * BATCH :]
    terms, size = values if term == VALUES else highs, len(registers) // 3
    for start in range(0, len(x), BATCH):
        rows = _take_batch(x, codes, start, counts, values, groups)
        if term != VALUES:
            _find_deviations(term, means, rows, x.shape[1], values, groups, highs, lows)
        for r in range(size):
            i, first, stop = registers[3 * r], registers[3 * r + 1], registers[3 * r + 2]
            for j in range(first, stop, register_size()):
                row = 0
                while row < rows:
                    # The fast forms, for as long as the group is the same and they are sure.
                    group = groups[row]
                    k = (group * size + r) * WIDTH + j - first
                    total, total_low = load(sums, 0, k), load(sums, 1, k)
                    is_sure = every(load(sums, 2, k) == 0.0)
                    while is_sure and row < rows and groups[row] == group:
                        high, low = load(terms, row, j), load(lows, row, j)
                        if term == PRODUCTS:
                            other, other_low = broadcast(highs, row, i), broadcast(lows, row, i)
                            high, low = quick.multiply(other, other_low, high, low)
                        high, low, is_sure = quick.add(total, total_low, high, low)
                        if is_sure:
                            total, total_low, row = high, low, row + 1
                    store(sums, 0, k, total)
                    store(sums, 1, k, total_low)
                    if is_sure:
                        continue
                    # The definition, for one row.
                    own = group * batch.shape[1]
                    for s in range(register_size()):
                        x_mean, y_mean = read(means, own + i), read(means, own + j + s)
                        value = plain_term(term, values[row, i], x_mean, values[row, j + s], y_mean)
                        _write(sums, k + s, add(read(sums, k + s), value))
                    row += 1


@inline_kernel
def _take_batch(
    x: Rows, codes: Codes, start: int, counts: IntBuffer, values: Table, groups: IntBuffer
) -> int:
    """Copy those of the next rows that are to be added, note their groups, and count them."""
    rows = 0
    for row in range(start, min(start + BATCH, len(x))):
        group, is_finite = int(codes[row]), True
        for j in range(0, x.shape[1], register_size()):
            cells = gather(x, row, j)
            store(values, rows, j, cells)
            is_finite &= every(abs(cells) <= _LARGEST)
        if is_finite and 0 <= group < len(counts):
            groups[rows] = group
            counts[group] += 1
            rows += 1
    return rows


@inline_kernel
def _find_deviations(
    term: int,
    means: Table,
    rows: int,
    p: int,
    values: Table,
    groups: IntBuffer,
    highs: Table,
    lows: Table,
) -> None:
    """The batch's x − m, or its square, as double-doubles; NaN where ``quick`` is in doubt."""
    for j in range(0, p, register_size()):
        for row in range(rows):
            k = groups[row] * values.shape[1] + j
            mean = where(load(means, 2, k) == 0.0, load(means, 0, k), math.nan)
            if term == SQUARES:
                deviation = load(values, row, j) - mean
                store(highs, row, j, deviation * deviation)
            else:
                high, low = quick.deviation(load(values, row, j), mean, load(means, 1, k))
                store(highs, row, j, high)
                store(lows, row, j, low)


@typed_kernel
def divide_totals(totals: Table, counts: IntBuffer, offsets: Table, doubles: Buffer) -> None:
    """Turn each total into ``offset + total / count``, in place and as a double."""
    for place in range(len(doubles)):
        quotient = divide_by_count(read(totals, place), int(counts[place]))
        value = add(read(offsets, place), quotient) if offsets.size else quotient
        _write(totals, place, value)
        doubles[place] = to_double(value)


@inline_kernel
def read(numbers: Table, place: int) -> Extended:
    """The number at ``place``, which ``quick.add`` may have left with a drifted low part."""
    high, low, exponent = float(numbers[0, place]), float(numbers[1, place]), int(numbers[2, place])
    if low != 0:
        high, low = two_sum(high, low)
    return from_parts(high, low, exponent)


@inline_kernel
def _write(numbers: Table, place: int, value: Extended) -> None:
    numbers[0, place], numbers[1, place], numbers[2, place] = value

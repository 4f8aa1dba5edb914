"""The 80-bit running sum: a term per row, added in row order to a sum for the row's group.

:func:`plain_term` is the definition of the terms, and ``extended.add`` that of adding them.
:func:`add_rows` first tries the fast forms of ``quick`` on a register of sums, and follows the
definition whenever those are in doubt. A sum cannot be split without changing its rounding, so a
register holds the sums of neighbouring columns.

It makes the covariance of 1e6 × 10 values 30 times as fast as compiling the definition does.

A table of 80-bit numbers has a row for each of the three parts of an ``Extended``.
"""

from __future__ import annotations

import math
import sys

import numpy as np

from oddpoint.numerics.arrays import Buffer, Codes, IntBuffer, Rows, Stack, Table, Totals
from oddpoint.numerics.jit.kernels import inline_kernel, kernel, typed_kernel
from oddpoint.numerics.jit.simd import WIDTH, broadcast, every, gather, load, padded, store, where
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
    first: int,
    term: int,
    means: Stack,
    left: Codes,
    right: Codes,
    totals: Totals,
    counts: IntBuffer,
) -> None:
    """Add the terms of the finite rows that have a group to ``totals``, and count those rows.

    The groups are those from ``first`` on, and total k is of the columns ``left[k]`` and
    ``right[k]``. This runs compiled only.
    """
    groups, p = len(counts), x.shape[1]
    # A register pairs one column with up to WIDTH neighbours, and each total has a place in one.
    registers, places, size = np.empty((len(left), 2), np.int64), np.empty(len(left), np.int64), 0
    for k in range(len(left)):
        i, j = left[k], right[k] // WIDTH * WIDTH
        if size == 0 or registers[size - 1, 0] != i or registers[size - 1, 1] != j:
            registers[size, 0], registers[size, 1] = i, j
            size += 1
        places[k] = size - 1
    # The three parts of each group's means, and of each register, lie together in memory.
    centers, sums = np.empty((3 * groups, padded(p))), np.zeros((3 * groups * size, WIDTH))
    for group in range(groups):
        for part in range(3):
            for j in range(padded(p)):
                centers[3 * group + part, j] = means[part, group, min(j, p - 1)]
            for k, place in enumerate(places):
                sums[3 * (group * size + place) + part, right[k] % WIDTH] = totals[part, group, k]

    work, seen = np.empty((3, padded(p))), np.zeros(groups, np.int64)
    for row in range(len(x)):
        group = codes[row] - first
        if not (0 <= group < groups and _take_row(x, row, term, centers, 3 * group, work)):
            continue
        seen[group] += 1
        for r in range(size):
            i, j, k = registers[r, 0], registers[r, 1], 3 * (group * size + r)
            high, low = load(work, 1, j), load(work, 2, j)
            if term == PRODUCTS:
                high, low = quick.multiply(broadcast(work, 1, i), broadcast(work, 2, i), high, low)
            high, low, is_sure = quick.add(load(sums, k, 0), load(sums, k + 1, 0), high, low)
            if is_sure and every(load(sums, k + 2, 0) == 0.0):
                store(sums, k, 0, high)
                store(sums, k + 1, 0, low)
                continue
            own, register = centers[3 * group :], sums[k:]
            for s in range(WIDTH):
                value = plain_term(term, work[0, i], read(own, i), work[0, j + s], read(own, j + s))
                _write(register, s, add(read(register, s), value))

    for group in range(groups):
        counts[group] = seen[group]
        for part in range(3):
            for k, place in enumerate(places):
                totals[part, group, k] = sums[3 * (group * size + place) + part, right[k] % WIDTH]


@inline_kernel
def _take_row(x: Rows, row: int, term: int, means: Table, own: int, work: Table) -> bool:
    """Whether the row is finite. ``work`` gets its values, and both parts of x, x − m or (x − m)².

    Those are NaN where they are in doubt.
    """
    is_finite = True
    for j in range(0, x.shape[1], WIDTH):
        high = values = gather(x, row, j)
        is_finite &= every(abs(values) <= _LARGEST)
        low = values - values
        if term != VALUES:
            mean = where(load(means, own + 2, j) == 0.0, load(means, own, j), math.nan)
            if term == SQUARES:
                high = (values - mean) * (values - mean)
            else:
                high, low = quick.deviation(values, mean, load(means, own + 1, j))
        store(work, 0, j, values)
        store(work, 1, j, high)
        store(work, 2, j, low)
    return is_finite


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

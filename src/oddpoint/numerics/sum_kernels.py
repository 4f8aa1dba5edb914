"""The loops that add up a term per group and column, or pair of columns, row after row as R does.

A sum cannot be split without changing its rounding, so the lanes run across columns.
"""

from __future__ import annotations

import math

from oddpoint.numerics.arrays import Buffer, Codes, IntBuffer, Rows, Table
from oddpoint.numerics.extended import (
    Extended,
    add,
    divide_by_count,
    extend,
    from_parts,
    multiply,
    subtract,
    to_double,
)
from oddpoint.numerics.kernels import inline_kernel, typed_kernel
from oddpoint.numerics.lanes import (
    Lanes,
    cell,
    every,
    lane_count,
    load,
    load_across,
    spread,
    store,
    where,
)
from oddpoint.numerics.pairs import SMALLEST_FACTOR, two_sum
from oddpoint.numerics.quick import DOUBLE_FITS, PAIR_FITS, accumulate, deviation, product

#: The terms: x; x - center; the square of that in double; and its products in 80 bits.
VALUES, RESIDUALS, SQUARES, PRODUCTS = range(4)


@typed_kernel
def add_rows(
    x: Rows,
    codes: Codes,
    term: int,
    first_group: int,
    last_group: int,
    first_column: int,
    last_column: int,
    centers: Buffer,
    starts: IntBuffer,
    sums: Buffer,
    counts: IntBuffer,
    deviations: Buffer,
    chosen: IntBuffer,
) -> None:
    """Add the terms of the finite rows of a range of groups, for a range of columns.

    A group's part of ``sums`` holds ``starts[-1]`` high parts and then as many low parts, and
    the products of column i with columns 0 to i begin at ``starts[i]``. ``centers`` and
    ``deviations`` hold high and low parts likewise. A sum that leaves a double's range is NaN.
    """
    p, step = x.shape[1], lane_count()
    width, size = len(deviations) // 2, int(starts[-1])
    zero = spread(0.0)
    for tile in range(0, len(x), len(chosen)):
        # Choosing without a branch spares a misprediction per row when groups are shuffled.
        kept = 0
        for row in range(tile, min(tile + len(chosen), len(x))):
            chosen[kept] = row
            kept += (first_group <= int(codes[row])) & (int(codes[row]) < last_group)
        for position in range(kept):
            row = int(chosen[position])
            group = int(codes[row])
            probe = zero
            for j in range(0, p, step):
                values = load_across(x, row, j)
                store(deviations, j, values)
                probe = probe + (values - values)
            if not every(probe == 0.0):
                continue
            counts[group] += 1
            center, total = 2 * width * group, 2 * size * group
            if term == VALUES:
                for j in range(first_column, last_column, step):
                    _add_at(sums, total + j, size, load(deviations, j), zero, DOUBLE_FITS)
            elif term == SQUARES:
                for j in range(first_column, last_column, step):
                    high = load(deviations, j) - load(centers, center + j)
                    _add_at(sums, total + j, size, high * high, zero, DOUBLE_FITS)
            elif term == RESIDUALS:
                for j in range(first_column, last_column, step):
                    mean, mean_low = load(centers, center + j), load(centers, center + width + j)
                    high, low = deviation(load(deviations, j), mean, mean_low)
                    _add_at(sums, total + j, size, high, low, PAIR_FITS)
            else:
                for j in range(0, last_column, step):
                    mean, mean_low = load(centers, center + j), load(centers, center + width + j)
                    high, low = deviation(load(deviations, j), mean, mean_low)
                    is_safe = (abs(high) >= SMALLEST_FACTOR) | (high == 0.0)
                    store(deviations, j, where(is_safe, high, math.nan))
                    store(deviations, width + j, low)
                for j in range(0, last_column, step):
                    b, b_low = load(deviations, j), load(deviations, width + j)
                    for i in range(max(j, first_column), last_column):
                        a, a_low = spread(cell(deviations, i)), spread(cell(deviations, width + i))
                        high, low = product(a, a_low, b, b_low)
                        _add_at(sums, total + int(starts[i]) + j, size, high, low, PAIR_FITS)


@inline_kernel
def _add_at(sums: Buffer, place: int, size: int, high: Lanes, low: Lanes, fits: float) -> None:
    high, low = accumulate(load(sums, place), load(sums, place + size), high, low, fits)
    store(sums, place, high)
    store(sums, place + size, low)


@typed_kernel
def add_extreme_rows(
    x: Rows,
    codes: Codes,
    term: int,
    centers: Table,
    wanted: IntBuffer,
    left: IntBuffer,
    right: IntBuffer,
    totals: Table,
) -> None:
    """The same sums with the full exponent range, one number at a time, where they are wanted.

    Sum k of a group is of the columns ``left[k]`` and ``right[k]``.
    """
    p, terms = x.shape[1], len(left)
    for row in range(len(x)):
        group = int(codes[row])
        is_kept = 0 <= group * terms < len(wanted)
        for j in range(p):
            is_kept &= math.isfinite(x[row, j])
        for k in range(terms if is_kept else 0):
            place = group * terms + k
            if not wanted[place]:
                continue
            i, j = left[k], right[k]
            if term == SQUARES:
                difference = x[row, i] - to_double(_read(centers, group * p + i))
                value = extend(difference * difference)
            else:
                value = subtract(extend(x[row, i]), _read(centers, group * p + i))
            if term == PRODUCTS:
                value = multiply(value, subtract(extend(x[row, j]), _read(centers, group * p + j)))
            totals[0, place], totals[1, place], totals[2, place] = add(_read(totals, place), value)


@typed_kernel
def divide_totals(
    totals: Table, counts: IntBuffer, offsets: Table, doubles: Buffer, start: int, stop: int
) -> None:
    """Turn a range of totals into ``offset + total / count``, in place and as doubles."""
    terms = len(doubles) // len(counts)
    for group in range(start, stop):
        for place in range(group * terms, (group + 1) * terms):
            high, low, exponent = _read(totals, place)
            if low != 0:
                high, low = two_sum(high, low)
            value = divide_by_count(from_parts(high, low, exponent), int(counts[group]))
            if offsets.size:
                value = add(_read(offsets, place), value)
            totals[0, place], totals[1, place], totals[2, place] = value
            doubles[place] = to_double(value)


@inline_kernel
def _read(numbers: Table, place: int) -> Extended:
    return float(numbers[0, place]), float(numbers[1, place]), int(numbers[2, place])

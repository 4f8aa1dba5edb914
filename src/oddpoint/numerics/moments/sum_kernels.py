"""The loops that add up a term per group and column, or pair of columns, row after row as R does.

A sum cannot be split without changing its rounding, so the lanes run across columns.
"""

from __future__ import annotations

import math

from oddpoint.numerics.arrays import Buffer, Codes, IntBuffer, Rows, Table
from oddpoint.numerics.jit.kernels import inline_kernel, typed_kernel
from oddpoint.numerics.jit.simd import (
    WIDTH,
    lane_count,
    load,
    pick,
    picks,
    spread,
    store,
)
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
from oddpoint.numerics.moments.quick import DOUBLE_FITS, PAIR_FITS, accumulate, deviation, product
from oddpoint.numerics.moments.runs import add_run_across
from oddpoint.numerics.moments.tiles import ROW, TILE_ROWS, add_tile, center_column, fill_tile

#: The terms: x; x - center; the square of that in double; and its products in 80 bits.
VALUES, RESIDUALS, SQUARES, PRODUCTS = range(4)


@typed_kernel
def add_rows(
    x: Rows,
    codes: Codes,
    term: int,
    first_group: int,
    last_group: int,
    first: int,
    last: int,
    left: IntBuffer,
    right: IntBuffer,
    centers: Buffer,
    sums: Buffer,
    counts: IntBuffer,
    tile: Buffer,
    members: IntBuffer,
) -> None:
    """Add the terms of the finite rows of a range of groups to a range of their sums.

    Sum k is of the columns whose places in a tile are ``left[k]`` and ``right[k]``; a repeat only
    fills a lane. ``sums`` and ``centers`` hold each group's high parts and then its low parts. A
    sum that leaves a double's range becomes NaN.
    """
    p, step, size = x.shape[1], lane_count(), len(left)
    width = len(centers) // (2 * len(counts))
    zero = spread(0.0)
    for start in range(0, len(x), TILE_ROWS):
        rows = fill_tile(tile, members, x, codes, start, first_group, last_group)
        if rows == 0:
            continue
        group, mixture = int(members[0]), 0
        for row in range(rows):
            mixture |= int(members[row]) ^ group
        if mixture:
            for row in range(rows):
                counts[members[row]] += 1
        else:
            counts[group] += rows

        if term == PRODUCTS:
            for j in range(0, p, step):
                center_column(tile, j, rows, members, centers, width)
        for k in range(first, last, step):
            if k % WIDTH and left[k] == left[k - 1] and right[k] == right[k - 1]:
                continue
            place, a, b = 2 * size * group + k, picks(left, k), picks(right, k)
            total, total_low = load(sums, place), load(sums, place + size)
            column, is_done = int(left[k]), False
            if term == PRODUCTS and not mixture:
                total, total_low, is_done = add_tile(total, total_low, tile, rows, left, right, k)
            elif term == VALUES and not mixture:
                total, total_low, is_done = add_run_across(
                    total, total_low, tile, column, rows, ROW
                )
            for row in range(0 if is_done else rows):
                offset, center = row * ROW, 2 * width * int(members[row]) + k
                if mixture:
                    store(sums, place, total)
                    store(sums, place + size, total_low)
                    place = 2 * size * int(members[row]) + k
                    total, total_low = load(sums, place), load(sums, place + size)
                if term == PRODUCTS:
                    a_high, a_low = pick(tile, offset, a), pick(tile, offset + WIDTH, a)
                    b_high, b_low = pick(tile, offset, b), pick(tile, offset + WIDTH, b)
                    high, low = product(a_high, a_low, b_high, b_low)
                    total, total_low = accumulate(total, total_low, high, low, PAIR_FITS)
                elif term == RESIDUALS:
                    mean, mean_low = load(centers, center), load(centers, center + width)
                    high, low = deviation(load(tile, offset + column), mean, mean_low)
                    total, total_low = accumulate(total, total_low, high, low, PAIR_FITS)
                else:
                    high = load(tile, offset + column)
                    if term == SQUARES:
                        high = high - load(centers, center)
                        high = high * high
                    total, total_low = accumulate(total, total_low, high, -zero, DOUBLE_FITS)
            store(sums, place, total)
            store(sums, place + size, total_low)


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

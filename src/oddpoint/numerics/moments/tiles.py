"""A tile: a few rows copied out of a matrix, and the fastest way to add up their products.

For each register of columns a tile holds row after row of high parts and low parts, and then
one more row with the length of the high parts as a vector and the total size of the low parts.
"""

from __future__ import annotations

import sys
from typing import TypeAlias, TypeVar

from oddpoint.numerics.arrays import Buffer, Codes, IntBuffer, Ints, Rows
from oddpoint.numerics.jit.kernels import inline_kernel
from oddpoint.numerics.jit.simd import (
    WIDTH,
    Lanes,
    Picks,
    binade,
    cell,
    every,
    lane_count,
    last_half,
    lesser_halves,
    load,
    load_across,
    multiply_add,
    note_crossing,
    pick,
    picks,
    product_error,
    root,
    same_binade,
    spread,
    store,
    where,
)
from oddpoint.numerics.moments.double_double import GRID, HALF_UNIT, two_sum
from oddpoint.numerics.moments.quick import (
    deviation,
    factor_or_nan,
    product_remainder,
    rough_product,
)

Columns = TypeVar("Columns", int, Ints)
#: The places of the left and right factors, the first of each, and whether the left is one column
#: and the right consecutive ones.
_Factors: TypeAlias = tuple[Picks, Picks, int, int, bool]

TILE_ROWS = 64
ROW = 2 * WIDTH
_SIZES = TILE_ROWS * ROW

#: If this many times a low part stays in the high part's binade, ``GRID`` can round it.
_REACH = 2.0**13
#: In a tile the low part of a sum stays below 2^-45.9 of the bound on that sum. So it is exact if
#: no sum or product is below this share of the bound.
_FITS = 2.0**-34
#: A gauge is this many times a binade, plus a low part below 2^-44 of it. Its first 32 bits tell
#: the binade. Its last 32 are those that rounding drops, shifted to read 0 to 16 near a tie.
_NEAR_TIE = 16.0
_GAUGE = 1.5 * 2.0**-43 + HALF_UNIT + _NEAR_TIE / 2 * 2.0**-95
_LARGEST = sys.float_info.max
#: A share of a sum that covers every rounding error of a tile.
_ROUNDINGS = 2.0**-40
#: Unless a sum is this many times its swing, ``_add_steadily`` fails too often to pay.
_STEADY = 16.0
#: Rounding moves a product by less than this share of it. The excess covers the error of its
#: remainder, if the product is taken to be at least ``_LEAST_DOUBT`` of the sum's binade.
_DOUBT = HALF_UNIT * 1.001
_LEAST_DOUBT = 2.0**-24


@inline_kernel
def tile_place(column: Columns) -> Columns:
    """Where a column's first value lies in a tile."""
    return column // WIDTH * (_SIZES + ROW) + column % WIDTH


@inline_kernel
def fill_tile(
    tile: Buffer, groups: IntBuffer, x: Rows, codes: Codes, start: int, first: int, last: int
) -> int:
    """Copy the next finite rows whose codes are in a range, note their groups, and count them."""
    p, step = x.shape[1], lane_count()
    # Choosing without a branch spares a misprediction per row when groups are shuffled.
    rows = 0
    for row in range(start, min(start + TILE_ROWS, len(x))):
        group = int(codes[row])
        groups[rows], groups[TILE_ROWS + rows] = group, row
        rows += (first <= group) & (group < last)
    probe = spread(0.0)
    for j in range(0, p, step):
        place = tile_place(j)
        for row in range(rows):
            values = load_across(x, int(groups[TILE_ROWS + row]), j)
            store(tile, place + row * ROW, values)
            probe = probe + values
    if every(probe - probe == 0.0):
        return rows
    kept = 0
    for row in range(rows):
        is_finite = True
        for j in range(0, p, step):
            values = load(tile, tile_place(j) + row * ROW)
            store(tile, tile_place(j) + kept * ROW, values)
            is_finite &= every(values - values == 0.0)
        groups[kept] = groups[row]
        kept += is_finite
    return kept


@inline_kernel
def center_column(
    tile: Buffer, column: int, rows: int, groups: IntBuffer, centers: Buffer, width: int
) -> None:
    """Replace values by their deviations, or by NaN where those are too small to multiply."""
    start = tile_place(column)
    squares = lows = spread(0.0)
    for row in range(rows):
        place = start + row * ROW
        center = 2 * width * int(groups[row]) + column
        high, low = deviation(
            load(tile, place), load(centers, center), load(centers, center + width)
        )
        store(tile, place, factor_or_nan(high))
        store(tile, place + WIDTH, low)
        squares, lows = multiply_add(high, high, squares), lows + abs(low)
    store(tile, start + _SIZES, root(squares))
    store(tile, start + _SIZES + WIDTH, lows)


@inline_kernel
def add_tile(
    total: Lanes, total_low: Lanes, tile: Buffer, rows: int, left: Ints, right: Ints, k: int
) -> tuple[Lanes, Lanes, bool]:
    """Running sums plus the products of the pairs of columns from k on, and whether that worked.

    Unless the sums are steady, these are the steps of ``quick.product`` and ``quick.accumulate``
    with their checks put off to the end. If one fails, the sums come back as they were.
    """
    a, b, i, j = picks(left, k), picks(right, k), int(left[k]), int(right[k])
    is_plain = True
    for lane in range(lane_count()):
        is_plain &= (left[k + lane] == i) & (right[k + lane] == j + lane)
    factors = a, b, i, j, is_plain
    total, total_low = two_sum(total, total_low)
    # By the Cauchy-Schwarz inequality, a sum moves no further than this.
    swing = pick(tile, _SIZES, a) * pick(tile, _SIZES, b) + abs(total) * _ROUNDINGS
    lows = pick(tile, _SIZES + WIDTH, a) + pick(tile, _SIZES + WIDTH, b)
    is_steady = same_binade(total - swing, total + swing) & (abs(total) >= swing * _STEADY)
    if every(is_steady):
        are_doubles = every(lows == 0.0)
        high, low, is_done = _add_steadily(total, total_low, tile, rows, factors, are_doubles)
        if is_done:
            return high, low, True
    bound = 2.0 * binade((abs(total) + swing) * 1.001)
    if not every(abs(total) >= bound * _FITS):
        return total, total_low, False
    # Offset like this, the coarse sum stays in one binade, and two subtractions find its error.
    offset = 3.0 * bound
    coarse = total + offset
    fine = (total - (coarse - offset)) + total_low
    crossed = spread(0.0)
    products = sums = least_sum = spread(_LARGEST)
    for place in range(0, rows * ROW, ROW):
        a_high, a_low, b_high, b_low = _read_factors(tile, place, factors)
        high, low = rough_product(a_high, a_low, b_high, b_low)
        power = binade(high)
        rounded = multiply_add(power, -GRID, multiply_add(power, GRID, low))
        crossed = note_crossing(crossed, multiply_add(low, _REACH, high), high)
        products = lesser_halves(products, multiply_add(power, _GAUGE, low))

        previous, coarse = coarse, coarse + high
        low = fine + ((high - (coarse - previous)) + rounded)
        high = coarse - offset
        power = binade(high)
        grid = power * GRID
        fine = (low + grid) - grid
        crossed = note_crossing(crossed, multiply_add(low, _REACH, high), high)
        sums = lesser_halves(sums, multiply_add(power, _GAUGE, low))
        least_sum = where(least_sum < power, least_sum, power)

    products_hold = (last_half(products) > _NEAR_TIE) | (lows == 0.0)
    is_exact = (products >= bound * (_FITS * _GAUGE)) & (least_sum >= bound * _FITS)
    sums_hold = is_exact | ((last_half(sums) > _NEAR_TIE) & (least_sum >= 0.5 * bound))
    if every(products_hold & sums_hold & same_binade(crossed, spread(0.0))):
        total, total_low = two_sum(coarse - offset, fine)
        return total, total_low, True
    return total, total_low, False


@inline_kernel
def _add_steadily(
    total: Lanes, total_low: Lanes, tile: Buffer, rows: int, factors: _Factors, are_doubles: bool
) -> tuple[Lanes, Lanes, bool]:
    """The same in half the steps, for sums that cannot leave their binade; see ``runs``.

    A product's own rounding seldom shows in a much larger sum. So it is left out, and the sum is
    taken with the least and the most that it could add. If the two agree, that is the answer.
    """
    power = binade(total)
    floor, offset = power * _LEAST_DOUBT, power * GRID
    least = most = total_low + offset
    for place in range(0, rows * ROW, ROW):
        a_high, a_low, b_high, b_low = _read_factors(tile, place, factors)
        previous, total = total, multiply_add(a_high, b_high, total)
        step = total - previous
        if are_doubles:
            rest = product_error(a_high, b_high, step)
        else:
            rest = product_remainder(a_high, a_low, b_high, b_low, step)
        size = abs(step) + floor
        least = least + multiply_add(size, -_DOUBT, rest)
        most = most + multiply_add(size, _DOUBT, rest)
    return total, least - offset, every(least == most)


@inline_kernel
def _read_factors(tile: Buffer, place: int, factors: _Factors) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    a, b, i, j, is_plain = factors
    if is_plain:
        a_high, a_low = spread(cell(tile, place + i)), spread(cell(tile, place + WIDTH + i))
        return a_high, a_low, load(tile, place + j), load(tile, place + WIDTH + j)
    a_high, a_low = pick(tile, place, a), pick(tile, place + WIDTH, a)
    return a_high, a_low, pick(tile, place, b), pick(tile, place + WIDTH, b)

"""Shortcuts for ``double_double`` that give the same values in a third of the steps.

Each finds the low part approximately and rounds it once. That is right unless the value lies
next to a tie or to a power of two; if any lane does, the full operation answers for all of them.
"""

from __future__ import annotations

import math

from oddpoint.numerics.jit.kernels import inline_kernel
from oddpoint.numerics.jit.simd import (
    Lanes,
    Mask,
    binade,
    every,
    multiply_add,
    product_error,
    same_binade,
    where,
)
from oddpoint.numerics.moments.double_double import (
    GRID,
    HALF_UNIT,
    SMALLEST_FACTOR,
    Pair,
    add_pairs,
    multiply_pairs,
    two_sum,
)

#: A low part passes if this many times as much stays in the high part's binade. So it is below
#: 2^-32 of that binade, and the few roundings that made it were off by less than 2^-83 together.
_REACH = 2.0**32
#: Dropping less than this share of the binade rounds the same way whatever those errors were.
_CLEAR_OF_TIE = HALF_UNIT - 2.0**-82
#: The last bits of terms of 64 bits, or of 53, still fit in such a low part if the terms are at
#: least this share of the binade. It is then exact, and a tie is a true one.
PAIR_FITS = 2.0**-19
DOUBLE_FITS = 2.0**-30


@inline_kernel
def _round_low(high: Lanes, low: Lanes, power: Lanes, is_exact: Mask) -> tuple[Lanes, bool]:
    """``low`` on the 64-bit grid of ``high``, and whether that is surely the right rounding."""
    grid = power * GRID
    rounded = (low + grid) - grid
    is_small = same_binade(multiply_add(low, _REACH, high), high)
    clear = abs(low - rounded) <= power * _CLEAR_OF_TIE
    return rounded, every(is_small & (clear | is_exact))


@inline_kernel
def accumulate(total: Lanes, total_low: Lanes, high: Lanes, low: Lanes, fits: float) -> Pair:
    """A running sum plus a term, rounded to 64 bits.

    The sum's high part is a plain sum of doubles and its low part is left to drift, so that one
    step waits for only three additions of the last. ``two_sum`` turns it into an ordinary pair.
    """
    new, carry = two_sum(total, high)
    power = binade(new)
    is_exact = (abs(high) >= power * fits) & (abs(total) >= power * PAIR_FITS)
    new_low, sure = _round_low(new, total_low + (low + carry), power, is_exact)
    if sure:
        return new, new_low
    total, total_low = two_sum(total, total_low)
    return add_pairs(total, total_low, high, low)


@inline_kernel
def deviation(x: Lanes, center: Lanes, center_low: Lanes) -> Pair:
    """A double minus a pair, rounded to 64 bits."""
    near = x - center
    if every(abs(near) <= 0.5 * abs(center)):
        # This is exact (Sterbenz), and the deviation fits in the bits that the centre has.
        high = near - center_low
        return high, (near - high) - center_low
    high, low = two_sum(x, -center)
    if every(center_low == 0.0):
        low, sure = _round_low(high, low, binade(high), True)
    else:
        high, carry = two_sum(high, -center_low)
        power = binade(high)
        is_exact = (abs(x) >= power * DOUBLE_FITS) & (abs(center) >= power * PAIR_FITS)
        low, sure = _round_low(high, low + carry, power, is_exact)
    if sure:
        return high, low
    return add_pairs(-center, -center_low, x, x - x)


@inline_kernel
def factor_or_nan(high: Lanes) -> Lanes:
    """A high part, or NaN where it is too small to multiply."""
    return where((abs(high) >= SMALLEST_FACTOR) | (high == 0.0), high, math.nan)


@inline_kernel
def rough_product(a: Lanes, a_low: Lanes, b: Lanes, b_low: Lanes) -> Pair:
    """The product of two pairs to about 100 bits, and exactly if their low parts are 0."""
    high = a * b
    return high, product_remainder(a, a_low, b, b_low, high)


@inline_kernel
def product_remainder(a: Lanes, a_low: Lanes, b: Lanes, b_low: Lanes, high: Lanes) -> Lanes:
    """What the product of two pairs exceeds ``high`` by, less the product of the low parts."""
    return multiply_add(a, b_low, multiply_add(a_low, b, product_error(a, b, high)))


@inline_kernel
def product(a: Lanes, a_low: Lanes, b: Lanes, b_low: Lanes) -> Pair:
    """The product of two pairs, rounded to 64 bits."""
    high, low = rough_product(a, a_low, b, b_low)
    low, sure = _round_low(high, low, binade(high), (a_low == 0.0) & (b_low == 0.0))
    if sure:
        return high, low
    return multiply_pairs(a, a_low, b, b_low)

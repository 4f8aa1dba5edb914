"""Fast forms of 80-bit addition and multiplication, which say when they cannot be trusted.

``extended`` is the definition, and callers turn to it for whatever is in doubt here.

Each operation finds doubles ``high`` and ``low`` whose sum is the exact result, or nearly so, and
rounds ``low`` to the spacing that 64-bit numbers have at ``high``. Let P be the power of two below
``high``. That is the correctly rounded result if both of these hold:

1. ``high + 2^32 low`` is still between P and 2P. Then so is the result, which therefore has that
   spacing. And ``low`` is below 2^-32 P, so the roundings that made it, each within 2^-53 of a
   value about that small, moved it by less than 2^-83 P together.
2. ``low`` is more than 2^-82 P from a tie, so that no such error can change its rounding; or there
   was no error, and a tie is a true one. ``high`` is an even multiple of the spacing, so the tie
   goes to the even side of the whole result.

An overflow makes ``low`` NaN, which fails 2, or the next addition does.
"""

from __future__ import annotations

import math

from oddpoint.numerics.jit.kernels import inline_kernel
from oddpoint.numerics.jit.simd import Doubles, Mask, binade, every, product_error, where
from oddpoint.numerics.moments.double_double import (
    GRID,
    HALF_UNIT,
    SMALLEST_FACTOR,
    DoubleDouble,
    two_sum,
)

_REACH = 2.0**32
_CLEAR_OF_TIE = HALF_UNIT - 2.0**-82


@inline_kernel
def round_low(high: Doubles, low: Doubles) -> tuple[Doubles, Mask, Mask]:
    """``low`` rounded, whether condition 1 holds, and whether ``low`` is clear of a tie."""
    power = binade(high)
    rounded = (low + power * GRID) - power * GRID
    is_small = binade(high + low * _REACH) == power
    return rounded, is_small, abs(low - rounded) <= abs(power) * _CLEAR_OF_TIE


@inline_kernel
def add(a: Doubles, a_low: Doubles, b: Doubles, b_low: Doubles) -> tuple[Doubles, Doubles, bool]:
    """The sum, and whether it is sure. ``b_low`` must be within a few ulp of ``b``.

    The high part is a plain sum of doubles, and the low part is left to drift from step to step,
    so that a running sum waits for three additions only. ``two_sum`` brings it back.
    """
    high, carry = two_sum(a, b)
    # Either the carry is 0, or a and b did not cancel and `b_low` is small beside `high` too.
    rest, rest_error = two_sum(b_low, carry)
    low, low_error = two_sum(a_low, rest)
    rounded, is_small, is_clear = round_low(high, low)
    if every(is_small & is_clear):
        return high, rounded, True
    return high, rounded, every(is_small & (is_clear | ((rest_error == 0.0) & (low_error == 0.0))))


@inline_kernel
def deviation(x: Doubles, center: Doubles, center_low: Doubles) -> DoubleDouble:
    """``x - center``, or NaN if that is in doubt or too small to multiply."""
    high, low, is_sure = add(-center, -center_low, x, x * 0.0)
    high, low = two_sum(high, low)
    return where(((abs(high) >= SMALLEST_FACTOR) | (high == 0.0)) & is_sure, high, math.nan), low


@inline_kernel
def multiply(a: Doubles, a_low: Doubles, b: Doubles, b_low: Doubles) -> DoubleDouble:
    """The product of two deviations, or NaN. ``a_low * b_low`` is below 2^-105 P, and left out."""
    high = a * b
    low = product_error(a, b, high) + (a * b_low + a_low * b)
    rounded, is_small, is_clear = round_low(high, low)
    if every(is_small & is_clear):
        return high, rounded
    is_exact = (a_low == 0.0) & (b_low == 0.0)
    return where(is_small & (is_clear | is_exact), high, math.nan), rounded

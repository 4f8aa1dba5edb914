"""Arithmetic with a 64-bit significand, as in x87's long double, in double-double form.

A double-double ``(high, low)`` stands for its exact sum. Nothing here branches, so each function
serves single numbers and arrays alike. The exponent range is a double's: an overflow gives NaN,
and factors must be 0 or above ``SMALLEST_FACTOR``. ``extended`` lifts both limits.
"""

from __future__ import annotations

from typing import TypeAlias

from oddpoint.numerics.jit.kernels import inline_kernel
from oddpoint.numerics.jit.simd import Doubles, binade, product_error, where

DoubleDouble: TypeAlias = tuple[Doubles, Doubles]

#: From here up, no part of a product underflows.
SMALLEST_FACTOR = 2.0**-400
#: Half the spacing of 64-bit significands between 1 and 2.
HALF_UNIT = 2.0**-64
#: Doubles near this one are 2^-63 apart, so adding it rounds to that grid, ties to even.
GRID = 1.5 * 2.0**-11


@inline_kernel
def two_sum(a: Doubles, b: Doubles) -> DoubleDouble:
    """The rounded sum and its exact error (Knuth)."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


@inline_kernel
def round_to_64_bits(high: Doubles, low: Doubles, rest: Doubles) -> DoubleDouble:
    """``high + low + rest`` rounded to 64 bits, as the nearest double and what remains.

    ``rest`` must be no more than a few units in the 104th bit of ``high + low``.
    """
    high, low = two_sum(high, low)
    low, sticky = two_sum(low, rest)
    power = abs(binade(high))
    # Just inside a power of two, the value lies in the binade below that of its nearest double.
    power = where(where(high < 0.0, low, -low) > abs(high) - power, power * 0.5, power)
    grid = power * GRID
    rounded = (low + grid) - grid
    dropped = low - rounded
    past_tie = (abs(dropped) == power * HALF_UNIT) & (where(dropped < 0.0, -sticky, sticky) > 0.0)
    rounded = where(past_tie, low + dropped, rounded)
    nearest = high + rounded
    return nearest, rounded - (nearest - high)


@inline_kernel
def add_rounded(a_high: Doubles, a_low: Doubles, b_high: Doubles, b_low: Doubles) -> DoubleDouble:
    """The sum, rounded to 64 bits. Each low part must be within a few ulp of its high part."""
    high, carry = two_sum(a_high, b_high)
    low, low_error = two_sum(a_low, b_low)
    low, carry_error = two_sum(low, carry)
    return round_to_64_bits(high, low, low_error + carry_error)


@inline_kernel
def multiply_rounded(
    a_high: Doubles, a_low: Doubles, b_high: Doubles, b_low: Doubles
) -> DoubleDouble:
    """The product, rounded to 64 bits."""
    high, left, right = a_high * b_high, a_high * b_low, a_low * b_high
    cross, cross_error = two_sum(left, right)
    low, low_error = two_sum(cross, product_error(a_high, b_high, high))
    # These all lie in the last 26 of the product's 128 bits, so their sum is exact.
    rest = product_error(a_high, b_low, left) + product_error(a_low, b_high, right)
    return round_to_64_bits(high, low, rest + a_low * b_low + cross_error + low_error)


@inline_kernel
def divide_rounded(high: Doubles, low: Doubles, count: Doubles) -> DoubleDouble:
    """The quotient by a whole number, rounded to 64 bits.

    It is found to 104 bits. With a count below 2^38 it is never that near to a tie.
    """
    quotient = high / count
    product = quotient * count
    remainder = ((high - product) - product_error(quotient, count, product)) + low
    return round_to_64_bits(quotient, remainder / count, 0.0)

"""Single numbers of x87's 80-bit format, in which R accumulates: 64 bits and a wide exponent.

An ``Extended`` is ``(high, low, exponent)`` and stands for ``(high + low) * 2**exponent``. The
exponent is 0 except for extreme magnitudes, and ``high`` is the nearest double to ``high + low``.
A running sum is ``total = add(total, extend(x))`` from ``ZERO``, and then ``to_double(total)``.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TypeAlias

from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.moments.double_double import (
    SMALLEST_FACTOR,
    add_rounded,
    divide_rounded,
    multiply_rounded,
)

Extended: TypeAlias = tuple[float, float, int]

ZERO: Extended = (0.0, 0.0, 0)

_LARGEST_FACTOR = 1 / SMALLEST_FACTOR
_PLAIN_EXPONENT = math.frexp(_LARGEST_FACTOR)[1] - 1
#: Exponents as ``frexp`` counts them: of the largest double, and of half the smallest.
_MAX_EXPONENT = 1024
_VANISHING_EXPONENT = -1074


@kernel
def from_parts(high: float, low: float, exponent: int) -> Extended:
    """``(high + low) * 2**exponent``, with parts that can be multiplied without leaving range."""
    if exponent == 0 and SMALLEST_FACTOR <= abs(high) < _LARGEST_FACTOR:
        return high, low, 0
    if high == 0 or not math.isfinite(high):
        return high, 0.0, 0
    shift = -math.frexp(high)[1]
    if -_PLAIN_EXPONENT < exponent - shift <= _PLAIN_EXPONENT:
        shift = exponent
    return math.ldexp(high, shift), math.ldexp(low, shift), exponent - shift


@kernel
def extend(x: float) -> Extended:
    """A double, exactly."""
    return from_parts(float(x), 0.0, 0)


@kernel
def to_double(a: Extended) -> float:
    """The nearest double."""
    high, low, exponent = a
    if exponent == 0:
        return high
    if exponent > _MAX_EXPONENT:
        return high * math.inf
    if exponent < _VANISHING_EXPONENT:
        return high * 0.0
    nearest = math.ldexp(high, exponent)
    # A subnormal has fewer bits than `high`, and `low` decides what looks like a tie.
    dropped = high - math.ldexp(nearest, -exponent)
    if dropped * low > 0 and abs(dropped) == math.ldexp(0.5, _VANISHING_EXPONENT - exponent):
        return math.ldexp(high + dropped, exponent)
    return nearest


@kernel
def add(a: Extended, b: Extended) -> Extended:
    """``a + b``."""
    if a[0] == b[0] == 0 or not math.isfinite(a[0] + b[0]):
        return a[0] + b[0], 0.0, 0
    if a[0] == 0 or b[0] == 0:
        return b if a[0] == 0 else a
    if a[2] < b[2]:
        a, b = b, a
    b_high, b_low, b_exponent = b
    if b_exponent < a[2]:
        b_high, b_low = math.ldexp(b_high, b_exponent - a[2]), math.ldexp(b_low, b_exponent - a[2])
    high, low = add_rounded(a[0], a[1], b_high, b_low)
    return from_parts(high, low, a[2])


@kernel
def subtract(a: Extended, b: Extended) -> Extended:
    """``a - b``."""
    return add(a, (-b[0], -b[1], b[2]))


@kernel
def multiply(a: Extended, b: Extended) -> Extended:
    """``a * b``."""
    if not math.isfinite(a[0] * b[0]):
        return a[0] * b[0], 0.0, 0
    high, low = multiply_rounded(a[0], a[1], b[0], b[1])
    return from_parts(high, low, a[2] + b[2])


@kernel
def divide_by_count(a: Extended, count: int) -> Extended:
    """``a / count``, and NaN for a count below 1."""
    if count < 1 or not math.isfinite(a[0]):
        return (math.nan if count < 1 else a[0]), 0.0, 0
    high, low = divide_rounded(a[0], a[1], float(count))
    return from_parts(high, low, a[2])


@kernel
def mean_of_two(a: float, b: float) -> float:
    """R's ``mean(c(a, b))``, which its ``median`` takes of the middle pair."""
    first, second = extend(a), extend(b)
    mean = divide_by_count(add(first, second), 2)
    if math.isfinite(mean[0]):
        residual = add(subtract(first, mean), subtract(second, mean))
        mean = add(mean, divide_by_count(residual, 2))
    return to_double(mean)


def divide(a: Extended, b: Extended) -> Extended:
    """``a / b`` for finite numbers, ``b`` not 0. It is not a kernel."""
    return _nearest(_exactly(a) / _exactly(b))


def square_root(a: Extended) -> Extended:
    """The root of a finite number that is not negative. It is not a kernel."""
    value = _exactly(a)
    # A root is never a tie, nor within 2^-140 of one, so one cut off that late rounds the same.
    scale = value.denominator << 140
    return _nearest(Fraction(math.isqrt(int(value * scale**2)), scale))


def _exactly(a: Extended) -> Fraction:
    return (Fraction(a[0]) + Fraction(a[1])) * Fraction(2) ** a[2]


def _nearest(value: Fraction) -> Extended:
    exponent = value.numerator.bit_length() - value.denominator.bit_length() - 64
    if abs(value) >= Fraction(2) ** (exponent + 64):
        exponent += 1
    significand = round(value / Fraction(2) ** exponent)
    high = float(significand)
    return from_parts(high, float(significand - int(high)), exponent)

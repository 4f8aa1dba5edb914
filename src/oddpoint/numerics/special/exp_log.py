"""``exp``, ``log`` and ``pow``, by Szabolcs Nagy's designs in Arm Optimized Routines.

The order of operations, and which of them are fused, are those of the reference's C library.
The steps annotated ``Any`` have no branches, and serve for a number or a whole array.
"""

from __future__ import annotations

import math
from typing import Any

from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.jit.primitives import bits_of, fma, from_bits
from oddpoint.numerics.special import exp_log_constants as constants

SMALLEST_NORMAL = 2.0**-1022
#: Below this |x|, eˣ is far from the ends of the doubles' range.
EXP_LIMIT = 512.0
NEAR_ONE = (0.9375, 1.064697265625)
#: From here on, xʸ is 0, 1 or infinite.
_ENDLESS_POWER = 2.0**63
#: Adding this rounds a number to a whole one, which then stands in the last bits.
_ROUNDER = 1.5 * 2.0**52


@kernel
def exp(x: float) -> float:
    """eˣ."""
    return _exp(float(x), 0.0)


@kernel
def log(x: float) -> float:
    """ln x."""
    x = float(x)
    if NEAR_ONE[0] <= x < NEAR_ONE[1]:
        return float(log_near_one(x))
    if 0 < x < math.inf:
        return float(log_by_table(normal_bits(x)))
    return -math.inf if x == 0 else math.nan if x < 0 else x


@kernel
def pow(x: float, y: float) -> float:
    """xʸ. R's ``x^y`` is this for finite arguments, except that its ``x^2`` is ``x * x``."""
    x, y = float(x), float(y)
    if x == 1 or y == 0:
        return 1.0
    parity = 0.0 if math.isinf(y) else abs(y) % 2
    if math.isnan(x) or math.isnan(y) or (-math.inf < x < 0 and parity != 0 and parity != 1):
        return math.nan
    sign = math.copysign(1.0, x) if parity == 1 else 1.0
    if x == -1:
        return sign
    if x == 0 or math.isinf(x) or abs(y) >= _ENDLESS_POWER:
        return sign * (math.inf if (abs(x) > 1) == (y > 0) else 0.0)
    high, low = log_of_power(normal_bits(abs(x)), y)
    return sign * _exp(high, low)


@kernel
def normal_bits(x: float) -> int:
    """The bits of a positive x. A subnormal one is normalised, to an exponent below the least."""
    return int(bits_of(x) if x >= SMALLEST_NORMAL else bits_of(x * 2.0**52) - (52 << 52))


@kernel
def two_to(k: Any) -> Any:
    """2ᵏ, for a whole k from −1022 to 1023."""
    return from_bits((k + 1023) << 52)


@kernel
def _exp(x: float, low: float) -> float:
    """exp(x + low), where ``low`` lies below the last bit of x."""
    if abs(x) < EXP_LIMIT:
        return float(exp_in_range(x, low))
    if not abs(x) < 1024:
        return math.inf if x > 0 else 0.0 if x < 0 else x
    e, scale, t = _exp_parts(x, low)
    if x > 0:
        return float(fma(scale, t, scale) * two_to(e - 1009) * 2.0**1009)
    scale = float(scale) * two_to(e + 1022)
    y = scale + scale * t
    if y < 1:
        # The result is subnormal. Adding 1 rounds it to its last bit, once and not twice.
        high = 1 + y
        y = (high + (1 - high + y + (scale - y + scale * t))) - 1
    return float(y * SMALLEST_NORMAL)


@kernel
def exp_in_range(x: Any, low: Any) -> Any:
    """exp(x + low), for |x| below ``EXP_LIMIT``."""
    e, scale, t = _exp_parts(x, low)
    return fma(scale, t, scale) * two_to(e)


@kernel
def _exp_parts(x: Any, low: Any) -> tuple[Any, Any, Any]:
    """exp(x + low) as 2ᵉ·scale·(1 + t), from x = k·ln 2/128 + r and a series in r."""
    c = constants.EXP_SERIES
    rounded = fma(x, constants.STEPS_PER_UNIT, _ROUNDER)
    k, steps = rounded - _ROUNDER, bits_of(rounded) - bits_of(_ROUNDER)
    r = fma(k, constants.STEP_LOW, fma(k, constants.STEP_HIGH, x)) + low
    s, i = r * r, steps & 127
    t = fma(s * s, fma(r, c[3], c[2]), fma(fma(r, c[1], c[0]), s, r + constants.EXP_TAILS[i]))
    return steps >> 7, constants.EXP_SCALES[i], t


@kernel
def log_near_one(x: Any) -> Any:
    """ln x within ``NEAR_ONE``, as r − r²/2 + r³q for r = x − 1. The square is taken in parts."""
    b = constants.LOG_SERIES_NEAR_ONE
    r = x - 1
    s = r * r
    cube = r * s
    q = fma(cube, b[10], fma(s, b[9], fma(r, b[8], b[7])))
    q = fma(q, cube, fma(s, b[6], fma(r, b[5], b[4])))
    q = fma(q, cube, fma(s, b[3], fma(r, b[2], b[1])))
    head = (r + r * 2.0**27) - r * 2.0**27
    w = head * head * b[0]
    high = r + w
    return high + fma(q, cube, fma(b[0] * (r - head), r + head, r - high + w))


@kernel
def _reduce(bits: Any, least: int) -> tuple[Any, Any, Any]:
    """x as 2ᵏz, with z from the double whose bits are ``least`` to twice that; and z's interval."""
    k = (bits - least) >> 52
    return k * 1.0, from_bits(bits - (k << 52)), ((bits - least) >> 45) & 127


@kernel
def log_by_table(bits: Any) -> Any:
    """ln x = k ln 2 + ln c + ln(1 + r), for r = z/c − 1 and a tabulated c near z."""
    a = constants.LOG_SERIES
    k, z, i = _reduce(bits, 0x3FE6000000000000)
    r = fma(z, constants.LOG_INVERSES[i], -1.0)
    w = fma(k, constants.LN_2_HIGH, constants.LOG_LOGARITHMS[i])
    high, s = r + w, r * r
    low = fma(s, a[0], fma(k, constants.LN_2_LOW, w - high + r))
    return fma(r * s, fma(fma(r, a[4], a[3]), s, fma(r, a[2], a[1])), low) + high


@kernel
def log_of_power(bits: Any, y: Any) -> tuple[Any, Any]:
    """y ln x as a high and a low part, by :func:`log_by_table`'s method with more digits."""
    a = constants.POW_SERIES
    k, z, i = _reduce(bits, 0x3FE6955500000000)
    r = fma(z, constants.POW_INVERSES[i], -1.0)
    t = fma(k, constants.LN_2_HIGH, constants.POW_LOGARITHMS[i])
    linear, half = r + t, r * a[0]
    square = r * half
    high = linear + square
    q = fma(square, fma(fma(r, a[6], a[5]), square, fma(r, a[4], a[3])), fma(r, a[2], a[1]))
    lost = fma(k, constants.LN_2_LOW, constants.POW_TAILS[i]) + (t - linear + r)
    low = fma(r * square, q, lost + fma(half, r, -square) + (linear - high + square))
    logarithm = high + low
    product = y * logarithm
    return product, fma(y, high - logarithm + low, fma(logarithm, y, -product))

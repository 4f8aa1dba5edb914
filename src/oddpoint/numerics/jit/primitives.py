"""Operations that Python lacks or spells in two ways, for numbers or arrays of them.

:mod:`oddpoint.numerics.jit.compiler` makes ``bits_of``, ``from_bits`` and ``fma`` one instruction
each. With ``simd.where`` and :func:`some`, one kernel can serve a number and a whole array.
"""

from __future__ import annotations

import math
import struct
from typing import Any

import numpy as np

from oddpoint.numerics.jit.declarations import for_arrays, kernel
from oddpoint.numerics.jit.simd import product_error

_DOUBLE, _INTEGER = struct.Struct("d"), struct.Struct("q")


@for_arrays(np.any)
def some(mask: Any) -> Any:
    """Whether a condition holds of the number, or of any number in the array."""
    return mask


@for_arrays(np.int64)
def truncated(x: Any) -> Any:
    """The whole part, as an integer."""
    return int(x)


@for_arrays(np.frexp)
def frexp(x: Any) -> tuple[Any, Any]:
    """x as a mantissa from ½ to 1, and a power of two."""
    return math.frexp(x)


def bits_of(x: Any) -> Any:
    """The 64 bits of a double, as a signed integer."""
    return x.view(np.int64) if type(x) is np.ndarray else _INTEGER.unpack(_DOUBLE.pack(x))[0]


def from_bits(n: Any) -> Any:
    """The double that has the bits of a signed integer."""
    return n.view(np.float64) if type(n) is np.ndarray else _DOUBLE.unpack(_INTEGER.pack(n))[0]


def fma(a: Any, b: Any, c: Any) -> Any:
    """a·b + c rounded once, for factors below 1e299 whose product is 0 or from 1e-290 to 1e300."""
    product = a * b
    if type(product) is np.ndarray:
        return emulated_fma(a, b, c)
    # The exact product lies between these two. If they round alike, so does it.
    total = product * (1 + 2.0**-52) + c
    if total == product * (1 - 2.0**-52) + c:
        return float(total)
    return math.fsum((product, product_error(a, b, product), c))


@kernel
def emulated_fma(a: Any, b: Any, c: Any) -> Any:
    """:func:`fma` from plain operations (Boldo and Melquiond 2008).

    The result is exactly ``high + low + lost``. Where ``lost`` is not 0, ``low`` is rounded to
    its neighbour with an odd last bit, so that the last addition cannot meet a false tie.
    """
    product = a * b
    high, rest = _two_sum(product, c)
    low, lost = _two_sum(rest, product_error(a, b, product))
    is_inexact = lost != 0
    towards_zero = bits_of(low) - (is_inexact & ((lost < 0) != (low < 0)))
    return high + from_bits(towards_zero | is_inexact)


@kernel
def _two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)

"""SIMD: operations that let one kernel work on a vector register of doubles, or on one double.

The functions here say what happens to one double, and kernels that load registers run compiled
only. ``simd_compiled`` gives each a compiled form for ``WIDTH`` doubles. Arithmetic, ``abs``,
comparisons, ``&`` and ``|`` act element by element, and a float beside a register fills it.
``where``, ``binade`` and ``every`` also take NumPy arrays here; the first two also take single
floats in compiled code.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.declarations import kernel

#: A float, a register of them, or an array.
Doubles: TypeAlias = Any
#: The outcome of comparing those.
Mask: TypeAlias = Any

#: The doubles in a compiled register: one of 256 bits, or two of 128.
WIDTH = 4
#: The bits of a double that hold its sign and its exponent.
SIGN_AND_EXPONENT = -1 << 52
#: Veltkamp's constant, which splits a double into two halves of 26 bits.
_SPLITTER = 2.0**27 + 1


@kernel
def padded(count: int) -> int:
    """The least multiple of ``WIDTH`` that holds ``count`` values."""
    return -(-count // WIDTH) * WIDTH


def broadcast(x: Floats, row: int, column: int) -> Doubles:
    """One value of a matrix, repeated."""
    return x.item(row, column)


def load(x: Floats, row: int, column: int) -> Doubles:
    """Consecutive values of a C-ordered matrix, which must have room for a whole register."""
    return x.item(row, column)


def gather(x: Floats, row: int, column: int) -> Doubles:
    """Consecutive values in a row of any matrix. Past the last column, that one is repeated."""
    return x.item(row, column)


def store(x: Floats, row: int, column: int, values: Doubles) -> None:
    """The reverse of :func:`load`."""
    x[row, column] = values


def every(mask: Mask) -> bool:
    """Whether ``mask`` holds for the whole register."""
    return bool(np.all(mask))


def where(mask: Mask, chosen: Doubles, otherwise: Doubles) -> Doubles:
    """``chosen`` where ``mask`` holds."""
    if type(mask) is np.ndarray:
        return np.where(mask, chosen, otherwise)
    return chosen if mask else otherwise


def binade(x: Doubles) -> Doubles:
    """``x`` rounded towards 0 to a power of two: 0 for a subnormal, and infinite for NaN."""
    if type(x) is float and 2.0**-970 <= abs(x) < math.inf:
        return math.ulp(x) * (2.0**52 if x > 0 else -(2.0**52))
    powers = (np.asarray(x).view(np.int64) & SIGN_AND_EXPONENT).view(np.float64)
    return powers if powers.ndim else float(powers)


def product_error(a: Doubles, b: Doubles, product: Doubles) -> Doubles:
    """Exactly ``a * b`` less its rounded ``product``: by Dekker (1971), or compiled by one FMA."""
    a_scaled, b_scaled = a * _SPLITTER, b * _SPLITTER
    a_top, b_top = a_scaled - (a_scaled - a), b_scaled - (b_scaled - b)
    a_rest, b_rest = a - a_top, b - b_top
    return ((a_top * b_top - product) + a_top * b_rest + a_rest * b_top) + a_rest * b_rest

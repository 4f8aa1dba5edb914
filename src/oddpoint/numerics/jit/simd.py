"""The operations that let one kernel work on one number or on a vector register of them.

The functions here are the interpreted forms, in which there is one lane and it is a float.
``simd_compiled`` gives each a compiled form with ``WIDTH`` lanes. Arithmetic,
``abs``, comparisons, ``&`` and ``|`` act lane by lane, and a float beside lanes fills them all.
The arithmetic functions and ``every`` also take plain values in compiled code.
"""

from __future__ import annotations

import math
import struct
from typing import TypeAlias

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints

Lanes: TypeAlias = float
Mask: TypeAlias = bool
Picks: TypeAlias = int

#: Lanes in compiled code: one 512-bit register, or several narrower ones.
WIDTH = 8
#: Veltkamp's constant, which splits a double into two halves of 26 bits.
_SPLITTER = 2.0**27 + 1


def padded(count: int) -> int:
    """The least multiple of ``WIDTH`` that holds ``count`` values."""
    return -(-count // WIDTH) * WIDTH


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, and share none with another thread's array."""
    size = math.prod(shape)
    buffer = np.zeros(size + 4 * WIDTH)
    start = WIDTH + -(buffer.ctypes.data // buffer.itemsize) % WIDTH
    return buffer[start : start + size].reshape(shape)


def lane_count() -> int:
    """How many values the running form handles at once."""
    return 1


def spread(value: float) -> Lanes:
    """``value`` in every lane."""
    return value


def cell(array: Floats, position: int) -> float:
    """One value of a C-ordered array, by its flat position."""
    return array.item(position)


def load(array: Floats, position: int) -> Lanes:
    """Consecutive values of a C-ordered array, from a flat position on."""
    return array.item(position)


def picks(positions: Ints, start: int) -> Picks:
    """Consecutive positions for :func:`pick`, all within one aligned run of ``WIDTH`` values."""
    return positions.item(start)


def pick(array: Floats, offset: int, chosen: Picks) -> Lanes:
    """The values at the ``chosen`` positions past ``offset``, in any order and with repeats."""
    return array.item(offset + chosen)


def store(array: Floats, position: int, values: Lanes) -> None:
    """Write consecutive values of a one-dimensional array."""
    array[position] = values


def load_across(x: Floats, row: int, column: int) -> Lanes:
    """Values along a row of a matrix in any layout, with zeros past the last column."""
    return x.item(row, column)


def load_down(x: Floats, row: int, column: int) -> Lanes:
    """Values down a column of a matrix in any layout, with zeros past the last row."""
    return x.item(row, column)


def every(mask: Mask) -> bool:
    """Whether ``mask`` holds in all lanes."""
    return mask


def lane_sum(x: Lanes) -> float:
    """The sum of the lanes, in no set order."""
    return x


def where(mask: Mask, chosen: Lanes, otherwise: Lanes) -> Lanes:
    """``chosen`` in the lanes where ``mask`` holds."""
    return chosen if mask else otherwise


def binade(x: Lanes) -> Lanes:
    """The greatest power of two up to ``abs(x)``; 0 for 0 or a subnormal, Inf if not finite."""
    if 2.0**-970 <= abs(x) < math.inf:
        return math.ulp(x) * 2.0**52
    if abs(x) < 2.0**-1022:
        return 0.0
    return math.ldexp(0.5, math.frexp(x)[1]) if math.isfinite(x) else math.inf


def root(x: Lanes) -> Lanes:
    """The square root."""
    return math.sqrt(x)


def same_binade(a: Lanes, b: Lanes) -> Mask:
    """Whether two normal numbers have the same sign and exponent."""
    return math.ulp(a) == math.ulp(b) and (a < 0) == (b < 0)


def note_crossing(noted: Lanes, a: Lanes, b: Lanes) -> Lanes:
    """Gathers :func:`same_binade` cheaply: from 0, it leaves 0's binade once that is false."""
    return noted if same_binade(a, b) else -1.0


def lesser_halves(a: Lanes, b: Lanes) -> Lanes:
    """The double made of the lesser of the first 32 bits and the lesser of the last 32."""
    a_last, a_first, b_last, b_first = struct.unpack("<4I", struct.pack("<2d", a, b))
    halves = struct.pack("<2I", min(a_last, b_last), min(a_first, b_first))
    return float(struct.unpack("<d", halves)[0])


def last_half(x: Lanes) -> Lanes:
    """The last 32 bits, as a whole number."""
    return float(struct.unpack("<2I", struct.pack("<d", x))[0])


def multiply_add(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """``a * b + c``, rounded once or twice: only for steps whose outcome is the same either way."""
    return a * b + c


def product_error(a: Lanes, b: Lanes, product: Lanes) -> Lanes:
    """Exactly ``a * b - product``, for the rounded product: by Dekker's method, or by one FMA.

    For any other ``product`` it is within 2^-76 of ``a * b`` and a few ulp of itself.
    """
    a_scaled, b_scaled = a * _SPLITTER, b * _SPLITTER
    a_top, b_top = a_scaled - (a_scaled - a), b_scaled - (b_scaled - b)
    a_rest, b_rest = a - a_top, b - b_top
    return ((a_top * b_top - product) + a_top * b_rest + a_rest * b_top) + a_rest * b_rest

"""The inner loops of least squares.

Each has a whole-array form in NumPy, which is quick enough that a lab's table never compiles, and a
loop for the compiler. Both do the same operations in the same order.
"""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel_or

#: So many rows of a few columns stay in the processor's cache.
_BLOCK = 2048


def _dot_of_arrays(u: Floats, z: Floats) -> float:
    return float(np.add.accumulate(u * z)[-1]) if len(u) else 0.0


@kernel_or(_dot_of_arrays)
def dot(u: Floats, z: Floats) -> float:
    """Σuᵢzᵢ, added from first to last."""
    total = 0.0
    for i in range(len(u)):
        total += u[i] * z[i]
    return total


def _add_multiple_of_array(z: Floats, factor: float, u: Floats) -> None:
    z += factor * u


@kernel_or(_add_multiple_of_array)
def add_multiple(z: Floats, factor: float, u: Floats) -> None:
    """Add factor·u to z."""
    for i in range(len(z)):
        z[i] += factor * u[i]


def _reflect_arrays(u: Floats, block: Floats) -> None:
    rows_at_once = 1 + 8 * _BLOCK // len(u)
    for first in range(0, len(block), rows_at_once):
        z = block[first : first + rows_at_once, -len(u) :]
        z += -np.add.accumulate(u * z, axis=1)[:, -1:] / u[0] * u


@kernel_or(_reflect_arrays)
def reflect(u: Floats, block: Floats) -> None:
    """Turn the last ``len(u)`` entries z of each row of ``block`` into z + (−u·z/u₁)·u."""
    start, last = block.shape[1] - len(u), len(block) - 1
    # Each addition waits for the one before it, so four sums take no longer than one.
    for j in range(0, len(block), 4):
        a, b = block[j, start:], block[min(j + 1, last), start:]
        c, d = block[min(j + 2, last), start:], block[min(j + 3, last), start:]
        ua = ub = uc = ud = 0.0
        for i in range(len(u)):
            ua, ub, uc, ud = ua + u[i] * a[i], ub + u[i] * b[i], uc + u[i] * c[i], ud + u[i] * d[i]
        products = ua, ub, uc, ud
        for place in range(min(4, len(block) - j)):
            add_multiple(block[j + place, start:], -products[place] / u[0], u)


def _swap_arrays(a: Floats, b: Floats) -> None:
    a[:], b[:] = b.copy(), a.copy()


@kernel_or(_swap_arrays)
def swap(a: Floats, b: Floats) -> None:
    """Exchange the values of two vectors."""
    for i in range(len(a)):
        a[i], b[i] = b[i], a[i]


def _add_squares_of_arrays(totals: Floats, block: Floats) -> None:
    for row in block:
        totals += row * row


@kernel_or(_add_squares_of_arrays)
def add_squares(totals: Floats, block: Floats) -> None:
    """Add the squares of each row of ``block`` to ``totals``, in order."""
    for row in block:
        for i in range(len(row)):
            totals[i] += row[i] * row[i]

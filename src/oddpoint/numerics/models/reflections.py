"""The two inner loops of least squares, on columns by groups by rows.

Each has a whole-array form in NumPy, which is quick enough that a lab's table never compiles, and a
loop for the compiler. Both do the same operations in the same order: every sum runs from the first
row to the last.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.jit.kernels import is_compiled, kernel, select

#: So many cells stay in the processor's cache, and NumPy takes so long to reflect one.
_CELLS, _CELL_SECONDS = 16384, 4e-9
#: A job that would take longer than this repays compiling before it starts.
_LONG_SECONDS = 2.0


def prepare_for(x: Floats, passes: int) -> None:
    """Compile at once, rather than halfway, if it pays for so many factorisations of ``x``."""
    if (seconds := passes * x.size * x.shape[1] / 2 * _CELL_SECONDS) > _LONG_SECONDS:
        select(_reflect_by_loop, seconds)


def reflector(cells: int) -> Callable[[Floats, int, Any, Floats], None]:
    """The function that reflects, in the form that suits a job of so many cells in all.

    It takes a column, a place j, which groups to reflect, and a block of columns. With u for the
    column from j on, it turns the same part z of each of the block's into z + (−u·z/u₁)·u.
    """
    run = select(_reflect_by_loop, cells * _CELL_SECONDS)
    run = run if is_compiled(run) else _reflect

    def reflect(column: Floats, j: int, chosen: Any, block: Floats) -> None:
        u = column.reshape(-1, column.shape[-1])
        run(u, j, np.array(chosen, ndmin=1), block.reshape(len(block), *u.shape))

    return reflect


@np.errstate(all="ignore")
def _reflect(column: Floats, j: int, chosen: Bools, block: Floats) -> None:
    u, at_once = column[:, j:], 1 + _CELLS // column.size
    for first in range(0, len(block), at_once):
        z = block[first : first + at_once, :, j:]
        products = u * z
        factors = -np.add.accumulate(products, axis=2, out=products)[..., -1] / u[:, 0]
        z += np.multiply(np.where(chosen, factors, 0)[..., None], u, out=products)


@kernel
def _reflect_by_loop(column: Floats, j: int, chosen: Bools, block: Floats) -> None:
    last = len(block) - 1
    for g in range(len(chosen)):
        u = column[g, j:]
        # Each addition waits for the one before it, so four sums take no longer than one.
        for k in range(0, len(block) * chosen[g], 4):
            a, b = block[k, g, j:], block[min(k + 1, last), g, j:]
            c, d = block[min(k + 2, last), g, j:], block[min(k + 3, last), g, j:]
            ua = ub = uc = ud = 0.0
            for i in range(len(u)):
                ua, ub = ua + u[i] * a[i], ub + u[i] * b[i]
                uc, ud = uc + u[i] * c[i], ud + u[i] * d[i]
            products = ua, ub, uc, ud
            for place in range(min(4, len(block) - k)):
                z, factor = block[k + place, g, j:], -products[place] / u[0]
                for i in range(len(u)):
                    z[i] += factor * u[i]


@np.errstate(all="ignore")
def sums_of_squares(x: Floats, start: int = 0) -> Any:
    """Σx² along the last axis, from ``start`` on."""
    totals = np.zeros(x.shape[:-1])
    if x[..., start:].size:
        rows, run = x.reshape(totals.size, -1), select(_squares_by_loop, x.size * _CELL_SECONDS / 2)
        if is_compiled(run):
            run(np.require(rows, requirements=("C", "W")), start, totals.reshape(-1))
        else:
            squares = np.square(x[..., start:])
            totals[...] = np.add.accumulate(squares, axis=-1, out=squares)[..., -1]
    return totals


@kernel
def _squares_by_loop(rows: Floats, start: int, totals: Floats) -> None:
    for k in range(len(rows)):
        total = 0.0
        for value in rows[k, start:]:
            total += value * value
        totals[k] = total

"""The sums of ``sum_kernels`` when they are too few to fill a register.

The lanes run down the rows to make the terms, which are then added in order.
"""

from __future__ import annotations

from oddpoint.numerics.arrays import Buffer, IntBuffer, Rows
from oddpoint.numerics.jit.kernels import inline_kernel, typed_kernel
from oddpoint.numerics.jit.simd import (
    WIDTH,
    cell,
    lane_count,
    load,
    load_down,
    spread,
    store,
    where,
)
from oddpoint.numerics.moments.quick import PAIR_FITS, accumulate, deviation, factor_or_nan, product
from oddpoint.numerics.moments.runs import add_run_down
from oddpoint.numerics.moments.sum_kernels import PRODUCTS, RESIDUALS, SQUARES

_ROWS = 64
#: A strip holds a run of high parts and then their low parts. There is one for each column, one
#: for products, and one that is 0 for the finite rows and has its second half to spare.
STRIP = 2 * _ROWS


@typed_kernel
def add_narrow_rows(
    x: Rows,
    term: int,
    left: IntBuffer,
    right: IntBuffer,
    centers: Buffer,
    sums: Buffer,
    dropped: Buffer,
    strips: Buffer,
) -> None:
    """Add the terms of the finite rows to the sums, and count the other rows lane by lane.

    Sum k is of the columns ``left[k]`` and ``right[k]``. ``sums`` and ``centers`` hold a register
    of high parts and then one of low parts.
    """
    p, step = x.shape[1], lane_count()
    products, probes = p * STRIP, (p + 1) * STRIP
    for start in range(0, len(x), _ROWS):
        rows = min(_ROWS, len(x) - start)
        missing = load(dropped, 0)
        for row in range(0, rows, step):
            probe = spread(0.0)
            for j in range(p):
                values = load_down(x, start + row, j)
                store(strips, j * STRIP + row, values)
                probe = probe + (values - values)
            store(strips, probes + row, probe)
            missing = missing + where(probe == 0.0, spread(0.0), 1.0)
        store(dropped, 0, missing)
        for j in range(p):
            _prepare(strips, j * STRIP, probes, rows, term, centers, j)

        for k in range(len(left)):
            a, b = int(left[k]) * STRIP, int(right[k]) * STRIP
            for row in range(0, rows if term == PRODUCTS else 0, step):
                a_high, a_low = load(strips, a + row), load(strips, a + _ROWS + row)
                b_high, b_low = load(strips, b + row), load(strips, b + _ROWS + row)
                high, low = product(a_high, a_low, b_high, b_low)
                store(strips, products + row, high)
                store(strips, products + _ROWS + row, low)
            first = products if term == PRODUCTS else a
            total, total_low, is_done = add_run_down(
                cell(sums, k),
                cell(sums, WIDTH + k),
                strips,
                first,
                first + _ROWS,
                rows,
                probes + _ROWS,
            )
            for row in range(first, first if is_done else first + rows):
                high, low = cell(strips, row), cell(strips, row + _ROWS)
                total, total_low = accumulate(total, total_low, high, low, PAIR_FITS)
            sums[k], sums[WIDTH + k] = total, total_low


@inline_kernel
def _prepare(
    strips: Buffer, first: int, probes: int, rows: int, term: int, centers: Buffer, column: int
) -> None:
    """Turn a column's values into terms or factors, with 0 for a dropped row."""
    center, center_low = spread(cell(centers, column)), spread(cell(centers, WIDTH + column))
    for row in range(0, rows, lane_count()):
        is_kept = load(strips, probes + row) == 0.0
        high = where(is_kept, load(strips, first + row), center)
        if term == SQUARES:
            high = (high - center) * (high - center)
        elif term in (RESIDUALS, PRODUCTS):
            high, low = deviation(high, center, center_low)
            high = factor_or_nan(high)
            store(strips, first + _ROWS + row, where(is_kept, low, 0.0))
        store(strips, first + row, where(is_kept, high, 0.0))

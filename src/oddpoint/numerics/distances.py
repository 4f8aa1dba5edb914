"""Squared Mahalanobis distances in R's order of operations.

R centres a row, multiplies it by the inverse and then by itself, all in double, and adds up the
resulting terms in 80 bits.
"""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Buffer, Codes, Floats, Ints, Rows, Table
from oddpoint.numerics.extended import ZERO, add, extend, to_double
from oddpoint.numerics.kernels import is_compiled, select, typed_kernel
from oddpoint.numerics.lanes import (
    WIDTH,
    aligned_zeros,
    cell,
    lane_count,
    load,
    load_across,
    load_down,
    padded,
    spread,
    store,
)
from oddpoint.numerics.quick import DOUBLE_FITS, accumulate
from oddpoint.numerics.sums import row_codes
from oddpoint.numerics.threads import split_range

#: Seconds to interpret one multiplication and addition, and what a column costs besides, in those.
_STEP_SECONDS = 1.2e-7
_COLUMN_STEPS = 20
_STEPS_PER_THREAD = 2_000_000
_TILE_ROWS = 4 * WIDTH


def squared_distances(
    x: Floats,
    codes: Ints | None,
    center: Floats,
    inverse: Floats,
    out: Floats | None = None,
    *,
    finite_only: bool = True,
) -> Floats:
    """R's ``mahalanobis`` of each row (m, p) from its group's centre (G, p) and inverse (G, p, p).

    A row with a negative code gets NaN. So does one with a value that is not finite, unless
    ``finite_only`` is off: then it gets what R's arithmetic makes of it, NaN or Inf.
    """
    (rows, p), groups = x.shape, len(center)
    codes = row_codes(codes, rows)
    out = np.empty(rows) if out is None else out
    if (len(codes), out.shape, center.shape[1], inverse.shape) != (
        rows,
        (rows,),
        p,
        (groups, p, p),
    ):
        raise ValueError("The shapes of the rows, codes, references and output do not agree.")
    if not out.flags.c_contiguous:
        out[:] = squared_distances(x, codes, center, inverse, finite_only=finite_only)
        return out
    # Narrow references stay packed, so that many fit in the cache; surplus lanes are ignored.
    stride = p if p < WIDTH else padded(p)
    references = aligned_zeros(groups * (p + 1) * stride + WIDTH)
    packed = references[:-WIDTH].reshape(groups, p + 1, stride)
    packed[:, 0, :p], packed[:, 1:, :p] = center, inverse
    steps = (p + 1) * (p + _COLUMN_STEPS)
    run = select(_score_rows, rows * steps * _STEP_SECONDS)

    def task(start: int, stop: int) -> None:
        part = slice(start, stop)
        terms = aligned_zeros(_TILE_ROWS, padded(p))
        scratch = terms, terms.ravel(), aligned_zeros(padded(p) + _TILE_ROWS)
        run(x[part], codes[part], references, groups, stride, finite_only, out[part], *scratch)

    split_range(task, rows, _STEPS_PER_THREAD // steps if is_compiled(run) else rows)
    return out


@typed_kernel
def _score_rows(
    x: Rows,
    codes: Codes,
    references: Buffer,
    groups: int,
    stride: int,
    finite_only: bool,
    out: Buffer,
    terms: Table,
    flat_terms: Buffer,
    scratch: Buffer,
) -> None:
    """Find a tile's terms with lanes across columns, then add them with lanes across rows."""
    p, step, width = x.shape[1], lane_count(), terms.shape[1]
    zero = spread(0.0)
    for tile in range(0, len(x), _TILE_ROWS):
        rows = min(_TILE_ROWS, len(x) - tile)
        for row in range(rows):
            group = int(codes[tile + row])
            if not 0 <= group < groups:
                continue
            center = group * (p + 1) * stride
            for j in range(0, p, step):
                store(scratch, j, load_across(x, tile + row, j) - load(references, center + j))
            for j in range(0, p, step):
                weighted, entry = zero, center + j
                for i in range(p):
                    entry += stride
                    weighted = weighted + cell(scratch, i) * load(references, entry)
                store(flat_terms, row * width + j, weighted * load(scratch, j))
        for row in range(0, rows, step):
            high = low = zero
            for j in range(p):
                high, low = accumulate(high, low, load_down(terms, row, j), zero, DOUBLE_FITS)
            store(scratch, row, high + low)
        for row in range(rows):
            distance, is_scored = cell(scratch, row), 0 <= codes[tile + row] < groups
            if is_scored and not math.isfinite(distance):
                total = ZERO
                for j in range(p):
                    total = add(total, extend(terms[row, j]))
                    is_scored &= math.isfinite(x[tile + row, j]) or not finite_only
                distance = to_double(total)
            out[tile + row] = distance if is_scored else math.nan

"""Squared Mahalanobis distances in R's order of operations.

R centres a row, multiplies it by the inverse and then by itself, all in double, and adds up the
resulting terms in 80 bits.
"""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Buffer, Codes, Floats, Ints, Rows, Table
from oddpoint.numerics.jit.kernels import inline_kernel, is_compiled, select, typed_kernel
from oddpoint.numerics.jit.simd import (
    WIDTH,
    aligned_zeros,
    cell,
    every,
    lane_count,
    load,
    load_across,
    load_down,
    padded,
    spread,
    store,
)
from oddpoint.numerics.jit.threads import split_range
from oddpoint.numerics.moments.double_double import Pair
from oddpoint.numerics.moments.extended import ZERO, add, extend, to_double
from oddpoint.numerics.moments.quick import DOUBLE_FITS, accumulate
from oddpoint.numerics.moments.sums import row_codes

#: Seconds to interpret one multiplication and addition, and what a column costs besides, in those.
_STEP_SECONDS = 1.2e-7
_COLUMN_STEPS = 20
_STEPS_PER_THREAD = 2_000_000
_TILE_ROWS = 8 * WIDTH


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
        scratch = terms, terms.ravel(), aligned_zeros(p * WIDTH), aligned_zeros(_TILE_ROWS)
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
    centered: Buffer,
    distances: Buffer,
) -> None:
    """Score tiles of rows: with lanes across the rows if they share a group, else row by row."""
    p, step, width = x.shape[1], lane_count(), terms.shape[1]
    size, zero = (p + 1) * stride, spread(0.0)
    for tile in range(0, len(x), _TILE_ROWS):
        rows, shared = min(_TILE_ROWS, len(x) - tile), int(codes[tile])
        mixture = 0 if 0 <= shared < groups else 1
        for row in range(tile, tile + rows):
            mixture |= int(codes[row]) ^ shared
        for row in range(rows if mixture else 0):
            group = int(codes[tile + row])
            if 0 <= group < groups:
                at = group * size
                _row_terms(x, tile + row, references, at, stride, centered, flat_terms, row * width)
        probe = zero
        for row in range(0, rows, step):
            if mixture:
                high, low = load_down(terms, row, 0), zero
                for j in range(1, p):
                    high, low = accumulate(high, low, load_down(terms, row, j), -zero, DOUBLE_FITS)
            else:
                high, low = _shared_sums(x, tile + row, references, shared * size, stride, centered)
            store(distances, row, high + low)
            probe = probe + (high - high) + (low - low)
        if not mixture and every(probe == 0.0):
            for row in range(rows):
                out[tile + row] = cell(distances, row)
            continue
        for row in range(rows):
            distance, group = cell(distances, row), int(codes[tile + row])
            is_scored = 0 <= group < groups
            if is_scored and not math.isfinite(distance):
                for j in range(p):
                    value = x[tile + row, j]
                    is_scored &= math.isfinite(value) if finite_only else not math.isnan(value)
                if is_scored:
                    _row_terms(
                        x, tile + row, references, group * size, stride, centered, flat_terms, 0
                    )
                    total = ZERO
                    for j in range(p):
                        total = add(total, extend(cell(flat_terms, j)))
                    distance = to_double(total)
            out[tile + row] = distance if is_scored else math.nan


@inline_kernel
def _row_terms(
    x: Rows,
    row: int,
    references: Buffer,
    at: int,
    stride: int,
    centered: Buffer,
    terms: Buffer,
    place: int,
) -> None:
    """One row's terms, with lanes across its columns."""
    p = x.shape[1]
    for j in range(0, p, lane_count()):
        store(centered, j, load_across(x, row, j) - load(references, at + j))
    for j in range(0, p, lane_count()):
        weighted = spread(0.0)
        for i in range(p):
            weighted = weighted + cell(centered, i) * load(references, at + (i + 1) * stride + j)
        store(terms, place + j, weighted * load(centered, j))


@inline_kernel
def _shared_sums(
    x: Rows, row: int, references: Buffer, at: int, stride: int, centered: Buffer
) -> Pair:
    """The sums of the terms of consecutive rows that have one reference."""
    p, zero = x.shape[1], spread(0.0)
    for j in range(p):
        store(centered, j * WIDTH, load_down(x, row, j) - cell(references, at + j))
    high = low = zero
    # Four columns at a time share each load, and need not wait for each other's additions.
    for first in range(0, p, 4):
        w0 = w1 = w2 = w3 = zero
        entry = at + first
        for i in range(p):
            value, entry = load(centered, i * WIDTH), entry + stride
            w0 = w0 + value * cell(references, entry)
            w1 = w1 + value * cell(references, entry + 1)
            w2 = w2 + value * cell(references, entry + 2)
            w3 = w3 + value * cell(references, entry + 3)
        for j in range(first, min(first + 4, p)):
            term = w0 * load(centered, j * WIDTH)
            high, low = accumulate(high, low, term, -zero, DOUBLE_FITS) if j else (term, zero)
            w0, w1, w2 = w1, w2, w3
    return high, low

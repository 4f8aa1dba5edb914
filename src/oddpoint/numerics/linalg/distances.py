"""Squared Mahalanobis distances, (x − m)ᵀ S⁻¹ (x − m), in R's order of operations.

R centres a row, multiplies it by the inverse and then by itself, all in double precision, and adds
up the resulting terms in 80 bits. :func:`_plain_distances` is the definition.
"""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Buffer, Codes, Floats, Ints, Rows, Stack
from oddpoint.numerics.jit.kernels import is_compiled, select, typed_kernel
from oddpoint.numerics.jit.simd import WIDTH, broadcast, gather, load, padded, store
from oddpoint.numerics.jit.threads import split_range
from oddpoint.numerics.moments import quick
from oddpoint.numerics.moments.double_double import add_rounded
from oddpoint.numerics.moments.sums import row_codes
from oddpoint.numerics.moments.vectors import vector_sum

#: Seconds that NumPy takes for one multiplication and addition, and what an 80-bit addition costs
#: in those.
_STEP_SECONDS, _ADDITION_STEPS = 1e-9, 40
_STEPS_PER_THREAD = 4_000_000
#: Values that the plain form, and rows that the fast form, works on at a time.
_PLAIN_CELLS, _BATCH = 1 << 16, 64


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

    ``out`` is a contiguous vector to write to. A row with a negative code gets NaN. So does
    one with a value that is not finite, unless ``finite_only`` is off: then it gets what R's
    arithmetic makes of it, NaN or Inf.
    """
    (rows, p), groups, codes = x.shape, len(center), row_codes(codes, len(x))
    if (len(codes), center.shape[1], inverse.shape) != (rows, p, (groups, p, p)):
        raise ValueError("The shapes of the rows, codes and references do not agree.")
    distances, steps = np.empty(rows) if out is None else out, p * (p + _ADDITION_STEPS)
    run = select(_quick_distances, rows * steps * _STEP_SECONDS)
    if is_compiled(run) and inverse.size:

        def score(start: int, stop: int) -> None:
            run(x[start:stop], codes[start:stop], center, inverse, distances[start:stop])

        split_range(score, rows, _STEPS_PER_THREAD // (steps + 1))
    else:
        distances[:] = np.nan
    if not len(left := np.isnan(distances).nonzero()[0]):
        return distances
    is_usable = np.asarray(~np.isnan(inverse).any(axis=(1, 2)))
    for start in range(0, len(left), size := _PLAIN_CELLS // (p + 1) + 1):
        part = left[start : start + size]
        part = part[(codes[part] >= 0) & (codes[part] < groups)]
        is_valid = np.isfinite(x[part]) if finite_only else ~np.isnan(x[part])
        part = part[is_valid.all(axis=1) & is_usable[codes[part]]]
        own = codes[part] if groups > 1 else np.zeros(1, np.int64)
        with np.errstate(all="ignore"):
            distances[part] = _plain_distances(x[part], own, center, inverse) if len(part) else 0
    return distances


def _plain_distances(x: Floats, codes: Ints, center: Floats, inverse: Floats) -> Floats:
    """``rowSums((d %*% inverse) * d)``, where d is ``x - center``."""
    deviations = x - center[codes]
    weighted = np.zeros(deviations.shape)
    for i in range(x.shape[1]):
        weighted += deviations[:, i, None] * inverse[codes, i]
    terms = weighted * deviations
    high = low = np.zeros(len(x))
    for column in terms.T:
        high, low = add_rounded(high, low, column, 0.0)
    # A double-double has neither infinities nor the range of 80 bits.
    for row in np.flatnonzero(~np.isfinite(high) & ~np.isnan(terms).any(axis=1)):
        high[row] = vector_sum(terms[row])
    return high


@typed_kernel
def _quick_distances(
    x: Rows, codes: Codes, center: Rows, inverse: Stack, distances: Buffer
) -> None:
    """The same operations in the same order, a register at a time.

    It scores 1e6 × 10 values 15 times as fast.

    A row gets NaN, for the plain form, if it has no group or ``quick.add`` is in doubt, as it is of
    anything not finite.
    """
    groups, p = center.shape
    references = np.zeros((groups * (p + 1), padded(p)))  # Each group's centre, then its inverse.
    for group in range(groups):
        for j in range(p):
            references[group * (p + 1), j] = center[group, j]
            for i in range(p):
                references[group * (p + 1) + 1 + i, j] = inverse[group, i, j]
    deviations, terms = np.zeros((_BATCH, padded(p))), np.zeros((_BATCH, padded(p)))
    sums = np.zeros((1, _BATCH))
    for start in range(0, len(x), _BATCH):
        rows = min(_BATCH, len(x) - start)
        for row in range(rows):
            own = min(max(codes[start + row], 0), groups - 1) * (p + 1)
            for j in range(0, p, WIDTH):
                store(deviations, row, j, gather(x, start + row, j) - load(references, own, j))
            for j in range(0, p, WIDTH):
                weighted = broadcast(deviations, row, 0) * load(references, own + 1, j)
                for i in range(1, p):
                    entries = load(references, own + 1 + i, j)
                    weighted = weighted + broadcast(deviations, row, i) * entries
                store(terms, row, j, weighted * load(deviations, row, j))
        for row in range(0, rows, WIDTH):
            high = gather(terms.T, 0, row) + 0.0
            low = zero = high - high
            is_sure = True
            for j in range(1, p):
                high, low, is_right = quick.add(high, low, gather(terms.T, j, row), zero)
                is_sure &= is_right
            store(sums, 0, row, high + (low if is_sure else low * math.nan))
        for row in range(rows):
            distances[start + row] = sums[0, row] if 0 <= codes[start + row] < groups else math.nan

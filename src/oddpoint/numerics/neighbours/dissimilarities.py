"""The distance between every two rows, as R's ``dist`` sums it: column by column, in doubles.

The result lists the pairs (0, 1), (0, 2), ..., (1, 2), ... SciPy's ``pdist`` has that order too,
but its last bits depend on whether its compiler fused the multiplications and additions.
"""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.jit.kernels import inline_kernel, is_compiled, kernel, select
from oddpoint.numerics.jit.threads import split_range
from oddpoint.numerics.ordered_sums import ordered_sum
from oddpoint.numerics.special import libm_arrays
from oddpoint.numerics.special.libm import SMALLEST_NORMAL

METRICS = ("euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski")
#: The distances between this many rows take 1.6 GB.
MOST_ROWS = 20_000

#: Values that are worked on at once: few enough to stay in the processor's cache.
_BLOCK_SIZE = 32_768
_TERM_SECONDS = 1.7e-9
_TERMS_PER_THREAD = 5_000_000


def pair_offsets(n: int) -> Ints:
    """The distance between rows i < j is at ``pair_offsets(n)[i] + j``."""
    i = np.arange(n, dtype=np.int64)
    return i * n - (i + 1) * (i + 2) // 2


def square(distances: Floats, n: int) -> Floats:
    """The distances as a symmetric matrix with a zero diagonal."""
    matrix, is_above = np.zeros((n, n)), ~np.tri(n, dtype=bool)
    matrix[is_above] = matrix.T[is_above] = distances
    return matrix


def row_distances(x: Floats, metric: str = "euclidean", power: float = 2.0) -> Floats:
    """The distances between the rows of ``x``; NaN for a pair with no column to compare."""
    x = np.ascontiguousarray(x)
    (n, p), offsets = x.shape, pair_offsets(len(x))
    distances = np.zeros(n * (n - 1) // 2)
    if metric == "euclidean" and distances.size * p and not np.isinf(x).any():
        add_squares = select(_add_squared_differences, distances.size * p * _TERM_SECONDS)

        def add_rows(start: int, stop: int) -> None:
            add_squares(x, _paired_rows(start, stop, n), offsets, distances)

        with np.errstate(all="ignore"):
            if is_compiled(add_squares):
                split_range(add_rows, n, 2 * _TERMS_PER_THREAD // (n * p))
            else:
                _add_squares_in_blocks(x, offsets, distances)
            if (is_missing := np.isnan(x)).any():
                distances /= _shared_columns(is_missing) / p
        return np.sqrt(distances, out=distances)
    rows = max(_BLOCK_SIZE // max(p, 1), 1)
    with np.errstate(all="ignore"):
        for i, offset in enumerate(offsets):
            for j in range(i + 1, n, rows):
                others = x[j : j + rows]
                terms = _terms(x[i], others, metric, power)
                distances[offset + j : offset + j + len(others)] = _combined(terms, metric)
        if metric == "minkowski":
            return _power(distances, 1 / power)
    return np.sqrt(distances, out=distances) if metric == "euclidean" else distances


def _shared_columns(is_missing: Bools) -> Floats:
    """How many columns each pair of rows both have. Sums of 0 and 1 are exact on any BLAS."""
    has_gap = is_missing.any(axis=0)
    present = 1.0 - is_missing[:, has_gap]
    counts = [present[i + 1 :] @ row for i, row in enumerate(present)]
    return np.asarray(np.concatenate(counts) + np.count_nonzero(~has_gap))


def _terms(a: Floats, b: Floats, metric: str, power: float) -> Floats:
    """What each column adds to the distances from row ``a`` to the rows ``b``; NaN to skip it."""
    if metric == "binary":
        is_used = np.isfinite(a) & np.isfinite(b)
        return np.where(is_used, 1.0 * (a != 0) + (b != 0), np.nan)
    gap = a - b
    if metric == "euclidean":
        return np.multiply(gap, gap, out=gap)
    np.abs(gap, out=gap)
    if metric == "canberra":
        size = np.abs(a) + np.abs(b)
        return np.where(size > SMALLEST_NORMAL, np.where(np.isinf(gap), 1.0, gap / size), np.nan)
    return _power(gap, power) if metric == "minkowski" else gap


def _combined(terms: Floats, metric: str) -> Floats:
    """Each row of terms as a distance before any root. A sum is scaled up for skipped columns."""
    p = terms.shape[1]
    is_skipped = np.isnan(terms)
    used = np.full(len(terms), p)
    if is_skipped.any():
        terms[is_skipped] = 0.0
        used -= is_skipped.sum(axis=1)
    if metric == "maximum":
        distances = terms.max(axis=1, initial=0.0)
    elif metric == "binary":
        distances = (terms == 1).sum(axis=1) / np.maximum((terms > 0).sum(axis=1), 1)
    else:
        distances = ordered_sum(terms) / (used / p)
    return np.where(used > 0, distances, np.nan)


def _power(x: Floats, exponent: float) -> Floats:
    return x * x if exponent == 2 else libm_arrays.pow(x, exponent)


def _paired_rows(start: int, stop: int, n: int) -> Ints:
    """Part of the rows 0, n − 1, 1, n − 2, ..., so that equal parts have equally many pairs."""
    place = np.arange(start, stop, dtype=np.int64)
    return np.where(place % 2 == 0, place // 2, n - 1 - place // 2)


def _add_squares_in_blocks(x: Floats, offsets: Ints, sums: Floats) -> None:
    """``_add_squared_differences`` in NumPy: for some rows in all columns, or one row in some.

    Only in the second case is a sum carried on, by adding it to the next block's first term.
    """
    n, p = x.shape
    width = 2 * _BLOCK_SIZE // n + 1
    height = max(width // (2 * p), 1)
    is_later = np.arange(height)[:, None] <= np.arange(n)
    for first in range(0, p, width):
        block = x[:, first : first + width].T.copy()
        skips = np.isnan(block).any()
        for i in range(0, n - 1, height):
            terms = block[:, i : i + height, None] - block[:, None, i + 1 :]
            terms *= terms
            if skips:
                np.fmax(terms, 0.0, out=terms)
            totals = sums[offsets[i] + i + 1 :]
            if first:
                terms[0] += totals[: n - i - 1]
            found = ordered_sum(terms.transpose(1, 2, 0))[is_later[: n - i, : n - i - 1]]
            totals[: len(found)] = found


@inline_kernel
def _square(gap: float) -> float:
    term = gap * gap
    return term if term > 0 else 0.0


@kernel
def _add_squared_differences(x: Floats, rows: Ints, offsets: Ints, sums: Floats) -> None:
    """Σ(xᵢ − xⱼ)² from each of ``rows`` to the later rows. A missing term counts as 0.

    The innermost loop runs over pairs, so it can use vector instructions while each sum keeps its
    order. It takes four columns a turn; the zeros that fill the last four change no sum.
    """
    n, p = x.shape
    width = 4 * max(min(_BLOCK_SIZE // (4 * n), (p + 3) // 4), 1)
    block = np.empty((width, n))
    for first in range(0, p, width):
        for j in range(n):
            for c in range(width):
                block[c, j] = x[j, first + c] if first + c < p else 0.0
        for i in rows:
            totals = sums[offsets[i] + i + 1 : offsets[i] + n]
            for c in range(0, width, 4):
                a0, a1, a2, a3 = block[c, i], block[c + 1, i], block[c + 2, i], block[c + 3, i]
                b0, b1 = block[c, i + 1 :], block[c + 1, i + 1 :]
                b2, b3 = block[c + 2, i + 1 :], block[c + 3, i + 1 :]
                for j in range(totals.size):
                    d0, d1, d2, d3 = a0 - b0[j], a1 - b1[j], a2 - b2[j], a3 - b3[j]
                    total = totals[j] + _square(d0) + _square(d1)
                    totals[j] = total + _square(d2) + _square(d3)

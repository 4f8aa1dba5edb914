"""Means and spreads of columns in which a missing value leaves out only itself, not its row."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.groups import one_block, plain_means, root_mean_squares
from oddpoint.numerics.moments.sum_kernels import SQUARES, VALUES
from oddpoint.numerics.moments.sums import divide_sums, sum_terms

#: Values in a block: few enough that its copy stays in the cache.
_BLOCK_SIZE = 200_000


def all_column_means(x: Floats, *, skip_missing: bool) -> Floats:
    """R's ``colMeans`` of any matrix."""
    n, means, _ = plain_means(one_block(x), 1, x.shape[1])
    if n[0] == len(x):
        return means.ravel()
    totals, missing, above, below = _finite_sums(x, VALUES)
    means = divide_sums(totals, len(x) - missing).ravel()
    is_undefined = (above * below > 0) | (not skip_missing and missing > 0)
    return np.select([is_undefined, above > 0, below > 0], [np.nan, np.inf, -np.inf], means)


def column_spreads(x: Floats) -> Floats:
    """What R's ``scale`` divides the columns by, once they are centred."""
    totals, missing, above, below = _finite_sums(x, SQUARES)
    return np.where(above + below > 0, np.inf, root_mean_squares(totals, len(x) - missing).ravel())


def _finite_sums(x: Floats, term: int) -> tuple[Floats, Ints, Ints, Ints]:
    """80-bit sums (3, p, 1) of the finite values, and each column's count of NaN, Inf and -Inf."""
    p = x.shape[1]
    rows = max(_BLOCK_SIZE // max(p, 1), 1)
    counts = np.zeros((3, p), dtype=np.int64)

    def blocks() -> Iterator[tuple[Floats, None]]:
        counts[:] = 0
        for start in range(0, len(x), rows):
            block = x[start : start + rows].copy()
            places = np.flatnonzero(~np.isfinite(block))
            odd = block.take(places)
            for count, is_kind in zip(counts, [np.isnan(odd), odd > 0, odd < 0], strict=True):
                count += np.bincount(places[is_kind] % p, minlength=p)
            block.put(places, 0.0)  # Adding zero changes no sum.
            yield block, None

    totals = sum_terms(blocks, term, np.zeros((3, 1, p)))[1]
    return totals.reshape(3, p, 1), counts[0], counts[1], counts[2]

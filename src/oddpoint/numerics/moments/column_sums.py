"""Means and spreads of columns in which a missing value leaves out only itself, not its row."""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.groups import root_mean_squares
from oddpoint.numerics.moments.sum_kernels import SQUARES, VALUES
from oddpoint.numerics.moments.sums import Sums

#: Values in a block: few enough that its copy stays in the cache.
_BLOCK_SIZE = 200_000


def all_column_means(x: Floats, *, skip_missing: bool) -> Floats:
    """R's ``colMeans`` of any matrix."""
    sums = Sums.of_values(1, x.shape[1]).add(x)
    if sums.n[0] == len(x):
        return sums.divided(len(x))[0].ravel()
    sums, (missing, above, below) = _finite_sums(x, VALUES)
    means = sums.divided(len(x) - missing[None])[0].ravel()
    is_undefined = (above * below > 0) | (not skip_missing and missing > 0)
    return np.select([is_undefined, above > 0, below > 0], [np.nan, np.inf, -np.inf], means)


def column_spreads(x: Floats) -> Floats:
    """What R's ``scale`` divides the columns by, once they are centred."""
    sums, (missing, above, below) = _finite_sums(x, SQUARES)
    return np.where(above + below > 0, np.inf, root_mean_squares(sums, len(x) - missing).ravel())


def _finite_sums(x: Floats, term: int) -> tuple[Sums, Ints]:
    """Sums of the finite values about 0, and each column's counts of NaN, Inf and -Inf."""
    p = x.shape[1]
    rows = max(_BLOCK_SIZE // max(p, 1), 1)
    sums, counts = Sums.about(np.zeros((3, 1, p)), term), np.zeros((3, p), dtype=np.int64)
    for start in range(0, len(x), rows):
        block = x[start : start + rows].copy()
        places = np.flatnonzero(~np.isfinite(block))
        odd = block.take(places)
        for count, is_kind in zip(counts, [np.isnan(odd), odd > 0, odd < 0], strict=True):
            count += np.bincount(places[is_kind] % p, minlength=p)
        block.put(places, 0.0)  # Adding zero changes no sum.
        sums = sums.add(block)
    return sums, counts

"""Means and spreads of columns in which a missing value leaves out only itself, not its row."""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.groups import root_mean_squares
from oddpoint.numerics.moments.sum_kernels import SQUARES, VALUES
from oddpoint.numerics.moments.sums import Sums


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
    zeroed = np.where(np.isfinite(x), x, 0.0)  # Adding zero changes no sum.
    counts = np.count_nonzero([np.isnan(x), x == np.inf, x == -np.inf], axis=1)
    return Sums.about(np.zeros((3, 1, x.shape[1])), term).add(zeroed), counts

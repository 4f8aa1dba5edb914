"""Hinges, quantiles, medians and fences as R computes them, for one sample or many groups."""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.grouping import Groups, sorted_groups, stable_order

FUZZ = 4 * 2.0**-52
MAD_CONSTANT = 1.4826
_PLOTTING = {4: (0, 1), 5: (0.5, 0.5), 6: (0, 0), 7: (1, 1), 8: (1 / 3, 1 / 3), 9: (3 / 8, 3 / 8)}


def group_order(codes: Ints, groups: int) -> tuple[Ints, Ints]:
    """The rows with a code, stably sorted by it: group g is ``order[starts[g]:starts[g + 1]]``."""
    return stable_order(codes, groups)


@np.errstate(all="ignore")
def group_quartiles(
    x: Floats, codes: Ints | None, groups: int, quantile_type: int | None
) -> tuple[Ints, Floats, Floats, Floats]:
    """Each group's count, lower quartile, median and upper quartile; hinges for type None."""
    ranked = sorted_groups(x, codes, groups)
    n = ranked.n
    if quantile_type is None:
        depth = (n + 1) // 2 - 1
        below = np.maximum([depth // 2, (n - 1) // 2, n - 1 - (depth + 1) // 2], 0)
        lower, middle, upper = 0.5 * (
            ranked.at(below) + ranked.at(np.maximum(n - 1 - below[::-1], 0))
        )
        return n, lower, middle, upper
    probs = np.array([[0.25], [0.5], [0.75]])
    if quantile_type <= 3:
        position = n * probs - (0.5 if quantile_type == 3 else 0)
    else:
        a, b = _PLOTTING[quantile_type]
        position = a + probs * (n + 1 - a - b)
    j = np.floor(position * (1 + (0 if quantile_type == 7 else FUZZ))).astype(np.int64)
    h = position - j
    if quantile_type <= 3:
        h = [h > 0, ((h > 0) + 1) / 2, (h != 0) | (j % 2 == 1)][quantile_type - 1]
    left, right = ranked.at(np.clip([j - 1, j], 0, np.maximum(n - 1, 0)))
    between = np.where((h < FUZZ) | (left == right), left, (1 - h) * left + h * right)
    lower, middle, upper = np.where(h == 1, right, between)
    return n, lower, middle, upper


@np.errstate(all="ignore")
def group_median_mad(x: Floats, codes: Ints | None, groups: int) -> tuple[Ints, Floats, Floats]:
    """Each group's count, ``median`` and ``mad``."""
    ranked = sorted_groups(x, codes, groups)
    centers = _median(ranked)
    ranked.fold(centers)
    return ranked.n, centers, np.where(np.isfinite(centers), MAD_CONSTANT * _median(ranked), np.nan)


def _median(ranked: Groups) -> Floats:
    return 0.5 * (ranked.at(np.maximum(ranked.n - 1, 0) // 2) + ranked.at(ranked.n // 2))


@np.errstate(all="ignore")
def fences(lower: Floats, upper: Floats, coef: float) -> tuple[Floats, Floats]:
    """Tukey's fences, ``coef`` spreads beyond the quartiles."""
    reach = coef * (upper - lower)
    return lower - reach, upper + reach

"""Hinges, quantiles, medians and fences as R computes them.

Each formula is written once, for a :data:`Ranked`: one sample gives floats, and groups give an
array with an entry per group. In the ``group_`` functions, ``codes`` holds each row's group, or is
None for one group. Rows with a negative code or a NaN are left out, and an empty group gives NaN.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.extended import mean_of_two
from oddpoint.numerics.order.counting_sort import group_sizes, move_to_groups
from oddpoint.numerics.order.grouping import GroupOrderStatistics
from oddpoint.numerics.order.selection import OrderStatistics

Ranked: TypeAlias = OrderStatistics | GroupOrderStatistics

#: Makes the median absolute deviation estimate a normal standard deviation, to R's digits.
MAD_CONSTANT = 1.4826
_FUZZ = 4 * 2.0**-52
#: Hyndman and Fan's (1996) a, b of each continuous type: p lies at position a + p(n + 1 − a − b).
_PLOTTING = {4: (0, 1), 5: (0.5, 0.5), 6: (0, 0), 7: (1, 1), 8: (1 / 3, 1 / 3), 9: (3 / 8, 3 / 8)}


def group_order(codes: Ints, groups: int) -> tuple[Ints, Ints]:
    """The rows with a code, stably sorted by it: group g is ``order[starts[g]:starts[g + 1]]``."""
    starts = np.concatenate([[0], np.cumsum(group_sizes(codes, groups))])
    order = np.empty(starts[-1], np.int64)
    move_to_groups(np.arange(len(codes)), codes, starts[:-1], order)
    return order, starts


def group_quartiles(
    x: Floats, codes: Ints | None, groups: int, quantile_type: int | None
) -> tuple[Ints, Floats, Floats, Floats]:
    """Each group's count, lower quartile, median and upper quartile; hinges for type None."""
    ranked = rank(x, codes, groups)
    with np.errstate(all="ignore"):
        if quantile_type is None:
            quartiles: Any = hinges(ranked)
        else:
            quartiles = quantiles(ranked, np.array([[0.25], [0.5], [0.75]]), quantile_type)
    n, lower, middle, upper = np.atleast_1d(ranked.n, *quartiles)
    return n, lower, middle, upper


def group_median_mad(x: Floats, codes: Ints | None, groups: int) -> tuple[Ints, Floats, Floats]:
    """Each group's count, ``median`` and ``mad``."""
    ranked = rank(x, codes, groups)
    with np.errstate(all="ignore"):
        center = median(ranked)
        spread = MAD_CONSTANT * median(ranked.deviations(center))
    n, centers, mads = np.atleast_1d(ranked.n, center, spread)
    # An infinite median is one of the values, whose deviation is then undefined.
    return n, centers, np.where(np.isfinite(centers), mads, np.nan)


def fences(lower: Any, upper: Any, coef: float) -> tuple[Any, Any]:
    """Tukey's fences, ``coef`` spreads beyond the quartiles."""
    with np.errstate(all="ignore"):
        reach = coef * (upper - lower)
        return lower - reach, upper + reach


def rank(x: Floats, codes: Ints | None, groups: int) -> Ranked:
    """``x`` ready to give order statistics, as one sample or by group."""
    return OrderStatistics(x) if codes is None else GroupOrderStatistics(x, codes, groups)


def hinges(ranked: Ranked) -> tuple[Any, Any, Any]:
    """The middle three of ``fivenum``: each is half the sum of two order statistics."""
    last = _last_rank(ranked)
    half = last // 2
    at = ranked.at
    middle = 0.5 * (at(half) + at(last - half))
    outer, inner = half // 2, (half + 1) // 2
    return 0.5 * (at(outer) + at(inner)), middle, 0.5 * (at(last - inner) + at(last - outer))


def quantiles(ranked: Ranked, probs: Floats, kind: int, fuzz: float | None = None) -> Floats:
    """``quantile(type = kind)`` at ``probs`` in [0, 1], which for groups must be a column."""
    n = ranked.n
    if fuzz is None:
        fuzz = 0.0 if kind == 7 else _FUZZ
    if kind in _PLOTTING:
        a, b = _PLOTTING[kind]
        position = a + probs * (n + 1 - a - b)
    else:
        position = n * probs - 0.5 if kind == 3 else n * probs
    j = np.floor(position * (1 + fuzz) if fuzz else position)
    weight = position - j
    if kind == 1:
        weight = np.where(weight > 0, 1.0, 0.0)
    elif kind == 2:
        weight = np.where(weight > 0, 1.0, 0.5)
    elif kind == 3:
        weight = np.where((weight != 0) | (j % 2 == 1), 1.0, 0.0)
    elif kind != 7:
        weight[weight < fuzz] = 0
    ranks = np.maximum(np.add.outer((-1, 0), j.astype(np.int64)), 0)
    neighbours = ranked.take(np.minimum(ranks, _last_rank(ranked)))
    left: Floats = neighbours[0]
    right: Floats = neighbours[1]
    if kind <= 3:
        left = np.where(weight == 1, right, left)
    # R weighs only where it must, so a tie keeps its bits and an infinite neighbour does no harm.
    between: Floats = (1 - weight) * left + weight * right
    return np.where((weight > 0) & (left != right), between, left)


def median(ranked: Ranked) -> Any:
    """``median``, which is R's ``mean`` of the middle pair."""
    at: Any = ranked.at
    a, b = at(_last_rank(ranked) // 2), at(ranked.n // 2)
    total = a + b
    # The mean is taken in 80 bits. That shows only if the sum overflows, or needs more than 64
    # bits and lies so close to halfway between two doubles that rounding twice could tip it.
    # Halving the others in double precision makes the MAD of 1e4 groups 16 times as fast.
    part = total - a
    error = (a - (total - part)) + (b - part)
    near_halfway = abs(total + 1.01 * error - total) > 0
    long = (abs(a) > 512 * abs(b)) | (abs(b) > 512 * abs(a))
    doubtful = (near_halfway & long) | ((abs(total) == math.inf) & (abs(a / 2 + b / 2) < math.inf))
    if isinstance(ranked, OrderStatistics):
        return mean_of_two(a, b) if doubtful else total / 2
    middle = total / 2
    for group in np.flatnonzero(doubtful):
        middle[group] = mean_of_two(a[group], b[group])
    return middle


def _last_rank(ranked: Ranked) -> Any:
    """n − 1, or 0 where there are no values."""
    return ranked.n - (ranked.n > 0)


def extremes(sample: OrderStatistics) -> tuple[float, float]:
    """The least and greatest value. As for the hinges, R halves a sum, which can overflow."""
    lowest, highest = sample.at(0), sample.at(sample.n - 1)
    return 0.5 * (lowest + lowest), 0.5 * (highest + highest)


def whiskers(sample: OrderStatistics, out: Floats, lower_fence: float) -> tuple[float, float]:
    """The range of the values that are not ``out``; of no values, R's is from Inf to -Inf."""
    below, inside = int(np.count_nonzero(out < lower_fence)), sample.n - len(out)
    return (sample.at(below), sample.at(below + inside - 1)) if inside else (math.inf, -math.inf)

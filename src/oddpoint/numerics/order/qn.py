"""The Qn scale of Rousseeuw and Croux (1993): an order statistic of all pairwise distances.

The constant and the small-sample corrections are those of robustbase's ``Qn``.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel, select
from oddpoint.numerics.jit.primitives import bits_of, from_bits
from oddpoint.numerics.special.normal import normal_quantile

#: Makes Qn estimate the standard deviation of normal data, to the digits that robustbase uses.
QN_CONSTANT = 2.21914
#: robustbase's corrections for n = 2 to 12.
_SMALL_SAMPLE = (
    *(0.399356, 0.99365, 0.51321, 0.84401, 0.6122, 0.85877),
    *(0.66993, 0.87344, 0.72014, 0.88906, 0.75743),
)
#: Up to this many values the distances are listed, about this many at a time.
_LISTED_SIZE, _CELLS = 1000, 1 << 16
_SECONDS_PER_VALUE = 3e-5


def qn_scale(x: Floats) -> float:
    """robustbase's ``Qn`` of two or more values, with its defaults."""
    distance = pairwise_distance(np.sort(x), default_rank(len(x)))
    return float(corrected(QN_CONSTANT * distance, len(x)))


def qn_scales(rows: Floats) -> Floats:
    """The same for each row of a matrix of finite values."""
    if (n := rows.shape[1]) > _LISTED_SIZE:
        return np.array([qn_scale(row) for row in rows])
    return np.asarray(corrected(QN_CONSTANT * _listed(np.sort(rows), default_rank(n)), n))


def default_rank(n: int) -> int:
    """Which distance Qn takes, counted from 1: about the first quartile."""
    return math.comb(n // 2 + 1, 2)


def consistency_factor(rank: int, n: int) -> float:
    """What takes the place of ``QN_CONSTANT`` for another rank than the default."""
    share = (rank - 0.5) / math.comb(n, 2)
    return 1 / (math.sqrt(2) * normal_quantile((share + 1) / 2, True, False))


def corrected(scale: Any, n: int) -> Any:
    """``scale`` without the bias that Qn has in a normal sample of ``n`` values."""
    if n <= 12:
        return scale * _SMALL_SAMPLE[n - 2]
    if n % 2:
        return scale / ((1.60188 + (-2.1284 - 5.172 / n) / n) / n + 1)
    return scale / ((3.67561 + (1.9654 + (6.987 - 77 / n) / n) / n) / n + 1)


def pairwise_distance(x: Floats, k: int) -> float:
    """The ``k``-th smallest distance, from 1, between two of the sorted values ``x``."""
    if math.isinf(x[0]) or math.isinf(x[-1]):
        first, stop = int(x.searchsorted(-np.inf, "right")), int(x.searchsorted(np.inf))
        if k > math.comb(stop - first, 2):
            # Two infinities of one sign have no distance, and those pairs rank last.
            defined = math.comb(len(x), 2) - math.comb(first, 2) - math.comb(len(x) - stop, 2)
            return math.inf if k <= defined else math.nan
        x = x[first:stop]
    n = len(x)
    if n > _LISTED_SIZE:
        return select(_bisect, n * _SECONDS_PER_VALUE)(x, k)
    return _listed(x[None], k).item()


def _listed(rows: Floats, k: int) -> Floats:
    """For each sorted row. Values d places apart span C(d + 1, 2) distances, which bounds d."""
    (count, n), lags = rows.shape, math.isqrt(2 * k) + 1
    later = sliding_window_view(np.hstack([rows[:, 1:], np.full((count, lags), np.inf)]), n, axis=1)
    found, step = np.empty(count), _CELLS // (n * lags) + 1
    for first in range(0, count, step):
        with np.errstate(over="ignore"):
            distances = later[first : first + step] - rows[first : first + step, None]
        distances = distances.reshape(len(distances), -1)
        distances.partition(k - 1)
        found[first : first + step] = distances[:, k - 1]
    return found


@kernel
def _bisect(x: Floats, k: int) -> float:
    """The least double that ``k`` distances do not exceed, in 63 sweeps rather than n² steps.

    Doubles from 0 up are in the order of their bits, and distances from a value rise along x.
    """
    low, high = 0, bits_of(math.inf)
    while low < high:
        middle = low + (high - low) // 2
        limit, first, count = from_bits(middle), 0, 0
        for last in range(len(x)):
            while x[last] - x[first] > limit:
                first += 1
            count += last - first
        low, high = (low, middle) if count >= k else (middle + 1, high)
    return float(from_bits(low))

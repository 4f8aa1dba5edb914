"""The Qn scale of Rousseeuw and Croux (1993): an order statistic of all pairwise distances.

In sorted data, the distances from row i to the later rows rise. Each row keeps a range of
candidates; a sample of them gives two pivots close to the answer, and counting the distances
below each pivot shrinks the ranges by a factor near √n. So a few sweeps of O(n) follow the sort.
The constant and the small-sample corrections are those of robustbase's ``Qn``.
"""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import is_compiled, kernel, select

#: Makes Qn estimate the standard deviation of normal data, to the digits that robustbase uses.
QN_CONSTANT = 2.21914
#: robustbase's corrections for n = 2 to 12.
_SMALL_SAMPLE = (
    *(0.399356, 0.99365, 0.51321, 0.84401, 0.6122, 0.85877),
    *(0.66993, 0.87344, 0.72014, 0.88906, 0.75743),
)
#: Up to this many values, listing every distance beats the compiled search; up to ten times as
#: many, it beats the interpreted one.
_LISTED_SIZE = 48
_GOLDEN_FRACTION = (math.sqrt(5) - 1) / 2
_SECONDS_PER_ROW = 6e-7


def qn_scale(x: Floats) -> float:
    """robustbase's ``Qn`` of two or more values, with its defaults."""
    return corrected(QN_CONSTANT * pairwise_distance(np.sort(x), default_rank(len(x))), len(x))


def default_rank(n: int) -> int:
    """Which distance Qn takes, counted from 1: about the first quartile."""
    return math.comb(n // 2 + 1, 2)


def corrected(scale: float, n: int) -> float:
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
    if n <= _LISTED_SIZE or (
        n <= 10 * _LISTED_SIZE and not is_compiled(select(_sweep, 1e-9 * n**2))
    ):
        with np.errstate(over="ignore"):
            signed = (x[:, None] - x).ravel()
        return _smallest(signed, n * (n + 1) // 2 + k - 1)
    return _search(x, k - 1)


def _smallest(values: Floats, rank: int) -> float:
    values.partition(rank)
    return values.item(rank)


def _search(x: Floats, rank: int) -> float:
    n = len(x)
    sweep = select(_sweep, 6 * n * _SECONDS_PER_ROW)
    spaced = select(_spaced_distances, 6 * n * _SECONDS_PER_ROW)
    # Row i's candidates are the columns from left[i] to before right[i]. Over all rows, ``passed``
    # distances lie before the left ends and ``reached`` before the right ends.
    left, right, ends = np.arange(1, n + 1), np.full(n, n), np.empty(n, np.int64)
    passed, reached = 0, math.comb(n, 2)
    size = max(n // 8, 256)
    while (candidates := reached - passed) > 8 * size:
        sample = spaced(x, left, right, candidates, size)
        expected, margin = (rank - passed) * size // candidates, math.isqrt(size)
        low = _smallest(sample, max(expected - margin, 0))
        high = _smallest(sample, min(expected + margin, size - 1))
        for pivot, sides in ((low, (True, False)), (high, (False, True))):
            for inclusive in sides:
                limit = pivot if inclusive else math.nextafter(pivot, -math.inf)
                count = sweep(x, limit, ends)
                if inclusive and count <= rank:
                    if count > passed:
                        left, ends, passed = ends, left, count
                    break
                if not inclusive and count > rank:
                    if count < reached:
                        right, ends, reached = ends, right, count
                    break
            else:
                return pivot
    return _smallest(spaced(x, left, right, candidates, candidates), rank - passed)


@kernel
def _sweep(x: Floats, limit: float, ends: Ints) -> int:
    """Count the distances up to ``limit``; ``ends[i]`` becomes row i's first column beyond it."""
    n = len(x)
    column = count = 0
    for row in range(n):
        column = max(column, row + 1)
        while column < n and x[np.uint64(column)] - x[row] <= limit:
            column += 1
        ends[row] = column
        count += column - row - 1
    return count


@kernel
def _spaced_distances(x: Floats, left: Ints, right: Ints, candidates: int, size: int) -> Floats:
    """One candidate from each of ``size`` equal runs, at offsets that fall into no pattern."""
    sample = np.empty(size)
    run = candidates / size
    row = before = 0
    for i in range(size):
        turns = i * _GOLDEN_FRACTION
        place = min(int(i * run) + int((turns - int(turns)) * run), candidates - 1)
        while place - before >= right[row] - left[row]:
            before += right[row] - left[row]
            row += 1
        sample[i] = x[left[row] + place - before] - x[row]
    return sample

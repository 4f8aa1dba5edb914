"""The median of the medcouple's kernel, by the search of Brys, Hubert and Struyf (2004).

Pair each value below the median (a row) with each value above it (a column), both in falling
order: the kernel then falls along rows and columns. As in Johnson and Mizoguchi (1978), each round
takes the weighted median of the rows' middle candidates and discards a quarter or more of them.

R counts kernel values within ``eps1`` of a trial as equal to it, and stops at the first trial that
holds the median rank. On rounded data its last bits therefore depend on the trials, so these are
the published ones, although sampling would need fewer. The search and its tolerances follow
robustbase's ``mc`` (Verbeke, Koller and Maechler).
"""

from __future__ import annotations

import math
import sys

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import inline_kernel, kernel
from oddpoint.numerics.order.hoare import weighted_order_statistic

#: Stands in for infinity and bounds the rest, so that sums and differences stay finite.
_HUGE = sys.float_info.max / 4


def listed_medcouples(samples: Floats, reflect: bool, eps1: float) -> Floats:
    """The medcouple of each row of sorted, distinct, finite values, by its definition.

    That is the median of (a + b) / (a − b) over the deviations a ≥ 0 ≥ b from the median. The
    search ends within its slack of the median, so on the same value unless another is that near:
    such a row gets NaN. This spares the simulation behind a small table's report the compiler.
    """
    count, n = samples.shape
    z = samples - (samples[:, (n - 1) // 2, None] + samples[:, n // 2, None]) / 2
    above, below = z[:, None, n // 2 :], z[:, : (n + 1) // 2, None]
    ratios = above + below
    with np.errstate(invalid="ignore"):
        ratios /= above - below
    if n % 2:
        ratios[:, -1, 0] = 0
    ratios = ratios.reshape(count, -1)
    size = ratios.shape[1]
    first, last = (size - 1) // 2, size // 2
    ratios.partition(first)
    lower = ratios[:, first]
    upper = ratios[:, last:].min(axis=1)
    result = (lower + upper) / 2 if reflect else lower
    slack = 4 * eps1 * (eps1 + 1) + 2.0**-50
    near = (ratios >= lower[:, None] - slack) & (ratios <= upper[:, None] + slack)
    return np.where(np.count_nonzero(near, axis=1) > 1 + last - first, np.nan, result)


@kernel
def lower_medcouple(falling: Floats, scaled: bool, eps1: float, eps2: float, maxit: int) -> float:
    """The lower median of the kernel, or NaN if ``maxit`` rounds do not reach it.

    ``falling`` holds three or more values in falling order, and is overwritten.
    """
    z, n = falling, len(falling)
    shrink = 1.0
    for value in z:
        if _HUGE < abs(value) < math.inf:
            shrink = 0.25
    for i in range(n):
        z[i] = min(max(shrink * z[i], -_HUGE), _HUGE)
    center = z[n // 2] if n % 2 else (z[n // 2 - 1] + z[n // 2]) / 2
    at_top = _is_tied(z[0] - center, eps1 * abs(center))
    at_bottom = _is_tied(z[n - 1] - center, eps1 * abs(center))
    if at_top or at_bottom:
        return float(int(at_bottom) - int(at_top))
    unit = 2 * max(z[0] - center, center - z[n - 1]) if scaled else 1.0
    # R adds this floor to unscaled data too, which makes its answer depend on the units.
    tolerance = eps1 * (abs(center / unit) + (eps1 if scaled else 0.0))
    higher = tied = 0
    for i in range(n):
        z[i] = (z[i] - center) / unit
        if _is_tied(z[i], tolerance):
            # R leaves the rounding noise in, and then divides one speck of it by another.
            z[i] = 0.0
            tied += 1
        elif z[i] > 0:
            higher += 1
    return _search(z[: higher + tied], z[higher:], n, eps1, 2 * eps2 if scaled else 0.0, maxit)


@inline_kernel
def _is_tied(deviation: float, tolerance: float) -> bool:
    return abs(deviation) < tolerance or deviation == 0


@inline_kernel
def _ratio(above: Floats, below: Floats, row: int, column: int, closest: float) -> float:
    """The kernel. Among values tied at the median it is 1, 0 or −1, by the side of the diagonal."""
    a, b = above[np.uint64(column)], below[np.uint64(row)]
    if a - b <= closest:
        return float(np.sign(len(above) - 1 - row - column))
    return float((a + b) / (a - b))


@kernel
def _search(above: Floats, below: Floats, n: int, eps1: float, closest: float, maxit: int) -> float:
    rows, columns = len(below), len(above)
    rank = rows * columns // 2
    # A row's candidates are the columns from left to before right. Over all rows, ``passed``
    # kernel values lie before the left ends.
    left, right = np.zeros(rows, np.int64), np.full(rows, columns, np.int64)
    ends = np.empty(rows, np.int64)
    passed, candidates = 0, rows * columns
    values, weights = np.empty(rows), np.empty(rows, np.int64)
    for _ in range(maxit):
        if candidates <= n:
            break
        count = 0
        for row in range(rows):
            width = right[row] - left[row]
            if width > 0:
                values[count] = _ratio(above, below, row, left[row] + width // 2, closest)
                weights[count] = width
                count += 1
        trial = weighted_order_statistic(values[:count], weights[:count], candidates // 2)
        slack = eps1 * (eps1 + abs(trial))
        if _count_greater(above, below, closest, trial, slack, ends) > rank:
            right = ends.copy()
        else:
            passed = _count_not_less(above, below, closest, trial, slack, ends)
            if passed > rank:
                return trial
            left = ends.copy()
        candidates = 0
        for row in range(rows):
            candidates += max(right[row] - left[row], 0)
    else:
        return math.nan
    values, weights = np.empty(candidates), np.ones(candidates, np.int64)
    for row in range(rows):
        for column in range(left[row], right[row]):
            candidates -= 1
            values[candidates] = -_ratio(above, below, row, column, closest)
    return 0.0 - weighted_order_statistic(values, weights, rank - passed)


@kernel
def _count_greater(
    above: Floats, below: Floats, closest: float, trial: float, slack: float, ends: Ints
) -> int:
    """How many values exceed the trial by more than ``slack``: by row in ``ends``, and in all."""
    column = total = 0
    for row in range(len(below) - 1, -1, -1):
        while column < len(above) and _ratio(above, below, row, column, closest) - trial > slack:
            column += 1
        ends[row] = column
        total += column
    return total


@kernel
def _count_not_less(
    above: Floats, below: Floats, closest: float, trial: float, slack: float, ends: Ints
) -> int:
    """The same for the values that fall short of the trial by no more than ``slack``."""
    column, total = len(above), 0
    for row in range(len(below)):
        while column > 0 and trial - _ratio(above, below, row, column - 1, closest) > slack:
            column -= 1
        ends[row] = column
        total += column
    return total

"""The median of the medcouple's kernel, by the search of Brys, Hubert and Struyf (2004).

Pair each value below the median (a row) with each value above it (a column), both in falling
order: the kernel then falls along rows and columns. As in Johnson and Mizoguchi (1978), each round
takes the weighted median of the rows' middle candidates and discards a quarter or more of them.

R counts kernel values within ``eps1`` of a trial as equal to it, and stops at the first trial that
holds the median rank. On rounded data its last bits therefore depend on the trials, so these are
the published ones, although sampling would need fewer.
"""

from __future__ import annotations

import math
import sys

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.kernels import inline_kernel, kernel

#: Stands in for infinity, so that sums and differences of two values stay finite.
_HUGE = sys.float_info.max / 4


@kernel
def lower_medcouple(falling: Floats, scaled: bool, eps1: float, eps2: float, maxit: int) -> float:
    """The lower median of the kernel, or NaN if ``maxit`` rounds do not reach it.

    ``falling`` holds three or more values in falling order, and is overwritten.
    """
    z, n = falling, len(falling)
    for i in range(n):
        if math.isinf(z[i]):
            z[i] = math.copysign(_HUGE, z[i])
    center = z[n // 2] if n % 2 else (z[n // 2 - 1] + z[n // 2]) / 2
    at_top = _is_tied(z[0] - center, eps1 * abs(center))
    at_bottom = _is_tied(z[n - 1] - center, eps1 * abs(center))
    if at_top or at_bottom:
        return float(int(at_bottom) - int(at_top))
    unit = 2 * max(z[0] - center, center - z[n - 1]) if scaled else 1.0
    tolerance = eps1 * abs(center / unit)
    higher = tied = 0
    for i in range(n):
        z[i] = (z[i] - center) / unit
        if _is_tied(z[i], tolerance):
            tied += 1
        elif z[i] > 0:
            higher += 1
    return _search(z[: higher + tied], z[higher:], n, eps1, 2 * eps2 if scaled else 0.0, maxit)


@inline_kernel
def _is_tied(deviation: float, tolerance: float) -> bool:
    return abs(deviation) < tolerance or deviation == 0


@inline_kernel
def _couple(above: Floats, below: Floats, row: int, column: int, closest: float) -> float:
    """The kernel. Among values tied at the median it is 1, 0 or −1, by the side of the diagonal."""
    a, b = above[np.uint64(column)], below[np.uint64(row)]
    if b > 0 or abs(a - b) <= closest:
        return float(np.sign(len(above) - 1 - row - column))
    return float((a + b) / (a - b))


@kernel
def _search(above: Floats, below: Floats, n: int, eps1: float, closest: float, maxit: int) -> float:
    rows, columns = len(below), len(above)
    rank = rows * columns // 2
    # A row's candidates are the columns from left to before right. Over all rows, ``passed``
    # kernel values lie before the left ends and ``reached`` before the right ends.
    left, right = np.zeros(rows, np.int64), np.full(rows, columns, np.int64)
    ends = np.empty(rows, np.int64)
    passed, reached = 0, rows * columns
    values, weights = np.empty(rows), np.empty(rows, np.int64)
    for _ in range(maxit):
        if reached - passed <= n:
            break
        count = 0
        for row in range(rows):
            width = right[row] - left[row]
            if width > 0:
                values[count] = _couple(above, below, row, left[row] + width // 2, closest)
                weights[count] = width
                count += 1
        trial = _weighted_select(values[:count], weights[:count], weights[:count].sum() // 2)
        slack = eps1 * (eps1 + abs(trial))
        total = _count_greater(above, below, closest, trial, slack, ends)
        if total > rank:
            right, reached = ends.copy(), total
            continue
        total = _count_not_less(above, below, closest, trial, slack, ends)
        if total > rank:
            return trial
        left, passed = ends.copy(), total
    else:
        return math.nan
    count = 0
    for row in range(rows):
        count += max(right[row] - left[row], 0)
    values, weights = np.empty(count), np.ones(count, np.int64)
    for row in range(rows):
        for column in range(left[row], right[row]):
            count -= 1
            values[count] = -_couple(above, below, row, column, closest)
    return 0.0 - _weighted_select(values, weights, rank - passed)


@kernel
def _count_greater(
    above: Floats, below: Floats, closest: float, trial: float, slack: float, ends: Ints
) -> int:
    """How many values exceed the trial by more than ``slack``: by row in ``ends``, and in all."""
    column = total = 0
    for row in range(len(below) - 1, -1, -1):
        while column < len(above) and _couple(above, below, row, column, closest) - trial > slack:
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
        while column > 0 and trial - _couple(above, below, row, column - 1, closest) > slack:
            column -= 1
        ends[row] = column
        total += column
    return total


@kernel
def _weighted_select(values: Floats, weights: Ints, rank: int) -> float:
    """The value at ``rank``, from 0, when each counts ``weights`` times. Overwrites both."""
    count, draw = len(values), 1
    while True:
        draw = draw * 48271 % 2147483647
        pivot = values[draw % count]
        less = not_greater = 0
        for i in range(count):
            less += weights[i] * (values[i] < pivot)
            not_greater += weights[i] * (not values[i] > pivot)
        if less <= rank < not_greater:
            return float(pivot)
        keep_less = rank < less
        kept = 0
        for i in range(count):
            value = values[i]
            values[np.uint64(kept)], weights[np.uint64(kept)] = value, weights[i]
            kept += int(value < pivot if keep_less else value > pivot)
        if kept == 0:
            return float(pivot)
        count = kept
        if not keep_less:
            rank -= not_greater

"""Random groups and starting subsets, using each uniform as robustbase uses it."""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.mcd.estimates import estimate_subset, sweep
from oddpoint.numerics.random.twister import next_uniform

#: How near to a hyperplane a standardised row must be to lie on it.
ON_PLANE = 1e-7


@kernel
def draw_another(state: Ints, n: int, taken: Ints, count: int) -> int:
    """Draw a row that is not among the first ``count`` of ``taken``, and insert it in order."""
    rank = int(next_uniform(state) * (n - count))
    position = count
    while position > 0 and taken[position - 1] - position >= rank:
        taken[position] = taken[position - 1]
        position -= 1
    taken[position] = rank + position
    return rank + position


@kernel
def draw_rows(state: Ints, n: int, taken: Ints, drawn: Ints) -> None:
    """Fill ``drawn`` with different rows out of n."""
    for count in range(len(drawn)):
        drawn[count] = draw_another(state, n, taken, count)


@kernel
def draw_starts(
    columns: Floats,
    estimates: Floats,
    state: Ints,
    combination: Ints,
    k: int,
    smallest: float,
) -> int:
    """Fill ``estimates`` from subsets of p + 1 rows, each enlarged at random until it is regular.

    The subsets are random, or follow on from ``combination`` if that is not empty. Stops at a
    start whose hyperplane holds k rows, and returns the number of starts before it.
    """
    p, n = columns.shape
    rows, swept = np.empty(n + 1, np.int64), np.empty((p + 1, p))
    for start in range(len(estimates)):
        estimate = estimates[start]
        count = p + 1
        if len(combination):
            _take_combination(combination, n, rows)
        else:
            _draw_subset(state, n, rows, count)
        while True:
            estimate_subset(columns, rows, count, estimate)
            if sweep(estimate, smallest, swept) > -math.inf:
                break
            if count == n or _count_on_plane(columns, estimate, swept) >= k:
                return start
            _sort(rows, count)
            draw_another(state, n, rows, count)
            count += 1
    return len(estimates)


@kernel
def _draw_subset(state: Ints, n: int, rows: Ints, size: int) -> None:
    count = 0
    while count < size:
        rows[count] = int(next_uniform(state) * n)
        first = 0
        while rows[first] != rows[count]:
            first += 1
        count += first == count


@kernel
def _take_combination(combination: Ints, n: int, rows: Ints) -> None:
    """Copy ``combination`` to ``rows`` and move it on to the next in lexicographic order."""
    size = len(combination)
    moved = 0
    for position in range(size):
        rows[position] = combination[position]
        if combination[position] < n - size + position:
            moved = position
    for position in range(moved, size):
        combination[position] = rows[moved] + 1 + position - moved


@kernel
def _sort(rows: Ints, count: int) -> None:
    for last in range(1, count):
        position = last
        while position > 0 and rows[position - 1] > rows[position]:
            rows[position - 1], rows[position] = rows[position], rows[position - 1]
            position -= 1


@kernel
def _count_on_plane(columns: Floats, estimate: Floats, swept: Floats) -> int:
    p, n = columns.shape
    squared_length = 0.0
    for j in range(p):
        squared_length += swept[0, j] * swept[0, j]
    count = 0
    for row in range(n):
        height = 0.0
        for j in range(p):
            height += swept[0, j] * (columns[j, row] - estimate[0, j])
        count += height * height < ON_PLANE * ON_PLANE * squared_length
    return count

"""The k rows nearest to an estimate, with robustbase's rounding and its choice among ties."""

from __future__ import annotations

import math

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.order.hoare import find

#: Guesses at a threshold before the k-th distance is taken to be tied.
_GUESSES = 40


@kernel
def measure(
    columns: Floats, estimate: Floats, swept: Floats, deviations: Floats, distances: Floats
) -> None:
    """Squared distances, Σᵢ Σⱼ (dᵢ·dⱼ)·S⁻¹[i, j] with d = x − m, in that order."""
    p, n = columns.shape
    for j in range(p):
        for row in range(n):
            deviations[j, row] = columns[j, row] - estimate[0, j]
    for row in range(n):
        distances[row] = 0.0
    for i in range(p):
        for j in range(p):
            weight = swept[i + 1, j]
            for row in range(n):
                distances[row] += (deviations[i, row] * deviations[j, row]) * weight


@kernel
def choose(distances: Floats, k: int, rows: Ints) -> None:
    """Put the positions of the k least ``distances``, which are spoilt, first in ``rows``."""
    n = len(distances)
    threshold = _separating_value(distances, k)
    if threshold < 0.0:
        # The order that this leaves decides who wins a tie.
        for row in range(n):
            rows[row] = row
        find(distances, 0, k - 1, rows)
        for position in range(n):
            distances[rows[position]] = position
        threshold = k - 1.0
    count = 0
    for row in range(n):
        rows[count] = row
        count += distances[row] <= threshold


@kernel
def _separating_value(distances: Floats, k: int) -> float:
    """A value that exactly k distances do not exceed, or -1 if none turns up.

    No tie then straddles the k-th place, so every method chooses the same rows. Counting
    vectorises, and these few guesses make the MCD of 500 × 5 values 1.7 times as fast as ``find``.
    """
    n = len(distances)
    low, high = 0.0, math.inf
    up_to_low, up_to_high = 0, n
    guess: float = (distances[0] + distances[n // 2] + distances[n - 1]) / 4.0
    for _ in range(_GUESSES):
        count = 0
        for row in range(n):
            count += distances[row] <= guess
        if count == k:
            return guess
        if count < k:
            low, up_to_low = guess, count
        else:
            high, up_to_high = guess, count
        share = 0.05 + 0.9 * (k - up_to_low) / (up_to_high - up_to_low)
        guess = low + share * (high - low) if high < math.inf else 3.0 * low
    return -1.0

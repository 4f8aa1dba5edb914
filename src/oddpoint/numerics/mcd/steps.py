"""Concentration steps: estimate from the k nearest rows, and again. The determinant never rises."""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.mcd.estimates import estimate_subset, sweep
from oddpoint.numerics.mcd.nearest import choose, measure


@kernel
def concentrate(
    columns: Floats,
    estimates: Floats,
    log_determinants: Floats,
    k: int,
    steps: int,
    keep_lowest: bool,
    smallest: float,
) -> Ints:
    """Replace each of ``estimates`` by that of its last step, or else of its earliest lowest.

    A singular step ends a candidate's run, with a log-determinant of -inf. Returns the last
    subset.
    """
    p, n = columns.shape
    rows, distances, deviations = np.empty(n + 1, np.int64), np.empty(n), np.empty((p, n))
    estimate, swept = np.empty((p + 1, p)), np.empty((p + 1, p))
    for candidate in range(len(estimates)):
        kept = estimates[candidate]
        latest = kept
        sweep(latest, smallest, swept)
        one_back = two_back = math.nan
        for step in range(steps):
            measure(columns, latest, swept, deviations, distances)
            choose(distances, k, rows)
            latest = estimate
            estimate_subset(columns, rows, k, latest)
            log_determinant = sweep(latest, smallest, swept)
            if step == 0 or not keep_lowest or log_determinant < log_determinants[candidate]:
                log_determinants[candidate] = log_determinant
                for i in range(p + 1):
                    for j in range(p):
                        kept[i, j] = latest[i, j]
            if log_determinant == -math.inf or log_determinant == two_back:
                break
            two_back, one_back = one_back, log_determinant
    return rows[:k]

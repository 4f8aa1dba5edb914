"""Concentration steps: estimate from the k nearest rows, and again. The determinant never rises."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import kernel, select
from oddpoint.numerics.mcd.estimates import estimate_subset, sweep
from oddpoint.numerics.mcd.nearest import BLOCK, choose, measure


class Workspace(NamedTuple):
    """Scratch arrays for one thread. Allocating them in the kernels would slow compilation."""

    rows: Ints
    distances: Floats
    deviations: Floats
    gathered: Floats
    sums: Floats
    estimate: Floats
    swept: Floats


def workspace(columns: Floats) -> Workspace:
    """Room to work on any subset of ``columns``."""
    p, n = columns.shape
    gathered = np.empty((p + 1, n))
    gathered[p] = 1.0
    return Workspace(
        rows=np.empty(n + 1, dtype=np.int64),
        distances=np.empty(n),
        deviations=np.empty((p, BLOCK)),
        gathered=gathered,
        sums=np.empty((p + 1, p + 1)),
        estimate=np.empty((p + 1, p)),
        swept=np.empty((p + 1, p)),
    )


def estimate_rows(columns: Floats, rows: Ints) -> Floats:
    """The estimate from one subset."""
    room = workspace(columns)
    compute = select(estimate_subset, 0.3e-6 * len(rows) * (len(columns) + 1) ** 2)
    compute(columns, rows, len(rows), room.gathered, room.sums, room.estimate)
    return room.estimate


@kernel
def concentrate(
    columns: Floats,
    estimates: Floats,
    log_determinants: Floats,
    k: int,
    steps: int,
    keep_lowest: bool,
    smallest: float,
    rows: Ints,
    distances: Floats,
    deviations: Floats,
    gathered: Floats,
    sums: Floats,
    estimate: Floats,
    swept: Floats,
) -> None:
    """Replace each of ``estimates`` by that of its last step, or else of its earliest lowest.

    A singular step ends a candidate's run, with a log-determinant of -inf. ``rows`` is left
    holding the last subset.
    """
    p = len(columns)
    for candidate in range(len(estimates)):
        kept = estimates[candidate]
        latest = kept
        sweep(latest, smallest, swept)
        one_back = two_back = math.nan
        for step in range(steps):
            measure(columns, latest, swept, deviations, distances)
            choose(distances, k, rows)
            latest = estimate
            estimate_subset(columns, rows, k, gathered, sums, latest)
            log_determinant = sweep(latest, smallest, swept)
            if step == 0 or not keep_lowest or log_determinant < log_determinants[candidate]:
                log_determinants[candidate] = log_determinant
                for i in range(p + 1):
                    for j in range(p):
                        kept[i, j] = latest[i, j]
            if log_determinant == -math.inf or log_determinant == two_back:
                break
            two_back, one_back = one_back, log_determinant

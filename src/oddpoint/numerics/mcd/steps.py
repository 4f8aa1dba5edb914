"""Concentration steps: estimate from the k nearest rows, and again. The determinant never rises."""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import is_compiled, kernel, select
from oddpoint.numerics.mcd.estimates import (
    CELLS,
    TERM_SECONDS,
    estimate_subsets,
    invert,
    log_determinants,
)
from oddpoint.numerics.order.hoare import find


def concentrate(
    columns: Floats, estimates: Floats, k: int, steps: int, *, keep_lowest: bool = False
) -> Floats:
    """Replace each of ``estimates`` by that of its last step, or else of its earliest lowest.

    Returns their log-determinants. A run ends at a singular step, with -inf, or when it repeats.
    """
    kept, going, latest = np.empty(len(estimates)), np.arange(len(estimates)), estimates
    inverses, one_back = invert(latest)[0], np.full(len(estimates), np.nan)
    two_back = one_back
    for step in range(steps):
        latest = estimate_subsets(columns, nearest_rows(columns, latest[:, 0], inverses, k))
        inverses, pivots = invert(latest)
        found = log_determinants(pivots)
        wins = found < kept[going] if step and keep_lowest else slice(None)
        kept[going[wins]], estimates[going[wins]] = found[wins], latest[wins]
        if not (on := (found != -np.inf) & (found != two_back)).any():
            break
        going, latest, inverses = going[on], latest[on], inverses[on]
        two_back, one_back = one_back[on], found[on]
    return kept


def nearest_rows(columns: Floats, centers: Floats, inverses: Floats, k: int) -> Ints:
    """The k rows nearest to each centre, ascending, with robustbase's choice among ties."""
    n = columns.shape[1]
    rows = np.empty((len(centers), k), np.int64)
    for first in range(0, len(centers), step := CELLS // n + 1):
        part = slice(first, first + step)
        distances = _distances(columns, centers[part].copy(), inverses[part].copy())
        is_near = distances <= np.partition(distances, k - 1, axis=1)[:, k - 1, None]
        for tied in np.flatnonzero(is_near.sum(axis=1, dtype=np.int32) != k):
            order = np.arange(n, dtype=np.int64)
            select(find, n * 1e-6)(distances[tied], 0, k - 1, order)
            is_near[tied, order] = np.arange(n) < k
        rows[part] = np.flatnonzero(is_near).reshape(-1, k) - n * np.arange(len(is_near))[:, None]
    return rows


def _distances(columns: Floats, centers: Floats, inverses: Floats) -> Floats:
    """Squared distances, Σᵢ Σⱼ (dᵢ·dⱼ)·S⁻¹[i, j] with d = x − m, in that order."""
    p, n = columns.shape
    distances = np.zeros((len(centers), n))
    if is_compiled(run := select(_quick_distances, distances.size * p * p * TERM_SECONDS)):
        run(columns, centers, inverses, np.empty((p, n)), distances)
        return distances
    d, term = columns[:, None] - centers.T[:, :, None], np.empty_like(distances)
    for i, j in np.ndindex(p, p):
        distances += np.multiply(np.multiply(d[i], d[j], out=term), inverses[:, i, j, None], term)
    return distances


@kernel
def _quick_distances(
    columns: Floats, centers: Floats, inverses: Floats, d: Floats, distances: Floats
) -> None:
    """The same terms in the same order, which makes the MCD of 100 × 20 values 3 times as fast."""
    p, n = columns.shape
    for c in range(len(centers)):
        for j in range(p):
            for row in range(n):
                d[j, row] = columns[j, row] - centers[c, j]
        for i in range(p):
            for j in range(p):
                weight = inverses[c, i, j]
                for row in range(n):
                    distances[c, row] += (d[i, row] * d[j, row]) * weight

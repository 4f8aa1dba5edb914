"""The local outlier factor of Breunig, Kriegel, Ng and Sander (2000), with dbscan's ties.

Every function takes finite rows by columns, and ``min_pts`` from 2 to the number of fitted rows.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.blas import one_blas_thread
from oddpoint.numerics.jit.threads import split_range
from oddpoint.numerics.neighbours.kdtree import LEAF
from oddpoint.numerics.neighbours.nearest import (
    DistinctRows,
    Neighbourhoods,
    arrange,
    nearest,
    neighbourhoods,
)

#: Threads take rows in batches: large enough to outweigh a call to NumPy, small enough for cache.
_SMALLEST_BATCH, _LARGEST_BATCH = 16 * LEAF, 64 * LEAF
#: A pass that has its neighbours already needs this many batches to be worth a thread.
_QUICK_BATCHES = 8
#: A batch's neighbours are kept between passes up to this many times ``min_pts`` per row. Beyond
#: that they are searched again, so that ties cannot take more memory than n * k.
_KEPT_TIES = 8
#: Values between 2 to these powers can be subtracted, squared and summed without leaving the range.
_SMALLEST_EXPONENT, _LARGEST_EXPONENT = -440, 490
#: New rows beyond this are infinitely far from any fitted one; clipping keeps them finite.
_FAR = 2.0**1000


@dataclass(frozen=True)
class LofFit:
    """One value per row.

    Attributes
    ----------
    scores
        The neighbours' mean density over the row's own. A row among ``min_pts`` or more equal ones
        has 1, and any other that has it as a neighbour has infinity.
    k_distance
        The distance to the ``min_pts - 1``-th nearest other row.
    density
        The local reachability density: infinite among ``min_pts`` or more equal rows.
    """

    scores: Floats
    k_distance: Floats
    density: Floats


def fit_lof(
    x: Floats, min_pts: int, progress: Callable[[int, int], object] | None = None
) -> LofFit:
    """Score each row among the others. ``progress(done, total)`` runs on the caller's thread."""
    unit = _unit(x)
    rows, _ = arrange(x / unit, min_pts)
    k_distance, density, scores = np.empty((3, len(rows)))
    kept: dict[int, list[Neighbourhoods]] = {}

    def find(start: int, stop: int) -> Iterable[Neighbourhoods]:
        return kept.get(start) or neighbourhoods(rows, rows, min_pts, start, stop)

    def set_k_distance(start: int, stop: int) -> None:
        pieces, allowance = [], _KEPT_TIES * min_pts * (stop - start)
        for near in find(start, stop):
            k_distance[near.queries] = near.radius
            allowance -= len(near.members)
            if allowance >= 0:
                pieces.append(near)
        if allowance >= 0:
            kept[start] = pieces

    def set_density(start: int, stop: int) -> None:
        for near in find(start, stop):
            density[near.queries] = _density(rows, near, k_distance, own=near.radius)

    def set_scores(start: int, stop: int) -> None:
        for near in find(start, stop):
            own = density[near.queries]
            scores[near.queries] = _ratio(_mean(rows, near, density.take(near.members), own), own)

    _in_batches(set_k_distance, len(rows), progress)
    _in_batches(set_density, len(rows), per_thread=_QUICK_BATCHES)
    _in_batches(set_scores, len(rows), per_thread=_QUICK_BATCHES)
    with np.errstate(over="ignore"):
        return LofFit(scores[rows.place], k_distance[rows.place] * unit, density[rows.place] / unit)


def score_new(
    x_fit: Floats, k_distance: Floats, density: Floats, min_pts: int, x_new: Floats
) -> Floats:
    """Score new rows against fitted ones, which they leave as they are.

    A new row's neighbours are the ``min_pts - 1`` nearest fitted rows, with ties.
    """
    if not len(x_new):
        return np.empty(0)
    unit = _unit(x_fit)
    with np.errstate(over="ignore"):
        rows, queries = arrange(x_fit / unit, min_pts, np.clip(x_new / unit, -_FAR, _FAR))
    fitted_distance, fitted_density = np.empty((2, len(rows)))
    fitted_distance[rows.place], fitted_density[rows.place] = k_distance / unit, density * unit
    scores = np.empty(len(queries))

    def set_scores(start: int, stop: int) -> None:
        for near in neighbourhoods(rows, queries, min_pts - 1, start, stop):
            around = _mean(rows, near, fitted_density.take(near.members))
            scores[near.queries] = _ratio(around, _density(rows, near, fitted_distance))

    _in_batches(set_scores, len(queries))
    return scores[queries.place]


def neighbours_of(x_fit: Floats, point: Floats, count: int) -> Ints:
    """Positions of the ``count`` fitted rows nearest to ``point``, and of any tied with the last.

    The nearest comes first. A fitted row finds itself, so its neighbourhood is ``count = min_pts``
    less its own position; a new row's is ``count = min_pts - 1``.
    """
    unit = _unit(x_fit)
    with np.errstate(over="ignore"):
        return nearest(x_fit / unit, point / unit, min(count, len(x_fit)))


def _unit(x: Floats) -> float:
    """A power of two that brings ``x`` into the range where squares exist. It changes no score."""
    largest = max(x.max(), -x.min())
    exponent = math.frexp(largest)[1]
    if exponent < _SMALLEST_EXPONENT // 2:
        return math.ldexp(1.0, exponent)
    if exponent <= _LARGEST_EXPONENT:
        return 1.0
    unit = math.ldexp(1.0, exponent - _LARGEST_EXPONENT)
    smallest = np.abs(x[x != 0]).min()
    if smallest < math.ldexp(unit, _SMALLEST_EXPONENT):
        raise OddpointError(
            f"The values range in size from {smallest:.3g} to {largest:.3g}, too widely to measure "
            "distances; check whether the largest is a code for a missing value."
        )
    return unit


def _in_batches(
    task: Callable[[int, int], None],
    total: int,
    progress: Callable[[int, int], object] | None = None,
    per_thread: int = 1,
) -> None:
    """Call ``task(start, stop)`` on the same batches each time, whatever the number of threads."""
    size = min(max(total // (16 * _SMALLEST_BATCH), 1) * _SMALLEST_BATCH, _LARGEST_BATCH)
    starts = range(0, total, size)
    waiting = iter(starts)

    def work(first: int, _: int) -> None:
        try:
            for start in waiting:
                with np.errstate(all="ignore"):
                    task(start, min(start + size, total))
                if progress and first == 0 and start + size < total:
                    progress(start + size, total)
        finally:
            deque(waiting, maxlen=0)  # after an error or Ctrl-C, leave the other threads no work

    if len(starts) < 2 * per_thread:
        work(0, 1)
    else:
        with one_blas_thread():
            split_range(work, len(starts), per_thread)
    if progress:
        progress(total, total)


def _density(
    rows: DistinctRows, near: Neighbourhoods, k_distance: Floats, own: Floats | None = None
) -> Floats:
    reachability = np.maximum(k_distance.take(near.members), near.distances)
    return 1 / _mean(rows, near, reachability, own)


def _ratio(around: Floats, own: Floats) -> Floats:
    """The score. Among enough copies both densities are infinite, and dbscan defines it as 1."""
    return np.where(np.isinf(own), 1.0, around / own)


def _mean(
    rows: DistinctRows, near: Neighbourhoods, values: Floats, own: Floats | None = None
) -> Floats:
    """Each neighbourhood's mean of ``values``, less one copy of the query's ``own`` if it is in it.

    The sum is exact until its one rounding, so no order of rows can change it. R's 80-bit sum is
    exact too, and so has the same bits, while the total is under 2048 times the smallest term.
    """
    starts = near.sizes.cumsum() - near.sizes
    copies = rows.copies.take(near.members) if len(rows) < len(rows.place) else None

    def total(terms: Floats) -> Floats:
        return np.add.reduceat(terms if copies is None else terms * copies, starts)

    # Adding and subtracting twice the total cuts each value into two parts that sum without error.
    rough = total(values)
    cut = (2 * rough).repeat(near.sizes)
    high = values + cut - cut
    high_sum, low_sum = total(high), total(values - high)
    sizes = near.sizes if copies is None else np.add.reduceat(copies, starts)
    if own is not None:
        own_high = own + 2 * rough - 2 * rough
        high_sum, low_sum, sizes = high_sum - own_high, low_sum - (own - own_high), sizes - 1
    return np.where(np.isinf(rough), rough, high_sum + low_sum) / sizes

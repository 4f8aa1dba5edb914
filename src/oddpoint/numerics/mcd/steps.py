"""Concentration steps: estimate from the k nearest rows, and again. The determinant never rises."""

from __future__ import annotations

from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.jit.kernels import is_compiled, kernel, select
from oddpoint.numerics.mcd.estimates import (
    blocks,
    estimate_subsets,
    invert,
    log_determinants,
    sweep,
)
from oddpoint.numerics.order.hoare import find
from oddpoint.numerics.ordered_sums import ordered_sum
from oddpoint.numerics.special.libm import EPSILON

_LARGEST_DISTANCE = 1e300


def concentrate(
    columns: Floats, estimates: Floats, k: int, steps: int, *, keep_lowest: bool = False
) -> Floats:
    """Replace each of ``estimates`` by that of its last step, or else of its earliest lowest.

    Returns their log-determinants. A run ends at a singular step, with -inf, or when its subset or
    the determinant of two steps before comes again.
    """
    kept, going = np.empty(estimates[:, 0].shape), np.arange(len(estimates))
    latest, inverses = estimates, invert(estimates)[0]
    subsets = np.full((len(going), k), -1)
    lowest, one_back, two_back = np.full((3, len(going)), np.nan)
    for step in range(steps):
        before, subsets = subsets, nearest_rows(columns, latest[:, 0], inverses, k)
        if not (on := (subsets != before).any(axis=1)).any():
            break
        latest = estimate_subsets(columns, subsets)
        inverses, pivots = sweep(latest[:, 1:], pivots_only=step == steps - 1)
        on &= pivots.all(axis=1)
        wins: Bools | slice = slice(None)
        if keep_lowest:
            found = log_determinants(pivots)
            wins = ~(found >= lowest[going])
            lowest[going[wins]] = found[wins]
            on &= found != two_back
            two_back, one_back = one_back, found
        kept[going[wins]], estimates[going[wins]] = pivots[wins], latest[wins]
        if not on.all():
            going, subsets, latest, inverses, two_back, one_back = (
                each[on] for each in (going, subsets, latest, inverses, two_back, one_back)
            )
    return lowest if keep_lowest else log_determinants(kept)


def nearest_rows(columns: Floats, centers: Floats, inverses: Floats, k: int) -> Ints:
    """The k rows nearest to each centre, ascending, with robustbase's choice among ties."""
    is_near, unsure = surely_nearest(columns, centers, inverses, k)
    for part in blocks(len(unsure), columns.size):
        some = unsure[part]
        is_near[some] = _least(_distances(columns, centers[some], inverses[some]), k)
    return positions(is_near, k)


def positions(is_chosen: Bools, k: int) -> Ints:
    """Where the k chosen values of each row are."""
    count, n = is_chosen.shape
    return np.flatnonzero(is_chosen).reshape(count, k) - np.arange(0, count * n, n)[:, None]


def surely_nearest(
    columns: Floats, centers: Floats, inverses: Floats, k: int
) -> tuple[Bools, Ints]:
    """The k rows nearest to each centre by matrix products, and the centres left undecided.

    In any order of summation, (x − m)ᵀA(x − m) is rounded by less than ε(p + 2)² Σ|Aᵢⱼ| (‖x‖² +
    ‖m‖² + 1), where the 1 covers underflow. The margin is twice that, so as to hold R's distance
    too, and is NaN if either could overflow. No row whose lower bound passes the k-th upper bound
    is among R's nearest. So if just k rows are left, they are R's. This makes the MCD of 100 × 20
    values twice as fast.
    """
    (p, n), count = columns.shape, len(centers)
    is_near = np.empty((count, n), bool)
    sizes, offsets = np.abs(inverses).sum(axis=(1, 2)), (centers * centers).sum(axis=1)
    lengths = 1 + np.einsum("in,in->n", columns, columns)
    is_safe = (sizes + 1) * (lengths.max() + offsets) < _LARGEST_DISTANCE
    shares = np.where(is_safe, sizes, np.nan) * (2 * EPSILON * (p + 2) * (p + 2))
    by_center, by_row = np.array([shares, shares * offsets]).T, np.array([lengths, np.ones(n)])
    for part in blocks(count, columns.size):
        gaps = columns - centers[part, :, None]
        distances = np.einsum("cin,cin->cn", inverses[part].copy() @ gaps, gaps)
        margins = by_center[part] @ by_row
        upper = distances + margins
        upper.partition(k - 1)
        distances -= margins
        is_near[part] = ~(distances > upper[:, k - 1, None])
    if np.count_nonzero(is_near) == count * k:
        return is_near, np.empty(0, np.int64)
    return is_near, np.flatnonzero(is_near.sum(axis=1) != k)


def _distances(columns: Floats, centers: Floats, inverses: Floats) -> Floats:
    """Squared distances, Σᵢ Σⱼ (dᵢ·dⱼ)·S⁻¹[i, j] with d = x − m, in that order."""
    d = np.subtract(columns[:, None], centers.T[:, :, None], order="C")
    distances = np.zeros(d.shape[1:])
    for i in range(len(d)):
        terms = d[i] * d
        terms *= inverses[:, i].T[:, :, None]
        terms[0] += distances
        distances = ordered_sum(terms.transpose(1, 2, 0))
    return distances


def _least(distances: Floats, k: int) -> Bools:
    """The k least of each row. Where they tie, those that Hoare's FIND leaves first."""
    is_least: Bools = distances <= np.partition(distances, k - 1)[:, k - 1, None]
    tied = np.flatnonzero(is_least.sum(axis=1) != k)
    if not len(tied):
        return is_least
    values, orders = distances[tied], np.tile(np.arange(distances.shape[1]), (len(tied), 1))
    if not is_compiled(run := select(_find_in_each, values.size * 2.5e-7)):
        values, orders = values.tolist(), orders.tolist()  # Python reads lists thrice as fast.
    run(values, k - 1, orders)
    is_least[tied] = False
    is_least[tied[:, None], np.asarray(orders)[:, :k]] = True
    return is_least


@kernel
def _find_in_each(values: Any, k: int, orders: Any) -> None:
    for i in range(len(values)):
        find(values[i], 0, k, orders[i])

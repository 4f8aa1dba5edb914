"""The MCD of many clean samples at once, for simulations, which need none of R's bits.

It is the search of ``search`` and the reweighting of ``reweight`` for data without ties. Write each
row as z = (1, x), and let M = Σ zzᵀ over a subset of m rows. The row's squared distance from the
subset is (m − 1)(zᵀM⁻¹z − 1/m). Both M and zᵀM⁻¹z are linear in the products zᵢzⱼ, so a step of
every start in every sample takes two matrix products.
"""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.mcd.estimates import sweep
from oddpoint.numerics.mcd.factors import (
    LEVEL,
    consistency_factor,
    cutoff,
    small_sample_factor,
    subset_size,
)
from oddpoint.numerics.mcd.simulated_starts import deterministic_starts
from oddpoint.numerics.moments.groups import symmetric
from oddpoint.numerics.moments.sums import column_pairs

_KEPT, _MOST_STEPS, _GROUP_ROWS = 10, 100, 300
#: Samples are searched together up to about this many distances. One may have this many products.
_CELLS, _MOST_PRODUCTS = 1 << 17, 10_000_000
#: Deterministic starts list all pairs of rows, which pays up to this many.
_MOST_PAIRED_ROWS = 201


def can_simulate(n: int, p: int, alpha: float, deterministic: bool = False) -> bool:
    """Whether the MCD of such samples takes a search, can be corrected, and fits in memory."""
    if deterministic and (p == 1 or n > _MOST_PAIRED_ROWS):
        return False
    if not (p + 1 < n and subset_size(n, p, alpha) < n and n * p * p <= _MOST_PRODUCTS):
        return False
    return min(small_sample_factor(p, n, alpha, reweighted=r) for r in (False, True)) > 0


def simulated_distances(
    x: Floats, judged: Floats, alpha: float, by_share_kept: bool, deterministic: bool = False
) -> Floats:
    """Squared robust distances of ``judged`` from the MCD of ``x``: both samples by rows by p.

    They are rounded to single precision, so that they do not show which BLAS found them.
    """
    samples, n, p = x.shape
    h = subset_size(n, p, alpha)
    raw_factor, factor = (small_sample_factor(p, n, alpha, reweighted=r) for r in (False, True))
    raw_factor *= consistency_factor(p, h / n) * ((h - 1) / h if p == 1 else 1)
    starts, distances = _starts(min(n, _GROUP_ROWS), p), np.empty(judged.shape[:2])
    cells = n * n * p // 8 if deterministic else starts.size
    for first in range(0, samples, step := _CELLS // max(cells, _KEPT * n) + 1):
        own, others = _products(x[first : first + step]), _products(judged[first : first + step])
        if deterministic:
            weights = _fit(own, deterministic_starts(x[first : first + step], h))[0]
        else:
            weights = _best_starts(own, starts, h)
        kept = _distances(own, _converge(own, weights, h), own) < cutoff(p) * raw_factor
        factors = [
            factor * consistency_factor(p, share if by_share_kept else LEVEL) if share < 1 else 1
            for share in kept.mean(axis=(1, 2)).tolist()
        ]
        distances[first : first + step] = _distances(own, kept, others)[:, 0] / np.c_[factors]
    return distances.astype(np.float32).astype(np.float64)


def _starts(n: int, p: int) -> Bools:
    """Subsets of p + 1 rows. Up to 6 columns, fewer than 500 give the rate of flags within 4%."""
    ranks = np.random.RandomState(n).random_sample((min(6 * 2**p, 500), n)).argsort(axis=1)
    return np.unique(ranks <= p, axis=0)


def _best_starts(products: Floats, starts: Bools, h: int) -> Floats:
    """The weights of each sample's best few starts, after two steps from every one."""
    n, rows = products.shape[1], starts.shape[1]
    some = products[:, :rows]
    weights, _ = _fit(some, starts)
    for _ in range(2):
        weights, determinants = _fit(some, _nearest(some, weights, h * rows // n))
    order, ordered = determinants.argsort(axis=1, kind="stable"), np.sort(determinants)
    is_repeat = np.diff(ordered, prepend=0) <= 1e-9 * ordered
    best = np.take_along_axis(order, is_repeat.argsort(axis=1, kind="stable")[:, :_KEPT], axis=1)
    return np.take_along_axis(weights, best[..., None], axis=1)


def _converge(products: Floats, weights: Floats, h: int) -> Bools:
    """Each sample's best h rows, once no step changes any subset."""
    subsets = np.empty(0, bool)
    for _ in range(_MOST_STEPS):
        before, subsets = subsets, _nearest(products, weights, h)
        if np.array_equal(before, subsets):
            break
        weights, determinants = _fit(products, subsets)
    return np.take_along_axis(subsets, determinants.argmin(axis=1)[:, None, None], axis=1)


def _products(x: Floats) -> Floats:
    z = np.concatenate([np.ones((*x.shape[:2], 1)), x], axis=2)
    i, j = column_pairs(z.shape[2])
    return z.take(i, axis=2) * z.take(j, axis=2)


def _fit(products: Floats, subsets: Bools) -> tuple[Floats, Floats]:
    """For each sample and subset, the weights of the products in zᵀM⁻¹z, and det M."""
    sums, size = subsets.astype(np.float64) @ products, math.isqrt(2 * products.shape[2])
    inverses, pivots = sweep(symmetric(sums.reshape(-1, sums.shape[2]), size))
    i, j = column_pairs(size)
    weights = inverses[:, i, j] * np.where(i == j, 1, 2)
    return weights.reshape(sums.shape), pivots.prod(axis=1).reshape(sums.shape[:2])


def _nearest(products: Floats, weights: Floats, k: int) -> Bools:
    """The rows of a start tie, so single precision keeps rounding from choosing among them."""
    leverages = (weights @ products.swapaxes(1, 2)).astype(np.float32)
    return np.asarray(leverages <= np.sort(leverages)[..., k - 1, None])


def _distances(products: Floats, subsets: Bools, judged: Floats) -> Floats:
    m = subsets.sum(axis=2, keepdims=True)
    return np.asarray((m - 1) * (_fit(products, subsets)[0] @ judged.swapaxes(1, 2) - 1 / m))

"""The MCD of many clean samples at once, for simulations, which need none of R's bits.

These are the searches of ``search`` and ``resampling`` for data without ties, with every start of
every sample fitted together as in ``forms``. Samples come as samples by rows by columns.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.jit.blas import one_blas_thread
from oddpoint.numerics.mcd.deterministic import first_subsets
from oddpoint.numerics.mcd.factors import (
    LEVEL,
    chi_square_quantile,
    consistency_factor,
    cutoff,
    small_sample_factor,
    subset_size,
)
from oddpoint.numerics.mcd.forms import fit_sums, products_of, with_ones
from oddpoint.numerics.mcd.resampling import CONCENTRATIONS, IMPROVEMENT

_KEPT, _MOST_STEPS, _GROUP_ROWS = 10, 100, 300
#: Samples are searched together up to about this many distances. One may have this many products.
_CELLS, _MOST_PRODUCTS = 1 << 17, 10_000_000
#: From this many rows, DetMCD's starts take the tau scale: Qn is slow, and gives as many flags.
_TAU_FROM = 202

#: MASS's search gets so many starts for each column, but no more starts or distances than these.
_STARTS_PER_COLUMN, _MOST_STARTS, _MOST_DISTANCES = 15, 150, 50_000
#: The logarithm of the normal's IQR, by which MASS scales.
_LOG_IQR = 0.2993

#: From samples' columns and products, the rows to keep and each sample's factor for their scatter.
_Estimator = Callable[[Floats, Floats], tuple[Bools, Floats]]


def can_simulate(n: int, p: int, alpha: float) -> bool:
    """Whether the MCD of such samples takes a search, can be corrected, and fits in memory."""
    if not (p + 1 < n and subset_size(n, p, alpha) < n and n * p * p <= _MOST_PRODUCTS):
        return False
    return min(small_sample_factor(p, n, alpha, reweighted=r) for r in (False, True)) > 0


def simulated_distances(
    x: Floats, judged: Floats, alpha: float, by_share_kept: bool, deterministic: bool = False
) -> Floats:
    """Squared robust distances of ``judged`` from robustbase's MCD of ``x``."""
    _, n, p = x.shape
    h = subset_size(n, p, alpha)
    raw_factor, factor = (small_sample_factor(p, n, alpha, reweighted=r) for r in (False, True))
    raw_factor *= consistency_factor(p, h / n) * ((h - 1) / h if p == 1 else 1)
    starts, deterministic = _starts(min(n, _GROUP_ROWS), p), deterministic and p > 1

    def estimate(columns: Floats, own: Floats) -> tuple[Bools, Floats]:
        if deterministic:
            weights = _fit(own, first_subsets(columns, h, _TAU_FROM).swapaxes(0, 1))[0]
        else:
            weights = _best_starts(own, starts, h)
        is_kept = _distances(own, _converge(own, weights, h), own) < cutoff(p) * raw_factor
        factors = [
            factor * consistency_factor(p, share if by_share_kept else LEVEL) if share < 1 else 1
            for share in is_kept.mean(axis=1).tolist()
        ]
        return is_kept, np.array(factors)

    cells = 2 * n * p if deterministic else starts.size
    return _simulate(x, judged, max(cells, _KEPT * n), estimate)


def resistant_distances(x: Floats, judged: Floats, share: float) -> Floats:
    """The same from MASS's MCD, on that ``share`` of the rows."""
    _, n, p = x.shape
    h = min(max(int(share * n), p + 1), n - 1)
    count = max(min(_STARTS_PER_COLUMN * p, _MOST_STARTS, _MOST_DISTANCES // n), _KEPT)
    starts = np.random.RandomState(n).random_sample((count, n)).argsort(axis=1) <= p

    def estimate(columns: Floats, own: Floats) -> tuple[Bools, Floats]:
        distances = _distances(own, _resistant_rows(own, starts, h, p), own)
        observed = np.quantile(distances, share, axis=1, keepdims=True)
        return distances < cutoff(p) * observed / chi_square_quantile(share, p), np.ones(1)

    return _simulate(x, judged, starts.size, estimate)


@one_blas_thread()
def _simulate(x: Floats, judged: Floats, cells: int, estimate: _Estimator) -> Floats:
    """Distances are rounded to single precision, so that they do not show which BLAS found them."""
    distances = np.empty(judged.shape[:2])
    for first in range(0, len(x), step := _CELLS // cells + 1):
        part = slice(first, first + step)
        columns = np.ascontiguousarray(x[part].swapaxes(1, 2))
        own = products_of(with_ones(columns))
        is_kept, factors = estimate(columns, own)
        others = own if judged is x else products_of(with_ones(judged[part].swapaxes(1, 2)))
        distances[part] = _distances(own, is_kept, others) / factors[:, None]
    return distances.astype(np.float32).astype(np.float64)


def _starts(n: int, p: int) -> Bools:
    """Subsets of p + 1 rows. Up to 6 columns, fewer than 500 give the rate of flags within 4%."""
    ranks = np.random.RandomState(n).random_sample((min(6 * 2**p, 500), n)).argsort(axis=1)
    return np.unique(ranks <= p, axis=0)


def _best_starts(products: Floats, starts: Bools, h: int) -> Floats:
    """The weights of each sample's best few starts, after two steps from every one."""
    n, rows = products.shape[2], starts.shape[1]
    some, subsets = products[..., :rows], starts
    for _ in range(2):
        subsets = _nearest(some, _fit(some, subsets)[0], h * rows // n)
    determinants = _fit(some, subsets, pivots_only=True)[1]
    order, ordered = determinants.argsort(axis=1), np.sort(determinants)
    is_repeat = np.diff(ordered, prepend=0) <= 1e-9 * ordered
    best = np.take_along_axis(order, is_repeat.argsort(axis=1, kind="stable")[:, :_KEPT], axis=1)
    return _fit(some, subsets[np.arange(len(best))[:, None], best])[0]


def _converge(products: Floats, weights: Floats, h: int) -> Bools:
    """Each sample's best h rows, once no step changes any of its subsets."""
    subsets, going = _nearest(products, weights, h), np.arange(len(products))
    best = np.empty_like(subsets[:, 0])
    for _ in range(_MOST_STEPS):
        weights, determinants = _fit(products, subsets)
        best[going] = subsets[np.arange(len(going)), determinants.argmin(axis=1)]
        before, subsets = subsets, _nearest(products, weights, h)
        if not (on := (before != subsets).any(axis=(1, 2))).any():
            break
        if not on.all():
            going, products, subsets = going[on], products[on], subsets[on]
    return best


def _resistant_rows(products: Floats, starts: Bools, h: int, p: int) -> Bools:
    """Each sample's best rows: those that its best start's last fit has within the limit before."""
    samples, _, n = products.shape
    distances = p * (_fit(products, starts)[0] @ products - 1 / (p + 1))
    scores, rows = np.full((samples, len(starts)), np.inf), np.empty(distances.shape, bool)
    going = np.ones(scores.shape, bool)
    for _ in range(CONCENTRATIONS):
        limits = np.partition(distances, h - 1)[..., h - 1, None] * (1 + 1e-9)
        weights, determinants = _fit(products, distances <= limits)
        distances = (h - 1) * (weights @ products - 1 / h)
        np.copyto(rows, distances <= limits, where=going[..., None])
        log_det = np.log(determinants * n / h) + p * (np.log(n) - 2 * _LOG_IQR)  # No bits promised.
        going &= log_det < IMPROVEMENT * scores
        scores[going] = log_det[going]
    first_lowest = (scores <= scores.min(axis=1, keepdims=True) + 1e-9).argmax(axis=1)
    return np.asarray(rows[np.arange(samples), first_lowest])


def _fit(products: Floats, subsets: Bools, *, pivots_only: bool = False) -> tuple[Floats, Floats]:
    """For each sample and subset, the weights of the products in the leverage, and det M."""
    sums = np.empty((products.shape[1], len(products), subsets.shape[-2]))
    np.matmul(products, subsets.astype(np.float64).swapaxes(-1, -2), out=sums.swapaxes(0, 1))
    weights, pivots = fit_sums(sums.reshape(len(sums), -1).T, pivots_only=pivots_only)
    # Pivots are sums over the rows, and their product could overflow.
    determinants = (pivots / products.shape[2]).prod(axis=1).reshape(sums.shape[1:])
    return weights.T.reshape(sums.shape).transpose(1, 2, 0), determinants


def _nearest(products: Floats, weights: Floats, k: int) -> Bools:
    """The rows of a start tie, so single precision keeps rounding from choosing among them."""
    leverages = (weights @ products).astype(np.float32)
    return np.asarray(leverages <= np.partition(leverages, k - 1)[..., k - 1, None])


def _distances(products: Floats, subsets: Bools, judged: Floats) -> Floats:
    """From one subset of each sample."""
    m = subsets.sum(axis=1, keepdims=True)
    return np.asarray((m - 1) * ((_fit(products, subsets[:, None])[0] @ judged)[:, 0] - 1 / m))

"""Rule out, by matrix products, the starts of ``MASS::cov.rob`` that cannot win its search.

Write each row as z = (1, x − median), and let M = Σ zzᵀ over a set of m rows. A row's leverage
g = zᵀM⁻¹z gives its squared distance (m − 1)(g − 1/m), and det M / m is the set's determinant.
Both M and g are linear in the products zᵢzⱼ, so many sets are fitted by one matrix product.

Those numbers lack R's last bits, and none of them reaches the result. Each has a margin that
covers the rounding here and in R. A start is dropped only if no margin could change any of its
steps and another start surely scores lower. The rest go through R's own arithmetic.
"""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.mcd.resampling import CONCENTRATIONS, IMPROVEMENT, fit_sets, nearest_rows
from oddpoint.numerics.special.libm import EPSILON

#: Below this many values R's arithmetic is as quick. Above this many products, they take 400 MB.
_FEWEST_VALUES, _MOST_PRODUCTS = 1000, 50_000_000
#: Within these, nothing overflows, and what underflows is far inside the margins.
_LARGEST_VALUE, _SMALLEST_SQUARES = 1e50, 1e-100
#: The least margin covers the logarithms. The greatest keeps out every set that R calls singular.
_LEAST_MARGIN, _GREATEST_MARGIN = 1e-11, 1e-4
#: Starts are fitted together up to about this many distances, but at least this many at a time.
_BLOCK_SIZE, _FEWEST_STARTS = 200_000, 100


def can_shortlist(x: Floats) -> bool:
    """Whether a :class:`Shortlist` is safe for these data, and saves time."""
    n, p = x.shape
    fits = x.size >= _FEWEST_VALUES and n * (p + 1) * (p + 2) // 2 <= _MOST_PRODUCTS
    return fits and bool(np.abs(x).max() < _LARGEST_VALUE)


class Shortlist:
    """Call it with a batch of starts, to get those that may be the lowest or singular, in order."""

    def __init__(self, x: Floats, h: int, method: str) -> None:
        self._h, self._estimate = h, self._ellipsoids if method == "mve" else self._determinants
        self._columns, self._medians = np.ascontiguousarray(x.T), np.median(x, axis=0)
        self._z = np.column_stack([np.ones(len(x)), x - self._medians])
        self._i, self._j = np.triu_indices(self._z.shape[1])
        columns = np.ascontiguousarray(self._z.T)
        self._products = columns[self._i]
        for product, j in zip(self._products, self._j, strict=True):
            product *= columns[j]
        _, kinds, counts = np.unique(x, axis=0, return_inverse=True, return_counts=True)
        self._copies = counts[kinds.ravel()]

    def __call__(self, starts: Ints) -> Ints:
        low, high = self.bounds(starts)
        return starts.compress(low <= high.min(), axis=0)

    def bounds(self, starts: Ints) -> tuple[Floats, Floats]:
        """Limits to R's score for each start; infinite where a step is too close to call."""
        block = max(_BLOCK_SIZE // len(self._z), _FEWEST_STARTS)
        with np.errstate(all="ignore"):
            parts = [self._estimate(starts[i : i + block]) for i in range(0, len(starts), block)]
            scores, errors = np.concatenate(parts, axis=1)
            is_sure = np.isfinite(scores + errors)
            low, high = scores - errors, scores + errors
        return np.where(is_sure, low, -np.inf), np.where(is_sure, high, np.inf)

    def _ellipsoids(self, starts: Ints) -> tuple[Floats, Floats]:
        """Each start's MVE score, and a bound on its error that is not finite if there is none."""
        m = starts.shape[1]
        log_det, forms, margins = self._fit_starts(starts)
        limits = np.partition(forms @ self._products, self._h - 1, axis=1)[:, self._h - 1]
        low, high = (
            (m - 1) * np.log((m - 1) * (limits * factor - 1 / m))  # No bits promised.
            for factor in (1 - margins, 1 + margins)
        )
        return log_det + (low + high) / 2, m * margins + (high - low) / 2

    def _determinants(self, starts: Ints) -> tuple[Floats, Floats]:
        """The same for the MCD, after the concentrations that R would make."""
        k = starts.shape[1]
        _, forms, margins = self._fit_starts(starts)
        scores, errors = np.full(len(starts), np.inf), np.zeros(len(starts))
        going = np.arange(len(starts))
        for step in range(CONCENTRATIONS):
            is_near, is_sure = self._nearest(forms @ self._products, margins)
            if step == 0:
                self._settle(starts, is_near, is_sure)
            moments = np.empty((len(going), k, k))
            sums = is_near.astype(np.float64) @ self._products.T
            moments[:, self._i, self._j] = moments[:, self._j, self._i] = sums
            log_det, forms, margins = self._fit(moments, self._h)
            gains = IMPROVEMENT * scores[going] - log_det
            is_sure &= np.abs(gains) > errors[going] + k * margins
            errors[going[~is_sure]] = np.inf
            goes_on = is_sure & (gains > 0)
            going, forms, margins = going[goes_on], forms[goes_on], margins[goes_on]
            scores[going], errors[going] = log_det[goes_on], k * margins
        return scores, errors

    def _nearest(self, leverages: Floats, margins: Floats) -> tuple[Bools, Bools]:
        """The first h rows within the h-th smallest leverage, and whether R surely has the same.

        It has if the only rows too close to that limit to call are copies of one row, as copies
        tie in R.
        """
        limits = np.partition(leverages, self._h - 1, axis=1)[:, self._h - 1]
        is_near = leverages <= (limits * (1 + 3 * margins))[:, None]
        is_close = is_near & (leverages >= (limits * (1 - 3 * margins))[:, None])
        close = is_close.sum(axis=1, dtype=np.int32)
        is_sure = np.isfinite(margins) & (close == self._copies[is_close.argmax(axis=1)])
        for tied in np.flatnonzero(is_sure & (close > 1)):
            is_near[tied, np.flatnonzero(is_near[tied])[self._h :]] = False
        return is_near, is_sure

    def _settle(self, starts: Ints, is_near: Bools, is_sure: Bools) -> None:
        """Give the unsure starts R's own nearest rows. So few rows often tie, or nearly align."""
        unsure, block = np.flatnonzero(~is_sure), max(_BLOCK_SIZE // self._columns.size, 1)
        for first in range(0, len(unsure), block):
            part = unsure[first : first + block]
            _, distances, is_sure[part] = fit_sets(self._columns, starts[part])
            is_near[part] = nearest_rows(distances, self._h)[0]

    def _fit_starts(self, starts: Ints) -> tuple[Floats, Floats, Floats]:
        rows = self._z[starts]
        return self._fit(rows.transpose(0, 2, 1) @ rows, starts.shape[1])

    def _fit(self, moments: Floats, m: int) -> tuple[Floats, Floats, Floats]:
        """Each set's log determinant, the weights of the products in g, and g's relative margin.

        Scale the k × k matrix M to a unit diagonal, and let κ be 1 over its least eigenvalue. In
        any order of summation, M, its inverse and g lose at most about εk(m + k²)κ/2 here. R's
        means and reflections move each column by εm(offset + k)/2 of its length, where the offset
        is the median in units of the set's spread about it, and g by 2√(kκ) times that (Higham
        2002, chapters 3 and 19). The margin is at least twice their sum. The log determinant is
        within k margins.
        """
        k = moments.shape[1]
        squares = np.maximum(moments.diagonal(axis1=1, axis2=2), _SMALLEST_SQUARES)
        lengths = np.sqrt(squares)
        scales = lengths[:, :, None] * lengths[:, None, :]
        values, vectors = np.linalg.eigh(moments / scales)
        kappa = 1 / values[:, 0]
        offsets = (np.abs(self._medians) * np.sqrt(m) / lengths[:, 1:]).max(axis=1)
        losses = k * (m + k * k) * kappa + m * (offsets + k) * np.sqrt(k * kappa)
        margins = _LEAST_MARGIN + 2 * EPSILON * losses
        margins[~(margins < _GREATEST_MARGIN)] = np.inf
        inverses = (vectors / values[:, None, :]) @ vectors.transpose(0, 2, 1) / scales
        forms = inverses[:, self._i, self._j] * np.where(self._i == self._j, 1, 2)
        log_det = np.log(values * squares).sum(axis=1) - np.log(m)  # No bits promised.
        return log_det, forms, margins

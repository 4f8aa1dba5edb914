"""Rule out, by matrix products, the starts of ``MASS::cov.rob`` that cannot win its search.

The sets are fitted as in ``forms``, about the medians. Those numbers lack R's last bits, and none
of them reaches the result. Each has a margin that covers the rounding here and in R. A start is
dropped only if no margin could change any of its steps, and either another start surely scores
lower or an earlier one has reached the same rows. The rest go through R's own arithmetic.
That is 5 times as fast on 100 × 4 values. On 30 × 2, dropping the repeats alone gains 2.4 times.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.jit.blas import one_blas_thread
from oddpoint.numerics.jit.threads import split_range
from oddpoint.numerics.mcd.estimates import CELLS, blocks, pairs
from oddpoint.numerics.mcd.forms import fit_sums, products_of, with_ones
from oddpoint.numerics.mcd.resampling import CONCENTRATIONS, IMPROVEMENT, fit_sets, nearest_rows
from oddpoint.numerics.special.libm import EPSILON

#: Above this many products, they take 400 MB.
_MOST_PRODUCTS = 50_000_000
#: Within these, no product or leverage overflows, and what underflows is far inside the margins.
_LARGEST_VALUE, _LEAST_PIVOT = 1e50, 1e-100
#: The least margin covers the logarithms. The greatest keeps out every set that R calls singular.
_LEAST_MARGIN, _GREATEST_MARGIN = 1e-11, 1e-4
_DISTANCES_PER_THREAD = 500_000
#: Starts are fitted together up to this many weights. Each thread measures so many sets at once.
_MOST_WEIGHTS, _MOST_SETS = 1_000_000, 100

#: A row of bits for each set, in whole 64-bit words.
_Sets = NDArray[np.uint8]


def products_fit(n: int, p: int) -> bool:
    """Whether the products of n rows fit in memory."""
    return n * (p + 1) * (p + 2) // 2 <= _MOST_PRODUCTS


def can_shortlist(x: Floats) -> bool:
    """Whether a :class:`Shortlist` is safe for these data, and fits in memory."""
    return products_fit(*x.shape) and bool(np.abs(x).max() < _LARGEST_VALUE)


class Shortlist:
    """Call it with a batch of starts, to get those that may be the first lowest, or singular."""

    def __init__(self, x: Floats, h: int, method: str) -> None:
        self._h, self._estimate = h, self._ellipsoids if method == "mve" else self._determinants
        self._n, self._columns = len(x), np.ascontiguousarray(x.T)
        self._medians = np.partition(self._columns, len(x) // 2)[:, len(x) // 2]
        self._z = with_ones(self._columns - self._medians[:, None])
        self._products = products_of(self._z)

    def __call__(self, starts: Ints) -> Ints:
        low, high = self.bounds(starts)
        return starts.compress(low <= high.min(), axis=0)

    def bounds(self, starts: Ints) -> tuple[Floats, Floats]:
        """Limits to R's score for each start.

        They are ∓∞ where a step is too close to call, and both ∞ where it repeats an earlier start.
        """
        with np.errstate(all="ignore"), one_blas_thread():
            parts = np.array_split(starts, len(starts) * len(self._products) // _MOST_WEIGHTS + 1)
            scores, errors = np.hstack([self._estimate(part) for part in parts if len(part)])
            is_sure = np.isfinite(errors)
            low, high = scores - errors, scores + errors
        return np.where(is_sure, low, -np.inf), np.where(is_sure, high, np.inf)

    def _ellipsoids(self, starts: Ints) -> tuple[Floats, Floats]:
        """Each start's MVE score, and a bound on its error that is not finite if there is none."""
        m, limits = starts.shape[1], np.empty(len(starts))
        log_det, weights, margins = self._fit_starts(starts)

        def measure(part: slice) -> None:
            limits[part] = np.partition(weights[part] @ self._products, self._h - 1)[:, self._h - 1]

        self._in_blocks(measure, len(starts))
        low, high = (
            (m - 1) * np.log((m - 1) * (limits * factor - 1 / m))  # No bits promised.
            for factor in (1 - margins, 1 + margins)
        )
        return log_det + (low + high) / 2, m * margins + (high - low) / 2

    def _determinants(self, starts: Ints) -> tuple[Floats, Floats]:
        """The same for the MCD, after the concentrations that R would make."""
        k = starts.shape[1]
        _, weights, margins = self._fit_starts(starts)
        scores, errors = np.full(len(starts), np.inf), np.zeros(len(starts))
        going = np.arange(len(starts))
        for step in range(CONCENTRATIONS):
            sets, is_sure = self._nearest(weights, margins)
            if step == 0:
                self._settle(starts, sets, is_sure)
            distinct, kinds = _distinct(sets)
            log_det, weights, margins = self._fit(self._sums(sets[distinct]), self._h)
            gains = IMPROVEMENT * scores[going] - log_det[kinds]
            is_sure &= np.abs(gains) > errors[going] + k * margins[kinds]
            errors[going[~is_sure]] = np.inf
            gaining = np.flatnonzero(is_sure & (gains > 0))
            # Starts that gain by one set end alike, and a tie goes to the earliest.
            scores[going[gaining]], errors[going[gaining]] = np.inf, 0
            leaders = gaining[np.sort(np.unique(kinds[gaining], return_index=True)[1])]
            going, kinds = going[leaders], kinds[leaders]
            weights, margins = weights[kinds], margins[kinds]
            scores[going], errors[going] = log_det[kinds], k * margins
            if not len(going):
                break
        return scores, errors

    def _nearest(self, weights: Floats, margins: Floats) -> tuple[_Sets, Bools]:
        """The first h rows within the h-th least leverage, and whether R has the same.

        It surely has if no other row is too close to that limit to call, or if the close rows are
        all the copies of one row, as copies tie in R.
        """
        h, sets = self._h, np.zeros((len(weights), -(-self._n // 64) * 8), np.uint8)
        is_sure = np.isfinite(margins)

        def choose(part: slice) -> None:
            whole = weights[part] @ self._products
            for some in blocks(len(whole), self._n):
                leverages, bands = whole[some], 3 * margins[part][some, None]
                limits = np.partition(leverages, h - 1)[:, h - 1, None]
                is_near = leverages <= limits * (1 + bands)
                if len(tied := np.flatnonzero(is_near.sum(axis=1, dtype=np.int32) > h)):
                    is_close = is_near[tied] & (leverages >= limits * (1 - bands))[tied]
                    is_copy = self._kinds == self._kinds[is_close.argmax(axis=1), None]
                    is_sure[part][some][tied] &= (is_close == is_copy).all(axis=1)
                    is_near[tied] &= is_near[tied].cumsum(axis=1, dtype=np.int32) <= h
                sets[part][some, : -(-self._n // 8)] = np.packbits(is_near, axis=1)

        self._in_blocks(choose, len(weights))
        return sets, is_sure

    @cached_property
    def _kinds(self) -> Ints:
        """A number for each row, which only its copies share."""
        rows = np.add(self._columns.T, 0.0, order="C")  # −0 becomes 0.
        return np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_inverse=True)[1].astype(
            np.int32
        )

    def _settle(self, starts: Ints, sets: _Sets, is_sure: Bools) -> None:
        """Give the unsure starts R's own nearest rows. So few rows often tie, or nearly align."""
        unsure = np.flatnonzero(~is_sure)
        for part in blocks(len(unsure), self._columns.size // 4 + 1):
            _, distances, is_sure[unsure[part]] = fit_sets(self._columns, starts[unsure[part]])
            bits = np.packbits(nearest_rows(distances, self._h)[0], axis=1)
            sets[unsure[part], : bits.shape[1]] = bits

    def _sums(self, sets: _Sets) -> Floats:
        sums = np.empty((len(self._products), len(sets)))

        def add(part: slice) -> None:
            is_in = np.unpackbits(sets[part], axis=1, count=self._n)
            sums[:, part] = self._products @ is_in.astype(np.float64).T

        self._in_blocks(add, len(sets))
        return sums.T

    def _in_blocks(self, task: Callable[[slice], None], count: int) -> None:
        """A block fills the cache, or else has enough sets to pay for reading the products."""
        step = max(CELLS // self._n, min(len(self._products), _MOST_SETS))

        def run(start: int, stop: int) -> None:
            with np.errstate(all="ignore"):
                for first in range(start, stop, step):
                    task(slice(first, min(first + step, stop)))

        split_range(run, count, _DISTANCES_PER_THREAD // self._n)

    def _fit_starts(self, starts: Ints) -> tuple[Floats, Floats, Floats]:
        z = self._z.take(starts.T, axis=1)
        sums = np.concatenate([np.einsum("ms,jms->js", z[i], z[: i + 1]) for i in range(len(z))])
        return self._fit(sums.T, starts.shape[1])

    def _fit(self, sums: Floats, m: int) -> tuple[Floats, Floats, Floats]:
        """Each set's log determinant, the weights of the products in g, and g's relative margin.

        Scale the k × k matrix M to a unit diagonal, and let κ be the trace of its inverse, which
        exceeds 1 over its least eigenvalue. Sweeps are Cholesky's inversion, so in any order of
        summation M, its inverse and g lose at most about εk(m + k²)κ/2 here. R's means and
        reflections move each column by εm(offset + k)/2 of its length, where the offset is the
        median in units of the set's spread about it, and g by 2√(kκ) times that (Higham 2002,
        chapters 3, 14 and 19). The margin is at least twice their sum. The log determinant is
        within k margins.
        """
        weights, pivots = fit_sums(sums)
        k = pivots.shape[1]
        diagonal = pairs(k)[2].diagonal()
        squares = sums.T[diagonal]
        kappa = np.abs(squares * weights.T[diagonal]).sum(axis=0)
        offsets = np.sqrt((m * self._medians[:, None] ** 2 / squares[1:]).max(axis=0))
        losses = k * (m + k * k) * kappa + m * (offsets + k) * np.sqrt(k * kappa)
        margins = _LEAST_MARGIN + 2 * EPSILON * losses
        log_det = np.log(pivots).sum(axis=1) - np.log(m)  # No bits promised.
        margins[~((margins < _GREATEST_MARGIN) & (pivots.min(axis=1) > _LEAST_PIVOT))] = np.inf
        return log_det, weights, margins


def _distinct(sets: _Sets) -> tuple[Ints, Ints]:
    """The places of some of the sets, and for every set which of those it equals."""
    words = sets.view(np.uint64)
    order = np.lexsort(words.T) if words.shape[1] > 1 else words[:, 0].argsort()
    ordered, is_new, kinds = words[order], np.ones(len(sets), bool), np.empty(len(sets), np.int64)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    kinds[order] = is_new.cumsum() - 1
    return order[is_new], kinds

"""The laws that squared distances follow in clean data, which give cutoffs and p-values."""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from oddpoint import r
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.rules.chance import Simulable, clean_scores, simulated_size

#: A calibration draws enough clean rows to see about this many beyond its cutoff.
_TAIL_ROWS = 1000
_FEWEST_SAMPLES = 4
#: Sizes that are simulated for those between them, from this many rows for each column.
_KNOTS, _ROWS_PER_COLUMN = (32, 48, 72, 120, 200), 8


class Law(Protocol):
    """``n`` is the size of the reference, for each element."""

    def quantile(self, chance: float, n: Ints, *, lower_tail: bool) -> Floats:
        """The squared distance with that chance below it, or above it."""

    def p_value(self, squared: Floats, n: Ints) -> Floats:
        """The chance of a larger squared distance."""


@dataclass(frozen=True)
class ChiSquare:
    """Exact for a known reference, and R's usual approximation for an estimated one."""

    p: int

    def quantile(self, chance: float, n: Ints, *, lower_tail: bool) -> Floats:
        return np.full(len(n), r.qchisq(chance, self.p, lower_tail=lower_tail))

    def p_value(self, squared: Floats, n: Ints) -> Floats:
        return np.asarray(r.pchisq(squared, self.p, lower_tail=False))


@dataclass(frozen=True)
class Beta:
    """Exact for the rows that made the estimate (Wilks 1963)."""

    p: int

    def quantile(self, chance: float, n: Ints, *, lower_tail: bool) -> Floats:
        sizes, size_of = np.unique(_at_least(n, self.p + 2), return_inverse=True)
        share = r.qbeta(chance, self.p / 2, (sizes - self.p - 1) / 2, lower_tail=lower_tail)
        return np.asarray((sizes - 1) ** 2 / sizes * share)[size_of]

    def p_value(self, squared: Floats, n: Ints) -> Floats:
        size = _at_least(n, self.p + 2)
        share = squared * size / (size - 1) ** 2
        return np.asarray(r.pbeta(share, self.p / 2, (size - self.p - 1) / 2, lower_tail=False))


@dataclass(frozen=True)
class F:
    """Exact for new rows (Hotelling's law)."""

    p: int

    def quantile(self, chance: float, n: Ints, *, lower_tail: bool) -> Floats:
        sizes, size_of = np.unique(_at_least(n, self.p + 1), return_inverse=True)
        ratio = r.qf(chance, self.p, sizes - self.p, lower_tail=lower_tail)
        return np.asarray(self._scale(sizes) * ratio)[size_of]

    def p_value(self, squared: Floats, n: Ints) -> Floats:
        size = _at_least(n, self.p + 1)
        return np.asarray(
            r.pf(squared / self._scale(size), self.p, size - self.p, lower_tail=False)
        )

    def _scale(self, n: Floats) -> Floats:
        return self.p * (n + 1) * (n - 1) / (n * (n - self.p))


@dataclass(frozen=True)
class Calibrated:
    """The scores that ``rule`` gives to seeded clean samples of the same size.

    If the law ``is_smooth`` among even sizes and among odd ones, moderate sizes share simulations:
    the reciprocal of each quantile is interpolated in 1/n.
    """

    rule: Simulable
    p: int
    level: float
    is_own: bool
    is_smooth: bool

    def quantile(self, chance: float, n: Ints, *, lower_tail: bool) -> Floats:
        sizes, size_of = np.unique(simulated_size(n), return_inverse=True)
        below = chance if lower_tail else 1 - chance
        cutoffs = [
            np.quantile(scores, below, method="higher") if scores.size else np.nan
            for scores in map(self._scores, sizes.tolist())
        ]
        return np.array(cutoffs)[size_of]

    def p_value(self, squared: Floats, n: Ints) -> Floats:
        sizes = np.broadcast_to(simulated_size(np.asarray(n)), squared.shape)
        chances = np.full(len(squared), np.nan)
        for size in np.unique(sizes[~np.isnan(squared)]).tolist():
            rows = (sizes == size) & ~np.isnan(squared)
            clean = np.sort(self._scores(size), axis=None)
            larger = len(clean) - np.searchsorted(clean, squared[rows])
            chances[rows] = (larger + 1) / (len(clean) + 1)
        return chances

    def _scores(self, n: int) -> Floats:
        knots = [knot + n % 2 for knot in _KNOTS if knot >= _ROWS_PER_COLUMN * self.p]
        above = bisect.bisect(knots, n)
        if not self.is_smooth or n in knots or not 0 < above < len(knots):
            return self._simulated(n)
        low, high = knots[above - 1 : above + 1]
        first, second = (np.sort(self._simulated(size), axis=None) for size in (low, high))
        second = second[np.arange(len(first)) * (len(second) - 1) // (len(first) - 1)]
        share = (1 / n - 1 / low) / (1 / high - 1 / low)
        return np.asarray(1 / ((1 - share) / first + share / second))

    def _simulated(self, n: int) -> Floats:
        if not n:
            return np.empty(0)
        samples = max(math.ceil(_TAIL_ROWS / max(1 - self.level, 0.005) / n), _FEWEST_SAMPLES)
        return clean_scores(self.rule, n, self.p, 0 if self.is_own else n, samples, False)


def _at_least(n: Ints, fewest: int) -> Floats:
    return np.where(n >= fewest, n, np.nan)

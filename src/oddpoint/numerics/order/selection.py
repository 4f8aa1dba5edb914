"""Order statistics of one sample, with no more sorting than they need.

Selecting finds the values that sorting would, and the boxplot of 1e7 values in half the time.
"""

from __future__ import annotations

import bisect
import math

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints

#: Up to this many values, or from this many ranks, one sort is quicker than selecting.
_SORTED_SIZE = 4096
_SORTED_RANKS = 12


class OrderStatistics:
    """The values that are not NaN, put in order only as far as the ranks asked for require.

    ``values`` is copied when it first has to be reordered, unless it is ``scratch``.
    """

    def __init__(self, values: Floats, *, scratch: bool = False) -> None:
        self.n = len(values)
        self._values, self._scratch = values, scratch
        #: Rising positions that already hold their order statistic, or None when all do.
        self._settled: list[int] | None = [-1, self.n]
        if self.n <= _SORTED_SIZE:
            if self.n and math.isnan(self.sorted()[-1]):
                self.n = int(self._values.searchsorted(np.nan))
        elif math.isnan(values.max()):
            self.n -= int(np.count_nonzero(np.isnan(values)))
            # As infinity, they rank last without a pass to move them there. R's NA is a signalling
            # NaN, which `fmin` replaces only once arithmetic has made it quiet.
            with np.errstate(invalid="ignore"):
                quiet = np.multiply(values, 1.0, out=values if scratch else None)
            self._values, self._scratch = np.fmin(quiet, np.inf, out=quiet), True

    def at(self, rank: int) -> float:
        """The order statistic at ``rank``, counted from 0. NaN if the sample is empty."""
        if not self.n:
            return math.nan
        if self._settled is None:
            return self._values.item(rank)
        place = bisect.bisect_left(self._settled, rank)
        start, stop = self._settled[place - 1] + 1, self._settled[place]
        if rank == stop:
            return self._values.item(rank)
        if rank in (start, stop - 1):
            unsettled = self._values[start:stop]
            return float(unsettled.min() if rank == start else unsettled.max())
        # NumPy uses vector instructions only when it is given a single rank.
        self._own()[start:stop].partition(rank - start)
        self._settled.insert(place, rank)
        return self._values.item(rank)

    def take(self, ranks: Ints) -> Floats:
        """The order statistic at each of ``ranks``."""
        if not self.n:
            return np.full(ranks.shape, np.nan)
        if self._settled is None or ranks.size >= _SORTED_RANKS:
            return (self._values if self._settled is None else self.sorted())[ranks]
        return np.array([*map(self.at, ranks.ravel().tolist())]).reshape(ranks.shape)

    def sorted(self) -> Floats:
        """All the values in rising order, in memory that may be written to."""
        values = self._own()
        if self._settled is not None:
            values.sort()
            self._settled = None
        return values[: self.n]

    def deviations(self, center: float) -> OrderStatistics:
        """The absolute deviations from a finite ``center``. This sample is used up."""
        with np.errstate(all="ignore"):
            signed = np.subtract(self._values, center, out=self._values if self._scratch else None)
        folded = OrderStatistics(np.abs(signed, out=signed), scratch=True)
        folded.n = self.n
        return folded

    def _own(self) -> Floats:
        if not self._scratch:
            self._values, self._scratch = self._values.copy(), True
        return self._values


def outside(x: Floats, low: float, high: float) -> Ints:
    """The positions of the values below ``low`` or above ``high``."""
    beyond = x < low
    beyond |= x > high
    return beyond.nonzero()[0]

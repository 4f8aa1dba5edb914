"""Order statistics of one sample, with no more sorting than they need."""

from __future__ import annotations

import bisect
import math

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints

#: Up to this many values, or from this many ranks, one sort is quicker than selecting.
_SORTED_SIZE = 4096
_SORTED_RANKS = 48


class Sample:
    """The values that are not NaN, put in order only as far as the ranks asked for require.

    It takes over ``values`` and reorders them, so pass a copy.
    """

    def __init__(self, values: Floats) -> None:
        self.n = len(values)
        self._values = values
        #: Rising positions that already hold their order statistic, or None when all do.
        self._settled: list[int] | None = None
        if self.n <= _SORTED_SIZE:
            values.sort()
            if self.n and math.isnan(values[-1]):
                self.n = int(values.searchsorted(np.nan))
            return
        if math.isnan(values.max()):
            self.n -= int(np.count_nonzero(np.isnan(values)))
            # As infinity, they rank last without a pass to move them there.
            np.fmin(values, np.inf, out=values)
        self._settled = [-1, len(values)]

    def at(self, rank: int) -> float:
        """The order statistic at ``rank``, counted from 0. NaN if the sample is empty."""
        if not self.n:
            return math.nan
        if self._settled is not None:
            place = bisect.bisect_left(self._settled, rank)
            start, stop = self._settled[place - 1] + 1, self._settled[place]
            if rank != stop:
                unsettled = self._values[start:stop]
                if rank in (start, stop - 1):
                    return float(unsettled.min() if rank == start else unsettled.max())
                # NumPy uses vector instructions only when it is given a single rank.
                unsettled.partition(rank - start)
                self._settled.insert(place, rank)
        return self._values.item(rank)

    def take(self, ranks: Ints) -> Floats:
        """The order statistic at each of ``ranks``."""
        if not self.n:
            return np.full(ranks.shape, np.nan)
        if self._settled is None or ranks.size >= _SORTED_RANKS:
            return self.sorted()[ranks]
        found = {rank: self.at(rank) for rank in _middle_first(sorted(set(ranks.ravel().tolist())))}
        return np.array([found[rank] for rank in ranks.ravel().tolist()]).reshape(ranks.shape)

    def sorted(self) -> Floats:
        """All the values in rising order."""
        if self._settled is not None:
            self._values.sort()
            self._settled = None
        return self._values[: self.n]

    def deviations(self, center: float) -> Sample:
        """The absolute deviations from a finite ``center``. This sample is used up."""
        with np.errstate(all="ignore"):
            self._values -= center
        folded = Sample(np.abs(self._values, out=self._values))
        folded.n = self.n
        return folded


def outside(x: Floats, low: float, high: float) -> Ints:
    """The positions of the values below ``low`` or above ``high``."""
    beyond = x < low
    beyond |= x > high
    return beyond.nonzero()[0]


def _middle_first(ranks: list[int]) -> list[int]:
    """An order in which each selection halves what the later ones have to look at."""
    if len(ranks) < 2:
        return ranks
    half = len(ranks) // 2
    return [ranks[half], *_middle_first(ranks[:half]), *_middle_first(ranks[half + 1 :])]

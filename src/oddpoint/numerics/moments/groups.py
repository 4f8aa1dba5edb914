"""Means, covariances and scales with R's bits, per group and in passes over blocks of rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.sum_kernels import PRODUCTS, RESIDUALS, SQUARES, VALUES
from oddpoint.numerics.moments.sums import Blocks as Blocks
from oddpoint.numerics.moments.sums import ColumnPairs, Sums, column_pairs, widen


@dataclass(frozen=True)
class Moments:
    """The accumulator of R's ``cov``, which takes three passes over the rows in 80 bits:

    1. a = Σx / n, which is ``colMeans``;
    2. m = a + Σ(x − a) / n, rounded to a double, which is ``mean``;
    3. Σ(x − m)(y − m) / (n − 1).

    In each pass, :meth:`add` the blocks in row order and then call :meth:`end_pass`. Both return a
    new accumulator, so the blocks may lie in memory, in a file or on other machines.
    """

    PASSES: ClassVar[int] = 3

    #: The sums of the pass under way.
    sums: Sums
    pairs: ColumnPairs
    #: What each finished pass has found, as doubles and in 80 bits.
    found: tuple[tuple[Floats, Floats], ...] = ()

    @classmethod
    def start(cls, groups: int, p: int, pairs: ColumnPairs | None = None) -> Moments:
        """Ready for the first pass. Without ``pairs``, all the covariances are found."""
        return cls(Sums.of_values(groups, p), pairs or column_pairs(p))

    def add(self, x: Floats, codes: Ints | None = None) -> Moments:
        """With the next rows, but for those with a negative code or a value that is not finite."""
        return Moments(self.sums.add(x, codes), self.pairs, self.found)

    def end_pass(self) -> Moments:
        """Ready for the next pass, or after the last, finished."""
        sums = self.sums
        if sums.term == VALUES:
            result = sums.divided(sums.n)
            sums = Sums.about(result[1], RESIDUALS)
        elif sums.term == RESIDUALS:
            result = sums.divided(sums.n, offsets=sums.means)
            sums = Sums.about(widen(result[0]), PRODUCTS, self.pairs)
        else:
            result = sums.divided(sums.n - 1)
        return Moments(sums, self.pairs, (*self.found, result))

    def finish(self, blocks: Blocks) -> Moments:
        """With the remaining passes made."""
        moments = self
        while len(moments.found) < self.PASSES:
            moments = Moments(moments.sums.over(blocks), self.pairs, moments.found).end_pass()
        return moments

    @property
    def n(self) -> Ints:
        """Each group's count of rows, (G,)."""
        return self.sums.n

    @property
    def center(self) -> Floats:
        """``colMeans``, (G, p)."""
        return self.found[0][0]

    @property
    def mean(self) -> Floats:
        """``mean`` of each column, (G, p)."""
        return self.found[1][0]

    @cached_property
    def cov(self) -> Floats:
        """``cov``, (G, p, p); NaN where undefined."""
        return symmetric(self.found[2][0], self.center.shape[1])


def one_block(x: Floats) -> Blocks:
    """A matrix as the only block of the only group."""
    return lambda: [(x, None)]


def symmetric(entries: Floats, p: int) -> Floats:
    """Matrices (G, p, p) from their entries in the order of ``column_pairs``."""
    i, j = column_pairs(p)
    places = np.empty((p, p), dtype=np.int64)
    places[i, j] = places[j, i] = np.arange(len(i))
    return entries.take(places, axis=1)


def column_means(x: Floats) -> Floats:
    """R's ``colMeans`` of a matrix's finite rows."""
    sums = Sums.of_values(1, x.shape[1]).add(x)
    return sums.divided(sums.n)[0].ravel()


def covariance(x: Floats) -> Floats:
    """R's ``cov`` of a matrix's finite rows."""
    return fit_groups(one_block(x), 1, x.shape[1]).cov[0]  # type: ignore[no-any-return]


def fit_groups(blocks: Blocks, groups: int, p: int) -> Moments:
    """The moments of each group's finite rows."""
    return Moments.start(groups, p).finish(blocks)


def scale_groups(blocks: Blocks, groups: int, p: int) -> tuple[Ints, Floats, Floats]:
    """Each group's count, and the centre and scale that R's ``scale`` finds, in two passes."""
    values = Sums.of_values(groups, p).over(blocks)
    n, center = values.n[:, None], values.divided(values.n)[0]
    squares = Sums.about(widen(center), SQUARES).over(blocks)
    return values.n, center, np.where(n > 0, root_mean_squares(squares, n), np.nan)


def root_mean_squares(squares: Sums, n: Ints) -> Floats:
    """The scale of R's ``scale``, which rounds its 80-bit sum of squares before dividing it."""
    return np.sqrt(squares.divided(1)[0] / np.maximum(n - 1, 1))

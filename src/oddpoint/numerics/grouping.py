"""Lay the values of many groups side by side, so that NumPy can sort them all in a few calls.

Groups of about one size become the rows of one matrix, padded with infinity. Sorting along its
rows uses NumPy's vector instructions, and the padding ends up past every group's real values.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints


@dataclass(frozen=True)
class Groups:
    """Each group's values in rising order: group g is ``values[starts[g]:][:n[g]]``."""

    n: Ints
    starts: Ints
    values: Floats
    #: The groups of each matrix, and its width, in the order of ``values``.
    shelves: list[tuple[Ints, int]]

    def at(self, ranks: Ints) -> Floats:
        """The order statistics at ``ranks``, from 0, with a column per group. NaN if empty."""
        return np.where(self.n > 0, self.values[self.starts + ranks], np.nan)

    def matrices(self) -> Iterator[tuple[Ints, Floats]]:
        for members, width in self.shelves:
            start = self.starts[members[0]]
            yield members, self.values[start : start + len(members) * width].reshape(-1, width)

    def fold(self, centers: Floats) -> None:
        """Replace the values by their absolute deviations from each group's centre."""
        for members, matrix in self.matrices():
            matrix -= centers[members, None]
            np.abs(matrix, out=matrix).sort()


def stable_order(codes: Ints, groups: int) -> tuple[Ints, Ints]:
    keys = np.maximum(codes, -1) + 1
    ends = np.cumsum(np.bincount(keys, minlength=groups + 1))
    order = np.argsort(keys.astype(np.min_scalar_type(groups)), kind="stable")
    return order[ends[0] :], ends - ends[0]


def sorted_groups(x: Floats, codes: Ints | None, groups: int) -> Groups:
    order, bounds = stable_order(np.where(np.isnan(x), -1, 0 if codes is None else codes), groups)
    n = np.diff(bounds)
    step = 1 << np.maximum(np.frexp(n)[1].astype(np.int64) - 3, 0)
    widths = np.maximum(-(-n // step) * step, 1)
    by_width = np.argsort(widths, kind="stable")
    starts = np.empty(groups, np.int64)
    starts[by_width] = np.cumsum(widths[by_width]) - widths[by_width]
    values = np.full(widths.sum(), np.inf)
    values[np.repeat(starts - bounds[:-1], n) + np.arange(len(order))] = x[order]
    shelves = np.split(by_width, np.flatnonzero(np.diff(widths[by_width])) + 1)
    packed = Groups(n, starts, values, [(s, int(widths[s[0]])) for s in shelves if len(s)])
    for _, matrix in packed.matrices():
        matrix.sort()
    return packed

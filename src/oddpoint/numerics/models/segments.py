"""Rows that come group after group, so that one formula serves one group or many.

A value by row is a plain vector in both cases. A value by group has the groups along its last axis,
and has no such axis if there is only one group.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.moments.groups import Moments
from oddpoint.numerics.moments.sums import Sums
from oddpoint.numerics.moments.vector_means import vector_mean
from oddpoint.numerics.moments.vectors import vector_sum


class Segments:
    """``sizes`` counts the rows of each group, or is one number for a lone group."""

    def __init__(self, sizes: Any) -> None:
        self.sizes: Any = sizes
        self.shape: tuple[int, ...] = np.shape(sizes)
        self.count = len(sizes) if self.shape else 1
        self.longest = int(sizes.max(initial=0) if self.shape else sizes)
        self.starts: Ints = np.append(0, sizes.cumsum()) if self.shape else np.array([0, sizes])

    @cached_property
    def codes(self) -> Ints | None:
        """Each row's group, or None if there is only one."""
        return self.spread(np.arange(self.count)) if self.shape else None

    def places(self) -> list[Any]:
        """What picks each group from values by group."""
        return list(range(self.count)) if self.shape else [()]

    def rows(self, group: int) -> slice:
        """The rows of a group."""
        return slice(*self.starts[group : group + 2])

    def spread(self, by_group: Any) -> Any:
        """Each row's group's value, or what broadcasts as that."""
        return np.repeat(by_group, self.sizes, axis=-1) if self.shape else by_group

    def among(self, rows: Bools) -> Segments:
        """The segments of the marked rows."""
        return self if rows.all() else Segments(self.counts(rows))

    def counts(self, rows: Bools) -> Any:
        """How many of the marked rows each group has."""
        if not self.shape:
            return np.count_nonzero(rows)
        return np.diff(np.flatnonzero(rows).searchsorted(self.starts))

    def every(self, rows: Bools) -> Any:
        """Whether all of each group's rows are marked."""
        return np.equal(self.counts(~rows), 0)

    def most(self, values: Floats) -> Any:
        """The greatest value of each group, all of which must have rows."""
        return np.maximum.reduceat(values, self.starts[:-1]) if self.shape else values.max()

    def sums(self, values: Floats) -> Any:
        """R's ``sum`` of each group."""
        if self.codes is None:
            return np.float64(vector_sum(values))
        totals = Sums.of_values(self.count, 1).add(values[:, None], self.codes).divided(1)[0][:, 0]
        skipped = ~np.isfinite(values)
        np.add.at(totals, self.codes[skipped], values[skipped])
        return totals

    def means(self, values: Floats, *, whole_numbers: bool = False) -> Any:
        """R's ``mean`` of each group's finite values. Among many, no sum may overflow."""
        if not self.shape:
            return np.float64(vector_mean(values, whole_numbers=whole_numbers))
        moments = Moments.start(self.count, 1).add(values[:, None], self.codes).end_pass()
        if whole_numbers:
            return moments.center[:, 0]
        return moments.add(values[:, None], self.codes).end_pass().mean[:, 0]

    def padded(self, values: Floats) -> Floats:
        """A copy whose last axis becomes groups by rows, with zeros after each group's last row."""
        if self._is_even:
            return np.array(values, order="C").reshape(
                *values.shape[:-1], *self.shape, self.longest
            )
        cells = values.take(self.starts[:-1, None] + np.arange(self.longest), -1, mode="clip")
        cells[..., ~self._is_row] = 0
        return cells

    def unpadded(self, cells: Floats) -> Floats:
        """The reverse of :meth:`padded`."""
        if not self.shape:
            return cells
        values = cells.reshape(*cells.shape[:-2], self.count * self.longest)
        return values if self._is_even else values.compress(self._is_row.ravel(), axis=-1)

    @cached_property
    def _is_even(self) -> bool:
        return not self.shape or bool(self.longest == np.min(self.sizes))

    @cached_property
    def _is_row(self) -> Bools:
        return np.asarray(np.arange(self.longest) < np.expand_dims(self.sizes, -1))

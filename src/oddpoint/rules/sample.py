"""The numbers that a rule sees: transformed columns, and each row's group."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.order.quantiles import group_order
from oddpoint.tables.groups import Groups
from oddpoint.tables.transforms import TRANSFORMS
from oddpoint.tables.values import as_numbers, is_single

#: Separate columns are gathered into blocks of about this many cells, never into a whole copy.
_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Sample:
    """Columns of float64, which may be views of the user's table and are never written to.

    ``codes`` is each row's group among ``groups`` (-1 for none), or None if there is one group.
    ``precision`` is the relative spacing of the numbers in which each column was stored.
    """

    names: tuple[Hashable, ...]
    columns: tuple[Floats, ...]
    codes: Ints | None = None
    groups: int = 1
    precision: Floats | float = float(np.finfo(float).eps)

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        names: Sequence[Hashable],
        transforms: Mapping[Hashable, str],
        groups: Groups,
        na: Sequence[str] = (),
    ) -> Sample:
        """Read and transform the columns ``names``, with the codes ``na`` as missing."""
        columns, precision = [], []
        for name in names:
            column = frame[name]
            numbers = as_numbers(column, frame.attrs.get("decimal"), na)
            columns.append(
                TRANSFORMS[transforms[name]].forward(numbers) if name in transforms else numbers
            )
            precision.append(np.finfo("f4" if is_single(column) else "f8").eps)
        return cls(tuple(names), tuple(columns), groups.codes, len(groups), np.array(precision))

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def p(self) -> int:
        """The number of columns."""
        return len(self.columns)

    def take(self, rows: Ints | slice) -> Floats:
        """Those rows as a matrix."""
        return np.array([column[rows] for column in self.columns]).T

    def blocks(self) -> Iterator[tuple[Floats, Ints | None]]:
        """One pass over the rows in order, as matrices with their group codes."""
        if (whole := self.matrix) is not None:
            yield whole, self.codes
            return
        step = max(1, _BLOCK_CELLS // self.p)
        for start in range(0, len(self), step):
            rows = slice(start, start + step)
            yield self.take(rows), None if self.codes is None else self.codes[rows]

    def members(self, group: int) -> Ints:
        """The positions of a group's rows."""
        if self.codes is None:
            return np.arange(len(self))
        order, starts = self._order
        return order[starts[group] : starts[group + 1]]

    def complete(self, group: int) -> tuple[Ints, Floats]:
        """The positions and values of a group's rows that are finite in every column."""
        rows = self.members(group)
        x = self.take(rows)
        finite = np.isfinite(x).all(axis=1)
        return (rows, x) if finite.all() else (rows[finite], x[finite])

    def group_of(self, rows: Any) -> Any:
        """The group of each of those rows."""
        return np.zeros_like(rows, dtype=np.int64) if self.codes is None else self.codes[rows]

    def per_row(self, per_group: Any, fill: Any = np.nan) -> Any:
        """Each row's group's value, or ``fill``. If all are the same it is a scalar."""
        if self.codes is None or ((per_group == per_group[0]).all() and self._all_grouped):
            return per_group[0]
        return np.append(per_group, fill).take(self.codes)

    def count(self, chosen: Bools) -> Ints:
        """How many of the chosen rows each group has."""
        if self.codes is None:
            return np.array([np.count_nonzero(chosen)])
        return np.bincount(self.codes[chosen] + 1, minlength=self.groups + 1)[1:]

    @cached_property
    def _all_grouped(self) -> bool:
        return self.codes is None or bool(self.codes.min(initial=0) == 0)

    @cached_property
    def _order(self) -> tuple[Ints, Ints]:
        assert self.codes is not None
        return group_order(self.codes, self.groups)

    @cached_property
    def matrix(self) -> Floats | None:
        """The columns as one matrix without a copy, if they lie in memory as one."""
        first, n, p = self.columns[0], len(self), self.p
        step = {8: 8 * n, 8 * p: 8}.get(first.strides[0])
        if step is None or not all(
            (column.strides, column.ctypes.data) == (first.strides, first.ctypes.data + j * step)
            for j, column in enumerate(self.columns)
        ):
            return None
        return np.lib.stride_tricks.as_strided(
            first, (n, p), (*first.strides, step), writeable=False
        )

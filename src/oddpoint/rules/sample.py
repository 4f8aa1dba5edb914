"""The numbers that a rule sees: transformed columns, and each row's group."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.order.quantiles import group_order

#: Separate columns are gathered into blocks of about this many cells, never into a whole copy.
_BLOCK_CELLS = 1 << 20
#: Up to this many columns are quickest to gather one by one.
_FEW_COLUMNS = 100
_NO_COLUMNS = pd.DataFrame()


@dataclass(frozen=True, eq=False)
class Sample:
    """Columns of float64, which may be views of the user's table and are never written to.

    ``codes`` is each row's group among ``groups`` (-1 for none), or None if there is one group.
    ``precision`` is the relative spacing of the numbers in which each column was stored.
    ``further`` holds the other columns that the rule asked for, of any type.
    """

    names: tuple[Hashable, ...]
    columns: tuple[Floats, ...]
    codes: Ints | None = None
    groups: int = 1
    precision: Floats | float = float(np.finfo(float).eps)
    further: pd.DataFrame = field(default_factory=lambda: _NO_COLUMNS)

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def p(self) -> int:
        """The number of columns."""
        return len(self.columns)

    @property
    def x(self) -> Floats:
        """All rows as a new matrix."""
        return self.take(slice(None))

    def part(self, rows: Ints) -> Sample:
        """Those rows as a sample of one group."""
        further = self.further.iloc[rows] if len(self.further.columns) else self.further
        x = self.take(rows)
        part = Sample(self.names, tuple(x.T), None, 1, self.precision, further)
        vars(part)["matrix"] = x  # Finding that out again is slow for thousands of columns.
        return part

    def column(self, j: int) -> Sample:
        """One column as a sample."""
        names, columns = self.names[j : j + 1], self.columns[j : j + 1]
        precision = np.broadcast_to(self.precision, self.p)[j : j + 1]
        return Sample(names, columns, self.codes, self.groups, precision, self.further)

    def take(self, rows: Ints | slice) -> Floats:
        """Those rows as a matrix."""
        if self.p > _FEW_COLUMNS and (whole := self.matrix) is not None:
            return np.array(whole[rows], order="F")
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

    def complete_members(self, group: int) -> Ints:
        """The positions of a group's rows that are finite, and have every further column."""
        rows = self.members(group)
        return rows[self._is_complete[rows]]

    def group_of(self, rows: Ints) -> Ints:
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
    def _is_complete(self) -> Bools:
        present = [column.notna().to_numpy() for _, column in self.further.items()]
        return np.asarray(np.all([*map(np.isfinite, self.columns), *present], axis=0))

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

"""Finding rows by their values, since labels and positions change when a table is sorted."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Bools, Ints
from oddpoint.screening.result import Screening
from oddpoint.tables.groups import labelled
from oddpoint.tables.numbers import MISSING_NUMBER, readings
from oddpoint.tables.values import as_numbers

Cell: TypeAlias = str | int | float | None
#: The name under which row names count as a column, as in R's CSV files.
ROW_NAMES = ""
#: A spreadsheet keeps 15 digits, which moves a value by less than this share.
_RESAVED = 1e-14
#: Rows are looked up in sorted copies of so many columns: those with the most distinct values.
_SORTED_COLUMNS = 2
_ROWS_SAMPLED, _COLUMNS_SAMPLED = 2000, 200


def as_cell(value: Any) -> Cell:
    """A value as JSON holds it: None if it is missing, and text unless it is a finite number."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and math.isfinite(value):
        real = float(value)
        return int(real) if real.is_integer() and abs(real) < 2**53 else real
    return str(value)


def spelled(value: Cell) -> str | None:
    """The same text for a value before and after a spreadsheet has saved it."""
    return None if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def digest(values: Mapping[str, Cell]) -> str:
    """A short name for a row's values, whatever the order of the columns."""
    text = json.dumps({name: spelled(value) for name, value in values.items()}, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class _Column:
    """A column as numbers that can be compared and sorted: its own, or codes for its texts."""

    def __init__(self, cells: pd.Series[Any], labels: Mapping[Any, str]) -> None:
        # A log may hold an SPSS or Stata file's value label in place of its code.
        used = pd.Index(cells.dropna().unique() if labels else [])
        self._meant = dict(zip(labelled(used, labels), map(as_cell, used), strict=True))
        self._codes: dict[str | None, int] | None = None
        is_number = cells.dtype.kind in "biuf"
        if is_number:
            self.numbers = as_numbers(cells)
        if not is_number or (cells.dtype.kind in "iu" and (abs(self.numbers) >= 2**53).any()):
            try:
                codes, distinct = pd.factorize(cells)
            except TypeError:  # Lists and dicts have no hash.
                codes, distinct = pd.factorize(cells.map(as_cell))
            known = self._codes = {None: 0}
            texts = (v if type(v) is str else spelled(as_cell(v)) for v in distinct.tolist())
            merged = [known.setdefault(text, len(known)) for text in texts]
            # A day or a time may be logged as a file shows it: 2020-01-02, or 01:00:00.
            if cells.dtype.kind in "mM":
                for text in filter(None, known):
                    self._meant[text.removeprefix("0 days ").removesuffix(" 00:00:00")] = text
            self.numbers = np.array([*merged, 0], dtype=float)[codes]

    def _span(self, value: Cell) -> tuple[float, float]:
        """The least and greatest number that stand for ``value``; an empty span if none does."""
        value = self._meant.get(value, value)
        if self._codes is not None:
            code = self._codes.get(spelled(value), -1)
            return code, code
        if isinstance(value, str):  # A logical value, or a cell that was logged as it was typed.
            meanings = set(readings(value).values())
            if value.lower() in MISSING_NUMBER:
                value = None
            elif len(meanings) == 1:
                value = float(meanings.pop())
            else:
                value = {"True": 1, "False": 0}.get(value, value)
        try:
            number = math.nan if value is None else float(value)
        except (ValueError, OverflowError):
            return 1, 0
        slack = abs(number) * _RESAVED if isinstance(value, float) or abs(number) > 2**53 else 0
        return (number, number) if math.isinf(number) else (number - slack, number + slack)

    def holds(self, value: Cell, rows: Ints) -> Bools:
        (low, high), numbers = self._span(value), self.numbers[rows]
        return np.isnan(numbers) if math.isnan(low) else (low <= numbers) & (numbers <= high)

    @cached_property
    def _sorted(self) -> tuple[Ints, Any]:
        order = np.argsort(self.numbers)
        return order, self.numbers[order]

    def rows_with(self, value: Cell) -> Ints:
        (low, high), (order, numbers) = self._span(value), self._sorted
        return order[numbers.searchsorted(low) : numbers.searchsorted(high, side="right")]


class RowFinder:
    """A screening's table by column name. Row names are a column, unless they only count rows."""

    def __init__(self, result: Screening) -> None:
        data, self.count = result.data, len(result.data)
        self.cells: dict[str, pd.Series[Any]] = {}
        if data.index.dtype.kind not in "iu" or data.index.name is not None:
            self.cells[ROW_NAMES] = pd.Series(data.index.to_flat_index())
        screened = set(result.columns)
        for name, cells in pd.DataFrame(data, copy=False).items():
            text = str(name)
            while text in self.cells:
                text += "_"
            is_spelled = name in screened and cells.dtype.kind not in "biuf"
            self.cells[text] = pd.Series(result.numbers(name)) if is_spelled else cells
        self._arrays = {name: cells.array for name, cells in self.cells.items()}
        self._labels = data.attrs.get("labels", {})
        self._columns: dict[str, _Column] = {}

    def values(self, position: int) -> dict[str, Cell]:
        """Every cell of a row."""
        return {name: as_cell(cells[position]) for name, cells in self._arrays.items()}

    def find(self, values: Mapping[str, Cell]) -> Ints:
        """The positions, in order, of the rows with those values. Unknown columns do not count."""
        names = [name for name in self._by_variety if name in values]
        if not names:
            return np.empty(0, dtype=np.int64)
        spans = (self._column(name).rows_with(values[name]) for name in names[:_SORTED_COLUMNS])
        rows = min(spans, key=len)
        for name in names:
            rows = rows[self._column(name).holds(values[name], rows)]
        return np.sort(rows)

    def one_cell_off(self, values: Mapping[str, Cell]) -> list[int]:
        """The rows that lack at most one of those values, and so hold all even or all odd ones."""
        names = self.shared(values)
        rows = np.union1d(*(self.find({n: values[n] for n in names[k::2]}) for k in (0, 1)))
        misses = sum((~self._column(n).holds(values[n], rows) for n in names), 0 * rows)
        return list(rows[misses < 2].tolist()) if len(names) > 1 else []

    def differing(self, position: int, values: Mapping[str, Cell]) -> list[str]:
        """The columns in which a row does not hold those values."""
        row = np.array([position])
        return [n for n in self.shared(values) if not self._column(n).holds(values[n], row)[0]]

    def shared(self, names: Iterable[str]) -> list[str]:
        """Those of the columns that the table has."""
        return [name for name in names if name in self.cells]

    @cached_property
    def _by_variety(self) -> list[str]:
        step = max(1, self.count // _ROWS_SAMPLED)
        names = list(self.cells)
        first, rest = names[:_COLUMNS_SAMPLED], names[_COLUMNS_SAMPLED:]
        return sorted(first, key=lambda n: -self.cells[n].iloc[::step].astype(str).nunique()) + rest

    def _column(self, name: str) -> _Column:
        if name not in self._columns:
            self._columns[name] = _Column(self.cells[name], self._labels.get(name, {}))
        return self._columns[name]

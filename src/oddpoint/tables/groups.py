"""Sort rows into groups."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Ints
from oddpoint.tables.frames import find_columns
from oddpoint.tables.values import whole_if_possible, without_codes
from oddpoint.wording import row_name


@dataclass(frozen=True, eq=False)
class Groups:
    """The groups that have rows, in category order or else sorted.

    ``codes`` gives each row's group, with -1 for a row that has none; it is None without ``by``.
    ``values`` holds, for each column of ``by``, that column's value in each group.
    """

    by: tuple[Hashable, ...] = ()
    codes: Ints | None = None
    values: tuple[pd.Index[Any], ...] = ()
    #: Where ``values`` are the labels of an SPSS or Stata file, the codes that they stand for.
    coded: tuple[pd.Index[Any], ...] = ()

    def __len__(self) -> int:
        return len(self.values[0]) if self.values else 1

    @cached_property
    def keys(self) -> list[tuple[Any, ...]]:
        """Each group's values, one for each column of ``by``."""
        return (
            list(zip(*(level.tolist() for level in self.values), strict=True)) if self.by else [()]
        )

    @cached_property
    def labels(self) -> list[str]:
        """A distinct text for each group."""
        if not self.by:
            return ["all rows"]
        named = ([row_name(v) if isinstance(v, datetime) else v for v in key] for key in self.keys)
        plain = [", ".join(key_text(key)) or '""' for key in named]
        if len(set(plain)) == len(plain):
            return plain
        return [", ".join(map(repr, key)) for key in self.keys]


def key_text(key: Sequence[Any]) -> tuple[str, ...]:
    """A group's values as text, the same whether a file gave ``1`` or ``1.0``."""
    return tuple(str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in key)


def find_groups(frame: pd.DataFrame, by: Any, na: Sequence[str] = ()) -> Groups:
    """Group by one or several columns, or by an array with a value for each row."""
    columns = [without_codes(column, na) for column in group_columns(frame, by)]
    if not columns:
        return Groups()
    codes, first = _factorize(columns[0])
    values = [first]
    for column in columns[1:]:
        inner, levels = _factorize(column)
        pairs = np.where((codes < 0) | (inner < 0), -1, codes * len(levels) + inner)
        codes, used = _compact(pairs, len(values[0]) * len(levels))
        values = [*(v[used // len(levels)] for v in values), levels[used % len(levels)]]
    if not len(values[0]):
        raise OddpointError("No row has a value in every column of `by`; group by other columns.")
    names, labels = tuple(column.name for column in columns), frame.attrs.get("labels", {})
    if not any(name in labels for name in names):
        return Groups(names, codes, tuple(values))
    shown = (labelled(v, labels.get(name, {})) for name, v in zip(names, values, strict=True))
    return Groups(names, codes, tuple(shown), tuple(values))


def labelled(codes: pd.Index[Any], labels: Mapping[Any, str]) -> pd.Index[Any]:
    """Each code's label, or else the code. Two codes with one label stay apart."""
    if not labels:
        return codes
    names = {code: labels.get(code, key_text([code])[0]) for code in codes.dropna().unique()}
    if len(set(names.values())) < len(names):
        names = {code: f"{name} ({key_text([code])[0]})" for code, name in names.items()}
    return pd.Index([names.get(code) for code in codes], name=codes.name)


def row_labels(frame: pd.DataFrame, id: Hashable) -> pd.Index[Any]:
    """What each row is called: its value in the column or index level ``id``, or else its index."""
    if id is None:
        return frame.index
    cells = group_columns(frame, [id])[0]
    cells = whole_if_possible(cells) if cells.dtype.kind == "f" else cells
    return labelled(pd.Index(cells), frame.attrs.get("labels", {}).get(id, {}))


def group_columns(frame: pd.DataFrame, by: Any) -> list[pd.Series[Any]]:
    """The columns, index levels or array that ``by`` stands for."""
    if by is None:
        return []
    if not isinstance(by, np.ndarray | pd.Series | pd.Categorical):
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        names = find_columns(by, [*frame.columns, *levels], "`by`")
        return [
            pd.Series(frame.index.get_level_values(name)) if name in levels else frame[name]  # type: ignore[arg-type]
            for name in names
        ]
    if by.ndim != 1 or len(by) != len(frame):
        raise OddpointError(f"`by` has shape {by.shape}; give one value for each of the rows.")
    if isinstance(by, pd.Series) and not by.index.equals(frame.index):
        raise OddpointError("`by` has another index than the table; add it as a column first.")
    return [pd.Series(by, name=getattr(by, "name", None) or "group")]


def _factorize(column: pd.Series[Any]) -> tuple[Ints, pd.Index[Any]]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories = column.dtype.categories
        codes, used = _compact(column.array.codes.astype(np.int64), len(categories))
        return codes, categories[used]
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "i":
        whole = column.to_numpy(dtype=np.int64)
        lowest, highest = int(whole.min()), int(whole.max())
        if highest - lowest < len(whole):
            codes, used = _compact(whole - lowest, highest - lowest + 1)
            return codes, pd.Index(used + lowest)
    try:
        codes, levels = pd.factorize(column, sort=True)
    except TypeError:
        raise OddpointError(
            f"Column {str(column.name)!r} mixes values that cannot be ordered; make it text."
        ) from None
    return codes.astype(np.int64, copy=False), pd.Index(levels)


def _compact(codes: Ints, count: int) -> tuple[Ints, Ints]:
    """Renumber codes below ``count`` so that none is unused, and return the old numbers."""
    if count > 4 * len(codes):
        used = np.unique(codes[codes >= 0])
        return np.where(codes < 0, -1, np.searchsorted(used, codes)), used
    present = np.zeros(count + 1, dtype=bool)
    present[codes] = True
    used = np.flatnonzero(present[:-1])
    if len(used) == count:
        return codes, used
    return np.append(np.cumsum(present[:-1]) - 1, -1)[codes], used

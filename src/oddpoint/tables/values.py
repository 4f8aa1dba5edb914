"""Read a column as numbers, with the caller's codes for missing values."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.tables.frames import as_list, find_columns
from oddpoint.tables.numbers import parse_numbers
from oddpoint.wording import counted, option

#: The values that stand for a missing one, as text. ``q1=9`` holds for column q1 alone.
Codes = tuple[str, ...]
_MOST_CELLS_SHOWN = 10
_MOST_SPELLINGS = 5


def as_codes(na: Any, present: Sequence[Hashable] = ()) -> Codes:
    """The argument ``na``, checked against the columns that are ``present``."""
    given = na if isinstance(na, Mapping) else {None: [] if na is None else na}
    found = []
    for name, codes in given.items():
        for code in as_list(codes):
            if not pd.api.types.is_scalar(code):
                raise OddpointError(
                    f"`na` is {na!r}; give values, such as [-999, 'n.d.'] or {{'q1': [9]}}."
                )
            text = str(code).strip()
            found += _in_columns(name, text, present) if name is not None else _read(text, present)
    return tuple(found)


def _in_columns(name: Hashable, code: str, present: Sequence[Hashable]) -> list[str]:
    return [f"{column}={code}" for column in find_columns([name], present, "`na`", ranges=True)]


def _read(text: str, present: Sequence[Hashable]) -> list[str]:
    """``q1=9`` or ``q1:q5=9`` as a code of those columns. A text such as ``<=5`` is itself one."""
    name, _, code = text.rpartition("=")
    with suppress(OddpointError):
        return _in_columns(name, code.strip(), present) if name else [text]
    return [text]


def as_stored(code: float) -> tuple[float, ...]:
    """A code, and what single precision makes of it, unless that is another whole number."""
    with np.errstate(over="ignore"):
        single = float(np.float32(code))
    is_distinct = np.isinf(single) or (single.is_integer() and abs(single) < 1e15)
    return (float(code),) if is_distinct else (float(code), single)


def is_code(cells: pd.Series[Any], na: Sequence[str]) -> Bools:
    """Which cells hold one of the codes, as a number or as text."""
    na = [code.removeprefix(f"{cells.name}=") for code in na]
    given = pd.to_numeric(pd.Series(na, dtype=object), errors="coerce").dropna()
    # The parser of pandas may miss the last bit, and Python's does not.
    numbers = np.array([value for k in given.index for value in as_stored(float(na[k]))])
    if cells.dtype.kind in "iuf":
        with np.errstate(over="ignore"):
            return np.isin(as_numbers(cells), numbers.astype("f4" if is_single(cells) else "f8"))
    text = cells.astype("string").str.strip()
    return np.asarray(text.isin(na) | pd.to_numeric(text, errors="coerce").isin(numbers), bool)


def without_codes(cells: pd.Series[Any], na: Sequence[str]) -> pd.Series[Any]:
    """The column with those codes made missing."""
    if not na or not (coded := is_code(cells, na)).any():
        return cells
    return (cells.convert_dtypes() if cells.dtype.kind in "iu" else cells).mask(coded)


def whole_if_possible(values: pd.Series[Any]) -> pd.Series[Any]:
    """Doubles as integers if all are whole, for formats that store every number as a double."""
    present = values.dropna()
    if present.empty or not (present.abs() < 2**53).all() or (present % 1 != 0).any():
        return values
    return values.astype("Int64") if len(present) < len(values) else values.astype("int64")


def is_single(cells: pd.Series[Any]) -> bool:
    """Whether a column is stored in single precision."""
    return cells.dtype.kind == "f" and getattr(cells.dtype, "itemsize", 8) == 4


def as_numbers(
    column: pd.Series[Any], decimal: str | None = None, na: Sequence[str] = ()
) -> Floats:
    """A column as float64 with NaN for missing cells, or an error naming cells that are neither."""
    column = without_codes(column, na)
    if column.dtype.kind in "biuf":
        if isinstance(column.dtype, np.dtype):
            return np.asarray(column.to_numpy(), dtype=np.float64)
        return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))
    read = parse_numbers(column, decimal)
    faulty = column[read.faulty | read.censored]
    if not len(faulty):
        return read.values
    shown = faulty.head(_MOST_CELLS_SHOWN)
    cells = [f"row {label}: {str(cell)[:40]!r}" for label, cell in shown.items()]
    spellings = faulty.astype(str).str.strip().unique().tolist()
    are_few = len(spellings) <= _MOST_SPELLINGS and max(map(len, spellings)) <= 40
    raise OddpointError(
        f"Column {str(column.name)!r} has {counted(len(faulty), 'cell')} that cannot be read as a "
        f"number ({'; '.join(cells)}{'; ...' * (len(faulty) > len(shown))}). Correct them, mark "
        f"them as missing with {option('na', spellings if are_few else None)}, or leave the "
        f"column out with {option('exclude', [column.name])}."
    )


def numbers_of(frame: pd.DataFrame, name: Any, na: Sequence[str] = ()) -> Floats:
    """:func:`as_numbers` of a table's column, with the table's decimal mark."""
    return as_numbers(frame[name], frame.attrs.get("decimal"), na)

"""Choose the columns to screen, and read them as numbers."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.tables.frames import find_columns
from oddpoint.wording import counted, listed, quoted

MAX_COLUMNS = 1000

_ROW_NAMES = re.compile(r"|Unnamed: 0")
_NUMBER = r"(?i)[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?)"
_CENSORED = r"[<>≤≥]=? ?[-+]?[0-9.]+"
_MISSING = ("", "NA", "NaN", "nan")
#: How many cells of a text column to look at, to tell labels from numbers with faults.
CELLS_SAMPLED = 2000


def choose_columns(
    frame: pd.DataFrame, wanted: Any, by: Sequence[Hashable], argument: str = "`columns`"
) -> tuple[list[Hashable], dict[Hashable, str]]:
    """The columns to screen, and the others with the reason that each is left out."""
    present = list(frame.columns)
    if wanted is None:
        reasons = {
            name: _why_not(column, first=position == 0)
            for position, (name, column) in enumerate(frame.items())
            if name not in by
        }
        wanted = [name for name, reason in reasons.items() if not reason]
    else:
        reasons = {name: "not chosen" for name in present if name not in by}
    _check_width(wanted)
    chosen = find_columns(wanted, present, argument)
    left_out = {name: reason for name, reason in reasons.items() if name not in chosen}
    if not chosen:
        others = listed(f"{str(name)!r} ({reason})" for name, reason in left_out.items())
        raise OddpointError(
            f"There is no column of numbers to screen. Left out: {others or 'nothing'}. "
            "Name the measurements in `columns`."
        )
    if both := [name for name in chosen if name in by]:
        raise OddpointError(f"{quoted(both)} is in both `columns` and `by`; leave it out of one.")
    return chosen, left_out


def as_numbers(column: pd.Series[Any], decimal: str = ".") -> Floats:
    """A column as float64 with NaN for missing cells, or an error naming cells that are neither."""
    if column.dtype.kind in "biuf":
        if isinstance(column.dtype, np.dtype):
            return np.asarray(column.to_numpy(), dtype=np.float64)
        return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))
    text = _as_text(column, decimal)
    faulty = column[(text.notna() & ~text.str.fullmatch(_NUMBER, na=False)).to_numpy(dtype=bool)]
    if len(faulty):
        cells = [f"row {label}: {str(cell)[:40]!r}" for label, cell in faulty.head(10).items()]
        raise OddpointError(
            f"Column {str(column.name)!r} has {counted(len(faulty), 'cell')} that cannot be read "
            f"as a number ({'; '.join(cells)}{'; ...' * (len(faulty) > 10)}). Correct them, mark "
            "them as missing, or name the columns to screen without this one."
        )
    return np.asarray(text.to_numpy(dtype=object, na_value=np.nan), dtype=np.float64)


def _check_width(wanted: Any) -> None:
    if not isinstance(wanted, str) and hasattr(wanted, "__len__") and len(wanted) > MAX_COLUMNS:
        raise OddpointError(
            f"{len(wanted):,} columns are more than the limit of {MAX_COLUMNS:,}; "
            "name fewer in `columns`."
        )


def _why_not(column: pd.Series[Any], *, first: bool) -> str:
    """Why a column is no measurement. Numbers with faults count as one, so they get a message."""
    if first and _ROW_NAMES.fullmatch(str(column.name).strip()):
        return "row names"
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "categories"
    if column.dtype.kind in "bmMc":
        return {"b": "true or false", "c": "complex numbers"}.get(
            column.dtype.kind, "dates or times"
        )
    if column.head(CELLS_SAMPLED).isna().all() and column.isna().all():
        return "no values"
    if column.dtype.kind in "iuf":
        return ""
    cells = column.dropna()
    cells = cells.iloc[:: -(-len(cells) // CELLS_SAMPLED)]
    text = _as_text(cells, column.attrs.get("decimal", ".")).dropna()
    if text.empty or text.str.fullmatch(r"0[0-9]+").any():
        return "text"
    numeric = text.str.fullmatch(_NUMBER) | text.str.fullmatch(_CENSORED)
    return "" if numeric.mean() >= 0.5 else "text"


def _as_text(column: pd.Series[Any], decimal: str) -> pd.Series[str]:
    text = column.astype("string").str.strip()
    if decimal == ",":
        text = text.str.translate(str.maketrans(",.", ".,"))
    return text.mask(text.isin(_MISSING))

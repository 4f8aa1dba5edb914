"""The columns of plain numbers in a wide table, read as one block and not one by one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oddpoint.files.cells import Cells, may_hold
from oddpoint.files.columns import Ready
from oddpoint.files.request import Request

#: In a narrower table, the work for each column is not noticed.
WIDE = 500
#: So many cells mostly settle the decimal mark.
_TRIAL = 10_000
_PLAIN = r"^(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)?$"
#: The point in such a number may separate thousands.
_DOUBTFUL = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}(?:[eE].*)?$"


def plain_columns(table: pa.Table, names: Sequence[str], request: Request) -> dict[int, Ready]:
    """By position, the columns that hold only numbers whose decimal mark is surely a point."""
    if table.num_columns < WIDE or not table.num_rows or request.decimal == ",":
        return {}
    cells = pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])
    cells, rows = pc.fill_null(cells, "") if cells.null_count else cells, table.num_rows
    is_plain = _matches(cells, _PLAIN).reshape(-1, rows).all(axis=1)
    is_plain &= [bool(name) and not request.is_label(name) for name in names]
    cells = cells.filter(np.repeat(is_plain, rows))
    shows_point = (_matches(c, r"\.") & ~_matches(c, _DOUBTFUL) for c in (cells[:_TRIAL], cells))
    if not is_plain.any() or (may_hold(cells, ".eE") and not any(map(np.any, shows_point))):
        return {}
    if (numbers := Cells(pa.chunked_array([cells]), request.na).numbers(".")) is None:
        return {}
    block = numbers.cast(pa.float64()).to_numpy().reshape(-1, rows)
    gaps = np.isnan(block)
    is_real = (np.floor(block) < block).any(axis=1)
    if pa.types.is_floating(numbers.type):  # A column of 1.0 and 2e3 is real too.
        pointed = _matches(cells.filter(np.repeat(~is_real, rows)), "[.eE]").reshape(-1, rows)
        is_real[~is_real] = (pointed & ~gaps[~is_real]).any(axis=1)
    with np.errstate(all="ignore"):
        sums, counts = np.nansum(block, axis=1).tolist(), (rows - gaps.sum(axis=1)).tolist()
    found = {}
    for i, j in enumerate(np.flatnonzero(is_plain).tolist()):
        if not counts[i]:
            continue
        values = block[i] if is_real[i] else np.where(gaps[i], 0, block[i]).astype(np.int64)
        if counts[i] < rows and not is_real[i]:
            values = pd.arrays.IntegerArray(values, gaps[i])
        found[j] = Ready.of_numbers(values, sums[i], counts[i], "." if is_real[i] else ".,")
    return found


def _matches(cells: pa.Array, pattern: str) -> Any:
    return np.asarray(pc.match_substring_regex(cells, pattern))

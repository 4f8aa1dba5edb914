"""The columns of plain numbers in a wide table, read as one block and not one by one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oddpoint.files.cells import Cells
from oddpoint.files.columns import Ready
from oddpoint.files.request import Request

#: In a narrower table, the work for each column is not noticed.
WIDE = 500
_PLAIN = r"^(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)?$"
#: The point in such a number may separate thousands.
_DOUBTFUL = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}(?:[eE].*)?$"


def plain_columns(table: pa.Table, names: Sequence[str], request: Request) -> dict[int, Ready]:
    """By position, the columns that hold only numbers whose decimal mark is surely a point."""
    if table.num_columns < WIDE or not table.num_rows or request.decimal == ",":
        return {}
    cells = pa.chunked_array([chunk for column in table.columns for chunk in column.chunks])
    cells = pc.fill_null(pa.chunked_array([cells.combine_chunks()]), "")

    def matches(pattern: str) -> Any:
        found = pc.match_substring_regex(cells, pattern).to_numpy()
        return found.reshape(table.num_columns, table.num_rows)

    is_plain = matches(_PLAIN).all(axis=1)
    is_plain &= [bool(name) and not request.is_label(name) for name in names]
    pointed = matches("[.eE]")[is_plain]
    if pointed.any() and not (matches(r"\.") & ~matches(_DOUBTFUL))[is_plain].any():
        return {}
    numbers = Cells(cells.filter(np.repeat(is_plain, table.num_rows)), request.na).numbers(".")
    if numbers is None or not is_plain.any():
        return {}
    block = numbers.cast(pa.float64()).to_numpy().reshape(-1, table.num_rows)
    gaps, rows = np.isnan(block), table.num_rows
    is_real = (pointed & ~gaps).any(axis=1)
    whole = np.where(gaps | is_real[:, None], 0, block).astype(np.int64)
    with np.errstate(all="ignore"):
        sums, counts = np.nansum(block, axis=1).tolist(), (rows - gaps.sum(axis=1)).tolist()
    found = {}
    for i, j in enumerate(np.flatnonzero(is_plain).tolist()):
        if not counts[i]:
            continue
        values = block[i] if is_real[i] else whole[i]
        if counts[i] < rows and not is_real[i]:
            values = pd.arrays.IntegerArray(values, gaps[i])
        found[j] = Ready.of_numbers(values, sums[i], counts[i], "." if is_real[i] else ".,")
    return found

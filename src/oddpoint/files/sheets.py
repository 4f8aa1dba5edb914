"""Reading a sheet of an Excel or OpenDocument workbook."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache
from typing import Any

import pandas as pd
import pyarrow as pa

from oddpoint.files import layout
from oddpoint.files.cells import Cells
from oddpoint.files.closing import check_no_totals
from oddpoint.files.columns import assemble, choose_reading, file_mark, kept_columns
from oddpoint.files.records import Row
from oddpoint.files.request import Request, check_width, choose_part
from oddpoint.files.typed import whole_if_possible, without_codes
from oddpoint.files.workbooks import ErrorCell, Workbook
from oddpoint.tables.numbers import PADDING, looks_numeric

#: The cells of each column, as the workbook has them.
_Stored = dict[str, Sequence[Any]]


def read(request: Request) -> pd.DataFrame:
    """The table on the sheet that `sheet` names, or on the only sheet that has one."""
    return _read(request)[0]


def with_text(request: Request, **_: bool) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """The table beside its text cells and the codes of its missing values."""
    frame, stored = _read(request)
    texts = {}
    for name, column in frame.items():
        if column.hasnans or str in map(type, stored[str(name)]):
            cells = zip(stored[str(name)], column.isna(), strict=True)
            typed = [_spelled(cell) if gap or type(cell) is str else None for cell, gap in cells]
            texts[str(name)] = pa.array(typed, pa.string())
    yield frame, texts


def _read(request: Request) -> tuple[pd.DataFrame, _Stored]:
    book = Workbook(request.path)
    grid, shown = cache(book.grid), book.shown
    tables = [name for name in shown if request.sheet is None and _has_numbers(grid(name))]

    def is_table(name: str) -> bool:
        return name in tables if tables else name in shown and bool(grid(name))

    name = choose_part(request.sheet, book.names, is_table, "sheet")
    frame, stored = _frame(grid(name), request)
    frame.attrs["source"]["sheet"] = name
    return frame, stored


def _has_numbers(grid: list[list[Any]]) -> bool:
    """Whether a sheet has numbers on several rows, which a page of notes does not."""
    rows = (_row(0, values) for values in grid[: layout.HEAD_ROWS])
    return sum(any(map(looks_numeric, row.cells)) for row in rows) >= 2


def _spelled(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return f"{value:.0f}"
    return str(value).strip(PADDING)


def _is_error(value: object) -> bool:
    return isinstance(value, ErrorCell) or value == "#N/A"


def _row(line: int, values: list[Any]) -> Row:
    cells = ["#N/A" if _is_error(value) else _spelled(value) for value in values]
    return Row(line, cells, [type(value) is str for value in values])


def _frame(grid: list[list[Any]], request: Request) -> tuple[pd.DataFrame, _Stored]:
    width = len(grid[0]) if grid else 0
    check_width(width)
    found = layout.table_in_grid(len(grid), lambda i: _row(i + 1, grid[i]), width, request)
    names, body = found.names, [grid[i] for i in found.rows]
    rows = [values for values in body if any(map(_spelled, values))]

    by_place = list(zip(*rows, strict=True)) or [()] * width
    filled = kept_columns(names, [any(map(_spelled, values)) for values in by_place])
    stored: _Stored = {name: by_place[j] for j, name in filled.items()}
    columns, decimal = _columns(stored, request)
    frame = without_codes(assemble(columns, len(rows)), request)

    def totals(j: int) -> tuple[float, int, str] | None:
        cells = frame.get(filled.get(j))
        if cells is None or cells.dtype.kind not in "iuf":
            return None
        return sum(cells.dropna().tolist()), cells.count(), "."

    check_no_totals(found.tail, totals, request)
    source = {"decimal": decimal, "header": found.header, "skipped": found.skipped}
    frame.attrs = {"decimal": decimal, "source": source | {"empty_rows": len(body) - len(rows)}}
    return frame, stored


def _columns(stored: _Stored, request: Request) -> tuple[dict[str, Any], str]:
    """Typed columns as they are, and the others read as the cells of a text file would be."""
    columns = {name: _typed(values) for name, values in stored.items()}
    cells = {
        name: Cells(_strings(values), request.na)
        for name, values in stored.items()
        if columns[name] is None
    }
    evidence = {n: cells[n].survey(1, is_label=request.is_label(n)) for n in cells}
    # A numeric cell is spelled with a point, whatever the sheet shows.
    pointed = [n for n in cells if any(type(v) is float and v % 1 for v in stored[n])]
    agreed = file_mark(evidence[name] for name in cells if name not in pointed)
    for name in cells:
        columns[name] = choose_reading(
            name,
            evidence[name],
            is_label=request.is_label(name),
            decimal="." if name in pointed else request.decimal,
            agreed=agreed,
            sep="",
        ).apply(cells[name])
    return columns, "." if pointed else request.decimal or agreed or "."


def _strings(values: Sequence[Any]) -> pa.ChunkedArray:
    """A text cell is a label, even "NA". Only the spreadsheet's own errors are missing."""
    return pa.chunked_array([[None if _is_error(v) else _spelled(v) for v in values]], pa.string())


def _typed(values: Sequence[Any]) -> Any:
    """A column whose cells are all numbers or all dates, or else None."""
    present = [None if value == "" or isinstance(value, ErrorCell) else value for value in values]
    kinds = set(map(type, present)) - {type(None)}
    if kinds <= {float, int}:
        return whole_if_possible(pd.Series(present, dtype="float64")).array
    dates = [None if value in ("NA", "#N/A") else value for value in present]
    if any(dates) and all(isinstance(value, date | None) for value in dates):
        return pd.Series(dates, dtype="datetime64[us]").array
    return None

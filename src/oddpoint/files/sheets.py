"""Reading a sheet of an Excel or OpenDocument workbook."""

from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Any

import pandas as pd
import pyarrow as pa

from oddpoint.files import layout
from oddpoint.files.cells import Cells, Evidence
from oddpoint.files.closing import TAIL_ROWS, closing_lines
from oddpoint.files.columns import Column, Ready, evidence_of, infer_schema
from oddpoint.files.records import Row
from oddpoint.files.request import Parts, Request, Texts, check_width, choose_part
from oddpoint.files.workbooks import ErrorCell, Workbook
from oddpoint.tables.numbers import PADDING, looks_numeric
from oddpoint.tables.values import whole_if_possible, without_codes


def read(request: Request) -> Parts:
    """The table on the sheet that `sheet` names, or on the only sheet that has one."""
    name, grid = _chosen_sheet(request)
    width = len(grid[0]) if grid else 0
    check_width(width)
    lines = [line for line in range(1, len(grid) + 1) if line not in request.skip]
    top = layout.find_top([_row(n, grid[n - 1]) for n in lines[: layout.HEAD_ROWS]], request)
    header, names = top.header.line if top.header else 0, layout.column_names(top.header, width)
    lines = [line for line in lines if line > header and line not in top.skipped]
    tail = [_row(line, grid[line - 1]) for line in lines[-TAIL_ROWS:]]
    closing = closing_lines(tail, top.data, width, request)
    tail = [row for row in tail if row.filled and row.line not in closing]
    body = [grid[line - 1] for line in lines if not closing or (tail and line <= tail[-1].line)]
    filled = [values for values in body if any(map(_spelled, values))]
    asked = {line: "as asked" for line in request.skip if line <= len(grid)}
    source = {"sheet": name, "header": header, "empty_rows": len(body) - len(filled)}
    source["skipped"] = layout.listed_lines(top.skipped | closing | asked)

    stored, rows = list(zip(*filled, strict=True)) or [()] * width, range(1, len(filled) + 1)
    cells = [_column(values, request) for values in stored]
    # A numeric cell is spelled with a point, whatever the sheet shows.
    pointed = {j for j in range(width) if any(type(v) is float and v % 1 for v in stored[j])}
    schema = infer_schema(
        names, evidence_of(cells, rows, names, request), tail, source, request, pointed
    )
    if schema.attrs["decimal"] is None or any(isinstance(cells[j], Cells) for j in pointed):
        schema.attrs["decimal"] = schema.attrs["source"]["decimal"] = "."
    frame = schema.frame(cells, rows)

    def texts() -> Texts:
        found = {}
        for j, (name, _) in schema.columns.items():
            if name and (frame[name].hasnans or str in map(type, stored[j])):
                pairs = zip(stored[j], frame[name].isna().tolist(), strict=True)
                typed = [_spelled(v) if gap or type(v) is str else None for v, gap in pairs]
                found[name] = pa.array(typed, pa.string())
        return found

    yield frame, texts


def _chosen_sheet(request: Request) -> tuple[str, list[list[Any]]]:
    book = Workbook(request.path)
    grid, shown = cache(book.grid), book.shown
    tables = [name for name in shown if request.sheet is None and _has_numbers(grid(name))]

    def is_table(name: str) -> bool:
        return name in tables if tables else name in shown and bool(grid(name))

    name = choose_part(request.sheet, book.names, is_table, "sheet")
    return name, grid(name)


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


def _column(values: Sequence[Any], request: Request) -> Column:
    """Numbers alone, or dates alone, as they are. Other cells are read as a text file's are."""
    present = [None if value == "" or isinstance(value, ErrorCell) else value for value in values]
    if set(map(type, present)) <= {float, int, type(None)} and any(map(_spelled, values)):
        x = without_codes(whole_if_possible(pd.Series(present, dtype="float64")), request.na)
        return Ready.of_numbers(x.array, sum(x.dropna().tolist()), x.count())
    dates = [None if value in ("NA", "#N/A") else value for value in present]
    if any(dates) and all(isinstance(value, date | None) for value in dates):
        no_numbers = Evidence(filled=True, logical=False, marks=frozenset())
        return Ready(pd.Series(dates, dtype="datetime64[us]").array, no_numbers)
    # A text cell is a label, even "NA". Only the spreadsheet's own errors are missing.
    strings = [None if _is_error(value) else _spelled(value) for value in values]
    return Cells(pa.chunked_array([strings], pa.string()), request.na)

"""The cells of a review sheet, as a spreadsheet program or a person saved them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from python_calamine import CalamineError

from oddpoint.errors import OddpointError
from oddpoint.files.delimited import as_text, encoding_of
from oddpoint.files.records import as_row, split_records
from oddpoint.files.request import Request, Unreadable
from oddpoint.files.workbooks import Workbook
from oddpoint.tables import numbers as spelling
from oddpoint.tables.frames import folded

KEY = "key"
#: The columns that a reviewer fills in.
ANSWERS = ("verdict", "reason", "column", "old", "new", "reviewer")

Line = dict[str, Any]


def read_lines(path: Path) -> dict[int, Line]:
    """Each row below the headings, by its number in the sheet, as cells by folded heading."""
    try:
        found = [lines for grid in _grids(path) if (lines := _lines(grid)) is not None]
    except (OSError, CalamineError, Unreadable) as error:
        cause = getattr(error, "strerror", None) or error
        raise OddpointError(
            f"Cannot read the sheet {path}: {str(cause).rstrip('.')}. Check the file."
        ) from None
    if len(found) > 1:
        raise OddpointError(f"{path} has several worksheets of verdicts; keep one.")
    if not found:
        raise OddpointError(
            f"{path} is not a review sheet: no row has the headings 'key', 'verdict' and "
            "'reason'. Restore them, or write a new sheet."
        )
    return found[0]


def is_filled(line: Line) -> bool:
    """Whether a reviewer has written anything in a row."""
    return any(line.get(name, "") != "" for name in ANSWERS)


def _grids(path: Path) -> list[list[list[Any]]]:
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        book = Workbook(path)
        return list(map(book.grid, book.names))
    with path.open("rb") as file:
        text = as_text(file, encoding_of(Request(path))).read()
    grids = ((as_row(*record) for record in split_records(text, sep)) for sep in ",;\t")
    return [[list(map(spelling.unguarded, row.cells)) for row in grid] for grid in grids]


def _lines(grid: list[list[Any]]) -> dict[int, Line] | None:
    rows = ([c.strip(spelling.PADDING) if isinstance(c, str) else c for c in row] for row in grid)
    for start, row in enumerate(rows, start=2):
        headings = list(map(folded, row))
        if {KEY, "verdict", "reason"} <= set(headings):
            if twice := [name for name in (KEY, *ANSWERS) if headings.count(name) > 1]:
                raise OddpointError(f"The sheet has two columns {twice[0]!r}; rename one.")
            return {
                number: dict(zip(headings, cells, strict=False))
                for number, cells in enumerate(rows, start)
            }
    return None


def value_headings(names: list[str]) -> dict[str, str]:
    """The heading for each of the table's columns, kept apart from the sheet's own."""
    taken, headings = {KEY, *ANSWERS, "row", "score", "cutoff", "why", "recorded"}, {}
    for name in names:
        heading = name
        while folded(heading) in taken:
            heading += " (data)"
        taken.add(folded(heading))
        headings[name] = heading
    return headings

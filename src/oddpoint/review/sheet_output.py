"""Writing the sheet in which a reviewer fills in verdicts."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from oddpoint.atomic import FilePath, atomic_path, check_target
from oddpoint.errors import OddpointError
from oddpoint.files import write_table
from oddpoint.files.originals import with_texts
from oddpoint.files.xlsx_output import FORMATS, MAX_CHARACTERS, for_excel
from oddpoint.review.log import VERDICTS
from oddpoint.review.matching import RowHistory
from oddpoint.review.rows import ROW_NAMES, Cell, RowFinder, as_cell, digest
from oddpoint.review.sheet_cells import ANSWERS, KEY, is_filled, read_lines, value_headings
from oddpoint.screening.result import Screening
from oddpoint.tables.blocks import WIDE
from oddpoint.tables.frames import folded

MOST_ROWS = 100_000
#: Of a wide table, the sheet shows so many columns.
_COLUMNS_OF_WIDE = 20
_WIDTHS = {"why": 55, "reason": 40, "verdict": 16, "column": 16, "recorded": 30, KEY: 32}


def write_sheet(
    result: Screening,
    rows: RowFinder,
    cases: list[RowHistory],
    id: str | None,
    path: FilePath,
    log: Path,
) -> Path:
    """See :meth:`Review.write_sheet`."""
    suffix, target = Path(path).suffix.lower(), check_target(path, [*result.input_files, log])
    if suffix not in (".xlsx", ".csv") or target == log:
        raise OddpointError(f"Cannot write the sheet {path}; give it its own .xlsx or .csv name.")
    if (flags := int(result.assessment.flagged.sum())) > MOST_ROWS:
        raise OddpointError(
            f"A sheet holds {MOST_ROWS:,} flags, and there are {flags:,}; use a stricter cutoff."
        )
    table = _table(result, rows, cases, id, is_workbook=suffix == ".xlsx")
    if target.exists() and not _is_blank(target, table):
        raise OddpointError(
            f"{path} exists and is not a blank review sheet, so it may hold someone's work. "
            "Choose another name."
        )
    if suffix == ".csv":
        write_table(table, path)
    else:
        with atomic_path(path) as draft:
            _write_workbook(table, draft)
    return Path(path)


def _is_blank(path: Path, like: pd.DataFrame) -> bool:
    try:
        lines = read_lines(path).values()
    except OddpointError:
        return False
    ours = set(map(folded, like.columns))
    return all(line.keys() <= ours and line.get(KEY) and not is_filled(line) for line in lines)


def _table(
    result: Screening,
    rows: RowFinder,
    cases: list[RowHistory],
    id: str | None,
    *,
    is_workbook: bool,
) -> pd.DataFrame:
    """A line per flag: what names the row, why it is flagged, the answers, then its values."""
    positions, done = result.ranked(), result.assessment
    values = [rows.values(position) for position in positions.tolist()]
    recorded = {case.position: case.described for case in cases}
    headings = value_headings([name for name in rows.cells if name != ROW_NAMES])
    if is_wide := len(headings) > WIDE:
        first = [*list(headings)[:_COLUMNS_OF_WIDE], id]
        headings = {name: headings[name] for name in first if name is not None}
    shown = {heading: [row[name] for row in values] for name, heading in headings.items()}
    texts = {} if is_wide else next(with_texts([result.data], streamed=False))[1]
    for name in headings.keys() & texts.keys():
        cells = zip(shown[headings[name]], texts[name].take(positions).to_pylist(), strict=True)
        # In a workbook the measurements stay numbers, so that the rows can be sorted by them.
        spell = _formatted if is_workbook and name in result.columns else _as_typed
        shown[headings[name]] = [spell(value, text) for value, text in cells]
    sheet = os.urandom(4).hex()
    columns: dict[str, Any] = {
        "row": [as_cell(label) for label in result.data.index[positions]],
        **({} if id is None else {headings[id]: shown[headings[id]]}),
        "score": [float(f"{score:.5g}") for score in done.score[positions]],
        "cutoff": [float(f"{c:.5g}") for c in done.cutoffs(result.sample, positions)],
        "why": [result.row_explanation(position).text for position in positions.tolist()],
        **{name: [None] * len(positions) for name in ANSWERS},
        "recorded": [recorded.get(position) for position in positions.tolist()],
        **shown,
        KEY: [
            f"k{digest(row)}-{rows.find(row).searchsorted(position)}-{sheet}"
            for position, row in zip(positions, values, strict=True)
        ],
    }
    return pd.DataFrame(columns, dtype=object)


def _formatted(value: Cell, text: str | None) -> Any:
    return {"value": value, "text": text}


def _as_typed(value: Cell, text: str | None) -> Any:
    """The cell as the file has it. It stays a number if that is spelled the same."""
    return value if not text or text.strip() == str(value) or text[0] == "'" else text.strip()


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("review")
        formats = {code: book.add_format({"num_format": code}) for code in FORMATS}
        sheet.set_row(0, None, book.add_format({"bold": True}))
        for j, (name, cells) in enumerate(table.items()):
            look: dict[str, Any] = {"valign": "top", "text_wrap": name in ("why", "reason")}
            if name in ANSWERS:
                look |= {"bg_color": "#FFF8E1", "border": 1, "border_color": "#D9D9D9"}
            width = _WIDTHS.get(str(name), min(max(len(str(name)) + 4, 10), 30))
            sheet.set_column(j, j, width, book.add_format(look))
            for i, (value, code) in enumerate(map(for_excel, [name, *cells])):
                if isinstance(value, str):
                    _write_text(sheet, i, j, value[:MAX_CHARACTERS])
                elif value is not None:
                    sheet.write(i, j, value, formats.get(code))
        last, verdict = max(len(table), 1), list(table.columns).index("verdict")
        choices = {"validate": "list", "source": list(VERDICTS)}
        sheet.data_validation(1, verdict, last, verdict, choices)
        sheet.autofilter(0, 0, last, table.shape[1] - 1)
        sheet.freeze_panes(1, 1)


def _write_text(sheet: Any, i: int, j: int, text: str) -> None:
    """Text is never a formula, nor what XlsxWriter takes for markup."""
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(i, j, text[0], text[1], text[2:])
    else:
        sheet.write_string(i, j, text)

"""Writing an Excel workbook. A value that Excel cannot hold exactly is written as text.

XlsxWriter makes the workbook, but takes microseconds for each cell. So the rows are spelled here,
in the SpreadsheetML of ECMA-376, and put into its sheet.
"""

import io
import math
import re
import zipfile
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from oddpoint.errors import OddpointError
from oddpoint.files.text_output import clock, spelled_lines
from oddpoint.tables.numbers import readings

MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 32_767
#: Excel shows and edits 15 digits.
_LARGEST_WHOLE = 10**15 - 1
#: Before this day, Excel's calendar is wrong or undefined.
_FIRST_DAY = (1900, 3, 1)
_DAY_ZERO = datetime(1899, 12, 30)
_DAY, _DAY_AND_TIME = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"
FORMATS = (_DAY, _DAY_AND_TIME, *(f"0.{'0' * decimals}" for decimals in range(1, 16)))
#: A number as it is mostly typed. With a last zero, it needs a format to show its decimals.
_USUAL = r"^-?(?:0|[1-9][0-9]*)(?:[.,](?:[0-9]*[1-9]|[0-9]{0,14}0))?$"
#: What XML cannot hold is written as _x001B_, so text of that shape has its own _ written so.
_UNSAFE = re.compile("[\0-\b\v-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SHEET = "xl/worksheets/sheet1.xml"


def write(tables: Iterable[pa.Table], path: Path) -> None:
    """One sheet, with its header frozen."""
    table = _within_limits(tables)
    parts = _empty_workbook(table.schema)
    above, samples, below = re.split("</?sheetData>", parts.pop(_SHEET).decode())
    styles = dict(zip(FORMATS, re.findall(r' s="\d+"', samples), strict=True))
    corner = xl_rowcol_to_cell(table.num_rows, table.num_columns - 1)
    above = re.sub('(?<=<dimension ref=")[^"]*', f"A1:{corner}", above)
    header = pa.table([[name] for name in table.column_names], table.column_names)

    def rows(batch: pa.RecordBatch) -> pa.Array:
        numbers, *columns = batch.columns
        cells = [_cells(column, styles) for column in columns]
        is_empty = np.all([cell.is_null() for cell in cells], axis=0)  # It would be skipped.
        numbers, gap = numbers.cast(pa.string()), _cell("#N/A", styles)
        for j, cell in enumerate(cells):
            cell = pc.if_else(is_empty, gap, cell) if is_empty.any() else cell
            cells[j] = pc.binary_join_element_wise(f'<c r="{xl_col_to_name(j)}', numbers, cell, "")
        return pc.binary_join_element_wise(
            '<row r="', numbers, '">', *cells, "</row>", "", null_handling="replace"
        )

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
        is_large = 8 * table.nbytes + 100 * table.num_rows * table.num_columns > 2**31
        with archive.open(_SHEET, "w", force_zip64=is_large) as sheet:
            sheet.write(f"{above}<sheetData>".encode())
            for first, part in ((1, header), (2, table)):
                numbered = part.add_column(0, "", [np.arange(first, first + part.num_rows)])
                sheet.writelines(spelled_lines(numbered, rows))
            sheet.write(f"</sheetData>{below}".encode())


def _empty_workbook(schema: pa.Schema) -> dict[str, bytes]:
    """The parts of a workbook whose sheet has only a blank cell in each of `FORMATS`."""
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("data")
        sheet.freeze_panes(1, 0)
        for j, field in enumerate(schema):
            kind = field.type[0].type if pa.types.is_struct(field.type) else field.type
            least = 19 if pa.types.is_temporal(kind) else 10
            sheet.set_column(j, j, min(40, max(least, len(field.name) + 2)))
        for i, code in enumerate(FORMATS):
            sheet.write_blank(i, 0, None, book.add_format({"num_format": code}))
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _cells(column: pa.Array, styles: dict[str, str]) -> pa.Array:
    """`_cell` for a column. Arrow spells the usual numbers, which are most cells."""
    values, text = column.flatten() if pa.types.is_struct(column.type) else (column, None)
    if not (pa.types.is_integer(values.type) or pa.types.is_floating(values.type)):
        return _distinct_cells(column, styles)
    numbers = values.cast(pa.float64(), safe=False)
    digits = (values if pa.types.is_integer(values.type) else numbers).cast(pa.string())
    is_other = ~(np.abs(numbers.to_numpy(zero_copy_only=False)) <= _LARGEST_WHOLE)
    decimals = np.zeros(len(values), dtype=np.int8)
    if text is not None:
        rows = np.flatnonzero(pc.fill_null(pc.not_equal(text, digits), False))
        typed = text.take(rows)
        is_other[rows] |= ~np.asarray(pc.match_substring_regex(typed, _USUAL))
        mark = np.maximum(pc.find_substring(typed, "."), pc.find_substring(typed, ","))
        is_padded = np.asarray(pc.ends_with(typed, "0")) & (mark >= 0) & ~is_other[rows]
        decimals[rows] = is_padded * (np.asarray(pc.binary_length(typed)) - mark - 1)
    starts = pa.array([f'"{styles.get("0." + "0" * count, "")}><v>' for count in range(16)])
    start = starts.take(decimals) if decimals.any() else starts[0]
    cells = pc.binary_join_element_wise(start, digits, "</v></c>", "")
    if not is_other.any():
        return cells
    return pc.replace_with_mask(cells, is_other, _distinct_cells(column.filter(is_other), styles))


def _distinct_cells(column: pa.Array, styles: dict[str, str]) -> pa.Array:
    """`_cell` for a column, once for each distinct value: labels, days and gaps repeat."""
    keys = np.zeros(len(column), dtype=np.int64)
    for part in column.flatten() if pa.types.is_struct(column.type) else [column]:
        part = part.cast(pa.float64()) if pa.types.is_floating(part.type) else part
        codes = (part if pa.types.is_dictionary(part.type) else part.dictionary_encode()).indices
        keys = (keys << 31) + pc.fill_null(codes.cast(pa.int64()), -1).to_numpy() + 1
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    cells = [_cell(value, styles) for value in column.take(first).to_pylist()]
    return pa.array(cells, pa.string()).take(inverse)


def _cell(value: Any, styles: dict[str, str]) -> str | None:
    """A cell's XML, from the quote that closes its address."""
    value, code = for_excel(value)
    if value is None:
        return None
    if isinstance(value, bool):
        return f'" t="b"><v>{value:d}</v></c>'
    if isinstance(value, float):
        return f'"{styles.get(code, "")}><v>{value!r}</v></c>'
    if len(value) > MAX_CHARACTERS:
        raise OddpointError(
            f"The cell that starts with {value[:20]!r} has {len(value):,} characters, and an xlsx "
            f"cell holds {MAX_CHARACTERS:,}. Write CSV or Parquet instead."
        )
    text = _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(value, quote=False))
    return f'" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


def _within_limits(tables: Iterable[pa.Table]) -> pa.Table:
    held, rows = [], 0
    for table in tables:
        held.append(table)
        rows += table.num_rows
        if rows > MAX_ROWS or table.num_columns > MAX_COLUMNS:
            raise OddpointError(
                f"An xlsx sheet holds at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. "
                "Write CSV or Parquet instead."
            )
    return pa.concat_tables(held, promote_options="permissive")


def _as_typed(value: Any, text: str | None) -> tuple[Any, str]:
    """What a cell holds, and its format: 1.10 is a number that shows two decimals.

    Text that only happens to read as a number, such as 1E5, stays text.
    """
    if not (text := (text or "").strip()):
        return value, ""
    if value is None and len(meanings := set(readings(text).values())) == 1:
        value = float(meanings.pop())
    if value is None or re.fullmatch(r"0[0-9]+|[0-9]+[eE][0-9]+", text):
        return text, ""
    zeros = re.fullmatch(r"-?[0-9]+[.,]([0-9]{0,14}0)", text)
    return value, f"0.{'0' * len(zeros[1])}" if zeros else ""


def for_excel(value: Any) -> tuple[bool | float | str | None, str]:
    """A value as a cell holds it, and which of `FORMATS` shows it, if it needs one.

    A dict holds a `value` and the `text` that it was typed as.
    """
    value, code = _as_typed(**value) if isinstance(value, dict) else (value, "")
    if value is None or isinstance(value, bool | str):
        return value, ""
    if _is_exact_number(value):
        return float(value), code
    if _is_exact_date(value):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        elapsed = datetime.combine(moment.date(), moment.time()) - _DAY_ZERO
        return elapsed / timedelta(days=1), _DAY if moment.time() == time() else _DAY_AND_TIME
    if isinstance(value, timedelta):
        return clock(value), ""
    return str(value).title() if isinstance(value, float) else str(value), ""


def _is_exact_number(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, Decimal):
        return Decimal(repr(float(value))) == value
    return isinstance(value, int) and abs(value) <= _LARGEST_WHOLE


def _is_exact_date(value: object) -> bool:
    """Excel has no time zones, and resolves milliseconds."""
    if isinstance(value, datetime) and (
        value.tzinfo or value.microsecond % 1000 or getattr(value, "nanosecond", 0)
    ):
        return False
    return isinstance(value, date) and (value.year, value.month, value.day) >= _FIRST_DAY

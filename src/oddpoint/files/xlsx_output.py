"""Writing an Excel workbook. A value that Excel cannot hold exactly is written as text."""

import math
from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import xlsxwriter

from oddpoint.errors import OddpointError
from oddpoint.files.request import MAX_COLUMNS

MAX_ROWS = 1_048_575
MAX_CHARACTERS = 32_767
#: Excel shows and edits 15 digits.
_LARGEST_WHOLE = 10**15 - 1
#: Before this day, Excel's calendar is wrong or undefined.
_FIRST_DAY = (1900, 3, 1)


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and a double may need 17."""

    def __format__(self, _specification: str) -> str:
        return float.__repr__(self).upper()


def write(tables: Iterable[pa.Table], path: Path) -> None:
    """One sheet, with its header frozen."""
    table = _within_limits(tables)
    with TemporaryDirectory() as scratch, path.open("wb") as file:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(file, options)
        sheet = book.add_worksheet("data")
        formats: dict[type, Any] = {
            date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        sheet.freeze_panes(1, 0)
        for j, field in enumerate(table.schema):
            least = 19 if pa.types.is_temporal(field.type) else 10
            sheet.set_column(j, j, min(40, max(least, len(field.name) + 2)))
            write_cell(sheet, 0, j, field.name, formats)
        i = 0
        for batch in table.to_batches(10_000):
            for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                i += 1
                if all(value is None for value in values):  # An empty row would be skipped.
                    values = ("#N/A",) * len(values)
                for j, value in enumerate(values):
                    if value is not None:
                        write_cell(sheet, i, j, value, formats)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(str(error)) from error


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


def write_cell(sheet: Any, i: int, j: int, value: Any, formats: dict[type, Any]) -> None:
    """Write a value as its own type, and text never as a formula."""
    if isinstance(value, bool):
        sheet.write_boolean(i, j, value)
    elif _is_exact_number(value):
        sheet.write_number(i, j, _Exact(value))
    elif _is_exact_date(value):
        timed = isinstance(value, datetime) and value.time() != datetime.min.time()
        sheet.write_datetime(i, j, value, formats[datetime if timed else date])
    else:
        text = str(value).title() if isinstance(value, float) else str(value)
        if len(text) > MAX_CHARACTERS:
            raise OddpointError(
                f"Row {i}, column {j + 1} has {len(text):,} characters, and an xlsx cell holds "
                f"{MAX_CHARACTERS:,}. Write CSV or Parquet instead."
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes this for markup.
            sheet.write_rich_string(i, j, text[0], text[1], text[2:])
        else:
            sheet.write_string(i, j, text)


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

"""Writing an Excel workbook. A value that Excel cannot hold exactly is written as text."""

import math
import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import xlsxwriter

from oddpoint.errors import OddpointError
from oddpoint.files.request import MAX_COLUMNS
from oddpoint.files.text_output import clock
from oddpoint.tables.numbers import readings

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
        formats = number_formats(book)
        sheet.freeze_panes(1, 0)
        for j, field in enumerate(table.schema):
            kind = field.type[0].type if pa.types.is_struct(field.type) else field.type
            least = 19 if pa.types.is_temporal(kind) else 10
            sheet.set_column(j, j, min(40, max(least, len(field.name) + 2)))
            write_cell(sheet, 0, j, field.name, formats)
        i = 0
        for batch in table.to_batches(10_000):
            for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                i += 1
                if all(value is None for value in values):  # An empty row would be skipped.
                    values = ("#N/A",) * len(values)
                for j, value in enumerate(values):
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


def number_formats(book: Any) -> Callable[[str], Any]:
    """The workbook's format for a code such as "0.00", made once."""
    return cache(lambda code: book.add_format({"num_format": code}))


def _as_typed(value: Any, text: str | None) -> tuple[Any, str | None]:
    """What a cell holds, and its format: 1.10 is a number that shows two decimals.

    Text that only happens to read as a number, such as 1E5, stays text.
    """
    if not (text := (text or "").strip()):
        return value, None
    if value is None and len(meanings := set(readings(text).values())) == 1:
        value = float(meanings.pop())
    if value is None or re.fullmatch(r"0[0-9]+|[0-9]+[eE][0-9]+", text):
        return text, None
    zeros = _is_exact_number(value) and re.fullmatch(r"-?[0-9]+[.,]([0-9]{0,14}0)", text)
    return value, f"0.{'0' * len(zeros[1])}" if zeros else None


def write_cell(sheet: Any, i: int, j: int, value: Any, formats: Callable[[str], Any]) -> None:
    """Write a value as its own type, and text never as a formula.

    A dict holds a `value` and the `text` that it was typed as.
    """
    value, code = _as_typed(**value) if isinstance(value, dict) else (value, None)
    if value is None:
        return
    if isinstance(value, bool):
        sheet.write_boolean(i, j, value)
    elif _is_exact_number(value):
        sheet.write_number(i, j, _Exact(value), code and formats(code))
    elif _is_exact_date(value):
        timed = isinstance(value, datetime) and value.time() != datetime.min.time()
        sheet.write_datetime(i, j, value, formats("yyyy-mm-dd" + " hh:mm:ss" * timed))
    else:
        value = clock(value) if isinstance(value, timedelta) else value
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

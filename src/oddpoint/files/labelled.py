"""Reading SPSS and Stata files, with their missing codes, value labels, dates and times."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from oddpoint.files.columns import assemble
from oddpoint.files.request import Parts, Request, Texts, Unreadable, check_size, check_width
from oddpoint.files.typed import text_of_gaps, with_labels, without_na
from oddpoint.tables.values import whole_if_possible

_STATA_ORIGIN, _SPSS_ORIGIN = np.datetime64("1960-01-01", "us"), np.datetime64("1582-10-14", "us")
#: A display format, the microseconds in its unit, and its origin, which a duration lacks.
_TIME_FORMATS = (
    (r"%-?t?d", 86_400e6, _STATA_ORIGIN),
    (r"%-?t[cC]", 1e3, _STATA_ORIGIN),
    (r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR", 1e6, _SPSS_ORIGIN),
    (r"[DM]?TIME", 1e6, None),
)
#: iconv, which decodes these files, mostly has a hyphen where Python's name has an underscore.
_ICONV_NAMES = {"mac-roman": "macintosh", "utf-8-sig": "utf-8", "shift_jis": "shift_jis"}


def read(request: Request) -> Parts:
    """The table, with labelled values as their codes, and declared missing codes as missing."""
    check_size(request.path.stat().st_size)
    _, about = _load(request, metadataonly=True)
    check_width(about.number_columns)
    check_size((about.number_rows or 0) * sum(about.variable_storage_width.values()))
    stored, about = _load(request, disable_datetime_conversion=True)
    columns = {}
    for name, values in without_na(stored, request).items():
        if about.readstat_variable_types[name] == "string":
            columns[str(name)] = values.mask(values == "").array
        else:
            shown_as = about.original_variable_types[name] or ""
            columns[str(name)] = _numbers_or_times(values.astype("float64"), shown_as)
    frame = with_labels(assemble(columns, len(stored)), about.variable_value_labels, request)
    frame.attrs["source"] = {"encoding": about.file_encoding}
    yield frame, lambda: _missing_codes(frame, request)


def _missing_codes(frame: pd.DataFrame, request: Request) -> Texts:
    stored, about = _load(request, disable_datetime_conversion=True, user_missing=True)
    for name, letters in about.missing_user_values.items():  # Stata's .a comes as "a".
        stored[name] = stored[name].astype("string").replace({a: f".{a}" for a in letters})
    return text_of_gaps(frame, stored)


def _load(request: Request, **options: bool) -> Any:
    load = pyreadstat.read_dta if request.path.suffix.lower() == ".dta" else pyreadstat.read_sav
    name = request.encoding
    encoding = name and _ICONV_NAMES.get(name, name.replace("_", "-"))
    try:
        return load(str(request.path), encoding=encoding, **options)
    except pyreadstat.ReadstatError as error:
        if not re.search("encoding|character set", str(error)):
            raise
        tried = "the encoding that it declares" if name is None else repr(name)
        raise Unreadable(
            f"its text cannot be decoded as {tried}. Name the file's `encoding`, such as "
            "'cp1252', 'utf-8' or 'euc-kr'."
        ) from None


def _numbers_or_times(values: "pd.Series[Any]", shown_as: str) -> Any:
    """Both programs store a date or a time as a number, and tell it only by its format."""
    for pattern, unit, origin in _TIME_FORMATS:
        if re.match(pattern, shown_as):
            whole, part = np.divmod(values.to_numpy(), 1)
            # Microseconds since 1582 are too many for a double to hold exactly.
            elapsed = whole.astype("timedelta64[us]") * int(unit)
            elapsed += np.round(part * unit).astype("timedelta64[us]")
            return elapsed if origin is None else origin + elapsed
    return whole_if_possible(values).array

"""A column that puts rows in order: numbers, dates and times, or those as text."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, cast

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.tables.numbers import parse_numbers
from oddpoint.tables.vectors import Numbers, as_vector
from oddpoint.wording import quoted

_CLOCK = r"\d{1,3}:[0-5]\d(:[0-5]\d(\.\d+)?)?"
_DATES = [("%Y", "%m", "%d")] + [
    (*start, year) for start in (("%d", "%m"), ("%m", "%d"), ("%d", "%b")) for year in ("%Y", "%y")
]
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_HALF_DAY = r"(?i)(0?[1-9]|1[0-2]):[0-5]\d(:[0-5]\d)? ?[AP]M"
_OFFSET = r":[\d.]+ ?[-+Z]"
_DAY = r"\d{1,4}([-/. ])(\d\d?|[A-Za-z]{3})\1\d{1,4}"
#: Rows follow a column of times if this share of them come next in time after the row before.
_RISING = 0.9
_ISO = "as in 2024-03-01 14:30"


def as_times(cells: pd.Series[Any], decimal: str | None = None) -> pd.Series[Any]:
    """The column as numbers, times or durations. Text is never sorted as text."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        is_ranked = cells.dtype.ordered and cells.dtype.categories.dtype.kind not in "iufmM"
        cells = cells.cat.codes.where(cells.notna()) if is_ranked else cells.astype(object)
    if isinstance(cells.dtype, pd.PeriodDtype):
        return pd.Series(cells.dt.to_timestamp())
    if cells.dtype.kind in "biuf":
        return cells.astype(float).replace([np.inf, -np.inf], np.nan)
    if cells.dtype.kind in "mM":
        return cells
    if not ((numbers := parse_numbers(cells, decimal)).faulty | numbers.censored).any():
        return as_times(pd.Series(numbers.values, cells.index))
    text = cells.astype("string").str.strip().mask(np.isnan(numbers.values) & ~numbers.faulty)
    if text.dropna().str.fullmatch(_CLOCK).all():
        return pd.to_timedelta(text.str.replace(r"^(\d+:\d+)$", r"\1:00", regex=True))
    if text.dropna().str.fullmatch(_HALF_DAY).all():
        times = pd.to_datetime("2000-01-01 " + text, format="mixed")
        return times - times.dt.normalize()
    return _dates(text)


def combined(table: pd.DataFrame) -> pd.Series[Any]:
    """The one column from :func:`as_times`, or the sum of a date and a time of day."""
    columns = [cells for _, cells in table.items()] or [pd.Series(dtype=float)]
    if len(columns) > 1 and sorted(cells.dtype.kind for cells in columns) != ["M", "m"]:
        raise OddpointError(
            f"{quoted(table)} are not a date and a time of day; make them one column of times, "
            f"{_ISO}."
        )
    return sum(columns[1:], columns[0])


def seconds(table: pd.DataFrame) -> Floats:
    """Those times as numbers."""
    return cast("Numbers", as_vector(combined(table))).values


def running_times(
    table: Mapping[Hashable, pd.Series[Any]], labels: Sequence[Hashable]
) -> tuple[str, ...] | None:
    """The first date, time of day or pair of the two that the rows follow, if there is one.

    They may do so within the series that some of the columns ``labels`` tell apart.
    """
    found: dict[str, pd.Series[Any]] = {}
    for name, cells in table.items():
        if isinstance(name, str) and cells.dtype.kind in "OUM" and len(given := cells.dropna()):
            with suppress(OddpointError):
                if re.match(f"{_DAY}|{_CLOCK}", str(given.iloc[0]).strip()):
                    times = as_times(cells).reset_index(drop=True).rename(name)
                    found.setdefault(times.dtype.kind, times)
    codes = [pd.factorize(table[name])[0] for name in labels if name in table]
    for kinds in ("M", "Mm", "m"):
        if set(kinds) <= set(found):
            columns = pd.concat([found[kind] for kind in kinds], axis=1)
            times = pd.Series(seconds(columns))
            series = [np.zeros(len(times)), *(c for c in codes if 3 * c.max() < len(times))]
            steps = times.groupby(series).rank().groupby(series).diff().dropna()
            # Without a date, a clock that passes midnight would put the rows out of order.
            if (steps == 1).mean() >= (_RISING if "M" in kinds else 1):
                return tuple(map(str, columns))
    return None


def _dates(text: pd.Series[Any]) -> pd.Series[Any]:
    """Dates in the one format that fits every cell. Those with an offset are taken to UTC."""
    example = text.dropna().iloc[0]
    readings = [
        pd.to_datetime(text, format=form, errors="coerce", utc=True) for form in _formats(example)
    ]
    whole = [times for times in readings if times.count() == text.count()]
    if not whole:
        unread = text[text.notna() & max(readings, key=pd.Series.count).isna()]
        raise OddpointError(
            f"Column {quoted([text.name])} cannot put the rows in order: row {unread.index[0]} "
            f"holds {unread.iloc[0][:40]!r}. Give numbers, or times in one format, {_ISO}."
        )
    if not all(times.dropna().diff().equals(whole[0].dropna().diff()) for times in whole):
        raise OddpointError(
            f"The dates in {quoted([text.name])}, such as {example!r}, can be read "
            f"with the day or the month first. Write the year first, {_ISO}."
        )
    return whole[0] if re.search(_OFFSET, example) else whole[0].dt.tz_localize(None)


def _formats(example: str) -> list[str]:
    """The formats that read this date. One with dots never has its month first."""
    if re.match(r"\d{4}-\d\d?-", example):
        return ["ISO8601"]
    forms = [
        mark.join(parts) + clock
        for mark in "/.- "
        for parts in _DATES
        for clock in _CLOCKS
        if mark in example and (mark, parts[0]) != (".", "%m")
    ]
    return [form for form in forms if _reads(form, example)] or ["ISO8601"]


def _reads(form: str, example: str) -> bool:
    try:
        datetime.strptime(example, form)
    except ValueError:
        return False
    return True

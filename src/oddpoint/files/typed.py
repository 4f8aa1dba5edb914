"""What the formats that store their own column types have in common."""

from contextlib import suppress
from typing import Any

import pandas as pd

from oddpoint.files.request import Request


def without_codes(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """The frame with the caller's `na` values made missing."""
    if not request.na:
        return frame
    numbers: list[Any] = []
    for code in request.na:
        with suppress(ValueError):
            numbers.append(float(code))
    for name, column in frame.items():
        kind = column.dtype.kind
        if kind in "iu":  # In every batch alike, whether or not it holds a code.
            column = column.convert_dtypes()
        if kind in "iufO":
            frame[name] = column.mask(column.isin(request.na if kind == "O" else numbers))
    return frame


def whole_if_possible(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Doubles as integers if all are whole, for formats that store every number as a double."""
    present = values.dropna()
    if present.empty or not (present.abs() < 2**53).all() or (present % 1 != 0).any():
        return values
    return values.astype("Int64") if len(present) < len(values) else values.astype("int64")

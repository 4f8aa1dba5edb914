"""What the formats that store their own column types have in common."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa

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


def text_of_gaps(frame: pd.DataFrame, stored: pd.DataFrame) -> dict[str, pa.Array]:
    """The codes that the file has where `frame` has missing values."""
    texts = {}
    for name, values in frame.items():
        if values.hasnans:
            codes = stored[name].astype("string").where(values.isna().to_numpy())
            codes = codes.str.replace(r"^(-?[0-9]+)\.0$", r"\1", regex=True)
            texts[str(name)] = pa.array(codes, pa.string(), from_pandas=True)
    return texts


def with_labels(
    frame: pd.DataFrame, labels: Mapping[str, Mapping[Any, str]], request: Request
) -> pd.DataFrame:
    """The frame with value labels in ``attrs["labels"]``, or in place of the codes for `text`."""
    kept = {}
    for name, given in labels.items():
        if name not in frame or frame[name].dtype.kind not in "iufO":
            continue
        is_text = frame[name].dtype.kind == "O"
        # Stata also labels its missing values .a to .z, which are no codes of a numeric column.
        known = {
            code if is_text else float(code): label
            for code, label in given.items()
            if isinstance(code, str) == is_text and not pd.isna(code)
        }
        if known and request.is_label(name):
            frame[name] = _labelled(frame[name], known)
        elif known:
            kept[name] = known
    if kept:
        frame.attrs["labels"] = kept
    return frame


def _labelled(values: "pd.Series[Any]", labels: Mapping[Any, str]) -> "pd.Categorical[Any]":
    places, codes = pd.factorize(values, sort=True)
    names = [labels.get(code, str(code)) for code in codes]
    if len(set(names)) < len(names):  # Two codes with one label are still two groups.
        names = [f"{name} ({code})" for name, code in zip(names, codes, strict=True)]
    return pd.Categorical.from_codes(places, pd.Index(names))


def whole_if_possible(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Doubles as integers if all are whole, for formats that store every number as a double."""
    present = values.dropna()
    if present.empty or not (present.abs() < 2**53).all() or (present % 1 != 0).any():
        return values
    return values.astype("Int64") if len(present) < len(values) else values.astype("int64")

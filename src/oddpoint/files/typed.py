"""What the formats that store their own column types have in common."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from oddpoint.files.request import Request, Texts
from oddpoint.tables.groups import labelled
from oddpoint.tables.values import without_codes


def without_na(stored: pd.DataFrame, request: Request) -> pd.DataFrame:
    """The table with the caller's `na` values made missing."""
    frame = stored.copy(deep=False)
    for name, column in stored.items() if request.na else ():
        if column.dtype.kind in "iu":  # In every batch alike, whether or not it holds a code.
            column = column.convert_dtypes()
        if column.dtype.kind in "iufO":
            frame[name] = without_codes(column, request.na)
    return frame


def text_of_gaps(frame: pd.DataFrame, stored: pd.DataFrame) -> Texts:
    """The codes that the file has where `frame` has missing values."""
    texts = {}
    for name, values in frame.items():
        if values.hasnans:
            is_code = values.isna().to_numpy() & stored[name].notna().to_numpy()
            codes = stored[name][is_code].astype("string")
            codes = codes.str.replace(r"^(-?[0-9]+)\.0$", r"\1", regex=True)
            places = pa.array(is_code.cumsum() - 1, mask=~is_code)
            texts[str(name)] = pa.array(codes, pa.string(), from_pandas=True).take(places)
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
            places, codes = pd.factorize(frame[name], sort=True)
            frame[name] = pd.Categorical.from_codes(
                places, labelled(pd.Index(codes.tolist()), known)
            )
        elif known:
            kept[name] = known
    if kept:
        frame.attrs["labels"] = kept
    return frame

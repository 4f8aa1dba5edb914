"""Reading SPSS and Stata files, with their missing codes and value labels."""

from typing import Any

import pandas as pd
import pyreadstat

from oddpoint.files.columns import assemble
from oddpoint.files.request import Request, check_size, check_width
from oddpoint.files.typed import whole_if_possible, without_codes


def read(request: Request) -> pd.DataFrame:
    """The table, with declared missing codes as missing and nominal codes as their labels."""
    load = pyreadstat.read_dta if request.path.suffix.lower() == ".dta" else pyreadstat.read_sav
    check_size(request.path.stat().st_size)
    _, about = load(str(request.path), encoding=request.encoding, metadataonly=True)
    check_width(about.number_columns)
    check_size((about.number_rows or 0) * sum(about.variable_storage_width.values()))
    stored, about = load(str(request.path), encoding=request.encoding)
    columns = {}
    for name, values in without_codes(stored, request).items():
        labels = about.variable_value_labels.get(name, {})
        if about.readstat_variable_types[name] == "string":
            values = values.mask(values == "")
        elif pd.api.types.infer_dtype(values) in ("floating", "integer", "empty"):
            values = whole_if_possible(values.astype("float64"))
        codes = sorted(values.dropna().unique()) if labels else []
        if codes and (
            request.is_label(name) or _is_nominal(codes, labels, about.variable_measure[name])
        ):
            values = _labelled(values, codes, labels)
        columns[str(name)] = values.array
    frame = assemble(columns, len(stored))
    frame.attrs["source"] = {"encoding": about.file_encoding}
    return frame


def _is_nominal(codes: list[Any], labels: dict[Any, str], measure: str) -> bool:
    """Whether the codes only stand for names: all have one, and no order or scale is declared."""
    return measure not in ("scale", "ordinal") and all(code in labels for code in codes)


def _labelled(
    values: "pd.Series[Any]", codes: list[Any], labels: dict[Any, str]
) -> "pd.Series[Any]":
    names = [labels.get(code, str(code)) for code in codes]
    if len(set(names)) < len(names):  # Two codes with one label are still two groups.
        names = [f"{name} ({code})" for name, code in zip(names, codes, strict=True)]
    return pd.Series(
        pd.Categorical.from_codes(pd.Index(codes).get_indexer(pd.Index(values)), pd.Index(names))
    )

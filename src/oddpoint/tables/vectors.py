"""A table's columns as the vectors that R would see: numbers, logicals, text and factors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.tables.factors import Factor, number_label, text_factor

_NUMBER_KINDS: dict[str, Literal["double", "integer", "logical"]] = {
    "boolean": "logical",
    "integer": "integer",
    **dict.fromkeys(("floating", "mixed-integer-float", "decimal", "empty"), "double"),
}


@dataclass(frozen=True, eq=False)
class Numbers:
    """A vector with NaN for NA, or a matrix whose columns have ``names``.

    A logical is 0 or 1. A date counts days from 1970 and a time seconds, shown in ``zone``.
    """

    values: Floats
    kind: Literal["double", "integer", "logical", "date", "time"] = "double"
    names: tuple[str, ...] = ()
    zone: Any = None


Vector: TypeAlias = Numbers | Factor


def as_vector(column: pd.Series[Any]) -> Vector:
    """A column as R would hold it. Categories keep their declared order."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = tuple(map(_label, column.dtype.categories))
        codes = np.asarray(column.cat.codes, np.int64)
        return Factor(codes, labels, bool(column.dtype.ordered)).with_levels(labels)
    held = pd.api.types.infer_dtype(column)
    if held in _NUMBER_KINDS:
        if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
            return Numbers(column.to_numpy(np.float64), _NUMBER_KINDS[held])
        return Numbers(column.to_numpy(np.float64, na_value=np.nan), _NUMBER_KINDS[held])
    if held in ("date", "datetime", "datetime64"):
        seconds = _seconds(pd.to_datetime(column, utc=True) - pd.Timestamp("1970-01-01", tz="UTC"))
        if held == "date":
            return Numbers(seconds / 86400, "date")
        return Numbers(seconds, "time", zone=getattr(column.dtype, "tz", None))
    if held in ("timedelta", "timedelta64"):
        return Numbers(_seconds(pd.to_timedelta(column)))
    places, distinct = pd.factorize(column)
    return text_factor(places.astype(np.int64), [_label(value) for value in distinct])


def as_factor(vector: Vector) -> Factor:
    """R's ``as.factor``. Numbers that agree to 15 digits are one level."""
    if isinstance(vector, Factor):
        return Factor(vector.codes, vector.levels, vector.ordered)
    codes, distinct = pd.factorize(vector.values, sort=True)
    if vector.kind in ("date", "time"):
        times = pd.to_datetime(distinct, unit="D" if vector.kind == "date" else "s", utc=True)
        shown = times.tz_convert(vector.zone).tz_localize(None)
        labels = tuple(str(time).removesuffix(" 00:00:00") for time in shown)
    else:
        held = {"logical": bool, "integer": int, "double": float}[vector.kind]
        labels = tuple(_label(held(value)) for value in distinct)
    return Factor(codes.astype(np.int64), labels).with_levels(labels)


def is_missing(vector: Vector) -> Bools:
    """R's ``is.na``; for a matrix, in any column."""
    if isinstance(vector, Factor):
        return vector.codes < 0
    missing: Bools = np.isnan(vector.values)
    return np.asarray(missing.any(axis=1)) if vector.names else missing


def logical(truth: Any, missing: Any = False) -> Numbers:
    """TRUE and FALSE, with NA where ``missing``."""
    return Numbers(np.where(missing, np.nan, truth), "logical")


def _seconds(durations: pd.Series[Any]) -> Floats:
    return np.asarray(durations.dt.total_seconds().to_numpy(np.float64, na_value=np.nan))


def _label(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    return number_label(value) if isinstance(value, float) else str(value)

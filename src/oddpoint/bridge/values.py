"""R values as JSON: the one form in which they travel to R, back from it, and into recordings.

Numbers are base64 of their little-endian bytes, so no decimal is ever parsed. Integers and
logicals are 32 bits wide with R's NA code. ``r_reference/values.R`` is the other end.
"""

from __future__ import annotations

import base64
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

Encoded: TypeAlias = dict[str, Any]

_NA_INTEGER = -(2**31)
_LAYOUTS = {"double": "<f8", "integer": "<i4", "logical": "<i4"}


def encode(value: Any) -> Encoded:
    """A Python value for R. NaN arrives as NaN; a missing cell of a nullable type as NA."""
    if value is None:
        return {"type": "NULL"}
    if isinstance(value, pd.DataFrame | Mapping):
        return {
            "type": "data.frame" if isinstance(value, pd.DataFrame) else "list",
            "names": [str(name) for name in value],
            "data": [encode(item) for _, item in value.items()],
        }
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        factor = pd.Categorical(value)
        codes = np.where(factor.codes < 0, _NA_INTEGER, factor.codes.astype(int) + 1)
        return _numbers("integer", codes) | {"levels": [str(level) for level in factor.categories]}
    dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype
    cells = np.asarray(value, dtype=object if dtype.kind not in "f" else float)
    if dtype.kind == "f":
        return _numbers("double", cells)
    missing = pd.isna(cells)
    if dtype.kind in "biu":
        kind = "logical" if dtype.kind == "b" else "integer"
        return _numbers(kind, np.where(missing, _NA_INTEGER, cells))
    pairs = zip(cells.ravel(), np.ravel(missing), strict=True)
    return {"type": "character", "data": [None if gap else str(cell) for cell, gap in pairs]}


def decode(value: Encoded) -> Any:
    """An R value for Python. A vector of length one stays a vector."""
    kind = value["type"]
    if kind == "NULL":
        return None
    if kind in ("list", "data.frame"):
        items = [decode(item) for item in value["data"]]
        if "names" not in value:
            return items
        named = dict(zip(value["names"], items, strict=True))
        return pd.DataFrame(named) if kind == "data.frame" else named
    if kind == "character":
        return pd.array(value["data"], dtype="string")
    cells = np.frombuffer(base64.b64decode(value["data"]), _LAYOUTS[kind]).copy()
    if kind != "double":
        missing = cells == _NA_INTEGER
        if "levels" in value:
            return pd.Categorical.from_codes(np.where(missing, 0, cells) - 1, value["levels"])
        cells = cells.astype(bool if kind == "logical" else np.int64)
        if missing.any() and "dim" not in value:
            nullable = pd.arrays.BooleanArray if kind == "logical" else pd.arrays.IntegerArray
            return nullable(cells, missing)
        cells = np.where(missing, np.nan, cells) if missing.any() else cells
    return cells.reshape(value.get("dim", -1), order="F")


def _numbers(kind: str, cells: Any) -> Encoded:
    data = base64.b64encode(cells.astype(_LAYOUTS[kind]).tobytes(order="F")).decode()
    return {"type": kind, "data": data} | ({"dim": list(cells.shape)} if cells.ndim > 1 else {})

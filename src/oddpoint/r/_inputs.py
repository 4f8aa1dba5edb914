"""Turn what callers pass into float64 arrays, and put their labels back on results."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats


def is_pandas(x: object) -> bool:
    """Whether ``x`` is a Series or a DataFrame, without importing pandas to find out."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(x, (pandas.Series, pandas.DataFrame))


def as_pandas(x: Any) -> Any:
    """A Polars or Arrow table or column as pandas holds it, and anything else unchanged."""
    if (native := _foreign(x)) is None:
        return x
    import pandas as pd

    def column(values: Any) -> Any:
        cells = values.to_arrow()
        if values.dtype.is_decimal() or cells.null_count == len(cells):
            return pd.Series(cells.to_pylist(), dtype=object)
        return pd.Series(pd.arrays.ArrowExtensionArray(cells))

    if not hasattr(native, "columns"):
        return column(native)
    return pd.DataFrame({name: column(native[name]) for name in native.columns})


def _foreign(x: Any) -> Any:
    """Narwhals's view of a Polars or Arrow table or column, otherwise None."""
    library = type(x).__module__.partition(".")[0]
    if library not in ("polars", "pyarrow"):
        return None
    import narwhals as nw
    import pyarrow as pa

    if isinstance(x, pa.RecordBatch | pa.Array):
        x = pa.table(x) if isinstance(x, pa.RecordBatch) else pa.chunked_array([x])
    native = nw.from_native(x, allow_series=True, pass_through=True)
    if isinstance(native, nw.LazyFrame):
        raise OddpointError("A lazy table has no values yet; pass what its `collect()` returns.")
    return native if isinstance(native, nw.DataFrame | nw.Series) else None


def as_floats(x: Any, name: str = "x") -> Floats:
    """``x`` as float64 in its own shape, with NaN for each missing value.

    The result may share memory with ``x``, so it must never be written to.
    """
    if type(x) is np.ndarray and x.dtype == np.float64:
        return x
    if is_pandas(x := as_pandas(x)):
        return _from_pandas(x, name)
    if isinstance(x, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(x), np.nan, as_floats(x.data, name))
    try:
        values = np.asarray(x)
    except ValueError:
        raise OddpointError(f"The rows of `{name}` differ in length; pad them with NaN.") from None
    if values.dtype.kind in "biuf":
        return values.astype(np.float64, copy=False)
    if values.dtype.kind != "O":
        raise _not_numeric(f"`{name}`", values.dtype)
    return np.array([_number(cell, name) for cell in values.flat]).reshape(values.shape)


def as_vector(x: Any, name: str = "x") -> Floats:
    """``x`` as one dimension. A matrix is read column by column, as R reads it."""
    return as_floats(x, name).ravel(order="F")


def as_matrix(x: Any, name: str = "x") -> Floats:
    """``x`` as rows by columns. A vector becomes one column."""
    values = as_floats(x, name)
    if values.ndim > 2:
        raise OddpointError(f"`{name}` has {values.ndim} dimensions; pass rows by columns.")
    return values if values.ndim == 2 else values.reshape(-1, 1)


def row_labels(x: Any) -> Any:
    """The index of a pandas object, otherwise None."""
    return x.index if is_pandas(x) else None


def column_labels(x: Any) -> Any:
    """The columns of a pandas, Polars or Arrow table, otherwise None."""
    if is_pandas(x):
        return x.columns if x.ndim == 2 else None
    if not hasattr(native := _foreign(x), "columns"):
        return None
    import pandas as pd

    return pd.Index(native.columns)


def value_labels(x: Any) -> Any:
    """The names in a vector of one value per column: a Series, or a table of one row."""
    names = column_labels(x)
    return names if names is not None and len(x) == 1 else row_labels(x)


def labelled(values: Any, index: Any = None, columns: Any = None) -> Any:
    """``values`` as a Series or DataFrame if there are labels, otherwise unchanged."""
    if index is None and columns is None:
        return values
    import pandas as pd

    if values.ndim == 1:
        return pd.Series(values, index=index, copy=False)
    return pd.DataFrame(values, index=index, columns=columns, copy=False)


def as_series(x: Any, function: str) -> Floats:
    """``x`` as the one variable that ``function`` summarises. A table of several is refused.

    R stops at a data frame too, and pools a matrix. A table of one column can only mean that one.
    """
    if (names := column_labels(x)) is not None and len(names) > 1:
        each = f"use `x.apply(r.{function})`" if is_pandas(x) else f"call `r.{function}` on each"
        raise OddpointError(f"`x` is a table of {len(names)} columns; pass one, or {each}.")
    return as_vector(x)


def are_names(labels: Any) -> bool:
    """Whether an axis has labels other than pandas's automatic 0, 1, 2 and so on."""
    return labels is not None and list(labels) != list(range(len(labels)))


def in_order(values: Floats, axis: int, labels: Any, wanted: Any, name: str) -> Floats:
    """``values`` with ``labels`` along ``axis`` put in the ``wanted`` order, if both are names."""
    if not (are_names(labels) and are_names(wanted)) or list(labels) == list(wanted):
        return values
    if not labels.is_unique or len(labels) != len(wanted) or set(labels) != set(wanted):
        raise OddpointError(
            f"`{name}` is labelled {_some(labels)}, where {_some(wanted)} is expected; make the "
            "labels agree, or pass a plain array to match by position."
        )
    return values.take(np.asarray(labels.get_indexer(wanted)), axis=axis)


def _some(labels: Any, most: int = 8) -> str:
    return ", ".join(map(repr, list(labels[:most]))) + ", ..." * (len(labels) > most)


def match_arg(value: object, choices: Sequence[str], name: str) -> str:
    """The one choice that ``value`` spells out or abbreviates, as R's ``match.arg`` finds it."""
    matches = [choice for choice in choices if choice == value] or [
        choice for choice in choices if isinstance(value, str) and choice.startswith(value)
    ]
    if len(matches) != 1:
        raise OddpointError(f"`{name}` is {value!r}; use one of {', '.join(map(repr, choices))}.")
    return matches[0]


def _from_pandas(x: Any, name: str) -> Floats:
    dtypes = list(x.dtypes.items()) if x.ndim == 2 else [(None, x.dtype)]
    for column, dtype in dtypes:
        if dtype.kind not in "biuf" and dtype != np.dtype(object):
            raise _not_numeric(
                f"Column {column!r} of `{name}`" if x.ndim == 2 else f"`{name}`", dtype
            )
    if all(isinstance(dtype, np.dtype) and dtype.kind != "O" for _, dtype in dtypes):
        return np.asarray(x.to_numpy(dtype=np.float64))
    if x.ndim == 2:
        return np.array([_from_pandas(part, f"{name}[{label!r}]") for label, part in x.items()]).T
    if x.dtype.kind == "O":
        return as_floats(x.to_numpy(), name)
    return np.asarray(x.to_numpy(dtype=np.float64, na_value=np.nan))


def _number(cell: object, name: str) -> float:
    if isinstance(cell, Real | Decimal | np.bool_):
        return float(cell)
    if cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None):
        return np.nan
    raise OddpointError(f"`{name}` holds {cell!r}, which is not a number; convert or remove it.")


def _not_numeric(subject: str, dtype: object) -> OddpointError:
    return OddpointError(
        f"{subject} holds {dtype} values, not numbers; convert it or leave it out."
    )

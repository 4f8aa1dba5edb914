"""R's ``mean``, ``colMeans`` and ``scale``."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.moments.column_sums import all_column_means, column_spreads
from oddpoint.numerics.moments.vector_means import trimmed, vector_mean
from oddpoint.r._inputs import (
    as_floats,
    as_matrix,
    as_pandas,
    as_series,
    as_vector,
    column_labels,
    in_order,
    labelled,
    row_labels,
    value_labels,
)
from oddpoint.r._quantile import median

_LARGEST_INTEGER = 2**31 - 1


def mean(x: Any, *, trim: float = 0.0, na_rm: bool = False) -> float:
    """The arithmetic mean, as R's ``mean(x, trim, na.rm)``.

    Parameters
    ----------
    x : array_like
        The values. An integer type within 32 bits is averaged as R averages its integers, which
        can differ in the last bit from the same values as floats.
    trim : float
        The share to drop from each end; 0.5 or more gives the median.
    na_rm : bool
        Leave out missing values. Otherwise one makes the result NaN.

    Returns
    -------
    float
        NaN if there are no values.

    Examples
    --------
    >>> mean([0.1, 0.2, 0.3])
    0.2
    >>> mean([1, 2, 3, None, 4, 100], trim=0.2, na_rm=True)
    3.0
    """
    if not isinstance(trim, Real) or math.isnan(trim):
        raise OddpointError(f"`trim` is {trim!r}; pass one number from 0 to 0.5.")
    values = as_series(x, "mean")
    if na_rm:
        values = values[~np.isnan(values)]
    if trim > 0 and len(values):
        if np.isnan(values).any():
            return math.nan
        if trim >= 0.5:
            return median(values)
        values = trimmed(values, math.floor(len(values) * trim))
    whole_numbers = _is_integer(x) and not (np.abs(values) > _LARGEST_INTEGER).any()
    return vector_mean(values, whole_numbers=whole_numbers)


def col_means(x: Any, *, na_rm: bool = False) -> Any:
    """The mean of each column, as R's ``colMeans(x, na.rm)``.

    Parameters
    ----------
    x : array_like or DataFrame, shape (n, p)
    na_rm : bool
        Leave out missing values, column by column.

    Returns
    -------
    ndarray or Series, shape (p,)

    Examples
    --------
    >>> col_means([[1, 10], [2, None], [6, 30]], na_rm=True)
    array([ 3., 20.])
    """
    values = as_floats(x)
    if values.ndim != 2:
        raise OddpointError(
            f"`x` has shape {values.shape}; pass rows by columns, or use `mean` for a vector."
        )
    return labelled(all_column_means(values, skip_missing=na_rm), column_labels(x))


def scale(x: Any, *, center: Any = True, scale: Any = True) -> Any:
    """Centre and scale each column, as R's ``scale(x, center, scale)``.

    Parameters
    ----------
    x : array_like, Series or DataFrame, shape (n,) or (n, p)
        Missing values are skipped and stay in place.
    center : bool or array_like of shape (p,)
        What to subtract: the column means, nothing, or the values given.
    scale : bool or array_like of shape (p,)
        What to divide by: the root mean square over n - 1 of each centred column, nothing, or
        the values given. A Series is matched to the columns by name, as it is for ``center``.

    Returns
    -------
    ndarray, Series or DataFrame
        In the shape of ``x``, where R makes a vector a one-column matrix. A pandas result has
        R's attributes in ``attrs``, as ``"scaled:center"`` and ``"scaled:scale"``.

    Examples
    --------
    >>> scale([1, 2, None, 3])
    array([-1.,  0., nan,  1.])
    """
    given = as_floats(x)
    values, names, used = as_matrix(given), column_labels(x), {}
    with np.errstate(all="ignore"):
        if _is_on(center):
            shift = _per_column(center, values, names, "center")
            shift = all_column_means(values, skip_missing=True) if shift is None else shift
            values, used["scaled:center"] = values - shift, shift.tolist()
        if _is_on(scale):
            spread = _per_column(scale, values, names, "scale")
            spread = column_spreads(values) if spread is None else spread
            values, used["scaled:scale"] = values / spread, spread.tolist()
    result = labelled(
        (values if used else values.copy()).reshape(given.shape), row_labels(x), names
    )
    if row_labels(x) is not None or names is not None:
        result.attrs = used
        if result.ndim == 1:
            result.name = x.name
    return result


def _is_integer(x: Any) -> bool:
    """Whether R would hold ``x`` as integers or logicals, with or without missing values."""
    x = as_pandas(x)
    x = x.iloc[:, 0] if column_labels(x) is not None and x.shape[1] == 1 else x
    cells = x if hasattr(getattr(x, "dtype", None), "kind") else np.asarray(x)
    if cells.dtype.kind == "O":
        return not any(isinstance(cell, float) for cell in np.ravel(cells))
    return cells.dtype.kind in "biu"


def _is_on(option: Any) -> bool:
    return option is not False and option is not np.False_


def _per_column(option: Any, x: Floats, names: Any, name: str) -> Floats | None:
    """The values given for each column, or None if they are to be computed."""
    if isinstance(option, bool | np.bool_):
        return None
    values = as_vector([] if option is None else option, name)
    if len(values) != x.shape[1]:
        raise OddpointError(
            f"`{name}` has {len(values)} values for {x.shape[1]} columns; pass one per column, "
            "True or False."
        )
    return in_order(values, 0, value_labels(option), names, name)

"""R's ``var``, ``sd``, ``cov`` and ``cor``."""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.moments.covariances import by_pairs, by_rows
from oddpoint.r._inputs import (
    as_floats,
    as_matrix,
    as_series,
    column_labels,
    labelled,
    match_arg,
    row_labels,
)

_USES = ("all.obs", "complete.obs", "pairwise.complete.obs", "everything", "na.or.complete")
_METHODS = ("pearson", "kendall", "spearman")
_PAIRWISE = "pairwise.complete.obs"


def var(x: Any, y: Any = None, *, na_rm: bool = False, use: str | None = None) -> Any:
    """The variance with divisor n - 1, as R's ``var(x, y, na.rm, use)``.

    Parameters
    ----------
    x, y : array_like
        A vector gives a float. A matrix, or a second argument, gives what :func:`cov` does.
    na_rm : bool
        Leave out rows with a missing value.
    use : str, optional
        As in :func:`cov`; it overrides ``na_rm``.

    Examples
    --------
    >>> var([1, 2, 4, None], na_rm=True)
    2.3333333333333335
    """
    default = "na.or.complete" if na_rm else "everything"
    return _relate(x, y, default if use is None else use, "pearson", correlate=False)


def sd(x: Any, *, na_rm: bool = False) -> float:
    """The standard deviation with divisor n - 1, as R's ``sd(x, na.rm)``.

    Parameters
    ----------
    x : array_like
        Fewer than two values give NaN.
    na_rm : bool
        Leave out missing values.

    Examples
    --------
    >>> sd([0.1, 0.1, 0.1])
    0.0
    """
    return math.sqrt(var(as_series(x, "sd"), na_rm=na_rm))


def cov(x: Any, y: Any = None, *, use: str = "everything", method: str = "pearson") -> Any:
    """Covariances with divisor n - 1, as R's ``cov(x, y, use, method)``.

    Parameters
    ----------
    x : array_like or DataFrame, shape (n, p), or (n,) beside ``y``
    y : array_like or DataFrame, shape (n, q) or (n,), optional
        Columns to relate to those of ``x``. Two pandas objects must have the same index.
    use : str
        What a missing value does: ``"everything"`` makes its column's results NaN; ``"all.obs"``
        raises; ``"complete.obs"`` drops its row, and raises if none is left, where
        ``"na.or.complete"`` gives NaN; ``"pairwise.complete.obs"`` drops it pair by pair.
        Abbreviations are accepted.
    method : {"pearson", "kendall", "spearman"}

    Returns
    -------
    ndarray or DataFrame of shape (p, p) or (p, q), or a float for two vectors

    Examples
    --------
    >>> cov([[1, 2], [2, 1], [3, 6]])
    array([[1., 2.],
           [2., 7.]])
    """
    return _relate(_two_variables(x, y), y, use, method, correlate=False)


def cor(x: Any, y: Any = None, *, use: str = "everything", method: str = "pearson") -> Any:
    """Correlations, as R's ``cor(x, y, use, method)``.

    The arguments and the result's shape are those of :func:`cov`. Kendall's is tau-b, found in
    O(n log n). A constant column gives NaN, with an ``OddpointWarning``.

    Examples
    --------
    >>> cor([1, 2, 3], [2, 1, 6])
    0.7559289460184544
    """
    return _relate(_two_variables(x, y), y, use, method, correlate=True)


def _two_variables(x: Any, y: Any) -> Any:
    if y is None and (x if hasattr(x, "ndim") else as_floats(x)).ndim < 2:
        raise OddpointError("`x` is one vector; pass `y` as well, or a matrix as `x`.")
    return x


def _relate(x: Any, y: Any, use: str, method: str, *, correlate: bool) -> Any:
    use, method = match_arg(use, _USES, "use"), match_arg(method, _METHODS, "method")
    given = [as_floats(x)] if y is None else [as_floats(x), as_floats(y, "y")]
    parts = [as_matrix(values, name) for values, name in zip(given, "xy", strict=False)]
    _check_rows(parts, use, row_labels(x), row_labels(y))
    if use == _PAIRWISE and method != "pearson" and not correlate:
        raise OddpointError(f"R has no pairwise {method} covariance; use='complete.obs' works.")
    if use == _PAIRWISE:
        values, is_flat = by_pairs(parts, method, correlate)
    else:
        n, values, is_flat = by_rows(parts, "complete" in use, method, correlate)
        if use == "complete.obs" and not (n and values.size):
            raise OddpointError("No row is complete; leave out the emptiest columns.")
    if is_flat:
        message = "A column has a standard deviation of zero, so its correlations are NaN."
        warnings.warn(message, OddpointWarning, stacklevel=3)
    if all(part.ndim < 2 for part in given):
        return values.item()
    return labelled(values, column_labels(x), column_labels(x if y is None else y))


def _check_rows(parts: list[Floats], use: str, x_labels: Any, y_labels: Any) -> None:
    x, y = parts[0], parts[-1]
    if len(x) != len(y):
        raise OddpointError(f"`x` has {len(x)} rows and `y` has {len(y)}; they must be paired.")
    if x_labels is not None and y_labels is not None and not x_labels.equals(y_labels):
        raise OddpointError(
            "`x` and `y` have different indexes; align them, or pass plain arrays to pair the "
            "rows by position."
        )
    for part, name in zip(parts, "xy", strict=False):
        if use in ("all.obs", _PAIRWISE) and not part.size:
            raise OddpointError(f"`{name}` is empty; use='everything' gives NaN for that.")
        if use == "all.obs" and np.isnan(part).any():
            raise OddpointError(f"`{name}` has missing values; use='complete.obs' drops the rows.")

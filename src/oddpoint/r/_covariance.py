"""R's ``var``, ``sd``, ``cov`` and ``cor``."""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.moments.covariances import (
    correlation,
    covariance_between,
    covariance_within,
    cross_pairs,
    pairwise,
    rounded_roots,
)
from oddpoint.numerics.moments.groups import symmetric
from oddpoint.numerics.moments.ranks import average_ranks, kendall_score
from oddpoint.numerics.moments.sums import column_pairs, widen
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
    if use == _PAIRWISE:
        values, is_flat = _by_pairs(parts, method, correlate)
    else:
        n, values, is_flat = _by_rows(parts, "complete" in use, method, correlate)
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


def _by_rows(
    parts: list[Floats], drop_missing: bool, method: str, correlate: bool
) -> tuple[int, Floats, bool]:
    """The count of rows used, the result, and whether a correlation met a constant column."""
    if method != "pearson":
        if drop_missing:
            is_complete = ~np.isnan(np.hstack(parts)).any(axis=1)
            parts = [part[is_complete] for part in parts]
        parts = [average_ranks(part) for part in parts]
    x, y = parts[0], parts[-1]
    p, q = x.shape[1], y.shape[1]
    if method == "kendall":
        n, values = len(x), np.reshape([kendall_score(a, b) for a in x.T for b in y.T], (p, q))
        own = [kendall_score(a, a) for a in (*x.T, *y.T) if len(parts) == 2]
        spreads = rounded_roots(widen(np.array(own)))
    elif len(parts) == 2:
        n, values, spreads = covariance_between(x, y, drop_missing=drop_missing)
    else:
        n, values = covariance_within(x, drop_missing=drop_missing)
    if not correlate or n < 2:
        return n, values, False
    if len(parts) == 2:
        return n, *correlation(values, spreads[:p], spreads[p:])
    spreads = np.sqrt(values.diagonal())
    values, is_flat = correlation(values, spreads, spreads)
    np.fill_diagonal(values, 1)
    return n, values, is_flat and p > 1


def _by_pairs(parts: list[Floats], method: str, correlate: bool) -> tuple[Floats, bool]:
    p, q = parts[0].shape[1], parts[-1].shape[1]
    if len(parts) == 1:
        columns, (left, right) = parts[0], column_pairs(p)
    else:
        columns, (left, right) = np.hstack(parts), cross_pairs(p, q)
    if method == "pearson":
        entries, is_flat = pairwise(columns, left, right, correlate=correlate)
    elif correlate:
        pairs = ([columns[:, [i]], columns[:, [j]]] for i, j in zip(left, right, strict=True))
        _, results, flats = zip(
            *(_by_rows(pair, True, method, True) for pair in pairs), strict=True
        )
        entries, is_flat = np.ravel(results), any(flats)
    else:
        raise OddpointError(f"R has no pairwise {method} covariance; use='complete.obs' works.")
    return symmetric(entries[None], p)[0] if len(parts) == 1 else entries.reshape(p, q), is_flat

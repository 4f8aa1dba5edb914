"""The local outlier factor, as ``dbscan::lof``."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.neighbours.lof import fit_lof
from oddpoint.r._inputs import as_matrix, column_labels, labelled, row_labels


def lof(x: Any, min_pts: int = 5) -> Any:
    """How much sparser each row's surroundings are than its neighbours'.

    Matches ``dbscan::lof(x, minPts)`` of dbscan 1.2.4 for a matrix or data frame.

    Parameters
    ----------
    x : array-like or DataFrame of shape (n, p)
        Finite numbers. Distances are Euclidean, so put the columns on one scale first.
    min_pts : int
        The size of a neighbourhood, from 2 to n. It counts the row itself: scikit-learn's
        ``n_neighbors`` is ``min_pts - 1``. Rows tied with the farthest neighbour are included.

    Returns
    -------
    ndarray or Series of shape (n,)
        Near 1 for a row as crowded as its neighbours, and larger for an isolated one. A row among
        ``min_pts`` or more equal ones has 1, and any other that has it as a neighbour has infinity.

    Notes
    -----
    Squared distances tie when the larger is at most ``d + d * 2**-52``, as in R. On rounded
    measurements, distances that are equal on paper can lie further apart than that, so a change of
    units can move a score, here as in R.

    Unlike R, a vector is taken as one column, infinite values and tables without columns are
    refused, and values too large or too small to square are scored properly.

    References
    ----------
    Breunig, Kriegel, Ng and Sander (2000). LOF: identifying density-based local outliers.
    ACM SIGMOD, 93-104. doi:10.1145/335191.335388

    Examples
    --------
    >>> from oddpoint import r
    >>> r.lof([[0, 0], [0, 1], [1, 0], [1, 1], [5, 5]], min_pts=3).round(3)
    array([1.   , 1.   , 1.   , 1.   , 6.154])
    """
    values = as_matrix(x)
    if not isinstance(min_pts, Real) or not 2 <= float(min_pts) <= len(values):
        raise OddpointError(
            f"`min_pts` is {min_pts!r}; use a number from 2 to the number of rows, {len(values)}."
        )
    if not values.shape[1]:
        raise OddpointError("`x` has no columns; pass at least one.")
    _require_finite(x, values)
    return labelled(fit_lof(values, int(min_pts)).scores, row_labels(x))


def _require_finite(x: Any, values: Floats) -> None:
    finite = np.isfinite(values)
    if finite.all():
        return
    i, j = np.argwhere(~finite)[0].tolist()
    rows, columns = row_labels(x), column_labels(x)
    row = i if rows is None else rows.tolist()[i]
    column = j if columns is None else columns.tolist()[j]
    kind = "a missing" if np.isnan(values[i, j]) else "an infinite"
    raise OddpointError(
        f"`x` has {kind} value in row {row!r}, column {column!r}; leave out the rows that are not "
        "finite, or use `screen`, which reports them as not assessed."
    )

"""R's ``prcomp``."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.linalg.components import principal_components
from oddpoint.r import _means
from oddpoint.r._inputs import as_matrix, column_labels, labelled, row_labels
from oddpoint.r._options import column_name, require_finite, whole_number

#: Beyond this, a score could leave the range of a double.
_LARGEST_VALUE = 1e300


@dataclass(frozen=True, eq=False)
class Prcomp:
    """Principal components. Each one's sign is arbitrary, as it is in R.

    Attributes
    ----------
    sdev : ndarray, shape (min(n, p),)
        The components' standard deviations. With p ≥ n the last is rounding noise.
    rotation : ndarray or DataFrame, shape (p, components)
        The loadings.
    center, scale : ndarray or Series of shape (p,), or False
        What each column was centred and scaled by.
    x : ndarray or DataFrame, shape (n, components)
        The scores.
    """

    sdev: Floats
    rotation: Any = field(repr=False)
    center: Any = field(repr=False)
    scale: Any = field(repr=False)
    x: Any = field(repr=False)


def prcomp(x: Any, *, center: Any = True, scale: Any = False, rank: int | None = None) -> Prcomp:
    """Principal components, as R's ``prcomp(x, center, scale., rank.)``.

    Parameters
    ----------
    x : array_like or DataFrame, shape (n, p)
        Finite values. There may be far more columns than rows.
    center, scale : bool or array_like of shape (p,)
        As in :func:`scale`. By default the columns are centred but not scaled.
    rank : int, optional
        The most components to give loadings and scores for.

    Notes
    -----
    The results are R's up to sign and to about 1e-12 of the largest value, not to the last bit.
    Components with nearly equal ``sdev`` are poorly determined in either language.

    Examples
    --------
    >>> prcomp([[1, 2], [2, 1], [3, 6]], scale=True).sdev.round(4)
    array([1.3251, 0.494 ])
    """
    import pandas as pd

    most = None if rank is None else whole_number(rank, "rank", 1)
    values, rows, columns = as_matrix(x), row_labels(x), column_labels(x)
    require_finite(values, columns)
    table = pd.DataFrame(values, columns=columns, copy=False)
    scaled = _means.scale(table, center=center, scale=scale)
    used, y = scaled.attrs, as_matrix(scaled.values)
    is_usable = (np.abs(y) < _LARGEST_VALUE).all(axis=0) & np.isfinite(
        used.get("scaled:scale", 1.0)
    )
    if not is_usable.all():
        raise OddpointError(
            f"`x` cannot be centred and scaled in {column_name(int(is_usable.argmin()), columns)}; "
            "leave it out if it is constant, or else check its units, `center` and `scale`."
        )
    sdev, loadings, scores = principal_components(y, most)
    names = [f"PC{number + 1}" for number in range(scores.shape[1])]
    loadings = loadings if columns is None else labelled(loadings, columns, names)
    scores = scores if rows is None else labelled(scores, rows, names)
    shift, spread = (
        labelled(np.array(used[key]), columns) if key in used else False
        for key in ("scaled:center", "scaled:scale")
    )
    return Prcomp(sdev, loadings, shift, spread, scores)

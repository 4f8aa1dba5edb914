"""Check a centre and covariance that the user gives, and make a fit of them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.r._inputs import as_floats
from oddpoint.rules.results import Fit
from oddpoint.rules.singular import check_covariance
from oddpoint.tables.frames import as_list, find_columns
from oddpoint.wording import counted, quoted


def own_names(center: Any, cov: Any) -> list[Any] | None:
    """The column names that a centre or a covariance carries."""
    if isinstance(center, pd.Series | Mapping):
        return list(center.keys())
    return list(cov.columns) if isinstance(cov, pd.DataFrame) else None


def known_fit(center: Any, cov: Any, columns: Any) -> tuple[list[Any], Fit]:
    """The columns and estimates of :meth:`Reference.known`."""
    if center is None or cov is None:
        raise OddpointError("A known reference needs both `center` and `cov`.")
    labels = own_names(center, cov)
    if labels is None and columns is None:
        raise OddpointError("Name the reference's columns: pass `columns`, or a labelled `center`.")
    names = labels or as_list(columns)
    is_half_labelled = (own_names(center, None) is None) != (own_names(None, cov) is None)
    if isinstance(center, pd.Series | Mapping):
        center = [center[name] for name in names]
    if isinstance(cov, pd.DataFrame):
        # Rows that carry no names of their own follow the order of the columns.
        rows = cov.columns if isinstance(cov.index, pd.RangeIndex) else cov.index
        across, down = (
            axis.get_indexer(pd.Index(find_columns(names, list(axis), "`center`, for `cov`")))
            for axis in (cov.columns, rows)
        )
        cov = cov.iloc[down, across] if len(rows) == len(cov) else cov
    mean = np.array(as_floats(center, "center"), ndmin=1)
    matrix = np.array(as_floats(cov, "cov"), ndmin=2)
    p = len(names)
    if mean.shape != (p,) or matrix.shape != (p, p):
        raise OddpointError(
            f"For {counted(p, 'column')} ({quoted(names)}), `center` needs {p} values and `cov` "
            f"{p} by {p}, but their shapes are {mean.shape} and {matrix.shape}."
        )
    if labels is not None and columns is not None:
        order = [names.index(name) for name in find_columns(columns, names, "`columns`")]
        if is_half_labelled and order != sorted(order):
            raise OddpointError(
                "Only one of `center` and `cov` has names, and `columns` has them in another "
                "order, so the order of the other is in doubt. Use one order throughout."
            )
        names, mean, matrix = [names[j] for j in order], mean[order], matrix[np.ix_(order, order)]
    check_covariance(names, mean, matrix)
    return names, Fit(np.zeros(1, dtype=np.int64), {"center": mean[None], "cov": matrix[None]})

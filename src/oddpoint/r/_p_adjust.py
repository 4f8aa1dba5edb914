"""P-values adjusted for many tests."""

from __future__ import annotations

from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.order.p_values import adjusted_p_values
from oddpoint.r._inputs import as_floats, as_vector, labelled, match_arg, row_labels

_METHODS = ("holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none")
#: Hommel's time grows with the square of the number of tests, and BY's sum with the number.
_MOST_TESTS = {"hommel": 50_000, "BY": 200_000_000}


def p_adjust(p: Any, method: str = "holm", n: Any = None) -> Any:
    """Adjusted p-values, as ``p.adjust(p, method, n)``.

    Parameters
    ----------
    p : array_like
        A missing value stays in place and is not counted. A Series keeps its labels, and a matrix
        is read column by column. Unlike R, a value outside 0 to 1 is refused.
    method : {"holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"}
        "hommel" takes up to 50,000 tests, and "BY" up to 200 million.
    n : int, optional
        The number of tests, if there were more than ``p`` holds.

    Examples
    --------
    >>> p_adjust([0.01, None, 0.04, 0.02])
    array([0.03,  nan, 0.04, 0.04])
    """
    method = match_arg(method, _METHODS, "method")
    values = as_vector(p, "p")
    present = values
    if values.size and not (values.min() >= 0 and values.max() <= 1):
        if (outside := np.flatnonzero((values < 0) | (values > 1))).size:
            raise OddpointError(
                f"`p` is {values[outside[0]]} at position {outside[0]}; give values from 0 to 1."
            )
        present = values[~np.isnan(values)]
    tests = _tests(n, present.size, method)
    if method == "none" or tests <= 1 or not present.size:
        result = values.copy()
    elif present is values:
        result = adjusted_p_values(present, method, tests)
    else:
        result = values.copy()
        result[~np.isnan(values)] = adjusted_p_values(present, method, tests)
    return labelled(result, row_labels(p) if getattr(p, "ndim", None) == 1 else None)


def _tests(n: Any, given: int, method: str) -> float:
    tests = as_floats(given if n is None else n, "n")
    if tests.size != 1 or not given <= tests.item() < np.inf:
        raise OddpointError(f"`n` is {n!r}, but `p` has {given} values; use at least that many.")
    if tests.item() > _MOST_TESTS.get(method, np.inf):
        raise OddpointError(
            f"Method {method!r} takes at most {_MOST_TESTS[method]:,} tests; use 'holm' or 'BH'."
        )
    return float(tests.item())

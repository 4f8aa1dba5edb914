"""P-values adjusted for many tests."""

from __future__ import annotations

from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.moments.vectors import harmonic_number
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
        result = _adjusted(present, method, tests)
    else:
        result = values.copy()
        result[~np.isnan(values)] = _adjusted(present, method, tests)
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


def _adjusted(p: Floats, method: str, n: float) -> Floats:
    if method == "bonferroni":
        return np.minimum(n * p, 1.0)
    order = _holm_order(p, n) if method == "holm" else np.argsort(p)
    rank = np.arange(1.0, order.size + 1)
    if method == "holm":
        adjusted = np.maximum.accumulate((n + 1 - rank) * p[order])
    elif method == "hommel" and n != 2:
        adjusted = _hommel(np.append(p[order], np.ones(int(n) - p.size)))[: p.size]
    else:
        if method in ("hochberg", "hommel"):
            factors = n + 1 - rank
        else:
            factors = (harmonic_number(int(n)) * n if method == "BY" else n) / rank
        adjusted = np.minimum.accumulate((factors * p[order])[::-1])[::-1]
    result = np.ones(p.size)
    result[order] = np.minimum(adjusted, 1.0)
    return result


def _holm_order(p: Floats, n: float) -> Any:
    """The ascending order of the values that Holm's method may leave below 1: usually a few."""
    bound = 4 / n
    small = np.flatnonzero(p < bound)
    return small[np.argsort(p[small])] if (n - small.size) * bound >= 1 else np.argsort(p)


def _hommel(p: Floats) -> Floats:
    """For each sorted value, the largest Simes p-value of a set that holds it (Wright 1992)."""
    adjusted = p.copy()
    for size in range(2, p.size + 1):
        others = p.size - size + 1
        simes = (size * p[others:] / np.arange(2, size + 1)).min()
        with_largest = np.minimum(size * p[:others], simes)
        np.maximum(adjusted[:others], with_largest, out=adjusted[:others])
        np.maximum(adjusted[others:], with_largest[-1], out=adjusted[others:])
    return adjusted

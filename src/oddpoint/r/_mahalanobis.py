"""R's ``solve`` and ``mahalanobis``."""

from __future__ import annotations

import math
import sys
from numbers import Real
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError, SingularError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.linalg.condition import is_clearly_regular, one_norm, reciprocal_condition
from oddpoint.numerics.linalg.distances import squared_distances
from oddpoint.numerics.linalg.lu import solve_each
from oddpoint.r._inputs import (
    are_names,
    as_floats,
    as_matrix,
    as_vector,
    column_labels,
    in_order,
    labelled,
    row_labels,
    value_labels,
)

_EPSILON = sys.float_info.epsilon


def solve(a: Any, b: Any = None, *, tol: float = _EPSILON) -> Any:
    """Solve ``a @ x = b``, or invert ``a``, as R's ``solve(a, b, tol)``.

    Parameters
    ----------
    a : array_like or DataFrame, shape (p, p)
    b : array_like, Series or DataFrame, shape (p,) or (p, k), optional
        The identity by default. Named rows are matched to those of ``a``.
    tol : float
        The least reciprocal condition number to accept. As in R, columns are not rescaled
        first, so units that differ by 1e8 need ``tol=0``.

    Returns
    -------
    ndarray, Series or DataFrame, in the shape of ``b``

    Raises
    ------
    SingularError
        Where R finds ``a`` exactly or computationally singular.

    Examples
    --------
    >>> solve([[2, 0], [0, 4]], [1, 1])
    array([0.5 , 0.25])
    """
    matrix = _square(a, "a")
    if b is None:
        return labelled(_solve(matrix, None, tol, "a"), column_labels(a), row_labels(a))
    given = as_floats(b, "b")
    sides = as_matrix(given, "b")
    if len(sides) != len(matrix) or not sides.size:
        raise OddpointError(
            f"`b` has shape {given.shape}; pass {len(matrix)} rows and at least one column."
        )
    solution = _solve(matrix, in_order(sides, 0, row_labels(b), row_labels(a), "b"), tol, "a")
    return labelled(
        solution if given.ndim == 2 else solution[:, 0], column_labels(a), column_labels(b)
    )


def mahalanobis(
    x: Any, center: Any, cov: Any, *, inverted: bool = False, tol: float = _EPSILON
) -> Any:
    """Squared Mahalanobis distances, as R's ``mahalanobis(x, center, cov, inverted, tol)``.

    Parameters
    ----------
    x : array_like or DataFrame, shape (n, p), or (p,) for one row
    center : array_like of shape (p,), or False for no centring
    cov : array_like or DataFrame, shape (p, p)
    inverted : bool
        Whether ``cov`` is already the inverse. It may then be singular.
    tol : float
        As in :func:`solve`.

    Returns
    -------
    ndarray or Series of shape (n,), or a float for one row given as a vector
        NaN for a row with a missing value.

    Notes
    -----
    Three things differ from R. A ``center`` of the wrong length is refused, not recycled. A
    ``cov`` that can give negative distances is refused. Where the arguments carry column names,
    they are matched by name, not by position.

    Examples
    --------
    >>> mahalanobis([1, -1], center=[0, 0], cov=[[1, 0.9], [0.9, 1]])
    20.000000000000007
    """
    given, matrix = as_floats(x), _square(cov, "cov")
    is_one_row = given.ndim < 2
    rows, p = given.reshape(1, -1) if is_one_row else as_matrix(given), len(matrix)
    if rows.shape[1] != p:
        advice = (
            "a vector is one row, so make it a column" if is_one_row and p == 1 else "match them"
        )
        raise OddpointError(f"`x` has {rows.shape[1]} columns and `cov` has {p}; {advice}.")
    middle = _center(center, p)

    own_names = row_labels(x) if is_one_row else column_labels(x)
    names = next(filter(are_names, [own_names, column_labels(cov), value_labels(center)]), None)
    if names is not None:
        middle = in_order(middle, 0, value_labels(center), names, "center")
        matrix = in_order(matrix, 1, column_labels(cov), names, "cov")
        # Rows without names of their own go with the columns, as in a matrix read from a file.
        cov_rows = row_labels(cov) if are_names(row_labels(cov)) else column_labels(cov)
        matrix = in_order(matrix, 0, cov_rows, names, "cov")

    inverse = matrix if inverted else _solve(matrix, None, tol, "cov", names)
    _refuse_indefinite(matrix, math.sqrt(_EPSILON) if inverted else 4 * p * _EPSILON)
    distances = squared_distances(rows, None, middle[None], inverse[None], finite_only=False)
    return distances.item() if is_one_row else labelled(distances, row_labels(x))


def _square(a: Any, name: str) -> Floats:
    matrix = as_matrix(a, name)
    if matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise OddpointError(f"`{name}` has shape {matrix.shape}; pass a square matrix.")
    return matrix


def _center(center: Any, p: int) -> Floats:
    if center is False or center is np.False_:
        return np.zeros(p)
    if center is None or center is True or center is np.True_:
        raise OddpointError(f"`center` is {center}; pass one value per column, or False.")
    values = as_vector(center, "center")
    if len(values) != p:
        raise OddpointError(
            f"`center` has {len(values)} values for {p} columns; pass one per column, or False."
        )
    return values


def _solve(a: Floats, b: Floats | None, tol: float, name: str, labels: Any = None) -> Floats:
    if not isinstance(tol, Real):
        raise OddpointError(f"`tol` is {tol!r}; pass one number, or 0 to skip the test.")
    (solution,), (factors,), (zero_pivot,) = solve_each(a[None], np.eye(len(a)) if b is None else b)
    if zero_pivot >= 0:
        column = f"{zero_pivot} (from 0)" if labels is None else repr(list(labels)[zero_pivot])
        raise SingularError(
            f"`{name}` is exactly singular: column {column} is constant or depends on "
            "those before it; leave that variable out."
        )
    if b is None and is_clearly_regular(a, solution, tol):
        return solution
    if tol > 0 and np.isfinite(factors).all():
        condition = reciprocal_condition(factors, one_norm(a))
        if condition < tol:
            raise SingularError(
                f"`{name}` is computationally singular: its reciprocal condition number is "
                f"{condition:g}. Leave out a variable that depends on the others; if only their "
                "units differ widely, rescale them or pass `tol=0`."
            )
    return solution


def _refuse_indefinite(matrix: Floats, rounding: float) -> None:
    """Judge on the scale of correlations, so that units do not matter."""
    if not np.isfinite(matrix).all():
        return
    spreads = np.sqrt(np.abs(matrix.diagonal()))
    spreads[spreads == 0] = spreads.max() or 1.0
    with np.errstate(over="ignore"):
        scaled = np.clip(matrix / spreads / spreads[:, None], -1e100, 1e100)
    eigenvalues = np.linalg.eigvalsh(scaled + scaled.T)
    if eigenvalues[0] < -rounding * eigenvalues[-1]:
        raise OddpointError(
            "`cov` is not positive definite, so squared distances could be negative. If it was "
            "estimated pair by pair, estimate it from complete rows."
        )

"""Resistant estimates of centre and covariance, as ``MASS::cov.rob``."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.mcd import resistant
from oddpoint.numerics.moments.groups import column_means, covariance
from oddpoint.r._inputs import as_matrix, column_labels, labelled, match_arg
from oddpoint.r._options import column_name, require_finite, switch, whole_number
from oddpoint.r._random import Rng

_MOST_STARTS = 2**31 - 1
#: Beyond these, squares of the values would leave the range of a double.
_LARGEST_VALUE, _SMALLEST_IQR = 1e140, 1e-140


@dataclass(frozen=True, eq=False)
class CovRob:
    """A fit with the fields of ``MASS::cov.rob``. The classical one has no search to report.

    Attributes
    ----------
    center : ndarray or Series, shape (p,)
    cov, cor : ndarray or DataFrame, shape (p, p)
        ``cor`` is None unless it was asked for.
    n_obs : int
    msg : str
        How many of the starts were singular.
    crit : float
        The search's criterion, on the log scale.
    best : ndarray
        The positions, from 0, of the rows that the search chose, before reweighting.
    """

    center: Any
    cov: Any
    cor: Any = field(repr=False)
    n_obs: int
    msg: str | None = None
    crit: float | None = None
    best: Ints | None = field(default=None, repr=False)


def cov_rob(
    x: Any,
    *,
    cor: bool = False,
    quantile_used: float | None = None,
    method: str = "mve",
    nsamp: int | str = "best",
    rng: Rng | None = None,
) -> CovRob:
    """A resistant centre and covariance, as ``MASS::cov.rob``, ``cov.mve`` and ``cov.mcd``.

    ``cov_rob(x, rng=Rng(s))`` has the bits of ``set.seed(s); cov.rob(x)``, and leaves the random
    stream at the same place. Its MCD is not that of :func:`cov_mcd`: the search and the
    reweighting differ, and no factor corrects the covariance, so it flags more clean rows.

    Parameters
    ----------
    x : array_like or DataFrame, shape (n, p) or (n,)
        Finite values in at least p + 2 rows. No column's IQR may be 0.
    cor : bool
        Also give the correlations.
    quantile_used : float, optional
        The number of rows taken as good, from p + 1 to n − 1; by default ⌊(n + p + 1)/2⌋. A
        fraction matters, as it does in R.
    method : {"mve", "mcd", "classical"}
        The minimum volume ellipsoid, the minimum covariance determinant, or the plain moments.
    nsamp : int or {"best", "exact", "sample"}
        How many sets of p + 1 rows to start from: that many at random; all of them; or
        min(500(p + 1), 3000) at random. "best" takes all if there are fewer than 5,000.
    rng : Rng, optional
        The random stream; by default ``Rng(1)``.

    Raises
    ------
    SingularError
        If the central rows lie on a plane.

    Examples
    --------
    >>> cov_rob([1, 2, 3, 4, 5, 6, 100], method="mcd").center
    array([3.5])
    """
    method, cor = match_arg(method, ("mve", "mcd", "classical"), "method"), switch(cor, "cor")
    if not isinstance(rng, Rng | None):
        raise OddpointError(f"`rng` is {rng!r}; pass `Rng(seed)`, R's random number generator.")
    values, names = as_matrix(x), column_labels(x)
    require_finite(values, names)
    n, p = values.shape
    if n < (least := p + 1 + (method != "classical")):
        raise OddpointError(f"`x` has {n} rows, and {p} columns need {least}; use fewer columns.")
    search: tuple[Any, ...] = ()
    if method == "classical":
        center, cov = column_means(values), covariance(values)
    else:
        searched, tried = search_table(values, names, quantile_used, method, nsamp, rng or Rng(1))
        (center,), (cov,), (is_regular,) = resistant.reweighted([searched])
        if not is_regular:
            raise resistant.on_a_plane()
        message = f"{searched.found.singular} singular samples of size {p + 1} out of {tried}"
        search = message, searched.criterion, searched.found.best
    with np.errstate(all="ignore"):
        sd = np.sqrt(cov.diagonal())
        correlations = labelled(cov / sd[:, None] / sd, names, names) if cor else None
    return CovRob(labelled(center, names), labelled(cov, names, names), correlations, n, *search)


def search_table(
    values: Floats, names: Any, quantile_used: Any, method: str, nsamp: Any, rng: Rng
) -> tuple[resistant.Searched, int]:
    """The search of :func:`cov_rob` in a finite matrix, and the number of its starts."""
    n, p = values.shape
    coverage, iqrs = _coverage(quantile_used, n, p), _iqrs(values, names)
    starts = _starts(nsamp, n, p)
    searched = resistant.resistant_search(values, iqrs, coverage, method, starts, rng.state)
    return searched, starts or math.comb(n, p + 1)


def _coverage(quantile_used: Any, n: int, p: int) -> float:
    coverage = (n + p + 1) // 2 if quantile_used is None else quantile_used
    if not (isinstance(coverage, Real) and p + 1 <= float(coverage) <= n - 1):
        raise OddpointError(
            f"`quantile_used` is {coverage!r}; use a number of rows from {p + 1} to {n - 1}."
        )
    return float(coverage)


def _iqrs(values: Floats, names: Any) -> Floats:
    iqrs = resistant.column_iqrs(values)
    for position, (iqr, largest) in enumerate(zip(iqrs, np.abs(values).max(axis=0), strict=True)):
        column = column_name(position, names)
        if iqr == 0:
            raise OddpointError(f"The IQR of {column} is 0, so it cannot be scaled; leave it out.")
        if iqr < _SMALLEST_IQR or largest > _LARGEST_VALUE * min(iqr, 1):
            raise OddpointError(
                f"The values of {column} are too large or too small to square; change its units, "
                "or leave out its most extreme values."
            )
    return iqrs


def _starts(nsamp: Any, n: int, p: int) -> int | None:
    """The number of random starts, or None for all of them."""
    possible = math.comb(n, p + 1)
    if isinstance(nsamp, str):
        plans = {"best": resistant.default_starts(n, p), "sample": resistant.sampled_starts(p)}
        starts = plans.get(match_arg(nsamp, ("best", "exact", "sample"), "nsamp"))
    elif (starts := whole_number(nsamp, "nsamp", 1, _MOST_STARTS)) > possible:
        message = f"`nsamp` is {starts}, but there are only {possible} sets; all are tried."
        warnings.warn(message, OddpointWarning, stacklevel=4)
        starts = None
    if starts is None and possible > _MOST_STARTS:
        raise OddpointError(f"There are too many sets of {p + 1} rows to try; use nsamp='best'.")
    return starts

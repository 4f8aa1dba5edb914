"""Distribution functions and quantiles.

Arguments broadcast as NumPy's do, pandas labels are kept, and scalars give a float. A missing
argument gives NaN; one out of range gives NaN with a warning, as in R.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.special import beta
from oddpoint.numerics.special.chi_square import (
    fill_chi_square_quantiles,
    fill_chi_square_tails,
    ordinary_chi_square_tails,
)
from oddpoint.numerics.special.normal import fill_normal_quantiles, fill_normal_tails
from oddpoint.r._elementwise import broadcastable, evaluate
from oddpoint.r._inputs import as_floats


def pchisq(q: Any, df: Any, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The central chi-square distribution function, as ``pchisq(q, df)``.

    Parameters
    ----------
    q, df : float or array_like
        The values, and degrees of freedom that need not be whole.
    lower_tail : bool
        False gives P(X > q), which keeps its accuracy far out.
    log_p : bool
        Whether to return the logarithm.

    Examples
    --------
    >>> pchisq(2000, 2, lower_tail=False, log_p=True)
    -1000.0
    """
    steps = ordinary_chi_square_tails if as_floats(df, "df").size == 1 else None
    return evaluate(fill_chi_square_tails, 4e-5, lower_tail, log_p, steps, q=q, df=df)


def qchisq(p: Any, df: Any, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The central chi-square quantile, as ``qchisq(p, df)`` (Best and Roberts 1975).

    Parameters
    ----------
    p, df : float or array_like
        The probabilities, and degrees of freedom that need not be whole.
    lower_tail, log_p : bool
        Whether ``p`` is of the lower tail, and whether it is a logarithm.

    Examples
    --------
    >>> round(qchisq(0.975, df=2), 12)
    7.377758908228
    """
    return evaluate(fill_chi_square_quantiles, 2e-4, lower_tail, log_p, p=p, df=df)


def pnorm(
    q: Any, mean: Any = 0.0, sd: Any = 1.0, *, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The normal distribution function, as ``pnorm(q, mean, sd)`` (Cody 1969).

    Parameters
    ----------
    q, mean, sd : float or array_like
    lower_tail, log_p : bool
        As in :func:`pchisq`.

    Examples
    --------
    >>> pnorm([-3, 0]).round(5)
    array([0.00135, 0.5    ])
    """
    return evaluate(fill_normal_tails, 1.2e-5, lower_tail, log_p, q=q, mean=mean, sd=sd)


def qnorm(
    p: Any, mean: Any = 0.0, sd: Any = 1.0, *, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The normal quantile, as ``qnorm(p, mean, sd)`` (Wichura 1988; Maechler 2022).

    Parameters
    ----------
    p, mean, sd : float or array_like
    lower_tail, log_p : bool
        As in :func:`qchisq`.

    Examples
    --------
    >>> round(qnorm(0.975), 12)
    1.95996398454
    """
    return evaluate(fill_normal_quantiles, 5e-6, lower_tail, log_p, p=p, mean=mean, sd=sd)


def pbeta(q: Any, shape1: Any, shape2: Any, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The central beta distribution function, as ``pbeta(q, shape1, shape2)``.

    It is not R's algorithm: the two agree to about 12 digits while one shape is below 1,000.

    Parameters
    ----------
    q, shape1, shape2 : float or array_like
        The smaller shape must be from 0.01 to 1e12, and the larger at most 1e300. A zero or
        infinite one is a point mass.
    lower_tail, log_p : bool
        As in :func:`pchisq`.

    Examples
    --------
    >>> round(pbeta(0.5, 1, 3), 12)
    0.875
    """
    shapes = _within_limits(1, shape1=shape1, shape2=shape2)
    steps = beta.ordinary_beta_tails
    return evaluate(beta.fill_beta_tails, 5e-5, lower_tail, log_p, steps, q=q, **shapes)


def qbeta(p: Any, shape1: Any, shape2: Any, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The central beta quantile, as ``qbeta(p, shape1, shape2)``, to about 12 digits.

    Parameters
    ----------
    p, shape1, shape2 : float or array_like
        The shapes are as in :func:`pbeta`.
    lower_tail, log_p : bool
        As in :func:`qchisq`.

    Examples
    --------
    >>> round(qbeta(0.875, 1, 3), 12)
    0.5
    """
    shapes = _within_limits(1, shape1=shape1, shape2=shape2)
    return evaluate(beta.fill_beta_quantiles, 3e-4, lower_tail, log_p, p=p, **shapes)


def pf(q: Any, df1: Any, df2: Any, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The central F distribution function, as ``pf(q, df1, df2)``, as closely as :func:`pbeta`.

    Parameters
    ----------
    q, df1, df2 : float or array_like
        The smaller df must be from 0.02 to 2e12, and the larger at most 1e300. Either may be
        infinite.
    lower_tail, log_p : bool
        As in :func:`pchisq`.

    Examples
    --------
    >>> round(pf(3, 2, 2), 12)
    0.75
    """
    dfs = _within_limits(2, df1=df1, df2=df2)
    return evaluate(beta.fill_f_tails, 5e-5, lower_tail, log_p, beta.ordinary_f_tails, q=q, **dfs)


def qf(p: Any, df1: Any, df2: Any, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The central F quantile, as ``qf(p, df1, df2)``, to about 12 digits.

    R takes a df above 400,000 as infinite, and loses digits when the quantile is small beside
    df2/df1. This function does neither.

    Parameters
    ----------
    p, df1, df2 : float or array_like
        The degrees of freedom are as in :func:`pf`.
    lower_tail, log_p : bool
        As in :func:`qchisq`.

    Examples
    --------
    >>> round(qf(0.75, 2, 2), 12)
    3.0
    """
    dfs = _within_limits(2, df1=df1, df2=df2)
    return evaluate(beta.fill_f_quantiles, 3e-4, lower_tail, log_p, p=p, **dfs)


def pt(q: Any, df: Any, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """Student's central t distribution function, as ``pt(q, df)``, to about 12 digits.

    Parameters
    ----------
    q, df : float or array_like
        The df must be at least 0.02, and may be infinite.
    lower_tail, log_p : bool
        As in :func:`pchisq`.

    Examples
    --------
    >>> round(pt(1, df=1), 12)
    0.75
    """
    steps = beta.ordinary_t_tails
    return evaluate(beta.fill_t_tails, 5e-5, lower_tail, log_p, steps, q=q, df=_t_df(df))


def qt(p: Any, df: Any, *, lower_tail: bool = True, log_p: bool = False) -> Any:
    """Student's central t quantile, as ``qt(p, df)``, to about 12 digits.

    R loses digits very near probability ½, and in the far tail of a df just above 1. This does not.

    Parameters
    ----------
    p, df : float or array_like
        The df is as in :func:`pt`.
    lower_tail, log_p : bool
        As in :func:`qchisq`.

    Examples
    --------
    >>> round(qt(0.975, df=10), 9)
    2.228138852
    """
    return evaluate(beta.fill_t_quantiles, 3e-4, lower_tail, log_p, p=p, df=_t_df(df))


def _t_df(df: Any) -> Any:
    values, least = as_floats(df, "df"), 2 * beta.SHAPE_LIMITS[0]
    if (small := np.extract((values > 0) & (values < least), values)).size:
        raise OddpointError(f"`df` is {small[0]:g}; keep it from {least:g} up.")
    return df


def _within_limits(per_shape: int, **given: Any) -> dict[str, Any]:
    """The two parameters as they came, once they are known to suit the beta function."""
    low, high = (per_shape * limit for limit in beta.SHAPE_LIMITS)
    arrays, _ = broadcastable(given)
    smaller = np.minimum(*arrays)
    outside = ((smaller > 0) & (smaller < low)) | ((smaller > high) & (smaller < np.inf))
    if outside.any():
        raise OddpointError(
            f"The smaller of `{'` and `'.join(given)}` is {np.extract(outside, smaller)[0]:g}; "
            f"keep it from {low:g} to {high:g}."
        )
    for name, array in zip(given, arrays, strict=True):
        if ((array > beta.LARGEST_SHAPE) & (array < np.inf)).any():
            raise OddpointError(f"`{name}` is above {beta.LARGEST_SHAPE:g}; use infinity.")
    return given

"""R's ``quantile``, ``IQR``, ``median`` and ``mad``."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.order import quantiles as order
from oddpoint.numerics.order.selection import OrderStatistics
from oddpoint.r._inputs import as_series, as_vector, labelled

#: A probability this far outside [0, 1] is taken as a rounding error and moved to the end.
_PROBABILITY_SLACK = 100 * 2.0**-52
_QUARTILES = np.array([0.25, 0.75])


def quantile(
    x: Any,
    probs: Any = (0, 0.25, 0.5, 0.75, 1),
    *,
    na_rm: bool = False,
    names: bool = True,
    type: int = 7,
    digits: int = 7,
    fuzz: float | None = None,
) -> Any:
    """OrderStatistics quantiles, as ``quantile`` in R 4.5.3.

    Parameters
    ----------
    x : array_like
    probs : float or array_like
        Probabilities from 0 to 1. A missing one gives NaN.
    na_rm : bool
        Leave out missing values, which are otherwise an error.
    names : bool
        Label the result with percentages. False is quicker.
    type : int
        The definition, from 1 to 9, as numbered by Hyndman and Fan (1996).
    digits : int
        Significant digits of the labels.
    fuzz : float, optional
        The relative amount by which a position may fall short of a whole number and count as it.
        The default is four machine epsilons, but 0 for type 7.

    Returns
    -------
    Series, or an array without ``names``
        One value per probability.

    Examples
    --------
    >>> from oddpoint import r
    >>> r.quantile([1, 2, 4, 8], [0.25, 0.5]).to_dict()
    {'25%': 1.75, '50%': 3.0}
    >>> r.quantile([1, 2, 4, 8], [0.25, 0.5], type=6, names=False)
    array([1.25, 3.  ])
    """
    if fuzz is not None and not 0 <= fuzz < math.inf:
        raise OddpointError(f"`fuzz` is {fuzz!r}; use a small number that is not negative.")
    values, wanted = as_series(x, "quantile"), as_vector(probs, "probs")
    if all(0 <= p <= 1 for p in wanted.tolist()):
        result = _quantiles(values, wanted, na_rm, type, fuzz)
    else:
        wanted = _clamped(wanted)
        result = _quantiles(values, np.nan_to_num(wanted), na_rm, type, fuzz)
        result[np.isnan(wanted)] = np.nan
    return labelled(result, _percentages(wanted, digits)) if names else result


def iqr(x: Any, *, na_rm: bool = False, type: int = 7) -> float:
    """The distance between the quartiles of :func:`quantile`, as R's ``IQR``.

    Parameters
    ----------
    x : array_like
    na_rm : bool
        Leave out missing values, which are otherwise an error.
    type : int
        The definition of the quartiles, from 1 to 9.

    Examples
    --------
    >>> from oddpoint import r
    >>> r.iqr([1, 2, 4, 8])
    3.25
    """
    lower, upper = _quantiles(as_series(x, "iqr"), _QUARTILES, na_rm, type, None).tolist()
    return float(upper - lower)


def median(x: Any, *, na_rm: bool = False) -> float:
    """The middle value, or the mean of the middle two, as R's ``median``.

    Parameters
    ----------
    x : array_like
    na_rm : bool
        Leave out missing values, which otherwise make the result NaN.

    Examples
    --------
    >>> from oddpoint import r
    >>> r.median([1, 2, 4, None, 8], na_rm=True)
    3.0
    """
    values = as_series(x, "median")
    sample = OrderStatistics(values)
    return float(order.median(sample)) if na_rm or sample.n == len(values) else math.nan


def mad(
    x: Any,
    center: Any = None,
    constant: float = order.MAD_CONSTANT,
    *,
    na_rm: bool = False,
    low: bool = False,
    high: bool = False,
) -> float:
    """The median absolute deviation, as R's ``mad``.

    Parameters
    ----------
    x : array_like
    center : float or array_like, optional
        What to measure from: one number, or one for each value used. The default is the median.
    constant : float
        Multiplies the result. The default estimates the standard deviation of normal data.
    na_rm : bool
        Leave out missing values, which otherwise make the result NaN.
    low, high : bool
        Of two middle deviations, take the smaller or the larger in place of their mean.

    Notes
    -----
    R recycles a ``center`` of another length, and with ``low`` or ``high`` it can answer in spite
    of missing values. Here the first is an error and the second gives NaN.

    Examples
    --------
    >>> from oddpoint import r
    >>> r.mad([1, 2, 4, 8]), r.mad([1, 2, 4, 8], constant=1, high=True)
    (2.2239, 2.0)
    """
    values = as_series(x, "mad")
    if center is None:
        sample = OrderStatistics(values)
        n = sample.n if na_rm else len(values)
        middle = order.median(sample)
        # An infinite median is one of the values, whose deviation is then undefined.
        deviations = (
            sample.deviations(middle) if math.isfinite(middle) else OrderStatistics(np.empty(0))
        )
    else:
        values = values[~np.isnan(values)] if na_rm else values
        n = len(values)
        deviations = _deviations(values, as_vector(center, "center"))
    if low and high and n % 2 == 0:
        raise OddpointError("`low` and `high` are both set; choose one of them.")
    if deviations.n < n:
        return math.nan
    if low or high:
        return float(constant) * float(deviations.at((n - 1) // 2 if low else n // 2))
    return float(constant) * float(order.median(deviations))


def _deviations(values: Floats, centers: Floats) -> OrderStatistics:
    if len(centers) not in (1, len(values)):
        raise OddpointError(
            f"`center` has {len(centers)} values; pass one, or one for each of the {len(values)} "
            "values of `x` that are used."
        )
    with np.errstate(all="ignore"):
        signed = values - centers
    return OrderStatistics(np.abs(signed, out=signed), scratch=True)


def _quantiles(values: Floats, probs: Floats, na_rm: bool, kind: int, fuzz: float | None) -> Floats:
    if kind not in range(1, 10):
        raise OddpointError(f"`type` is {kind!r}; use a whole number from 1 to 9.")
    sample = OrderStatistics(values)
    if sample.n < len(values) and not na_rm:
        raise OddpointError("`x` has missing values; pass `na_rm=True` to leave them out.")
    with np.errstate(all="ignore"):
        return order.quantiles(sample, probs, kind, fuzz)


def _clamped(probs: Floats) -> Floats:
    outside = probs[(probs < -_PROBABILITY_SLACK) | (probs > 1 + _PROBABILITY_SLACK)]
    if len(outside):
        raise OddpointError(f"`probs` holds {outside.item(0)!r}; use probabilities from 0 to 1.")
    return np.clip(probs, 0, 1)


def _percentages(probs: Floats, digits: int) -> list[str]:
    """R's labels. From 100 probabilities on, they all get the same number of decimals."""
    if digits not in range(1, 23):
        raise OddpointError(f"`digits` is {digits!r}; use a whole number from 1 to 22.")
    percents = [abs(100 * p) for p in probs.tolist()]
    decimals = [
        len(np.format_float_positional(p, digits, fractional=False, trim="-").partition(".")[2])
        for p in percents
    ]
    if len(percents) >= 100:
        decimals = [max(decimals)] * len(percents)
    return ["" if math.isnan(p) else f"{p:.{d}f}%" for p, d in zip(percents, decimals, strict=True)]

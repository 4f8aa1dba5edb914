"""Running windows: R's ``runmed``, pracma's ``hampel``, and zoo's rolling mean and median."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.window_means import window_means
from oddpoint.numerics.order import windows
from oddpoint.r._inputs import as_floats, labelled, match_arg, row_labels
from oddpoint.r._options import number_between, whole_number

_END_RULES = ("median", "keep", "constant")
_NA_ACTIONS = ("+Big_alternate", "-Big_alternate", "na.omit", "fail")
#: What ``runmed`` puts in place of a missing value.
_BIG = 8.888888888e307


@dataclass(frozen=True, eq=False)
class Hampel:
    """The result of the Hampel filter.

    Attributes
    ----------
    y : ndarray or Series
        A copy of the series, with the window's median in place of each outlier.
    ind : ndarray
        The outliers' positions, from 0. It is empty where R gives NULL.
    """

    y: Any
    ind: Ints


def runmed(x: Any, k: int, endrule: str = "median", *, na_action: str = "+Big_alternate") -> Any:
    """Running medians, as R's ``runmed(x, k, endrule, na.action = na.action)``.

    Parameters
    ----------
    x : array_like or Series, shape (n,)
    k : int
        The window's width. An even one goes up by 1 and one above n comes down, with a warning.
    endrule : {"median", "keep", "constant"}
        For the (k − 1)/2 values at each end: medians of shrinking windows and Tukey's end rule,
        the data themselves, or the nearest full window's median.
    na_action : {"+Big_alternate", "-Big_alternate", "na.omit", "fail"}
        Missing values count as huge ones of alternating sign, and a median that is one of them
        is NaN. Or they are skipped and stay in place, or are refused.

    Examples
    --------
    >>> runmed([1, 5, 2, 80, 3, 4], 3, "keep")
    array([1., 2., 5., 3., 4., 4.])
    """
    endrule = match_arg(endrule, _END_RULES, "endrule")
    na_action = match_arg(na_action, _NA_ACTIONS, "na_action")
    values, k = _one_series(x).copy(), whole_number(k, "k", 0)
    is_missing = np.isnan(values)
    if na_action == "fail":
        _refuse_missing(values, "choose another `na_action`")
    used = ~is_missing if na_action == "na.omit" else np.ones(len(values), dtype=bool)
    if n := int(used.sum()):
        half = min(k // 2, (n - 1) // 2)
        if k != 2 * half + 1:
            message = f"`k` must be odd and at most {n}, so {2 * half + 1} is used for {k}."
            warnings.warn(message, OddpointWarning, stacklevel=2)
        first = -_BIG if na_action == "-Big_alternate" else _BIG
        values[used] = _running_medians(values[used], half, endrule, first)
    return labelled(values, row_labels(x))


def hampel(x: Any, k: int, t0: float = 3) -> Hampel:
    """The Hampel filter, as ``pracma::hampel(x, k, t0)``; see Pearson (1999).

    A value is an outlier if it is more than ``t0`` MADs from the median of its window. So where
    the MAD is zero, any departure is one. The ``k`` values at each end are never tested.

    Parameters
    ----------
    x : array_like or Series, shape (n,)
        No value may be missing.
    k : int
        The values on each side: a window holds 2k + 1.
    t0 : float
        The threshold. With 0 this is a running median.

    Examples
    --------
    >>> hampel([1, 2, 3, 40, 5, 6, 7], 2)
    Hampel(y=array([1., 2., 3., 5., 5., 6., 7.]), ind=array([3]))
    """
    values, k = _one_series(x).copy(), whole_number(k, "k", 0)
    threshold = 0.0 if np.isscalar(t0) and t0 == 0 else number_between(t0, "t0", 0)
    _refuse_missing(values, "leave out the missing values")
    if len(values) < 2 * k + 1:
        raise OddpointError(
            f"`k` is {k}, so a window holds {2 * k + 1} values, but `x` has {len(values)}; "
            "use a smaller `k`."
        )
    is_outlier, medians, mads = windows.hampel_outliers(values, k, threshold)
    if np.isnan(mads).any():
        raise OddpointError(
            f"Most values around position {k + np.isnan(mads).argmax()} (from 0) of `x` are "
            "infinite, so their window has no MAD; leave them out."
        )
    positions = k + np.flatnonzero(is_outlier)
    values[positions] = medians[is_outlier]
    return Hampel(labelled(values, row_labels(x)), positions)


def rollmean(x: Any, k: int, fill: float | None = None, *, align: str = "center") -> Any:
    """Running means, as ``zoo::rollmean(x, k, fill, align = align)``.

    Parameters
    ----------
    x : array_like or Series, shape (n,)
        A window with a missing value gives NaN.
    k : int
        The window's width.
    fill : float, optional
        The value for places without a full window; ``np.nan`` is R's NA. By default they are
        left out, so that n − k + 1 values remain.
    align : {"center", "left", "right"}
        Where a place is in its window. With an even ``k``, a centred window has one more value
        after it than before, where pandas has one more before.

    Notes
    -----
    In R, one infinite or huge value spoils all later means. Here it affects its own windows only.

    Examples
    --------
    >>> rollmean([1, 2, 6, 4], 3, fill=np.nan)
    array([nan,  3.,  4., nan])
    """
    return _rolled(window_means, x, k, fill, align)


def rollmedian(x: Any, k: int, fill: float | None = None, *, align: str = "center") -> Any:
    """Running medians, as ``zoo::rollmedian(x, k, fill, align = align)``.

    The arguments are those of :func:`rollmean`. With an even ``k`` this gives each window's
    median, where zoo takes windows of k + 1 values.

    Examples
    --------
    >>> rollmedian([1, 2, 60, 4], 3)
    array([2., 4.])
    """
    return _rolled(windows.window_medians, x, k, fill, align)


def _one_series(x: Any) -> Floats:
    values = as_floats(x)
    if math.prod(values.shape[1:]) != 1:
        raise OddpointError(f"`x` has shape {values.shape}; pass one series at a time.")
    return values.ravel()


def _refuse_missing(values: Floats, advice: str) -> None:
    if (is_missing := np.isnan(values)).any():
        raise OddpointError(f"`x` is missing at position {is_missing.argmax()} (from 0); {advice}.")


def _running_medians(values: Floats, half: int, endrule: str, first_big: float) -> Floats:
    gaps, last = np.flatnonzero(np.isnan(values)), len(values) - 1 - half
    smooth = values.copy()
    smooth[gaps] = np.resize([first_big, -first_big], len(gaps))
    smooth[half : last + 1] = windows.window_medians(smooth, 2 * half + 1)
    if len(gaps):
        smooth[np.abs(smooth) == _BIG] = np.nan
    if endrule == "constant":
        smooth[:half], smooth[last + 1 :] = smooth[half], smooth[last]
    return windows.smooth_ends(smooth, half) if endrule == "median" else smooth


def _rolled(
    average: Callable[[Floats, int], Floats], x: Any, k: int, fill: float | None, align: str
) -> Any:
    values, width, labels = _one_series(x), whole_number(k, "k", 1), row_labels(x)
    leads = {"center": (width - 1) // 2, "left": 0, "right": width - 1}
    before = leads[match_arg(align, list(leads), "align")]
    averages = average(values, width)
    full = slice(before, before + len(averages))
    if fill is None:
        return labelled(averages, None if labels is None else labels[full])
    filler = as_floats(fill, "fill")
    if filler.size != 1:
        raise OddpointError(f"`fill` has {filler.size} values; pass one, such as `np.nan`.")
    filled = np.full(len(values), filler.item())
    filled[full] = averages
    return labelled(filled, labels)

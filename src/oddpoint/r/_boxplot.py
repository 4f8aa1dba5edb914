"""R's ``fivenum`` and ``boxplot.stats``."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.order.quantiles import extremes, fences, hinges, whiskers
from oddpoint.numerics.order.selection import OrderStatistics, outside
from oddpoint.r._inputs import as_series, as_vector, column_labels, labelled, row_labels

#: The half-width of the notch, in spreads over √n (McGill, Tukey and Larsen 1978).
NOTCH = 1.58


@dataclass(frozen=True, eq=False)
class BoxplotStats:
    """What a boxplot draws.

    Attributes
    ----------
    stats : ndarray of shape (5,)
        The lower whisker's end, the lower hinge, the median, the upper hinge and the upper
        whisker's end.
    n : int
        How many values are not missing.
    conf : ndarray of shape (2,), or None
        The ends of the notch.
    out : ndarray, or Series for a Series
        The values beyond the fences, in their input order and with their labels.
    """

    stats: Floats
    n: int
    conf: Floats | None
    out: Any


def fivenum(x: Any, *, na_rm: bool = True) -> Floats:
    """Tukey's minimum, lower hinge, median, upper hinge and maximum, as R's ``fivenum``.

    Parameters
    ----------
    x : array_like
    na_rm : bool
        Leave out missing values, which otherwise make all five NaN.

    Notes
    -----
    Integers are taken as doubles, so they do not overflow from 2**30 on as they do in R.

    Examples
    --------
    >>> from oddpoint import r
    >>> r.fivenum([1, 2, 4, 8])
    array([1. , 1.5, 3. , 6. , 8. ])
    """
    values = as_series(x, "fivenum")
    sample = OrderStatistics(values)
    if sample.n < len(values) and not na_rm:
        return np.full(5, np.nan)
    box = hinges(sample)
    lowest, highest = extremes(sample)
    return np.array([lowest, *box, highest])


def boxplot_stats(
    x: Any, coef: float = 1.5, *, do_conf: bool = True, do_out: bool = True
) -> BoxplotStats:
    """The box, whiskers, notch and outlying values of Tukey's boxplot, as R's ``boxplot.stats``.

    The box runs between the hinges of :func:`fivenum`. For an even count these are not the
    quartiles that NumPy, Matplotlib and ggplot2 use, and they can flag other values.

    Parameters
    ----------
    x : array_like
        Missing values are left out.
    coef : float
        How many box lengths the fences lie beyond the box. A value on a fence is inside. With 0,
        the whiskers reach the extremes and no value is outlying.
    do_conf, do_out : bool
        Whether to fill in ``conf`` and ``out``.

    Examples
    --------
    >>> from oddpoint import r
    >>> box = r.boxplot_stats([1, 2, 3, 4, 100])
    >>> box.stats, box.out
    (array([1., 2., 3., 4., 4.]), array([100.]))
    """
    values = box_values(x, coef)
    sample = OrderStatistics(values)
    box = hinges(sample)
    limits = fences(box[0], box[2], float(coef)) if coef else None
    return BoxplotStats(*box_fields(x, values, sample, box, limits, do_conf, do_out))


def box_values(x: Any, coef: float) -> Floats:
    """The values of a boxplot, once its arguments are checked."""
    if not (isinstance(coef, float | Real) and coef >= 0):
        raise OddpointError(f"`coef` is {coef!r}; use one number that is not negative.")
    if column_labels(x) is not None:
        raise OddpointError("`x` is a table; pass one of its columns.")
    return as_vector(x)


def box_fields(
    x: Any,
    values: Floats,
    sample: OrderStatistics,
    box: tuple[float, float, float],
    limits: tuple[float, float] | None,
    do_conf: bool,
    do_out: bool,
) -> tuple[Floats, int, Floats | None, Any]:
    """The fields of :class:`BoxplotStats`, given the hinges and the fences, if there are any."""
    lower, middle, upper = box
    spread = upper - lower
    rows = np.empty(0, np.int64)
    if limits is not None:
        if math.isnan(spread):
            # The box has no length to go by, so R sets the infinite values apart.
            limits = (-np.finfo(float).max, np.finfo(float).max)
        rows = outside(values, *limits)
    out = values[rows]
    lowest, highest = whiskers(sample, out, limits[0]) if limits and len(out) else extremes(sample)
    if limits is not None and (math.isnan(limits[0]) or math.isnan(limits[1])):
        # Against an undefined fence R cannot tell, and it lists each such value as missing.
        undecided = np.where((values < limits[0]) | (values > limits[1]), values, np.nan)
        rows = np.flatnonzero(~np.isnan(values))
        out = undecided[rows]
    if not do_out:
        rows, out = rows[:0], np.empty(0)
    labels = row_labels(x)
    notch = NOTCH * spread / math.sqrt(sample.n) if sample.n else math.nan
    return (
        np.array([lowest, *box, highest]),
        sample.n,
        np.array([middle - notch, middle + notch]) if do_conf else None,
        out if labels is None else labelled(out, labels[rows]).rename(x.name),
    )

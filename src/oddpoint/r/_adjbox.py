"""robustbase's ``mc`` and ``adjboxStats``."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.order.medcouple import (
    C_HUBERIZE,
    EPS1,
    EPS2,
    MAXIT,
    adjusted_fences,
    medcouples,
)
from oddpoint.numerics.order.quantiles import hinges
from oddpoint.numerics.order.selection import OrderStatistics
from oddpoint.r._boxplot import BoxplotStats, box_fields, box_values
from oddpoint.r._inputs import as_series


@dataclass(frozen=True, eq=False)
class AdjboxStats(BoxplotStats):
    """What an adjusted boxplot draws: the fields of :class:`BoxplotStats`, and the fences.

    Attributes
    ----------
    fence : ndarray of shape (2,)
        The values beyond these are in ``out``.
    """

    fence: Floats


def mc(
    x: Any,
    *,
    na_rm: bool = False,
    do_reflect: bool | None = None,
    do_scale: bool = False,
    c_huberize: float = C_HUBERIZE,
    eps1: float = EPS1,
    eps2: float = EPS2,
    maxit: int = MAXIT,
) -> float:
    """The medcouple, a robust skewness from −1 to 1, as ``robustbase::mc`` 0.99-7, in O(n log n).

    Parameters
    ----------
    x : array_like
    na_rm : bool
        Leave out missing values, which otherwise make the result NaN.
    do_reflect : bool, optional
        Average with the mirrored sample, which gives the ordinary median of the kernel values and
        not the lower one. The default does so for up to 100 values.
    do_scale : bool
        First divide by the greatest distance from the median, as robustbase did before 0.95.
    c_huberize : float
        Values more than this many robust scales from the centre are first pulled in to there.
    eps1 : float
        The relative distance within which a value is tied with the median, or two kernel values
        with each other.
    eps2 : float
        With ``do_scale``, two scaled values within twice this are tied.
    maxit : int
        The most rounds of the search.

    Notes
    -----
    This departs from R where R is silently wrong:

    - Without reflection, R gives −1 if about 15 in 16 values or more are equal. Here that is 0,
      as R has it with reflection.
    - Ties that differ in their last bits, as differences of rounded readings do, can move R's
      answer anywhere, even past ±1. Here those within ``eps1`` of the median are exact ties.
    - R takes values within 1e-28 of the median as tied with it. Here the units do not matter.
    - Values that are pulled in are placed with the exact :func:`qn`.

    References
    ----------
    Brys, Hubert and Struyf (2004), "A robust measure of skewness", JCGS 13, 996-1017.

    Examples
    --------
    >>> from oddpoint import r
    >>> r.mc([1, 2, 7, 9, 10])
    -0.3333333333333333
    """
    options = {"c_huberize": c_huberize, "eps1": eps1, "eps2": eps2, "maxit": maxit}
    for name, value in options.items():
        if not value >= 0:
            raise OddpointError(f"`{name}` is {value!r}; use a number that is not negative.")
    values = as_series(x, "mc")
    ordered = OrderStatistics(values).sorted()
    if len(ordered) < len(values) and not na_rm:
        return math.nan
    result = medcouples(
        ordered,
        np.zeros(1, np.int64),
        np.array([len(ordered)]),
        reflect=do_reflect,
        scaled=bool(do_scale),
        c_huberize=float(c_huberize),
        eps1=float(eps1),
        eps2=float(eps2),
        maxit=int(maxit),
    ).item()
    if math.isnan(result):
        raise OddpointError(f"The medcouple was not found in {maxit} rounds; raise `maxit`.")
    return result


def adjbox_stats(
    x: Any,
    coef: float = 1.5,
    a: float = -4,
    b: float = 3,
    *,
    do_conf: bool = True,
    do_out: bool = True,
    **mc_options: Any,
) -> AdjboxStats:
    """The boxplot adjusted for skewness, as ``robustbase::adjboxStats`` 0.99-7.

    With medcouple M ≥ 0, the fences lie ``coef * exp(a * M)`` box lengths below the box and
    ``coef * exp(b * M)`` above it. For M < 0 they are mirrored.

    Parameters
    ----------
    x : array_like
        Missing values are left out.
    coef : float
        As in :func:`boxplot_stats`.
    a, b : float
        How the medcouple moves the fences on the side of the shorter and of the longer tail.
    do_conf, do_out : bool
        Whether to fill in ``conf`` and ``out``.
    **mc_options
        Passed to :func:`mc`.

    References
    ----------
    Hubert and Vandervieren (2008), "An adjusted boxplot for skewed distributions", CSDA 52,
    5186-5201.

    Examples
    --------
    >>> from oddpoint import r
    >>> x = [1, 2, 2, 3, 4, 6, 9, 14, 40]
    >>> r.boxplot_stats(x).out, r.adjbox_stats(x).out
    (array([40.]), array([], dtype=float64))
    """
    values = box_values(x, coef)
    sample = OrderStatistics(values)
    ordered = sample.sorted()
    lower, _, upper = box = hinges(sample)
    limits = (math.nan, math.nan)
    if coef and not math.isnan(upper - lower):
        limits = adjusted_fences(lower, upper, mc(ordered, **mc_options), float(coef), a, b)
    fields = box_fields(x, values, sample, box, limits if coef else None, do_conf, do_out)
    return AdjboxStats(*fields, fence=np.array(limits))

"""Regression diagnostics. Another kind of model joins in through ``function.register``.

Each result has all of the table's rows. A row is NaN if it has a missing value or a weight of 0,
and in all but ``hatvalues`` also if its leverage is 1 or the whole fit is exact.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.models import influence
from oddpoint.r._distributions import pf
from oddpoint.r._fitted import FittedModel, checked
from oddpoint.r._inputs import match_arg


@dataclass(frozen=True, eq=False)
class InfluenceMeasures:
    """The measures of each row, and whether each is beyond R's cutoff: true, false or missing."""

    infmat: pd.DataFrame
    is_inf: pd.DataFrame


@singledispatch
def hatvalues(model: Any) -> pd.Series[float]:
    """Each row's leverage h, as ``hatvalues(model)``: its own share in its fitted value."""
    return checked(model).by_row(model.influence.h)


@singledispatch
def rstandard(model: Any, *, type: str | None = None) -> pd.Series[float]:
    """Standardised residuals e/(s·√(1 − h)), as ``rstandard(model, type)``.

    ``type`` is "sd.1" or "predictive" for ``lm``, and "deviance" or "pearson" for ``glm``.
    """
    fitted = checked(model)
    measures = fitted.influence
    if isinstance(measures, influence.GeneralisedInfluence):
        if match_arg(type or "deviance", ("deviance", "pearson"), "type") == "pearson":
            return fitted.by_row(measures.pearson_rstandard())
    elif match_arg(type or "sd.1", ("sd.1", "predictive"), "type") == "predictive":
        return fitted.by_row(measures.rounded / measures.g)
    return fitted.by_row(measures.rstandard())


@singledispatch
def rstudent(model: Any) -> pd.Series[float]:
    """Residuals scaled by the fit without their own row, as ``rstudent(model)``.

    Unlike R, a gross outlier is never NaN. If the other rows fit exactly, it is infinite.
    """
    return checked(model).by_row(model.influence.rstudent())


@singledispatch
def cooks_distance(model: Any) -> pd.Series[float]:
    """How far each row moves the coefficients together, as ``cooks.distance(model)``.

    Examples
    --------
    >>> from oddpoint import r
    >>> model = r.lm("y ~ x", {"y": [1, 2, None, 3, 5, 2], "x": [1, 2, 3, 4, 5, 9]})
    >>> cooks_distance(model).round(2).tolist()
    [0.38, 0.01, nan, 0.01, 0.33, 5.33]
    """
    return checked(model).by_row(model.influence.cooks_distance())


@singledispatch
def dffits(model: Any) -> pd.Series[float]:
    """How far each row moves its own fitted value, in standard errors, as ``dffits(model)``."""
    return checked(model).by_row(model.influence.dffits())


@singledispatch
def dfbeta(model: Any) -> pd.DataFrame:
    """How far each row moves each coefficient that is not aliased, as ``dfbeta(model)``."""
    return _by_coefficient(model, checked(model).influence.dfbeta())


@singledispatch
def dfbetas(model: Any) -> pd.DataFrame:
    """The same in standard errors, as ``dfbetas(model)``."""
    return _by_coefficient(model, checked(model).influence.dfbetas())


def covratio(model: Any) -> pd.Series[float]:
    """How each row changes the coefficients' generalised variance, as ``covratio(model)``."""
    return checked(model).by_row(model.influence.covratio())


def influence_measures(model: Any) -> InfluenceMeasures:
    """All the measures with R's cutoffs, as ``influence.measures(model)``.

    The columns are ``dfb.`` and each coefficient's full name, then ``dffit``, ``cov.r``,
    ``cook.d`` and ``hat``. With n rows and k coefficients the cutoffs are |dfbetas| > 1,
    |dffit| > 3√(k/(n − k)), |1 − cov.r| > 3k/(n − k), Cook's distance above the median of
    F(k, n − k), and hat > 3k/n. Together they mark many ordinary rows.
    """
    fitted = checked(model)
    measures, k = fitted.influence, fitted.rank
    n = int((measures.h > 0).sum())
    if n <= k:
        raise OddpointError(f"The model has {k} coefficients for {n} rows; use fewer terms.")
    table = dfbetas(fitted).add_prefix("dfb.")
    flags = table.abs() > 1
    dffit, ratio, cook = measures.dffits(), measures.scale_ratio(), measures.cooks_distance()
    for name, values, is_beyond in (
        ("dffit", dffit, abs(dffit) > 3 * math.sqrt(k / (n - k))),
        ("cov.r", ratio, abs(1 - ratio) > 3 * k / (n - k)),
        ("cook.d", cook, pf(cook, k, n - k) > 0.5),
        ("hat", measures.h, measures.h > 3 * k / n),
    ):
        table[name] = fitted.in_place(values)
        flags[name] = fitted.in_place(np.asarray(is_beyond, np.float64)) == 1
    return InfluenceMeasures(table, flags.astype("boolean").mask(table.isna().to_numpy()))


def _by_coefficient(model: FittedModel[Any], values: Floats) -> pd.DataFrame:
    names = [model.rows.names[column] for column in model.fit.qr.kept]
    return pd.DataFrame(model.in_place(values), model.index, names)

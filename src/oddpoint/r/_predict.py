"""A model's residuals, and its predictions for new rows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.numerics.models.generalised import GeneralisedFit
from oddpoint.numerics.models.prediction import Predictor
from oddpoint.r._fitted import checked, spread
from oddpoint.r._inputs import match_arg
from oddpoint.tables.frames import as_frame


@dataclass(frozen=True, eq=False)
class Prediction:
    """Predicted means with their standard errors, and the residual scale of the fit."""

    fit: pd.Series[float]
    se_fit: pd.Series[float]
    residual_scale: float


@singledispatch
def residuals(model: Any, type: str | None = None) -> pd.Series[float]:
    """Each row's residual, as ``residuals(model, type)``.

    ``type`` is "response", "working", "deviance" or "pearson". The default is "response" for
    ``lm`` and "deviance" for ``glm``. For ``lmer``, ``scaled=True`` divides by σ. For ``coxph`` the
    types are "martingale" (the default), "deviance", "dfbeta" and "dfbetas".
    """
    fitted = checked(model)
    fit = fitted.fit
    if isinstance(fit, GeneralisedFit):
        kinds = {"deviance": fit.deviance_residuals, "pearson": fit.pearson_residuals}
        kinds |= {"working": fit.residuals, "response": fit.y - fit.fitted}
    else:
        weighted = fit.residuals if fit.weights is None else fit.residuals * np.sqrt(fit.weights)
        kinds = dict.fromkeys(("response", "working"), fit.residuals)
        kinds |= dict.fromkeys(("deviance", "pearson"), weighted)
    return fitted.by_row(kinds[match_arg(type or next(iter(kinds)), list(kinds), "type")])


def predict(model: Any, newdata: Any, *, se_fit: bool = False, type: str = "link") -> Any:
    """Predict new rows, as ``predict(model, newdata, se.fit, type)``.

    Parameters
    ----------
    newdata : table
        It needs no response. A row is NaN if it has a missing value, a level that the fit did not
        see, or a combination of values that aliasing leaves undetermined.
    se_fit : bool
        Return a result with the fields ``fit``, ``se_fit`` and ``residual_scale``, not a Series.
    type : {"link", "response"}
        The scale of the predictions of a ``glm``.

    Examples
    --------
    >>> from oddpoint import r
    >>> model = r.lm("y ~ g", {"y": [1, 3, 5, 9], "g": ["a", "a", "b", "b"]})
    >>> predict(model, {"g": ["b", "c"]}).round(3).tolist()
    [7.0, nan]
    """
    fit, frame = checked(model).fit, as_frame(newdata)
    on_response = match_arg(type, ("link", "response"), "type") == "response"
    rows = model.design.apply(frame, response=False)
    predictor = Predictor.of(fit)
    means = predictor.predict(rows.x, rows.offset)
    slopes, variance = np.where(np.isnan(means), np.nan, 1), fit.dispersion
    scale = math.sqrt(variance)
    if isinstance(fit, GeneralisedFit):
        variance = scale * scale
        if on_response:
            means, slopes = fit.family.link.mean_and_slope(means)
    predicted = pd.Series(spread(means, rows.used), frame.index)
    if not se_fit:
        return predicted
    errors = predictor.standard_errors(rows.x, variance) * abs(slopes)
    return Prediction(predicted, pd.Series(spread(errors, rows.used), frame.index), scale)

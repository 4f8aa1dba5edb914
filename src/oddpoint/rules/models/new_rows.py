"""New rows against a saved linear model."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.models.prediction import Predictor
from oddpoint.rules.models.model import Measure, Model, Outcome, Request, left_out
from oddpoint.rules.problems import Problem
from oddpoint.rules.r_code import ROUNDING
from oddpoint.rules.results import Estimates, Shapes
from oddpoint.tables.design import Design
from oddpoint.tables.responses import numeric_response

SHAPES: Shapes = {"r": (-1, -1), "relations": (-1, -1), "reach": (-1,), "sigma": ()}
PREDICTION_ERROR = Measure("prediction error in standard errors", ("predict",))
_UNDETERMINED = Problem("the reference has no rows with such a combination of values")


def judge_new(request: Request, frame: pd.DataFrame, estimates: Estimates, n: int) -> Outcome:
    """A group's rows against the ``estimates`` from ``n`` others."""
    design = Design.from_json(estimates["design"])
    rows, weights = design.apply(frame), request.weights_of(frame)
    predictor = Predictor(*(estimates[field.name] for field in fields(Predictor)))
    predicted, positions = predictor.predict(rows.x, rows.offset), frame.index.to_numpy()[rows.used]
    w = np.ones(len(predicted)) if weights is None else weights[rows.used]
    others = left_out(request, frame, rows) | {_UNDETERMINED: positions[np.isnan(predicted)]}
    kept = (w > 0) & ~np.isnan(predicted)
    parts: tuple[Any, ...] = positions, numeric_response(design, rows), predicted, rows.x, w
    return Outcome(NewRows(predictor, estimates["sigma"], n, *(p[kept] for p in parts)), others)


def check_saved(estimates: Estimates) -> None:
    """Refuse a group's estimates, read from a file, that do not belong together."""
    design, b, r = Design.from_json(estimates["design"]), estimates["coefficients"], estimates["r"]
    k, aliased = np.count_nonzero(~np.isnan(b)), np.count_nonzero(np.isnan(b))
    is_sound = r.shape == (k, k) and np.isfinite(r).all() and r.diagonal().all()
    is_sound &= estimates["relations"].size == aliased * len(b) == len(estimates["reach"]) * len(b)
    if not (is_sound and 0 < estimates["sigma"] < np.inf and len(estimates["terms"]) == len(b)):
        raise ValueError(f"the estimates do not fit the model {design.formula}")


class NewRows(Model):
    """Each row's error over its standard error: t = (y − ŷ)/√(se(ŷ)² + s²/w).

    That is the ``rstudent`` which the row would have if it alone were added to the fit.
    """

    axis_names = ("predicted value", "prediction error", "standardised error")

    def __init__(
        self,
        predictor: Predictor,
        sigma: float,
        n: int,
        rows: Ints,
        observed: Floats,
        predicted: Floats,
        x: Floats,
        weights: Floats,
    ) -> None:
        self.rows, self.observed, self.predicted = rows, observed, predicted
        self.linear_predictor, self.raw_residual = predicted, observed - predicted
        self.predictor, self.k, self.df = predictor, len(predictor.r), n - len(predictor.r)
        of_mean = np.square(predictor.standard_errors(x, sigma * sigma))
        variance = of_mean + sigma * sigma / weights
        self.rstudent = self.residual = self.raw_residual / np.sqrt(variance)
        self.leverage, self.sigma = of_mean / variance, sigma

    def rounding(self, scores: Floats) -> float:
        r, b = self.predictor.r, self.predictor.coefficients
        terms = abs(r * b[~np.isnan(b)]).sum() / self.sigma
        return float(ROUNDING * (np.linalg.cond(r / abs(r).max(axis=0)) + terms))

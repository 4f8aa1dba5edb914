"""The Cox model of one group."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.progress import Report
from oddpoint.rules.models.model import Measure, Model, Outcome, Request, left_out, too_few
from oddpoint.rules.problems import Problem
from oddpoint.tables.design import ModelRows, learn_design
from oddpoint.tables.vectors import Numbers
from oddpoint.wording import counted

if TYPE_CHECKING:
    from oddpoint.numerics.models.cox import CoxFit

_UNSETTLED = Problem("the fit did not converge", "use fewer terms")


class Cox(Model):
    """survival's ``coxph``. What is observed and predicted is each row's number of events."""

    title, r_function = "Cox model", "survival::coxph"
    methods: ClassVar = {
        "residual": Measure("deviance residual", ("residuals",)),
        "dfbetas": Measure("DFBETAS", ("residuals",)),
    }
    axis_names = ("linear predictor", "martingale residual", "deviance residual")
    is_normal = has_r_bits = False

    def __init__(self, fit: CoxFit, rows: ModelRows, positions: Ints) -> None:
        self.fit, self.rows, self._names, response = fit, positions, rows.names[1:], rows.response
        assert isinstance(response, Numbers)
        self._times = response.values[:, 0]
        self.k, self.df, self.standard_errors = len(fit.kept), math.inf, fit.standard_errors
        self.observed, self.predicted = fit.died.astype(np.float64), fit.expected
        self.linear_predictor = fit.linear_predictors
        self.raw_residual, self.residual = fit.martingale(), fit.deviance()

    dfbetas = property(lambda self: self._changes / self.standard_errors)

    @cached_property
    def _changes(self) -> Floats:
        return self.fit.dfbeta()

    @cached_property
    def coefficients(self) -> pd.Series[float]:  # type: ignore[override]
        beta = np.full(len(self._names), np.nan)
        beta[self.fit.kept] = self.fit.beta
        return pd.Series(beta, list(self._names))

    @classmethod
    def fitted(cls, request: Request, frame: pd.DataFrame, progress: Report) -> Outcome:
        from oddpoint.r._coxph import cox_fit_of_rows

        design, rows = learn_design(replace(request.formula, intercept=True), frame)
        fit = cox_fit_of_rows(design, rows, frame)
        others, n, k = left_out(request, frame, rows), len(rows.x), len(fit.kept)
        if n < k + 2:
            return Outcome(too_few(n, k), others)
        positions = frame.index.to_numpy()[rows.used]
        return Outcome(cls(fit, rows, positions) if fit.converged else _UNSETTLED, others)

    def changes(self) -> Floats:
        return self._changes

    def doubts(self, place: Any = ()) -> Iterator[Problem]:
        if self.k < len(self._names):
            yield from super().doubts()
        if negative := int((self._times < 0).sum()):
            yield Problem(
                f"the time is below 0 in {counted(negative, 'row')}, which the model cannot "
                "notice, as it uses only their order",
                "check the dates",
            )
        if growing := [self._names[j] for j in self.fit.kept[self.fit.unbounded]]:
            yield Problem(
                f"the coefficient of {growing[0]} may be infinite, as for a level without events",
                "merge such levels, or use fewer terms",
            )

    def rounding(self, scores: Floats) -> float:
        # The likelihood is flat along a coefficient that grows without bound.
        if self.fit.unbounded.any():
            return 1e-4
        # Beyond the tier's bound, errors grow with the condition of the estimates' correlations.
        correlations = self.fit.variance / np.outer(self.standard_errors, self.standard_errors)
        return 1e-12 + 1e-14 * float(np.linalg.cond(correlations) if self.k else 0)

"""The Cox model of one group."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.models.cox import CoxFit, fit_cox
from oddpoint.numerics.models.segments import Segments
from oddpoint.progress import Report
from oddpoint.r._coxph import cox_fit_of_rows, survival
from oddpoint.r._model_rows import crossed
from oddpoint.rules.models.model import Measure, Model, Outcome, Request, left_out, too_few
from oddpoint.rules.problems import Problem
from oddpoint.tables.design import Designs, learn_design
from oddpoint.wording import counted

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

    def __init__(self, fit: CoxFit, names: Sequence[str], rows: Ints, times: Floats) -> None:
        self.fit, self.rows, self._names, self._times = fit, rows, names[1:], times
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
        design, rows = learn_design(replace(request.formula, intercept=True), frame)
        fit, times = cox_fit_of_rows(design, rows, frame), survival(design.formula, frame)[0]
        model = cls(fit, rows.names, frame.index.to_numpy()[rows.used], times[rows.used])
        return Outcome(model.if_usable(), left_out(request, frame, rows))

    @classmethod
    def fitted_together(
        cls, request: Request, frame: pd.DataFrame, groups: Segments
    ) -> Iterator[tuple[Any, Outcome]]:
        """The groups share the work on the formula, which takes longer than a fit."""
        formula, positions = replace(request.formula, intercept=True), frame.index.to_numpy()
        times, died, is_0_or_1 = survival(formula, frame, groups)
        for cohort in Designs(formula, frame, None, groups).cohorts() if is_0_or_1 else ():
            with contextlib.suppress(OddpointError):
                rows, models = cohort.rows(), {}
                used, strata = np.flatnonzero(rows.used), crossed(rows, formula.strata)
                for place in np.flatnonzero(cohort.groups.counts(died[used])).tolist():
                    own = cohort.groups.rows(place)
                    at, offset = used[own], None if rows.offset is None else rows.offset[own]
                    with contextlib.suppress(OddpointError):
                        fit = fit_cox(rows.x[own, 1:], times[at], died[at], strata[own], offset)
                        models[place] = cls(fit, cohort.design(place)[1], positions[at], times[at])
                is_fitted = np.isin(cohort.groups.places(), list(models))
                others = left_out(request, frame, rows, cohort.own(is_fitted))
                for place, model in models.items():
                    yield cohort.members[place], Outcome(model.if_usable(), others)
                    others = {}  # One outcome brings those of all.

    def if_usable(self) -> Model | Problem:
        """Itself, or the reason that its rows cannot be judged."""
        if len(self.rows) < self.k + 2:
            return too_few(len(self.rows), self.k)
        return self if self.fit.converged else _UNSETTLED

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

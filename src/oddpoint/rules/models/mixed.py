"""The linear mixed model of one group."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from oddpoint import r
from oddpoint.numerics.arrays import Floats
from oddpoint.progress import Report
from oddpoint.rules.models.model import Measure, Model, Outcome, Request, left_out, too_few
from oddpoint.rules.problems import Problem
from oddpoint.tables.design import learn_design
from oddpoint.tables.responses import numeric_response
from oddpoint.wording import number

if TYPE_CHECKING:
    from oddpoint.r._lmer import Lmer

#: How far R's search may leave a steady fit's scores, and as a share small deletion measures.
_TIER, _DELETIONS_WITHIN = 2e-3, 2e-2
#: Beyond this many standard deviations from 0, searches that agree can all miss R's answer.
_FAR_FROM_0 = 4
_BY_REFIT = ("cooks", "dfbetas")


class Mixed(Model):
    """lme4's ``lmer``. Cook's distance and DFBETAS come from a refit without each unit."""

    title, r_function = "linear mixed model", "lme4::lmer"
    methods: ClassVar = {
        "rstudent": Measure("studentised residual", ("rstudent", "car::outlierTest")),
        "residual": Measure("scaled residual", ("residuals",)),
        "leverage": Measure("leverage", ("hatvalues",)),
        "cooks": Measure("Cook's distance by refitting", ("influence", "cooks.distance")),
        "dfbetas": Measure("DFBETAS by refitting", ("influence", "dfbetas")),
    }
    axis_names = ("fitted value", "residual", "scaled residual")
    has_r_bits = False

    def __init__(self, request: Request, model: Lmer, progress: Report) -> None:
        self.model, self.coefficients, used = model, model.coefficients, model.rows.used
        self.rows = model.index.to_numpy()[used]
        self.k, self.df = len(model.fit.kept), model.df_residual - 1
        self.is_steady = model.is_steady and not _has_uncentred_slope(model)
        self.standard_errors = model.fit.solution.standard_errors
        self.observed = numeric_response(model.design, model.rows)
        self.predicted = self.linear_predictor = model.fitted_values.to_numpy()[used]
        self.raw_residual = model.fit.solution.residuals
        self.residual = self.raw_residual / model.sigma
        self.disagreement = model.fit.disagreement
        self.is_one_step = request.method not in _BY_REFIT
        if not self.is_one_step:
            refits = r.influence(model, request.delete, progress=progress)
            units = refits.unit_of_row[used]
            self.firsts = ~pd.Index(units).duplicated()
            self.cooks = refits.cooks_distance.to_numpy()[units]
            self.dfbetas = -refits.dfbetas.to_numpy()[units]
            self._changes = -refits.dfbeta.to_numpy()[units]

    @classmethod
    def fitted(cls, request: Request, frame: pd.DataFrame, progress: Report) -> Outcome:
        from oddpoint.r._lmer import lmer_of_rows  # It loads SciPy, which other models do without.

        weights, keep = request.weights_of(frame), request.eligible(frame)
        design, rows = learn_design(
            request.formula, frame, keep if weights is None else keep & (weights > 0)
        )
        model = lmer_of_rows(design, rows, frame, None if weights is None else weights[rows.used])
        others, n = left_out(request, frame, rows), len(rows.x)
        if model.df_residual < 2:
            return Outcome(too_few(n, n - model.df_residual), others)
        return Outcome(cls(request, model, progress), others)

    rstudent = property(lambda self: self.model.fit.rstudent())
    leverage = property(lambda self: self.model.fit.h)

    def changes(self) -> Floats:
        return self._changes

    @cached_property
    def _changes(self) -> Floats:
        """With θ held, row i adds gᵢeᵢ/(1 − hᵢ)/(gᵀx) to the coefficient of a column x.

        g is the residual of x in the same model without it (the Frisch–Waugh–Lovell theorem).
        """
        fit, shares = self.model.fit, []
        for j, x in enumerate(fit.rows.x.T):
            rest = replace(fit.rows, x=np.delete(fit.rows.x, j, axis=1), y=x)
            g = rest.criterion().solve(fit.theta).residuals
            shares.append(g / (g @ x))
        deleted = self.rstudent * self.model.sigma / np.sqrt(1 - fit.h)
        return np.asarray(np.column_stack(shares) * deleted[:, None])

    def doubts(self, place: Any = ()) -> Iterator[Problem]:
        yield from super().doubts()
        if not self.is_steady:
            moved = f"other searches move a scaled residual by {number(self.disagreement.max(), 2)}"
            far = "a variable with a random slope lies far from 0"
            yield Problem(
                f"the fit is not steady: {far if self.model.is_steady else moved}",
                "R may flag other rows. Centre and scale the variables that have random slopes, "
                "or use fewer slopes",
            )

    def rounding(self, scores: Floats) -> float:
        if self.is_one_step:
            return _TIER
        return min(_TIER, _DELETIONS_WITHIN * float(scores[np.isfinite(scores)].max(initial=0)))


def _has_uncentred_slope(model: Lmer) -> bool:
    for term in model.fit.rows.terms:
        z = term.effects / model.fit.root_weights[:, None]
        slopes = z[:, ~np.isin(z.round(9), (0, 1)).all(axis=0)]
        if (abs(slopes.mean(axis=0)) > _FAR_FROM_0 * slopes.std(axis=0)).any():
            return True
    return False

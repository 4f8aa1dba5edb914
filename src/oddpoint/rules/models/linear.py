"""Linear and generalised linear models of one group."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.models.generalised import MOST_STEPS, GeneralisedFit, fit_generalised
from oddpoint.numerics.models.influence import Influence, dfbeta, dfbetas, influence_of
from oddpoint.numerics.models.linear import SCALES, Fit, fit_linear, rows_of
from oddpoint.numerics.models.prediction import Predictor
from oddpoint.numerics.special.libm import exp
from oddpoint.progress import Report
from oddpoint.rules.models.model import Measure, Model, Outcome, Request, left_out, too_few
from oddpoint.rules.problems import Problem
from oddpoint.rules.r_code import ROUNDING
from oddpoint.rules.results import Estimates
from oddpoint.tables.design import Design, learn_design
from oddpoint.tables.expressions import write
from oddpoint.tables.responses import family_response, numeric_response
from oddpoint.wording import number

_EXACT = Problem(
    "the model fits exactly, so its residuals are rounding error",
    "check that the response varies, and is not computed from the terms",
)
_OUT_OF_RANGE = Problem("the residuals are too large or too small to square", "change the units")
_UNSETTLED = Problem(
    f"the fit did not converge in {MOST_STEPS} steps, as when a term separates the outcomes",
    "use fewer terms",
)
#: The mean of the lowest 95% of squared Pearson residuals is about 0.76 if the family holds.
_TRIMMED_SHARE, _OVERDISPERSED = 0.95, 1.3
_INFLUENCE = {
    "cooks": Measure("Cook's distance", ("cooks.distance",)),
    "leverage": Measure("leverage", ("hatvalues",)),
    "dffits": Measure("DFFITS", ("dffits",)),
    "dfbetas": Measure("DFBETAS", ("dfbetas",)),
}


class Measured(Model):
    """The measures that come from an ``Influence``."""

    has_cook_contours = True
    influence: Influence

    rstudent = property(lambda self: self.influence.rstudent())
    residual = property(lambda self: self.influence.rstandard())
    cooks = property(lambda self: self.influence.cooks_distance())
    leverage = property(lambda self: self.influence.h)
    dffits = property(lambda self: self.influence.dffits())
    raw_residual = property(lambda self: self.influence.e)
    linear_predictor = property(lambda self: self.predicted)


class Linear(Measured):
    """R's ``lm``."""

    title, r_function = "linear model", "lm"
    methods: ClassVar = _INFLUENCE | {
        "rstudent": Measure("studentised residual", ("rstudent", "car::outlierTest")),
        "residual": Measure("standardised residual", ("rstandard",)),
    }
    is_one_step = False

    def __init__(self, design: Design, names: Sequence[str], rows: Ints, fit: Fit) -> None:
        self.design, self.names, self.fit, self.rows = design, names, fit, rows[fit.active]
        self.k, self.df, self.influence = fit.qr.rank, fit.df_residual - 1, influence_of(fit)
        self.observed, self.predicted = (rows_of(v, fit.active) for v in (fit.y, fit.fitted))
        self.coefficients = pd.Series(fit.coefficients, list(names))

    @classmethod
    @np.errstate(over="ignore")
    def fitted(cls, request: Request, frame: pd.DataFrame, progress: Report) -> Outcome:
        design, rows = learn_design(request.formula, frame, request.eligible(frame))
        weights, positions = request.weights_of(frame), frame.index.to_numpy()[rows.used]
        weights = None if weights is None else weights[rows.used]
        if weights is not None and not weights.any():
            raise OddpointError("Every complete row has a weight of 0; check `weights`.")
        if request.family is None:
            fit: Fit = fit_linear(rows.x, numeric_response(design, rows), weights, rows.offset)
        else:
            y, trials = family_response(design, rows, request.family, positions)
            fit = fit_generalised(rows.x, y, request.family, weights, rows.offset, trials)
        others = left_out(request, frame, rows)
        if not fit.active.all():
            others[Problem("it has no trials")] = positions[~fit.active]
        if fit.df_residual < 2:
            problem = too_few(int(fit.active.sum()), fit.qr.rank)
            term, count = Counter(rows.assign).most_common(1)[0]
            if 2 * count > len(rows.x) > 4:
                widest = ":".join(map(write, design.formula.terms[term - 1]))
                problem = Problem(problem.fact, f"{widest} has {count:,} of them, so leave it out")
            return Outcome(problem, others)
        if not fit.qr.rank:
            return Outcome(Problem("every column of the model is 0", "check its terms"), others)
        if fit.is_exact or not getattr(fit, "converged", True):
            return Outcome(_EXACT if fit.is_exact else _UNSETTLED, others)
        if not SCALES[0] < fit.sigma < SCALES[1] and request.family is None:
            return Outcome(_OUT_OF_RANGE, others)
        return Outcome(cls(design, rows.names, positions, fit), others)

    @property
    def standard_errors(self) -> Floats:  # type: ignore[override]
        return self.fit.standard_errors[self.fit.qr.kept]

    @property
    def dfbetas(self) -> Floats:
        return dfbetas(self.fit, self.influence)

    def changes(self) -> Floats:
        return self._changes

    @cached_property
    def _changes(self) -> Floats:
        return dfbeta(self.fit, self.influence)

    def estimates(self) -> Estimates:
        saved = {"sigma": self.fit.sigma, "design": self.design.to_json()}
        return super().estimates() | vars(Predictor.of(self.fit)) | saved

    def rounding(self, scores: Floats) -> float:
        # Errors grow with the condition of X, with the size of Xb beside the residuals, and as
        # 1 − h and the sum of squares without a row are found by subtraction.
        r, measures = self.fit.qr.r, self.influence
        condition = np.linalg.cond(r / abs(r).max(axis=0))
        terms = abs(r * self.fit.b[self.fit.qr.kept]).sum() / self.fit.sigma
        with np.errstate(divide="ignore"):
            losses = np.square(measures.s / measures.s_without) / measures.g
        loss = losses[np.isfinite(losses)].max(initial=1)
        return float(ROUNDING * (math.sqrt(len(scores)) * condition + terms) * loss)


class Generalised(Linear):
    """R's ``glm``. ``car`` tests its studentised residuals by the normal distribution."""

    title, r_function = "generalised linear model", "glm"
    methods: ClassVar = _INFLUENCE | {
        "rstudent": Measure("studentised residual", ("rstudent", "car::outlierTest")),
        "residual": Measure("standardised deviance residual", ("rstandard",)),
    }
    axis_names = ("linear predictor", "deviance residual", "standardised residual")
    is_normal, has_cook_contours, is_one_step = False, False, True
    fit: GeneralisedFit

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self.df = math.inf

    linear_predictor = property(lambda self: rows_of(self.fit.means.eta, self.fit.active))

    def estimates(self) -> Estimates:
        return Model.estimates(self)

    def doubts(self) -> Iterator[Problem]:
        yield from super().doubts()
        yield from map(Problem, self.fit.doubts())
        fit = self.fit
        squares = np.sort(np.square(fit.pearson_residuals[fit.active]))
        bulk = squares[: int(_TRIMMED_SHARE * len(squares))].sum() / fit.df_residual
        if bulk > _OVERDISPERSED and not (fit.family.has_dispersion or self._is_binary):
            yield Problem(
                f"the counts vary {number(squares.sum() / fit.df_residual, 2)} times as much as "
                f"the {fit.family.name} family allows, so ordinary rows get flagged",
                f"try the family quasi{fit.family.name}",
            )

    @property
    def _is_binary(self) -> bool:
        return self.fit.family.name == "binomial" and bool(self.fit.weights.max() <= 1)

    def hides_outcomes(self, cutoff: float) -> bool:
        """Whether in most rows even the rarer outcome's deviance residual, √(−2 log p), passes."""
        rarer = np.minimum(self.predicted, 1 - self.predicted)
        return self._is_binary and bool(np.median(rarer) > exp(-cutoff * cutoff / 2))

    def simulated(self, random: np.random.RandomState) -> Model | None:
        """The model of a response that is drawn from this fit, if that can be fitted."""
        fit, name = self.fit, self.fit.family.name
        mu, w = fit.fitted, np.where(fit.active, fit.weights, 1)
        if name == "binomial":
            y = random.binomial(np.ceil(w).astype(np.int64), mu) / np.ceil(w)
        elif name == "poisson":
            y = random.poisson(mu * w) / w
        elif name == "Gamma":
            y = random.gamma(w / fit.dispersion, mu * fit.dispersion / w)
        else:
            y = random.normal(mu, np.sqrt(fit.dispersion / w))
        try:
            again = fit_generalised(fit.x, y, fit.family, fit.weights, fit.offset)
        except OddpointError:
            return None
        rows = np.arange(len(y))
        return Generalised(self.design, self.names, rows, again) if again.converged else None

"""Linear and generalised linear models, of one group or many."""

from __future__ import annotations

import contextlib
import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.models.generalised import (
    MOST_STEPS,
    GeneralisedFit,
    fit_generalised,
    out_of_range,
)
from oddpoint.numerics.models.influence import Influence, influence_of
from oddpoint.numerics.models.linear import SCALES, Fit, fit_linear, rows_of
from oddpoint.numerics.models.prediction import Predictor
from oddpoint.numerics.models.segments import Segments
from oddpoint.numerics.order.quantiles import group_median_mad
from oddpoint.numerics.special.libm import exp
from oddpoint.progress import Report
from oddpoint.rules.models.model import (
    Measure,
    Model,
    Outcome,
    Request,
    as_problem,
    left_out,
    too_few,
)
from oddpoint.rules.problems import Problem
from oddpoint.rules.r_code import ROUNDING
from oddpoint.rules.results import Estimates
from oddpoint.tables.design import Cohort, Design, Designs, ModelRows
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


class Linear(Model):
    """R's ``lm``, for the groups of a cohort, or for the one at ``place`` in it."""

    title, r_function = "linear model", "lm"
    methods: ClassVar = _INFLUENCE | {
        "rstudent": Measure("studentised residual", ("rstudent", "car::outlierTest")),
        "residual": Measure("standardised residual", ("rstandard",)),
    }
    has_cook_contours, is_one_step = True, False

    def __init__(self, cohort: Cohort, positions: Ints, fit: Fit, place: Any = ()) -> None:
        self.cohort, self.positions, self.fit, self.place = cohort, positions, fit, place
        self.rows, self.k, self.df = positions[fit.active], fit.qr.rank, fit.df_residual - 1
        self.observed, self.predicted = (rows_of(v, fit.active) for v in (fit.y, fit.fitted))

    @classmethod
    def fitted(cls, request: Request, frame: pd.DataFrame, progress: Report) -> Outcome:
        (cohort,) = Designs(request.formula, frame, request.eligible(frame)).cohorts()
        return cls._fitted(request, frame, cohort)

    @classmethod
    def fitted_together(
        cls, request: Request, frame: pd.DataFrame, groups: Segments
    ) -> Iterator[tuple[Ints, Outcome]]:
        for cohort in Designs(request.formula, frame, request.eligible(frame), groups).cohorts():
            with contextlib.suppress(OddpointError):
                yield cohort.members, cls._fitted(request, frame, cohort)

    @classmethod
    @np.errstate(all="ignore")
    def _fitted(cls, request: Request, frame: pd.DataFrame, cohort: Cohort) -> Outcome:
        rows, groups, family = cohort.rows(), cohort.groups, request.family
        design, weights = cohort.design(groups.places()[0])[0], request.weights_of(frame)
        weights = None if weights is None else weights[rows.used]
        if weights is not None and not np.all(groups.counts(weights > 0)):
            raise OddpointError("Every complete row has a weight of 0; check `weights`.")
        positions = frame.index.to_numpy()[rows.used]
        if family is None:
            y = numeric_response(design, rows)
            fit: Fit = fit_linear(rows.x, y, weights, rows.offset, groups)
            is_valid = np.ones(groups.shape, bool)
        else:
            y, trials = family_response(design, rows, family, positions)
            fit = fit_generalised(rows.x, y, family, weights, rows.offset, trials, groups)
            is_valid = ~np.isnan(fit.deviance)
        # A group without a valid fit has that one reason for all its rows, as when it is alone.
        others = left_out(request, frame, rows, cohort.own(is_valid))
        if not fit.active.all():
            others[Problem("it has no trials")] = positions[~fit.active & groups.spread(is_valid)]
        model, problems = cls(cohort, positions, fit), _problems(design, rows, fit)
        if len(problems) < groups.count:
            model.influence = influence_of(fit)  # Now, while each batch has a thread of its own.
        return (
            Outcome(model, others, problems)
            if groups.shape
            else Outcome(problems.get(0, model), others)
        )

    def at(self, place: Any) -> Linear:
        if not self.fit.groups.shape:
            return self
        positions = self.positions[self.fit.groups.rows(place)]
        return type(self)(self.cohort, positions, self.fit.at(place), place)

    @cached_property
    def influence(self) -> Influence:
        """The source of the measures."""
        return influence_of(self.fit)

    rstudent = property(lambda self: self.influence.rstudent())
    residual = property(lambda self: self.influence.rstandard())
    cooks = property(lambda self: self.influence.cooks_distance())
    leverage = property(lambda self: self.influence.h)
    dffits = property(lambda self: self.influence.dffits())
    dfbetas = property(lambda self: self.influence.dfbetas())
    raw_residual = property(lambda self: self.fit.weighted_residuals)
    linear_predictor = property(lambda self: self.predicted)

    @cached_property
    def coefficients(self) -> pd.Series[float]:  # type: ignore[override]
        return pd.Series(self.fit.coefficients, list(self.cohort.design(self.place)[1]))

    @property
    def standard_errors(self) -> Floats:  # type: ignore[override]
        return self.fit.standard_errors[self.fit.qr.kept]

    def changes(self) -> Floats:
        return self._changes

    @cached_property
    def _changes(self) -> Floats:
        return self.influence.dfbeta()

    def estimates(self) -> Estimates:
        design, names = self.cohort.design(self.place)
        saved = {"sigma": float(self.fit.sigma), "design": design.to_json()}
        return {"terms": list(names)} | vars(Predictor.of(self.fit)) | saved

    def doubts(self, place: Any = ()) -> Iterator[Problem]:
        if self.fit.aliased.T[place].any():
            yield from Model.doubts(self.at(place))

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

    linear_predictor = property(lambda self: rows_of(self.fit.eta, self.fit.active))

    def estimates(self) -> Estimates:
        return Model.estimates(self)

    def doubts(self, place: Any = ()) -> Iterator[Problem]:
        yield from super().doubts(place)
        yield from (Problem(doubt) for doubt, holds in self.fit.doubts.items() if holds[place])
        family = self.fit.family
        if not (family.has_dispersion or self._is_binary[place]):
            bulk, whole = self._dispersions.T[place]
            if bulk > _OVERDISPERSED:
                yield Problem(
                    f"the counts vary {number(whole, 2)} times as much as the {family.name} "
                    "family allows, so ordinary rows get flagged",
                    f"try the family quasi{family.name}",
                )

    @cached_property
    @np.errstate(all="ignore")
    def _dispersions(self) -> Any:
        """From the lower squared Pearson residuals, and from all. The padding sorts first."""
        fit, groups = self.fit, self.fit.qr.groups
        squares = np.sort(groups.padded(np.square(rows_of(fit.pearson_residuals, fit.active))))
        trimmed = groups.sizes - np.floor(_TRIMMED_SHARE * groups.sizes)
        is_lower = np.greater.outer(groups.longest - trimmed, np.arange(groups.longest))
        return fit.per_df(np.array([squares.sum(axis=-1, where=is_lower), squares.sum(axis=-1)]))

    @cached_property
    def _is_binary(self) -> Any:
        return (self.fit.family.name == "binomial") & self.fit.groups.every(self.fit.weights <= 1)

    @cached_property
    def _rarer(self) -> Any:
        """The median probability of a row's rarer outcome."""
        groups, rarer = self.fit.qr.groups, np.minimum(self.predicted, 1 - self.predicted)
        return group_median_mad(rarer, groups.codes, groups.count)[1].reshape(groups.shape)

    def hides_outcomes(self, place: Any, cutoff: float) -> bool:
        """Whether in most rows even the rarer outcome's deviance residual, √(−2 log p), passes."""
        return bool(self._is_binary[place] and self._rarer[place] > exp(-cutoff * cutoff / 2))

    @np.errstate(all="ignore")
    def drawn(self, place: Any, draws: int, random: np.random.RandomState) -> Floats:
        """So many responses from a group's fit, one after another."""
        fit, name, rows = self.fit, self.fit.family.name, self.fit.groups.rows(place or 0)
        w = np.where(fit.active[rows], fit.weights[rows], 1)
        mu, w, dispersion = (
            np.tile(fit.fitted[rows], draws),
            np.tile(w, draws),
            fit.dispersion[place],
        )
        if name == "binomial":
            return np.asarray(random.binomial(np.ceil(w).astype(np.int64), mu) / np.ceil(w))
        if name == "poisson":
            return np.asarray(random.poisson(mu * w) / w)
        if name == "Gamma":
            return np.asarray(random.gamma(w / dispersion, mu * dispersion / w))
        return np.asarray(random.normal(mu, np.sqrt(dispersion / w)))

    def refitted(self, places: list[Any], y: Floats) -> Generalised:
        """The models of the groups at ``places``, which may repeat, with other responses."""
        fit = self.fit
        groups = Segments(np.array([np.asarray(fit.groups.sizes)[place] for place in places]))
        rows = np.r_[tuple(fit.groups.rows(place or 0) for place in places)]
        x, offset = fit.x.T[:, rows].T, None if fit.offset is None else fit.offset[rows]
        again = fit_generalised(x, y, fit.family, fit.weights[rows], offset, groups=groups)
        return Generalised(self.cohort, self.positions[rows], again)


def _problems(design: Design, rows: ModelRows, fit: Fit) -> dict[int, Problem]:
    """By place, the first reason for which a group's rows cannot be judged."""
    problems: dict[int, Problem] = {}

    def add(groups: Any, problem: Problem) -> None:
        for place in np.flatnonzero(groups).tolist():
            problems.setdefault(place, problem)

    if isinstance(fit, GeneralisedFit):
        add(np.isnan(fit.deviance), as_problem(out_of_range(fit.family)))
    complete, n, k = np.atleast_1d(fit.groups.sizes, fit.qr.groups.sizes, fit.qr.rank)
    for place in np.flatnonzero(n - k < 2).tolist():
        problem = too_few(int(n[place]), int(k[place]))
        term, count = Counter(rows.assign).most_common(1)[0]
        if 2 * count > complete[place] > 4:
            widest = ":".join(map(write, design.formula.terms[term - 1]))
            problem = Problem(problem.fact, f"{widest} has {count:,} of them, so leave it out")
        problems.setdefault(place, problem)
    add(k == 0, Problem("every column of the model is 0", "check its terms"))
    add(fit.is_exact, _EXACT)
    if isinstance(fit, GeneralisedFit):
        add(~fit.converged, _UNSETTLED)
    else:
        add(~((SCALES[0] < fit.sigma) & (fit.sigma < SCALES[1])), _OUT_OF_RANGE)
    return problems

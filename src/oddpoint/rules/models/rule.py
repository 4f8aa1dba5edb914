"""The rule that judges each row by a model of its group."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.progress import Report, part_of
from oddpoint.rules.base import SCORES, Rule, View
from oddpoint.rules.chance import Chance
from oddpoint.rules.explanation import Row, RowExplanation
from oddpoint.rules.models import chance, columns, new_rows
from oddpoint.rules.models.cox import Cox
from oddpoint.rules.models.explanation import explain
from oddpoint.rules.models.groups import (
    LaterEstimates,
    ModelAssessment,
    ModelFit,
    Models,
    models_of,
)
from oddpoint.rules.models.linear import Generalised, Linear
from oddpoint.rules.models.mixed import Mixed
from oddpoint.rules.models.model import Measure, Model, Outcome, Request
from oddpoint.rules.models.r_code import add_model
from oddpoint.rules.options import REQUIRED, Text, option
from oddpoint.rules.problems import Problem
from oddpoint.rules.r_code import RCall
from oddpoint.rules.results import Assessment, Columns, Estimates, Fit, Origin, Run, Shapes
from oddpoint.rules.sample import Sample
from oddpoint.tables.evaluation import unpromised_in
from oddpoint.tables.expressions import Call, names_in, write
from oddpoint.tables.factors import Factor
from oddpoint.tables.formula import Formula, parse_formula
from oddpoint.tables.frames import as_list, find_columns, folded
from oddpoint.tables.responses import parse_family
from oddpoint.tables.vectors import as_vector
from oddpoint.wording import listed, quoted

_parsed = lru_cache(maxsize=32)(parse_formula)
_ALONE = Problem(
    "the model passes through it whatever its value (leverage 1), as for the only row of a level"
)
_NO_REFIT = Problem("the model cannot be fitted without it")
_BLIND = Problem("too few rows: no score can exceed the cutoff")
_TWO_OUTCOMES = Problem(
    "with only two outcomes, most rows would pass whichever outcome they had",
    "method 'cooks' says more",
)
_RESIDUALS = View(
    "residuals",
    "Residuals",
    "If the model holds, the residuals show no trend and no change of spread.",
)
_INFLUENCE = View(
    "influence",
    "Influence",
    "A row moves the fit most if it is unusual both in its response and in its predictors.",
)


def kind_of(model: object, family: object) -> type[Model]:
    """The kind of model that a formula asks for."""
    formula = _parsed(model) if isinstance(model, str) else parse_formula(model)  # type: ignore[arg-type]
    if isinstance(formula.response, Call) and formula.response.function == "Surv":
        return Cox
    return Mixed if formula.random else Linear if family is None else Generalised


@dataclass(frozen=True)
class ModelRule(Rule):
    """The score is the size of the model's measure that has the rule's name."""

    is_joint, takes_transforms = True, False
    r_scripts = ("rules/models",)

    model: str = option(REQUIRED, "The model, as an R formula such as y ~ x * group.", Text.ANY)
    family: str | None = option(
        None, "For a generalised model: poisson, binomial, Gamma(link='log') and so on.", Text.ANY
    )
    weights: str | None = option(None, "The column of the model's weights.", Text.COLUMN)

    def __post_init__(self) -> None:
        super().__post_init__()
        formula, kind = _parsed(self.model), self.kind
        if self.family is not None:
            parse_family(self.family)
        if formula.response is None or not any(names_in(formula.response)):
            raise OddpointError(f"The model {formula} has no response; name a column before the ~.")
        if self.name not in kind.methods:
            raise OddpointError(
                f"Method {self.name!r} does not apply to a {kind.title}; use one of "
                f"{quoted(kind.methods)}."
            )
        if self.family is not None and kind is Mixed:
            raise OddpointError(
                "Generalised mixed models are not supported. Keep `family` and write the grouping "
                "as a term, such as factor(site); or model log1p(y) without `family`."
            )
        for name, is_refused in (
            ("family", self.family is not None and kind is not Generalised),
            ("weights", self.weights is not None and kind is Cox),
            ("delete", getattr(self, "delete", None) is not None and kind is not Mixed),
        ):
            if is_refused:
                raise OddpointError(f"`{name}` is not supported for a {kind.title}; leave it out.")
        if formula.strata and kind is not Cox:
            raise OddpointError("strata() is for a Cox model; use `by`, or a term without it.")
        if not (formula.terms or (self.name == "residual" if kind is Cox else formula.intercept)):
            raise OddpointError(f"The model {formula} has no coefficient; add a term.")
        if "." not in formula.columns:
            object.__setattr__(self, "model", str(formula))

    @property
    def kind(self) -> type[Model]:
        """The kind of model."""
        return kind_of(self.model, self.family)

    def measure(self, origin: Origin) -> Measure:
        """What the score is in this kind of model."""
        return self.kind.methods[self.name] if origin is Origin.OWN else new_rows.PREDICTION_ERROR

    @abstractmethod
    def cutoffs(self, models: Models, scores: Floats) -> Floats:
        """Each group's cutoff."""

    def highest(self, models: Models, origin: Origin) -> Floats | float:
        """The highest score that each group could have.

        A residual is at most √(n − k) times a scale that it is itself a part of.
        """
        is_gaussian = self.kind is not Cox and (
            self.family is None or parse_family(self.family).name == "gaussian"
        )
        in_own_scale = self.name == "residual" or (self.name == "rstudent" and self.kind is Mixed)
        is_bounded = is_gaussian and in_own_scale and origin is Origin.OWN
        return np.sqrt(models.n - models.k) if is_bounded else np.inf

    # Columns

    def for_table(self, frame: pd.DataFrame, others: Sequence[Hashable]) -> Self:
        present = list(frame.columns)
        named = {
            option: str(find_columns([getattr(self, option)], present, f"`{option}`")[0])
            for option in self._column_options()
            if getattr(self, option) is not None
        }
        formula = parse_formula(self.model, present, [*others, *named.values()])
        columns.refuse_unclear_dates(formula, frame)
        return replace(self, model=str(formula), **named)

    def columns(self, frame: pd.DataFrame, named: Any) -> Any:
        response = self._formula(frame).columns[:1]
        if named is not None and list(map(folded, as_list(named))) != [folded(response[0])]:
            raise OddpointError("`model` names the columns itself; leave `columns` out.")
        return response

    def further_columns(self, frame: pd.DataFrame) -> list[Hashable]:
        used = self._formula(frame).columns
        (response,) = find_columns(used[:1], list(frame.columns), "the model")
        is_numbers = frame[response].dtype.kind in "iuf"
        return [*used[is_numbers:], *super().further_columns(frame)]

    def numbers(self, frame: pd.DataFrame, name: Hashable, na: Sequence[str]) -> Floats:
        vector = as_vector(columns.variable_cells(frame, name, na, is_response=True))
        if isinstance(vector, Factor):
            return np.where(vector.codes < 0, np.nan, vector.codes)
        return vector.values

    def cells(self, frame: pd.DataFrame, name: Hashable, na: Sequence[str]) -> pd.Series[Any]:
        formula = self._formula(frame)
        if self.weights is not None and folded(name) == folded(self.weights):
            return columns.weight_cells(frame, name, na)
        if str(name) in columns.labels_in(formula) or str(name) not in formula.columns:
            return columns.label_cells(frame, name, na)
        return columns.variable_cells(frame, name, na, is_response=str(name) == formula.columns[0])

    def _formula(self, frame: pd.DataFrame) -> Formula:
        return _parsed(self.model, tuple(frame.columns.tolist()))

    def _request(self, frame: pd.DataFrame) -> Request:
        family = None if self.family is None else parse_family(self.family)
        text = write(columns.with_event(self._formula(frame), frame))
        formula = _parsed(text, tuple(frame.columns.tolist()))
        return Request(formula, self.name, family, self.weights, getattr(self, "delete", None))

    # Fitting and judging

    def for_new_rows(self) -> Self:
        if not (self.scores_new_rows and self.kind is Linear):
            raise OddpointError(
                f"Method {self.name!r} has no reference for new rows with a {self.kind.title}. "
                "Only 'rstudent' and 'residual' have, with a linear model; or screen the rows "
                "together with the earlier ones."
            )
        return self

    def shapes(self, p: int) -> Shapes:
        return {"coefficients": (-1,)} | (new_rows.SHAPES if self.kind is Linear else {})

    def check_fit(self, fit: Fit, names: Sequence[Hashable]) -> None:
        for g in np.flatnonzero(fit.usable).tolist():
            new_rows.check_saved(fit.at(g))

    def fit(self, sample: Sample, progress: Report) -> Fit:
        models = Models(sample, self._request)
        request = models.request
        models.add_together(partial(self.kind.fitted_together, request), progress)
        done = models.homes.keys() | models.problems.keys()

        def fit_group(g: int, frame: pd.DataFrame) -> Outcome:
            count = len(models.homes) + len(models.problems)
            progress(count, sample.groups)
            return self.kind.fitted(request, frame, part_of(progress, count, sample.groups))

        models.add_each((g for g in range(sample.groups) if g not in done), fit_group)
        estimates: Any = LaterEstimates(models, self.shapes(1))
        return ModelFit(models.n, estimates, dict(sorted(models.problems.items())), models)

    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment:
        if origin is Origin.OWN:
            assert isinstance(fit, ModelFit)
            assert fit.models is not None
            models = fit.models
        else:
            models = Models(sample, self._request)
            judge = partial(new_rows.judge_new, models.request)
            usable = np.flatnonzero(fit.usable).tolist()
            models.add_each(usable, lambda g, frame: judge(frame, fit.at(g), int(fit.n[g])))
        score = abs(models.by_row(self.name))
        with np.errstate(all="ignore"):
            cutoff = np.where(models.n > 0, self.cutoffs(models, score), np.nan)
            is_blind = (models.n > 0) & ~(cutoff < self.highest(models, origin))
        obstacles = dict.fromkeys(np.flatnonzero(is_blind).tolist(), _BLIND)
        assessed = ~np.isnan(score) & ~sample.per_row(is_blind, True)
        return ModelAssessment(
            score,
            assessed & (score > sample.per_row(cutoff)),
            assessed,
            cutoff,
            obstacles | fit.problems | models.problems,
            partial(self.details, models),
            row_reason=_row_reasons(models, score),
            tables=self.tables(models, score, cutoff),
            models=models,
        )

    def details(self, models: Models) -> Columns:
        """The rule's own columns of the result table."""
        names = ["observed", "predicted", *["disagreement"] * (self.kind is Mixed)]
        return {name: models.by_row(name).copy() for name in names}

    def tables(self, models: Models, scores: Floats, cutoffs: Floats) -> dict[str, pd.DataFrame]:
        """The rule's further tables."""
        return {}

    # Chance and words

    @property
    def clean_data(self) -> str:
        return "data that follow the model"

    def chance(self, run: Run, groups: Ints, rows: Ints) -> Chance | None:
        if self.kind is Generalised and "quasi" not in str(self.family).lower():
            return chance.simulated_chance(run, self.name, groups)
        if self.kind is Linear or (self.kind is Mixed and self.name == "residual"):
            is_own = self.kind is Linear and run.origin is Origin.OWN
            is_internal = is_own and self.name in ("residual", "cooks")
            return chance.normal_chance(run, self.name, groups, is_internal=is_internal)
        return None

    @property
    def estimator(self) -> str:
        text = f"the {self.kind.title} {self.model}"
        if self.family is not None:
            family = parse_family(self.family)
            text += f" ({family.name} family, {family.link.name} link)"
        text += {Mixed: " (REML)", Cox: " (Efron's ties)"}.get(self.kind, "")
        return text + f", weighted by {self.weights}" * (self.weights is not None)

    def citations(self, origin: Origin) -> tuple[str, ...]:
        sources = {Generalised: ("williams1987",), Mixed: ("bates2015",), Cox: ("therneau1990",)}
        return sources.get(self.kind, ())

    def explain(self, row: Row, estimates: Estimates) -> RowExplanation:
        return explain(models_of(row.assessment).request, row)

    def notes(self, run: Run, tally: Ints) -> dict[int, str]:
        found = self._doubts(run).items()
        return {g: " ".join(_sentence(str(doubt)) for doubt in doubts) for g, doubts in found}

    def caveats(self, run: Run) -> list[str]:
        facts = [doubt.fact for doubts in self._doubts(run).values() for doubt in doubts]
        if facts and run.sample.groups > 1:
            facts = [f"in at least one group, {facts[0]}"]
        if unpromised := unpromised_in(_parsed(self.model).tree):
            facts.append(
                f"the last bit of {listed(unpromised)} may differ from R's, or by platform"
            )
        if self.kind is Cox and self.name == "dfbetas":
            facts.append("a DFBETAS near 0 is validated only to 1e-13 of the largest")
        return list(map(_sentence, facts))

    def _doubts(self, run: Run) -> dict[int, list[Problem]]:
        homes = models_of(run.assessment).homes if run.origin is Origin.OWN else {}
        found = {}
        for g, (model, place) in sorted(homes.items()):
            found[g], cutoff = list(model.doubts(place)), run.assessment.cutoff[g]
            is_by_residual = isinstance(model, Generalised) and self.name in (
                "rstudent",
                "residual",
            )
            if is_by_residual and model.hides_outcomes(place, cutoff):  # type: ignore[attr-defined]
                found[g].append(_TWO_OUTCOMES)
        return {g: doubts for g, doubts in found.items() if doubts}

    def normal_residuals(self, run: Run) -> Floats | None:
        is_examined = self.kind.is_normal and self.name != "leverage" and run.origin is Origin.OWN
        return models_of(run.assessment).by_row("residual") if is_examined else None

    def views(self, p: int) -> list[View]:
        return [_RESIDUALS, _INFLUENCE, SCORES]

    # R

    @property
    def always_identical(self) -> tuple[str, ...]:  # type: ignore[override]
        has_bits = self.kind.has_r_bits and not unpromised_in(_parsed(self.model).tree)
        return ("scores",) * has_bits

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        # No case vouches for a function whose bits are not promised, so nothing is claimed.
        unpromised = unpromised_in(_parsed(self.model).tree)
        return (self.kind.r_function, *self.measure(origin).r_functions, *unpromised)

    def r_options(self, origin: Origin) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.metadata["option"].decides}

    def r_call(self, run: Run) -> RCall:
        found, models = super().r_call(run), models_of(run.assessment)
        found.packages.discard("car")
        add_model(found, run, models, models.request, self.kind.r_function)
        return found

    def estimate_sizes(self, fit: Fit, p: int) -> dict[str, Floats]:
        return {}

    def rounding(self, run: Run) -> Floats:
        models, bounds = models_of(run.assessment), np.zeros(run.sample.groups)
        for g in np.flatnonzero(models.n).tolist():
            model = models.alone(g)
            bounds[g] = model.rounding(run.assessment.score[model.rows])
        return bounds

    def no_parity(self, run: Run) -> str:
        is_steady = all(model.is_steady for model in models_of(run.assessment).parts)
        return "As the fit is not steady, no agreement with R is claimed." * (not is_steady)


def _row_reasons(models: Models, scores: Floats) -> Any:
    """Why rows were left out of their model, or got no score in it; None if there are none."""
    found = list(models.left_out)
    fitted = ~np.isnan(models.by_row("observed"))
    if len(unscored := np.flatnonzero(fitted & np.isnan(scores))):
        is_alone = models.by_row("leverage")[unscored] > 1 - 1e-6
        found += [(_ALONE, unscored[is_alone]), (_NO_REFIT, unscored[~is_alone])]
    reasons = np.full(len(scores), None) if found else None
    for problem, rows in reversed(found):
        reasons[rows] = problem  # type: ignore[index]
    return reasons


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."

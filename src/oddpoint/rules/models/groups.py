"""The models of all of a table's groups."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.rules.models.model import Model, Outcome, as_problem
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Assessment, Fit
from oddpoint.rules.sample import Sample


class Models:
    """Each group has a model or a problem. ``frame`` holds the columns that the models use."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        # A response that is not numbers comes a second time, as it is, among the further columns.
        columns = {str(sample.names[0]): sample.columns[0], **dict(sample.further.items())}
        self.frame = pd.DataFrame(columns, copy=False)
        #: By group, the number of coefficients and the degrees of freedom of a row's test.
        self.k, self.df = np.full((2, sample.groups), np.nan)
        self.problems: dict[int, Problem] = {}
        #: The models that serve one group alone, and all of them.
        self.alone: dict[int, Model] = {}
        self.parts: list[Model] = []
        self.left_out: list[tuple[Problem, Ints]] = []
        self._measures: dict[str, Floats] = {}

    def add(self, outcome: Outcome, groups: int | Ints) -> None:
        """What came of fitting those groups."""
        self.left_out += outcome.left_out.items()
        if isinstance(model := outcome.model, Problem):
            self.problems[int(groups)] = model
            return
        self.k[groups], self.df[groups] = model.k, model.df
        self.parts.append(model)
        if isinstance(groups, int):
            self.alone[groups] = model

    def add_each(self, groups: Iterable[int], fit: Callable[[int, pd.DataFrame], Outcome]) -> None:
        """Fit those groups one by one. One that is refused does not stop the others."""
        for g in groups:
            rows = self.sample.members(g)
            try:
                self.add(
                    fit(g, self.frame.iloc[rows] if len(rows) < len(self.frame) else self.frame), g
                )
            except OddpointError as error:
                if self.sample.groups == 1 and len(rows):
                    raise
                self.problems[g] = as_problem(error)

    def by_row(self, measure: str) -> Floats:
        """A measure of every row, or NaN. Of one that goes by coefficient, the largest in size."""
        if measure not in self._measures:
            values = self._measures[measure] = np.full(len(self.sample), np.nan)
            for model in self.parts:
                own = getattr(model, measure, np.nan)
                if np.ndim(own) > 1:
                    own = np.fmax.reduce(abs(own), axis=1, initial=np.nan)
                values[model.rows] = own
        return self._measures[measure]

    @cached_property
    def units(self) -> Bools:
        """The fitted rows or, if they are deleted in units, the first of each."""
        units = np.zeros(len(self.sample), bool)
        for model in self.parts:
            units[model.rows] = True if model.firsts is None else model.firsts
        return units

    @cached_property
    def n(self) -> Ints:
        """The rows in each group's model."""
        return self.sample.count(~np.isnan(self.by_row("observed")))

    def at(self, position: int) -> tuple[Model, int]:
        """The model of a fitted row, and the row's place in it."""
        part, place = self._places[:, position].tolist()
        return self.parts[int(part)].own_model(place)

    @cached_property
    def _places(self) -> Ints:
        places = np.full((2, len(self.sample)), -1)
        for part, model in enumerate(self.parts):
            places[0, model.rows], places[1, model.rows] = part, np.arange(len(model.rows))
        return places


@dataclass(frozen=True, eq=False)
class ModelFit(Fit):
    """The estimates, with the models themselves, which are never saved."""

    models: Models | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelAssessment(Assessment):
    """The verdicts, with the models behind them."""

    models: Models


def models_of(assessment: Assessment) -> Models:
    """The models behind the verdicts of a rule of this package."""
    if not isinstance(assessment, ModelAssessment):
        raise OddpointError(
            "This needs a screening by a model; give `screen` one, as model='y ~ x'."
        )
    return assessment.models

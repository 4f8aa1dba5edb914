"""The models of all of a table's groups."""

from __future__ import annotations

import contextlib
from collections import UserDict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.jit.threads import split_range
from oddpoint.numerics.models.segments import Segments
from oddpoint.numerics.order.quantiles import group_order
from oddpoint.progress import Report
from oddpoint.rules.models.model import Model, Outcome, Request, as_problem
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Assessment, Estimates, Fit, Shapes
from oddpoint.rules.sample import Sample

#: Groups are fitted together in batches of about so many rows, counting each as the largest.
_BATCH_ROWS = 1 << 16
Together: TypeAlias = Callable[[pd.DataFrame, Segments], Iterator[tuple[Ints, Outcome]]]


class Models:
    """Each group has a model or a problem. ``frame`` holds the columns that the models use."""

    def __init__(self, sample: Sample, request_for: Callable[[pd.DataFrame], Request]) -> None:
        self.sample = sample
        # A response that is not numbers comes a second time, as it is, among the further columns.
        columns = {str(sample.names[0]): sample.columns[0], **dict(sample.further.items())}
        self.frame = pd.DataFrame(columns, copy=False)
        self.request = request_for(self.frame)
        #: By group, the number of coefficients and the degrees of freedom of a row's test.
        self.k, self.df = np.full((2, sample.groups), np.nan)
        self.problems: dict[int, Problem] = {}
        #: By group, the part that it was fitted in, and its place there.
        self.homes: dict[int, tuple[Model, Any]] = {}
        self.parts: list[Model] = []
        self.left_out: list[tuple[Problem, Ints]] = []
        self._measures: dict[str, Floats] = {}
        self._alone: dict[int, Model] = {}
        self._unusable: list[Ints] = []

    def rows(self, positions: Ints) -> pd.DataFrame:
        """Those rows of ``frame``."""
        taken = {name: column.take(positions) for name, column in self._columns.items()}
        return pd.DataFrame(taken, positions, copy=False)

    @cached_property
    def _columns(self) -> dict[Any, Any]:
        return {
            name: column.to_numpy() if column.dtype == np.float64 else column.array
            for name, column in self.frame.items()
        }

    def add(self, outcome: Outcome, groups: int | Ints) -> None:
        """What came of fitting those groups."""
        self.left_out += outcome.left_out.items()
        if isinstance(model := outcome.model, Problem):
            self.problems[int(groups)] = model
            return
        self.k[groups], self.df[groups] = model.k, model.df
        self.parts.append(model)
        if not isinstance(groups, np.ndarray):
            self.homes[int(groups)] = model, ()
            return
        for place, g in enumerate(groups.tolist()):
            if place in outcome.problems:
                self.problems[g], self.k[g], self.df[g] = outcome.problems[place], np.nan, np.nan
                self._unusable.append(self.sample.members(g))
            else:
                self.homes[g] = model, place

    def add_together(self, fit: Together, progress: Report) -> None:
        """Fit the groups in batches, on all cores. ``fit`` may leave any of them out."""
        if self.sample.codes is None:
            return
        order, starts = group_order(self.sample.codes, self.sample.groups)
        sizes = np.diff(starts)

        def fit_batch(batch: Ints) -> list[tuple[Outcome, Ints]]:
            groups = Segments(sizes[batch])
            shifts = groups.spread(starts[batch] - groups.starts[:-1])
            frame = self.rows(order[np.arange(len(shifts)) + shifts])
            # In NumPy 1, threads share what a decorator restores. This one is the thread's own.
            with np.errstate(all="ignore"), contextlib.suppress(OddpointError):
                return [(outcome, batch[members]) for members, outcome in fit(frame, groups)]
            return []

        def fit_share(start: int, stop: int) -> list[tuple[Outcome, Ints]]:
            found = []
            for number in range(start, stop):
                if not start:
                    progress(number, stop)
                found += fit_batch(batches[number])
            return found

        batches = list(_batches(sizes))
        for outcome, groups in chain(*split_range(fit_share, len(batches), 1)):
            self.add(outcome, groups)

    def add_each(self, groups: Iterable[int], fit: Callable[[int, pd.DataFrame], Outcome]) -> None:
        """Fit those groups one by one. One that is refused does not stop the others."""
        for g in groups:
            rows = self.sample.members(g)
            try:
                self.add(
                    fit(g, self.rows(rows) if self.sample.codes is not None else self.frame), g
                )
            except OddpointError as error:
                if self.sample.groups == 1 and len(rows):
                    raise
                self.problems[g] = as_problem(error)

    @np.errstate(all="ignore")
    def by_row(self, measure: str) -> Floats:
        """A measure of every row, or NaN. Of one that goes by coefficient, the largest in size."""
        if measure not in self._measures:
            values = self._measures[measure] = np.full(len(self.sample), np.nan)
            for model in self.parts:
                own = getattr(model, measure, np.nan)
                if np.ndim(own) > 1:
                    own = np.fmax.reduce(abs(own), axis=1, initial=np.nan)
                values[model.rows] = own
            for rows in self._unusable:
                values[rows] = np.nan
        return self._measures[measure]

    @cached_property
    def units(self) -> Bools:
        """The fitted rows or, if they are deleted in units, the first of each."""
        units = np.zeros(len(self.sample), bool)
        for model in self.parts:
            units[model.rows] = True if model.firsts is None else model.firsts
        for rows in self._unusable:
            units[rows] = False
        return units

    @cached_property
    def n(self) -> Ints:
        """The rows in each group's model."""
        return self.sample.count(~np.isnan(self.by_row("observed")))

    def alone(self, group: int) -> Model:
        """The model of one group."""
        if group not in self._alone:
            part, place = self.homes[group]
            self._alone[group] = part.at(place)
        return self._alone[group]

    def at(self, position: int) -> tuple[Model, int]:
        """The model of a fitted row, and the row's place in it."""
        model = self.alone(int(self.sample.group_of(np.array([position]))[0]))
        return model, int(model.rows.searchsorted(position))


def _batches(sizes: Ints) -> Iterator[Ints]:
    """Sets of several groups of like size. A few short ones cost less as padding than apart."""
    left = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    while len(left):
        padded = sizes[left[0]] * np.arange(1, len(left) + 1)
        count = np.count_nonzero(padded <= 4 / 3 * sizes[left].cumsum() + _BATCH_ROWS / 16)
        alike, left = np.sort(left[:count]), left[count:]
        batches = np.array_split(alike, 1 + padded[count - 1] // _BATCH_ROWS)
        yield from (batch for batch in batches if len(batch) > 1)


class LaterEstimates(UserDict[str, Any]):
    """All groups' estimates, which are gathered only when something asks for them."""

    def __init__(self, models: Models, shapes: Shapes) -> None:
        self._models, self._shapes, self._each = models, shapes, dict[int, Estimates]()

    def of(self, group: int) -> Estimates:
        """Those of a group that has a model."""
        if group not in self._each:
            self._each[group] = self._models.alone(group).estimates()
        return self._each[group]

    @cached_property
    def data(self) -> Estimates:  # type: ignore[override]
        homes, groups = self._models.homes, range(self._models.sample.groups)
        each = [self.of(g) if g in homes else {} for g in groups]
        return Fit.of_groups([], each, self._shapes, {}).estimates


@dataclass(frozen=True, eq=False)
class ModelFit(Fit):
    """The estimates, with the models themselves, which are never saved."""

    models: Models | None = None

    def at(self, index: Any) -> Estimates:
        if isinstance(self.estimates, LaterEstimates) and index not in self.problems:
            return dict(self.estimates.of(index))
        return super().at(index)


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

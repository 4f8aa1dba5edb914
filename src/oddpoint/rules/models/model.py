"""A fitted model, as the rules see it whatever its kind."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.models.families import Family
from oddpoint.numerics.models.segments import Segments
from oddpoint.progress import Report
from oddpoint.rules.problems import Kind, Problem
from oddpoint.rules.results import Estimates
from oddpoint.tables.design import ModelRows
from oddpoint.tables.formula import Formula
from oddpoint.wording import counted

_NO_WEIGHT = Problem("its weight is 0")


@dataclass(frozen=True)
class Request:
    """What to fit, and the ``method`` whose measure is wanted."""

    formula: Formula
    method: str
    family: Family | None
    weights: str | None
    delete: str | None

    def weights_of(self, frame: pd.DataFrame) -> Floats | None:
        """Each row's weight."""
        return None if self.weights is None else frame[self.weights].to_numpy(np.float64)

    def eligible(self, frame: pd.DataFrame) -> Bools:
        """The rows that have a weight, and a unit to be deleted with."""
        eligible = np.ones(len(frame), bool)
        for name in filter(None, (self.weights, self.delete)):
            eligible &= frame[name].notna().to_numpy()
        return eligible


class Measure(NamedTuple):
    """What a method's score is called in one kind of model, and the R functions that give it."""

    words: str
    r_functions: tuple[str, ...]


class Model:
    """The fit of one group or many. Each measure is an attribute, with values for the ``rows``.

    Every kind has ``observed``, ``predicted``, ``linear_predictor`` and ``raw_residual``, and one
    signed measure under the name of each of its ``methods``.
    """

    #: Its name in a sentence, and the R function that fits it.
    title: ClassVar[str]
    r_function: ClassVar[str]
    methods: ClassVar[Mapping[str, Measure]]
    #: Whether its residuals are normal if the model holds, and whether it has R's very bits.
    is_normal: ClassVar[bool] = True
    has_r_bits: ClassVar[bool] = True
    #: What a plot calls ``linear_predictor``, ``raw_residual`` and ``residual``.
    axis_names: ClassVar = ("fitted value", "residual", "standardised residual")
    #: Whether ``residual`` and ``leverage`` determine Cook's distance.
    has_cook_contours: ClassVar[bool] = False
    #: Whether ``changes`` approximates a fit without the row.
    is_one_step = True
    is_steady = True
    #: Which rows start a unit, if rows are deleted in groups.
    firsts: Bools | None = None

    #: The positions of its rows in the table.
    rows: Ints
    #: The number of coefficients, and the degrees of freedom of the test of ``rstudent``.
    k: Any
    df: Any
    #: By name, with NaN if aliased.
    coefficients: pd.Series[float]
    #: Of the coefficients that are not aliased.
    standard_errors: Floats

    @classmethod
    def fitted(cls, request: Request, frame: pd.DataFrame, progress: Report) -> Outcome:
        """Fit a group's rows, whose index holds their positions in the table."""
        raise NotImplementedError

    @classmethod
    def fitted_together(
        cls, request: Request, frame: pd.DataFrame, groups: Segments
    ) -> Iterator[tuple[Any, Outcome]]:
        """The same for some of ``groups``, each outcome with the place or places that it is of.

        The others are fitted one by one. So a refusal, which names no group, is simply dropped.
        """
        return iter(())

    def changes(self) -> Floats:
        """The coefficients less those without each row: rows by coefficients."""
        raise NotImplementedError

    def at(self, place: Any) -> Model:
        """The model of one of its groups alone. ``place`` is ``()`` if it has only one."""
        return self

    def estimates(self) -> Estimates:
        """What a reference holds of a lone group."""
        table = self.coefficients
        return {"terms": table.index.tolist(), "coefficients": table.to_numpy()}

    def doubts(self, place: Any = ()) -> Iterator[Problem]:
        """What the reader of a group's flags must know."""
        if len(aliased := self.coefficients.index[self.coefficients.isna()]):
            which = f"the coefficient of {aliased[0]}"
            if len(aliased) > 1:
                which = f"{len(aliased):,} coefficients, such as that of {aliased[0]},"
            yield Problem(f"{which} could not be told from the others and had to be left out")

    def rounding(self, scores: Floats) -> float:
        """The error that another R's arithmetic can put in a score, relative above 1."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Outcome:
    """A model or the reason for none, and the positions of rows that could not enter it.

    If it is of several groups, ``problems`` holds the places of those whose fit is of no use.
    """

    model: Model | Problem
    left_out: Mapping[Problem, Ints] = field(default_factory=dict)
    problems: Mapping[int, Problem] = field(default_factory=dict)


def left_out(
    request: Request, frame: pd.DataFrame, rows: ModelRows, among: Any = True
) -> dict[Problem, Ints]:
    """The rows that have all their values and yet cannot enter a model, for each reason."""
    found = {
        Problem(f"{name} has a level that the reference does not")
        if kind == "new level"
        else Problem(f"{name} is {kind}"): marked
        for kind, name, marked in rows.faults
        if kind != "missing"
    }
    if (weights := request.weights_of(frame)) is not None:
        found[_NO_WEIGHT] = weights == 0
    own = {problem: marked & among for problem, marked in found.items()}
    return {
        problem: frame.index.to_numpy()[marked] for problem, marked in own.items() if marked.any()
    }


def too_few(n: int, k: int) -> Problem:
    """The problem of a fit that would leave no degree of freedom without a row."""
    return Problem(
        f"too few rows: {counted(n, 'complete row')} for {counted(k, 'coefficient')}, where at "
        f"least {k + 2:,} are needed",
        kind=Kind.TOO_FEW_ROWS,
    )


def as_problem(error: Exception) -> Problem:
    """An error's fact and its remedy."""
    fact, _, remedy = str(error).rstrip(".").partition("; ")
    is_sentence = fact.startswith(("The ", "No ", "Every "))
    return Problem(fact[0].lower() + fact[1:] if is_sentence else fact, remedy)

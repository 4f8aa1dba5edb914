"""Why a row got its score."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Floats
from oddpoint.rules.results import Assessment, Columns
from oddpoint.tables.transforms import TRANSFORMS
from oddpoint.wording import as_given, for_output, number, printable, row_name

#: An explanation of more columns than this prints only the chief ones.
_MOST_COLUMNS, _CHIEF_COLUMNS = 30, 10


@dataclass(frozen=True, eq=False)
class Row:
    """One row as a rule explains it: ``x`` as screened, ``values`` as the user gave them."""

    names: tuple[Hashable, ...]
    x: Floats
    values: Floats
    transforms: Mapping[Hashable, str]
    score: float
    is_own: bool
    #: The size of its group's reference.
    n: int
    position: int
    assessment: Assessment

    def untransformed(self, x: Floats) -> Floats:
        """A value for each column, taken back to the user's units."""
        x = np.array(x, dtype=float)
        for kind in set(self.transforms.values()):
            chosen = np.array([self.transforms.get(name) == kind for name in self.names])
            x[chosen] = TRANSFORMS[kind].back(x[chosen])
        return x

    def detail(self, name: str) -> Any:
        """The row's entry in one of the rule's own columns of the result table."""
        return self.assessment.details()[name][self.position]

    def stated(self, column: int) -> str:
        """``mass is 95``."""
        return f"{self.names[column]} is {as_given(self.values[column])}"

    def against(self, column: int, expected: Floats, source: str) -> str:
        """``where the other columns suggest 78.1``."""
        return f"where {source} {beside(expected[column], self.values[column])}"


def beside(estimate: float, value: float) -> str:
    """``estimate`` with enough digits to show how it differs from ``value``."""
    with np.errstate(all="ignore"):
        shared = np.log10(np.abs(np.divide(estimate, estimate - value)))
    return number(estimate, int(np.clip(np.nan_to_num(shared + 2, posinf=0), 4, 17)))


@dataclass(frozen=True, eq=False)
class RowExplanation:
    """What a rule has to say about a row. ``columns`` and ``axes`` hold the columns of tables."""

    text: str
    columns: Columns = field(default_factory=dict)
    axes: Columns | None = None
    only_jointly: bool | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Why one row got its score.

    Attributes
    ----------
    label, position
        The row's index label, and its position counted from 0.
    group : str or None
    flagged : bool or None
        None if the row was not assessed.
    score, cutoff : float
    text : str
        The explanation in a sentence.
    columns : DataFrame
        A row per column, with its ``value``. Joint rules add ``expected`` (from the other
        columns, by the fit without this row; for LOF, from the neighbours), ``z`` (the column on
        its own) and ``share``, which sums to the score.
        Rules for single columns add ``lower``, ``upper``, ``score`` and
        ``side``. Values, expectations and limits are in the user's units.
    axes : DataFrame or None
        For distances, a row per principal axis of the correlation matrix: its ``variance``, its
        ``share`` of the score, and its loading on each column.
    only_jointly : bool or None
        Whether the row is flagged though none of its columns is unusual alone.
    """

    label: Hashable
    position: int
    group: str | None
    flagged: bool | None
    score: float
    cutoff: float
    text: str
    columns: pd.DataFrame
    axes: pd.DataFrame | None
    only_jointly: bool | None

    @for_output
    def __repr__(self) -> str:
        return printable(self._described(), keep="\n")

    def _described(self) -> str:
        head = f"Row {row_name(self.label)}" + (f" ({self.group})" if self.group else "")
        if self.flagged is None:
            return f"{head} was not assessed: {self.text}."
        verdict = "is flagged" if self.flagged else "is not flagged"
        columns, more = self.columns, []
        if len(columns) > _MOST_COLUMNS:
            weights = columns.filter(["share", "score", "run"]).abs().sum(axis=1).to_numpy()
            columns = columns.iloc[np.argsort(-weights, kind="stable")[:_CHIEF_COLUMNS]]
            more = [f"and {len(self.columns) - len(columns):,} more columns, in `.columns`"]
        tables = [columns] + ([] if self.axes is None else [self.axes[["variance", "share"]]])
        return "\n\n".join(
            [
                f"{head} {verdict}: score {number(self.score)}, cutoff {number(self.cutoff)}.\n"
                f"{self.text}.",
                *(table.to_string(float_format=number) for table in tables),
                *more,
            ]
        )

"""Why a row got its score."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Floats
from oddpoint.tables.transforms import TRANSFORMS
from oddpoint.wording import as_given, number, printable


@dataclass(frozen=True, eq=False)
class Row:
    """One row as a rule explains it: ``x`` as screened, ``values`` as the user gave them."""

    names: tuple[Hashable, ...]
    x: Floats
    values: Floats
    transforms: Mapping[Hashable, str]
    score: float
    is_own: bool

    def untransformed(self, x: Floats) -> Floats:
        """A value for each column, taken back to the user's units."""
        with np.errstate(all="ignore"):
            return np.array(
                [
                    TRANSFORMS[self.transforms[name]].back(value)
                    if name in self.transforms
                    else value
                    for name, value in zip(self.names, x, strict=True)
                ]
            )

    def against(self, column: int, expected: Floats, source: str) -> str:
        """``mass is 95 where the other columns suggest 78.1``."""
        value, other = self.values[column], expected[column]
        return f"{self.names[column]} is {as_given(value)} where {source} {beside(other, value)}"


def beside(estimate: float, value: float) -> str:
    """``estimate`` with enough digits to show how it differs from ``value``."""
    with np.errstate(all="ignore"):
        shared = np.log10(np.abs(np.divide(estimate, estimate - value)))
    return number(estimate, int(np.clip(np.nan_to_num(shared + 2, posinf=0), 4, 17)))


@dataclass(frozen=True, eq=False)
class Account:
    """What a rule has to say about a row. ``columns`` and ``axes`` hold the columns of tables."""

    text: str
    columns: dict[str, Any] = field(default_factory=dict)
    axes: dict[Hashable, Any] | None = None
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
        A row per column, with its ``value``. Joint rules add ``expected`` (given the other
        columns, or from the neighbours for LOF), ``z`` (the column on its own) and ``share``,
        which sums to the score. Rules for single columns add ``lower``, ``upper``, ``score`` and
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

    def __repr__(self) -> str:
        return printable(self._described(), keep="\n")

    def _described(self) -> str:
        head = f"Row {self.label}" + (f" ({self.group})" if self.group else "")
        if self.flagged is None:
            return f"{head} was not assessed: {self.text}."
        verdict = "is flagged" if self.flagged else "is not flagged"
        tables = [self.columns] + ([] if self.axes is None else [self.axes[["variance", "share"]]])
        return "\n\n".join(
            [
                f"{head} {verdict}: score {number(self.score)}, cutoff {number(self.cutoff)}.\n"
                f"{self.text}.",
                *(table.to_string(float_format=number) for table in tables),
            ]
        )

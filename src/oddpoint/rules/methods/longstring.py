"""The longest run of equal answers in a row of a questionnaire (Johnson, 2005)."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.rules import register
from oddpoint.rules.base import SCORES, Rule, View
from oddpoint.rules.explanation import Row, RowExplanation
from oddpoint.rules.options import Number, option
from oddpoint.rules.results import Assessment, Estimates, Fit, Origin
from oddpoint.rules.sample import Sample
from oddpoint.tables.columns import choose_columns
from oddpoint.wording import as_given, counted


@register("longstring")
@dataclass(frozen=True)
class Longstring(Rule):
    """Respondents may have ticked the same answer all the way down a questionnaire."""

    score_name = "longest run of equal answers"
    complete_rows = takes_transforms = False
    scores_new_rows = judges_in_parts = states_cutoff = takes_more_columns_than_rows = True

    threshold: int = option(
        10, "The longest run to pass.", Number(1, whole=True, closed=True), decides=True
    )

    @property
    def needs_whole_rows(self) -> bool:
        return False

    def columns(self, frame: pd.DataFrame, named: Any) -> Any:
        """An item with one or two answers looks like no measurement, but a run cannot skip it."""
        if named is not None or frame.empty:
            return named
        chosen = choose_columns(frame, None, needs_complete_rows=False).columns
        first, last = np.flatnonzero([name in chosen for name in frame])[[0, -1]]
        items = [
            name
            for name, cells in frame.iloc[:, first : last + 1].items()
            if name in chosen or (cells.dtype.kind in "iuf" and 0 < cells.nunique() <= 2)
        ]
        return items if len(items) > len(chosen) else None

    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment:
        """A row has no verdict if its missing answers could have made a run too long."""
        if sample.p <= self.threshold:
            raise OddpointError(
                f"With {counted(sample.p, 'column')}, no run can be longer than `threshold`, which "
                f"is {self.threshold}; lower it, or name all the items in `columns`."
            )
        longest = functools.reduce(np.maximum, _run_lengths(sample.columns))
        assessed = (longest > self.threshold) | (_longest_possible(sample) <= self.threshold)
        assessed &= sample.per_row(fit.usable, False)
        has_rows = sample.count(np.ones(len(sample), bool)) > 0
        return Assessment(
            np.where(assessed, longest.astype(np.float64), np.nan),
            assessed & (longest > self.threshold),
            assessed,
            np.where(fit.usable & has_rows, self.threshold, np.nan),
            dict(fit.problems),
        )

    def explain(self, row: Row, estimates: Estimates) -> RowExplanation:
        lengths = np.concatenate([*_run_lengths(row.x[:, None])], dtype=np.int64)
        last = int(lengths.argmax())
        first = last - lengths[last] + 1
        text = (
            f"{lengths[last]} answers in a row are {as_given(row.x[last])}, "
            f"from {row.names[first]} to {row.names[last]}"
        )
        return RowExplanation(
            text if last > first else "no answer equals the one before it", {"run": lengths}
        )

    def views(self, p: int) -> list[View]:
        caption = "How many rows have each longest run. Choose a cutoff where the counts level off."
        return [View("runs", "Longest runs", caption), SCORES]

    def criterion(self, p: int, origin: Origin) -> str:
        return f"it had more than {counted(self.threshold, 'equal answer')} in a row"

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("johnson2005",)

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("rle",)


def _run_lengths(items: Iterable[Floats]) -> Iterator[NDArray[np.int32]]:
    """How many equal answers in a row end at each item. A missing one equals nothing."""
    run, latest = np.zeros(1, np.int32), np.full(1, np.nan)
    for answer in items:
        run, latest = run * (answer == latest) + 1, answer
        yield run


def _longest_possible(sample: Sample) -> Ints:
    """Each row's longest run if its missing answers could be anything; 0 if it lacks none."""
    rows = np.flatnonzero(functools.reduce(np.logical_or, map(np.isnan, sample.columns)))
    longest, run, blanks = np.zeros((3, len(rows)), dtype=np.int64)
    latest, found = np.full(len(rows), np.nan), np.zeros(len(sample), np.int64)
    for answer in sample.take(rows).T if len(rows) else ():
        is_blank = np.isnan(answer)
        run = np.where(is_blank | (answer == latest), run, blanks) + 1
        blanks, latest = (blanks + 1) * is_blank, np.where(is_blank, latest, answer)
        longest = np.maximum(longest, run)
    found[rows] = longest
    return found

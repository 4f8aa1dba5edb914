"""What the rules for series have in common: the order of the readings, and their windows."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.rules.base import SCORES, View
from oddpoint.rules.by_column import ColumnRule
from oddpoint.rules.explanation import Row, beside
from oddpoint.rules.options import REQUIRED, Number, Text, for_column, option
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Columns, Estimates, Origin, Run, Verdicts
from oddpoint.rules.sample import Sample
from oddpoint.tables.times import as_times
from oddpoint.tables.vectors import Numbers, as_vector
from oddpoint.wording import as_given, counted, number, quoted

_TIED = Problem(
    "readings at or near its time share a time, so their order is unknown",
    "give `by` if the table holds several series, or leave `order` out if it is in order",
)
_GAP = Problem(
    "it is next to a gap in time", "if the times are right, raise `gap` to judge across it"
)


@dataclass(frozen=True, eq=False)
class Timeline:
    """A group's ``rows`` that have a time, in order. Some are ``tied``, or come ``after_gap``."""

    rows: Ints
    tied: Bools
    after_gap: Bools


@dataclass(frozen=True, eq=False)
class Comparison:
    """Readings against their ``expected`` values, with the ``unit`` that a score counts."""

    expected: Floats
    unit: Floats | float = 1.0


@dataclass(frozen=True)
class SeriesRule(ColumnRule):
    """Scores a reading as |x − expected| / unit, where both come from a window of readings.

    A reading is judged only if its window is whole, so no verdict leans on a stand-in.
    """

    complete_rows = False
    states_cutoff = True
    r_scripts = ("each_series",)
    #: What an explanation calls the expected value.
    expected_name: ClassVar[str] = "running average"

    threshold: float = option(
        REQUIRED, "The greatest change to pass, in the column's units.", Number(0), by_column=True
    )
    order: str | None = option(
        None, "The column of times. Without it, rows go in the table's order.", Text.COLUMN
    )
    gap: float | str = option(
        1.5, "A step in time of over so many median steps is a gap.", Number(1), "ignore"
    )

    @property
    @abstractmethod
    def reach(self) -> tuple[int, int]:
        """How many readings before and after one are in its window."""

    @abstractmethod
    def compare(self, x: Floats) -> Comparison:
        """For each full window of a series, what its reading is compared with."""

    def is_out(self, distance: Floats, unit: Floats | float, threshold: float) -> Bools:
        """Which readings are too far from their expected values."""
        return np.asarray(distance / unit > threshold)

    def cells(self, frame: pd.DataFrame, name: Hashable, na: Sequence[str]) -> pd.Series[Any]:
        return as_times(super().cells(frame, name, na), frame.attrs.get("decimal"))

    def timeline(self, part: Sample) -> Timeline:
        """The order of one group's rows."""
        times = np.arange(len(part), dtype=float)
        if self.order is not None:
            vector = as_vector(part.further[self.order])
            assert isinstance(vector, Numbers)
            times = vector.values
        rows = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
        steps = np.diff(times[rows], prepend=np.nan)
        moves, longest = np.sort(steps[steps > 0]), np.inf
        if len(moves) and not isinstance(self.gap, str):
            longest = self.gap * moves[(len(moves) - 1) // 2]
        return Timeline(rows, (steps == 0) | np.roll(steps == 0, -1), steps > longest)

    def judge_group(self, part: Sample, estimates: Estimates, origin: Origin) -> Verdicts | Problem:
        line, name, (before, after) = self.timeline(part), quoted(part.names), self.reach
        threshold, width = for_column(self.threshold, part.names[0]), before + 1 + after
        if threshold is None:
            raise OddpointError(f"`threshold` has no value for {name}; add one, or leave it out.")
        if len(line.rows) < width:
            return Problem(f"too few rows: {counted(len(line.rows), 'reading')}, of {width} needed")

        def placed(values: Any, fill: Any = np.nan) -> Any:
            """From an entry for each full window to one for each row."""
            full = np.full(len(part), fill)
            full[line.rows[before : len(line.rows) - after]] = values
            return full

        is_infinite = np.isinf(part.columns[0])
        x = np.where(is_infinite, np.nan, part.columns[0])
        first = f"the first{f' {before}' * (before > 1)}"
        ends = f"{first} or last{f' {after}' * (after > 1)}" if after else first
        unassessed = {
            Problem(f"infinite value in {name}"): is_infinite,
            Problem(f"it is {'among ' * (after > 1)}{ends} of its series"): placed(False, True),
            _TIED: placed(_any_in_window(line.tied, width), False),
            _GAP: placed(_any_in_window(line.after_gap[1:], width - 1), False),
            Problem(f"a nearby reading of {name} is missing"): placed(
                _any_in_window(np.isnan(x[line.rows]), width), False
            ),
        }
        with np.errstate(all="ignore"):
            found = self.compare(x[line.rows])
            is_whole = ~np.any(list(unassessed.values()), axis=0)
            expected, unit = np.where(is_whole, placed(found.expected), np.nan), placed(found.unit)
            distance, reach = np.abs(x - expected), threshold * unit
            score = np.where((distance == 0) & (unit == 0), 0, distance / unit)
            limits = {"expected": expected, "lower": expected - reach, "upper": expected + reach}
            out = self.is_out(distance, unit, threshold)
        unassessed[Problem(f"the local average of {name} is 0")] = np.isnan(unit)
        return Verdicts(score, threshold, out, unassessed, {"high": x > expected} | limits)

    def how_out(self, row: Row, cells: Columns, j: int) -> str:
        expected = beside(row.untransformed(cells["expected"])[j], row.values[j])
        return f"{super().how_out(row, cells, j)} ({self.expected_name} {expected})"

    def limits(self, run: Run, group: int, column: int) -> Sequence[float]:
        return ()

    def flags_if(self, p: int, origin: Origin) -> str:
        order = "the table" if self.order is None else self.order
        return f"{super().flags_if(p, origin)}, with readings in the order of {order}"

    def caveats(self, run: Run) -> list[str]:
        if self.order is None or isinstance(self.gap, str):
            return []
        return [f"No window crossed a step in time of over {number(self.gap)} median steps."]

    def views(self, p: int) -> list[View]:
        caption = "The readings in order. One outside the band is flagged."
        return [View("series", "Each series", caption), SCORES]

    def _thresholds(self) -> str:
        """``2``, or ``2 (depth) or 0.5 (pH)``."""
        return " or ".join(
            as_given(for_column(self.threshold, name)) + f" ({name})" * (name is not None)
            for name in self.columns_in_options() or [None]
        )


def _any_in_window(marked: Bools, width: int) -> Bools:
    total = np.concatenate([[0], np.cumsum(marked)])
    return np.asarray(total[width:] > total[:-width])

"""What the rules for series have in common: the order of the readings, and their windows."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.rules.base import SCORES, View
from oddpoint.rules.by_column import ColumnRule
from oddpoint.rules.explanation import Row, RowExplanation, beside
from oddpoint.rules.options import REQUIRED, Number, Text, for_column, option
from oddpoint.rules.problems import Kind, Problem
from oddpoint.rules.results import Assessment, Columns, Estimates, Fit, Origin, Run, Verdicts
from oddpoint.rules.sample import Sample
from oddpoint.rules.timeline import EVEN_GAP, UNEVEN_GAP, Timeline
from oddpoint.tables.frames import as_list, folded
from oddpoint.tables.times import as_times, combined, running_times, seconds
from oddpoint.wording import as_given, counted, listed, number, quoted

_TIED = Problem(
    "readings at or near its time share a time, so their order is unknown",
    "give `by` if the table holds several series, add the time of day to `order`, or write the "
    "times with their offsets if a clock went back",
)
_GAP = Problem(
    "it is next to a gap in time", "if the times are right, raise `gap` to judge across it"
)
_HOLE = Problem("it is next to a row that is left out", "raise `gap` to judge across it")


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

    threshold: float = option(
        REQUIRED, "The greatest change to pass, in the column's units.", Number(0), by_column=True
    )
    order: str | tuple[str, ...] | None = option(
        None,
        "The column of times, or a date and a time of day. By default, any that the rows follow.",
        Text.COLUMNS,
    )
    gap: float | str = option(
        "auto",
        f"A step in time of over so many median steps is a gap; auto is {EVEN_GAP:g}, or "
        f"{UNEVEN_GAP:g} at uneven times.",
        Number(1),
        "auto",
        "ignore",
    )

    @property
    @abstractmethod
    def reach(self) -> tuple[int, int]:
        """How many readings before and after one are in its window."""

    @property
    def expected_name(self) -> str:
        """What an explanation calls the expected value."""
        return "running median"

    @abstractmethod
    def compare(self, x: Floats) -> Comparison:
        """For each full window of a series, what its reading is compared with."""

    def is_out(self, distance: Floats, unit: Floats | float, threshold: float) -> Bools:
        """Which readings are too far from their expected values."""
        return np.asarray(distance / unit > threshold)

    def for_table(self, frame: pd.DataFrame, others: Sequence[Hashable]) -> Self:
        """Times that the rows already follow are used unasked, since they show the gaps."""
        order, columns = self.order, self.index_columns(frame) | dict(frame.items())
        if order is None and self.gap != "ignore":
            order = running_times(columns, others)
        elif isinstance(order, str) and folded(order) not in map(folded, columns):
            order = tuple(name.strip() for name in order.split(","))
        return replace(self, order=order)

    def index_columns(self, frame: pd.DataFrame) -> dict[Hashable, pd.Series[Any]]:
        names = {name or "index": level for level, name in enumerate(frame.index.names)}
        return {
            name: pd.Series(frame.index.get_level_values(level), name=name)
            for name, level in names.items()
            if name not in frame
        }

    def cells(self, frame: pd.DataFrame, name: Hashable, na: Sequence[str]) -> pd.Series[Any]:
        cells = super().cells(frame, name, na) if name in frame else self.index_columns(frame)[name]
        return as_times(cells, frame.attrs.get("decimal"))

    def timed(self, sample: Sample) -> Sample:
        """The sample with each row's time as a number, in its one further column.

        Without ``order``, rows count up within their group, and a row of no group leaves a hole.
        """
        if self.order is not None:
            times = seconds(sample.further)
        else:
            group = pd.Series(sample.group_of(np.arange(len(sample))))
            times = np.asarray(group.groupby(group).cumcount() + (group < 0).cumsum(), float)
        return replace(sample, further=pd.DataFrame({"time": times}))

    def timeline(self, part: Sample) -> Timeline:
        """The order of one group's rows of a ``timed`` sample."""
        return Timeline.of(part.further["time"].to_numpy(), self.gap)

    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment:
        done, times = super().assess(self.timed(sample), fit, origin), combined(sample.further)
        return replace(done, dates=times if times.dtype.kind == "M" else None)

    def flagged_in(self, run: Run, column: int) -> Bools:
        return run.assessment.by_column[column].flagged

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
        at_end = Problem(
            f"it is {'among ' * (after > 1)}{ends} of its series", kind=Kind.END_OF_SERIES
        )
        narrower = "a narrower `window` judges more" * (width > 3)
        unassessed = {
            Problem(f"infinite value in {name}"): is_infinite,
            at_end: placed(False, True),
            _TIED: placed(_any_in_window(line.tied, width), False),
            _GAP if self.order else _HOLE: placed(
                _any_in_window(line.after_gap[1:], width - 1), False
            ),
            Problem(f"a nearby reading of {name} is missing", narrower): placed(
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
        far = Problem(f"it has no whole window, yet {name} is far out for its series", "look at it")
        unassessed = {far: ~is_whole & _is_far(x, limits["lower"], limits["upper"])} | unassessed
        return Verdicts(score, threshold, out, unassessed, {"high": x > expected} | limits)

    def explain(self, row: Row, estimates: Estimates) -> RowExplanation:
        why, dates = super().explain(row, estimates), row.assessment.dates
        if dates is None:
            return why
        when = str(dates.iloc[row.position]).removesuffix(" 00:00:00")
        return replace(why, text=f"at {when}, {why.text}")

    def how_out(self, row: Row, cells: Columns, j: int) -> str:
        expected = beside(row.untransformed(cells["expected"])[j], row.values[j])
        return f"{super().how_out(row, cells, j)} ({self.expected_name} {expected})"

    def limits(self, run: Run, group: int, column: int) -> Sequence[float]:
        return ()

    def flags_if(self, p: int, origin: Origin) -> str:
        order = "the table" if self.order is None else listed(as_list(self.order))
        return f"{super().flags_if(p, origin)}, with readings in the order of {order}"

    def caveats(self, run: Run) -> list[str]:
        if self.order is None or self.gap == "ignore":
            return []
        most, uneven = self.gap, ""
        if isinstance(most, str):
            most = EVEN_GAP
            uneven = f", or {UNEVEN_GAP:g} times in an unevenly spaced series" * bool(
                self._uneven(run)
            )
        return [
            "A reading was not assessed if its window spanned an interval of more than "
            f"{number(most)} times the median interval{uneven}."
        ]

    def notes(self, run: Run, tally: Ints) -> dict[int, str]:
        note = (
            "The readings are unevenly spaced, so the nearest count as neighbours unless over "
            f"{UNEVEN_GAP:g} median steps away. Set `gap` to change that."
        )
        return dict.fromkeys(self._uneven(run), note)

    def views(self, p: int) -> list[View]:
        caption = "The readings in order. One outside the band is flagged."
        return [View("series", "Each series", caption), SCORES]

    def _uneven(self, run: Run) -> list[int]:
        """The groups in which the default ``gap`` is the wider one."""
        timed, groups = self.timed(run.sample), range(run.sample.groups * (self.gap == "auto"))
        times = timed.further["time"].to_numpy()
        return [g for g in groups if not Timeline.of(times[timed.members(g)], self.gap).is_even]

    def _thresholds(self) -> str:
        """``2``, or ``2 (depth) or 0.5 (pH)``."""
        return " or ".join(
            as_given(for_column(self.threshold, name)) + f" ({name})" * (name is not None)
            for name in self.columns_in_options() or [None]
        )


def _is_far(x: Floats, lower: Floats, upper: Floats) -> Bools:
    """Which readings lie beyond all the limits of their series, by half the span of those."""
    with np.errstate(all="ignore"):
        low, high = np.fmin.reduce(lower), np.fmax.reduce(upper)
        return np.asarray(np.abs(x - (low + high) / 2) > high - low)


def _any_in_window(marked: Bools, width: int) -> Bools:
    total = np.concatenate([[0], np.cumsum(marked)])
    return np.asarray(total[width:] > total[:-width])

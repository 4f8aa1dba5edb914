"""What the rules for series have in common: the order of the readings, and their windows."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.order.windows import any_in_window
from oddpoint.rules.base import SCORES, View
from oddpoint.rules.by_column import ColumnRule
from oddpoint.rules.explanation import Row, RowExplanation, beside
from oddpoint.rules.options import REQUIRED, Number, Text, for_column, option
from oddpoint.rules.problems import Kind, Problem
from oddpoint.rules.results import Assessment, Columns, Estimates, Fit, Origin, Run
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


@dataclass(frozen=True, eq=False)
class _Windows:
    """The full windows along a timeline, and the rows that are their ``centres``.

    A row ``is_judged`` unless its series is ``too_short``, and ``breaks`` may spoil its window.
    """

    line: Timeline
    centres: Ints
    is_judged: Bools
    too_short: dict[int, Problem]
    breaks: dict[Problem, Bools]

    @cached_property
    def is_unbroken(self) -> Bools:
        return np.asarray(~np.any(list(self.breaks.values()), axis=0))

    def placed(self, values: Any, fill: Any = np.nan) -> Any:
        """From an entry for each window to one for each row."""
        full = np.full(len(self.is_judged), fill)
        full[self.centres] = values
        return full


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
    def compare(self, x: Floats, sizes: Ints) -> Comparison:
        """For each full window, what its reading is compared with.

        ``x`` holds series of those sizes, end to end. A window that spans two is not used.
        """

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
        elif sample.codes is None:
            times = np.arange(float(len(sample)))
        else:
            group = pd.Series(sample.codes)
            times = np.asarray(group.groupby(group).cumcount() + (group < 0).cumsum(), float)
        return replace(sample, further=pd.DataFrame({"time": times}))

    def timeline(self, timed: Sample) -> Timeline:
        """The order of the rows of a ``timed`` sample."""
        return Timeline.of(timed.further["time"].to_numpy(), timed.codes, timed.groups, self.gap)

    def fit_column(self, one: Sample) -> Fit:
        return Fit(one.count(~np.isnan(one.columns[0])), {})

    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment:
        """The columns share one timeline."""
        timed, times = self.timed(sample), combined(sample.further)
        windows = np.full((1, sample.p), self._windows(timed))
        done = super().assess(timed, replace(fit, estimates={"windows": windows}), origin)
        return replace(done, dates=times if times.dtype.kind == "M" else None)

    def flagged_in(self, run: Run, column: int) -> Bools:
        return run.assessment.by_column[column].flagged

    def assess_column(self, one: Sample, fit: Fit, origin: Origin) -> Assessment:
        """All the groups' series are judged at once."""
        windows: _Windows = fit["windows"][0]
        line, name, width = windows.line, quoted(one.names), sum(self.reach) + 1
        threshold = for_column(self.threshold, one.names[0])
        if threshold is None:
            raise OddpointError(f"`threshold` has no value for {name}; add one, or leave it out.")
        cutoff = np.where(line.sizes >= width, threshold, np.nan)
        if not (line.sizes >= width).any():
            score, (out, assessed) = np.full(len(one), np.nan), np.zeros((2, len(one)), bool)
            return Assessment(score, out, assessed, cutoff, windows.too_short)

        is_infinite = np.isinf(one.columns[0])
        x = np.where(is_infinite, np.nan, one.columns[0])
        readings = x.take(line.rows)
        lacks_one = windows.placed(any_in_window(np.isnan(readings), width), False)
        is_whole = windows.is_unbroken & ~lacks_one
        with np.errstate(all="ignore"):
            found = self.compare(readings, line.sizes)
            expected = np.where(is_whole, windows.placed(found.expected), np.nan)
            unit = windows.placed(found.unit) if np.ndim(found.unit) else found.unit
            distance, reach = np.abs(x - expected), threshold * unit
            score = np.where((distance == 0) & (unit == 0), 0, distance / unit)
            lower, upper = expected - reach, expected + reach
            out = self.is_out(distance, unit, threshold)

        reasons, assessed = np.full(len(one), None), ~np.isnan(score)
        rows = np.flatnonzero(windows.is_judged & ~assessed)
        is_far = _is_far(x[rows], one.group_of(rows), line, lower, upper)
        far = Problem(f"it has no whole window, yet {name} is far out for its series", "look at it")
        narrower = "a narrower `window` judges more" * (width > 3)
        unassessed = {
            far: ~is_whole[rows] & is_far,
            Problem(f"infinite value in {name}"): is_infinite[rows],
            **{problem: chosen[rows] for problem, chosen in windows.breaks.items()},
            Problem(f"a nearby reading of {name} is missing", narrower): lacks_one[rows],
            Problem(f"the local average of {name} is 0"): np.isnan(
                np.broadcast_to(unit, len(x))[rows]
            ),
        }
        for problem, chosen in reversed(unassessed.items()):
            reasons[rows[chosen]] = problem
        high = np.where(windows.is_judged, x > expected, np.nan)
        details = {"high": high, "expected": expected, "lower": lower, "upper": upper}
        done = Assessment(score, out & assessed, assessed, cutoff, windows.too_short)
        return replace(done, details=partial(dict, details), row_reason=reasons)

    def _windows(self, timed: Sample) -> _Windows:
        line, (before, after) = self.timeline(timed), self.reach
        width, short = before + 1 + after, {}
        for g in np.flatnonzero(line.sizes < width).tolist():
            if len(timed.members(g)):
                readings = counted(int(line.sizes[g]), "reading")
                short[g] = Problem(f"too few rows: {readings}, of {width} needed")
        is_judged = np.broadcast_to(timed.per_row(line.sizes >= width, False), len(timed))
        centres = line.rows[before : max(len(line.rows) - after, 0)]
        windows = _Windows(line, centres, is_judged, short, {})
        first = f"the first{f' {before}' * (before > 1)}"
        ends = f"{first} or last{f' {after}' * (after > 1)}" if after else first
        at_end = Problem(
            f"it is {'among ' * (after > 1)}{ends} of its series", kind=Kind.END_OF_SERIES
        )
        is_first = np.zeros(len(line.rows) + 1, bool)
        is_first[line.sizes.cumsum()] = True
        breaks = {
            at_end: windows.placed(any_in_window(is_first[1:-1], width - 1), True),
            _TIED: windows.placed(any_in_window(line.tied, width), False),
            _GAP if self.order else _HOLE: windows.placed(
                any_in_window(line.after_gap[1:], width - 1), False
            ),
        }
        return replace(windows, breaks=breaks)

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
        if self.gap != "auto":
            return []
        return list(np.flatnonzero(~self.timeline(self.timed(run.sample)).is_even).tolist())

    def _thresholds(self) -> str:
        """``2``, or ``2 (depth) or 0.5 (pH)``."""
        return " or ".join(
            as_given(for_column(self.threshold, name)) + f" ({name})" * (name is not None)
            for name in self.columns_in_options() or [None]
        )


def _is_far(x: Floats, group: Ints, line: Timeline, lower: Floats, upper: Floats) -> Bools:
    """Which readings lie beyond all the limits of their series, by half the span of those."""
    starts, (low, high) = line.sizes.cumsum() - line.sizes, np.full((2, len(line.sizes)), np.nan)
    some = line.sizes > 0
    with np.errstate(all="ignore"):
        low[some] = np.fmin.reduceat(lower.take(line.rows), starts[some])
        high[some] = np.fmax.reduceat(upper.take(line.rows), starts[some])
        return np.asarray(np.abs(x - ((low + high) / 2)[group]) > (high - low)[group])

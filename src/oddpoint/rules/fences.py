"""Rules that put a pair of fences round each column in each group, all groups at once."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, TypeAlias

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.jit.threads import split_range
from oddpoint.rules.base import Shape
from oddpoint.rules.by_column import ColumnRule, its_values
from oddpoint.rules.explanation import Row
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Problem
from oddpoint.rules.r_code import ROUNDING
from oddpoint.rules.results import Assessment, Columns, Estimates, Fit, Origin, Run
from oddpoint.rules.sample import Sample
from oddpoint.wording import counted, number, quoted

#: Gives the estimate of that name for each of the values at hand.
Lookup: TypeAlias = Callable[[str], Floats]
#: The groups that each problem holds for. Its fact may use ``{column}`` and ``{values}``.
Obstacles: TypeAlias = dict[Problem, Bools]

CONSTANT = Problem("column {column} is constant")
#: Rows are scored in runs that fit the processor's cache.
_RUN = 1 << 15


def distance_beyond(x: Floats, lower: Floats | float, upper: Floats | float) -> Floats:
    """How far each value lies outside its limits: 0 on or between them, NaN if it is missing."""
    with np.errstate(all="ignore"):
        return np.maximum(np.fmax(lower - x, x - upper), 0) + 0.0  # Never -0.


@dataclass(frozen=True)
class FenceRule(ColumnRule):
    """Scores a value from its column's estimates alone. Among them is a ``center``."""

    complete_rows = keeps_columns = False
    scores_new_rows = judges_in_parts = states_cutoff = True
    simulated_cells = 200_000
    shape: ClassVar[Shape] = "fences"

    @property
    @abstractmethod
    def limit(self) -> float:
        """The score above which a cell is out."""

    @abstractmethod
    def fences(self, estimates: Estimates) -> tuple[Floats, Floats]:
        """The lowest and highest values that are in."""

    @abstractmethod
    def cell_scores(self, x: Floats, estimate: Lookup) -> Floats:
        """The scores of values."""

    def obstacles(self, estimates: Estimates, flags: Callable[[], Ints], is_own: bool) -> Obstacles:
        """Why one column cannot be judged. ``flags()`` counts each group's flags."""
        return {}

    def severity(self, x: Floats, estimate: Lookup) -> Columns:
        """Which of these out values are ``extreme``, for rules that tell mild from extreme."""
        return {}

    def spread(self, fit: Fit) -> Floats:
        """The length that scores are measured in, by group and column."""
        lower, upper = self.fences(fit.estimates)
        return upper - lower

    def assess_column(self, one: Sample, fit: Fit, origin: Origin) -> Assessment:
        scores, count = self._scores(one, fit), np.nan_to_num(fit["count"])
        out, judged = scores > self.limit, ~np.isnan(scores)
        found = {Problem("column {column} has no values to compare with"): count == 0}
        found |= self.obstacles(fit.estimates, lambda: one.count(out), origin is Origin.OWN)
        obstacles = dict(fit.problems)
        for problem, groups in found.items():
            for g in np.flatnonzero(groups).tolist():
                words = {"column": quoted(one.names), "values": counted(int(count[g]), "value")}
                obstacles.setdefault(g, replace(problem, fact=problem.fact.format(**words)))
        if obstacles:
            judged &= ~one.per_row(np.isin(np.arange(one.groups), list(obstacles)), True)
            out &= judged
        return Assessment(scores, out, judged, np.full(one.groups, self.limit), obstacles)

    def cell_details(self, one: Sample, fit: Fit, done: Assessment, rows: Ints) -> Columns:
        x, group = one.columns[0][rows], one.group_of(rows)
        with np.errstate(all="ignore"):
            return {"high": x > fit["center"][group]} | self.severity(x, lambda n: fit[n][group])

    def row_cells(self, row: Row, estimates: Estimates) -> Columns:
        scores, high = self.cell_scores(row.x, estimates.__getitem__), row.x > estimates["center"]
        blocked = self.obstacles(estimates, lambda: 1 * (scores > self.limit), row.is_own)
        if self.side != "both":
            scores[(high != (self.side == "high")) & ~np.isnan(scores)] = 0
        out = (scores > self.limit) & ~np.any(list(blocked.values()), axis=0)
        lower, upper = self._sided(*self.fences(estimates))
        cells = {"score": scores, "out": out, "high": high, "lower": lower, "upper": upper}
        return cells | self.severity(row.x, estimates.__getitem__)

    def limits(self, run: Run, group: int, column: int) -> Sequence[float]:
        return list(map(float, self._sided(*self.fences(run.fit.at((group, column))))))

    def estimate_sizes(self, fit: Fit, p: int) -> dict[str, Floats]:
        return dict.fromkeys(self.estimated, self.spread(fit))

    def rounding(self, run: Run) -> Floats:
        """It grows with a centre that is far from 0 in spreads."""
        offset = np.abs(run.fit["center"]) / self.spread(run.fit)
        return np.asarray(ROUNDING * (1 + np.where(np.isfinite(offset), offset, 0).max(axis=1)))

    def _sided(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        no_lower, no_upper = self.side == "high", self.side == "low"
        return np.where(no_lower, -np.inf, lower), np.where(no_upper, np.inf, upper)

    def _scores(self, one: Sample, fit: Fit) -> Floats:
        x, scores = one.columns[0], np.empty(len(one))
        # The NaN at the end serves the rows without a group, whose code is -1.
        tables = {name: np.append(value, np.nan) for name, value in fit.estimates.items()}

        def fill(start: int, stop: int) -> None:
            with np.errstate(all="ignore"):
                for first in range(start, stop, _RUN):
                    run = slice(first, min(first + _RUN, stop))
                    codes = 0 if one.codes is None else one.codes[run]
                    scores[run] = self.cell_scores(x[run], lambda name: tables[name].take(codes))  # noqa: B023

        split_range(fill, len(x), 4 * _RUN)
        return scores


@dataclass(frozen=True)
class SpreadRule(FenceRule):
    """Flags values more than ``threshold`` times a ``scale`` away from a ``center``."""

    estimated = ("center", "scale")
    misled_by = ("clusters", "skew")
    states_side = True

    threshold: float = option(3.0, "The highest score to pass.", Number(0), decides=True)

    @property
    def limit(self) -> float:
        return self.threshold

    def fences(self, estimates: Estimates) -> tuple[Floats, Floats]:
        reach = self.threshold * estimates["scale"]
        return estimates["center"] - reach, estimates["center"] + reach

    def cell_scores(self, x: Floats, estimate: Lookup) -> Floats:
        return np.asarray(np.abs(x - estimate("center")) / estimate("scale"))

    def spread(self, fit: Fit) -> Floats:
        return np.asarray(fit["scale"])

    def _criterion(self, p: int, units: str, center: str) -> str:
        way = {"both": "from", "low": "below", "high": "above"}[self.side]
        whose = "the" if p == 1 else "that column's"
        distance = f"{number(self.threshold, 10)} {units}"
        return f"{its_values(p)} lay more than {distance} {way} {whose} {center}"

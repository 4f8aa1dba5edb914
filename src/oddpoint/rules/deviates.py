"""What the formal tests of a column's most extreme values have in common."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.rules.by_column import ColumnRule
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Estimates, Origin, Run, Verdicts
from oddpoint.rules.sample import Sample
from oddpoint.rules.singular import is_constant, is_out_of_range
from oddpoint.wording import counted, quoted


@dataclass(frozen=True)
class DeviateRule(ColumnRule):
    """Tests |x − mean| / sd of a column's finite values, which are otherwise taken as normal."""

    score_name = "standard deviations from the mean"
    misled_by = ("clusters", "skew")
    r_scripts = ("each_test",)

    alpha: float = option(0.05, "The level of the two-sided test.", Number(0, 1))

    @property
    @abstractmethod
    def fewest(self) -> int:
        """How many values the test needs."""

    @abstractmethod
    def test(self, x: Floats, estimates: Estimates) -> Verdicts:
        """The verdicts on values that vary."""

    def testable(self, one: Sample) -> dict[int, Floats]:
        """By group, the finite values of a column where there are enough."""
        samples = (one.columns[0][one.complete_members(g)] for g in range(one.groups))
        return {g: x for g, x in enumerate(samples) if len(x) >= self.fewest}

    def judge_group(self, part: Sample, estimates: Estimates, origin: Origin) -> Verdicts | Problem:
        x, name = part.columns[0], quoted(part.names)
        if len(x) < self.fewest:
            values = counted(len(x), "value")
            return Problem(f"too few rows: {name} has {values}, and the test needs {self.fewest}")
        with np.errstate(all="ignore"):
            mean, sd = x.mean(), (x - x[0]).std(ddof=1)
        if is_constant(mean, sd) or (x == x[0]).all():
            return Problem(f"column {name} is constant")
        if is_out_of_range(mean, sd):
            return Problem(f"column {name} is too large or too small to square", "change the units")
        return self.test(x, estimates)

    def notes(self, run: Run, tally: Ints) -> dict[int, str]:
        found = {}
        for j, done in enumerate(run.assessment.by_column):
            for g in np.flatnonzero(run.sample.count(done.flagged)).tolist():
                rows = run.sample.members(g)
                rest = run.sample.columns[j][rows[done.assessed[rows] & ~done.flagged[rows]]]
                if len(rest) and (rest == rest[0]).all():
                    found[g] = (
                        f"The other values of {quoted([run.sample.names[j]])} are all equal, so "
                        "any that differs is flagged, however slightly. Those flags say little."
                    )
        return found

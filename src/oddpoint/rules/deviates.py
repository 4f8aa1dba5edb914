"""What the formal tests of a column's most extreme values have in common."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.rules.by_column import ColumnRule
from oddpoint.rules.loops import judge_each
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Assessment, Fit, Origin, Run, Verdicts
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
    def test(self, x: Floats, codes: Ints, fit: Fit) -> Verdicts:
        """The verdicts on the finite values of all groups in which they are enough, and vary."""

    def fit_column(self, one: Sample) -> Fit:
        return Fit(one.count(np.isfinite(one.columns[0])), {})

    def assess_column(self, one: Sample, fit: Fit, origin: Origin) -> Assessment:
        """The groups are tested together, which is far quicker than one by one."""
        is_finite = np.isfinite(one.columns[0])
        n, rows = one.count(is_finite), np.flatnonzero(is_finite & one.per_row(fit.usable, False))
        obstacles = fit.problems | self._obstacles(one, rows, n)
        is_tested = Fit(n, {}, obstacles).usable & (n > 0)
        rows = rows[is_tested[one.group_of(rows)]]
        codes = (is_tested.cumsum() - 1)[one.group_of(rows)]
        tested = Fit(n, fit.estimates).take(np.flatnonzero(is_tested))
        done = judge_each(
            lambda part, _: self.test(part.columns[0], codes, tested),
            replace(one, codes=None, groups=1),
            lambda _: rows,
            Fit(n[:1], {}),
        )
        for table in done.tables.values():
            table["group"] = one.group_of(table["row"].to_numpy())
        return replace(done, cutoff=np.full(one.groups, np.nan), obstacles=obstacles)

    def _obstacles(self, one: Sample, rows: Ints, n: Ints) -> dict[int, Problem]:
        """Why the values in those rows cannot be tested, by group."""
        x, group, name = one.columns[0][rows], one.group_of(rows), quoted(one.names)
        any_value = np.zeros(one.groups)
        any_value[group] = x
        with np.errstate(all="ignore"):
            shifted = x - any_value[group]
            shift = np.bincount(group, shifted, one.groups) / n
            sd = np.sqrt(np.bincount(group, (shifted - shift[group]) ** 2, one.groups) / (n - 1))
            mean, is_few = any_value + shift, n < self.fewest
            is_flat = is_constant(mean, sd) | (np.bincount(group, shifted != 0, one.groups) == 0)
            is_spoilt = is_few | is_flat | is_out_of_range(mean, sd)
        found = {}
        for g in np.flatnonzero(is_spoilt & (n > 0)).tolist():
            if is_few[g]:
                has = f"{name} has {counted(int(n[g]), 'value')}"
                found[g] = Problem(f"too few rows: {has}, and the test needs {self.fewest}")
            elif is_flat[g]:
                found[g] = Problem(f"column {name} is constant")
            else:
                fact = f"column {name} is too large or too small to square"
                found[g] = Problem(fact, "change the units")
        return found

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

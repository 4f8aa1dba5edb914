"""The result of a screening."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.progress import progress_bar, silent
from oddpoint.rules.base import Rule
from oddpoint.rules.chance import Chance
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Origin, Run
from oddpoint.screening import verdicts
from oddpoint.screening.advice import advice, lookalike_groups
from oddpoint.screening.exports import Exports
from oddpoint.screening.flow import flow_table
from oddpoint.screening.plan import Plan, not_among
from oddpoint.screening.reasons import (
    Reason,
    Unassessed,
    by_reason,
    find_reasons,
    wild_notes,
)
from oddpoint.screening.reference import GroupReference, Reference
from oddpoint.tables.blocks import columns_of
from oddpoint.tables.groups import Groups, find_groups, row_labels
from oddpoint.wording import quoted

_MOST_NOTES = 5


@dataclass(frozen=True, eq=False, repr=False)
class Screening(Run, Exports):
    """A verdict on every row of a table. Print it for a summary.

    Attributes
    ----------
    data : DataFrame
        The input, unchanged.
    reference : Reference
        What the rows were measured against. It can be saved, and used on other rows.
    """

    data: pd.DataFrame
    reference: Reference
    groups: Groups
    plan: Plan
    #: The rows that were kept from it, by reason, and its place in a sequence, from 1.
    skipped: Mapping[Problem, Bools] = field(default_factory=dict, kw_only=True)
    number: int = field(default=1, kw_only=True)

    @property
    def steps(self) -> tuple[Screening, ...]:
        """Each step as a screening of the whole table by one rule. See :meth:`then`."""
        return (self,)

    def step_of(self, position: int) -> Screening:
        """The step that flagged the row at that position or did not assess it, or else the last."""
        return self

    @property
    def where(self) -> str | None:
        """The condition that picked the rows, as R would write it."""
        return str(self.plan.where) if self.plan.where else None

    @property
    def within(self) -> Bools:
        """Which rows meet the ``where`` of every step."""
        holds = [step.plan.where.holds for step in self.steps if step.plan.where]
        return np.asarray(np.all([np.ones(len(self.data), dtype=bool), *holds], axis=0))

    @cached_property
    def reached(self) -> Bools:
        """Which rows the last step screened: those within ``where`` that were not yet flagged."""
        return not_among(self.skipped, len(self.data))

    @property
    def flow(self) -> pd.DataFrame:
        """A line for each step, with the ``rows`` that came in and what became of them.

        Those ``outside`` its ``where`` go no further. Of the ``screened`` rest, so many were
        ``flagged``, which is their ``percent``, or ``unassessed``. The unflagged are ``left``.
        """
        table = flow_table(self.steps, Groups()).droplevel("group")
        table.insert(0, "method", [step.method for step in self.steps])
        return table

    def flow_by(self, by: Any = None) -> pd.DataFrame:
        """The :attr:`flow` in each group of any columns; by default, the last grouping's."""
        groups = self.flow_groups if by is None else find_groups(self.data, by, self.plan.na)
        return flow_table(self.steps, groups)

    @cached_property
    def flow_groups(self) -> Groups:
        """The groups of the last step that has any, with those that no row reached."""
        grouped = [step.plan for step in self.steps if step.groups.by]
        return find_groups(self.data, grouped[-1].by, grouped[-1].na) if grouped else Groups()

    @property
    def left_out(self) -> dict[Hashable, str]:
        """The columns that were not screened, with the reason for each."""
        return self.plan.selection.left_out

    @cached_property
    def labels(self) -> pd.Index[Any]:
        """What each row is called: its value in the ``id`` column, or else its index label."""
        return row_labels(self.data, self.plan.id)

    @property
    def rule(self) -> Rule:
        """The method with its options."""
        return self.reference.rule

    @property
    def method(self) -> str:
        """The method's name."""
        return self.rule.name

    @property
    def options(self) -> dict[str, Any]:
        """Every option of the method as it was run, such as ``level`` and ``seed``."""
        return asdict(self.rule)

    @property
    def columns(self) -> list[Hashable]:
        """The columns that were screened."""
        return list(self.sample.names)

    @property
    def other_columns(self) -> dict[Hashable, pd.Series[Any]]:
        """The columns that the rule and ``where`` read, beside those that were screened."""
        tables = [self.sample.further, *([self.plan.where.columns] if self.plan.where else [])]
        return {name: cells for table in tables for name, cells in table.items()}

    @property
    def references(self) -> list[GroupReference]:
        """Each group's reference."""
        return list(self.reference)

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per input row, under the caller's index.

        ``flagged`` is a nullable boolean, missing for a row that was not assessed; ``reason``
        says why. ``score`` and ``cutoff`` follow, then the method's own columns and the ``group``.
        """
        return verdicts.of_rule(self)

    @property
    def is_flagged(self) -> Bools:
        """A mask of the flagged rows, with no missing value, for pandas or Polars's ``filter``."""
        return self.assessment.flagged.copy()

    @property
    def is_fine(self) -> Bools:
        """A mask of the rows that were assessed and not flagged."""
        return self.assessment.assessed & ~self.assessment.flagged

    @property
    def flagged(self) -> pd.DataFrame:
        """The flagged input rows."""
        return self.data.iloc[np.flatnonzero(self.assessment.flagged)]

    @property
    def unflagged(self) -> pd.DataFrame:
        """The input rows that are not flagged, whether they were assessed or not."""
        return self.data.iloc[np.flatnonzero(~self.assessment.flagged)]

    @property
    def not_assessed(self) -> pd.DataFrame:
        """The input rows that could not be judged."""
        return self.data.iloc[np.flatnonzero(~self.assessment.assessed)]

    @cached_property
    def counts(self) -> pd.DataFrame:
        """Each group's number of ``rows``, and how many were ``assessed`` and ``flagged``."""
        done, count = self.assessment, self.sample.count
        assessed, unassessed = count(done.assessed), count(~done.assessed)
        return pd.DataFrame(
            {"rows": assessed + unassessed, "assessed": assessed, "flagged": count(done.flagged)},
            index=pd.Index(self.groups.labels, name="group"),
        )

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The method's further tables by name, such as the steps of a test."""
        return verdicts.further_tables(self)

    @property
    def row_count(self) -> int:
        """How many rows were screened."""
        return len(self.data)

    @cached_property
    def unassessed(self) -> dict[Reason, Unassessed]:
        """The rows that were not assessed, by reason."""
        rows = np.flatnonzero(~self.assessment.assessed)
        return by_reason(self.labels[rows], self.sample.group_of(rows), *self._reasons(rows))

    @cached_property
    def chance(self) -> Chance | None:
        """The flags that clean normal data would give: ``.expected`` and ``.at_least_one``.

        It is None for a method under which that has no meaning.
        """
        rows = self.counts["assessed"].to_numpy()
        some = np.flatnonzero(rows)
        if not len(some) or (found := self.rule.chance(self, some, rows[some])) is None:
            return None
        expected, none = np.zeros(len(rows)), np.ones(len(rows))
        expected[some], none[some] = found.expected_by_group, found.none_by_group
        return Chance(expected, none, found.simulated)

    @cached_property
    def notes(self) -> list[str]:
        """What to know before trusting the flags: exact fits, masking, skew and the like."""
        return self._notes(self, self.rule.tally(self))

    def _notes(self, examined: Run, tally: Ints) -> list[str]:
        by_group = self.rule.notes(self, tally)
        notes = [
            f"In {quoted([self.groups.labels[g]])}: {note}" if self.groups.by else note
            for g, note in list(by_group.items())[:_MOST_NOTES]
        ]
        if len(by_group) > _MOST_NOTES:
            notes.append(f"The like holds in {len(by_group) - _MOST_NOTES:,} more groups.")
        wild = wild_notes(self.unassessed)
        on_input = [*self.plan.selection.notes, *wild, *lookalike_groups(self.groups)]
        on_input += self.plan.where.notes if self.plan.where else []
        sizes = self.counts["assessed"].to_numpy()
        advised = advice(self.rule, examined, self.groups, sizes, self.plan.transforms)
        return [*on_input, *notes, *advised]

    def _reasons(self, rows: Ints) -> tuple[Ints, list[Reason]]:
        return find_reasons(self, self.plan, self.groups.by, self._numbers, rows)

    def ranked(self, most: int | None = None) -> Ints:
        """The positions of the flagged rows, the farthest past its cutoff first."""
        rows = np.flatnonzero(self.assessment.flagged)
        return rows[np.argsort(-self.rule.urgency(self, rows), kind="stable")[:most]]

    def values(self, rows: Ints) -> Floats:
        """The screened columns of the rows at those positions, before any transform."""
        x = self.sample.take(rows)
        for j, name in enumerate(self.sample.names):
            if name in self.reference.transforms:
                x[:, j] = self.numbers(name)[rows]
        return x

    def numbers(self, name: Hashable) -> Floats:
        """A screened column as numbers, before any transform."""
        return self._numbers[name]

    @cached_property
    def _numbers(self) -> dict[Hashable, Floats]:
        given = columns_of(self.plan.readable(self.data), self.reference.transforms, self.plan.na)
        return dict(zip(self.sample.names, self.sample.columns, strict=True)) | given

    def seed_stability(self, seeds: int | Iterable[int] = 20) -> pd.Series[float]:
        """The share of ``seeds`` (a count, or a list) with which each row is flagged."""
        if "seed" not in self.options or self.origin is not Origin.OWN:
            raise OddpointError("This screening does not depend on a seed, as a fit by 'mcd' does.")
        chosen = list(seeds if isinstance(seeds, Iterable) else range(1, seeds + 1))
        if not chosen:
            raise OddpointError("`seeds` is empty; give a count of at least 1.")
        flags, judged = np.zeros((2, len(self.sample)))
        with progress_bar("Fitting with each seed") as progress:
            for finished, seed in enumerate(chosen, start=1):
                fit = replace(self.rule, seed=seed).fit(self.sample, silent)  # type: ignore[call-arg]
                done = self.rule.assess(self.sample, fit, self.origin)
                flags, judged = flags + done.flagged, judged + done.assessed
                progress(finished, len(chosen))
        return pd.Series(
            flags / np.where(judged, judged, np.nan), self.data.index, name="flag_share"
        )

    def to_frame(self, *extra: pd.Series[Any]) -> pd.DataFrame:
        """The input's columns, then those of :attr:`table`, then any ``extra`` ones.

        Where the input has a column of the same name, ours gets the prefix ``oddpoint_``.
        """
        ours = self.table.assign(**{str(column.name): column.array for column in extra})
        return verdicts.joined(self.data, ours)

    def to_polars(self) -> Any:
        """:meth:`to_frame` as a Polars DataFrame, ready for ``filter("flagged")``."""
        frame = self.to_frame()
        named = [name for name in frame.index.names if name is not None and name not in frame]
        return import_module("polars").from_pandas(frame.reset_index(named).rename(columns=str))

    def write(self, path: str | os.PathLike[str], *extra: pd.Series[Any]) -> None:
        """Save :meth:`to_frame` as CSV, TSV, xlsx, Parquet or JSON, never over the input file."""
        self._write(self.to_frame(*extra), path)

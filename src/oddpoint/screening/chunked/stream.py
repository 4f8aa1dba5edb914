"""Screen a table that is larger than memory, in passes over its batches."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import reduce
from itertools import chain
from operator import add
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Ints
from oddpoint.rules import make_rule, options_of
from oddpoint.rules.mahalanobis import fit_blocks
from oddpoint.rules.sample import Sample
from oddpoint.screening.advice import MOST_GROUPS, MOST_ROWS
from oddpoint.screening.chunked import parts as survey
from oddpoint.screening.guards import Findings
from oddpoint.screening.plan import Plan, group_names, make_plan, require_usable
from oddpoint.screening.result import Screening
from oddpoint.screening.totals import Excerpt, Unassessed, unassessed_rows
from oddpoint.tables.columns import NO_ROWS
from oddpoint.tables.groups import Groups

#: Starts a pass over the same rows in the same order, given its purpose and the columns that it
#: needs (None for all). Every batch has the same column types, and none is empty.
Passes: TypeAlias = Callable[[str, Sequence[Hashable] | None], Iterable[pd.DataFrame]]


def screen_in_passes(
    passes: Passes,
    arguments: Mapping[str, Any],
    most: int,
    write: Callable[[Iterator[pd.DataFrame]], None] | None = None,
) -> Excerpt:
    """``screen(table, **arguments)`` as far as a summary of ``most`` flagged rows needs it.

    ``write`` gets the batches of ``to_frame()``. Raises ``NeedsAllRowsError`` before it is called.
    """
    plan, first = _plan(passes, arguments)
    by = group_names(first, plan.by)
    needed = [name for name in dict.fromkeys([*plan.columns, *by, plan.id]) if name in first]
    groups = _groups(passes, plan, by, [name for name in by if name in first] or needed[:1])

    def samples() -> Iterator[Sample]:
        for batch in passes("Fitting", needed):
            yield _sample(plan, batch, survey.placed(groups, batch))

    if plan.given is None:
        precision = _sample(plan, first, Groups()).precision
        fit = fit_blocks(
            lambda: chain.from_iterable(sample.blocks() for sample in samples()),
            len(groups),
            plan.columns,
            precision,
        )
        require_usable(fit, groups, samples())
    else:
        fit = plan.given.fit_for(groups)
    tally = _Tally(survey.Judge(plan, groups, fit), needed, most)
    results = tally.judged(passes("Scoring", None if write else needed))
    if write:
        write(map(Screening.to_frame, results))
    else:
        deque(results, maxlen=0)
    return tally.excerpt(passes)


def _plan(passes: Passes, arguments: Mapping[str, Any]) -> tuple[Plan, pd.DataFrame]:
    """The plan and the first row. Whatever the arguments rule out is refused before a pass."""
    is_fitted = all(arguments.get(name) is None for name in ("reference", "center", "cov"))
    saved = arguments.get("reference")
    method = arguments.get("method") or (saved.rule.name if saved else "mahalanobis")
    early = {n: arguments[n] for n in ("adjust", "missing") if arguments.get(n) is not None}
    rule = make_rule(method, {n: value for n, value in early.items() if n in options_of(method)})
    survey.check_rule(rule, is_fitted_in_parts=is_fitted)

    first = next(iter(passes("Reading", None)), None)
    if first is None:
        raise OddpointError(NO_ROWS)

    def add_up(look: Callable[[pd.DataFrame], Any]) -> Any:
        return reduce(add, map(look, passes("Choosing columns", None)))

    plan = make_plan(first, survey=add_up, **arguments)
    survey.check_rule(plan.rule, is_fitted_in_parts=is_fitted)
    return plan, first.take([0])


def _groups(passes: Passes, plan: Plan, by: list[Hashable], needed: list[Hashable]) -> Groups:
    if not by:
        return Groups()
    keys: list[pd.DataFrame] = []
    for batch in passes("Finding groups", needed):
        keys = [survey.merged_keys([*keys, survey.group_keys(batch, by)])]
    return survey.groups_of(keys[0], plan.na)


def _sample(plan: Plan, batch: pd.DataFrame, groups: Groups) -> Sample:
    try:
        return plan.sample(batch, groups)
    except OddpointError as error:
        raise OddpointError(f"{error} Rows after {batch.index[-1]} were not checked.") from None


@dataclass(frozen=True, eq=False)
class _CountingSample(Sample):
    """A sample whose counts go through ``relay``. A rule's notes know the rows by these alone."""

    relay: Callable[[Ints], Any] = np.asarray

    @classmethod
    def of(cls, sample: Sample, relay: Callable[[Ints], Any]) -> Sample:
        return cls(**_fields(sample), relay=relay)

    def count(self, chosen: Bools) -> Ints:
        return np.asarray(self.relay(super().count(chosen)))


class _Tally:
    """Keeps of each batch what the summary needs."""

    def __init__(self, judge: survey.Judge, needed: list[Hashable], most: int) -> None:
        self.judge, self.needed, self.most = judge, needed, most
        self.rows = 0
        self.counts: Any = 0
        self.counts_for_notes: Any = 0
        self.unassessed: dict[str, Unassessed] = {}
        self.worst: list[pd.DataFrame] = []

    def judged(self, batches: Iterable[pd.DataFrame]) -> Iterator[Screening]:
        """Each batch's verdicts. A guard stops the run after the last, before any is kept."""
        plan, findings = self.judge.plan, None
        for result in map(self._add, batches):
            found = Findings.of(plan, result.data, result.table)
            findings = found if findings is None else findings + found
            yield result
        assert findings is not None
        findings.check(plan)

    def _add(self, batch: pd.DataFrame) -> Screening:
        plan, fit, groups = self.judge.plan, self.judge.fit, survey.placed(self.judge.groups, batch)
        result = plan.assess(batch, groups, _sample(plan, batch, groups), fit)
        self.rows += len(batch)
        self.counts += result.counts
        for reason, rows in unassessed_rows(result).items():
            earlier = self.unassessed.get(reason)
            self.unassessed[reason] = earlier + rows if earlier else rows
        # With the first row, an excerpt has a row even if none is flagged.
        shown = np.union1d(result.ranked(self.most), [0] * (not self.worst)).astype(np.int64)
        self.worst.append(batch[self.needed].take(shown))
        asked: list[Ints] = []

        def record(counts: Ints) -> Ints:
            asked.append(counts)
            return counts

        plan.rule.notes(_CountingSample.of(result.sample, record), fit, result.assessment)
        self.counts_for_notes += np.array(asked)
        return result

    def excerpt(self, passes: Passes) -> Excerpt:
        examined, totals = self._excerpt(self._examined_rows(passes)), iter(self.counts_for_notes)
        sample = _CountingSample.of(examined.sample, lambda _: next(totals))
        return replace(self._excerpt(self.worst), all_notes=replace(examined, sample=sample).notes)

    def _excerpt(self, pieces: Iterable[pd.DataFrame]) -> Excerpt:
        return Excerpt(
            **_fields(self.judge.assess(pd.concat(pieces))),
            all_rows=self.rows,
            all_counts=self.counts,
            all_unassessed=self.unassessed,
        )

    def _examined_rows(self, passes: Passes) -> Iterator[pd.DataFrame]:
        """The rows that ``advice`` would look at in the whole table."""
        sizes, assessed = self.counts["rows"].to_numpy(), self.counts["assessed"].to_numpy()
        ranks = {
            g: np.linspace(0, sizes[g] - 1, min(sizes[g], MOST_ROWS)).astype(int)
            for g in np.argsort(-assessed, kind="stable")[:MOST_GROUPS].tolist()
        }
        for batch in passes("Checking the reference", self.needed):
            codes, chosen = survey.placed(self.judge.groups, batch).codes, []
            for g, wanted in ranks.items():
                members = np.arange(len(batch)) if codes is None else np.flatnonzero(codes == g)
                chosen.append(members[wanted[wanted < len(members)]])
                ranks[g] = wanted[wanted >= len(members)] - len(members)
            yield batch.take(np.concatenate(chosen))


def _fields(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}

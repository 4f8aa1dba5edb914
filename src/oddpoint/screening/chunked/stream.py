"""Screen a table that is larger than memory, in passes over its batches."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property, reduce
from inspect import signature
from itertools import chain
from operator import add
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.moments.groups import fit_groups
from oddpoint.rules import TOGETHER, implied_method
from oddpoint.rules.sample import Sample
from oddpoint.screening.advice import MOST_GROUPS, MOST_ROWS
from oddpoint.screening.chunked import parts as chunks
from oddpoint.screening.guards import Findings
from oddpoint.screening.plan import Plan, group_names, make_plan, require_usable, usual_rule
from oddpoint.screening.reasons import Reason, Unassessed
from oddpoint.screening.result import Screening
from oddpoint.screening.running import assess
from oddpoint.tables.columns import NO_ROWS
from oddpoint.tables.groups import Groups

#: Starts a pass over the same rows in the same order, given its purpose and the columns that it
#: needs (None for all). Every batch has the same column types, and none is empty.
Passes: TypeAlias = Callable[[str, Sequence[Hashable] | None], Iterable[pd.DataFrame]]


@dataclass(frozen=True, eq=False, repr=False)
class StreamedScreening(Screening):
    """The few rows that a summary shows of a streamed table, with the totals of all its rows."""

    totals: _Totals
    #: The rows that advice is based on.
    examined: Screening

    @property
    def row_count(self) -> int:
        return self.totals.rows

    @cached_property
    def counts(self) -> pd.DataFrame:
        return pd.DataFrame(self.totals.counts)

    @cached_property
    def unassessed(self) -> dict[Reason, Unassessed]:
        return self.totals.unassessed

    @cached_property
    def notes(self) -> list[str]:
        return self._notes(self.examined, self.totals.tally)


def screen_in_passes(
    passes: Passes,
    arguments: Mapping[str, Any],
    most: int,
    write: Callable[[Iterator[pd.DataFrame]], None] | None = None,
) -> StreamedScreening:
    """``screen(table, **arguments)`` as far as a summary of ``most`` flagged rows needs it.

    ``write`` gets the batches of ``to_frame()``. Raises ``NeedsAllRowsError`` before it is called.
    """
    plan, first = _plan(passes, arguments)
    by = group_names(first, plan.by)
    needed = [name for name in dict.fromkeys([*plan.columns, *by, plan.id]) if name in first]
    groups = _groups(passes, plan, by, [name for name in by if name in first] or needed[:1])

    def samples() -> Iterator[Sample]:
        for batch in passes("Fitting", needed):
            yield _sample(plan, batch, chunks.placed(groups, batch))

    if plan.given is None:
        moments = fit_groups(
            lambda: chain.from_iterable(sample.blocks() for sample in samples()),
            len(groups),
            len(plan.columns),
        )
        fit = plan.rule.fit_moments(_sample(plan, first, Groups()), moments, samples())
        require_usable(fit, groups, samples())
    else:
        fit = plan.given.fit_for(groups)
    totals = _Totals(chunks.Judge(plan, groups, fit), needed, most)
    results = totals.judged(passes("Scoring", None if write else needed))
    if write:
        write(map(Screening.to_frame, results))
    else:
        deque(results, maxlen=0)
    return totals.result(passes)


def _plan(passes: Passes, arguments: Mapping[str, Any]) -> tuple[Plan, pd.DataFrame]:
    """The plan and the first row. Whatever the arguments rule out is refused before a pass."""
    chunks.check_arguments(arguments)
    is_fitted = all(arguments.get(name) is None for name in ("reference", "center", "cov"))
    saved = arguments.get("reference")
    given = {name: value for name, value in arguments.items() if value is not None}
    own = {name: given[name] for name in given.keys() - signature(make_plan).parameters.keys()}
    method = given.get("method") or (saved.rule.name if saved else implied_method(own) or TOGETHER)
    if saved and method == saved.rule.name:
        own = asdict(saved.rule.for_new_rows()) | own
    chunks.check_rule(usual_rule(own, method), is_fitted_in_parts=is_fitted)

    first = next(iter(passes("Reading", None)), None)
    if first is None:
        raise OddpointError(NO_ROWS)

    def add_up(look: Callable[[pd.DataFrame], Any]) -> Any:
        return reduce(add, map(look, passes("Choosing columns", None)))

    plan = make_plan(first, sum_over_parts=add_up, **arguments)
    chunks.check_rule(plan.rule, is_fitted_in_parts=is_fitted)
    return plan, first.take([0])


def _groups(passes: Passes, plan: Plan, by: list[Hashable], needed: list[Hashable]) -> Groups:
    if not by:
        return Groups()
    keys: list[pd.DataFrame] = []
    for batch in passes("Finding groups", needed):
        keys = [chunks.merged_keys([*keys, chunks.group_keys(batch, by)])]
    return chunks.groups_of(keys[0], plan.na)


def _sample(plan: Plan, batch: pd.DataFrame, groups: Groups) -> Sample:
    try:
        return plan.sample(batch, groups)
    except OddpointError as error:
        raise OddpointError(f"{error} Rows after {batch.index[-1]} were not checked.") from None


class _Totals:
    """Keeps of each batch what the summary needs."""

    def __init__(self, judge: chunks.Judge, needed: list[Hashable], most: int) -> None:
        self.judge, self.needed, self.most = judge, needed, most
        self.rows = 0
        self.counts: Any = 0
        self.tally: Any = 0
        self.unassessed: dict[Reason, Unassessed] = {}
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
        plan, fit, groups = self.judge.plan, self.judge.fit, chunks.placed(self.judge.groups, batch)
        result = assess(plan, batch, groups, _sample(plan, batch, groups), fit)
        self.rows += len(batch)
        self.counts += result.counts
        for reason, rows in result.unassessed.items():
            earlier = self.unassessed.get(reason)
            self.unassessed[reason] = earlier + rows if earlier else rows
        # With the first row, the result has a row even if none is flagged.
        shown = np.union1d(result.ranked(self.most), [0] * (not self.worst)).astype(np.int64)
        self.worst.append(batch[self.needed].take(shown))
        self.tally += plan.rule.tally(result)
        return result

    def result(self, passes: Passes) -> StreamedScreening:
        shown = self.judge.assess(pd.concat(self.worst))
        examined = self.judge.assess(pd.concat(self._examined_rows(passes)))
        parts = {field.name: getattr(shown, field.name) for field in fields(shown)}
        return StreamedScreening(**parts, totals=self, examined=examined)

    def _examined_rows(self, passes: Passes) -> Iterator[pd.DataFrame]:
        """The rows that ``advice`` would look at in the whole table."""
        sizes, assessed = self.counts["rows"].to_numpy(), self.counts["assessed"].to_numpy()
        ranks = {
            g: np.linspace(0, sizes[g] - 1, min(sizes[g], MOST_ROWS)).astype(int)
            for g in np.argsort(-assessed, kind="stable")[:MOST_GROUPS].tolist()
        }
        for batch in passes("Checking the reference", self.needed):
            codes, chosen = chunks.placed(self.judge.groups, batch).codes, []
            for g, wanted in ranks.items():
                members = np.arange(len(batch)) if codes is None else np.flatnonzero(codes == g)
                chosen.append(members[wanted[wanted < len(members)]])
                ranks[g] = wanted[wanted >= len(members)] - len(members)
            yield batch.take(np.concatenate(chosen))

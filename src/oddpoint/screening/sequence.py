"""Several screenings as one, each of the rows that the earlier ones did not flag."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.rules.explanation import Explanation, RowExplanation
from oddpoint.rules.results import Assessment
from oddpoint.screening import verdicts
from oddpoint.screening.flow import counts_by_group
from oddpoint.screening.protocol import in_step
from oddpoint.screening.reasons import Reason, Unassessed, by_reason
from oddpoint.screening.result import Screening
from oddpoint.screening.screen import next_step


@dataclass(frozen=True, eq=False, repr=False)
class SteppedScreening(Screening):
    """A sequence. Its ``assessment`` holds the verdicts of all steps together.

    Its ``rule``, ``reference``, ``sample``, ``fit``, ``groups`` and ``plan`` are the last step's,
    so whatever concerns one row is to be asked of :meth:`step_of`.
    """

    _steps: tuple[Screening, ...]
    #: For each row, the place in ``steps`` of the step whose verdict stands.
    _deciding: Ints

    @property
    def steps(self) -> tuple[Screening, ...]:
        return self._steps

    def step_of(self, position: int) -> Screening:
        return self.steps[int(self._deciding[position])]

    @property
    def columns(self) -> list[Hashable]:
        return list(self._numbers)

    @property
    def left_out(self) -> dict[Hashable, str]:
        return self.steps[0].left_out

    @cached_property
    def table(self) -> pd.DataFrame:
        return verdicts.of_sequence(self, self._deciding)

    @cached_property
    def counts(self) -> pd.DataFrame:
        done = self.assessment
        rows = np.ones_like(done.flagged)
        return counts_by_group(
            self.flow_groups, rows=rows, assessed=done.assessed, flagged=done.flagged
        )

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            f"{name}, step {step.number}": table
            for step in self.steps
            for name, table in step.tables.items()
        }

    @cached_property
    def unassessed(self) -> dict[Reason, Unassessed]:
        rows = np.flatnonzero(~self.assessment.assessed)
        return by_reason(self.labels[rows], np.full(len(rows), -1), *self._reasons(rows))

    @cached_property
    def chance(self) -> None:
        return None

    @cached_property
    def notes(self) -> list[str]:
        return [f"Step {step.number}: {note}" for step in self.steps for note in step.notes]

    def _reasons(self, rows: Ints) -> tuple[Ints, list[Reason]]:
        reason_of, distinct = np.empty(len(rows), np.int64), dict[Reason, int]()
        for place, step in enumerate(self.steps):
            own = self._deciding[rows] == place
            which, reasons = step._reasons(rows[own])
            named = (
                replace(r, step=step.number)
                if r.problem in step.skipped
                else r.in_step(step.number)
                for r in reasons
            )
            codes = [distinct.setdefault(reason, len(distinct)) for reason in named]
            reason_of[own] = np.array(codes, np.int64)[which]
        return reason_of, list(distinct)

    def ranked(self, most: int | None = None) -> Ints:
        return np.concatenate([step.ranked() for step in self.steps])[:most]

    def values(self, rows: Ints) -> Floats:
        return np.column_stack([x[rows] for x in self._numbers.values()])

    @cached_property
    def _numbers(self) -> dict[Hashable, Floats]:
        found: dict[Hashable, Floats] = {}
        for step in self.steps:
            found |= {name: step.numbers(name) for name in step.columns if name not in found}
        return found

    def row_explanation(self, position: int) -> RowExplanation:
        step = self.step_of(position)
        why = step.row_explanation(position)
        return replace(why, text=f"In step {step.number}, {why.text}")

    def explain(self, label: Hashable = None, *, position: int | None = None) -> Explanation:
        position = self.position_of(label, position)
        step = self.step_of(position)
        why = step.explain(position=position)
        if why.flagged is None:
            return replace(why, text=str(self._reasons(np.array([position]))[1][0]))
        return replace(why, text=f"In step {step.number}, {why.text}")

    def seed_stability(self, seeds: Any = 20) -> pd.Series[float]:
        raise OddpointError("Ask one step of a sequence, as in `result.steps[1].seed_stability()`.")


def then(result: Screening, **arguments: Any) -> Screening:
    """See :meth:`Screening.then`."""
    last = result.steps[-1]
    if last.number > len(result.steps):
        raise OddpointError("This is one step of a sequence; call `then` on the whole sequence.")
    with in_step(last.number + 1):
        new = next_step(result, arguments)
    steps = (_without_columns_of(new, result.steps[0]), *result.steps[1:], new)
    deciding = _deciding(steps)

    def standing(values: list[Any]) -> Any:
        return np.array(values)[deciding, np.arange(len(deciding))]

    done = [step.assessment for step in steps]
    together = Assessment(
        standing([one.score for one in done]),
        standing([one.flagged for one in done]),
        standing([one.assessed for one in done]),
        done[-1].cutoff,
        {},
        row_cutoff=standing(
            [step.assessment.cutoffs(step.sample, np.arange(len(deciding))) for step in steps]
        ),
    )
    parts: dict[str, Any] = {
        field.name: getattr(steps[-1], field.name) for field in fields(Screening)
    }
    parts["assessment"] = together
    return SteppedScreening(**parts, _steps=steps, _deciding=deciding)


def _without_columns_of(later: Screening, first: Screening) -> Screening:
    """The first step names the columns that are left out, so it drops those of a later one."""
    used = {*later.columns, *later.groups.by, *later.other_columns}
    left_out = {name: why for name, why in first.left_out.items() if name not in used}
    selection = replace(first.plan.selection, left_out=left_out)
    return replace(first, plan=replace(first.plan, selection=selection))


def _deciding(steps: tuple[Screening, ...]) -> Ints:
    """The step that flagged a row; else the first to leave it out or unassessed; else the last."""
    in_order: list[Bools] = [
        *(step.assessment.flagged for step in steps),
        *(~step.reached for step in steps),
        *(~step.assessment.assessed for step in steps),
    ]
    return np.asarray(np.select(in_order, [*range(len(steps))] * 3, len(steps) - 1), np.int64)

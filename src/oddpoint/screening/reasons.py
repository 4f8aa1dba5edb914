"""Why each row that was not assessed was not."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Run
from oddpoint.screening.plan import Plan
from oddpoint.tables.transforms import TRANSFORMS
from oddpoint.wording import counted, listed, quoted, row_name

_FINE, _MISSING, _EXCLUDED, _INFINITE, _WILD = range(5)
_WILD_SD = 4
#: A group with no reference may be of another kind than the rest, so it is allowed more.
_STRANGER_SD = 12
_FAR = f"more than {_WILD_SD} SD from the reference's centre"
_MOST_LABELS = 5


@dataclass(frozen=True)
class Reason:
    """Why a row was not assessed, and the columns in which it has a ``wild`` value all the same."""

    problem: Problem
    wild: tuple[Hashable, ...] = ()
    step: int = 1

    def in_step(self, number: int) -> Reason:
        """The same, with the step of a sequence that gave it."""
        fact = f"in step {number}, {self.problem.fact}"
        return replace(self, problem=replace(self.problem, fact=fact), step=number)

    def __str__(self) -> str:
        verb = "lies" if len(self.wild) == 1 else "lie"
        return f"{self.problem}" + f"; yet {quoted(self.wild)} {verb} {_FAR}" * bool(self.wild)


@dataclass(frozen=True)
class Unassessed:
    """The rows that share a reason: their count, first labels, and one group or else -1."""

    count: int
    labels: tuple[str, ...]
    group: int

    @property
    def listing(self) -> str:
        """``3, 17, ...``."""
        return ", ".join(self.labels) + (", ..." if self.count > len(self.labels) else "")

    def __add__(self, later: Unassessed) -> Unassessed:
        return Unassessed(
            self.count + later.count,
            (self.labels + later.labels)[:_MOST_LABELS],
            self.group if self.group == later.group else -1,
        )


def find_reasons(
    run: Run, plan: Plan, by: Sequence[Hashable], given: Mapping[Hashable, Floats], rows: Ints
) -> tuple[Ints, list[Reason]]:
    """Which reason each of those rows has, and the distinct ones. ``given`` is before transforms.

    A fault in the row's values comes first, then the rule's reason for it, then that of its group.
    """
    if not len(rows):
        return np.empty(0, dtype=np.int64), []
    sample, done, x = run.sample, run.assessment, run.sample.take(rows)
    names = np.fromiter((*sample.names, *sample.further), dtype=object)
    gaps = [np.isnan(x), *(cells.isna().to_numpy()[rows] for _, cells in sample.further.items())]
    states = np.where(np.column_stack(gaps), np.int8(_MISSING), np.int8(_FINE))
    screened, own = states[:, : sample.p], sample.group_of(rows)
    if plan.rule.complete_rows:
        screened[np.isinf(x)] = _INFINITE
    for j, name in enumerate(sample.names):
        if name in plan.transforms:
            screened[np.isnan(x[:, j]) & ~np.isnan(given[name][rows]), j] = _EXCLUDED
    if plan.rule.skips_gaps:
        states[:] = _FINE
    group = np.where((own >= 0) & states.any(axis=1), sample.groups, own)
    if usual := plan.rule.center_and_sd(run.fit):
        screened[_is_wild(x, own, run.fit.usable, *usual)] = _WILD
    patterns = np.ascontiguousarray(states).view(f"V{len(names)}").ravel()
    kinds = np.unique(patterns, return_inverse=True)[1] * (sample.groups + 2) + group
    if done.row_reason is not None:
        kinds = kinds * (len(rows) + 1) + pd.factorize(done.row_reason[rows])[0]

    def reason(i: int) -> Reason:
        of_row = None if done.row_reason is None else done.row_reason[rows[i]]
        wild = tuple(names[states[i] == _WILD])
        if group[i] < 0:
            lacking = Problem(f"no group: missing {' or '.join(quoted([name]) for name in by)}")
            return Reason(of_row) if of_row else Reason(lacking, wild)
        if group[i] == sample.groups:
            return Reason(Problem(_faults(names, states[i], plan.transforms)), wild)
        unscored = Problem("its values are too large to score")
        return Reason(of_row or done.obstacles.get(int(group[i]), unscored), wild)

    _, first, kind_of = np.unique(kinds, return_index=True, return_inverse=True)
    reason_of, distinct = pd.factorize(np.fromiter(map(reason, first), dtype=object))
    return reason_of[kind_of], list(distinct)


def reason_column(n: int, rows: Ints, reason_of: Ints, reasons: list[Reason]) -> Any:
    """The reasons of those rows as text, and a missing value for every other of the ``n``."""
    column = pa.nulls(n, pa.large_string())
    if len(rows):
        codes = np.full(n, -1, dtype=np.int32)
        codes[rows] = reason_of
        texts = pa.array(list(map(str, reasons)), column.type)
        column = texts.take(pa.array(codes, mask=codes < 0))
    return pd.arrays.ArrowStringArray(column)


def by_reason(
    labels: pd.Index[Any], groups: Ints, reason_of: Ints, reasons: list[Reason]
) -> dict[Reason, Unassessed]:
    """The rows with those labels and groups, in the order that their reasons first occur."""
    order, counts = np.argsort(reason_of, kind="stable"), np.bincount(reason_of)
    starts = counts.cumsum() - counts
    lowest, highest = (edge.reduceat(groups[order], starts) for edge in (np.minimum, np.maximum))
    first = iter(labels[order[np.arange(len(order)) - starts.repeat(counts) < _MOST_LABELS]])
    found = [
        Unassessed(
            count, tuple(row_name(next(first)) for _ in range(min(count, _MOST_LABELS))), group
        )
        for count, group in zip(
            counts.tolist(), np.where(lowest == highest, lowest, -1).tolist(), strict=True
        )
    ]
    return {reasons[reason]: found[reason] for reason in np.argsort(order[starts])}


def wild_notes(unassessed: Mapping[Reason, Unassessed]) -> list[str]:
    """A sentence on the rows that have a wild value but no verdict."""
    wild = [(quoted(why.wild), rows) for why, rows in unassessed.items() if why.wild]
    cases = [f"{'rows' if rows.count > 1 else 'row'} {rows.listing} ({at})" for at, rows in wild]
    return [
        f"In {counted(sum(rows.count for _, rows in wild), 'row')} that could not be assessed, a "
        f"value lies {_FAR}: {listed(cases)}. Method 'mad' judges each column alone."
    ] * bool(wild)


def _is_wild(x: Floats, group: Ints, usable: Bools, center: Floats, sd: Floats) -> Bools:
    """Which values lie far out for their group or, if it has no reference, for every group."""
    center, sd = (np.where(usable[:, None], values, np.nan) for values in (center, sd))
    is_stranger = ((group < 0) | ~usable[group])[:, None]
    with np.errstate(all="ignore"):
        lowest = np.fmin.reduce(center - _STRANGER_SD * sd)
        highest = np.fmax.reduce(center + _STRANGER_SD * sd)
        low = np.where(is_stranger, lowest, (center - _WILD_SD * sd)[group])
        high = np.where(is_stranger, highest, (center + _WILD_SD * sd)[group])
    return np.asarray(np.isfinite(x) & ((x < low) | (x > high)))


def _faults(names: Any, states: Ints, transforms: Mapping[Hashable, str]) -> str:
    if len(names) > 1 and (states == _MISSING).all():
        return "missing values in every column"
    parts = [
        f"{fault} in {quoted(dict.fromkeys(names[states == state]))}"
        for state, fault in ((_MISSING, "missing value"), (_INFINITE, "infinite value"))
        if (states == state).any()
    ]
    for name in names[states == _EXCLUDED]:
        transform = TRANSFORMS[transforms[name]]
        parts.append(f"{quoted([name])} is {transform.excludes}, so it has no {transform.name}")
    return "; ".join(parts)

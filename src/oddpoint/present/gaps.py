"""The rows that were not assessed, with missing values counted by column and not by pattern."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Ints
from oddpoint.screening.reasons import Reason, Unassessed
from oddpoint.screening.result import Screening
from oddpoint.wording import counted, listed, row_name

_MISSING = "missing value"
_MOST_LABELS = 5
_MOST_COLUMNS = 40


@dataclass(frozen=True)
class Gaps:
    """The ``rows`` that a step could not assess for missing values, and its ``other`` reasons.

    ``by_column`` counts those rows, commonest first. One that lacks two values counts for both.
    """

    rows: Ints
    by_column: dict[Hashable, int]
    other: dict[Reason, Unassessed]

    def columns(self, most: int) -> str:
        """``N4 (36), N1 (22) and 23 more``."""
        return listed((f"{name} ({count:,})" for name, count in self.by_column.items()), most)


def _is_missing(reason: Reason) -> bool:
    return reason.problem.fact.startswith(_MISSING)


def gaps_of(step: Screening) -> Gaps:
    """Why one step could not assess rows that it screened."""
    own = {why: rows for why, rows in step.unassessed.items() if why.problem not in step.skipped}
    other = {why: rows for why, rows in own.items() if not _is_missing(why)}
    if len(other) == len(own):
        return Gaps(np.empty(0, np.int64), {}, other)
    rows = np.flatnonzero(~step.assessment.assessed)
    reason_of, reasons = step._reasons(rows)
    rows = rows[np.array(list(map(_is_missing, reasons)))[reason_of]]
    counts = dict(zip(step.columns, np.isnan(step.values(rows)).sum(axis=0).tolist(), strict=True))
    counts |= {
        name: int(cells.iloc[rows].isna().sum()) for name, cells in step.sample.further.items()
    }
    commonest = sorted(counts.items(), key=lambda item: -item[1])
    return Gaps(rows, {name: count for name, count in commonest if count}, other)


def in_brief(result: Screening, most: int) -> list[str]:
    """A line for each reason, or :func:`unassessed_lines` if there are more than ``most``."""
    # A stream keeps too few of its rows to count their gaps by column.
    if len(result.unassessed) > most and result.row_count == len(result.data):
        return unassessed_lines(result, most)
    return reason_lines(result, result.unassessed, most)


def unassessed_lines(result: Screening, most: int) -> list[str]:
    """A line for the rows outside each condition, and for each step's commonest reasons."""
    lines = []
    for step in result.steps:
        gaps, lead = gaps_of(step), f"Step {step.number}: " * (len(result.steps) > 1)
        outside = step.plan.where.skipped if step.plan.where else {}
        found = {why: rows for why, rows in step.unassessed.items() if why.problem in outside}
        patterns = {why: rows for why, rows in step.unassessed.items() if _is_missing(why)}
        if len(patterns) == 1:
            found |= patterns
        elif patterns:
            first = tuple(map(row_name, step.labels[gaps.rows[:_MOST_LABELS]]))
            listing = Unassessed(len(gaps.rows), first, -1).listing
            lines.append(
                f"{lead}{counted(len(gaps.rows), 'row')} ({listing}): missing values in "
                f"{gaps.columns(_MOST_COLUMNS)}"
            )
        lines += [lead + line for line in reason_lines(step, found | gaps.other, most)]
    return lines


def reason_lines(result: Screening, reasons: dict[Reason, Unassessed], most: int) -> list[str]:
    """A line for each of the commonest of those reasons."""
    commonest = sorted(reasons.items(), key=lambda item: -item[1].count)
    lines = []
    for reason, rows in commonest[:most]:
        has_group = result.groups.by and rows.group >= 0
        where = f" in {result.groups.labels[rows.group]}" if has_group else ""
        lines.append(f"{counted(rows.count, 'row')}{where} ({rows.listing}): {reason}")
    if others := sum(rows.count for _, rows in commonest[most:]):
        lines.append(f"{counted(others, 'row')} for other reasons")
    return lines

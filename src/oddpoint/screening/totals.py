"""What a summary counts, alike for a table in memory and for one that passed in batches."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from oddpoint.screening.reasons import WILD, reasons
from oddpoint.screening.result import Screening
from oddpoint.wording import counted, listed

_MOST_LABELS = 5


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


@dataclass(frozen=True, eq=False, repr=False)
class Excerpt(Screening):
    """The few rows that a summary shows of a streamed table, with the totals of all its rows."""

    all_rows: int
    all_counts: pd.DataFrame
    all_unassessed: dict[str, Unassessed]
    #: None to have them found from the excerpt's own rows.
    all_notes: list[str] | None = None

    @cached_property
    def counts(self) -> pd.DataFrame:
        return self.all_counts

    @cached_property
    def notes(self) -> list[str]:
        return super().notes if self.all_notes is None else self.all_notes


def row_count(result: Screening) -> int:
    """How many rows were screened."""
    return result.all_rows if isinstance(result, Excerpt) else len(result.data)


def wild_notes(result: Screening) -> list[str]:
    """A sentence on the rows that have a wild value but no verdict."""
    if not result.rule.is_joint or result.counts["assessed"].sum() == row_count(result):
        return []
    wild = [(why, rows) for why, rows in unassessed_rows(result).items() if why.endswith(WILD)]
    if not wild:
        return []
    cases = [
        f"{'rows' if rows.count > 1 else 'row'} {rows.listing} "
        f"({why.rpartition('; yet ')[2].removesuffix(WILD).rsplit(maxsplit=1)[0]})"
        for why, rows in wild
    ]
    return [
        f"In {counted(sum(rows.count for _, rows in wild), 'row')} that could not be assessed, a "
        f"value lies {WILD}: {listed(cases)}. Method 'mad' judges each column alone."
    ]


def unassessed_rows(result: Screening) -> dict[str, Unassessed]:
    """The rows that were not assessed, by reason, in the order that the reasons first occur."""
    if isinstance(result, Excerpt):
        return result.all_unassessed
    positions = np.flatnonzero(~result.assessment.assessed)
    reason_of, texts = reasons(result, positions)
    order, counts = np.argsort(reason_of, kind="stable"), np.bincount(reason_of)
    starts, positions = counts.cumsum() - counts, positions[order]
    groups = result.sample.group_of(positions)
    lowest, highest = (edge.reduceat(groups, starts) for edge in (np.minimum, np.maximum))
    first = np.arange(len(positions)) - starts.repeat(counts) < _MOST_LABELS
    labels = iter(result.labels[positions[first]])
    found = [
        Unassessed(count, tuple(str(next(labels)) for _ in range(min(count, _MOST_LABELS))), group)
        for count, group in zip(
            counts.tolist(), np.where(lowest == highest, lowest, -1).tolist(), strict=True
        )
    ]
    return {texts[reason]: found[reason] for reason in np.argsort(positions[starts])}

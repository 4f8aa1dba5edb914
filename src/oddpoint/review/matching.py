"""Which row each logged verdict belongs to today, and whether it still stands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from oddpoint.numerics.arrays import Bools
from oddpoint.review.log import CORRECTED, UNRESOLVED, VALID, Entry
from oddpoint.review.rows import ROW_NAMES, RowFinder
from oddpoint.wording import counted, listed, row_name

UNCHANGED, PENDING, APPLIED = "unchanged", "correction not applied", "correction applied"
CHANGED, NOT_FOUND = "changed since review", "not found"


@dataclass
class RowHistory:
    """The verdicts on one row, oldest first, and what has become of the row."""

    entries: list[Entry]
    position: int | None = None
    status: str = NOT_FOUND
    changed: tuple[str, ...] = ()
    #: Today's label, or the logged one if the row is not found.
    label: str = ""

    @property
    def latest(self) -> Entry:
        """The verdict that counts."""
        return self.entries[-1]

    @property
    def stands(self) -> bool:
        """Whether the row is still the one that was judged."""
        return self.status not in (CHANGED, NOT_FOUND)

    @property
    def remark(self) -> str:
        """The correction and the status, where there is something to say."""
        status = self.status + (f": {listed(self.changed)}" if self.changed else "")
        return "; ".join(filter(None, [self.latest.correction, status * (status != UNCHANGED)]))

    @property
    def described(self) -> str:
        """The verdict, the remark and the reason in a line."""
        remark = f" ({self.remark})" if self.remark else ""
        return f"{self.latest.verdict}{remark}: {self.latest.reason}"

    @property
    def outcome(self) -> str:
        """The verdict on the flag. An error that was corrected stays one if the row is passed."""
        was_corrected = any(
            entry.corrections and entry.new_values.items() <= self.latest.values.items()
            for entry in self.entries
        )
        return CORRECTED if was_corrected else self.latest.verdict


@dataclass(frozen=True, repr=False)
class Yield:
    """What the review has found.

    Attributes
    ----------
    examined : int
        Flags with a verdict that stands, including those that a correction has since cleared.
    errors, valid, unresolved : int
        The examined flags by verdict. The errors are the real problems.
    waiting : int
        Flagged rows with no verdict that stands.
    lapsed : int
        Verdicts whose row has changed or is not in the table.
    """

    examined: int
    errors: int
    valid: int
    unresolved: int
    waiting: int
    lapsed: int

    def __repr__(self) -> str:
        text = f"{counted(self.examined, 'flag')} examined"
        if self.examined:
            text += (
                f": {counted(self.errors, 'real problem')} ({self.errors / self.examined:.0%}), "
                f"{self.valid:,} valid, {self.unresolved:,} unresolved"
            )
        text += f"; {self.waiting:,} still to examine."
        if self.lapsed:
            text += f" {counted(self.lapsed, 'verdict')} lapsed: the row has changed or is gone."
        return text


def tally(cases: list[RowHistory], flagged: Bools) -> Yield:
    """Count the verdicts on rows that are flagged, or were when they were judged."""
    standing = [case for case in cases if case.stands]
    outcomes = Counter(
        case.outcome
        for case in standing
        if flagged[case.position] or any(entry.flagged for entry in case.entries)
    )
    return Yield(
        examined=outcomes.total(),
        errors=outcomes[CORRECTED],
        valid=outcomes[VALID],
        unresolved=outcomes[UNRESOLVED],
        waiting=int(flagged.sum()) - sum(bool(flagged[case.position]) for case in standing),
        lapsed=len(cases) - len(standing),
    )


def match(
    entries: Iterable[Entry], rows: RowFinder, labels: pd.Index[int], id: str | None
) -> list[RowHistory]:
    """Give each case its row, and no row two cases. Surer matches are made first."""
    by_key: dict[str, RowHistory] = {}
    for entry in entries:
        by_key.setdefault(entry.key, RowHistory([])).entries.append(entry)
    cases, taken = list(by_key.values()), set[int]()

    def assign(case: RowHistory, candidates: Iterable[int], status: str) -> None:
        free = (int(position) for position in candidates if position not in taken)
        if case.position is None and (position := next(free, None)) is not None:
            case.position, case.status = position, status
            taken.add(position)

    exact = [(case, *_exact(case.latest, rows)) for case in reversed(cases)]
    # Among rows that are alike in every cell, a verdict keeps to its label or place if it can.
    for case, found, status in exact:
        entry = case.latest
        alike = found if len(found) < 2 else [p for p in found if str(labels[p]) == entry.label]
        assign(case, sorted(alike, key=lambda position: position != entry.position), status)
    for case, found, status in exact:
        assign(case, found, status)
    for case in reversed(cases):
        if case.position is None:
            assign(case, _successor(case.latest, rows, id), CHANGED)
            if case.position is not None:
                case.changed = tuple(rows.differing(case.position, case.latest.values))
        case.label = case.latest.label if case.position is None else row_name(labels[case.position])
    return cases


def keeps_its_row(entry: Entry, rows: RowFinder) -> bool:
    """Whether a verdict just made is matched to its own row. It then moves no other case."""
    return entry.position in _exact(entry, rows)[0]


def _exact(entry: Entry, rows: RowFinder) -> tuple[list[int], str]:
    """The rows that hold the entry's values, or its corrected values."""
    # With most of the columns gone or renamed, the rest could match a stranger.
    if 2 * len(rows.shared(entry.values)) <= len(entry.values) and entry.id not in rows.cells:
        return [], NOT_FOUND
    same = rows.find(entry.values).tolist()
    if not entry.corrections:
        return same, UNCHANGED
    if len(same) < entry.copies and len(fixed := rows.find(entry.values | entry.new_values)):
        return fixed.tolist(), APPLIED
    return same, PENDING


def _successor(entry: Entry, rows: RowFinder, id: str | None) -> list[int]:
    """The only row with the entry's id, or else the only one that differs in a single cell."""
    values = entry.values
    for name in (id, entry.id, ROW_NAMES):
        if name in rows.cells and values.get(name) is not None:
            named = rows.find({name: values[name]}).tolist()
            if len(named) < 2:
                return list(named)
    return near if len(near := rows.one_cell_off(values)) == 1 else []

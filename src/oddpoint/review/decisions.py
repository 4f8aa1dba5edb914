"""A reviewer's decision, checked against its row and made into an entry of the log."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.review import log
from oddpoint.review.rows import Cell, RowFinder, as_cell, spelled
from oddpoint.screening.reference_file import json_numbers
from oddpoint.screening.result import Screening
from oddpoint.tables.frames import find_columns, folded
from oddpoint.wording import quoted

#: A larger estimate, such as LOF's training rows, is left out of the log.
_MOST_NUMBERS = 1000


@dataclass(frozen=True)
class Decision:
    """What was decided about the row at ``position``. ``old`` is given only to be checked."""

    position: int
    verdict: str
    reason: str
    reviewer: str | None = None
    new: dict[str, Cell] = field(default_factory=dict)
    old: dict[str, Cell] = field(default_factory=dict)
    sheet_key: str | None = None


def verdict_named(text: object) -> str:
    """A verdict in the log's spelling, from any case and spacing."""
    words = " ".join(folded(text).replace("_", " ").replace("-", " ").rstrip(".").split())
    if words not in (*log.VERDICTS, "corrected"):
        raise OddpointError(f"The verdict is {text!r}; use one of {quoted(log.VERDICTS)}.")
    return words if words in log.VERDICTS else log.CORRECTED


def column_named(name: object, rows: RowFinder) -> str:
    """The column of a correction, as the table spells it."""
    return str(find_columns([str(name)], list(rows.cells), "`column`")[0])


def check(decision: Decision, rows: RowFinder) -> None:
    """Refuse a decision that is incomplete, or that does not fit its row."""
    if not isinstance(decision.reason, str) or not decision.reason.strip():
        raise OddpointError("The reason is missing; say in a few words what was found.")
    if decision.verdict == log.CORRECTED and not decision.new:
        raise OddpointError("A correction needs its `column` and its `new` value; give both.")
    if decision.verdict != log.CORRECTED and decision.new:
        raise OddpointError(
            f"A new value goes with the verdict {log.CORRECTED!r}, not {decision.verdict!r}; "
            "change one or the other."
        )
    values = rows.values(decision.position)
    for column, new in decision.new.items():
        if rows.cells[column].dtype.kind in "iuf" and isinstance(new, str):
            raise OddpointError(f"The new value of {column!r} is {new!r}; give a number.")
        old = decision.old.get(column, values[column])
        if spelled(old) == spelled(new):
            raise OddpointError(
                f"The new value of {column!r} is the old one, {new!r}. "
                "If the table is corrected already, give the former value as `old`."
            )
        if all(rows.differing(decision.position, {column: value}) for value in (old, new)):
            raise OddpointError(
                f"The old value of {column!r} is given as {old!r}, but the row holds "
                f"{values[column]!r}; check the row and the column."
            )


def as_entry(
    decision: Decision, key: str, result: Screening, rows: RowFinder, id: str | None
) -> log.Entry:
    """The decision with its row's identity, score and cutoff."""
    result = result.step_of(decision.position)
    position, done = decision.position, result.assessment
    values = rows.values(position)
    # Where the table was corrected first, the row is logged as it was before.
    values |= {c: decision.old[c] for c in rows.differing(position, decision.old)}
    group = int(result.sample.group_of(np.array([position]))[0])
    return log.Entry(
        key=key,
        verdict=decision.verdict,
        reason=decision.reason.strip(),
        corrections={c: {"old": values[c], "new": new} for c, new in decision.new.items()},
        reviewer=decision.reviewer,
        sheet_key=decision.sheet_key,
        label=str(result.data.index[position]),
        position=position,
        id=id,
        copies=max(len(rows.find(values)), 1),
        values=values,
        group=result.groups.labels[group] if result.groups.by and group >= 0 else None,
        flagged=bool(done.flagged[position]) if done.assessed[position] else None,
        score=as_cell(done.score[position]),
        cutoff=as_cell(done.cutoffs(result.sample, np.array([position]))[0]),
        time=log.now(),
    )


def described(result: Screening, positions: list[int]) -> dict[str, Any]:
    """The last step, and any before it, with the references of those rows."""
    *earlier, last = (_step(step, positions) for step in result.steps)
    return last | ({"earlier_steps": earlier} if earlier else {})


def _step(result: Screening, positions: list[int]) -> dict[str, Any]:
    groups = np.unique(result.sample.group_of(np.array(positions)))
    return ({"where": result.where} if result.where else {}) | {
        "method": result.method,
        "options": {name: as_cell(value) for name, value in asdict(result.rule).items()},
        "columns": list(map(str, result.columns)),
        "transforms": {str(name): kind for name, kind in result.reference.transforms.items()},
        "by": list(map(str, result.groups.by)),
        "estimator": result.reference.estimator,
        "origin": result.origin.value,
        "references": [
            {
                "group": result.groups.labels[g] if result.groups.by else None,
                "n": int(result.fit.n[g]),
                "estimates": {
                    name: json_numbers(np.asarray(value[g], dtype=float))
                    for name, value in result.fit.estimates.items()
                    if name in result.rule.shapes(result.sample.p)
                    and np.size(value[g]) <= _MOST_NUMBERS
                },
            }
            for g in groups[groups >= 0]
        ],
    }

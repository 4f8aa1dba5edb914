"""The summary for programs. See docs/protocols.md for its keys."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from oddpoint import __version__
from oddpoint.numerics.arrays import Ints
from oddpoint.present import facts
from oddpoint.rules.problems import Kind
from oddpoint.screening.result import Screening

VERSION = 1
_MOST_VALUES = 40


def totals(result: Screening) -> dict[str, int]:
    """The ``rows``, as ``flagged``, ``fine``, ``outside``, ``at_ends`` or else ``unassessed``.

    Rows outside a condition are left out on purpose, and every series has ends, so neither is a
    sign of trouble.
    """
    rows, (assessed, flagged) = result.row_count, result.counts[["assessed", "flagged"]].sum()
    outside = facts.outside_count(result)
    counts = {"rows": rows, "flagged": flagged, "fine": assessed - flagged, "outside": outside}
    counts["at_ends"] = _at_ends(result)
    counts["unassessed"] = rows - assessed - outside - counts["at_ends"]
    return {name: int(count) for name, count in counts.items()}


def _at_ends(result: Screening) -> int:
    """How many rows lack a verdict only because they are at an end of their series."""
    if not any(why.problem.kind is Kind.END_OF_SERIES for why in result.unassessed):
        return 0
    only = ~result.assessment.assessed
    for step in result.steps:
        ends = [str(why) for why in step.unassessed if why.problem.kind is Kind.END_OF_SERIES]
        only &= step.assessment.assessed | step.table["reason"].isin(ends).to_numpy(bool)
    return int(only.sum())


def as_json(result: Screening, most: int) -> dict[str, Any]:
    """The summary as plain values, with up to ``most`` flagged rows of each step."""
    found: dict[str, Any] = _plain(
        {
            "version": VERSION,
            "written_by": f"oddpoint {__version__}",
            **totals(result),
            "steps": [_step(step, most) for step in result.steps],
            "reasons": [
                {
                    "step": why.step,
                    "reason": str(why),
                    "rows": rows.count,
                    "first_rows": rows.labels,
                }
                for why, rows in result.unassessed.items()
            ],
            "left_out": result.left_out,
            "notes": result.notes,
        }
    )
    if facts.has_flow(result):
        for step, line in zip(found["steps"], result.flow.to_dict("records"), strict=True):
            step["flow"] = _plain({name: n for name, n in line.items() if name != "method"})
    return found


def _step(step: Screening, most: int) -> dict[str, Any]:
    positions, done = step.ranked(most), step.assessment
    groups = np.array(step.groups.labels if step.groups.by else [None], dtype=object)
    columns = {
        "row": step.labels[positions].tolist(),
        "group": groups[step.sample.group_of(positions)],
        "values": _values(step, positions),
        "score": done.score[positions],
        "cutoff": done.cutoffs(step.sample, positions),
        "why": [step.row_explanation(position).text for position in positions.tolist()],
    }
    return {
        "step": step.number,
        "where": step.where,
        "method": step.method,
        "options": step.options,
        "columns": facts.column_names(step),
        "by": step.groups.by,
        "flagged": step.counts["flagged"].sum(),
        "by_chance": step.chance and step.chance.expected,
        "groups": step.counts.reset_index().to_dict("records") if step.groups.by else [],
        "flagged_rows": [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ],
    }


def _values(step: Screening, positions: Ints) -> list[dict[Hashable, Any]]:
    """What the rule read in each of those rows, such as a reading and its time."""
    if step.sample.p > _MOST_VALUES:
        return [{}] * len(positions)
    columns = dict(zip(step.columns, step.values(positions).T.tolist(), strict=True))
    columns |= {name: cells.iloc[positions].tolist() for name, cells in step.sample.further.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _plain(value: Any) -> Any:
    """A value as JSON can hold it: a number that is not finite is null, and a date is text."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return None if pd.isna(value) else value if isinstance(value, int | str) else str(value)

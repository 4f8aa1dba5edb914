"""Stop a screening whose verdicts would mislead: over missing codes, or with no row assessed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.rules.sample import Sample
from oddpoint.screening.plan import Plan
from oddpoint.screening.result import Screening
from oddpoint.tables.blocks import WIDE, columns_of
from oddpoint.tables.columns import NO_ROWS
from oddpoint.tables.missing_codes import Labels, may_be_code, refuse_codes, tally
from oddpoint.tables.values import numbers_of
from oddpoint.wording import counted, listed

#: NumPy reduces a matrix quickly only if its rows have about this many cells.
_WIDE = 1024


@dataclass(frozen=True, eq=False)
class Findings:
    """What the guards need to know of some rows. Those of a table's parts add up."""

    #: A ``Tally`` for each screened column, or none if codes are kept.
    tallies: Any
    assessed: int
    #: The reasons of the parts in which no row was assessed.
    reasons: Counter[str]

    @classmethod
    def of(cls, plan: Plan, part: pd.DataFrame, table: pd.DataFrame) -> Findings:
        """The findings on one part, given its table of verdicts."""
        flagged = table["flagged"].to_numpy(dtype=bool, na_value=False)
        names = () if plan.keep_codes else plan.columns
        tallies = [tally(numbers_of(part, name, plan.na), flagged, {}) for name in names]
        return cls(np.array(tallies, dtype=object), *_assessed(table))

    def __add__(self, later: Findings) -> Findings:
        assessed = self.assessed + later.assessed
        reasons = Counter[str]() if assessed else self.reasons + later.reasons
        return Findings(self.tallies + later.tallies, assessed, reasons)

    def check(self, plan: Plan) -> None:
        """Stop if these findings, on the whole table, call for it."""
        refuse_codes(
            (name, seen, {}) for name, seen in zip(plan.columns, self.tallies, strict=False)
        )
        _require_some(self.assessed, self.reasons)


def suspects(plan: Plan, frame: pd.DataFrame, sample: Sample) -> dict[Hashable, Floats]:
    """The columns that may hold missing codes in the rows screened, before any transform."""
    if plan.keep_codes:
        return {}
    frame, reached, labelled = plan.readable(frame), plan.reached, frame.attrs.get("labels", {})
    if sample.p > WIDE:
        return _wide_suspects(plan, frame, reached)
    at_an_end = np.logical_or(*may_be_code(_extremes(sample)))
    found = {
        name: numbers_of(frame, name, plan.na)
        for name, is_suspect in zip(plan.columns, at_an_end, strict=True)
        if is_suspect or name in plan.transforms or name in labelled or reached is not None
    }
    for name, cells in sample.further.items():
        if cells.dtype.kind == "f":
            x = cells.to_numpy(float, na_value=np.nan)
            ends = np.array([np.fmin.reduce(x), np.fmax.reduce(x)])
            if name in labelled or reached is not None or may_be_code(ends).any():
                found[name] = x
    return found if reached is None else {n: np.where(reached, x, np.nan) for n, x in found.items()}


def _wide_suspects(
    plan: Plan, frame: pd.DataFrame, reached: Bools | None
) -> dict[Hashable, Floats]:
    """Among thousands of counts, some gene has a lone 99 by chance. A code is far from them all."""
    x = np.array(list(columns_of(frame, plan.columns, plan.na).values()))
    x = np.where(np.isfinite(x) & (True if reached is None else reached), x, np.nan)
    ends = np.array([np.fmin.reduce(x, axis=None), np.fmax.reduce(x, axis=None)])
    holders = np.flatnonzero(np.isin(x, ends[may_be_code(ends)]).any(axis=1))
    return {plan.columns[j]: x[j] for j in holders[:WIDE].tolist()}


def check_codes(
    columns: dict[Hashable, Floats], frame: pd.DataFrame, flagged: Bools | None
) -> None:
    """Stop at missing codes among a whole table's :func:`suspects`."""

    def labels(name: Hashable) -> Labels:
        given = frame.attrs.get("labels", {}).get(name, {})
        return {code: label for code, label in given.items() if not isinstance(code, str)}

    refuse_codes(
        (name, tally(x, flagged, labels(name)), labels(name)) for name, x in columns.items()
    )


def require_assessed(result: Screening) -> None:
    """Stop if no row of a whole table was assessed."""
    if not result.assessment.assessed.any():
        _require_some(*_assessed(result.table))


def _assessed(table: pd.DataFrame) -> tuple[int, Counter[str]]:
    count = int(table["flagged"].count())
    return count, Counter(() if count else table["reason"].tolist())


def _require_some(assessed: int, reasons: Counter[str]) -> None:
    if assessed:
        return
    if not reasons:
        raise OddpointError(NO_ROWS)
    causes = [f"{reason} ({counted(n, 'row')})" for reason, n in reasons.most_common()]
    raise OddpointError(
        f"No row could be assessed: {listed(causes, 3)}. Check the columns and groups, or choose "
        "another method."
    )


def _extremes(sample: Sample) -> Floats:
    """Each column's least and greatest value, as two rows, at the speed of memory."""
    ends, x, p = (np.fmin, np.fmax), sample.matrix, sample.p
    if x is None:
        return np.array([[end.reduce(column) for column in sample.columns] for end in ends])
    fold = _WIDE // p
    if not (x.flags.c_contiguous and 1 < fold < len(x)):
        return np.array([end.reduce(x) for end in ends])
    cut = len(x) - len(x) % fold
    wide = x[:cut].reshape(-1, fold * p)
    return np.array([end.reduce(np.r_[end.reduce(wide).reshape(-1, p), x[cut:]]) for end in ends])

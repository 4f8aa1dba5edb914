"""Choose the columns to screen, and say why the others are left out."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.tables import roles
from oddpoint.tables.frames import find_columns
from oddpoint.tables.profiles import Profile, complete_rows, profiles
from oddpoint.tables.values import Codes
from oddpoint.wording import counted, listed, option, quoted

MAX_COLUMNS = 1000
NO_ROWS = "The table has no rows to screen; check the file or the filter."
#: Applies a function to each part of a table, and adds up the results.
SumOverParts: TypeAlias = Callable[[Callable[[pd.DataFrame], Any]], Any]
#: A column that lacks a smaller share of its values is never left out for that.
_SPARSE_SHARE = 0.2
#: Among thousands of features, such as genes named ID1 or never counted, only so many columns at
#: each end may describe the samples.
_EDGE = 20
_SHORTEST_RANGE = 6
_MOST_NOTES = 5


@dataclass(frozen=True, eq=False)
class Selection:
    """The columns to screen, and the others with the reason that each is left out."""

    columns: tuple[Hashable, ...]
    left_out: dict[Hashable, str]
    #: If a column of numbers was left out for its role, the ``columns`` that repeat the choice.
    repeat: tuple[Hashable, ...] = ()
    notes: list[str] = field(default_factory=list)


def choose_columns(
    frame: pd.DataFrame,
    wanted: Any,
    by: Sequence[Hashable] = (),
    *,
    exclude: Any = None,
    id: Hashable = None,
    na: Codes = (),
    sum_over_parts: SumOverParts | None = None,
    by_type: bool = False,
    needs_complete_rows: bool = True,
    argument: str = "`columns`",
    most: int = MAX_COLUMNS,
    further: Iterable[Hashable] = (),
) -> Selection:
    """The ``wanted`` columns, or else the measurements, or ``by_type`` all columns of numbers.

    With ``sum_over_parts``, which sees the whole table, ``frame`` need only have its columns.
    """
    present = frame.columns.tolist()
    excluded = [] if exclude is None else find_columns(exclude, present, "`exclude`", ranges=True)
    reasons = {} if id is None or id not in frame.columns else {id: "labels the rows"}
    reasons |= dict.fromkeys(further, "used by the method")
    reasons |= dict.fromkeys(excluded, "excluded")
    notes: list[str] = []
    was_judged = False
    if wanted is None:
        sum_over_parts = sum_over_parts or (lambda look: look(frame))
        is_wide = len(present) > MAX_COLUMNS and most > MAX_COLUMNS
        features = range(_EDGE, len(present) - _EDGE) if is_wide else ()
        found = sum_over_parts(partial(profiles, na=na, features=features))
        if len(found) and not found[0].rows:
            raise OddpointError(NO_ROWS)
        why = {
            j: roles.why_not(name, found[j], is_first=j == 0, by_type=by_type or j in features)
            for j, name in enumerate(present)
            if name not in by and name not in reasons
        }
        if needs_complete_rows and not by_type:
            kept = [j for j in why if not why[j]]
            why |= dict.fromkeys(_too_empty(kept, found, sum_over_parts, na), roles.SPARSE)
        wanted = [present[j] for j in why if not why[j]]
        reasons |= {present[j]: reason for j, reason in why.items() if reason}
        notes = [_hint(present[j], found[j]) for j in why if why[j] == roles.MOSTLY_TEXT]
        if with_units := [present[j] for j in why if why[j] == roles.WITH_UNITS]:
            notes.append(f"To screen {quoted(with_units)}, take the units out of the cells.")
        was_judged = any(reason and found[j].numbers for j, reason in why.items())
        _check_width(wanted, most)
        chosen = find_columns(wanted, present, argument)
    else:
        _check_width(wanted, most)
        ranges = argument == "`columns`"
        named = find_columns(wanted, present, argument, ranges=ranges, passing=[*by, *reasons])
        chosen = [name for name in named if reasons.get(name) != "excluded"]
        _check_width(chosen, most)
    others = set(present).difference(chosen, by)
    left_out: dict[Hashable, str] = {
        name: reasons.get(name, "not chosen") for name in present if name in others
    }
    if not chosen:
        seen = listed((f"{str(name)!r} ({reason})" for name, reason in left_out.items()), 20)
        raise OddpointError(
            f"There is no column of numbers to screen. Left out: {seen or 'nothing'}. "
            + " ".join(notes[:_MOST_NOTES] or [f"Name the measurements in {option('columns')}."])
        )
    if both := [name for name in chosen if name in by]:
        raise OddpointError(f"{quoted(both)} is in both `columns` and `by`; leave it out of one.")
    repeat = as_ranges(chosen, present) if was_judged else ()
    return Selection(tuple(chosen), left_out, repeat, notes[:_MOST_NOTES])


def _too_empty(
    kept: list[int], found: Sequence[Profile], sum_over_parts: SumOverParts, na: Codes
) -> list[int]:
    """The emptiest columns, without which most rows of the fullest one are complete."""
    filled = {j: found[j].numbers + found[j].censored + found[j].words for j in kept}
    order = sorted(kept, key=lambda j: -filled[j])
    most = max(filled.values(), default=0)
    sparse = {j for j in order if filled[j] <= (1 - _SPARSE_SHARE) * most}
    if not (sparse and most):
        return []
    complete = sum_over_parts(partial(complete_rows, positions=order, na=na))
    enough = int(np.count_nonzero(complete >= most / 2))
    return [j for j in order[enough:] if j in sparse]


def _hint(name: Hashable, column: Profile) -> str:
    assert column.spellings is not None
    words = sorted(column.spellings)
    return (
        f"Column {str(name)!r} was left out, since it has {counted(column.numbers, 'number')} and "
        f"{counted(column.words, 'cell')} of {quoted(words)}. To screen its numbers, use "
        f"{option('columns', [name])} with {option('na', words)}."
    )


def as_ranges(chosen: Sequence[Hashable], present: Sequence[Hashable]) -> tuple[Hashable, ...]:
    """The same columns, with each long run of neighbours as a range."""
    wanted, texts, names = set(chosen), set(map(str, present)), list[Hashable]()
    for is_wanted, neighbours in groupby(present, wanted.__contains__):
        run = list(neighbours) if is_wanted else []
        span = f"{run[0]}:{run[-1]}" if len(run) >= _SHORTEST_RANGE else ""
        is_plain = span.count(":") == 1 and span not in texts and len(texts) == len(present)
        names += [span] if is_plain else run
    return tuple(names)


def _check_width(wanted: Any, most: int) -> None:
    if not isinstance(wanted, str) and hasattr(wanted, "__len__") and len(wanted) > most:
        raise OddpointError(
            f"{len(wanted):,} columns are more than the limit of {most:,}; name fewer in `columns`."
            + " If each row is a sample, the methods 'pca', 'tree' and 'connectivity' take 100,000."
            * (most == MAX_COLUMNS)
        )

"""A screening's verdicts as tables."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Ints
from oddpoint.screening.reasons import reason_column
from oddpoint.tables.groups import Groups

if TYPE_CHECKING:
    from oddpoint.screening.result import Screening


def of_rule(result: Screening) -> pd.DataFrame:
    """The :attr:`Screening.table` of one step."""
    done, n = result.assessment, len(result.sample)
    unassessed = ~done.assessed
    rows = np.flatnonzero(unassessed)
    cutoff = (
        result.sample.per_row(done.cutoff) if done.row_cutoff is None else done.row_cutoff.copy()
    )
    columns = {
        "flagged": pd.arrays.BooleanArray(done.flagged.copy(), unassessed),
        "score": done.score.copy(),
        "cutoff": cutoff if np.ndim(cutoff) else np.full(n, cutoff),
        "reason": reason_column(n, rows, *result._reasons(rows)),
        **done.details(),
    }
    if result.groups.codes is not None:
        columns["group"] = group_column(result.groups)
    return pd.DataFrame(columns, index=result.data.index, copy=False)


def of_sequence(result: Screening, deciding: Ints) -> pd.DataFrame:
    """That of several, given the place among them of the step that decides each row."""
    done, number = result.assessment, deciding + 1
    rows = np.flatnonzero(~done.assessed)
    columns = {
        "flagged": pd.arrays.BooleanArray(done.flagged.copy(), ~done.assessed),
        "step": pd.arrays.IntegerArray(number, ~done.flagged),
        "method": np.array([step.method for step in result.steps])[deciding],
        "score": done.score,
        "cutoff": done.row_cutoff,
        "reason": reason_column(len(number), rows, *result._reasons(rows)),
    }
    if result.flow_groups.by:
        columns["group"] = group_column(result.flow_groups)
    return pd.DataFrame(columns, index=result.data.index)


def further_tables(result: Screening) -> dict[str, pd.DataFrame]:
    """The rule's own tables, with labels for the positions of groups and rows."""
    found = {}
    for name, table in result.assessment.tables.items():
        table = table.assign(group=np.array(result.groups.labels, dtype=object)[table["group"]])
        if "row" in table:
            table["row"] = result.labels[table["row"]]
        first = [*["group"] * bool(result.groups.by), *["column"] * ("column" in table)]
        found[name] = table[[*first, *(n for n in table if n not in ("group", "column"))]]
    return found


def group_column(groups: Groups) -> pd.Categorical[Any]:
    """Each row's group."""
    assert groups.codes is not None
    labels = groups.values[0] if len(groups.by) == 1 else pd.Index(groups.labels)
    return pd.Categorical.from_codes(groups.codes, labels, validate=False)


def joined(data: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """The user's columns and ours side by side, with no name of theirs used again."""
    if isinstance(data.columns, pd.MultiIndex):
        data = data.set_axis(data.columns.to_flat_index(), axis=1)
    taken = {str(name).casefold() for name in (*data.columns, *data.index.names)}

    def free(name: str) -> str:
        return free(f"oddpoint_{name}") if name.casefold() in taken else name

    return data.assign(**{free(str(name)): column.array for name, column in ours.items()})

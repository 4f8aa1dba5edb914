"""Fit and judge each group of a Dask DataFrame on a worker that is sent all of its rows.

A shuffle loses the order of rows, which decides the last bits of a sum and MCD's draws. So each row
carries its place, is put in order before the fit, and goes back to that place with its verdict.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from operator import getitem
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import delayed

from oddpoint.numerics.arrays import Ints
from oddpoint.progress import silent
from oddpoint.rules.results import Fit
from oddpoint.screening.chunked.dask_tasks import each, together
from oddpoint.screening.chunked.parts import placed
from oddpoint.screening.plan import Plan, require_usable
from oddpoint.screening.running import assess
from oddpoint.tables.groups import Groups
from oddpoint.tables.values import is_single, numbers_of

_PLACE = ["partition", "position"]
#: The groups that one worker fitted, and their fit.
_Share = tuple[Ints, Fit]


def screen_groups(
    plan: Plan,
    shared: Any,
    parts: Sequence[Any],
    groups: Any,
    like: pd.DataFrame,
    table: pd.DataFrame,
) -> tuple[list[Any], Any]:
    """The delayed result table of each delayed part, and the delayed fit.

    ``shared`` is the plan as a task. ``like`` and ``table`` are empty frames with the columns of
    the input and of the result.
    """
    sent = each(_packed, [shared, groups], parts, list(map(delayed, range(len(parts)))))
    packed = _packed(plan, Groups(), like, 0)
    gathered = _frame(sent, packed).shuffle("code").to_delayed(optimize_graph=False)
    verdicts = _placed_verdicts(table, packed)
    judged = each(_judged, [shared, groups, delayed(verdicts)], gathered)
    rows, shares = (each(getitem, [], judged, [delayed(k)] * len(judged)) for k in (0, 1))
    ends = [*range(len(parts)), len(parts) - 1]
    returned = _frame(rows, verdicts).set_index("partition", divisions=ends)
    checked = delayed(_checked)(groups, together(list, each(_outline, [], shares)))
    back = returned.to_delayed(optimize_graph=False)
    fit = delayed(_merged)(checked, together(list, shares))
    return each(_unpacked, [checked, delayed(table)], parts, back), fit


def portable(table: pd.DataFrame) -> pd.DataFrame:
    """A result table with text in the one column whose categories depend on the rows at hand."""
    return table.astype({"outside": "string"}) if "outside" in table else table


def _frame(parts: list[Any], like: pd.DataFrame) -> Any:
    return dd.from_delayed(parts, meta=like, verify_meta=False)


def _packed(plan: Plan, groups: Groups, part: pd.DataFrame, number: int) -> pd.DataFrame:
    """The place, group and measurements of each row, as plain numbers that keep their precision."""
    columns: dict[str, Any] = {
        "partition": np.full(len(part), number),
        "position": np.arange(len(part)),
        "code": placed(groups, part).codes if groups.by else np.zeros(len(part), np.int64),
    }
    for j, name in enumerate(plan.columns):
        kind = "f4" if is_single(part[name]) else "f8"
        columns[str(j)] = numbers_of(part, name, plan.na).astype(kind, copy=False)
    return pd.DataFrame(columns)


def _judged(
    plan: Plan, groups: Groups, like: pd.DataFrame, rows: pd.DataFrame
) -> tuple[pd.DataFrame, _Share | None]:
    if rows.empty:
        return like, None
    rows = rows.sort_values(_PLACE, ignore_index=True)
    codes = rows["code"].to_numpy()
    own = np.unique(codes[codes >= 0])
    # Rows without a group are judged beside a group without rows.
    present = own if len(own) else np.zeros(1, np.int64)
    local = replace(
        groups,
        codes=np.where(codes < 0, -1, np.searchsorted(own, codes)),
        values=tuple(level[present] for level in groups.values),
    )
    frame = rows.iloc[:, -len(plan.columns) :].set_axis(list(plan.columns), axis=1)
    sample = plan.sample(frame, local)
    fit = plan.rule.fit(sample, silent)
    verdicts = _placed_verdicts(assess(plan, frame, local, sample, fit).table, rows)
    return verdicts, (own, fit) if len(own) else None


def _placed_verdicts(table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Verdicts under their rows' places, with codes for categories, which a shuffle would merge."""
    table = portable(table).drop(columns="group").reset_index(drop=True)
    for name in table.select_dtypes("category"):
        table[name] = table[name].cat.codes
    return table.assign(**{name: rows[name] for name in [*_PLACE, "code"]})


def _unpacked(
    groups: Groups, like: pd.DataFrame, part: pd.DataFrame, rows: pd.DataFrame
) -> pd.DataFrame:
    rows = rows.sort_values("position").set_axis(part.index)
    labels = groups.values[0] if len(groups.by) == 1 else pd.Index(groups.labels)
    columns: dict[str, Any] = {}
    for name, kind in like.dtypes.items():
        if name == "group":
            columns[name] = pd.Categorical.from_codes(rows["code"].to_numpy(), labels)
        elif isinstance(kind, pd.CategoricalDtype):
            columns[str(name)] = pd.Categorical.from_codes(rows[name].to_numpy(), dtype=kind)
        else:
            columns[str(name)] = rows[name].astype(kind).array
    return pd.DataFrame(columns, index=part.index)


def _outline(share: _Share | None) -> _Share | None:
    """A share without its estimates, which for LOF are as large as the data."""
    return share and (share[0], replace(share[1], estimates={}))


def _checked(groups: Groups, outlines: list[_Share | None]) -> Groups:
    require_usable(_merged(groups, outlines), groups)
    return groups


def _merged(groups: Groups, shares: list[_Share | None]) -> Fit:
    owned, fits = zip(*filter(None, shares), strict=True)
    places = np.empty(len(groups), np.int64)
    places[np.concatenate(owned)] = np.arange(len(groups))
    return Fit(
        np.concatenate([fit.n for fit in fits])[places],
        {name: np.concatenate([fit[name] for fit in fits])[places] for name in fits[0].estimates},
        {
            int(own[g]): problem
            for own, fit in zip(owned, fits, strict=True)
            for g, problem in fit.problems.items()
        },
    )

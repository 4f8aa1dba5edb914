"""Learn a table's columns and groups from its parts, as they would be found in the whole."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Ints
from oddpoint.rules.base import Fit, Rule
from oddpoint.screening.plan import Plan
from oddpoint.screening.result import Screening
from oddpoint.tables.columns import CELLS_SAMPLED
from oddpoint.tables.groups import Groups, find_groups, group_columns

MAX_GROUPS = 1_000_000


class NeedsAllRowsError(OddpointError):
    """The screening cannot be done a part at a time, but could be in memory."""


def check_rule(rule: Rule, *, is_fitted_in_parts: bool) -> None:
    """Refuse a rule that must see all rows at once."""
    if getattr(rule, "adjust", "none") != "none":
        raise NeedsAllRowsError(
            "`adjust` is made over all p-values at once. Leave it out; for Bonferroni's flags, "
            "set `level` to 1 - 0.025 / rows."
        )
    missing = getattr(rule, "missing", None)
    if is_fitted_in_parts and (rule.name, missing) != ("mahalanobis", "complete"):
        what = "missing='pairwise'" if missing else f"Method {rule.name!r}"
        raise NeedsAllRowsError(
            f"{what} is fitted to all rows at once. Fit it to a sample, save that reference, and "
            "pass it as `reference`; or use method 'mahalanobis' on complete rows."
        )


def filled_counts(part: pd.DataFrame) -> Ints:
    """How many values each column has."""
    return np.asarray(part.count(), dtype=np.int64)


def text_columns(part: pd.DataFrame) -> Any:
    """Which columns only their cells can show to be numbers or labels."""
    return np.array([d.kind not in "biufcmM" and d.name != "category" for d in part.dtypes], bool)


def sampled_cells(part: pd.DataFrame, before: Ints, totals: Ints) -> list[pd.Series[Any]]:
    """This part's share of the cells by which ``choose_columns`` judges each column.

    ``before`` and ``totals`` are the ``filled_counts`` of the earlier parts and of all.
    """
    steps = np.where(text_columns(part), -(-totals // CELLS_SAMPLED), totals).clip(1)
    return [
        column.dropna().iloc[-start % step :: step].reset_index(drop=True).copy()
        for (_, column), start, step in zip(part.items(), before, steps, strict=True)
    ]


def stand_in(like: pd.DataFrame, cells: Iterable[list[pd.Series[Any]]]) -> pd.DataFrame:
    """A short table from which the same columns are chosen as from the one that gave ``cells``."""
    columns: list[Any] = [pd.concat(some, ignore_index=True) for some in zip(*cells, strict=True)]
    rows = np.arange(max(map(len, columns), default=0))
    # Padding would turn true and false into objects, so only text is padded; the rest repeat.
    table: pd.DataFrame = pd.concat(
        [
            column.reindex(rows)
            if is_text or column.empty
            else column.iloc[0 * rows].set_axis(rows)
            for column, is_text in zip(columns, text_columns(like), strict=True)
        ],
        axis=1,
    )
    table.index = pd.MultiIndex.from_arrays([rows] * like.index.nlevels, names=like.index.names)
    table.attrs = like.attrs
    return table


def group_keys(part: pd.DataFrame, by: Sequence[Hashable]) -> pd.DataFrame:
    """The distinct values of the ``by`` columns."""
    columns = {column.name: column.array for column in group_columns(part, by)}
    return pd.DataFrame(columns).drop_duplicates()


def merged_keys(keys: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The :func:`group_keys` of several parts as one."""
    merged = pd.concat(keys, ignore_index=True).drop_duplicates()
    if len(merged) > MAX_GROUPS:
        raise NeedsAllRowsError(
            f"`by` makes more than {MAX_GROUPS:,} groups, the limit for a table in parts. "
            "Group by other columns, or split the table."
        )
    return merged


def groups_of(keys: pd.DataFrame) -> Groups:
    """The groups of a table with those keys."""
    narrow = [n for n, d in keys.dtypes.items() if isinstance(d, np.dtype) and d.kind == "i"]
    found = find_groups(keys.astype(dict.fromkeys(narrow, "int64")), list(keys.columns))
    return replace(found, codes=None)


def placed(groups: Groups, part: pd.DataFrame) -> Groups:
    """The groups of the whole table, with the codes of this part's rows."""
    if not groups.by:
        return groups
    keys = pd.MultiIndex.from_arrays([column.array for column in group_columns(part, groups.by)])
    codes = pd.MultiIndex.from_arrays(groups.values).get_indexer(keys)
    return replace(groups, codes=codes.astype(np.int64, copy=False))


@dataclass(frozen=True, eq=False)
class Judge:
    """All that is needed of the whole table to judge any of its rows."""

    plan: Plan
    groups: Groups
    fit: Fit

    def assess(self, part: pd.DataFrame) -> Screening:
        """The verdicts that these rows have in the whole."""
        groups = placed(self.groups, part)
        return self.plan.assess(part, groups, self.plan.sample(part, groups), self.fit)

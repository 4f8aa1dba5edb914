"""Learn a table's groups from its parts, as they would be found in the whole."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import NeedsAllRowsError
from oddpoint.rules.base import Rule
from oddpoint.rules.results import Fit
from oddpoint.screening.plan import Plan
from oddpoint.screening.result import Screening
from oddpoint.screening.running import assess
from oddpoint.tables.groups import Groups, find_groups, group_columns

MAX_GROUPS = 1_000_000
NO_STEPS = "A sequence of steps needs all rows at once. Use it on a table in memory."


def check_arguments(arguments: Mapping[str, Any]) -> None:
    """Refuse what is done only in memory."""
    if arguments.get("where") is not None:
        raise NeedsAllRowsError(
            "`where` needs all rows at once. Use it on a table in memory, or select the rows first."
        )


def check_rule(rule: Rule, *, is_fitted_in_parts: bool) -> None:
    """Refuse a rule that must see all rows at once."""
    if why := rule.needs_all_rows(to_fit=is_fitted_in_parts):
        raise NeedsAllRowsError(why)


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


def groups_of(keys: pd.DataFrame, na: Sequence[str]) -> Groups:
    """The groups of a table with those keys."""
    narrow = [n for n, d in keys.dtypes.items() if isinstance(d, np.dtype) and d.kind == "i"]
    found = find_groups(keys.astype(dict.fromkeys(narrow, "int64")), list(keys.columns), na)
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
        return assess(self.plan, part, groups, self.plan.sample(part, groups), self.fit)

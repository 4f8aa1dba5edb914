"""What the results of ``lmer`` and ``coxph`` share: their rows, their groups and their labels."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.r._fitted import spread
from oddpoint.tables.design import Design, ModelRows
from oddpoint.tables.expressions import Node
from oddpoint.tables.vectors import as_factor
from oddpoint.wording import for_output


@dataclass(frozen=True, eq=False, repr=False)
class RowModel:
    """A model fitted to a table. Each Series by row has the table's index, and all of its rows."""

    design: Design
    rows: ModelRows
    index: pd.Index[Any]
    #: The columns ``estimate``, ``std_error`` and ``statistic``, and for ``coxph`` ``p_value``.
    coefficient_table: pd.DataFrame

    @property
    def coefficients(self) -> pd.Series[float]:
        """The estimates by name, with NaN for an aliased column."""
        return self.coefficient_table["estimate"].rename(None)

    def by_row(self, values: Floats) -> pd.Series[float]:
        """Values of the complete rows, among all rows."""
        return pd.Series(spread(values, self.rows.used), self.index)

    @for_output
    def __repr__(self) -> str:
        counts = f"{self.rows.used.sum():,} of {len(self.index):,} rows"
        title = f"{type(self).__name__.lower()}({self.design.formula}) on {counts}"
        return f"{title}\n{self.coefficient_table.to_string()}"


def estimates(names: Iterable[str], kept: Ints, beta: Floats, errors: Floats) -> pd.DataFrame:
    """The table of coefficients, with a row of NaN for each column that was not ``kept``."""
    labels = list(names)
    table = np.full((len(labels), 3), np.nan)
    table[kept] = np.column_stack([beta, errors, beta / errors])
    return pd.DataFrame(table, labels, ["estimate", "std_error", "statistic"])


def crossed(rows: ModelRows, factors: Iterable[Node]) -> Ints:
    """Number from 0 the combinations of ``factors`` that occur in the complete rows."""
    groups = np.zeros(len(rows.x), np.int64)
    for factor in (as_factor(rows.variables[node]) for node in factors):
        groups = np.unique(groups * len(factor.levels) + factor.codes, return_inverse=True)[1]
    return groups

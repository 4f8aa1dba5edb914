"""The tables on which an analysis is repeated. Each is a copy."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools
from oddpoint.review.matching import PENDING, RowHistory
from oddpoint.review.rows import Cell
from oddpoint.screening.condition import condition
from oddpoint.screening.result import Screening
from oddpoint.tables.values import without_codes


def as_screened(result: Screening) -> pd.DataFrame:
    """The table as the screening read it: without missing codes, and with typed numbers read."""
    table = result.data.copy()
    na = list(dict.fromkeys(code for step in result.steps for code in step.plan.na))
    for place in range(table.shape[1]) if na else ():
        table.isetitem(place, without_codes(table.iloc[:, place], na).array)
    # A model's screened column is its response, which may be a factor.
    for step in (step for step in result.steps if "model" not in step.options):
        for name in step.columns:
            if table[name].dtype.kind not in "biuf":
                table[name] = step.numbers(name)
    return table


def pending(cases: list[RowHistory]) -> list[RowHistory]:
    """The cases with a correction that the table does not hold yet."""
    return [case for case in cases if case.status == PENDING]


def corrected(table: pd.DataFrame, cases: list[RowHistory]) -> pd.DataFrame:
    """``table`` with those cases' corrections."""
    table, names = table.copy(), {str(name): name for name in table.columns}
    by_column: dict[str, dict[int | None, Cell]] = {}
    for case in cases:
        for column, value in case.latest.new_values.items():
            by_column.setdefault(column, {})[case.position] = value
    for column in by_column.keys() & names.keys():
        table[names[column]] = _with_values(table[names[column]], by_column[column]).array
    return table


def within(result: Screening, table: pd.DataFrame) -> Bools:
    """Which rows of a corrected table meet every step's ``where``."""
    holds = np.ones(len(table), dtype=bool)
    for where in filter(None, (step.plan.where for step in result.steps)):
        holds &= condition(where.text, table, arrived=holds).holds
    return holds


def _with_values(cells: pd.Series[Any], values: dict[Any, Cell]) -> pd.Series[Any]:
    """A column of the same kind, with the logged values at those positions."""
    held, kind = cells.to_numpy(dtype=object, copy=True), cells.dtype.kind
    held[list(values)] = np.array(list(values.values()), dtype=object)
    new = pd.Series(held, dtype=object)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        levels = dict.fromkeys([*cells.dtype.categories, *values.values()])
        known = [level for level in levels if level is not None]
        return new.astype(pd.CategoricalDtype(known, cells.dtype.ordered))
    try:
        if kind == "b":
            return new.map(lambda x: {"true": 1, "false": 0}.get(str(x).lower(), x)).astype(
                "boolean"
            )
        if kind in "iuf":
            return new.where(new.notna(), np.nan).astype(float)
        return new.astype(cells.dtype) if kind in "mM" else new
    except (TypeError, ValueError):
        raise OddpointError(
            f"A correction of {str(cells.name)!r} does not suit that column's {cells.dtype} "
            "values; record it again."
        ) from None

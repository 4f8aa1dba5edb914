"""Decide which of a model's columns are numbers, and which are factors."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.tables.expressions import Call, Constant, Name, Node, names_in, write
from oddpoint.tables.formula import Formula
from oddpoint.tables.profiles import profiles
from oddpoint.tables.times import as_times
from oddpoint.tables.values import numbers_of, without_codes

_DATE = re.compile(r"\s*(?:\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/. ](?:\d\d?|[A-Za-z]{3})[-/. ]\d{4})")


@lru_cache(maxsize=32)
def labels_in(formula: Formula) -> frozenset[str]:
    """The columns that the formula uses only as the levels of a factor."""

    def as_levels(node: Node) -> Iterator[Node]:
        match node:
            case Call("factor" | "as.factor" | "ordered" | "strata", (Name() as name, *_)):
                yield name
            case Call("|" | "||", (effects, groups)):
                yield from as_levels(effects)
                yield from map(Name, names_in(groups))
            case Call(_, arguments):
                for argument in arguments:
                    yield from as_levels(argument)

    uses, as_labels = Counter(map(Name, names_in(formula.tree))), Counter(as_levels(formula.tree))
    return frozenset(name.name for name in uses if uses[name] == as_labels[name])


def label_cells(frame: pd.DataFrame, name: Hashable, na: Sequence[str]) -> pd.Series[Any]:
    """A column of labels, among which 999 is not taken for a missing code."""
    cells = without_codes(frame[name], na)
    return cells.astype("category") if cells.dtype.kind in "iuf" else cells


def variable_cells(
    frame: pd.DataFrame, name: Hashable, na: Sequence[str], *, is_response: bool
) -> pd.Series[Any]:
    """A variable's column. Text that is readings with a few faults never passes as a factor."""
    column = frame[name]
    if column.dtype.kind in "iuf":
        return pd.Series(numbers_of(frame, name, na), copy=False)
    if pd.api.types.infer_dtype(column) not in ("string", "mixed", "mixed-integer"):
        return without_codes(column, na)
    if _are_dates(cells := without_codes(column, na)):
        return as_times(cells)
    (found,) = profiles(frame[[name]], na)
    readings = found.numbers + found.censored
    has_few_words = readings >= found.words or not (found.is_whole or found.spellings is None)
    # Whole numbers are text only if someone made them so, and R then takes them as levels.
    are_codes = not is_response and column.dropna().astype(str).str.isdigit().all()
    if are_codes or not (readings and has_few_words):
        return cells
    try:
        return pd.Series(numbers_of(frame, name, na))
    except OddpointError as error:
        said = str(error).rpartition(", or leave the column out")[0] or str(error).rstrip(".")
        as_factor = f", or if they are levels write factor({write(Name(str(name)))})"
        raise OddpointError(f"{said}{as_factor * (not is_response)}.") from None


def refuse_unclear_dates(formula: Formula, frame: pd.DataFrame) -> None:
    """Dates in text that mostly repeat may be meant as levels, as R would take them, or a trend."""
    for name, column in frame.items():
        is_bare = Name(str(name)) in formula.variables and str(name) not in labels_in(formula)
        if is_bare and _are_dates(column) and 2 * column.nunique() <= column.count():
            written = write(Name(str(name)))
            raise OddpointError(
                f"Column {str(name)!r} holds dates as text; write factor({written}) for a level "
                f"for each date, or as.numeric({written}) for a trend."
            )


def _are_dates(cells: pd.Series[Any]) -> bool:
    if cells.dtype.kind != "O":
        return False
    distinct = cells.dropna().unique().tolist()
    is_text = all(isinstance(cell, str) for cell in distinct)
    return is_text and 2 * sum(1 for cell in distinct if _DATE.match(cell)) > len(distinct)


def weight_cells(frame: pd.DataFrame, name: Hashable, na: Sequence[str]) -> pd.Series[Any]:
    """The column of weights."""
    weights = numbers_of(frame, name, na)
    if (bad := (weights < 0) | np.isinf(weights)).any():
        raise OddpointError(
            f"The weight {str(name)!r} is {weights[bad][0]:g} in row {frame.index[bad][0]}; use "
            "finite weights of 0 or more, or mark that value as missing."
        )
    return pd.Series(weights, copy=False)


def with_event(formula: Formula, frame: pd.DataFrame) -> Call:
    """The formula's tree, in which a status of 1 and 2 says that 2 is the event.

    A group in which every time is censored would otherwise be read as all events.
    """
    match formula.response:
        case Call("Surv", (time, Name(name) as status)) as response if {
            *frame[name].dropna().unique()
        } == {1, 2}:
            event = Call("==", (status, Constant(2.0)))
            return Call(
                "~", (replace(response, arguments=(time, event)), formula.tree.arguments[1])
            )
    return formula.tree

"""``where``: the condition that picks the rows to screen. It is parsed, and never run as code."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools
from oddpoint.rules.problems import Problem
from oddpoint.tables.evaluation import parse_condition, rows_where
from oddpoint.tables.expressions import Call, Constant, Name, Node, names_in, write
from oddpoint.tables.groups import group_columns, labelled
from oddpoint.tables.numbers import parse_numbers
from oddpoint.tables.values import Codes, as_numbers, without_codes
from oddpoint.tables.vectors import as_factor, as_vector
from oddpoint.wording import quoted


@dataclass(frozen=True, eq=False)
class Condition:
    """A condition on the rows of a table, with the ``columns`` that it read."""

    text: str
    tree: Node
    columns: pd.DataFrame
    #: The rows in which it is true, and those in which a missing value leaves it open.
    holds: Bools
    unknown: Bools
    #: The rows that earlier steps left, if there are any steps.
    arrived: Bools | None

    def __str__(self) -> str:
        return write(self.tree)

    @property
    def outside(self) -> Bools:
        """The rows in which it is false."""
        return ~self.holds & ~self.unknown

    @property
    def skipped(self) -> dict[Problem, Bools]:
        """The other rows, by reason."""
        return {
            Problem(f"a value is missing for the condition {self}"): self.unknown,
            Problem(f"outside the condition {self}"): self.outside,
        }

    @property
    def notes(self) -> list[str]:
        """A sentence for each text that it looks for in vain, as it would a misspelt one."""
        return [
            f"The condition looks for {text!r}, which no row has in {name!r}; its values are "
            f"{quoted(values)}."
            for name, text in dict.fromkeys(_sought(self.tree))
            if not pd.api.types.infer_dtype(self.columns[name]).startswith("date")
            and text not in (values := as_factor(as_vector(self.columns[name])).levels)
        ]


def condition(
    text: str, frame: pd.DataFrame, na: Codes = (), arrived: Bools | None = None
) -> Condition:
    """Evaluate ``text`` on the whole table, whose named index levels count as columns.

    Only the rows that have ``arrived`` at the step decide whether a column holds numbers.
    """
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    tree = parse_condition(text, [*frame.columns, *levels])
    sought = list(_sought(tree))
    columns = {
        name: _as_meant(frame, name, na, {t for column, t in sought if column == name}, arrived)
        for name in names_in(tree)
    }
    if not columns:
        raise OddpointError(f"`where` is {write(tree)}, which names no column; put names unquoted.")
    table = pd.DataFrame(columns)
    found = Condition(text, tree, table, *rows_where(tree, table), arrived)
    # In a later step, that may be the very readings which an earlier one flagged.
    if arrived is None and not found.holds.any():
        raise OddpointError(" ".join([f"No row meets `where`, {found}. Check it.", *found.notes]))
    return found


def without_words(cells: pd.Series[Any], reached: Bools | None, decimal: str | None) -> Any:
    """A column in which the other rows' text, such as "timeout", is missing. Numbers stay."""
    if reached is None or cells.dtype.kind != "O":
        return cells
    read = parse_numbers(cells, decimal)
    return cells.mask((read.faulty | read.censored) & ~reached)


def _as_meant(
    frame: pd.DataFrame, name: str, na: Codes, texts: set[str], reached: Bools | None
) -> Any:
    """A column's value labels or text if the condition seeks ``texts`` there, or else numbers."""
    cells = without_codes(group_columns(frame, [name])[0], na)
    labels = frame.attrs.get("labels", {}).get(name, {})
    if texts & {*labels.values()}:
        return labelled(pd.Index(cells), labels).array
    # The command reads the columns of `by` and `id` as text, to keep labels such as 007.
    if not texts and pd.api.types.infer_dtype(cells) in ("string", "mixed", "mixed-integer"):
        decimal = frame.attrs.get("decimal")
        with suppress(OddpointError):
            return as_numbers(without_words(cells, reached, decimal), decimal)
    return cells.array


def _sought(node: Node) -> Iterator[tuple[str, str]]:
    """Each column with a text that it is tested to equal."""
    match node:
        case Call("==" | "!=", (Constant() as value, Name(name))):
            yield from ((name, text) for text in _texts(value))
        case Call("==" | "!=" | "%in%", (Name(name), values)):
            yield from ((name, text) for text in _texts(values))
        case Call(_, parts):
            for part in parts:
                yield from _sought(part)


def _texts(node: Node) -> list[str]:
    match node:
        case Constant(str(text)):
            return [text]
        case Call("c" | "(", parts):
            return [text for part in parts for text in _texts(part)]
    return []

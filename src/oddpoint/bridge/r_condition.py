"""A ``where`` as R code, written out from its parse: the user's own text never reaches R."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Floats
from oddpoint.rules.r_code import Code, call, exact_number, literal
from oddpoint.screening.condition import Condition
from oddpoint.tables.expressions import COMPARISONS, Call, Constant, Name, Node, substitute, write
from oddpoint.tables.vectors import Numbers, Vector, as_vector

_RESTORED_BY = {"logical": "as.logical", "date": ".Date", "time": ".POSIXct"}


def condition_inputs(condition: Condition) -> Floats:
    """The matrix ``w``: the condition's columns as numbers, with text as codes from 1."""
    return np.column_stack([as_codes(as_vector(cells)) for _, cells in condition.columns.items()])


def condition_code(condition: Condition) -> str:
    """R code that narrows ``left`` to the rows of ``w`` that meet the condition."""
    vectors = {str(name): as_vector(cells) for name, cells in condition.columns.items()}
    # R holds a name in the letters of its locale, and an exported script is ASCII.
    names = {n: n if n.isascii() else f"column {j}" for j, n in enumerate(vectors, start=1)}
    tree = substitute(_with_times(condition.tree, vectors), lambda name: Name(names[name]))
    text = re.sub(r"[^ -~]", lambda c: literal(c[0])[1:-1], write(tree, exact_number))
    table = call("as_table", Code("w"), list(names.values()), _types(vectors))
    return f"w <- {table}\nleft <- meeting(left, with(w, {text}))"


def as_codes(vector: Vector) -> Floats:
    """A vector's numbers, or the numbers of its levels from 1."""
    if isinstance(vector, Numbers):
        return vector.values
    return np.where(vector.codes < 0, np.nan, vector.codes + 1.0)


def _types(vectors: dict[str, Vector]) -> Code:
    """The R functions that give those columns their types again."""

    def restoring(vector: Vector) -> Code:
        if not isinstance(vector, Numbers):
            words = call("as_words", vector.levels)
            return words if vector.is_text else call("with_levels", vector.levels, vector.ordered)
        if vector.kind == "integer" and not (abs(vector.values) >= 2**31).any():
            return Code("as.integer")
        return Code(_RESTORED_BY.get(vector.kind, "as.double"))

    return call("list", *map(restoring, vectors.values()))


def _with_times(node: Node, vectors: dict[str, Vector], beside: Any = None) -> Node:
    """Each text that is compared with a time as that instant, whatever the zone of R's session."""
    if isinstance(node, Constant) and isinstance(node.value, str) and beside is not None:
        time = pd.to_datetime(node.value, format="ISO8601")
        time = (time if time.tz else time.tz_localize(beside.zone or "UTC")).tz_convert("UTC")
        text = Constant(str(time.tz_localize(None)))
        return Call("as.POSIXct", (text,), (("tz", Constant("UTC")),))
    if not isinstance(node, Call):
        return node
    if node.function in (*COMPARISONS, "%in%"):
        sides = [vectors[part.name] for part in node.arguments if isinstance(part, Name)]
        beside = next((side for side in sides if getattr(side, "kind", "") == "time"), None)
    parts = tuple(_with_times(part, vectors, beside) for part in node.arguments)
    return Call(node.function, parts, node.named)

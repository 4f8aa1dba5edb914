"""A model as R code, written out again from the parse of its formula."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.numerics.models.qr import TOLERANCE
from oddpoint.rules.models.groups import Models
from oddpoint.rules.models.model import Request
from oddpoint.rules.r_code import Code, RCall, call, exact_number, literal
from oddpoint.rules.results import Estimates, Origin, Run
from oddpoint.tables.design import Design
from oddpoint.tables.expressions import COMPARISONS, Call, Constant, Name, Node, write
from oddpoint.tables.frames import find_columns
from oddpoint.tables.vectors import as_vector

#: Any other name is replaced, so that a script is plain ASCII.
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_. ]*")
_TAKING_TIMES = (*COMPARISONS, "factor", "as.factor", "ordered")


def add_model(found: RCall, run: Run, models: Models, request: Request, r_function: str) -> None:
    """Give ``found`` the arguments of ``model_rule`` in R, and the references in its form."""
    frame, kind = models.frame, r_function.rpartition("::")[2]
    names = {
        n: n if _PLAIN.fullmatch(n) else f".column{j + 1}" for j, n in enumerate(map(str, frame))
    }
    settings: dict[str, object] = {}
    if request.family:
        settings["family"] = call(request.family.name, link=request.family.link.name)
    if request.delete:
        settings["delete"] = names[request.delete]
    fits = (getattr(models.alone(g), "fit", None) for g in models.homes)
    if (tolerance := min((getattr(fit, "tolerance", 1) for fit in fits), default=1)) < TOLERANCE:
        settings["tol"] = float(tolerance)
        found.given.append("a finer `tol`, without which `lm` drops a column that lies far from 0")
    further = [names[str(name)] for name in run.sample.further]
    response = next(iter(names.values()))
    found.arguments |= {
        "model": Code(r_text(_rewritten(request.formula.tree, {}, frame, names))),
        "columns": [".screened" if response in further else response, *further],
        "weights": request.weights and names[request.weights],
        "diagnose": call(f"by_{kind}", **settings),
    }
    if run.origin is not Origin.OWN:
        found.references = {g: _saved(one, frame, names) for g, one in found.references.items()}


def r_text(node: Node) -> str:
    """An expression with exact numbers, and with any text in ASCII."""
    return re.sub(r"[^\0-~]", lambda c: literal(c[0])[1:-1], write(node, exact_number))


def _saved(estimates: Estimates, frame: pd.DataFrame, names: Mapping[str, str]) -> Estimates:
    design = Design.from_json(estimates["design"])
    labels = [write(variable) for variable in design.formula.variables]
    numbers = ("n", "coefficients", "r", "relations", "reach", "sigma")
    return {
        "model": r_text(_rewritten(design.formula.tree, design.learned, frame, names)),
        "levels": [design.levels.get(label) for label in labels],
        "ordered": [label in design.ordered for label in labels],
        **{name: estimates[name] for name in numbers if np.size(estimates[name])},
    }


def _rewritten(
    node: Node, learned: Mapping[str, Any], frame: pd.DataFrame, names: Mapping[str, str]
) -> Node:
    """``node`` with R's names for the columns, and with what was ``learned`` as constants."""

    def rewritten(part: Node) -> Node:
        return _rewritten(part, learned, frame, names)

    def as_time(part: Node) -> Node:
        """Times reach R as numbers, which it could not compare with text."""
        if isinstance(part, Name) and part.name in frame:
            vector: Any = as_vector(frame[part.name])
            if getattr(vector, "kind", "") == "date":
                return Call(".Date", (rewritten(part),))
            if getattr(vector, "kind", "") == "time":
                return Call(".POSIXct", (rewritten(part), Constant(str(vector.zone or "UTC"))))
        return rewritten(part)

    if isinstance(node, Name):
        return Name(names[str(find_columns(node.name, list(frame.columns), "the model")[0])])
    if not isinstance(node, Call):
        return node
    arguments = tuple(map(as_time if node.function in _TAKING_TIMES else rewritten, node.arguments))
    named = tuple((name, rewritten(value)) for name, value in node.named)
    if (state := learned.get(write(node))) is None:
        return Call(node.function, arguments, named)
    x = dict(named).get("x") or arguments[0]
    match node.function:
        case "mean":
            return _values([state])
        case "sd":
            return Call("sqrt", (_values([state]),))
        case "scale":
            return Call("scale", (x, _values(state[:1]), _values(state[1:])))
        case "as.numeric":
            return Call("match", (x, _values(state)))
        case "poly":
            parts = ("alpha", _values(state["alpha"])), ("norm2", _values([1.0, *state["norm2"]]))
            degree = Constant(float(len(state["alpha"])))
            return Call("poly", (x,), (("degree", degree), ("coefs", Call("list", (), parts))))
    return Call("factor", (x,))


def _values(values: list[Any]) -> Node:
    return Call("c", tuple(map(Constant, values)))

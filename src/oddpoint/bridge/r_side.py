"""A screening as R code: the one translation behind the parity cases, ``verify`` and the script."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.bridge.r_condition import as_codes, condition_code, condition_inputs
from oddpoint.errors import OddpointError
from oddpoint.locations import R_REFERENCE
from oddpoint.numerics.arrays import Floats
from oddpoint.rules.base import Rule
from oddpoint.rules.options import ByColumn, for_column
from oddpoint.rules.r_code import Code, RCall, call, literal
from oddpoint.rules.results import Origin
from oddpoint.screening.result import Screening
from oddpoint.tables.groups import find_groups
from oddpoint.tables.vectors import Numbers, as_vector

_DEFINITION = re.compile(r"^(?:#.*\n)*([\w.]+) <- .*\n(?:[ })].*\n)*", re.MULTILINE)
#: A name that is used: not in a comment or a string, not a field, and not that of an argument.
_USED = re.compile(r'#.*|"(?:[^"\\\n]|\\.)*"|(?<![\w.$])([A-Za-z][\w.]*+)(?! = )')


@dataclass(frozen=True)
class RSide:
    """R code that screens the matrix ``x`` within ``group``, leaving its answer in ``found``.

    ``references`` assigns what the code takes from oddpoint.
    """

    code: str
    references: str
    call: RCall


def rule_scripts(rule: Rule | type[Rule]) -> list[str]:
    """The files of ``r_reference`` that hold a rule's R side."""
    own = f"rules/{rule.name}"
    return ["screen", *rule.r_scripts, *[own] * (R_REFERENCE / f"{own}.R").exists()]


def definitions(scripts: Iterable[str]) -> dict[str, str]:
    """The top-level definitions of those files of ``r_reference``, each with its comment."""
    texts = ((R_REFERENCE / f"{name}.R").read_text(encoding="utf-8") for name in scripts)
    return {found[1]: found[0] for text in texts for found in _DEFINITION.finditer(text)}


def needed(code: str, scripts: Iterable[str]) -> str:
    """The definitions in those files that ``code`` uses, directly or not, in their order."""
    known, unread = definitions(scripts), [code]
    wanted: set[str] = set()
    while unread:
        new = set(_USED.findall(unread.pop())) & known.keys() - wanted
        wanted |= new
        unread += [known[name] for name in new]
    return "\n".join(text for name, text in known.items() if name in wanted)


def rule_call(rule: Rule, origin: Origin, names: Sequence[Hashable], /, **more: object) -> Code:
    """The R rule for those columns with the same options, or those of ``more`` in their place."""
    options, known = rule.r_options(origin), definitions(rule_scripts(rule))
    if f"{rule.name}_rule" not in known:
        raise OddpointError(f"Method {rule.name!r} has no R side, so R cannot repeat it.")
    for name, declared in rule.options().items():
        value = options.get(name)
        if isinstance(value, ByColumn):
            each = [for_column(value, column) for column in names]
            options[name] = [Code("NA") if one is None else one for one in each]
        elif value in declared.choices and f"{name}_{value}" in known:
            options[name] = Code(f"{name}_{value}")
    return call(f"{rule.name}_rule", **options | more)


def is_picking(step: Screening) -> bool:
    """Whether R is to work out which rows reach the step, from those ``left`` and a condition."""
    return step.number > 1 or step.where is not None


def r_inputs(result: Screening) -> dict[str, Floats]:
    """``x`` before any transform and then the further columns, ``group`` from 1, and any ``w``."""
    rows, plan = np.arange(len(result.sample)), result.plan
    group = result.sample.group_of(rows)
    if is_picking(result) and result.groups.codes is None:
        group = np.zeros_like(rows)
    elif is_picking(result):
        # R gets every row's group. Those that none of our rows reached are numbered last.
        own, every = map(
            np.asarray, (result.groups.codes, find_groups(result.data, plan.by, plan.na).codes)
        )
        group = np.where((own < 0) & (every >= 0), len(result.groups) + every, own)
    further = [as_codes(as_vector(column)) for _, column in result.sample.further.items()]
    x = np.column_stack([result.values(rows), *further])
    picked = {"w": condition_inputs(plan.where)} if plan.where else {}
    return {"x": x, "group": np.where(group < 0, np.nan, group + 1), **picked}


def column_names(result: Screening) -> list[str]:
    """The names of the columns of ``x``."""
    return [str(name) for name in (*result.columns, *result.sample.further)]


def r_side(result: Screening, overrides: Mapping[str, object] | None = None) -> RSide:
    """The R code of a screening. ``overrides`` replace arguments of the R rule."""
    found, further = result.rule.r_call(result), result.sample.further
    more = {**found.arguments, **(overrides or {})}
    lines = [f"rule <- {rule_call(result.rule, result.origin, result.columns, **more)}"]
    if transforms := result.reference.transforms:
        functions = [transforms.get(name, Code("NA")) for name in result.columns]
        lines.append(f"x <- {call('transformed', Code('x'), functions)}")
    if len(further.columns):
        kinds = {str(name): _restoring(column) for name, column in further.items()}
        lines.append(f"x <- {call('as_table', Code('x'), column_names(result), kinds)}")
    references, arguments = "", ""
    if found.references or result.origin is not Origin.OWN:
        each = (literal(found.references.get(g)) for g in range(result.sample.groups))
        references = "references <- list(\n  " + ",\n  ".join(each) + "\n)"
        arguments = f", given = references, own = {literal(result.origin is Origin.OWN)}"
    if result.plan.where:
        lines.append(condition_code(result.plan.where))
    rows = "replace(group, !left, NA)" if is_picking(result) else "group"
    lines.append(f"found <- screen_rows(x, {rows}, rule{arguments})")
    return RSide("\n".join(lines), references, found)


def _restoring(column: pd.Series[Any]) -> Code:
    """The R function that gives a further column its type again. Times stay seconds."""
    vector = as_vector(column)
    if isinstance(vector, Numbers):
        return Code("as.logical" if vector.kind == "logical" else "as.double")
    return call("with_levels", vector.levels, vector.ordered)

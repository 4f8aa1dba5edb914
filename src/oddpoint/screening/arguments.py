"""The arguments that repeat a screening, with every default spelt out."""

from __future__ import annotations

from typing import Any

from oddpoint.errors import OddpointError
from oddpoint.rules.results import Origin
from oddpoint.screening.protocol import Protocol
from oddpoint.screening.result import Screening


def step_arguments(step: Screening) -> dict[str, Any]:
    """Those of one step. Columns go by name, since a range may hold others in another table."""
    rule, options = step.rule, step.options
    arguments: dict[str, Any] = {"where": step.plan.where and step.plan.where.text}
    if step.origin is Origin.EARLIER:
        arguments |= {"by": list(step.groups.by), "reference": step.plan.given}
    else:
        is_implied = rule.columns(step.data, None) == step.columns
        arguments |= {"columns": None if is_implied else step.columns, "by": list(step.groups.by)}
        arguments |= {"method": step.method, "transform": dict(step.reference.transforms)}
    if step.origin is Origin.KNOWN:
        arguments |= {name: step.reference.fit[name][0].tolist() for name in ("center", "cov")}
    if step.origin is not Origin.OWN:
        options = {name: value for name, value in options.items() if rule.options()[name].decides}
    return _given(arguments | options)


def shared_arguments(result: Screening) -> dict[str, Any]:
    """Those that hold for all steps."""
    plan = result.plan
    return _given({"id": plan.id, "na": list(plan.na), "keep_codes": plan.keep_codes or None})


def is_grouped_by_columns(result: Screening) -> bool:
    """Whether the table itself holds every step's grouping."""
    names = {*result.data.columns, *result.data.index.names}
    return all(names.issuperset(step.groups.by) for step in result.steps)


def protocol_of(result: Screening) -> Protocol:
    """See :attr:`Screening.protocol`. The codes that its file was read with are part of it."""
    if not is_grouped_by_columns(result):
        raise OddpointError("A protocol groups by names; add `by` to the table as a column first.")
    source = result.data.attrs.get("source", {})
    read_with = (source | source.get("call", {})).get("na") or ()
    codes = list(dict.fromkeys([*read_with, *result.plan.na]))
    shared = _given(shared_arguments(result) | {"na": codes})
    steps = tuple(map(step_arguments, result.steps))
    return Protocol(steps, shared, inputs=tuple(result.input_files))


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value not in (None, [], {})}

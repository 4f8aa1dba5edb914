"""The screening rules. A new one is a file here, a line below, and its R in r_reference/rules."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from oddpoint.errors import OddpointError
from oddpoint.rules.base import Rule
from oddpoint.tables.frames import folded
from oddpoint.wording import listed, quoted

#: Each is the class of the same name in the module of the same name.
METHODS = ("mahalanobis", "mcd", "lof", "tukey", "adjbox", "zscore", "mad")


def rule_class(method: object) -> type[Rule]:
    """The rule that ``method`` names."""
    name = folded(method)
    if name not in METHODS:
        raise OddpointError(f"`method` is {method!r}; use one of {quoted(METHODS)}.")
    rule: type[Rule] = getattr(importlib.import_module(f"{__name__}.{name}"), name.capitalize())
    return rule


def options_of(method: object) -> list[str]:
    """The options that a rule takes."""
    return [option.name for option in fields(rule_class(method))]


def make_rule(method: object, options: Mapping[str, Any]) -> Rule:
    """A rule with its options checked. One that it would ignore is refused."""
    taken = options_of(method)
    for name, value in options.items():
        harmless = name == "seed" or (name, value) == ("level", 0.975)
        if name not in taken and not harmless:
            raise OddpointError(
                f"`{name}` does not apply to method {folded(method)!r}, which takes "
                f"{listed(f'`{option}`' for option in taken)}."
            )
    return rule_class(method)(**{name: options[name] for name in taken if name in options})

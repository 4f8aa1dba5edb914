"""The registry of screening rules. A rule's module is imported only when the rule is wanted."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from oddpoint.errors import OddpointError
from oddpoint.rules import methods
from oddpoint.rules.base import Rule
from oddpoint.tables.frames import folded
from oddpoint.wording import listed, quoted

#: The rules that ship with oddpoint.
METHODS = tuple(m.name for m in pkgutil.iter_modules(methods.__path__) if m.name[0] != "_")
#: The methods for one column and for several, if none is named.
ALONE, TOGETHER = "tukey", "mahalanobis"
REGISTERED: dict[str, type[Rule]] = {}

_RuleClass = TypeVar("_RuleClass", bound=type[Rule])


def register(name: str) -> Callable[[_RuleClass], _RuleClass]:
    """Make a rule's class the ``method`` of that name."""

    def registered(rule: _RuleClass) -> _RuleClass:
        rule.name, REGISTERED[name] = name, rule
        return rule

    return registered


def method_names() -> list[str]:
    """Every method, with those registered from outside the package."""
    return sorted({*METHODS, *REGISTERED})


def rule_class(method: object) -> type[Rule]:
    """The rule that ``method`` names."""
    name = folded(method)
    if name in METHODS:
        importlib.import_module(f"{methods.__name__}.{name}")
    if name not in REGISTERED:
        raise OddpointError(f"`method` is {method!r}; use one of {quoted(method_names(), 99)}.")
    return REGISTERED[name]


def implied_method(options: Mapping[str, Any]) -> str | None:
    """The method that is the default whenever one of these options is given: the newest."""
    if any(options.keys() <= rule_class(usual).options().keys() for usual in (TOGETHER, ALONE)):
        return None
    names = reversed(list(dict.fromkeys([*METHODS, *REGISTERED])))
    return next((m for m in names if rule_class(m).is_default(options)), None)


def make_rule(method: object, options: Mapping[str, Any]) -> Rule:
    """A rule with its options checked. One that it would ignore is refused."""
    rule = rule_class(method)
    taken = rule.options()
    for name, value in options.items():
        harmless = name == "seed" or (name, value) == ("level", 0.975)
        if name not in taken and not harmless:
            raise OddpointError(
                f"`{name}` does not apply to method {rule.name!r}, which takes "
                f"{listed(f'`{option}`' for option in taken) or 'no options'}."
            )
    return rule(**{name: options[name] for name in taken if name in options})

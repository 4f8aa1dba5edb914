"""What may be claimed of a rule, read from its parity cases: no case, no claim."""

from __future__ import annotations

from typing import NamedTuple

from oddpoint.bridge import environments, registry
from oddpoint.bridge.case import Tier
from oddpoint.bridge.cases._screen import ScreenCase
from oddpoint.rules.base import Rule
from oddpoint.rules.results import Origin

_PROMISES = {
    Tier.IDENTICAL: "results identical to the last bit",
    Tier.SAME_DECISIONS: "the same flags, with numbers that agree to a relative 1e-12",
    Tier.SAME_OPTIMUM: "the same flags, with scores that agree to 0.002",
}


class Claim(NamedTuple):
    """The R ``functions`` that a rule is validated against, and what its cases give."""

    functions: tuple[str, ...]
    r_version: str
    #: Each with its version, as in ``MASS 7.3-66``.
    packages: tuple[str, ...]
    promise: str
    #: Whether some of its cases differ from R on purpose.
    departs: bool


def tier_of(rule: Rule, origin: Origin) -> Tier | None:
    """The weakest tier of the R functions that the rule uses, or None if one has no case.

    A function has the weakest tier of its cases. Those that involve a function which the rule does
    not use are set aside, unless there are no others.
    """
    topic, used = f"screen_{rule.name}", set(rule.r_functions(origin))
    cases = [
        case
        for case in (registry.cases_of(topic) if topic in registry.topics() else [])
        if isinstance(case, ScreenCase) and case.oracle == rule.oracle and not case.departure
    ]
    tiers = []
    for function in used:
        if not (its := [case for case in cases if function in case.r_functions]):
            return None
        tiers += [case.tier for case in [c for c in its if used >= c.r_functions] or its]
    return max(tiers, key=list(Tier).index, default=None)


def validation(rule: Rule, origin: Origin) -> Claim | None:
    """What may be said of the rule, or None if a function that it uses has no case."""
    if (tier := tier_of(rule, origin)) is None:
        return None
    functions = rule.r_functions(origin)
    pins = dict(spec.partition("=")[::2] for spec in environments.specs(rule.oracle))
    packages = dict.fromkeys(name.partition("::")[0] for name in functions if "::" in name)
    versions = tuple(f"{p} {pins[f'r-{p.lower()}'].replace('_', '-')}" for p in packages)
    departs = any(case.departure for case in registry.cases_of(f"screen_{rule.name}"))
    return Claim(functions, pins["r-base"], versions, _PROMISES[tier], departs)

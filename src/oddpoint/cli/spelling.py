"""Messages that name Python's arguments, with the command's options in their place."""

from __future__ import annotations

import re

import click

_ARGUMENT = re.compile(r"`([a-z_]+)`")
_ADVISED_METHOD = re.compile(r"\b([Tt]ry|[Uu]se|or) method '(\w+)'")
_OF_A_STEP = re.compile(r"--(columns|exclude|by|transform)(?= \S)")


def respelt(text: str) -> str:
    """``by`` in backticks as ``--by``. With a protocol the names stay, as they are its keys."""
    from oddpoint.rules import REGISTERED

    context = click.get_current_context()
    if context.params.get("protocol"):
        return _OF_A_STEP.sub(r"the protocol's `\1` set to", text)
    names = {option.name for option in context.command.params}
    names |= {name for rule in REGISTERED.values() for name in rule.options()}

    def flag(found: re.Match[str]) -> str:
        return f"--{found[1].replace('_', '-')}" if found[1] in names else found[0]

    return _ADVISED_METHOD.sub(r"\1 --method \2", _ARGUMENT.sub(flag, text))

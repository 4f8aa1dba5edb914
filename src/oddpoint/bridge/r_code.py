"""Write R code: exact literals, and the definitions in ``r_reference`` that a call needs."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from oddpoint.locations import R_REFERENCE

#: R reads these without error: with more decimals its two roundings can miss by an ulp.
_SAFE_DECIMAL = re.compile(r"-?\d{1,11}\.\d{1,4}")
_DEFINITION = re.compile(r"^(?:#.*\n)*([\w.]+) <- .*\n(?:[ })].*\n)*", re.MULTILINE)
#: A name that is used: not in a comment or a string, not a field, and not that of an argument.
_USED = re.compile(r'#.*|"[^"\n]*"|(?<![\w.$])([A-Za-z][\w.]*+)(?! = )')


class Code(str):
    """Text that is R code already, and so is not quoted."""


def exact_number(value: float) -> str:
    """A double as R reads it back bit for bit, on any platform."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    if _SAFE_DECIMAL.fullmatch(text := repr(value)):
        return text.removesuffix(".0")
    return re.sub(r"\.?0*p", "p", value.hex())


def literal(value: Any) -> str:
    """A Python value as R code, in ASCII. Text stays text, whatever it holds."""
    if isinstance(value, Code):
        return value
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
    if isinstance(value, str):
        return f'"{"".join(map(_character, value))}"'
    if isinstance(value, Mapping):
        return call("list", **value)
    if np.ndim(value) == 0:
        return exact_number(float(value))
    if np.ndim(value) == 2:
        return call("matrix", np.ravel(value, order="F"), nrow=len(value))
    return call("c", *value)


def call(function: str, /, *values: Any, **named: Any) -> Code:
    """A call of an R function."""
    arguments = [*map(literal, values), *(f"{name} = {literal(v)}" for name, v in named.items())]
    return Code(f"{function}({', '.join(arguments)})")


def definitions(scripts: Iterable[str]) -> dict[str, str]:
    """The top-level definitions of those files of ``r_reference``, each with its comment."""
    texts = ((R_REFERENCE / f"{name}.R").read_text(encoding="utf-8") for name in scripts)
    return {found[1]: found[0] for text in texts for found in _DEFINITION.finditer(text)}


def needed(code: str, known: Mapping[str, str]) -> str:
    """The definitions among ``known`` that ``code`` uses, directly or not, in their order."""
    wanted: set[str] = set()
    unread = [code]
    while unread:
        new = set(_USED.findall(unread.pop())) & known.keys() - wanted
        wanted |= new
        unread += [known[name] for name in new]
    return "\n".join(text for name, text in known.items() if name in wanted)


def _character(character: str) -> str:
    if " " <= character <= "~":
        return f"\\{character}" if character in '"\\' else character
    point = ord(character)
    if point == 0 or 0xD800 <= point < 0xE000:  # R's strings cannot hold these.
        point = 0xFFFD
    return f"\\u{point:04x}" if point < 0x10000 else f"\\U{point:08x}"

"""Write R code with exact literals, and what a rule tells ``verify`` of its R side."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.rules.results import Estimates

#: R reads these without error: with more decimals its two roundings can miss by an ulp.
_SAFE_DECIMAL = re.compile(r"-?\d{1,11}\.\d{1,4}")
#: What a few reordered operations can do to a well-conditioned number.
ROUNDING = 16 * float(np.finfo(float).eps)


@dataclass
class RCall:
    """What R needs to repeat a run. ``given`` says in words what it takes from oddpoint."""

    packages: set[str]
    #: Further arguments of the R rule, or other values for its options.
    arguments: dict[str, object] = field(default_factory=dict)
    #: By group, the references that R is not to fit.
    references: dict[int, Estimates] = field(default_factory=dict)
    given: list[str] = field(default_factory=list)


class KnownFault(NamedTuple):
    """A defect of R's, which must agree given these ``arguments`` or each group's ``slack``."""

    note: str
    arguments: Mapping[str, object] = {}
    slack: Floats | float = 0.0


class Compared(NamedTuple):
    """Whether any bit of R's answer differs, whether a score does beyond noise, and the flags."""

    in_bits: bool
    in_scores: bool
    flags: int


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
    if value is None or isinstance(value, bool | np.bool_):
        return "NULL" if value is None else str(value).upper()
    if isinstance(value, str):
        return f'"{"".join(map(_character, value))}"'
    if isinstance(value, Mapping):
        return f"list({', '.join(f'{literal(str(k))} = {literal(v)}' for k, v in value.items())})"
    if isinstance(value, list | tuple) and any(np.ndim(item) or item is None for item in value):
        return call("list", *value)
    if np.ndim(value) == 0:
        return exact_number(float(value))
    if np.ndim(value) == 2:
        return call("matrix", np.ravel(value, order="F"), nrow=len(value))
    return call("c", *value)


def call(function: str, /, *values: Any, **named: Any) -> Code:
    """A call of an R function."""
    arguments = [*map(literal, values), *(f"{name} = {literal(v)}" for name, v in named.items())]
    return Code(f"{function}({', '.join(arguments)})")


def _character(character: str) -> str:
    if " " <= character <= "~":
        return f"\\{character}" if character in '"\\' else character
    point = ord(character)
    if point == 0 or 0xD800 <= point < 0xE000:  # R's strings cannot hold these.
        point = 0xFFFD
    return f"\\u{point:04x}" if point < 0x10000 else f"\\U{point:08x}"

"""A rule's options: what each accepts and means, for ``screen``, the command and the manual."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from math import inf
from numbers import Integral, Real
from typing import Any, cast

from oddpoint.errors import OddpointError
from oddpoint.tables.frames import folded

#: The default of an option that must be given.
REQUIRED = ...


@dataclass(frozen=True)
class Number:
    """A number between two bounds, which are allowed too if ``closed``."""

    low: float = -inf
    high: float = inf
    whole: bool = False
    closed: bool = False

    def holds(self, value: Any) -> bool:
        """Whether ``value`` is such a number."""
        if isinstance(value, bool) or not isinstance(value, Integral if self.whole else Real):
            return False
        value = cast("float", value)
        return bool(
            self.low < value < self.high or (self.closed and value in (self.low, self.high))
        )

    def __str__(self) -> str:
        start, middle = ("from", "to") if self.closed else ("between", "and")
        bounds = f" {start} {self.low:g} {middle} {self.high:g}"
        if self.high == inf:
            bounds = f" {'of at least' if self.closed else 'above'} {self.low:g}" * (
                self.low > -inf
            )
        return f"a {'whole ' * self.whole}number{bounds}"


class Text(Enum):
    """Text of the user's own. ``COLUMNS`` are those that the rule needs beside its own."""

    ANY = "text"
    COLUMN = "the name of a column"
    COLUMNS = "the name of a column, or a list of names"


class ByColumn(dict[Hashable, Any]):
    """An option's value for each column. It is never changed, so a rule stays hashable."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))


def for_column(value: Any, name: Hashable) -> Any:
    """An option's value for that column: None if it goes by column and has none for this one."""
    if not isinstance(value, ByColumn):
        return value
    return value.get(name, {folded(key): item for key, item in value.items()}.get(folded(name)))


@dataclass(frozen=True)
class Option:
    """See :func:`option`."""

    default: Any
    help: str
    accepts: tuple[object, ...]
    decides: bool
    by_column: bool

    @property
    def choices(self) -> list[object]:
        """The particular values that it accepts."""
        return [kind for kind in self.accepts if not isinstance(kind, Number | Text)]

    @property
    def takes_numbers(self) -> bool:
        """Whether it accepts any number of a range."""
        return any(isinstance(kind, Number) for kind in self.accepts)

    @property
    def described(self) -> str:
        """Its help, with its choices and its default."""
        words = [choice for choice in self.choices if not isinstance(choice, bool)]
        parts = [f"{'also ' * self.takes_numbers}{', '.join(map(str, words))}"] * bool(words)
        parts += ["or by column, as a=1,b=2"] * self.by_column
        parts += [f"default {self.default}"] * (self.default not in (None, REQUIRED))
        return f"{self.help.removesuffix('.')} ({'; '.join(parts)})." if parts else self.help

    def checked(self, name: str, value: Any) -> Any:
        """``value`` as a plain number, or spelt as the choice that it stands for."""
        if value is REQUIRED:
            raise OddpointError(f"This method needs `{name}`. {self.help}")
        if self.by_column and isinstance(value, Mapping):
            single = replace(self, by_column=False)
            return ByColumn({key: single.checked(name, item) for key, item in value.items()})
        if value is None and self.default is None:
            return None
        for choice in self.choices:
            if str(choice).lower() == str(value).lower():
                return choice
        for kind in self.accepts:
            if isinstance(kind, Number) and kind.holds(value):
                return int(value) if kind.whole else float(value)
            if isinstance(kind, Text) and isinstance(value, str):
                return value
            is_list = isinstance(value, list | tuple) and set(map(type, value)) == {str}
            if kind is Text.COLUMNS and is_list:
                return tuple(value) if len(value) > 1 else value[0]
        kinds = [str(getattr(k, "value", k)) for k in self.accepts if k not in self.choices]
        ways = [f"give {' or '.join(kinds)}"] * bool(kinds)
        ways += [f"use one of {', '.join(map(repr, self.choices))}"] * bool(self.choices)
        raise OddpointError(f"`{name}` is {value!r}; {', or '.join(ways)}.")


def option(
    default: Any, help: str, *accepts: object, decides: bool = False, by_column: bool = False
) -> Any:
    """A field of a rule. It ``accepts`` a ``Number``, a ``Text`` or particular values.

    One that only ``decides`` changes no estimate, and so may differ when a saved reference is used.
    One that goes ``by_column`` also takes a dict with a value for each column.
    """
    declared = Option(default, help, accepts, decides, by_column)
    return field(default=default, metadata={"option": declared})

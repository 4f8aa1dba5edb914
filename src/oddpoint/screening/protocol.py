"""Protocols: a screening's steps, as a TOML file that a person can write and preregister."""

from __future__ import annotations

import difflib
import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from oddpoint.atomic import FilePath, atomic_path
from oddpoint.errors import OddpointError
from oddpoint.rules import implied_method, make_rule, rule_class
from oddpoint.screening.plan import with_options
from oddpoint.screening.reference import Reference
from oddpoint.tables.evaluation import FUNCTIONS
from oddpoint.tables.expressions import parse
from oddpoint.tables.frames import as_list
from oddpoint.tables.transforms import TRANSFORMS
from oddpoint.tables.values import as_codes
from oddpoint.wording import counted, for_output, quoted

VERSION = 1
_HEAD = "# An oddpoint protocol. Each step screens the rows that no earlier step flagged."
_NAMES = {str, int, list}, "a name in quotes, or a list of names"
#: The keys that hold for all steps, and those of any step, with their types in code and in words.
_SHARED: dict[str, tuple[set[type], str]] = {
    "id": ({str, int}, "a name in quotes"),
    "na": ({str, int, float, list, dict}, "a list of values"),
    "keep_codes": ({bool}, "true or false"),
}
_OF_A_STEP: dict[str, tuple[set[type], str]] = {
    **dict.fromkeys(("columns", "exclude", "by"), _NAMES),
    **dict.fromkeys(("where", "method", "reference"), ({str}, "text in quotes")),
    "transform": ({str, dict}, "a name in quotes, or one for each column"),
    "center": ({list, dict}, "a list of numbers"),
    "cov": ({list}, "a list of rows"),
}


@dataclass(frozen=True, repr=False)
class Protocol:
    r"""The steps of a screening, without its data. Pass it, or its file, as ``protocol``.

    Attributes
    ----------
    steps : tuple of dict
        The arguments of ``screen``, and then of each ``then``.
    shared : dict
        ``id``, ``na`` and ``keep_codes``, which hold for all steps.

    Examples
    --------
    >>> import oddpoint as op
    >>> result = op.screen(op.sample_data("seeded"), "x", method="zscore", where="y > 0")
    >>> print(result.protocol.text.partition("\n\n")[2])
    [[step]]
    where = "y > 0"
    columns = ["x"]
    method = "zscore"
    side = "both"
    threshold = 3.0
    <BLANKLINE>
    """

    steps: tuple[dict[str, Any], ...]
    shared: dict[str, Any] = field(default_factory=dict)
    #: The file that it was loaded from, and those of its screening, which it may not replace.
    path: str | None = field(default=None, compare=False)
    inputs: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def load(cls, path: FilePath) -> Protocol:
        """Read a protocol, and check all that can be checked without a table. No code is run."""
        file = Path(path).expanduser()
        try:
            document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
            return cls(*_checked(document, file.parent), os.path.realpath(file))
        except OSError as error:
            fault = f"{error.strerror}. Check its name."
        except UnicodeDecodeError:
            fault = "it is not UTF-8 text. Save it as that."
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            fault = f'{error}. Write TOML, with text in quotes: method = "mad".'
        except OddpointError as error:
            fault = str(error)
        raise OddpointError(f"Cannot use the protocol {path}: {fault}")

    def save(self, path: FilePath) -> None:
        """Write versioned TOML, with every default spelt out, since defaults may change."""
        if Path(path).suffix.lower() != ".toml":
            raise OddpointError(f"Cannot write a protocol to {path}; end the name in .toml.")
        with atomic_path(path, inputs=self.inputs) as draft:
            draft.write_text(self._toml(draft.parent), encoding="utf-8", newline="\n")

    @property
    def text(self) -> str:
        """What :meth:`save` writes in the current folder."""
        return self._toml(Path.cwd())

    def calls(self, given: Mapping[str, Any]) -> list[dict[str, Any]]:
        """The arguments of each step. Those ``given`` beside it may only describe the table."""
        given = {name: v for name, v in given.items() if v is not None}
        if given.get("keep_codes") is False:  # The default, which leaves it to the protocol.
            del given["keep_codes"]
        if clash := [name for name in given if name not in _SHARED]:
            raise OddpointError(
                f"`{clash[0]}` cannot be given beside a protocol; write it in the protocol's file."
            )
        shared = self.shared | given
        if "na" in given and "na" in self.shared:
            shared["na"] = [*_codes(self.shared["na"]), *_codes(given["na"])]
        return [self.steps[0] | shared | {"protocol_file": self.path}, *self.steps[1:]]

    @for_output
    def __repr__(self) -> str:
        try:
            return self.text.rstrip()
        except OddpointError:
            return f"<Protocol of {counted(len(self.steps), 'step')}, with an unsaved reference>"

    def _toml(self, folder: Path) -> str:
        lines = [_HEAD, f"version = {VERSION}", *_lines(self.shared)]
        for step in self.steps:
            saved = {"reference": _place(step["reference"], folder)} if "reference" in step else {}
            lines += ["", "[[step]]", *_lines(step | saved)]
        return "\n".join(lines) + "\n"


def as_protocol(protocol: Any) -> Protocol:
    """The argument ``protocol``."""
    if isinstance(protocol, str | os.PathLike):
        return Protocol.load(protocol)
    if not isinstance(protocol, Protocol):
        raise OddpointError(
            f"`protocol` is a {type(protocol).__name__}; pass `result.protocol` or its file's path."
        )
    return protocol


@contextmanager
def in_step(number: int) -> Iterator[None]:
    """Have an error name its step."""
    try:
        yield
    except OddpointError as error:
        raise type(error)(f"Step {number}: {error}") from None


def _checked(
    document: dict[str, Any], folder: Path
) -> tuple[tuple[dict[str, Any], ...], dict[str, Any]]:
    version, steps = document.pop("version", None), document.pop("step", None)
    if type(version) is not int or version < 1:
        raise OddpointError(f"it must begin with the line: version = {VERSION}")
    if version > VERSION:
        raise OddpointError(f"it has version {version}, which needs a newer oddpoint. Upgrade it.")
    _check_names(document, ["version", "step", *_SHARED], "before the first [[step]]")
    _check_types(document, _SHARED)
    as_codes(_codes(document.get("na", [])))
    if not (steps and isinstance(steps, list) and all(isinstance(one, dict) for one in steps)):
        raise OddpointError("it has no step. Begin each with the line: [[step]]")
    for number, step in enumerate(steps, start=1):
        with in_step(number):
            _check_step(step, folder)
    return tuple(steps), document


def _check_step(step: dict[str, Any], folder: Path) -> None:
    """Check a step, and load its reference."""
    if shared := [key for key in step if key in _SHARED]:
        raise OddpointError(f"`{shared[0]}` holds for all steps; put it before the first [[step]].")
    options = {key: value for key, value in step.items() if key not in _OF_A_STEP}
    _check_types(step, _OF_A_STEP)
    reference = None
    if "reference" in step:
        reference = step["reference"] = Reference.load(folder / step["reference"])
    elif "center" in step or "cov" in step:
        reference = Reference.known(step.get("center"), step.get("cov"), step.get("columns"))
    method = reference.rule.name if reference else step.get("method") or implied_method(options)
    if not method:
        others = f" Its keys are {quoted(step, 99)}." * bool(step)
        raise OddpointError(f'It names no method; add a line such as: method = "mad".{others}')
    known = [*rule_class(method).options(), *_OF_A_STEP]
    _check_names(options, known, f"for method {method!r}")
    if reference:
        with_options(reference, None, step.get("method"), None, options)
    else:
        make_rule(method, options)
    if "where" in step:
        parse(step["where"], FUNCTIONS, "`where`")
    kinds = step.get("transform", {})
    for kind in kinds.values() if isinstance(kinds, dict) else [kinds]:
        if str(kind) not in TRANSFORMS:
            raise OddpointError(f"`transform` is {kind!r}; use one of {quoted(TRANSFORMS)}.")


def _check_names(table: Mapping[str, Any], known: list[str], place: str) -> None:
    for key in table:
        if key not in known:
            close = difflib.get_close_matches(key, known, n=1)
            raise OddpointError(
                f"The key {key!r} is unknown {place}. "
                + (f"Did you mean {close[0]!r}? " if close else "")
                + f"The keys are {quoted(known, 99)}."
            )


def _check_types(table: Mapping[str, Any], typed: Mapping[str, tuple[set[type], str]]) -> None:
    for key in table.keys() & typed.keys():
        value, (kinds, wanted) = table[key], typed[key]
        items = value if typed[key] is _NAMES and isinstance(value, list) else []
        is_empty = key == "columns" and not items and isinstance(value, list)
        if type(value) not in kinds or is_empty or not {*map(type, items)} <= {str, int}:
            raise OddpointError(f"`{key}` is {value!r}; give {wanted}.")


def _codes(na: Any) -> list[Any]:
    if isinstance(na, Mapping):
        return [f"{name}={code}" for name, codes in na.items() for code in as_list(codes)]
    return as_list(na)


def _place(reference: Reference, folder: Path) -> str:
    """The path of a reference's file from the protocol's folder, so that both can be moved."""
    if reference.path is None:
        raise OddpointError(
            "The protocol needs its reference in a file. Save it with `reference.save`, and give "
            "that file's path as `reference`."
        )
    with suppress(ValueError):  # On Windows, another drive has no relative path.
        return Path(os.path.relpath(reference.path, folder)).as_posix()
    return reference.path


def _lines(table: Mapping[Any, Any]) -> Iterator[str]:
    """A line for each value, with dotted keys for those that go by column."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from (f"{key}.{line}" for line in _lines(value))
        elif isinstance(value, list | tuple):
            yield f"{key} = {_array(value)}"
        elif value is not None:
            yield _line(str(key), value)


def _array(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_array, value))}]"
    return _line("key", value).removeprefix("key = ")


def _line(key: str, value: Any) -> str:
    import tomli_w

    return tomli_w.dumps({key: value.item() if isinstance(value, np.generic) else value}).strip()

"""Where a screening came from, and how to repeat it. No folder of the user's is ever named."""

from __future__ import annotations

import hashlib
import platform
import warnings
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oddpoint import __version__
from oddpoint.errors import OddpointError
from oddpoint.files import read_table
from oddpoint.rules.results import Origin
from oddpoint.screening.result import Screening
from oddpoint.tables.groups import find_groups, key_text
from oddpoint.tables.values import numbers_of
from oddpoint.wording import comma_list, shell_word

_PACKAGES = ("numpy", "pandas", "scipy", "numba", "matplotlib")
_READING = ("sheet", "sep", "decimal", "encoding", "header", "skip", "na")


@dataclass(frozen=True)
class Provenance:
    """Facts by name, and the ``code`` that repeats the screening with its ``instruction``."""

    facts: dict[str, str]
    instruction: str
    code: str


def provenance(result: Screening) -> Provenance:
    """A command if the input file still gives this table, and otherwise a Python call."""
    source = result.data.attrs.get("source", {})
    path = Path(source.get("call", source)["path"]) if "path" in source else None
    reading = None if path is None else _reading(result, path, source)
    if path is not None and reading is not None:
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        facts = {"Input": path.name, "SHA-256 of the file": checksum}
        instruction = "Run this in a POSIX shell, in the folder that holds the input."
        code = _command(path.name, reading, _arguments(result))
    else:
        origin = "" if path is None else f", which {path.name} does not give as it now is"
        facts = {"Input": f"a table in memory{origin}"}
        instruction = "Run this in Python, with the same table as data."
        code = _call(_arguments(result))
        if not _grouped_by_columns(result):
            instruction += " Each grouping must be a column of it."
    facts["SHA-256 of the values"] = _values_checksum(result)
    if result.origin is Origin.EARLIER:
        instruction += f" {_reference_name(result)} stands for the saved reference."
    packages = ", ".join(f"{name} {metadata.version(name)}" for name in _PACKAGES)
    facts |= {
        "Versions": f"oddpoint {__version__}, Python {platform.python_version()}, {packages}",
        "Platform": f"{platform.system()} {platform.machine()}",
        "Written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    }
    return Provenance(facts, instruction, code)


def _reference_name(result: Screening) -> str:
    return Path(result.reference.path or "reference.json").name


def _values_checksum(result: Screening) -> str:
    """Column after column, as little-endian doubles with one pattern for a missing value."""
    checksum = hashlib.sha256()
    for name in result.columns:
        x = result.numbers(name)
        checksum.update(np.where(np.isnan(x), np.nan, x).astype("<f8").tobytes())
    return checksum.hexdigest()


def _grouped_by_columns(result: Screening) -> bool:
    names = {*result.data.columns, *result.data.index.names}
    return names.issuperset(result.groups.by)


def _reading(result: Screening, path: Path, source: dict[str, Any]) -> dict[str, Any] | None:
    """The fewest options with which the command reads what was screened, or None."""
    source = source | source.get("call", {})
    used: dict[str, Any] = {
        name: source[name] for name in _READING if source.get(name) not in (None, [], ())
    }
    if result.plan.na:
        used["na"] = list(dict.fromkeys([*used.get("na", ()), *result.plan.na]))
    chosen: dict[str, Any] = {name: used[name] for name in ("sheet", "skip", "na") if name in used}
    attempts = [chosen] if used == chosen else [chosen, used]
    for options in attempts:
        try:
            with warnings.catch_warnings(action="ignore"):
                table = read_table(path, text=list(map(str, result.groups.by)), **options)
            if _is_same(result, table):
                return options
        except (OddpointError, KeyError):
            continue
    return None


def _is_same(result: Screening, table: pd.DataFrame) -> bool:
    data, na = result.data, [code for code in result.plan.na if "=" in code]
    if not (_grouped_by_columns(result) and table.index.equals(data.index)):
        return False
    if not all(
        np.array_equal(numbers_of(table, name, na), result.numbers(name), equal_nan=True)
        for name in result.columns
    ):
        return False
    if not result.groups.by:
        return True
    ours, theirs = result.groups, find_groups(table, list(result.groups.by), na)
    code_of = {key_text(key): code for code, key in enumerate(ours.keys)}
    recoded = np.array([*(code_of.get(key_text(key), -2) for key in theirs.keys), -1])
    return bool(np.array_equal(recoded[theirs.codes], np.asarray(ours.codes)))


def _arguments(result: Screening) -> dict[str, Any]:
    """The arguments of ``screen``, with every default spelt out, since defaults may change."""
    arguments: dict[str, Any] = {"columns": result.columns, "by": list(result.groups.by)}
    if result.rule.columns(result.data, None) == result.columns:
        del arguments["columns"]
    options = result.options
    if result.origin is not Origin.OWN:
        options = {
            name: value for name, value in options.items() if result.rule.options()[name].decides
        }
    if result.origin is Origin.EARLIER:
        arguments = {
            "by": arguments["by"],
            "reference": _reference_name(result),
        }
    else:
        arguments |= {"method": result.method, "transform": dict(result.reference.transforms)}
    if result.origin is Origin.KNOWN:
        arguments |= {name: result.reference.fit[name][0].tolist() for name in ("center", "cov")}
    plan = result.plan
    arguments |= {"id": plan.id, "na": list(plan.na), "keep_codes": plan.keep_codes or None}
    return {n: value for n, value in (arguments | options).items() if value not in (None, [], {})}


def _call(arguments: dict[str, Any]) -> str:
    lines = [f"    {name}={_literal(value)}," for name, value in arguments.items()]
    return "\n".join(["import oddpoint as op", "", "result = op.screen(", "    data,", *lines, ")"])


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return repr(value.item() if isinstance(value, np.generic) else value)


def _command(name: str, reading: dict[str, Any], arguments: dict[str, Any]) -> str:
    parts = [["oddpoint", "screen", f"./{name}" if name.startswith("-") else name]]
    parts += [["--na", code] for code in reading.get("na", ())]
    for option, value in (reading | arguments).items():
        flag = option.replace("_", "-")
        if isinstance(value, bool):
            parts.append([f"--{flag}" if value else f"--no-{flag}"])
        elif option != "na":
            parts.append([f"--{flag}", _option_text(option, value)])
    # One line, since each shell continues a line in its own way.
    return " ".join(shell_word(word) for part in parts for word in part)


def _option_text(option: str, value: Any) -> str:
    if option == "cov":
        return ";".join(map(comma_list, value))
    if isinstance(value, dict):
        return comma_list(f"{name}={kind}" for name, kind in value.items())
    return comma_list(value) if isinstance(value, list) else {"\t": "tab"}.get(value, str(value))

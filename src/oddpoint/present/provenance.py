"""Where a screening came from, and how to repeat it. No folder of the user's is ever named."""

from __future__ import annotations

import hashlib
import platform
import warnings
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oddpoint import __version__
from oddpoint.errors import OddpointError
from oddpoint.files import read_table
from oddpoint.screening.arguments import is_grouped_by_columns, shared_arguments, step_arguments
from oddpoint.screening.condition import condition
from oddpoint.screening.result import Screening
from oddpoint.tables.columns import as_ranges
from oddpoint.tables.groups import Groups, find_groups, key_text
from oddpoint.tables.vectors import Numbers, Vector, as_factor, as_vector
from oddpoint.wording import comma_list, shell_word

_PACKAGES = ("numpy", "pandas", "scipy", "numba", "matplotlib")
_MOST_NAMES = 40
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
        instruction = "Run this in the folder that holds the input."
        code = _command(path.name, reading, _arguments(result))
    else:
        origin = "" if path is None else f", which {path.name} does not give as it now is"
        facts = {"Input": f"a table in memory{origin}"}
        instruction = "Run this in Python, with the same table as data."
        code = _call(_arguments(result))
        if not is_grouped_by_columns(result):
            instruction += " Each grouping must be a column of it."
    facts["SHA-256 of the values"] = _values_checksum(result)
    for step in _arguments(result):
        if "reference" in step:
            instruction += f" {step['reference']} stands for the saved reference."
    packages = ", ".join(f"{name} {metadata.version(name)}" for name in _PACKAGES)
    facts |= {
        "Versions": f"oddpoint {__version__}, Python {platform.python_version()}, {packages}",
        "Platform": f"{platform.system()} {platform.machine()}",
        "Written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    }
    return Provenance(facts, instruction, code)


def _values_checksum(result: Screening) -> str:
    """Column after column, as little-endian doubles with one pattern for a missing value.

    The other columns that a rule or a condition read follow, with text as its levels and codes.
    """
    checksum = hashlib.sha256()
    vectors: list[Vector] = [Numbers(result.numbers(name)) for name in result.columns]
    vectors += [as_vector(cells) for step in result.steps for cells in step.other_columns.values()]
    for vector in vectors:
        x = vector.values if isinstance(vector, Numbers) else vector.codes
        checksum.update("".join(map(ascii, getattr(vector, "levels", ()))).encode())
        checksum.update(np.where(np.isnan(x), np.nan, x).astype("<f8").tobytes())
    return checksum.hexdigest()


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
    labels = [str(name) for step in result.steps for name in step.groups.by]
    for options in attempts:
        try:
            with warnings.catch_warnings(action="ignore"):
                table = read_table(path, text=labels, **options)
            if all(_is_same(step, table) for step in result.steps):
                return options
        except (OddpointError, KeyError):
            continue
    return None


def _is_same(step: Screening, table: pd.DataFrame) -> bool:
    """Whether a step finds the same values, rows and groups in that table."""
    if not (is_grouped_by_columns(step) and table.index.equals(step.data.index)):
        return False
    plan = replace(step.plan, na=tuple(code for code in step.plan.na if "=" in code))
    sample = plan.sample(table, Groups())
    if not np.array_equal(sample.x, step.sample.x, equal_nan=True):
        return False
    for name, cells in sample.further.items():
        ours, theirs = (as_factor(as_vector(c)) for c in (step.sample.further[name], cells))
        if not np.array_equal(ours.with_levels(theirs.levels).codes, theirs.codes):
            return False
    if where := plan.where:
        again = condition(where.text, table, plan.na, where.arrived)
        if (again.holds != where.holds).any():
            return False
    if not (by := list(step.groups.by)):
        return True
    held, read = find_groups(step.data, plan.by, step.plan.na), find_groups(table, by, plan.na)
    code_of = {key_text(key): code for code, key in enumerate(held.keys)}
    recoded = np.array([*(code_of.get(key_text(key), -2) for key in read.keys), -1])
    return bool(np.array_equal(recoded[read.codes], np.asarray(held.codes)))


def _arguments(result: Screening) -> list[dict[str, Any]]:
    """The arguments of each step, with a saved reference under its file's name."""
    first, *later = steps = list(map(step_arguments, result.steps))
    present = list(result.data.columns)
    for step in steps:
        chosen = set(columns := step.get("columns", []))
        # Many columns go as ranges, unless that would change their order.
        if len(chosen) > _MOST_NAMES and columns == [name for name in present if name in chosen]:
            step["columns"] = list(as_ranges(columns, present))
        if "reference" in step:
            step["reference"] = Path(step["reference"].path or "reference.json").name
    return [first | shared_arguments(result), *later]


def _call(steps: list[dict[str, Any]]) -> str:
    calls = ("".join(f"    {n}={_literal(v)},\n" for n, v in step.items()) for step in steps)
    arguments = ").then(\n".join(calls)
    return f"import oddpoint as op\n\nresult = op.screen(\n    data,\n{arguments})"


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return repr(value.item() if isinstance(value, np.generic) else value)


def _command(name: str, reading: dict[str, Any], steps: list[dict[str, Any]]) -> str:
    parts = [["oddpoint", "screen", f"./{name}" if name.startswith("-") else name]]
    parts += [["--na", code] for code in reading.get("na", ())]
    later = (pair for step in steps[1:] for pair in (("then", True), *step.items()))
    for option, value in (*(reading | steps[0]).items(), *later):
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

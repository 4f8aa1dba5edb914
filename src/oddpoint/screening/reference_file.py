"""A reference as versioned JSON. Python's shortest decimal for a double reads back to the bit."""

from __future__ import annotations

import json
import os
from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oddpoint import __version__
from oddpoint.atomic import atomic_path, check_target
from oddpoint.errors import OddpointError
from oddpoint.rules import make_rule
from oddpoint.rules.base import Rule
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Fit
from oddpoint.tables.groups import Groups, key_text
from oddpoint.tables.transforms import choose_transforms

FORMAT = "oddpoint reference"
VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class Content:
    """What a reference holds."""

    rule: Rule
    columns: tuple[Hashable, ...]
    transforms: Mapping[Hashable, str]
    groups: Groups
    fit: Fit
    is_known: bool = False
    #: The file that it was loaded from, which no output of a screening may replace.
    path: str | None = None
    #: The files of the tables that it was fitted to or used on, which it may not replace.
    inputs: tuple[str, ...] = ()

    @property
    def estimator(self) -> str:
        """How the estimates were made, in words."""
        return "a known centre and covariance" if self.is_known else self.rule.estimator


def as_document(reference: Content) -> dict[str, Any]:
    """The content of a reference file."""
    reference.rule.for_new_rows()
    fit, numeric = reference.fit, reference.rule.shapes(len(reference.columns))
    return {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"oddpoint {__version__}",
        "method": reference.rule.name,
        "options": asdict(reference.rule),
        "estimator": reference.estimator,
        "known": reference.is_known,
        "columns": [_plain(name) for name in reference.columns],
        "transforms": [reference.transforms.get(name) for name in reference.columns],
        "by": [_plain(name) for name in reference.groups.by],
        "groups": [
            {
                "group": [_plain(value) for value in key],
                "n": None if reference.is_known else int(fit.n[g]),
                "problem": str(fit.problems.get(g, "")) or None,
                "estimates": {
                    name: json_numbers(value) if name in numeric else value
                    for name, value in fit.at(g).items()
                },
            }
            for g, key in enumerate(reference.groups.keys)
        ],
    }


def save(reference: Content, path: str | os.PathLike[str]) -> None:
    """See :meth:`Reference.save`."""
    text = json.dumps(as_document(reference), indent=1, ensure_ascii=False, allow_nan=False)
    target = check_target(path, reference.inputs)
    # A table that pandas or Dask read does not say where it came from.
    if target.suffix.lower() != ".json" and target.exists():
        with target.open("rb") as file:
            start = file.read(100)
        if start and FORMAT.encode() not in start:
            raise OddpointError(
                f"Writing {path} would replace a file that is not a reference. "
                "Choose a name that ends in .json."
            )
    with atomic_path(path) as temporary:
        temporary.write_text(text + "\n", encoding="utf-8", newline="\n")


def load(path: str | os.PathLike[str]) -> Content:
    """See :meth:`Reference.load`."""
    remedy = "Save the reference again with `--save-reference` or `result.reference.save`."
    try:
        document = json.loads(Path(path).read_bytes())
        if document["format"] != FORMAT:
            raise KeyError("format")
    except OSError as error:
        raise OddpointError(f"Cannot read the reference {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError):
        raise OddpointError(f"{path} is not an oddpoint reference. {remedy}") from None
    if document.get("version") != VERSION:
        raise OddpointError(
            f"{path} has format version {document.get('version')}, and this oddpoint reads "
            f"version {VERSION}; upgrade oddpoint."
        )
    try:
        return replace(_from_document(document), path=str(Path(path).resolve()))
    except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise OddpointError(f"The reference {path} is damaged: {cause}. {remedy}") from None


def _from_document(document: dict[str, Any]) -> Content:
    rule = make_rule(document["method"], document["options"])
    columns, by, entries = document["columns"], document["by"], document["groups"]
    transforms = {c: t for c, t in zip(columns, document["transforms"], strict=True) if t}
    shapes, found = rule.shapes(len(columns)), [dict(entry["estimates"]) for entry in entries]
    for estimates, (name, shape) in product(found, shapes.items()):
        value = estimates[name] = np.array(estimates[name], dtype=float)
        sizes = zip(shape, value.shape, strict=False)
        fits = value.ndim == len(shape) and all(wanted in (-1, size) for wanted, size in sizes)
        if -1 in shape and not value.size:
            del estimates[name]
        elif not fits:
            raise ValueError(f"{name!r} does not fit {len(columns)} columns")
    texts = {g: str(entry["problem"]) for g, entry in enumerate(entries) if entry["problem"]}
    problems = {
        g: Problem(text.partition("; ")[0], text.partition("; ")[2]) for g, text in texts.items()
    }
    fit = Fit.of_groups([entry["n"] or 0 for entry in entries], found, shapes, problems)
    rule.check_fit(fit, columns)
    values_by = [pd.Index([e["group"][j] for e in entries], dtype=object) for j in range(len(by))]
    groups = Groups(tuple(by), None, tuple(values_by))
    if len(groups) != len(entries):
        raise ValueError("`groups` does not fit `by`")
    transforms = choose_transforms(transforms, columns)
    return Content(rule, tuple(columns), transforms, groups, fit, bool(document["known"]))


def _plain(value: Any) -> Any:
    """A name or group value as JSON has it, or else as the text by which it is matched."""
    finite = isinstance(value, float) and np.isfinite(value)
    return value if finite or isinstance(value, str | int) else key_text([value])[0]


def json_numbers(value: Any) -> Any:
    """Nested lists, with the strings "nan", "inf" and "-inf" for what JSON cannot write."""
    cells = np.array(value, dtype=object)
    odd = ~np.isfinite(value)
    cells[odd] = np.asarray(value)[odd].astype(str)
    return cells.tolist()

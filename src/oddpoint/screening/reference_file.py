"""A reference as versioned JSON. Python's shortest decimal for a double reads back to the bit."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oddpoint import __version__
from oddpoint.atomic import atomic_path, check_target
from oddpoint.errors import OddpointError
from oddpoint.rules import make_rule
from oddpoint.rules.base import Fit, stacked
from oddpoint.screening.reference import Reference
from oddpoint.tables.groups import Groups, key_text
from oddpoint.tables.transforms import choose_transforms

FORMAT = "oddpoint reference"
VERSION = 1


def as_document(reference: Reference) -> dict[str, Any]:
    """The content of a reference file."""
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
                "n": group.n,
                "problem": group.problem,
                "estimates": {name: json_numbers(value) for name, value in group.estimates.items()},
            }
            for key, group in zip(reference.groups.keys, reference, strict=True)
        ],
    }


def save(reference: Reference, path: str | os.PathLike[str]) -> None:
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


def load(path: str | os.PathLike[str]) -> Reference:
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


def _from_document(document: dict[str, Any]) -> Reference:
    rule = make_rule(document["method"], document["options"])
    columns, by, entries = document["columns"], document["by"], document["groups"]
    transforms = {c: t for c, t in zip(columns, document["transforms"], strict=True) if t}
    estimates = {}
    for name, shape in rule.shapes(len(columns)).items():
        values = [np.array(entry["estimates"][name], dtype=float) for entry in entries]
        if -1 not in shape and any(value.shape != shape for value in values):
            raise ValueError(f"{name!r} does not fit {len(columns)} columns")
        estimates[name] = stacked([value.reshape(shape) for value in values], ragged=-1 in shape)
    fit = Fit(
        np.array([entry["n"] or 0 for entry in entries], dtype=np.int64),
        estimates,
        {g: str(entry["problem"]) for g, entry in enumerate(entries) if entry["problem"]},
    )
    rule.check_fit(fit, columns)
    values_by = [pd.Index([e["group"][j] for e in entries], dtype=object) for j in range(len(by))]
    groups = Groups(tuple(by), None, tuple(values_by))
    if len(groups) != len(entries):
        raise ValueError("`groups` does not fit `by`")
    transforms = choose_transforms(transforms, columns)
    return Reference(rule, tuple(columns), transforms, groups, fit, bool(document["known"]))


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

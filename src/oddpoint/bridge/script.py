"""Export a screening as an R script, with its data beside it."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import numpy as np

from oddpoint import __version__
from oddpoint.atomic import FilePath, atomic_path, check_target
from oddpoint.bridge.r_side import (
    RSide,
    column_names,
    is_picking,
    needed,
    r_inputs,
    r_side,
    rule_scripts,
)
from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.rules.r_code import Code, call, exact_number, literal
from oddpoint.screening.result import Screening

#: The first line of each file beside a script. Only such a file is ever replaced.
_MARK = "# Written by oddpoint for the R script beside this file.\n"
_LONGEST_INLINE_REFERENCES = 2000


def write_script(result: Screening, path: FilePath) -> Path:
    """Write a script for ``Rscript`` that repeats the screening and fails if its flags differ.

    The screened columns go into ``NAME.oddpoint.csv`` beside it, bit for bit, and a large saved
    reference into ``NAME.oddpoint.R``.

    Examples
    --------
    >>> import tempfile, oddpoint as op
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     script = write_script(op.screen(op.sample_data("seeded")), Path(folder, "check.R"))
    ...     sorted(file.name for file in script.parent.iterdir())
    ['check.R', 'check.oddpoint.csv']
    """
    if result.number > len(result.steps):
        raise OddpointError("This is one step of a sequence; export the whole sequence.")
    sides, inputs = list(map(r_side, result.steps)), result.input_files
    target = check_target(path, inputs)
    script = Path(path).expanduser()
    data = script.with_name(f"{script.stem}.oddpoint.csv")
    beside = {data: _data(result)}
    for k, side in enumerate(sides):
        if len(side.references) > _LONGEST_INLINE_REFERENCES:
            file = data.with_suffix(f".{k + 1}.R" if k else ".R")
            beside[file] = f"{side.references}\n"
            sides[k] = replace(side, references=call("source", _beside_script(file), local=True))
    for file in beside:
        _refuse_foreign(check_target(file, [*inputs, target]))
    texts = {script: _script(result, sides, data)}
    texts |= {file: _MARK + text for file, text in beside.items()}
    with ExitStack() as drafts:
        for file, text in texts.items():
            draft = drafts.enter_context(atomic_path(file, inputs=inputs))
            draft.write_text(text, encoding="ascii", errors="backslashreplace", newline="\n")
    return script


def _script(result: Screening, sides: list[RSide], data: Path) -> str:
    pairs, is_sequence = list(zip(result.steps, sides, strict=True)), len(sides) > 1
    lines = []
    for package in sorted({package for side in sides for package in side.call.packages}):
        missing = literal(f'Install a package first: install.packages("{package}")')
        lines.append(f'if (!requireNamespace("{package}", quietly = TRUE)) stop({missing})')
    stored = "all_steps" if is_sequence else "stored"
    lines.append(f"{stored} <- {call('read_stored', _beside_script(data))}")
    lines += [f"left <- rep(TRUE, nrow({stored}))"] * is_picking(result)
    if is_sequence:
        lines.append("flagged <- !left")
        for step, side in pairs:
            lines += [
                f"\n# Step {step.number}",
                f"stored <- of_step(all_steps, {step.number})",
                *_step(step, side),
                f'cat("\\nStep {step.number}: ")',
                "report(found$rows, stored, columns, among = left)",
                "left <- not_flagged(left, found$rows$flagged)",
                "flagged <- flagged | found$rows$flagged",
            ]
        lines.append("\nreport_all(flagged, left)")
    else:
        lines += [*_step(result, sides[0]), "report(found$rows, stored, columns)"]
    main = "\n".join(filter(None, lines))
    given = dict.fromkeys(fact for side in sides for fact in side.call.given)
    about = [
        f"An outlier screening by oddpoint {__version__}, repeated with R's own functions. Run it "
        "with Rscript from any folder, keeping its data file beside it. It prints the flagged "
        "rows, and fails if they are not oddpoint's. The screening itself is at the end.",
        *(f"Step {step.number}. " * is_sequence + _described(step) for step in result.steps),
        f"Taken from oddpoint as given: {'; '.join(given) or 'nothing but the data'}.",
    ]
    head = "\n#\n".join(
        textwrap.fill(text, 100, initial_indent="# ", subsequent_indent="# ") for text in about
    )
    scripts = [name for step in result.steps for name in rule_scripts(step.rule)]
    return (
        f"{head}\n\n{needed(main, [*scripts, 'steps', 'script'])}\n# The screening ----\n\n{main}\n"
    )


def _step(step: Screening, side: RSide) -> list[str]:
    return [
        f"columns <- {literal(column_names(step))}",
        'x <- matrix_of(stored, "x_")',
        *['w <- matrix_of(stored, "w_")'] * (step.where is not None),
        "group <- stored$group",
        side.references,
        side.code,
    ]


def _described(step: Screening) -> str:
    estimator = step.reference.estimator
    return (
        (f"Only the rows where {step.where} are screened. " if step.where else "")
        + f"A row is flagged if {step.rule.flags_if(step.sample.p, step.origin)}."
        + (estimator and f" The reference is {estimator}.")
    )


def _beside_script(file: Path) -> Code:
    """The name goes as bytes, which reach the file system unchanged in any locale."""
    name = quote(os.fsencode(file.name), safe=" ").replace("%", "\\x")
    return call("beside_script", Code(f'"{name}"'))


def _data(result: Screening) -> str:
    columns = [["row", *_encoded(result.labels)]]
    for step in result.steps:
        prefix = f"step{step.number}_" * (len(result.steps) > 1)
        columns += [[prefix + name, *cells] for name, cells in _stored(step)]
    return "".join(f"{','.join(row)}\n" for row in zip(*columns, strict=True))


def _stored(step: Screening) -> list[tuple[str, list[str]]]:
    """A step's columns. The prefixes x_ and w_ keep the user's names apart from the others."""
    inputs, done = r_inputs(step), step.assessment
    labels = [*_encoded(step.groups.labels if step.groups.by else [""]), ""]
    codes = step.sample.group_of(np.arange(len(step.sample)))
    names = {"x": column_names(step)} | (
        {"w": list(step.plan.where.columns)} if step.plan.where else {}
    )
    return [
        ("group_label", [labels[code] for code in codes.tolist()]),
        ("group", _numbers(inputs["group"])),
        *(
            (f"{matrix}_{name}", _numbers(values))
            for matrix in names
            for name, values in zip(_encoded(names[matrix]), inputs[matrix].T, strict=True)
        ),
        ("oddpoint_score", _numbers(done.score)),
        (
            "oddpoint_flagged",
            np.where(done.assessed, np.where(done.flagged, "TRUE", "FALSE"), "").tolist(),
        ),
    ]


def _encoded(labels: Iterable[object]) -> list[str]:
    """Percent-encoded, with no first character that would start a spreadsheet's formula."""
    texts = (quote(str(label).replace("\0", "\ufffd"), " ", errors="replace") for label in labels)
    return [f"%2D{text[1:]}" if text.startswith("-") else text for text in texts]


def _numbers(values: Floats) -> list[str]:
    return [exact_number(value) if value == value else "" for value in values.tolist()]


def _refuse_foreign(file: Path) -> None:
    if not file.exists():
        return
    with file.open(encoding="ascii", errors="replace") as text:
        if text.read(len(_MARK)) != _MARK:
            raise OddpointError(
                f"The script's data would replace {file}, which oddpoint did not write. "
                "Give the script another name."
            )

"""Export a screening as an R script, with its data beside it."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import numpy as np

from oddpoint import __version__
from oddpoint.atomic import FilePath, atomic_path, check_target
from oddpoint.bridge.r_side import RSide, column_names, needed, r_inputs, r_side, rule_scripts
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
    side, inputs = r_side(result), result.input_files
    target = check_target(path, inputs)
    script = Path(path).expanduser()
    data = script.with_name(f"{script.stem}.oddpoint.csv")
    beside = {data: _data(result)}
    references = side.references
    if len(references) > _LONGEST_INLINE_REFERENCES:
        file = data.with_suffix(".R")
        beside[file] = f"{references}\n"
        references = call("source", _beside_script(file), local=True)
    for file in beside:
        _refuse_foreign(check_target(file, [*inputs, target]))
    texts = {script: _script(result, side, data, references)}
    texts |= {file: _MARK + text for file, text in beside.items()}
    with ExitStack() as drafts:
        for file, text in texts.items():
            draft = drafts.enter_context(atomic_path(file, inputs=inputs))
            draft.write_text(text, encoding="ascii", errors="backslashreplace", newline="\n")
    return script


def _script(result: Screening, side: RSide, data: Path, references: str) -> str:
    p, estimator = result.sample.p, result.reference.estimator
    steps = [
        f"columns <- {literal(column_names(result))}",
        f"stored <- {call('read_stored', _beside_script(data), Code('length(columns)'))}",
        "x <- unname(data.matrix(stored[3 + seq_along(columns)]))",
        "group <- stored$group",
        references,
        side.code,
        "report(found$rows, stored, columns)",
    ]
    for package in sorted(side.call.packages):
        missing = literal(f'Install a package first: install.packages("{package}")')
        steps.insert(0, f'if (!requireNamespace("{package}", quietly = TRUE)) stop({missing})')
    main = "\n".join(filter(None, steps))
    about = [
        f"An outlier screening by oddpoint {__version__}, repeated with R's own functions. Run it "
        "with Rscript from any folder, keeping its data file beside it. It prints the flagged "
        "rows, and fails if they are not oddpoint's. The screening itself is at the end.",
        f"A row is flagged if {result.rule.flags_if(p, result.origin)}."
        + (estimator and f" The reference is {estimator}."),
        f"Taken from oddpoint as given: {'; '.join(side.call.given) or 'nothing but the data'}.",
    ]
    head = "\n#\n".join(
        textwrap.fill(text, 100, initial_indent="# ", subsequent_indent="# ") for text in about
    )
    functions = needed(main, [*rule_scripts(result.rule), "script"])
    return f"{head}\n\n{functions}\n# The screening ----\n\n{main}\n"


def _beside_script(file: Path) -> Code:
    """The name goes as bytes, which reach the file system unchanged in any locale."""
    name = quote(os.fsencode(file.name), safe=" ").replace("%", "\\x")
    return call("beside_script", Code(f'"{name}"'))


def _data(result: Screening) -> str:
    inputs, done = r_inputs(result), result.assessment
    labels = [*_encoded(result.groups.labels if result.groups.by else [""]), ""]
    codes = result.sample.group_of(np.arange(len(result.sample)))
    columns = [
        _encoded(result.labels),
        [labels[code] for code in codes.tolist()],
        *map(_numbers, [inputs["group"], *inputs["x"].T, done.score]),
        np.where(done.assessed, np.where(done.flagged, "TRUE", "FALSE"), "").tolist(),
    ]
    # The prefix keeps the user's names apart from the others.
    names = [f"x_{name}" for name in _encoded(column_names(result))]
    header = ["row", "group_label", "group", *names, "oddpoint_score", "oddpoint_flagged"]
    return "".join(f"{','.join(row)}\n" for row in [header, *zip(*columns, strict=True)])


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

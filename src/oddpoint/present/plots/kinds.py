"""Choose the plot that suits a screening, and save it."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from oddpoint.atomic import atomic_path
from oddpoint.errors import OddpointError
from oddpoint.present.plots.boxes import boxplot
from oddpoint.present.plots.canvas import Drawn, check_result
from oddpoint.present.plots.diagnostics import distances, qq, scores
from oddpoint.present.plots.scatter import joint, pairs
from oddpoint.present.plots.shares import contributions
from oddpoint.present.plots.single import dotplot, histogram
from oddpoint.rules.tukey import BoxRule
from oddpoint.screening.result import Screening
from oddpoint.tables.frames import as_list, folded
from oddpoint.wording import listed, quoted

_KINDS: dict[str, Callable[..., Drawn]] = {
    draw.__name__: draw
    for draw in (boxplot, joint, pairs, dotplot, histogram, scores, qq, distances, contributions)
}
#: Each format's metadata that would make two files of one plot differ.
_FORMATS: dict[str, dict[str, None]] = {
    "png": {},
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
}


def plot(result: Screening, kind: str | None = None, **options: Any) -> Drawn:
    """The plot that ``kind`` names, or the one that suits the method and the columns.

    That is :func:`boxplot` for the boxplot rules, :func:`histogram` for other rules on single
    columns, and for joint rules :func:`joint` with two columns and :func:`pairs` with more.

    Examples
    --------
    >>> import oddpoint as op
    >>> op.screen(op.sample_data("seeded")).plot().get_suptitle()
    '1 of 121 rows flagged (mahalanobis)'
    """
    check_result(result)
    name = _suited(result, options.get("columns")) if kind is None else folded(kind)
    if name not in _KINDS:
        raise OddpointError(f"`kind` is {kind!r}; use one of {quoted(_KINDS, len(_KINDS))}.")
    taken = list(inspect.signature(_KINDS[name]).parameters)[1:]
    for option in options:
        if option not in taken:
            raise OddpointError(
                f"`{option}` does not apply to the plot {name!r}, which takes "
                f"{listed(f'`{other}`' for other in taken)}."
            )
    return _KINDS[name](result, **options)


def save_plot(
    result: Screening, path: str | os.PathLike[str], kind: str | None = None, **options: Any
) -> Path:
    """Write :func:`plot` as PNG, PDF or SVG: whole or not at all, and never over the input file.

    Examples
    --------
    >>> import tempfile
    >>> import oddpoint as op
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     op.plots.save_plot(op.screen(op.sample_data("seeded")), f"{folder}/joint.pdf").name
    'joint.pdf'
    """
    check_result(result)
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in _FORMATS:
        raise OddpointError(f"Cannot write a plot to {path}; end the name in .png, .pdf or .svg.")
    with atomic_path(path, inputs=result.input_files) as draft:
        figure = Figure()
        plot(result, kind, fig=figure, **options)
        figure.savefig(draft, format=extension, dpi=300, metadata=_FORMATS[extension])
    return Path(path)


def _suited(result: Screening, columns: Any) -> str:
    if isinstance(result.rule, BoxRule):
        return "boxplot"
    count = result.sample.p if columns is None else len(as_list(columns))
    if not result.rule.is_joint or count < 2:
        return "histogram"
    return "joint" if count == 2 else "pairs"

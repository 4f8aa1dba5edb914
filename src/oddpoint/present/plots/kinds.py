"""Choose the plot that suits a screening, and save it."""

from __future__ import annotations

import importlib
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from oddpoint.errors import OddpointError
from oddpoint.present.plots.boxes import boxplot
from oddpoint.present.plots.canvas import Drawn, check_result
from oddpoint.present.plots.diagnostics import distances, qq, scores
from oddpoint.present.plots.saving import saved_figure
from oddpoint.present.plots.scatter import joint, pairs
from oddpoint.present.plots.shares import contributions
from oddpoint.present.plots.single import dotplot, histogram
from oddpoint.present.plots.steps import chosen_step, plot_steps
from oddpoint.screening.result import Screening
from oddpoint.tables.frames import as_list, folded
from oddpoint.wording import listed, quoted

_KINDS: dict[str, Callable[..., Drawn]] = {
    draw.__name__: draw
    for draw in (boxplot, joint, pairs, dotplot, histogram, scores, qq, distances, contributions)
}


def plot(result: Screening, kind: str | Callable[..., Any] | None = None, **options: Any) -> Drawn:
    """The plot that ``kind`` names, or the one that suits the method and the columns.

    A method may have plots of its own. Otherwise that is :func:`boxplot` for the boxplot rules,
    :func:`histogram` for other rules on single columns, and for joint rules :func:`joint` with two
    columns and :func:`pairs` with more. A sequence shows every step, or the one ``step``.

    Examples
    --------
    >>> import oddpoint as op
    >>> op.screen(op.sample_data("seeded")).plot().get_suptitle()
    '1 of 121 rows flagged (mahalanobis)'
    """
    check_result(result)
    if (step := options.pop("step", None)) is not None:
        result = chosen_step(result, step)
    elif len(result.steps) > 1:
        return plot_steps(result, kind, plot, **options)
    columns = options.get("columns")
    if kind is None:
        kind = result.rule.main_plot(result.sample.p if columns is None else len(as_list(columns)))
    draw = kind if callable(kind) else _named(result, kind)
    name, taken = draw.__name__, list(inspect.signature(draw).parameters)[1:]
    for option in options:
        if option not in taken:
            raise OddpointError(
                f"`{option}` does not apply to the plot {name!r}, which takes "
                f"{listed(f'`{other}`' for other in taken)}."
            )
    return cast("Drawn", draw(result, **options))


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
    with saved_figure(path, result.input_files) as figure:
        plot(result, kind, fig=figure, **options)
    return Path(path)


def _named(result: Screening, kind: str) -> Callable[..., Any]:
    """A plot for all rules, or one of this rule's own."""
    kinds: dict[str, Any] = dict(_KINDS)
    for view in result.rule.views(result.sample.p):
        kinds.setdefault(getattr(view.kind, "__name__", str(view.kind)), view.kind)
    if (draw := kinds.get(folded(kind))) is None:
        raise OddpointError(f"`kind` is {kind!r}; use one of {quoted(kinds, len(kinds))}.")
    if isinstance(draw, str):
        draw = getattr(importlib.import_module(f"{__package__}.{draw}"), draw)
    return cast("Callable[..., Any]", draw)

"""Plots of one column at a time, in a panel for each column and group."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.present.plots.canvas import AnyFigure, Canvas, Drawn
from oddpoint.present.plots.cells import in_range, limits
from oddpoint.present.plots.marks import lane, on_scale, span, verdicts
from oddpoint.present.plots.selection import choose_columns, choose_groups, name_axis
from oddpoint.present.plots.style import GREY, LIMIT, PALE_BLUE, WIDTH, literal
from oddpoint.screening.result import Screening

_MOST_PANELS, _MOST_BINS, _MOST_NAMED_ROWS = 30, 60, 25


def dotplot(
    result: Screening,
    *,
    columns: Any = None,
    group: Any = None,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """Cleveland's dot plot, as R's ``dotchart``: each value, with the first row at the bottom.

    See ``docs/plots.md`` for the options.

    Examples
    --------
    >>> import oddpoint as op
    >>> figure = op.plots.dotplot(op.screen(op.sample_data("seeded")))
    >>> [panel.get_xlabel() for panel in figure.axes]
    ['x', 'y']
    """
    canvas = Canvas(result, ax, fig, labels)
    for panel, column, rows, x in _panels(canvas, columns, group, "order of the rows", 0.75):
        y = np.arange(1.0, len(rows) + 1)
        span(panel.yaxis, y)
        if len(rows) <= _MOST_NAMED_ROWS and panel.bbox.height / panel.figure.dpi > len(rows) / 8:
            panel.set_yticks(y, [literal(label, 20) for label in result.labels[rows]])
            panel.grid(axis="y", ls=":", lw=0.5)
        here = result.rule.flagged_in(result, column)[rows]
        verdicts(canvas, panel, rows, x, y, here=here, urgency=_off_centre(x))
    return canvas.finish()


def histogram(
    result: Screening,
    *,
    columns: Any = None,
    group: Any = None,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """Each column's histogram with the rule's limits, and the flagged values marked below it.

    See ``docs/plots.md`` for the options.

    Examples
    --------
    >>> import oddpoint as op
    >>> result = op.screen(op.sample_data("penguins"), "body_mass_g", transform="log")
    >>> op.plots.histogram(result).axes[0].get_xlabel()
    'log(body_mass_g)'
    """
    canvas = Canvas(result, ax, fig, labels)
    for panel, column, rows, x in _panels(canvas, columns, group, "rows", 0.6):
        finite, tallest = x[on_scale(x)], 1
        if len(finite):
            counts, edges = np.histogram(finite, _edges(finite, np.ptp(panel.get_xbound())))
            panel.bar(
                edges[:-1], counts, np.diff(edges), align="edge", fc=PALE_BLUE, ec=GREY, lw=0.5
            )
            tallest = counts.max()
            span(panel.xaxis, edges, panel.get_xbound(), margin=0)
        panel.set_ylim(-0.18 * tallest, 1.05 * tallest)
        ticks = np.asarray(
            MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]).tick_values(0, tallest)
        )
        panel.set_yticks(ticks[(ticks >= 0) & (ticks <= 1.05 * tallest)])
        here = result.rule.flagged_in(result, column)[rows]
        lane(canvas, panel, rows, x, np.full(len(x), -0.09 * tallest), here, _off_centre(x))
        if canvas.ties and canvas.ties[-1].ax is panel:
            panel.set_ylim(bottom=-0.3 * tallest)
    return canvas.finish()


def _edges(x: Floats, extent: float) -> Floats:
    """Freedman and Diaconis's bins, at round numbers so that rounded data fill them evenly."""
    low, q1, q3, high = np.quantile(x, [0, 0.25, 0.75, 1])
    width = max(2 * (q3 - q1) / len(x) ** (1 / 3), extent / _MOST_BINS)
    if high - low < extent / _MOST_BINS:
        return np.array([low - extent / _MOST_BINS, high + extent / _MOST_BINS])
    if width < 2 and (x == np.round(x)).all():
        return np.arange(low - 0.5, high + 1)
    bins = int(np.clip(2 * (high - low) / width, 10, _MOST_BINS))
    edges = np.array(MaxNLocator(bins, steps=[1, 2, 5, 10]).tick_values(low, high))
    edges[[0, -1]] = min(edges[0], low), max(edges[-1], high)
    return edges


def _panels(
    canvas: Canvas, columns: Any, group: Any, ylabel: str, shape: float
) -> Iterator[tuple[Axes, int, Ints, Floats]]:
    """Each panel with its limits drawn, and its column, rows and values."""
    result = canvas.result
    groups = choose_groups(canvas, group)
    chosen = choose_columns(canvas, columns, groups, max(1, _MOST_PANELS // len(groups)))
    cells = [(j, g) for j in chosen for g in groups]
    if len(chosen) > 1 and 1 < len(groups) <= 4:
        across = len(groups)
    else:
        across = 2 if len(cells) == 4 else min(len(cells), 3 if len(cells) <= 12 else 4)
    width = WIDTH if across > 1 else 5.2
    panels = canvas.grid(list(range(len(cells))), across, shape * width / across + 0.3, width)
    for ax, (column, g) in zip(panels, cells, strict=True):
        rows, ends = result.sample.members(g), limits(result, g, column)
        x = result.sample.columns[column][rows]
        span(ax.xaxis, x, in_range(result, ends), margin=0.08)
        ends = ends[np.clip(ends, *ax.get_xbound()) == ends]
        for end in ends:
            ax.axvline(end, label="limit", **LIMIT)
        if len(ends) and result.rule.is_joint and result.sample.p > 1:
            canvas.note("A value beyond a limit flags its row; rows within may be flagged jointly.")
        name_axis(result, ax.xaxis, column)
        ax.set_ylabel(ylabel if canvas.starts_row(ax) else "")
        canvas.name_panel(ax, g)
        yield ax, column, rows, x


def _off_centre(x: Floats) -> Floats:
    finite = x[on_scale(x)]
    return np.asarray(np.abs(x - (np.median(finite) if len(finite) else 0)))

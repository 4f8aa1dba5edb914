"""Panels that give each sample a line of its own, with its name where there is room."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.present.plots.canvas import Canvas
from oddpoint.present.plots.marks import mark, name_rows
from oddpoint.present.plots.selection import choose_groups
from oddpoint.present.plots.style import PALE_GREY, SMALL, TINY, VERMILION, WIDTH, literal

#: Up to so many samples in a panel are all named, at so many inches a line.
_MOST_NAMED, _LINE = 60, 0.135
_MOST_PANELS = 6


def roster_panels(canvas: Canvas, group: Any) -> list[tuple[Axes, int, Ints]]:
    """A panel for each chosen group, with that group's assessed rows."""
    result, groups = canvas.result, choose_groups(canvas, group, _MOST_PANELS)
    members = [
        rows[result.assessment.assessed[rows]] for rows in map(result.sample.members, groups)
    ]
    longest = max((len(rows) for rows in members if len(rows) <= _MOST_NAMED), default=0)
    height = max(0.6 + _LINE * longest, 4.5 if max(map(len, members)) > _MOST_NAMED else 2.2)
    panels = canvas.grid(list(range(len(groups))), min(len(groups), 2), height, WIDTH)
    for panel, g, rows in zip(panels, groups, members, strict=True):
        canvas.name_panel(panel, g)
        panel.spines["left"].set_visible(False)
        panel.set_yticks([])
        if not len(rows):
            panel.set_axis_off()
    note_unassessed(canvas, groups)
    return [each for each in zip(panels, groups, members, strict=True) if len(each[2])]


def note_unassessed(canvas: Canvas, groups: list[int]) -> None:
    """Name the rows of those groups that have no place in the plot."""
    result = canvas.result
    rows = np.flatnonzero(~result.assessment.assessed)
    rows = rows[np.isin(result.sample.group_of(rows), [-1, *groups])]
    if len(rows):
        names = ", ".join(literal(label, 30) for label in result.labels[rows[:4]])
        canvas.note(f"Not assessed: {names}{f' and {len(rows) - 4:,} more' * (len(rows) > 4)}.")


def draw_roster(canvas: Canvas, ax: Axes, rows: Ints, x: Floats) -> None:
    """Mark ``rows`` from the top down at ``x``, in a panel whose x axis is set."""
    done, y = canvas.result.assessment, np.arange(len(rows), dtype=float)
    flagged, margin = done.flagged[rows], max(0.7, 0.03 * len(rows))
    ax.set_ylim(len(rows) - 1 + margin, -margin)
    mark(canvas, ax, "not flagged", rows[~flagged], x[~flagged], y[~flagged])
    mark(canvas, ax, "flagged", rows[flagged], x[flagged], y[flagged])
    if len(rows) > _MOST_NAMED:
        name_rows(canvas, ax, rows[flagged], x[flagged], y[flagged], done.score[rows[flagged]])
        ax.set_ylabel(f"{len(rows):,} samples")
        return
    is_wide = ax.bbox.width / ax.figure.dpi > 4
    names = [literal(label, 44 if is_wide else 24) for label in canvas.result.labels[rows]]
    ax.set_yticks(y, names, size=SMALL if len(rows) <= _MOST_NAMED / 2 else TINY)
    ax.tick_params(axis="y", length=0)
    for name, is_flagged in zip(ax.get_yticklabels(), flagged, strict=True):
        if is_flagged:
            name.set(color=VERMILION, weight="bold")
    ax.hlines(y, ax.get_xbound()[0], x, colors=PALE_GREY, linestyles=":", lw=0.6, zorder=0.5)

"""Panels that give each sample a line of its own, with its name where there is room."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.present.plots.canvas import Canvas
from oddpoint.present.plots.marks import mark
from oddpoint.present.plots.selection import choose_groups
from oddpoint.present.plots.style import PALE_GREY, SMALL, TINY, VERMILION, WIDTH, literal

#: Up to so many samples in a panel are all named, at so many inches a line.
_MOST_NAMED, _LINE = 60, 0.135
#: A panel of more samples is as high as this many lines.
_CROWD_LINES = 36
_MOST_PANELS = 6


def roster_panels(canvas: Canvas, group: Any) -> list[tuple[Axes, int, Ints]]:
    """A panel for each chosen group, with that group's assessed rows."""
    result, groups = canvas.result, choose_groups(canvas, group, _MOST_PANELS)
    members = [
        rows[result.assessment.assessed[rows]] for rows in map(result.sample.members, groups)
    ]
    lines = max(len(rows) if len(rows) <= _MOST_NAMED else _CROWD_LINES for rows in members)
    height = 0.6 + _LINE * max(lines, 12)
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


def lines_of(canvas: Canvas, rows: Ints) -> Floats:
    """Each row's line from the top. In a crowd, the named rows get more room than the rest."""
    named = _named(canvas, rows)
    room = np.where(named, 1, (_CROWD_LINES - named.sum()) / max((~named).sum(), 1))
    return np.asarray(room.cumsum() - room / 2)


def draw_roster(canvas: Canvas, ax: Axes, rows: Ints, x: Floats, *, dots: bool = True) -> None:
    """Mark ``rows`` at ``x``, in a panel whose x axis is set. A crowd may do without ``dots``."""
    y, named = lines_of(canvas, rows), _named(canvas, rows)
    flagged = canvas.result.assessment.flagged[rows]
    ax.set_ylim(y[-1] + 0.8, y[0] - 0.8)
    if dots or len(rows) <= _MOST_NAMED:
        mark(canvas, ax, "not flagged", rows[~flagged], x[~flagged], y[~flagged])
    mark(canvas, ax, "flagged", rows[flagged], x[flagged], y[flagged])
    if len(rows) > _MOST_NAMED:
        which = "those with the highest scores" if (flagged & ~named).any() else "the flagged ones"
        canvas.note(f"Of more than {_MOST_NAMED} samples, only {which} are named.")
    is_wide = ax.bbox.width / ax.figure.dpi > 4
    names = [literal(label, 44 if is_wide else 20) for label in canvas.result.labels[rows[named]]]
    ax.set_yticks(y[named], names, size=SMALL if is_wide and len(names) <= 30 else TINY)
    ax.tick_params(axis="y", length=0)
    for name, is_flagged in zip(ax.get_yticklabels(), flagged[named], strict=True):
        if is_flagged:
            name.set(color=VERMILION, weight="bold")
    guide: dict[str, Any] = {"colors": PALE_GREY, "linestyles": ":", "lw": 0.6, "zorder": 0.5}
    ax.hlines(y[named], ax.get_xbound()[0], x[named], **guide)


def _named(canvas: Canvas, rows: Ints) -> Bools:
    if len(rows) <= _MOST_NAMED:
        return np.ones(len(rows), dtype=bool)
    worst = canvas.result.ranked()
    return np.isin(rows, worst[np.isin(worst, rows)][: min(canvas.labels, _CROWD_LINES // 2)])

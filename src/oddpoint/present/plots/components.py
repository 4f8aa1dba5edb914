"""The samples on their principal components."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.present.plots.canvas import AnyFigure, Canvas, Drawn
from oddpoint.present.plots.labels import Labels
from oddpoint.present.plots.marks import name_rows, span, verdicts
from oddpoint.present.plots.roster import draw_roster, note_unassessed, roster_panels
from oddpoint.present.plots.selection import choose_groups
from oddpoint.present.plots.style import BLUE, GREY, LIMIT, PALE_GREY, VERMILION, WIDTH, literal
from oddpoint.screening.result import Screening
from oddpoint.tables.frames import find_columns

_MOST_PANELS = 8
#: Up to so many samples in a lone panel are all named, if no name is longer than this.
_MOST_NAMED, _LONGEST_NAME = 20, 12
#: Okabe and Ito's other colours, each with a shape of its own.
_KINDS = list(zip([BLUE, "#E69F00", "#009E73", "#CC79A7", "#56B4E9", GREY] * 2, "os^vPX^vPXos"))  # noqa: B905


def components(
    result: Screening,
    *,
    color: Hashable = None,
    group: Any = None,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """The scores, two components to a panel, with the cutoff. ``color`` names a column of kinds."""
    canvas, done = Canvas(result, ax, fig, labels), result.assessment
    k = result.options["components"]
    scores = result.table[[f"PC{j + 1}" for j in range(k)]].to_numpy()
    if k == 1:
        if color is not None:
            raise OddpointError("`color` needs a scatter plot; screen with 2 or more `components`.")
        for panel, g, rows in roster_panels(canvas, group):
            reach = done.cutoff[g] * result.fit["sdev"][g, 0]
            span(panel.xaxis, scores[rows], -reach, reach)
            for side in (-1, 1):
                panel.axvline(side * reach, label="cutoff", **LIMIT)
            draw_roster(canvas, panel, rows, scores[rows, 0])
            panel.set_xlabel(_axis_name(result, g, 0))
        return canvas.finish()
    pairs = [[min(j, k - 2), min(j, k - 2) + 1] for j in range(0, k, 2)][:_MOST_PANELS]
    groups, kinds = choose_groups(canvas, group, _MOST_PANELS // len(pairs)), _kinds(result, color)
    views = [(g, pair) for g in groups for pair in pairs]
    height, width = (5, 6) if len(views) == 1 else (3, WIDTH)
    panels = canvas.grid(list(range(len(views))), min(len(views), 2), height, width)
    for panel, (g, pair) in zip(panels, views, strict=True):
        canvas.name_panel(panel, g)
        rows = result.sample.members(g)
        if not len(rows := rows[done.assessed[rows]]):
            panel.set_axis_off()
            continue
        x, y = scores[rows][:, pair].T
        outline = _outline(result) * done.cutoff[g] * result.fit["sdev"][g, pair][:, None]
        span(panel.xaxis, x, outline[0], margin=0.08)
        span(panel.yaxis, y, outline[1], margin=0.08)
        panel.plot(*outline, label="cutoff", **LIMIT)
        for line in (panel.axhline, panel.axvline):
            line(0, color=PALE_GREY, lw=0.5, zorder=0.5)
        names_all = labels is None and len(views) == 1 and len(rows) <= _MOST_NAMED
        names_all &= max(len(str(label)) for label in result.labels[rows]) <= _LONGEST_NAME
        far = np.hypot(*(scores[rows][:, pair] / result.fit["sdev"][g, pair]).T)
        if kinds is None:
            verdicts(canvas, panel, rows, x, y, urgency=np.where(names_all, np.nan, far))
        else:
            _by_kind(canvas, panel, rows, x, y, kinds)
            out = done.flagged[rows] & (not names_all)
            name_rows(canvas, panel, rows[out], x[out], y[out], far[out])
        if names_all:
            order = np.argsort(-far, kind="stable")
            names = [literal(label, _LONGEST_NAME) for label in result.labels[rows[order]]]
            Labels(panel, names, np.column_stack([x, y])[order])
        panel.set(xlabel=_axis_name(result, g, pair[0]), ylabel=_axis_name(result, g, pair[1]))
    if k > 2:
        canvas.note("A flagged sample inside the line is flagged for its other components.")
    note_unassessed(canvas, groups)
    return canvas.finish()


def _outline(result: Screening) -> Floats:
    """The boundary at a cutoff of 1, in standard deviations."""
    if result.options["threshold"]:
        return np.array([[-1.0, 1, 1, -1, -1], [-1, -1, 1, 1, -1]])
    turn = np.linspace(0, 2 * np.pi, 200)
    return np.array([np.cos(turn), np.sin(turn)])


def _axis_name(result: Screening, group: int, j: int) -> str:
    return f"PC{j + 1} ({100 * result.fit['explained'][group, j]:.3g}% of the variance)"


def _kinds(result: Screening, color: Hashable) -> tuple[Ints, list[str]] | None:
    """Each row's kind, and the kinds' names."""
    if color is None:
        return None
    (name,) = find_columns([color], list(result.data.columns), "`color`")
    codes, values = pd.factorize(result.data[name], use_na_sentinel=False)
    if len(values) > len(_KINDS):
        raise OddpointError(
            f"`color` is {color!r}, which has {len(values):,} values; name a column with at most "
            f"{len(_KINDS)}, such as a batch."
        )
    return codes, [f"{literal(name, 14)}: {literal(value, 20)}".lstrip("_") for value in values]


def _by_kind(
    canvas: Canvas, ax: Axes, rows: Ints, x: Floats, y: Floats, kinds: tuple[Ints, list[str]]
) -> None:
    """Every row in its kind's colour and shape, with a ring round the flagged ones."""
    size, flagged = 5.5 if len(rows) < 100 else 4, canvas.result.assessment.flagged[rows]
    for kind in np.unique(kinds[0][rows]).tolist():
        (colour, shape), own = _KINDS[kind], kinds[0][rows] == kind
        ax.plot(x[own], y[own], shape, c=colour, ms=size, mew=0, label=kinds[1][kind])
    if flagged.any():
        ring = {"mfc": "none", "mec": VERMILION, "mew": 1.2, "ms": size + 4}
        ax.plot(x[flagged], y[flagged], "o", label="flagged (ringed)", **ring)  # type: ignore[arg-type]
    canvas.missed[rows] = False

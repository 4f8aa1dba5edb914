"""Scatter plots of two columns, with the boundary that the rule draws in them."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.present.plots.boxes import draw_box
from oddpoint.present.plots.canvas import AnyFigure, Canvas, Drawn
from oddpoint.present.plots.cells import box_of, in_range, limits
from oddpoint.present.plots.marks import mark, on_scale, span, verdicts
from oddpoint.present.plots.selection import (
    choose_columns,
    choose_groups,
    choose_pairs,
    name_axis,
    worst_rows,
)
from oddpoint.present.plots.style import BLUE, LIMIT, MOST_VECTOR_MARKS, VERMILION, WIDTH
from oddpoint.rules.singular import correlation
from oddpoint.screening.result import Screening

_MATRIX_COLUMNS, _ROWS_OF_GROUPS, _PAIRS_PER_GROUP = 5, 6, 3
#: The thickness of a marginal boxplot, as a share of its scatter plot.
_MARGIN = 0.13
#: A column with this many rows to a value is taken for ratings or counts.
_ROWS_PER_RATING = 10


def joint(
    result: Screening,
    *,
    columns: Any = None,
    group: Any = None,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """Two columns against each other, with the cutoff ellipse and a boxplot in each margin.

    If more columns were screened, the ellipse is the shadow of the cutoff ellipsoid: a row outside
    it is flagged, and a row inside may be. An exact fit is a line, rules for single columns have
    straight limits, and LOF has no boundary. See ``docs/plots.md`` for the options.

    Examples
    --------
    >>> import oddpoint as op
    >>> figure = op.plots.joint(op.screen(op.sample_data("seeded")))
    >>> [label.get_text() for label in figure.axes[0].texts]
    ['121']
    """
    canvas = Canvas(result, ax, fig, labels)
    groups = choose_groups(canvas, group)
    chosen = choose_columns(canvas, columns, groups, 2)
    if len(chosen) != 2:
        raise OddpointError(
            f"The joint view takes two columns, not {len(chosen)}; use "
            f"{'`histogram` for one' if len(chosen) == 1 else '`pairs` for more'}."
        )
    for panel, g in zip(canvas.panels(len(groups), shape=1), groups, strict=True):
        _scatter(canvas, panel, g, *chosen)
        if not canvas.starts_row(panel):
            panel.set_ylabel("")
        if len(groups) == 1:
            _lead_to_margins(result, panel, g, chosen)
        _margin(canvas, panel, g, chosen[1], upright=True)
        canvas.name_panel(_margin(canvas, panel, g, chosen[0], upright=False), g)
    return canvas.finish()


def pairs(
    result: Screening,
    *,
    columns: Any = None,
    group: Any = None,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """The scatter plots of :func:`joint` for every pair of up to five columns.

    Of a wider table it shows the columns in which the flagged rows stand out most. With several
    groups, each gets a row of its three most telling pairs; name one ``group`` to see all pairs.
    See ``docs/plots.md`` for the options.

    Examples
    --------
    >>> import oddpoint as op
    >>> result = op.screen(op.sample_data("penguins").drop(columns="year"), by="species")
    >>> len(op.plots.pairs(result, group="Gentoo").axes)
    6
    """
    canvas = Canvas(result, ax, fig, labels)
    groups = choose_groups(canvas, group, _ROWS_OF_GROUPS)
    most = _MATRIX_COLUMNS if len(groups) == 1 else result.sample.p
    chosen = choose_columns(canvas, columns, groups, most)
    if len(chosen) < 2:
        raise OddpointError("A plot of pairs needs two columns or more; use `histogram` for one.")
    if len(chosen) == 2:
        for panel, g in zip(canvas.panels(len(groups)), groups, strict=True):
            _scatter(canvas, panel, g, *chosen)
            canvas.name_panel(panel, g)
    elif len(groups) == 1:
        _matrix(canvas, groups[0], chosen)
    else:
        if len(chosen) > _PAIRS_PER_GROUP:
            canvas.note(
                f"Shown: the {_PAIRS_PER_GROUP} pairs of {len(chosen):,} columns that best show "
                "each group's flags."
            )
        panels = iter(canvas.panels(_PAIRS_PER_GROUP * len(groups), shape=0.85))
        for g in groups:
            for i, pair in enumerate(sorted(choose_pairs(result, chosen, g, _PAIRS_PER_GROUP))):
                _scatter(canvas, panel := next(panels), g, *pair)
                if i == 0:
                    canvas.name_panel(panel, g)
    return canvas.finish()


def _matrix(canvas: Canvas, group: int, columns: list[int]) -> None:
    """The lower triangle. A column has the same range in each of its panels."""
    across = len(columns) - 1
    places = [(i, j) for i in range(across) for j in range(i + 1)]
    width = max(WIDTH, 1.4 * across)
    panels = canvas.grid([i * across + j for i, j in places], across, 0.88 * width / across, width)
    for panel, (i, j) in zip(panels, places, strict=True):
        _scatter(canvas, panel, group, columns[j], columns[i + 1])
        panel.label_outer()
    canvas.name_panel(panels[0], group)


def _scatter(canvas: Canvas, ax: Axes, group: int, *columns: int) -> None:
    result = canvas.result
    rows = result.sample.members(group)
    x, y = (result.sample.columns[j][rows] for j in columns)
    ends = [limits(result, group, j) for j in columns]
    span(ax.xaxis, x, in_range(result, ends[0]))
    span(ax.yaxis, y, in_range(result, ends[1]))
    name_axis(result, ax.xaxis, columns[0])
    name_axis(result, ax.yaxis, columns[1])
    if not result.rule.is_joint:
        for draw, values in zip((ax.axvline, ax.axhline), ends, strict=True):
            for value in values:
                draw(value, label="limit", **LIMIT)
    elif result.rule.shape != "ellipse":
        canvas.note(result.rule.shape_note or "This method has no boundary to draw.")
    elif (normal := result.rule.plane(result.fit, group)) is not None:
        _exact_line(canvas, ax, normal, result.fit["center"][group], list(columns))
    elif len(ends[0]) and len(ends[1]):
        _ellipse(canvas, ax, group, list(columns))
    here = (
        result.rule.flagged_in(result, columns[0])[rows]
        | result.rule.flagged_in(result, columns[1])[rows]
    )
    verdicts(canvas, ax, rows, x, y, here=here)


def _ellipse(canvas: Canvas, ax: Axes, group: int, columns: list[int]) -> None:
    result = canvas.result
    sd, cor = correlation(result.fit["cov"][group][np.ix_(columns, columns)])
    angle, lag = np.linspace(0, 2 * np.pi, 241), np.arccos(np.clip(cor[0, 1], -1, 1))
    unit = np.column_stack([np.cos(angle), np.cos(angle + lag)])
    reach = np.sqrt(result.assessment.cutoff[group]) * sd
    outline = result.fit["center"][group, columns] + reach * unit
    if (p := result.sample.p) > 2:
        canvas.note(
            f"An ellipse is the shadow of the cutoff in all {p:,} columns: a row outside it is "
            "flagged, and a row inside it may be flagged too."
        )
    ax.add_artist(Polygon(outline, fc=BLUE, alpha=0.07, lw=0))  # `fill` would measure every edge.
    ax.plot(*outline.T, label="cutoff" if p == 2 else "shadow of the cutoff", **LIMIT)


def _exact_line(
    canvas: Canvas, ax: Axes, normal: Floats, center: Floats, columns: list[int]
) -> None:
    if np.delete(normal, columns).any():
        canvas.note("Most rows lie on an exact plane, which is no line in some pairs of columns.")
        return
    (a, b), (x0, y0) = normal[columns], center[columns]
    x, y = np.array(ax.get_xbound()), np.array(ax.get_ybound())
    if abs(a) * np.ptp(x) > abs(b) * np.ptp(y):
        x = x0 - (y - y0) * b / a
    else:
        y = y0 - (x - x0) * a / b
    ax.plot(x, y, label="exact fit", **LIMIT)


def _lead_to_margins(result: Screening, ax: Axes, group: int, columns: list[int]) -> None:
    """Dotted lines from the worst row to its place in each boxplot."""
    for x, y in result.sample.take(worst_rows(result, [group])[:1])[:, columns]:
        if result.rule.is_joint and on_scale([x, y]).all():
            right, top = ax.get_xbound()[1], ax.get_ybound()[1]
            ax.plot([x, x, right], [top, y, y], color=VERMILION, ls=":", lw=1, zorder=1)


def _margin(canvas: Canvas, ax: Axes, group: int, column: int, *, upright: bool) -> Axes:
    """The column alone: its boxplot, with a tick for each flagged row on the inner side.

    A rating gets a tick only if all its rows are flagged, or else every rating would have one.
    """
    if upright:
        margin = ax.inset_axes((1, 0, _MARGIN, 1), sharey=ax, xlim=(-0.5, 0.3))
    else:
        margin = ax.inset_axes((0, 1, 1, _MARGIN), sharex=ax, ylim=(-0.5, 0.3))
    margin.set_axis_off()
    box, turn = box_of(canvas.result, group, column), slice(None, None, -1 if upright else 1)
    draw_box(margin, box, 0, upright=upright)
    place = (box.x[box.beyond], np.zeros(box.beyond.sum()))
    mark(canvas, margin, "beyond the box's fence", box.rows[box.beyond], *place[turn])
    flagged = box.x[
        canvas.result.rule.flagged_in(canvas.result, column)[box.rows] & on_scale(box.x)
    ]
    if len(box.x) >= _ROWS_PER_RATING * len(np.unique(box.x)):
        flagged = flagged[
            ~np.isin(
                flagged, box.x[~canvas.result.rule.flagged_in(canvas.result, column)[box.rows]]
            )
        ]
    margin.plot(
        *(flagged, np.full(len(flagged), -0.36))[turn],
        "_" if upright else "|",
        color=VERMILION,
        ms=7,
        mew=1.5,
        rasterized=len(flagged) > MOST_VECTOR_MARKS,
    )
    return margin

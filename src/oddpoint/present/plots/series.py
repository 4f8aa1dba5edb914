"""A series in the order of its times, with the band that its readings may move in."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.present.plots.canvas import AnyFigure, Canvas, Drawn
from oddpoint.present.plots.marks import mark, name_rows, on_scale, span
from oddpoint.present.plots.selection import choose_columns, choose_groups, name_axis
from oddpoint.present.plots.style import BLUE, GREY, MOST_VECTOR_MARKS, PALE_BLUE, literal
from oddpoint.rules.series import SeriesRule
from oddpoint.screening.result import Screening
from oddpoint.tables.times import combined
from oddpoint.wording import listed

_MOST_PANELS, _MOST_STACKED = 12, 6
#: A longer series is a line without a mark for each reading that passed.
_MOST_MARKED = 400


def series(
    result: Screening,
    *,
    columns: Any = None,
    group: Any = None,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """Each column's readings in order, in a panel for each group. The line breaks at gaps."""
    canvas = Canvas(result, ax, fig, labels)
    groups = choose_groups(canvas, group)
    chosen = choose_columns(canvas, columns, groups, max(1, _MOST_PANELS // len(groups)))
    cells = [(j, g) for g in groups for j in chosen]
    across = 1 if len(cells) <= _MOST_STACKED else 2
    panels = canvas.grid(list(range(len(cells))), across, 2.9 if len(cells) == 1 else 1.7)
    for panel, (column, g) in zip(panels, cells, strict=True):
        _panel(canvas, panel, column, g)
        name_axis(result, panel.yaxis, column)
        canvas.name_panel(panel, g)
    for panel in panels[-across:]:
        panel.set_xlabel(literal(listed(result.sample.further) or "order of the rows", 40))
    return canvas.finish()


def _panel(canvas: Canvas, ax: Axes, column: int, group: int) -> None:
    result, members = canvas.result, canvas.result.sample.members(group)
    rule = cast("SeriesRule", result.rule)
    line = rule.timeline(rule.timed(result.sample).part(members))
    rows, done = members[line.rows], result.assessment.by_column[column]
    if len(rows) < len(members):
        canvas.note("Rows without a time are not drawn.")
    t, x = _time_axis(result, ax, rows), result.sample.columns[column][rows]
    expected, lower, upper = (
        done.details()[name][rows] if name in done.details() else np.nan * x
        for name in ("expected", "lower", "upper")
    )
    # The band may leave the panel, so that a few wide windows do not flatten the readings.
    limits = np.concatenate([lower, upper])
    limits = limits[on_scale(limits)]
    span(ax.yaxis, x, np.quantile(limits, [0.05, 0.95]) if len(limits) else [])
    bottom, top = ax.get_ybound()
    breaks = np.flatnonzero(line.after_gap)
    times, *curves = (
        np.insert(values, breaks, np.nan)
        for values in (t, *(np.clip(y, bottom, top) for y in (lower, upper, expected, x)))
    )
    low, high, center, readings = curves
    dense: dict[str, Any] = {"rasterized": len(rows) > MOST_VECTOR_MARKS}
    is_long = len(rows) > _MOST_MARKED
    band: dict[str, Any] = {"color": PALE_BLUE, "lw": 0.6, "step": None if is_long else "mid"}
    ax.fill_between(times, low, high, label="within limits", **band, **dense)
    ax.plot(times, readings, c=GREY, lw=0.4 if is_long else 0.7, zorder=1.2, **dense)
    if rule.reach[1]:
        name = rule.expected_name
        ax.plot(times, center, c=BLUE, lw=0.6 if is_long else 1, zorder=1.3, label=name, **dense)
    here, assessed = done.flagged[rows], done.assessed[rows]
    kinds = {"not flagged": assessed & ~here & (not is_long), "not assessed": ~assessed}
    for name, kind in (kinds | {"flagged": here}).items():
        mark(canvas, ax, name, rows[kind], t[kind], x[kind])
    name_rows(canvas, ax, rows[here], t[here], x[here], np.abs(x - expected)[here])


def _time_axis(result: Screening, ax: Axes, rows: Ints) -> Floats:
    """The rows' places along the x axis: their times, or their places in the table from 1."""
    t: Floats = rows.astype(float) + 1
    if len(result.sample.further.columns):
        times = combined(result.sample.further).iloc[rows]
        if times.dtype.kind == "M":
            t = dates.date2num(times.dt.tz_localize(None).to_numpy())  # type: ignore[no-untyped-call]
            locator = dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        elif times.dtype.kind == "m":
            t = times.dt.total_seconds().to_numpy(float) / 3600
            ax.xaxis.set_major_formatter("{x:g} h")
        else:
            t = times.to_numpy(float)
    span(ax.xaxis, t, margin=0.02)
    return t

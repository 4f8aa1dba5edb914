"""Boxplots, drawn from the screening's own statistics."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from oddpoint.present.plots.canvas import AnyFigure, Canvas, Drawn
from oddpoint.present.plots.cells import Box, box_of, limits
from oddpoint.present.plots.marks import lane, mark, name_rows, on_scale, span
from oddpoint.present.plots.selection import choose_columns, choose_groups, name_axis
from oddpoint.present.plots.style import INK, LIMIT, PALE_BLUE
from oddpoint.present.plots.ties import count_marks
from oddpoint.r._boxplot import NOTCH
from oddpoint.rules.results import Origin
from oddpoint.screening.result import Screening

_MOST_GROUPS, _MOST_COLUMNS, _MOST_BOXES = 30, 30, 90
#: Boxes lie one unit apart. Flags that are not the boxplot's own run in a lane beside their box.
_HALF_BOX, _LANE = 0.2, -0.36


def boxplot(
    result: Screening,
    *,
    columns: Any = None,
    group: Any = None,
    notch: bool = False,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """A panel for each column with a box for each group, as R's ``boxplot`` and ``adjbox``.

    For ``"tukey"`` and ``"adjbox"`` the points are exactly the flagged values, mild or extreme.
    For other methods the boxes are Tukey's, and the flagged rows are marked beside them.
    ``notch`` shows R's interval for each median. See ``docs/plots.md`` for the other options.

    Examples
    --------
    >>> import oddpoint as op
    >>> result = op.screen(op.sample_data("penguins"), "flipper_length_mm", by="species")
    >>> op.plots.boxplot(result, notch=True).get_suptitle()
    '2 of 344 rows flagged, 2 not assessed (tukey)'
    """
    canvas = Canvas(result, ax, fig, labels)
    groups = choose_groups(canvas, group, _MOST_GROUPS)
    most = min(_MOST_COLUMNS, max(1, _MOST_BOXES // len(groups)))
    chosen = choose_columns(canvas, columns, groups, most)
    across = 1 if len(chosen) == 1 else 2 if len(chosen) <= 8 else 3
    height = 0.5 + len(groups) * (0.55 if len(groups) * len(chosen) <= 16 else 0.36)
    if len(groups) == 1:
        height += 0.4 if len(chosen) <= 2 else 0.15
    if result.rule.shape != "box":
        canvas.note(
            f"The boxes are Tukey's; the flags above them come from method {result.method!r}."
        )
    elif result.origin is not Origin.OWN:
        canvas.note("The boxes are the reference's; the whiskers and points are these rows'.")
    elif result.rule.shape_note:
        canvas.note(result.rule.shape_note)
    panels = canvas.grid(list(range(len(chosen))), across, height)
    for panel, column in zip(panels, chosen, strict=True):
        _panel(canvas, panel, groups, column, notch)
        named = result.groups.by and canvas.starts_row(panel)
        names = [canvas.group_name(g) if named else "" for g in groups]
        panel.set_yticks(range(len(groups)), names)
        panel.tick_params(axis="y", length=0)
        panel.spines["left"].set_visible(False)
    return canvas.finish()


def draw_box(ax: Axes, box: Box, at: float, *, notch: bool = False, upright: bool = False) -> None:
    """The box, its median and its whiskers, along the x axis unless ``upright``."""
    if not on_scale(box.stats).all():
        return
    low, q1, median, q3, high = box.stats
    reach, waist = (_notch(box), _HALF_BOX / 2) if notch else (0, _HALF_BOX)
    side = [
        (q1, _HALF_BOX),
        (median - reach, _HALF_BOX),
        (median, waist),
        (median + reach, _HALF_BOX),
        (q3, _HALF_BOX),
    ]

    def placed(points: list[tuple[float, float]]) -> Any:
        return (np.array(points) + np.array([0, at]))[:, :: -1 if upright else 1]

    outline = placed(side + [(value, -offset) for value, offset in side[::-1]])
    ax.update_datalim([*outline, *placed([(low, 0), (high, 0)])])  # `plot` would take far longer.
    ax.add_artist(Polygon(outline, fc=PALE_BLUE, ec=INK, lw=0.8, label="_box"))
    middle = placed([(median, -waist), (median, waist)])
    ax.add_artist(Line2D(*middle.T, color=INK, lw=1.6, solid_capstyle="butt"))
    for hinge, end in ((q1, low), (q3, high)):
        whisker = [(hinge, 0), (end, 0), (end, -_HALF_BOX / 2), (end, _HALF_BOX / 2)]
        ax.add_artist(Line2D(*placed(whisker).T, color=INK, lw=0.8, label="_whisker"))


def _notch(box: Box) -> float:
    return float(NOTCH * (box.stats[3] - box.stats[1]) / np.sqrt(box.count))


def _panel(canvas: Canvas, ax: Axes, groups: list[int], column: int, notch: bool) -> None:
    result = canvas.result
    is_box_rule = result.rule.shape == "box"
    boxes = [box_of(result, g, column) for g in groups]
    # A boxplot of the rows themselves implies its fences; any other limits must be drawn.
    implied = result.rule.is_joint or (is_box_rule and result.origin is Origin.OWN)
    fences = [np.empty(0) if implied else limits(result, g, column) for g in groups]
    drawable = [box for box in boxes if notch and on_scale(box.stats).all()]
    notches = [box.stats[2] + side * _notch(box) for box in drawable for side in (-1, 1)]
    span(ax.xaxis, notches, *fences, *(box.x for box in boxes), *(box.stats for box in boxes))
    name_axis(result, ax.xaxis, column)
    ax.set_ylim(len(groups) - 0.55, -0.75)
    for at, (box, ends) in enumerate(zip(boxes, fences, strict=True)):
        draw_box(ax, box, at, notch=notch)
        for end in ends:
            ax.plot([end, end], [at - 0.45, at + 0.3], label="limit", **LIMIT)
    rows, x, beyond, extreme = (
        np.concatenate([getattr(box, name) for box in boxes])
        for name in ("rows", "x", "beyond", "extreme")
    )
    sizes = [len(box.x) for box in boxes]
    y = np.repeat(np.arange(len(boxes), dtype=float), sizes)
    flagged = result.rule.flagged_in(result, column)[rows]
    if is_box_rule:
        kinds = {"flagged, mild": flagged & ~extreme, "flagged, extreme": flagged & extreme}
        kinds["not assessed"] = beyond & ~flagged
    else:
        kinds = {"beyond the box's fence": beyond & ~extreme, "far beyond it": extreme}
    for name, chosen in kinds.items():
        mark(canvas, ax, name, rows[chosen], x[chosen], y[chosen])
    if count_marks(ax, x[beyond & on_scale(x)], y[beyond & on_scale(x)]):
        canvas.note("\N{MULTIPLICATION SIGN} gives the number of rows that share a mark.")
    with np.errstate(all="ignore"):
        urgency = np.abs(x - np.repeat([box.stats[2] for box in boxes], sizes))
    if is_box_rule:
        name_rows(canvas, ax, rows[flagged], x[flagged], y[flagged], urgency[flagged])
    else:
        lane(canvas, ax, rows, x, y + _LANE, flagged, urgency)

"""Each sample's standardised connectivity."""

from __future__ import annotations

from typing import Any

from matplotlib.axes import Axes

from oddpoint.present.plots.canvas import AnyFigure, Canvas, Drawn
from oddpoint.present.plots.marks import span
from oddpoint.present.plots.roster import draw_roster, roster_panels
from oddpoint.present.plots.style import LIMIT, PALE_GREY
from oddpoint.screening.result import Screening


def connectivity(
    result: Screening,
    *,
    group: Any = None,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """Z.k against the cutoff, in the order of the table, where a run of low ones shows a batch."""
    canvas, done = Canvas(result, ax, fig, labels), result.assessment
    for panel, g, rows in roster_panels(canvas, group):
        span(panel.xaxis, -done.score[done.assessed], -done.cutoff[g], margin=0.08)
        panel.axvline(0, color=PALE_GREY, lw=0.8, zorder=1)
        panel.axvline(-done.cutoff[g], label="cutoff", **LIMIT)
        draw_roster(canvas, panel, rows, -done.score[rows])
        panel.set_xlabel("connectivity (Z.k)")
    return canvas.finish()

"""The steps of Rosner's test."""

from __future__ import annotations

from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from oddpoint.present.plots.canvas import AnyFigure, Canvas, Drawn
from oddpoint.present.plots.marks import span, verdicts
from oddpoint.present.plots.selection import choose_columns, choose_groups
from oddpoint.present.plots.style import LIMIT, literal
from oddpoint.rules.methods.rosner import Rosner
from oddpoint.screening.result import Screening

_MOST_PANELS = 12


def deviates(
    result: Screening,
    *,
    columns: Any = None,
    group: Any = None,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """The value that each step takes out, in standard deviations, against its critical value."""
    canvas, rule = Canvas(result, ax, fig, labels), cast("Rosner", result.rule)
    groups = choose_groups(canvas, group)
    chosen = choose_columns(canvas, columns, groups, max(1, _MOST_PANELS // len(groups)))
    cells = [(j, g) for j in chosen for g in groups]
    for panel, (column, g) in zip(canvas.panels(len(cells), shape=0.7), cells, strict=True):
        panel.set_xlim(0.5, rule.k + 0.5)
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        panel.set_xlabel(f"step in {literal(result.columns[column], 24)}")
        panel.set_ylabel("SDs from the mean" if canvas.starts_row(panel) else "")
        canvas.name_panel(panel, g)
        canvas.missed[result.sample.members(g)] = False
        if len(steps := rule.steps(result, g, column)):
            at, rows, found, critical = (
                steps[name].to_numpy() for name in ("step", "row", "statistic", "critical")
            )
            span(panel.yaxis, found, critical, margin=0.15)
            panel.hlines(critical, at - 0.5, at + 0.5, label="critical value", **LIMIT)
            here = result.assessment.by_column[column].flagged[rows]
            verdicts(canvas, panel, rows, at.astype(float), found, here=here, urgency=found)
    return canvas.finish()

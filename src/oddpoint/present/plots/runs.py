"""How many rows have each longest run of equal answers."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from oddpoint.present.plots.canvas import AnyFigure, Canvas, Drawn
from oddpoint.present.plots.selection import choose_groups
from oddpoint.present.plots.style import GREY, INK, LIMIT, PALE_BLUE, TINY, VERMILION, WIDTH
from oddpoint.screening.result import Screening

#: The most bars that have room for their counts in a lone panel.
_MOST_COUNTED = 40


def runs(
    result: Screening, *, group: Any = None, ax: Axes | None = None, fig: AnyFigure | None = None
) -> Drawn:
    """A bar for each length. The scale is a square root, so that a single row shows."""
    canvas = Canvas(result, ax, fig)
    groups, done = choose_groups(canvas, group), result.assessment
    cutoff = result.options["threshold"]
    longest = int(done.score[done.assessed].max(initial=cutoff + 1))
    lengths = np.arange(1, longest + 1)
    panels = canvas.panels(len(groups), shape=0.5 if len(groups) == 1 else 0.9, alone=WIDTH)
    for panel, g in zip(panels, groups, strict=True):
        rows = result.sample.members(g)
        counts = np.bincount(done.score[rows[done.assessed[rows]]].astype(int), None, longest + 1)[
            1:
        ]
        canvas.missed[rows] = False
        for name, chosen, fill, edge in (
            ("rows that pass", lengths <= cutoff, PALE_BLUE, GREY),
            ("flagged rows", lengths > cutoff, VERMILION, INK),
        ):
            if (shown := chosen & (counts > 0)).any():
                bars = panel.bar(
                    lengths[shown], counts[shown], fc=fill, ec=edge, lw=0.5, label=name
                )
                if longest * min(len(groups), 3) <= _MOST_COUNTED:
                    panel.bar_label(bars, fmt="{:,.0f}", size=TINY, padding=1)
        panel.axvline(cutoff + 0.5, label="cutoff", **LIMIT)
        panel.set_yscale("function", functions=(lambda y: np.sqrt(np.abs(y)), np.square))
        panel.set(xlim=(0.3, longest + 0.7), ylim=(0, 1.15 * max(counts.max(), 1)))
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
        panel.set_xlabel(result.rule.score_name)
        panel.set_ylabel("rows (square-root scale)" if canvas.starts_row(panel) else "")
        canvas.name_panel(panel, g)
    return canvas.finish()

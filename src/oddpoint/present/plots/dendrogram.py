"""The sample tree."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from oddpoint.numerics.neighbours.trees import leaf_order
from oddpoint.present.plots.canvas import AnyFigure, Canvas, Drawn
from oddpoint.present.plots.marks import span
from oddpoint.present.plots.roster import draw_roster, lines_of, roster_panels
from oddpoint.present.plots.style import INK, LIMIT, VERMILION
from oddpoint.screening.result import Screening

#: A leaf hangs this share of the heights' range below its merge, as in R's plot.
_HANG = 0.06
_LABELS = 15


def dendrogram(
    result: Screening,
    *,
    group: Any = None,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """The tree on its side, in R's order of leaves, with the cut and the flagged branches."""
    canvas = Canvas(result, ax, fig, _LABELS if labels is None else labels)
    for panel, g, rows in roster_panels(canvas, group):
        merge, heights, cut = (result.fit[name][g] for name in ("merge", "heights", "cut"))
        order, hang = leaf_order(merge), _HANG * (np.ptp(heights) or heights[0])
        # Each branch's height, its line, and whether all its rows are flagged.
        branches = {
            -row - 1: (np.nan, line, bool(result.assessment.flagged[rows[row]]))
            for row, line in zip(order.tolist(), lines_of(canvas, rows[order]), strict=True)
        }
        tips, paths, colours = np.empty(len(rows)), [], []
        for step, (height, pair) in enumerate(zip(heights, merge.tolist(), strict=True), start=1):
            middle = (branches[pair[0]][1] + branches[pair[1]][1]) / 2
            branches[step] = (height, middle, branches[pair[0]][2] and branches[pair[1]][2])
            for entry in pair:
                start, line, is_flagged = branches[entry]
                if entry < 0:
                    start = tips[-entry - 1] = max(height - hang, 0)
                paths.append([(start, line), (height, line), (height, middle)])
                colours.append(VERMILION if is_flagged else INK)
        width = 0.9 if len(rows) <= 100 else 0.5
        panel.add_collection(LineCollection(paths, colors=colours, linewidths=width, zorder=1.5))
        span(panel.xaxis, tips, heights, cut, margin=0.04)
        panel.axvline(cut, label="cut", **LIMIT)
        draw_roster(canvas, panel, rows[order], tips[order], dots=False)
        panel.set_xlabel(f"height ({result.options['linkage']} linkage)")
    return canvas.finish()

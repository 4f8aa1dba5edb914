"""Each row's residual against its leverage, as in car's ``influencePlot``."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from oddpoint.present.plots.canvas import AnyFigure, Canvas, Drawn
from oddpoint.present.plots.marks import on_scale
from oddpoint.present.plots.residuals import fitted_rows, scatter
from oddpoint.present.plots.style import BLUE, GUIDE, PALE_BLUE
from oddpoint.rules.models.groups import models_of
from oddpoint.screening.result import Screening
from oddpoint.wording import number

#: The area of the largest circle in square points, and how many rows get one.
_LARGEST_AREA, _MOST_CIRCLES = 700, 300


def influence(
    result: Screening,
    *,
    group: Any = None,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """Studentised residuals against leverage, in circles whose area is Cook's distance.

    For a Cox model it is deviance residuals against the largest DFBETAS.

    Examples
    --------
    >>> import oddpoint as op
    >>> op.screen(op.sample_data("seeded"), model="y ~ x").plot("influence").axes[0].get_xlabel()
    'leverage'
    """
    canvas, models = Canvas(result, ax, fig, labels), models_of(result.assessment)
    rows, (panel,) = fitted_rows(canvas, models, group), canvas.panels(1, shape=0.75)
    h, t, cooks = (models.by_row(name)[rows] for name in ("leverage", "rstudent", "cooks"))
    if np.isnan(h).all():
        points = models.by_row("dfbetas")[rows], models.by_row("residual")[rows]
        scatter(canvas, panel, rows, points, ("largest size of DFBETAS", "deviance residual"))
        panel.axhline(0, **GUIDE)
        return canvas.finish()
    scatter(canvas, panel, rows, (h, t), ("leverage", "studentised residual"))
    for level in (-2, 0, 2):
        panel.axhline(level, **GUIDE)
    for times in (2, 3):
        panel.axvline(times * np.nanmean(h), **GUIDE)
    canvas.note("Dotted lines: residuals of 0 and ±2, and 2 and 3 times the mean leverage.")
    sized = np.flatnonzero(on_scale(cooks) & (cooks > 0) & on_scale(t) & models.units[rows].all())
    if len(sized := sized[np.argsort(-cooks[sized])[:_MOST_CIRCLES]]):
        areas = _LARGEST_AREA * cooks[sized] / cooks[sized[0]]
        panel.scatter(
            h[sized], t[sized], areas, PALE_BLUE, ec=BLUE, lw=0.4, zorder=0.5, clip_on=False
        )
        canvas.note(f"A circle's area is its Cook's distance, up to {number(cooks[sized[0]], 2)}.")
    return canvas.finish()

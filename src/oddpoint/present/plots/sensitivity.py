"""The plot of a sensitivity analysis: a panel for each term, on its own scale."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from oddpoint.atomic import FilePath
from oddpoint.errors import OddpointError
from oddpoint.present.plots import style
from oddpoint.present.plots.canvas import _PyplotFigure
from oddpoint.present.plots.saving import saved_figure
from oddpoint.sensitivity.models import INTERCEPT
from oddpoint.sensitivity.result import Sensitivity
from oddpoint.tables.frames import as_list
from oddpoint.wording import counted, quoted

_MOST_TERMS = 12
_LOOKS = (("o", style.INK), ("D", style.VERMILION), ("s", style.BLUE))


def plot_sensitivity(found: Sensitivity, *, terms: Any = None, fig: Figure | None = None) -> Figure:
    """Draw ``terms``: by default up to 12 besides the intercept, those that change first."""
    present = list(found.table.index.unique("term"))
    if terms is None:
        changing = {term for term, _ in found.changed}
        others = [term for term in present if term != INTERCEPT] or present
        terms = sorted(others, key=lambda term: term not in changing)[:_MOST_TERMS]
        left_out = len(others) - len(terms)
    else:
        terms, left_out = as_list(terms), 0
        if not terms or not set(terms) <= set(present):
            raise OddpointError(f"`terms` is {terms!r}; choose from {quoted(present)}.")
    if fig is None:
        from matplotlib import pyplot

        fig = pyplot.figure(FigureClass=_PyplotFigure)
    across = min(len(terms), 2)
    down = math.ceil(len(terms) / across)
    if np.allclose(fig.get_size_inches(), mpl.rcParams["figure.figsize"]):
        height = 0.7 + down * (0.55 + 0.25 * len(found.fits))
        fig.set_size_inches(style.WIDTH if across > 1 else 5.2, height)
    fig.set_layout_engine("constrained")
    for place, term in enumerate(terms):
        ax = fig.add_subplot(down, across, place + 1)
        _panel(ax, found, term)
        ax.tick_params(labelleft=place % across == 0)
    fig.suptitle(found.conclusion.partition(". ")[0], x=0.01, ha="left", size=style.LARGE)
    has_bars = found.table["lower"].notna().any()
    notes = [
        f"Bars: {100 * (1 - found.alpha):g}% intervals." * bool(has_bars),
        "Open marks: not significant." * (found.conclusion_changes is not None),
        f"Not shown: {counted(left_out, 'term')}." * bool(left_out),
    ]
    fig.supxlabel(" ".join(filter(None, notes)), x=0.01, ha="left", size=style.SMALL)
    return fig


def _panel(ax: Axes, found: Sensitivity, term: str) -> None:
    for y, (rows, (marker, color)) in enumerate(zip(found.fits, _LOOKS, strict=False)):
        estimate, lower, upper = (
            found.table[c][term, rows] for c in ("estimate", "lower", "upper")
        )
        if np.isnan(estimate):
            across = ax.get_yaxis_transform()
            ax.text(0.5, y, "no estimate", transform=across, ha="center", va="center", size=8)
            continue
        ax.plot([lower, upper], [y, y], color=color, lw=1.4)
        fill = color if found.significant.fillna(True)[term, rows] else "w"
        ax.plot(estimate, y, marker=marker, ms=6, mfc=fill, mec=color, mew=1.3, label=rows)
    if found.conclusion_changes is not None:
        ax.axvline(0, **style.GUIDE)
    is_changed = any(its == term for its, _ in found.changed)
    title = style.literal(term, 34) + " (changes)" * is_changed
    ax.set_title(title, size=style.NORMAL, loc="left", pad=3, weight="bold")
    ax.set_yticks(range(len(found.fits)), list(found.fits))
    ax.set_ylim(len(found.fits) - 0.4, -0.6)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(style.GREY)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.tick_params(labelsize=style.SMALL, color=style.GREY, left=False)


def save_sensitivity_plot(found: Sensitivity, path: FilePath, **options: Any) -> Path:
    """Write the plot whole or not at all, and never over the input file."""
    with saved_figure(path, found.result.input_files) as figure:
        plot_sensitivity(found, fig=figure, **options)
    return Path(path)

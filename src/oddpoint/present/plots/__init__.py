"""Plots of a screening, public as ``oddpoint.plots``.

Each takes the result of ``screen`` and these options:

ax, fig
    Where to draw. With ``ax`` the plot must have one panel, and the Axes is returned. Otherwise
    the Figure is returned: ``fig``, or a new one of pyplot's.
group
    A group or a list of groups. By default all, or those with most flags if there are many.
columns
    The screened columns to show. By default all, or those that best show the flags.
labels
    How many flagged rows to name in each panel. By default 8, and fewer in small panels.
"""

from oddpoint.present.plots.boxes import boxplot
from oddpoint.present.plots.diagnostics import distances, qq, scores
from oddpoint.present.plots.kinds import plot, save_plot
from oddpoint.present.plots.scatter import joint, pairs
from oddpoint.present.plots.shares import contributions
from oddpoint.present.plots.single import dotplot, histogram

__all__ = [
    "boxplot",
    "contributions",
    "distances",
    "dotplot",
    "histogram",
    "joint",
    "pairs",
    "plot",
    "qq",
    "save_plot",
    "scores",
]

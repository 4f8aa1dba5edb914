"""The figure that a plot is drawn on: its panels, its legend and its notes."""

from __future__ import annotations

import math
import textwrap
from numbers import Integral, Real
from typing import Any, TypeAlias, cast

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools
from oddpoint.present.facts import headline
from oddpoint.present.plots.style import (
    GREY,
    INK,
    LARGE,
    MARKS,
    NORMAL,
    SLICES,
    SMALL,
    WIDTH,
    literal,
)
from oddpoint.present.plots.ties import Ties, draw_ties
from oddpoint.rules.results import Origin
from oddpoint.screening.result import Screening
from oddpoint.wording import counted

AnyFigure: TypeAlias = Figure | SubFigure
Drawn: TypeAlias = Axes | Figure | SubFigure

#: Letters to the inch, in notes and in the title.
_LETTERS_PER_INCH, _TITLE_LETTERS = 16, 12
_LINE_HEIGHT = 0.15
#: Up to so many panels, so many labels in each.
_LABELS = ((1, 8), (4, 7), (12, 3))


def check_result(result: object) -> None:
    """Refuse anything but a screening."""
    if not isinstance(result, Screening):
        raise OddpointError(f"`result` is a {type(result).__name__}; pass what `screen` returns.")


class _PyplotFigure(Figure):
    def _repr_mimebundle_(self, **_: Any) -> None:
        """Jupyter shows a cell's value, and would show it again if pyplot still held it."""
        if "inline" in mpl.get_backend():
            from matplotlib import pyplot

            pyplot.close(self)


class Canvas:
    """Collects what a reader must be told while panels are drawn, and says it in ``finish``.

    ``missed`` holds the flagged rows that have not been drawn so far. ``ties`` holds each
    panel's shared points, which are drawn last so that all have one scale.
    """

    def __init__(
        self, result: Screening, ax: Axes | None, fig: AnyFigure | None, labels: int | None = None
    ) -> None:
        check_result(result)
        if len(result.steps) > 1:
            raise OddpointError(
                "This plot shows one step; pass one of `result.steps`, or use `result.plot(kind)`."
            )
        if ax is not None and fig is not None:
            raise OddpointError("Give either `ax` or `fig`, not both.")
        if not isinstance(ax, Axes | None) or not isinstance(fig, Figure | SubFigure | None):
            raise OddpointError("`ax` takes one Matplotlib Axes, and `fig` one Figure.")
        if labels is not None and (not isinstance(labels, Integral) or labels < 0):
            raise OddpointError(f"`labels` is {labels!r}; give how many rows to name, or 0.")
        self.result, self._labels = result, labels
        self.missed: Bools = result.assessment.flagged.copy()
        self.ties: list[Ties] = []
        self._ax, self._fig = ax, fig
        self._panels: list[Axes] = []
        self._notes: dict[str, None] = {}
        self._across, self._is_ours_to_size = 1, False

    @property
    def labels(self) -> int:
        """How many rows to name in a panel."""
        if self._labels is None or self._labels is True:
            return next((n for most, n in _LABELS if len(self._panels) <= most), 1)
        return self._labels

    def starts_row(self, ax: Axes) -> bool:
        """Whether a panel is the first of its row, and so names the y axis for the others."""
        return self._panels.index(ax) % self._across == 0

    def note(self, text: str) -> None:
        """Add a sentence below the plot, once."""
        self._notes[text] = None

    def grid(
        self, cells: list[int], across: int, height: float, width: float = WIDTH
    ) -> list[Axes]:
        """Axes in those cells of a grid, counted along its rows, each ``height`` inches high."""
        if self._ax is not None:
            if len(cells) > 1:
                raise OddpointError(
                    f"This plot has {len(cells)} panels, and `ax` holds one; pass `fig` instead, "
                    "or choose one panel with `group` or `columns`."
                )
            self._panels = [self._ax]
        else:
            down = max(cells) // across + 1
            fig = self.figure(width, down * height + 0.6)
            grid, self._across = fig.add_gridspec(down, across, wspace=0.06), across
            self._panels = [fig.add_subplot(grid[cell]) for cell in cells]
        for ax in self._panels:
            ax.spines[["top", "right"]].set_visible(False)
            ax.spines[:].set_color(GREY)
            ax.tick_params(labelsize=SMALL, color=GREY, length=3)
            for axis in (ax.xaxis, ax.yaxis):
                axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], min_n_ticks=3))
                axis.label.set_fontsize(NORMAL)
                axis.get_offset_text().set_fontsize(SMALL)
        return self._panels

    def panels(self, count: int, shape: float = 0.9, alone: float = 5.2) -> list[Axes]:
        """Panels in rows, ``shape`` times as high as wide. A lone one is ``alone`` inches wide."""
        across = 2 if count == 4 else min(count, 3)
        width = alone if count == 1 else WIDTH
        shape *= 0.8 if across < 3 else 1
        return self.grid(list(range(count)), across, shape * width / across + 0.2, width)

    def group_name(self, group: int) -> str:
        """A group's name, which says so if none of its rows was assessed."""
        groups = self.result.groups
        name = literal(groups.labels[group], 24) if groups.by else ""
        if len(groups.by) == 1 and isinstance(groups.keys[group][0], Real):
            name = f"{literal(groups.by[0], 14)} {name}"
        assessed = self.result.counts["assessed"].iloc[group]
        return name if assessed else f"{name} (not assessed)".strip()

    def name_panel(self, ax: Axes, group: int) -> None:
        """Put the group's name above its panel."""
        ax.set_title(self.group_name(group), size=NORMAL, loc="left", pad=4, weight="bold")

    def finish(self, title: str | None = None) -> Drawn:
        """Add the title, the legend and the notes."""
        result = self.result
        if self.ties:
            self.note(draw_ties(self.ties))
        if result.origin is not Origin.OWN:
            self.note(f"The reference was {result.origin.value}.")
        if missed := int(self.missed.sum()):
            self.note(f"Not in this view: {counted(missed, 'flagged row')}.")
        keys = self._keys()
        legend: dict[str, Any] = {"fontsize": SMALL, "handletextpad": 0.4, "columnspacing": 1.2}
        if (ax := self._ax) is not None:
            if keys:
                ax.legend(keys.values(), keys, loc="best", **legend)
            ax.annotate(
                self._wrapped(ax.bbox.width / ax.figure.dpi),
                (0, 0),
                (0, -5),
                xycoords=(ax.transAxes, ax.xaxis.label),
                textcoords="offset points",
                va="top",
                size=SMALL,
            )
            return ax
        fig = self._fig
        assert fig is not None
        inches = fig.bbox.width / fig.dpi
        title = title or f"{headline(result)} ({result.method})"
        title = textwrap.fill(title, max(20, int(inches * _TITLE_LETTERS)), break_long_words=False)
        fig.suptitle(title, x=0.1 / inches, ha="left", size=LARGE, color=INK)
        notes = self._wrapped(inches - 0.2)
        widest = max(map(len, keys), default=0) / _LETTERS_PER_INCH + 0.3
        total = sum(len(key) / _LETTERS_PER_INCH + 0.45 for key in keys)
        across = max(1, len(keys) if total < inches else int(inches / widest))
        fig.legend(
            keys.values(),
            keys,
            loc="outside lower left",
            ncols=across,
            frameon=False,
            title=notes,
            title_fontsize=SMALL,
            alignment="left",
            **legend,
        )
        if self._is_ours_to_size and isinstance(fig, Figure):
            lines = len(notes.splitlines()) + math.ceil(len(keys) / across)
            fig.set_figheight(fig.get_figheight() + _LINE_HEIGHT * lines)
        return fig

    def figure(self, width: float, height: float) -> AnyFigure:
        """A figure keeps a size or a layout that its owner chose."""
        if self._fig is None:
            from matplotlib import pyplot

            self._fig = pyplot.figure(FigureClass=_PyplotFigure)
        fig = self._fig
        if fig.axes:
            raise OddpointError("`fig` already holds a plot; pass an empty figure or a subfigure.")
        if isinstance(fig, Figure):
            self._is_ours_to_size = np.allclose(
                fig.get_size_inches(), mpl.rcParams["figure.figsize"]
            )
            if self._is_ours_to_size:
                fig.set_size_inches(width, height)
        if fig.figure.get_layout_engine() is None:
            fig.figure.set_layout_engine("constrained")
        return fig

    def _keys(self) -> dict[str, Any]:
        drawn: dict[str, Any] = {}
        for ax in (part for panel in self._panels for part in (panel, *panel.child_axes)):
            handles, names = cast("Axes", ax).get_legend_handles_labels()
            drawn.update(zip(names, handles, strict=True))
        marks: dict[str, Any] = {
            name: Line2D([], [], ls="", **MARKS[name]) for name in MARKS if name in drawn
        }
        for name, style in SLICES.items():
            if f"share {name}" in drawn:
                marks[f"share {name}"] = Patch(**style)
        return marks | {name: handle for name, handle in drawn.items() if name not in marks}

    def _wrapped(self, inches: float) -> str:
        return textwrap.fill(" ".join(self._notes), max(20, int(inches * _LETTERS_PER_INCH)))

"""Draw plain axes with less work, in a figure that nobody will change before it is saved.

Matplotlib makes five artists for every tick, and places and measures them all about ten times
while it lays a figure out and draws it. With many panels, that is most of the time. A ruler gives
the same picture by moving one tick along the axis.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from oddpoint.numerics.arrays import Floats
from oddpoint.present.plots.stamps import Stamps


def use_rulers(figure: Figure) -> None:
    """Put a ruler in the place of each axis that has only numbers along its usual side."""
    stamps = Stamps()
    for axis in (axis for ax in figure.axes if ax.axison for axis in (ax.xaxis, ax.yaxis)):
        if not (axis.get_visible() and isinstance(axis.get_major_locator(), MaxNLocator)):
            continue
        tick, formatter = axis.get_major_ticks(1)[0], axis.get_major_formatter()
        formatter.set_locs(list(axis.get_majorticklocs()))
        has_more = any(part.get_visible() for part in (tick.gridline, tick.tick2line, tick.label2))
        if not (has_more or formatter.get_offset() or len(axis.get_minor_locator()())):
            axis.axes.add_artist(_Ruler(axis, stamps))
            axis.set_visible(False)
            axis.axes.spines[axis.get_label_position()].set_in_layout(False)


class _Ruler(Artist):
    """The ticks, the numbers and the name of an axis at the bottom or the left."""

    def __init__(self, axis: Axis, stamps: Stamps) -> None:
        super().__init__()
        self.set(zorder=axis.get_zorder(), clip_on=False)
        self._axis, self._tick = axis, axis.get_major_ticks(1)[0]
        #: The coordinate that runs along the axis.
        self._along = int(axis is axis.axes.yaxis)
        self._stamps = stamps

    def draw(self, renderer: RendererBase) -> None:
        self._place_name(renderer)
        if self._axis.get_major_formatter().get_offset():  # The layout has changed the ticks.
            self._axis.set_visible(True)
            self._axis.draw(renderer)
            self._axis.set_visible(False)
            return
        mark, places = self._tick.tick1line, []
        for number in self._numbers():
            self._stamps.draw(number, renderer)
            places.append(number.get_position()[self._along])
        mark.set_data(*(places, np.zeros(len(places)))[:: -1 if self._along else 1])
        mark.draw(renderer)
        self._stamps.draw(self._axis.label, renderer)

    def get_tightbbox(self, renderer: Any = None) -> Bbox:
        """The room that it needs. A long name may overhang, as it does in Matplotlib's layout."""
        corners, name = self._place_name(renderer), self._axis.label
        if name.get_visible() and name.get_text():
            ends = self._stamps.corners(name, renderer)
            ends[:, self._along] = ends[:, self._along].mean()
            corners = np.vstack([corners, ends])
        return Bbox([corners.min(axis=0), corners.max(axis=0)])

    def _numbers(self) -> Iterator[Text]:
        """Move the tick to each place that is in view, and yield the number that stands there."""
        places = self._axis.get_majorticklocs()
        texts = self._axis.get_major_formatter().format_ticks(list(places))
        low, high = sorted(self._axis.get_view_interval())
        slack = 1e-10 * (high - low)
        for place, text in zip(places, texts, strict=True):
            if low - slack <= place <= high + slack:
                self._tick.update_position(place)
                self._tick.label1.set_text(text)
                yield self._tick.label1

    def _place_name(self, renderer: RendererBase) -> Floats:
        """Put the name beyond the ticks and numbers, and return the corners of those."""
        axis, mark = self._axis, self._tick.tick1line
        dpi, across = axis.axes.figure.dpi, 1 - self._along
        found = [axis.axes.bbox.get_points().copy()]
        found[0][0, across] -= mark.get_visible() * mark.get_markersize() * dpi / 72
        if self._tick.label1.get_visible():
            found += [self._stamps.corners(number, renderer) for number in self._numbers()]
        corners = np.vstack(found)
        move = axis.label.set_y if across else axis.label.set_x
        move(corners[:, across].min() - axis.labelpad * dpi / 72)
        return corners

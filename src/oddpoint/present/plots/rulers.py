"""Draw plain axes with less work, in a figure that nobody will change before it is saved.

Matplotlib makes five artists for every tick, and places and measures them all about ten times
while it lays a figure out and draws it. With many panels, that is most of the time. A ruler gives
the same picture by moving one tick along the axis, and measures each number once.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from oddpoint.numerics.arrays import Floats


def use_rulers(figure: Figure) -> None:
    """Put a ruler in the place of each axis that has only numbers along its usual side."""
    corners: dict[Hashable, Floats] = {}
    for axis in (axis for ax in figure.axes if ax.axison for axis in (ax.xaxis, ax.yaxis)):
        if not (axis.get_visible() and isinstance(axis.get_major_locator(), MaxNLocator)):
            continue
        tick, formatter = axis.get_major_ticks(1)[0], axis.get_major_formatter()
        formatter.set_locs(list(axis.get_majorticklocs()))
        has_more = any(part.get_visible() for part in (tick.gridline, tick.tick2line, tick.label2))
        if not (has_more or formatter.get_offset() or len(axis.get_minor_locator()())):
            axis.axes.add_artist(_Ruler(axis, corners))
            axis.set_visible(False)
            axis.axes.spines[axis.get_label_position()].set_in_layout(False)


class _Ruler(Artist):
    """The ticks, the numbers and the name of an axis at the bottom or the left."""

    def __init__(self, axis: Axis, corners: dict[Hashable, Floats]) -> None:
        super().__init__()
        self.set(zorder=axis.get_zorder(), clip_on=False)
        self._axis, self._tick = axis, axis.get_major_ticks(1)[0]
        #: The coordinate that runs along the axis.
        self._along = int(axis is axis.axes.yaxis)
        #: The corners of each number about its anchor. The rulers of a figure share them.
        self._corners = corners

    def draw(self, renderer: RendererBase) -> None:
        number, mark, places = self._tick.label1, self._tick.tick1line, []
        for text in self._ticks():
            number.set_text(text)
            number.draw(renderer)
            places.append(number.get_position()[self._along])
        mark.set_data(*(places, np.zeros(len(places)))[:: -1 if self._along else 1])
        mark.draw(renderer)
        self._place_name(renderer)
        self._axis.label.draw(renderer)

    def get_tightbbox(self, renderer: Any = None) -> Bbox:
        """The room that it needs. A long name may overhang, as it does in Matplotlib's layout."""
        corners, name = self._place_name(renderer), self._axis.label
        if name.get_visible() and name.get_text():
            ends = name.get_window_extent(renderer).get_points().copy()
            ends[:, self._along] = ends[:, self._along].mean()
            corners = np.vstack([corners, ends])
        return Bbox([corners.min(axis=0), corners.max(axis=0)])

    def _ticks(self) -> Iterator[str]:
        """Move the tick to each place that is in view, and yield the number that stands there."""
        places = self._axis.get_majorticklocs()
        texts = self._axis.get_major_formatter().format_ticks(list(places))
        low, high = sorted(self._axis.get_view_interval())
        slack = 1e-10 * (high - low)
        for place, text in zip(places, texts, strict=True):
            if low - slack <= place <= high + slack:
                self._tick.update_position(place)
                yield text

    def _place_name(self, renderer: RendererBase) -> Floats:
        """Put the name beyond the ticks and numbers, and return the corners of those."""
        axis, number, mark = self._axis, self._tick.label1, self._tick.tick1line
        dpi, across = axis.axes.figure.dpi, 1 - self._along
        look = across, dpi, hash(number.get_fontproperties()), number.get_rotation()
        found = [axis.axes.bbox.get_points().copy()]
        found[0][0, across] -= mark.get_visible() * mark.get_markersize() * dpi / 72
        for text in self._ticks() if number.get_visible() else ():
            anchor = number.get_transform().transform(number.get_position())
            if (key := (text, *look)) not in self._corners:
                number.set_text(text)
                self._corners[key] = number.get_window_extent(renderer).get_points() - anchor
            found.append(self._corners[key] + anchor)
        corners = np.vstack(found)
        move = axis.label.set_y if across else axis.label.set_x
        move(corners[:, across].min() - axis.labelpad * dpi / 72)
        return corners

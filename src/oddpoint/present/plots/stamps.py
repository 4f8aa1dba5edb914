"""Set each distinct text once, in a figure whose panels repeat their numbers and names."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform

from oddpoint.numerics.arrays import Floats

#: Ink may stray so many pixels beyond a text's box.
_MARGIN = 4


class Stamps:
    """The boxes and the pixels of texts, by what they say and how they look."""

    def __init__(self) -> None:
        self._boxes: dict[Hashable, Floats] = {}
        self._pixels: dict[Hashable, Any] = {}

    def corners(self, text: Text, renderer: RendererBase) -> Floats:
        """The lower left and upper right corners of a text."""
        anchor = text.get_transform().transform(text.get_position())
        if (key := _look(text, renderer)) not in self._boxes:
            self._boxes[key] = text.get_window_extent(renderer).get_points() - anchor
        return np.asarray(self._boxes[key] + anchor)

    def draw(self, text: Text, renderer: RendererBase) -> None:
        """Draw a text. In an image it goes to the nearest whole pixel."""
        if not (isinstance(renderer, RendererAgg) and text.get_visible() and text.get_text()):
            text.draw(renderer)
            return
        low, high = self.corners(text, renderer)
        if (key := _look(text, renderer)) not in self._pixels:
            width, height = (np.ceil(high - low).astype(int) + 2 * _MARGIN).tolist()
            blank: Any = RendererAgg(width, height, renderer.dpi)  # type: ignore[no-untyped-call]
            place, transform = text.get_position(), text.get_transform()
            text.set(position=_MARGIN - self._boxes[key][0], transform=IdentityTransform())
            text.draw(blank)
            text.set(position=place, transform=transform)
            self._pixels[key] = np.asarray(blank.buffer_rgba())[::-1].copy()
        x, y = np.round(low) - _MARGIN
        renderer.draw_image(renderer.new_gc(), x, y, self._pixels[key])


def _look(text: Text, renderer: RendererBase) -> Hashable:
    point = float(np.asarray(renderer.points_to_pixels(1.0)))
    font = hash(text.get_fontproperties()), str(text.get_color()), point
    alignment = text.get_horizontalalignment(), text.get_verticalalignment(), text.get_rotation()
    return text.get_text(), font, alignment

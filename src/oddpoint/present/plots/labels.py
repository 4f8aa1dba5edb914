"""Name points without covering each other. Places are chosen when the figure is drawn."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.present.plots.style import INK, SMALL

_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
#: The gaps between a point and its label, in points. A line leads across all but the first.
_GAPS = (4.5, 13.0, 22.0)
_MARK_RADIUS = 2.5
_POINTS_PER_LINE = 200
#: After the first few, a label may hide no mark, nor point into a heap of more than a few.
_ALWAYS_NAMED, _CROWD = 3, 2


class Labels(Artist):
    """Puts each label, in order, where it hides least. One that finds no room is left out."""

    def __init__(self, ax: Axes, texts: Sequence[str], places: Floats) -> None:
        super().__init__()
        self._ax = ax
        self._labels = [
            ax.annotate(
                text,
                (x, y),
                (0, 0),
                textcoords="offset points",
                ha="center",
                va="center",
                size=SMALL,
                color=INK,
                zorder=6,
                in_layout=False,
                annotation_clip=False,
                arrowprops={"arrowstyle": "-", "color": INK, "lw": 0.5, "shrinkA": 0},
                bbox={"boxstyle": "square,pad=0.05", "fc": "w", "lw": 0, "alpha": 0.7},
            )
            for text, (x, y) in zip(texts, places, strict=True)
        ]
        self.set_in_layout(False)
        ax.add_artist(self)

    def draw(self, renderer: RendererBase) -> None:
        ax, point = self._ax, float(np.asarray(renderer.points_to_pixels(1.0)))
        marks, strokes = _obstacles(ax)
        gaps = np.repeat(_GAPS, len(_DIRECTIONS))
        directions = np.tile(_DIRECTIONS, (len(_GAPS), 1))
        clearances = (gaps * point / np.hypot(*directions.T))[:, None]
        taken = np.empty((0, 2, 2))
        for rank, label in enumerate(self._labels):
            label.set_visible(True)
            half = np.array(Text.get_window_extent(label, renderer).size) / 2
            anchor = ax.transData.transform(label.xy)
            near, crossed = (
                places[(np.abs(places - anchor) < 2 * half + 2 * _GAPS[-1] * point).all(axis=1)]
                for places in (marks, strokes)
            )
            is_crowded = (np.hypot(*(near - anchor).T) < 2 * _MARK_RADIUS * point).sum() > _CROWD
            # The lower and upper corners of the label, in each place that it could have.
            offsets = directions * (half + clearances)
            low, high = anchor + offsets - half - point / 2, anchor + offsets + half + point / 2
            hidden = _overlaps(low - _MARK_RADIUS * point, high + _MARK_RADIUS * point, near, near)
            cost = hidden + 0.4 * (_overlaps(low, high, crossed, crossed) > 0) + gaps / 15
            is_free = ((low > ax.bbox.min) & (high < ax.bbox.max)).all(axis=1)
            is_free &= ax.bbox.padded(1).contains(*anchor)  # Zooming may have left it out.
            is_free &= _overlaps(low, high, taken[:, 0], taken[:, 1]) == 0
            if rank >= _ALWAYS_NAMED:
                is_free &= (hidden == 0) & ~is_crowded
            label.set_visible(bool(is_free.any()))
            if is_free.any():
                best = np.where(is_free, cost, np.inf).argmin()
                label.set_position(tuple(offsets[best] / point))
                assert label.arrow_patch is not None
                label.arrow_patch.set_visible(bool(gaps[best] > _GAPS[0]))
                taken = np.concatenate([taken, [[low[best], high[best]]]])


def _overlaps(low: Floats, high: Floats, other_low: Floats, other_high: Floats) -> Ints:
    """For each box with those corners, how many of the other boxes or points lie partly in it."""
    x, y = ((low[:, [k]] < other_high[:, k]) & (other_low[:, k] < high[:, [k]]) for k in (0, 1))
    return np.asarray((x & y).sum(axis=1))


def _obstacles(ax: Axes) -> tuple[Floats, Floats]:
    """The pixels of a panel's marks, and of points along its lines."""
    marks, strokes = [np.empty((0, 2))], [np.empty((0, 2))]
    for line in ax.lines:
        pixels = line.get_transform().transform(np.asarray(line.get_xydata()))
        if line.get_linestyle() == "None":
            marks.append(pixels)
        else:
            steps = 1 + _POINTS_PER_LINE // len(pixels)
            strokes.append(np.linspace(pixels[:-1], pixels[1:], steps).reshape(-1, 2))
    marks += [ax.transData.transform(np.asarray(discs.get_offsets())) for discs in ax.collections]
    return np.concatenate(marks), np.concatenate(strokes)

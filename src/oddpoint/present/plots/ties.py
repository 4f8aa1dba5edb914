"""Rows that share a point, as ratings do: a disc for each point, in slices by verdict."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.present.plots.style import INK, MOST_VECTOR_MARKS, SLICES, TINY

#: Diameters in points: of a disc's worth of one row, and the bounds on a figure's largest disc.
_ONE_ROW, _LEAST_ROOM, _MOST_ROOM = 3.6, 9.0, 26.0
#: The same for a lane of flags, beside a box or below a histogram.
_LANE_ROOM = 14.0
#: No disc is smaller than this, and none that holds a flag is smaller than that.
_SMALLEST, _SMALLEST_FLAGGED = 3.6, 5.5
#: Counts are written where a panel has at most so many shared points, and one of so many rows.
_MOST_COUNTS, _WORTH_COUNTING = 80, 5
_LETTER_WIDTH = 0.6 * TINY


def point_numbers(x: Floats, y: Floats) -> Ints:
    """A number from 0 for each row's point. A row without finite coordinates has its own."""
    places = np.empty(len(x), complex)
    places.real, places.imag = x, y
    lost = ~np.isfinite(places)
    numbers = pd.factorize(np.where(lost, 0, places))[0]
    numbers[lost] = len(x) + np.arange(lost.sum())
    return np.asarray(pd.factorize(numbers)[0])


@dataclass(frozen=True, eq=False)
class Ties:
    """A panel's shared ``places``, and how many rows of each kind in ``SLICES`` lie at each."""

    ax: Axes
    places: Floats
    counts: dict[str, Ints]
    is_lane: bool

    @property
    def rows(self) -> Ints:
        """How many rows lie at each place."""
        return np.asarray(np.sum(list(self.counts.values()), axis=0))

    @property
    def gaps(self) -> Floats:
        """The least distance between places, across and up, in points."""
        steps = (np.diff(np.unique(values)) for values in _in_points(self.ax, self.places).T)
        return np.array([step.min(initial=np.inf) for step in steps])


def draw_ties(panels: list[Ties]) -> str:
    """Draw a figure's discs on one scale, and return the note that explains them."""
    most = max(int(ties.rows.max()) for ties in panels)
    room = np.clip(0.8 * min(ties.gaps.min() for ties in panels), _LEAST_ROOM, _MOST_ROOM)
    room = min(room, _LANE_ROOM) if panels[0].is_lane else room
    unit, is_counted = min(_ONE_ROW, room / np.sqrt(most)), False
    for ties in panels:
        rows, flagged = ties.rows, ties.counts.get("flagged", 0 * ties.rows)
        width = np.maximum(unit * np.sqrt(rows), np.where(flagged, _SMALLEST_FLAGGED, _SMALLEST))
        _draw_slices(ties, width)
        if len(rows) <= _MOST_COUNTS and (flagged.any() or rows.max() >= _WORTH_COUNTING):
            texts = [f"{k:,}/{n:,}" for k, n in zip(flagged, rows, strict=True)]
            across, up = ties.gaps
            if across > _LETTER_WIDTH * max(map(len, texts)) and up > width.max() + TINY:
                is_counted = True
                for text, place, reach in zip(texts, ties.places, width / 2, strict=True):
                    _write(ties.ax, text, place, reach)
    return (
        f"A disc is a point that several rows share, up to {most:,}. Its area grows with their "
        "number, and its slices show their verdicts."
    ) + is_counted * " Its numbers are flagged rows/all rows."


def count_marks(ax: Axes, x: Floats, y: Floats) -> bool:
    """Write the count beside each mark that stands for several rows, the largest first."""
    numbers = point_numbers(x, y)
    _, first, counts = np.unique(numbers, return_index=True, return_counts=True)
    places = np.column_stack([x, y])[first]
    spots = _in_points(ax, places)
    written: list[int] = []
    for i in np.argsort(-counts, kind="stable")[: min(_MOST_COUNTS, (counts > 1).sum())]:
        text = f"\N{MULTIPLICATION SIGN}{counts[i]:,}"
        room = [_LETTER_WIDTH * (len(text) + 1), TINY]
        if not (np.abs(spots[written] - spots[i]) < room).all(axis=1).any():
            _write(ax, text, places[i], 3.5)
            written.append(i)
    return bool(written)


def _draw_slices(ties: Ties, width: Floats) -> None:
    start = np.zeros(len(width))
    for name, style in SLICES.items():
        share = ties.counts.get(name, 0 * width) / ties.rows
        has: Bools = share > 0
        if has.any():
            degrees = np.round(360 * np.column_stack([start, start + share])[has], 1)
            slices = PathCollection(
                [_slice(*ends) for ends in degrees.tolist()],
                width[has] ** 2,
                offsets=ties.places[has],
                offset_transform=ties.ax.transData,
                transform=IdentityTransform(),
                label=f"share {name}",
                rasterized=len(width) > MOST_VECTOR_MARKS,
                **style,
            )
            ties.ax.add_collection(slices, autolim=False)
        start += share


@lru_cache(maxsize=1024)
def _slice(start: float, end: float) -> Path:
    """A slice of a disc of diameter 1, between angles in degrees clockwise from the top."""
    shape = Path.unit_circle() if end - start >= 360 else Path.wedge(90 - end - 0.01, 90 - start)
    return Path(np.asarray(shape.vertices) / 2, shape.codes)


def _in_points(ax: Axes, places: Floats) -> Floats:
    return np.asarray(ax.transData.transform(places) * 72 / ax.figure.dpi)


def _write(ax: Axes, text: str, place: Any, reach: float) -> None:
    """Write on the side of lower values, which in a boxplot is above, away from the box."""
    side = 1 if ax.yaxis_inverted() else -1
    ax.annotate(
        text,
        tuple(place),
        (0, side * (reach + 1)),
        textcoords="offset points",
        ha="center",
        va="bottom" if side > 0 else "top",
        size=TINY,
        color=INK,
        zorder=5,
        in_layout=False,
    )

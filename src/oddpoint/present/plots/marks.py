"""Draw rows as points. Flagged rows are never thinned, and infinite ones sit on the edge."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.present.plots.canvas import Canvas
from oddpoint.present.plots.labels import Labels
from oddpoint.present.plots.style import MARKS, literal

#: A panel's unflagged points are thinned beyond this many.
_MOST_POINTS = 4000
#: More marks than this are stored as an image in a PDF or SVG.
MOST_VECTOR_MARKS = 2000
_CELLS_ACROSS = 60
#: Matplotlib's arithmetic overflows on an axis that reaches much further.
_LARGEST = 1e290
#: Marks shrink where a panel holds more of a kind than this to the square inch.
_FULL_SIZE_MARKS = 5


def on_scale(values: Any) -> Bools:
    """Which values an axis can reach."""
    return np.asarray(np.abs(values) < _LARGEST)


def span(axis: Axis, *parts: Any, margin: float = 0.06) -> None:
    """Make an axis reach all these values, with room at an end where some are infinite."""
    values = np.concatenate([np.ravel(part) for part in parts])
    finite, scale = values[on_scale(values)], axis.get_transform()
    ends = np.array([finite.min(), finite.max()] if len(finite) else [0.0, 1.0])
    low, high = scale.transform(ends)
    extent = high - low if high - low > 1e-13 * abs(high) else abs(high) or 1.0
    below, above = (2.5 if (side * values >= _LARGEST).any() else 1 for side in (-1, 1))
    padded = np.array([low - below * margin * extent, high + above * margin * extent])
    axis.axes.set(**{f"{axis.axis_name}lim": scale.inverted().transform(padded)})  # type: ignore[attr-defined]


def mark(canvas: Canvas, ax: Axes, name: str, rows: Ints, x: Floats, y: Floats) -> None:
    """Draw the rows that have both coordinates, in the style that ``name`` has."""
    present = ~(np.isnan(x) | np.isnan(y))
    rows, x, y = rows[present], x[present], y[present]
    if name.startswith("flagged"):
        canvas.missed[rows] = False
        inside = on_scale(x) & on_scale(y)
        _draw(ax, "flagged, off the scale", _pinned(ax, x[~inside], y[~inside]), clip_on=False)
        _draw(ax, name, _pinned(ax, x[inside], y[inside]))
        return
    places = _pinned(ax, x, y)
    if len(places) > _MOST_POINTS:
        places = places[_thinned(ax, places)]
        canvas.note("Crowded points are thinned, but no flagged one is.")
    _draw(ax, name, places)


def verdicts(
    canvas: Canvas,
    ax: Axes,
    rows: Ints,
    x: Floats,
    y: Floats,
    *,
    here: Bools | None = None,
    urgency: Floats | None = None,
) -> None:
    """Draw rows by their verdict, and name the flagged ones with the most ``urgency`` or score.

    ``here`` says which of them are flagged for the columns in view, if not all flagged ones are.
    """
    done = canvas.result.assessment
    flagged, assessed = done.flagged[rows], done.assessed[rows]
    here = flagged if here is None else here
    kinds = {
        "not flagged": assessed & ~flagged,
        "not assessed": ~assessed,
        "flagged in another column": flagged & ~here,
        "flagged": here,
    }
    for name, chosen in kinds.items():
        mark(canvas, ax, name, rows[chosen], x[chosen], y[chosen])
    if here.sum() > MOST_VECTOR_MARKS:
        canvas.note("Where they overlap, flagged points lie beneath the others.")
    urgency = done.score[rows] if urgency is None else urgency
    name_rows(canvas, ax, rows[here], x[here], y[here], urgency[here])


def name_rows(canvas: Canvas, ax: Axes, rows: Ints, x: Floats, y: Floats, urgency: Floats) -> None:
    """Label the most urgent of these rows."""
    present = np.flatnonzero(~(np.isnan(x) | np.isnan(y)))
    chosen = present[np.argsort(-urgency[present], kind="stable")[: canvas.labels]]
    if len(chosen):
        texts = [literal(label, 20) for label in canvas.result.data.index[rows[chosen]]]
        Labels(ax, texts, _pinned(ax, x[chosen], y[chosen]))


def _pinned(ax: Axes, x: Floats, y: Floats) -> Floats:
    return np.column_stack([np.clip(x, *ax.get_xbound()), np.clip(y, *ax.get_ybound())])


def _draw(ax: Axes, name: str, places: Floats, **options: Any) -> None:
    if not len(places):
        return
    style: dict[str, Any] = {"zorder": 2 if name == "not flagged" else 3} | MARKS[name] | options
    room = _FULL_SIZE_MARKS * ax.bbox.width * ax.bbox.height / ax.figure.dpi**2
    shrink = float(np.clip((room / len(places)) ** 0.2, 0.55, 1))
    if name == "not flagged":
        shrink **= 0.5
    elif len(places) > MOST_VECTOR_MARKS:
        # On top, a large table's few percent of flags would bury its bulk and the cutoff.
        style["zorder"] = 1.5
    style |= {"ms": style["ms"] * shrink, "mew": style["mew"] * shrink**2}
    ax.plot(*places.T, ls="", label=name, rasterized=len(places) > MOST_VECTOR_MARKS, **style)


def _thinned(ax: Axes, places: Floats) -> Ints:
    """A seeded sample, which shows the density, and a point of every occupied cell of the panel."""
    unit = (ax.transScale + ax.transLimits).transform(places)
    cells = np.clip(unit * _CELLS_ACROSS, 0, _CELLS_ACROSS).astype(np.int64)
    occupant = np.full((_CELLS_ACROSS + 1, _CELLS_ACROSS + 1), -1)
    order = np.random.default_rng(0).permutation(len(places))
    occupant[cells[order, 0], cells[order, 1]] = order
    return np.union1d(order[:_MOST_POINTS], occupant[occupant >= 0])

"""Draw rows as points. Flagged rows are never thinned, and infinite ones sit on the edge."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.present.plots.canvas import Canvas
from oddpoint.present.plots.labels import Labels
from oddpoint.present.plots.style import MARKS, MOST_VECTOR_MARKS, literal
from oddpoint.present.plots.ties import Ties, point_numbers

#: A panel's unflagged points are thinned beyond this many.
_MOST_POINTS = 4000
_THINNED = "Crowded points are thinned, but no flagged one is."
_CELLS_ACROSS = 60
#: Matplotlib's arithmetic overflows on an axis that reaches much further.
_LARGEST = 1e290
#: Marks shrink where a panel holds more of a kind than this to the square inch.
_FULL_SIZE_MARKS = 5
#: A name beside a point that more rows share would seem to stand for them all.
_MOST_NAMED_TIES = 3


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
    below, above = (2.5 if far.any() else 1 for far in (values <= -_LARGEST, values >= _LARGEST))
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
        canvas.note(_THINNED)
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
    here = done.flagged[rows] if here is None else here
    kinds = _kinds(canvas, rows, here)
    sharing = _share(canvas, ax, rows, x, y, kinds, on_scale(x) & on_scale(y))
    for name, kind in kinds.items():
        alone = kind & (sharing == 1)
        mark(canvas, ax, name, rows[alone], x[alone], y[alone])
    if (here & (sharing == 1)).sum() > MOST_VECTOR_MARKS:
        canvas.note("Where they overlap, flagged points lie beneath the others.")
    urgency = done.score[rows] if urgency is None else urgency
    named = here & (sharing <= _MOST_NAMED_TIES)
    name_rows(canvas, ax, rows[named], x[named], y[named], urgency[named])


def lane(
    canvas: Canvas, ax: Axes, rows: Ints, x: Floats, y: Floats, here: Bools, urgency: Floats
) -> None:
    """Draw only the rows flagged ``here``. Where several coincide, show all rows of that value."""
    kinds, point = _kinds(canvas, rows, here), point_numbers(x, y)
    coincide = (np.bincount(point, here)[point] > 1) & on_scale(x)
    sharing = _share(canvas, ax, rows, x, y, kinds, coincide, is_lane=True)
    alone, named = here & (sharing == 1), here & (sharing <= _MOST_NAMED_TIES)
    mark(canvas, ax, "flagged", rows[alone], x[alone], y[alone])
    name_rows(canvas, ax, rows[named], x[named], y[named], urgency[named])


def name_rows(canvas: Canvas, ax: Axes, rows: Ints, x: Floats, y: Floats, urgency: Floats) -> None:
    """Label the most urgent of these rows, and none whose urgency is NaN."""
    point = point_numbers(x, y)
    is_clear = np.bincount(point)[point] <= _MOST_NAMED_TIES
    present = np.flatnonzero(is_clear & ~(np.isnan(x) | np.isnan(y) | np.isnan(urgency)))
    chosen = present[np.argsort(-urgency[present], kind="stable")[: canvas.labels]]
    if len(chosen):
        texts = [literal(label, 20) for label in canvas.result.labels[rows[chosen]]]
        Labels(ax, texts, _pinned(ax, x[chosen], y[chosen]))


def _kinds(canvas: Canvas, rows: Ints, here: Bools) -> dict[str, Bools]:
    done = canvas.result.assessment
    flagged, assessed = done.flagged[rows], done.assessed[rows]
    return {
        "not flagged": assessed & ~flagged,
        "not assessed": ~assessed,
        "flagged in another column": flagged & ~here,
        "flagged": here,
    }


def _share(
    canvas: Canvas,
    ax: Axes,
    rows: Ints,
    x: Floats,
    y: Floats,
    kinds: dict[str, Bools],
    eligible: Bools,
    *,
    is_lane: bool = False,
) -> Ints:
    """Hand the canvas the points that eligible rows share, and return the count at each row's."""
    point = point_numbers(np.where(eligible, x, np.nan), y)
    sharing = np.bincount(point)[point]
    tied = sharing > 1
    if tied.any():
        canvas.missed[rows[tied]] = False
        _, first, point = np.unique(point[tied], return_index=True, return_inverse=True)
        places = np.column_stack([x[tied], y[tied]])[first]
        counts = {name: np.bincount(point, kind[tied]).astype(int) for name, kind in kinds.items()}
        if len(places) > _MOST_POINTS:
            flagged = np.flatnonzero(counts["flagged"] + counts["flagged in another column"])
            kept = np.union1d(_thinned(ax, places), flagged)
            places, counts = places[kept], {name: n[kept] for name, n in counts.items()}
            canvas.note(_THINNED)
        canvas.ties.append(Ties(ax, places, counts, is_lane))
    return sharing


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

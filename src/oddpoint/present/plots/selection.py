"""Choose the groups and columns to show, and say what was left out."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axis import Axis

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.present.facts import column_names
from oddpoint.present.plots.canvas import Canvas
from oddpoint.present.plots.style import literal
from oddpoint.rules.singular import correlation
from oddpoint.screening.result import Screening
from oddpoint.tables.frames import find_columns
from oddpoint.tables.groups import key_text
from oddpoint.wording import quoted

_FEWEST_LETTERS, _LETTERS_PER_INCH = 17, 12
_MOST_GROUPS = 12
#: Columns are chosen for the sake of this many flagged rows, the worst first.
_ROWS_CONSULTED = 30
#: The search for the best pairs takes memory in the square of the number of columns.
_MOST_COMPARED = 1000
#: A row this many times past the cutoff in some pair of columns is in plain sight.
_PLAIN_SIGHT = 2.0


def name_axis(result: Screening, axis: Axis, column: int) -> None:
    """Label an axis with a column's name and transform, wrapped to its length."""
    box = axis.axes.bbox
    inches = (box.width if axis is axis.axes.xaxis else box.height) / axis.axes.figure.dpi
    letters = max(_FEWEST_LETTERS, int(_LETTERS_PER_INCH * inches))
    axis.set_label_text(literal(column_names(result)[column], letters, lines=2))


def choose_groups(canvas: Canvas, group: Any, most: int = _MOST_GROUPS) -> list[int]:
    """The groups that were asked for, or up to ``most`` of those with most flags."""
    groups = canvas.result.groups
    if group is None:
        if len(groups) > most:
            canvas.note(f"Shown: the {most} of {len(groups):,} groups with most flags.")
        flags = canvas.result.counts["flagged"].to_numpy()
        return sorted(np.argsort(-flags, kind="stable")[:most].tolist())
    if not groups.by:
        raise OddpointError("This screening has no groups; leave `group` out.")
    positions = {key_text(key): g for g, key in enumerate(groups.keys)}
    positions |= {(label,): g for g, label in enumerate(groups.labels)}
    chosen = []
    for name in (group or [group]) if isinstance(group, list) else [group]:
        key = key_text(name if isinstance(name, tuple) else (name,))
        if key not in positions:
            raise OddpointError(f"There is no group {name!r}, only {quoted(groups.labels)}.")
        chosen.append(positions[key])
    return list(dict.fromkeys(chosen))


def choose_columns(canvas: Canvas, columns: Any, groups: list[int], most: int) -> list[int]:
    """The columns that were asked for, or up to ``most`` that show those groups' flags best."""
    result, p = canvas.result, canvas.result.sample.p
    if columns is not None:
        names = find_columns(columns, result.columns, "`columns` (of those screened)")
        if not names:
            raise OddpointError("`columns` is empty; name a column, or leave it out.")
        return [result.columns.index(name) for name in names]
    if p <= most:
        return list(range(p))
    rows = worst_rows(result, groups)
    if not len(rows) or p > _MOST_COMPARED:
        canvas.note(f"Shown: the first {most} of {p:,} columns.")
        return list(range(most))
    canvas.note(f"Shown: the {most} of {p:,} columns that best show the flags.")
    sight = _sight(result, rows)
    chosen = list(_best_pair(sight, np.zeros(len(rows)), ~np.eye(p, dtype=bool)))
    while len(chosen) < most:
        seen = sight[:, chosen][:, :, chosen].max(axis=(1, 2))
        gain = _gain(sight[:, chosen].max(axis=1), seen[:, None])
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
    return sorted(chosen[:most])


def choose_pairs(
    result: Screening, columns: list[int], group: int, most: int
) -> list[tuple[int, int]]:
    """Up to ``most`` pairs of these columns that together show a group's flags best."""
    sight = _sight(result, worst_rows(result, [group]))[:, columns][:, :, columns]
    free, seen = np.triu(np.ones(sight.shape[1:], dtype=bool), 1), np.zeros(len(sight))
    chosen: list[tuple[int, int]] = []
    while free.any() and len(chosen) < most:
        j, k = _best_pair(sight, seen, free)
        free[j, k], seen = False, np.maximum(seen, sight[:, j, k])
        chosen.append((columns[j], columns[k]))
    return chosen


def worst_rows(result: Screening, groups: list[int]) -> Ints:
    """The flagged rows of those groups that lie farthest past their cutoff."""
    rows = result.ranked()
    return rows[np.isin(result.sample.group_of(rows), groups)][:_ROWS_CONSULTED]


def _best_pair(sight: Floats, seen: Floats, free: Any) -> tuple[int, int]:
    gain = np.where(free, _gain(sight, seen[:, None, None]), -1)
    j, k = np.unravel_index(gain.argmax(), gain.shape)
    return int(j), int(k)


def _gain(sight: Floats, seen: Floats) -> Floats:
    """What a view adds to those already chosen; among equals, what it shows by itself."""
    return np.asarray((np.maximum(sight, seen) + sight / 100).sum(axis=0))


def _sight(result: Screening, rows: Ints) -> Floats:
    """How well each row stands out in each pair of columns. Passing the cutoff counts most."""
    p = result.sample.p
    excess = np.array([_pair_excess(result, row) for row in rows.tolist()]).reshape(-1, p, p)
    excess = np.clip(np.nan_to_num(excess), 0, 1e6)
    return np.asarray(np.minimum(excess, _PLAIN_SIGHT) ** 2 + np.log1p(excess))


def _pair_excess(result: Screening, row: int) -> Floats:
    """The part of a row's score that lies in each pair of columns, in cutoffs."""
    group = int(result.sample.group_of(np.array(row)))
    cutoff = result.assessment.cutoffs(result.sample, np.array([row]))[0]
    x = result.sample.take(np.array([row]))[0]
    with np.errstate(all="ignore"):
        if (normal := result.rule.plane(result.fit, group)) is not None:
            alone = np.abs(normal) * np.sqrt(np.diag(result.fit["cov"][group]))
            alone = (normal != 0) + alone / (alone.max() or 1)
        elif result.rule.shape == "ellipse":
            sd, cor = correlation(result.fit["cov"][group])
            z = (x - result.fit["center"][group]) / sd
            squared = z[:, None] ** 2 + (z - cor * z[:, None]) ** 2 / (1 - cor**2)
            np.fill_diagonal(squared, z**2)
            return np.asarray(squared / cutoff)
        elif not result.rule.is_joint:
            alone = result.row_explanation(row).columns["score"] / cutoff
            alone = np.where(alone > 1, alone, 0)
            return np.asarray(np.maximum.outer(alone, alone) + np.minimum.outer(alone, alone) / 10)
        else:
            alone = result.row_explanation(row).columns.get("share", np.zeros(len(x))) / cutoff
        return np.asarray(np.add.outer(alone, alone))

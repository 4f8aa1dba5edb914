"""Which columns gave one row its score."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
from matplotlib.axes import Axes

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.present.plots.canvas import AnyFigure, Canvas, Drawn
from oddpoint.present.plots.marks import on_scale, span
from oddpoint.present.plots.style import BLUE, INK, LIMIT, PALE_BLUE, SMALL, VERMILION, literal
from oddpoint.rules.explanation import Explanation, beside
from oddpoint.screening.result import Screening
from oddpoint.wording import as_given, counted, number

_MOST_BARS = 12


def contributions(
    result: Screening,
    label: Hashable = None,
    *,
    position: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """The bars of ``result.explain(label)``, each with the row's value and what was expected.

    For a joint rule the bars are shares that sum to the score; a negative one makes the row less
    odd. For a rule on single columns they are each column's score.

    Examples
    --------
    >>> import oddpoint as op
    >>> op.plots.contributions(op.screen(op.sample_data("seeded")), 121).get_suptitle()
    'Row 121 is flagged: score 86.89, cutoff 7.378'
    """
    canvas = Canvas(result, ax, fig)
    canvas.missed[:] = False
    if label is None and position is None:
        raise OddpointError("Name the row whose score to share out, with `label` or `position`.")
    why = result.explain(label, position=position)
    if why.flagged is None:
        raise OddpointError(f"{why!r} It has no score to share out; choose another row.")
    lengths, measure = _lengths(canvas, why)
    order = np.argsort(-np.abs(lengths), kind="stable")
    shown, rest = order[:_MOST_BARS], order[_MOST_BARS:]
    shown = shown[np.argsort(-lengths[shown], kind="stable")]
    names = [literal(result.columns[j], 24) for j in shown]
    remarks = [_remark(why, j) for j in shown]
    bars = lengths[shown]
    if len(rest) and "share" in why.columns:
        names.append(counted(len(rest), "other column"))
        bars, remarks = np.append(bars, lengths[rest].sum()), [*remarks, ""]
    elif len(rest):
        canvas.note(f"Shown: the longest {_MOST_BARS} of {len(lengths):,} columns' bars.")
    (panel,) = canvas.grid([0], 1, 0.5 + 0.27 * max(len(bars), 3), 6.2)
    limit = [] if result.rule.is_joint else [why.cutoff]
    span(panel.xaxis, bars, 0, limit, margin=0.04)
    strong = bars > (limit[0] if limit else 0)
    drawn = panel.barh(
        np.arange(len(bars)),
        np.clip(np.nan_to_num(bars), *panel.get_xbound()),
        0.65,
        color=np.where(strong, VERMILION if why.flagged else BLUE, PALE_BLUE),
        ec=INK,
        lw=0.5,
    )
    for bar, length in zip(drawn, bars, strict=True):
        if not (on_scale(length) or np.isnan(length)):
            bar.set_hatch("//")
            canvas.note("A hatched bar runs off the scale.")
    panel.axvline(0, c=INK, lw=0.8)
    for value in limit:
        panel.axvline(value, label="cutoff", **LIMIT)
    panel.set_yticks(range(len(bars)), names)
    panel.set(xlabel=measure, ylim=(len(bars) - 0.4, -0.6))
    panel.tick_params(axis="y", length=0)
    panel.spines["left"].set_visible(False)
    for y, remark in enumerate(remarks):
        panel.text(1.02, y, remark, transform=panel.get_yaxis_transform(), va="center", size=SMALL)
    where = f" ({literal(why.group, 20)})" if why.group else ""
    return canvas.finish(
        f"Row {literal(why.label, 20)}{where} is {'' if why.flagged else 'not '}flagged: "
        f"score {number(why.score)}, cutoff {number(why.cutoff)}"
    )


def _lengths(canvas: Canvas, why: Explanation) -> tuple[Floats, str]:
    """Each column's bar, and what it measures."""
    result = canvas.result
    if not result.rule.is_joint:
        return why.columns["score"].to_numpy(), result.rule.score_name
    if "expected" not in why.columns or not (
        result.rule.shape == "ellipse" or "share" in why.columns
    ):
        raise OddpointError(f"Method {result.method!r} does not share its score out among columns.")
    rows = np.array([why.position])
    group = int(result.sample.group_of(rows)[0])
    if (normal := result.rule.plane(result.fit, group)) is None:
        source = "the other columns" if why.axes is not None else "the rows around it"
        if result.sample.p > 1:
            canvas.note(f"Beside each bar: the value, and what {source} suggest.")
        return why.columns["share"].to_numpy(), f"share of the {result.rule.score_name}"
    canvas.note("Beside each bar: the value, and the one that would lie on the exact fit.")
    gap = abs(normal @ (result.sample.take(rows)[0] - result.fit["center"][group]))
    slope = np.abs(normal) * result.sample.take(result.sample.complete_members(group)).std(axis=0)
    moves = np.divide(gap, slope, out=np.zeros(len(slope)), where=slope > 0)
    return moves, "standard deviations from the exact fit"


def _remark(why: Explanation, column: int) -> str:
    row = why.columns.iloc[column]
    value = float(row["value"])
    if np.isnan(value):
        return "missing"
    if "lower" in row:
        return f"{as_given(value)}, limits {number(row['lower'])} to {number(row['upper'])}"
    if np.isnan(row["expected"]):
        return as_given(value)
    return f"{as_given(value)}, expected {beside(row['expected'], value)}"

"""Plots of the scores themselves."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, Locator, MaxNLocator, NullLocator

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.present.plots.canvas import AnyFigure, Canvas, Drawn
from oddpoint.present.plots.marks import mark, on_scale, span, verdicts
from oddpoint.present.plots.selection import choose_groups
from oddpoint.present.plots.style import GUIDE, LIMIT, WIDTH, literal
from oddpoint.progress import silent
from oddpoint.rules.ellipse import EllipseRule
from oddpoint.rules.methods.mahalanobis import Mahalanobis
from oddpoint.rules.methods.mcd import Mcd
from oddpoint.rules.results import Origin
from oddpoint.screening.result import Screening

#: Scores of more cutoffs than this would flatten the rest, so the axis turns logarithmic.
_LINEAR_CUTOFFS = 15


def scores(
    result: Screening,
    *,
    group: Any = None,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """Each row's score against the cutoff, in the order of the table or along its time index.

    Rows that were not assessed run along the bottom. See ``docs/plots.md`` for the options.

    Examples
    --------
    >>> import oddpoint as op
    >>> op.plots.scores(op.screen(op.sample_data("seeded"))).axes[0].get_ylabel()
    'squared distance'
    """
    canvas = Canvas(result, ax, fig, labels)
    groups, done = choose_groups(canvas, group), result.assessment
    panels = canvas.panels(len(groups), shape=0.5 if len(groups) == 1 else 0.9, alone=WIDTH)
    for panel, g in zip(panels, groups, strict=True):
        rows = result.sample.members(g)
        assessed = done.assessed[rows]
        x, xlabel = _row_axis(panel, result.data.index, rows)
        y = np.where(assessed, done.score[rows], np.nan)
        cutoffs = np.where(assessed, done.cutoffs(result.sample, rows), np.nan)
        _score_axis(canvas, panel.yaxis, y, done.cutoff[g], cutoffs)
        if np.isnan(done.cutoff[g]) and assessed.any():
            order = np.argsort(x, kind="stable")
            panel.step(x[order], cutoffs[order], where="mid", label="cutoff", **LIMIT)
        verdicts(canvas, panel, rows, x, y)
        floor = np.full((~assessed).sum(), panel.get_ybound()[0] / 2)
        mark(canvas, panel, "not assessed", rows[~assessed], x[~assessed], floor)
        _name_axes(canvas, panel, g, xlabel, result.rule.score_name)
    return canvas.finish()


def qq(
    result: Screening,
    *,
    group: Any = None,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """Squared distances against ``qchisq(ppoints(n), p)``, which clean normal data would follow.

    It is for ``"mahalanobis"`` and ``"mcd"``. See ``docs/plots.md`` for the options.

    Examples
    --------
    >>> import oddpoint as op
    >>> op.plots.qq(op.screen(op.sample_data("seeded"))).axes[0].get_xlabel()
    'chi-square quantile, 2 df'
    """
    canvas = Canvas(result, ax, fig, labels)
    if result.rule.shape != "ellipse":
        raise OddpointError(
            f"A chi-square Q-Q plot needs distances, which method {result.method!r} does not "
            "give; use `scores`, or method 'mahalanobis' or 'mcd'."
        )
    from scipy.special import gammaincinv

    groups, done, p = choose_groups(canvas, group), result.assessment, result.sample.p
    for panel, g in zip(canvas.panels(len(groups)), groups, strict=True):
        rows = result.sample.members(g)
        rows = rows[done.assessed[rows]]
        rows, n = rows[np.argsort(done.score[rows])], len(rows)
        offset = 3 / 8 if n <= 10 else 1 / 2
        shares = (np.arange(1, n + 1) - offset) / (n + 1 - 2 * offset)
        x = np.asarray(2 * gammaincinv(p / 2, shares), dtype=float)
        span(panel.xaxis, x, 0)
        _score_axis(canvas, panel.yaxis, done.score[rows], done.cutoff[g])
        _diagonal(panel, "clean normal data")
        verdicts(canvas, panel, rows, x, done.score[rows])
        _name_axes(canvas, panel, g, f"chi-square quantile, {p} df", result.rule.score_name)
    return canvas.finish()


def distances(
    result: Screening,
    *,
    group: Any = None,
    labels: int | None = None,
    ax: Axes | None = None,
    fig: AnyFigure | None = None,
) -> Drawn:
    """Robust against classical distance (not squared), as ``plot(covMcd(x), which = "dd")``.

    Rows at the upper left are masked: only the robust estimate sees them. Whichever distance the
    result lacks is fitted to its rows. See ``docs/plots.md`` for the options.

    Examples
    --------
    >>> import oddpoint as op
    >>> result = op.screen(op.sample_data("seeded"), method="mcd")
    >>> op.plots.distances(result).axes[0].get_ylabel()
    'robust distance'
    """
    canvas = Canvas(result, ax, fig, labels)
    groups = choose_groups(canvas, group)
    level = result.options["level"] if result.rule.shape == "ellipse" else Mcd.level
    rules: list[EllipseRule] = [Mahalanobis(level), Mcd(level)]
    for panel, g in zip(canvas.panels(len(groups)), groups, strict=True):
        (x, across), (y, up) = (_distances(canvas, rule, g) for rule in rules)
        _score_axis(canvas, panel.xaxis, x, across)
        _score_axis(canvas, panel.yaxis, y, up)
        _diagonal(panel, "equal distances")
        verdicts(canvas, panel, result.sample.members(g), x, y)
        _name_axes(canvas, panel, g, "classical distance", "robust distance")
    return canvas.finish()


def _row_axis(ax: Axes, index: pd.Index[Any], rows: Ints) -> tuple[Floats, str]:
    """Place rows at their labels if those are rising numbers or times, and else count them."""
    name = "" if index.name is None else literal(index.name, 24)
    locator: Locator = MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10])
    if isinstance(index, pd.DatetimeIndex) and not index.hasnans:
        times = index[rows].tz_localize(None).to_numpy()
        x, name = dates.date2num(times), name or "time"  # type: ignore[no-untyped-call]
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif index.dtype.kind in "iu" and index.is_monotonic_increasing and index.is_unique:
        x, name = index[rows].to_numpy(dtype=float), name or "row"
    else:
        x, name = rows + 1.0, "order of the rows"
    ax.xaxis.set_major_locator(locator)
    span(ax.xaxis, x, x.min() + (0 if np.ptp(x) else np.array([-1, 1])))
    return x, name


def _distances(canvas: Canvas, rule: EllipseRule, group: int) -> tuple[Floats, float]:
    """A group's distances and cutoff: the result's own, if it has such scores."""
    result = canvas.result
    rows = result.sample.members(group)
    if rule.score_name == result.rule.score_name:
        squared, cutoff = result.assessment.score[rows], result.assessment.cutoff[group]
    else:
        sample = result.sample.part(rows)
        fit = rule.fit(sample, silent)
        done = rule.assess(sample, fit, Origin.OWN)
        squared, cutoff = done.score, done.cutoff[0]
        seed = f", seed {Mcd.seed}" if "seed" in rule.options() else ""
        canvas.note(f"Fitted to these rows for this plot: {rule.name} (level {rule.level}{seed}).")
        if fit.problems:
            canvas.note(f"An empty panel is one in which {rule.name} could not be fitted.")
    return np.sqrt(np.maximum(squared, 0)), float(np.sqrt(cutoff))


def _score_axis(canvas: Canvas, axis: Axis, values: Floats, cutoff: float, *more: Floats) -> None:
    """Span the scores from zero, and draw the cutoff across them."""
    ax, is_upright = axis.axes, axis is axis.axes.yaxis
    top = values[on_scale(values)].max(initial=0)
    if top > _LINEAR_CUTOFFS * cutoff > 0:
        (ax.set_yscale if is_upright else ax.set_xscale)("symlog", linthresh=cutoff)
        decades = np.arange(np.ceil(np.log10(cutoff)), np.log10(top) + 0.1)
        axis.set_ticks([0, *10 ** decades[:: len(decades) // 6 + 1]])
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_locator(NullLocator())
        canvas.note("Where scores are very large, the scale is logarithmic beyond the cutoff.")
    span(axis, values, 0, cutoff, *more)
    if on_scale(cutoff):
        (ax.axhline if is_upright else ax.axvline)(cutoff, label="cutoff", **LIMIT)


def _diagonal(ax: Axes, name: str) -> None:
    line = np.linspace(0, 1, 200) ** 3 * min(ax.get_xbound()[1], ax.get_ybound()[1])
    ax.plot(line, line, label=name, **GUIDE)


def _name_axes(canvas: Canvas, ax: Axes, group: int, xlabel: str, ylabel: str) -> None:
    ax.set(xlabel=xlabel, ylabel=ylabel if canvas.starts_row(ax) else "")
    canvas.name_panel(ax, group)

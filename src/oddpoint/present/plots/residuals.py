"""The four diagnostic panels of a model, as in R's ``plot.lm``."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from oddpoint import r
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.present.plots.canvas import AnyFigure, Canvas, Drawn
from oddpoint.present.plots.marks import on_scale, span, verdicts
from oddpoint.present.plots.selection import choose_groups
from oddpoint.present.plots.style import BLUE, GREY, GUIDE, NORMAL, SMALL
from oddpoint.rules.models.groups import Models, models_of
from oddpoint.screening.result import Screening

_COOK_LEVELS = (0.5, 1.0)
#: The share of the rows under each point of the trend, and how many rows it takes.
_SPAN, _FEWEST_SMOOTHED, _MOST_SMOOTHED = 2 / 3, 10, 5000


def residuals(
    result: Screening, *, group: Any = None, labels: int | None = None, fig: AnyFigure | None = None
) -> Drawn:
    """Residuals against fitted values, normal quantiles and leverage, and their spread.

    A Cox model has two panels: its martingale and its deviance residuals.

    Examples
    --------
    >>> import oddpoint as op
    >>> len(op.screen(op.sample_data("seeded"), model="y ~ x").plot().axes)
    4
    """
    canvas, models = Canvas(result, None, fig, labels), models_of(result.assessment)
    rows = fitted_rows(canvas, models, group)
    fitted, raw, z, h = (
        models.by_row(name)[rows]
        for name in ("linear_predictor", "raw_residual", "residual", "leverage")
    )
    xlabel, raw_name, z_name = models.parts[0].axis_names
    has_leverage = not np.isnan(h).all()
    panels = canvas.panels(4 if has_leverage else 2, shape=0.95)

    def against_fitted(ax: Axes, title: str, ylabel: str, y: Floats) -> None:
        scatter(canvas, ax, rows, (fitted, y), (xlabel, ylabel), title)
        _trend(ax, fitted, y)

    against_fitted(panels[0], "Residuals vs fitted", raw_name, raw)
    panels[0].axhline(0, **GUIDE)
    if not has_leverage:
        against_fitted(panels[1], "Scaled residuals vs fitted", z_name, z)
        panels[1].axhline(0, **GUIDE)
        return canvas.finish()
    quantiles = _normal_quantiles(z)
    scatter(canvas, panels[1], rows, (quantiles, z), ("normal quantile", z_name), "Normal Q-Q")
    _quartile_line(panels[1], z)
    against_fitted(panels[2], "Scale-location", f"√|{z_name}|", np.sqrt(abs(z)))
    scatter(canvas, panels[3], rows, (h, z), ("leverage", z_name), "Residuals vs leverage")
    panels[3].axhline(0, **GUIDE)
    k = np.unique(models.k[result.sample.group_of(rows)])
    if len(k) == 1 and models.parts[0].has_cook_contours:
        _cook_contours(panels[3], k[0])
    return canvas.finish()


def fitted_rows(canvas: Canvas, models: Models, group: Any) -> Ints:
    """The rows that are in the models of those groups, or of all."""
    sample = canvas.result.sample
    rows = np.flatnonzero(~np.isnan(models.by_row("observed")))
    groups = np.unique(sample.group_of(rows)) if group is None else choose_groups(canvas, group)
    if len(groups) > 1:
        canvas.note(f"Shown together: {len(groups):,} groups, each by its own model.")
    elif canvas.result.groups.by:
        canvas.note(f"Shown: {canvas.group_name(groups[0])}.")
    return rows[np.isin(sample.group_of(rows), groups)]


def scatter(
    canvas: Canvas,
    ax: Axes,
    rows: Ints,
    points: tuple[Floats, Floats],
    names: tuple[str, str],
    title: str = "",
) -> None:
    """Draw rows by their verdicts, on axes that reach them all."""
    for axis, values, name in zip((ax.xaxis, ax.yaxis), points, names, strict=True):
        span(axis, values, *[0] * (axis is ax.yaxis or name == "leverage"), margin=0.08)
        axis.set_label_text(name)
    ax.locator_params("x", nbins=5)
    verdicts(canvas, ax, rows, *points)
    ax.set_title(title, size=NORMAL, loc="left", pad=4, weight="bold")


def _trend(ax: Axes, x: Floats, y: Floats) -> None:
    """Local lines with tricube weights (Cleveland 1979), with the farthest values pulled in."""
    shown = np.flatnonzero(on_scale(x) & on_scale(y))
    x, y = (values[shown[:: 1 + len(shown) // _MOST_SMOOTHED]] for values in (x, y))
    if len(x) < _FEWEST_SMOOTHED or np.ptp(x) <= 1e-9 * abs(x).max():
        return
    low, high = np.quantile(y, [0.25, 0.75])
    y = y.clip(low - 2 * (high - low), high + 2 * (high - low))
    at = np.quantile(x, np.linspace(0.02, 0.98, 30), method="nearest")
    u = (x - at[:, None]) / np.ptp(x)
    reach = np.quantile(abs(u), _SPAN, axis=1, keepdims=True) + 1e-6
    weights = np.maximum(1 - abs(u / reach) ** 3, 0) ** 3
    lines = (
        np.linalg.lstsq(np.c_[w, w * d], w * y, rcond=1e-6)
        for w, d in zip(np.sqrt(weights), u, strict=True)
    )
    ax.plot(at, [line[0][0] for line in lines], color=BLUE, lw=1.2, zorder=2.5, label="trend")


def _normal_quantiles(z: Floats) -> Floats:
    """R's ``qqnorm``."""
    quantiles, n = np.full(len(z), np.nan), int(np.count_nonzero(~np.isnan(z)))
    offset = 3 / 8 if n <= 10 else 1 / 2
    quantiles[np.argsort(z)[:n]] = r.qnorm((np.arange(1, n + 1) - offset) / (n + 1 - 2 * offset))
    return quantiles


def _quartile_line(ax: Axes, z: Floats) -> None:
    """R's ``qqline``."""
    if on_scale(z).any():
        ends = zip(r.qnorm([0.25, 0.75]), np.quantile(z[on_scale(z)], [0.25, 0.75]), strict=True)
        ax.axline(*ends, **GUIDE)


def _cook_contours(ax: Axes, k: float) -> None:
    """Where D = r²h/(k(1 − h)) has each level."""
    h = np.linspace(1e-3, 1, 200) * min(ax.get_xbound()[1], 1)
    for level in _COOK_LEVELS:
        for sign in (1, -1):
            z = sign * np.sqrt(level * k * (1 - h) / h)
            if ax.get_ybound()[0] < z[-1] < ax.get_ybound()[1]:
                ax.plot(h, z, label="Cook's distance", color=GREY, ls="--", lw=0.8)
                place: dict[str, Any] = {
                    "xytext": (2, 0),
                    "textcoords": "offset points",
                    "va": "center",
                }
                ax.annotate(f"{level:g}", (h[-1], z[-1]), size=SMALL, color=GREY, **place)

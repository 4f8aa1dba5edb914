"""The plots of a sequence's steps, one below the other."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from matplotlib.figure import Figure

from oddpoint.errors import OddpointError
from oddpoint.present.plots.canvas import Canvas, Drawn
from oddpoint.screening.protocol import in_step
from oddpoint.screening.result import Screening


def chosen_step(result: Screening, step: Any) -> Screening:
    """The step of that number."""
    for one in result.steps:
        if one.number == step:
            return one
    raise OddpointError(f"`step` is {step!r}; give 1 to {result.number}.")


def plot_steps(result: Screening, kind: Any, plot: Callable[..., Any], **options: Any) -> Drawn:
    """``plot`` each step in a part of one figure, at the size that it would have alone."""
    if kind == "contributions":
        row = (
            result.position_of(options["label"]) if "label" in options else options.get("position")
        )
        flags = result.ranked(1) if row is None else [result.position_of(position=row)]
        return cast("Drawn", plot(result.step_of(flags[0] if len(flags) else 0), kind, **options))
    if "ax" in options:
        raise OddpointError("`ax` holds one step; choose it with `step`, or pass `fig` instead.")
    fig, sizes = options.pop("fig", None), []
    steps = [step for step in result.steps if step.assessment.assessed.any()]
    for step in steps:
        with in_step(step.number):
            sizes.append(plot(step, kind, fig=Figure(), **options).get_size_inches())
    widths, heights = np.transpose(sizes)
    figure = Canvas(result.steps[0], None, fig).figure(widths.max(), heights.sum())
    parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)
    for step, part in zip(steps, parts.flat, strict=True):
        plot(step, kind, fig=part, **options)
    # A later step's title names it already.
    title = parts.flat[0].texts[0]
    title.set_text(f"Step 1: {title.get_text()}")
    return figure

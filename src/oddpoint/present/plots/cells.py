"""What a screening says about one column: its limits, its flags and its box."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.present.plots.marks import on_scale
from oddpoint.progress import silent
from oddpoint.rules.methods.tukey import BoxRule, Tukey
from oddpoint.screening.result import Screening

_FEW_COLUMNS = 5


def limits(result: Screening, group: int, column: int) -> Floats:
    """The values beyond which a row is flagged whatever its other columns hold, if any."""
    if not (result.fit.usable[group] and result.counts["assessed"].iloc[group]):
        return np.empty(0)
    with np.errstate(all="ignore"):
        ends = np.array(result.rule.limits(result, group, column), dtype=float)
    return np.asarray(ends[on_scale(ends)])


def in_range(result: Screening, ends: Floats) -> Floats:
    """The limits that an axis must reach. With many joint columns they lie far beyond the data."""
    return ends[:0] if result.rule.is_joint and result.sample.p > _FEW_COLUMNS else ends


@dataclass(frozen=True, eq=False)
class Box:
    """A group's values ``x`` of a column, and which are ``beyond`` the fences, or ``extreme``.

    ``stats`` holds the whiskers' ends, the box and the median, in rising order.
    """

    rows: Ints
    x: Floats
    stats: Floats
    count: float
    beyond: Bools
    extreme: Bools


def box_of(result: Screening, group: int, column: int) -> Box:
    """The box of the result's own rule, or Tukey's for a rule that has none."""
    rows = result.sample.members(group)
    x = result.sample.columns[column][rows]
    if result.rule.shape == "box":
        rule, found = cast("BoxRule", result.rule), result.fit.at((group, column))
    else:
        rule = Tukey()
        found = rule.fit(result.sample.column(column).part(rows), silent).at((0, 0))
    beyond = (x < found["lower"]) | (x > found["upper"])
    with np.errstate(all="ignore"):
        extreme = beyond & rule.severity(x, lambda name: np.atleast_1d(found[name]))["extreme"]
    within = x[~beyond & on_scale(x)]
    q1, q3 = found["q1"], found["q3"]
    stats = [within.min(initial=q1), q1, found["center"], q3, within.max(initial=q3)]
    return Box(rows, x, np.array(stats), found["count"], beyond, extreme)

"""What a screening says about one column: its limits, its flags and its box."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.present.plots.marks import on_scale
from oddpoint.present.plots.selection import exact_fit
from oddpoint.progress import silent
from oddpoint.rules.ellipse import EllipseRule
from oddpoint.rules.fences import FenceRule
from oddpoint.rules.tukey import BoxRule, Tukey
from oddpoint.screening.result import Screening

_FEW_COLUMNS = 5


def limits(result: Screening, group: int, column: int) -> Floats:
    """The values beyond which a row is flagged whatever its other columns hold, if any."""
    fit, rule = result.fit, result.rule
    ends: Any = ()
    if not (fit.usable[group] and result.counts["assessed"].iloc[group]):
        return np.empty(0)
    if isinstance(rule, FenceRule):
        with np.errstate(all="ignore"):
            ends = rule.fences({name: v[group, column] for name, v in fit.estimates.items()})
    elif isinstance(rule, EllipseRule) and exact_fit(result, group) is None:
        reach = np.sqrt(result.assessment.cutoff[group] * fit["cov"][group, column, column])
        ends = fit["center"][group, column] + np.array([-reach, reach])
    ends = np.array(ends, dtype=float)
    return np.asarray(ends[on_scale(ends)])


def in_range(result: Screening, ends: Floats) -> Floats:
    """The limits that an axis must reach. With many joint columns they lie far beyond the data."""
    return ends[:0] if result.rule.is_joint and result.sample.p > _FEW_COLUMNS else ends


def flagged_in(result: Screening, column: int) -> Bools:
    """The rows that are flagged for this column. A joint rule flags a row for all of them."""
    if not isinstance(result.rule, FenceRule):
        return result.assessment.flagged
    return result.rule.judge_column(result.sample, result.fit, column, result.origin, {})[1]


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
    if isinstance(result.rule, BoxRule):
        rule: BoxRule = result.rule
        found = {name: value[group, column] for name, value in result.fit.estimates.items()}
    else:
        rule = Tukey()
        alone = replace(result.sample, names=(column,), columns=(x,), codes=None, groups=1)
        found = {name: value[0, 0] for name, value in rule.fit(alone, silent).estimates.items()}
    beyond = (x < found["lower"]) | (x > found["upper"])
    with np.errstate(all="ignore"):
        extreme = beyond & rule.severity(x, lambda name: np.atleast_1d(found[name]))
    within = x[~beyond & on_scale(x)]
    q1, q3 = found["q1"], found["q3"]
    stats = [within.min(initial=q1), q1, found["center"], q3, within.max(initial=q3)]
    return Box(rows, x, np.array(stats), found["count"], beyond, extreme)

"""The medcouple (Brys, Hubert and Struyf 2004) and the fences of the adjusted boxplot."""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.grouping import sorted_groups


@np.errstate(all="ignore")
def group_medcouple(x: Floats, codes: Ints | None, groups: int) -> Floats:
    """Each group's medcouple, as ``adjboxStats`` takes it."""
    ranked = sorted_groups(x, codes, groups)
    result = np.full(groups, np.nan)
    for group in np.flatnonzero(ranked.n):
        z = ranked.values[ranked.starts[group] :][: ranked.n[group]]
        z = z - np.median(z)
        above, below = z[z >= 0, None], z[z <= 0][::-1]
        signs = np.sign(np.arange(len(above))[:, None] + np.arange(len(below)) + 1 - np.sum(z == 0))
        h = np.sort(np.where(above == below, signs, (above + below) / (above - below)), axis=None)
        result[group] = np.median(h) if len(z) <= 100 else h[(len(h) - 1) // 2]
    return result


@np.errstate(all="ignore")
def adjusted_fences(
    lower: Floats, upper: Floats, mc: Floats, coef: float, a: float = -4.0, b: float = 3.0
) -> tuple[Floats, Floats]:
    """The fences of Hubert and Vandervieren (2008), stretched towards the longer tail."""
    exponents = np.where(mc >= 0, [a * mc, b * mc], [-b * mc, -a * mc])
    stretch = np.reshape([math.exp(power) for power in exponents.flat], exponents.shape)
    below, above = coef * stretch * (upper - lower)
    return lower - below, upper + above

"""robustbase's ``huberize``, which ``mc`` applies first to tame astronomically distant values."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.order.qn import qn_scale
from oddpoint.numerics.order.quantiles import MAD_CONSTANT, median
from oddpoint.numerics.order.selection import OrderStatistics

_HUBER_K = 1.5
_HUBER_TOLERANCE = 1e-6
#: A Qn below this share of the MAD is the rounding noise between ties. R takes it for the scale,
#: and pulls in the whole sample.
_NOISE = 1e-8
#: So is any scale below this share of the median, as when the MAD is such noise too.
_ROUNDING = 1e-14
#: The shares cut from each end of the deviations when Qn is zero, tried in this order.
_TRIMS = (5 / 16, 4 / 16, 3 / 16, 2 / 16, 1 / 16)


@kernel
def steps_rule_out_clipping(span: Any, smallest_step: Any, n: int, c: float) -> Any:
    """Whether ``c`` scales surely exceed the ``span`` of values that are not nearly all equal.

    The scale is Qn, which is about a step at least, or a mean with half a step among its terms.
    """
    return span < c * (smallest_step / (4 * n))


@kernel
def is_beyond_clipping(x: Floats, c: float) -> bool:
    """Whether :func:`huberize` is sure to leave the sorted ``x`` alone, judged in O(n).

    Skipping it then makes the adjusted boxplots of 1,000 groups of 100 seven times as fast.
    """
    n = len(x)
    if n < 3 or c == math.inf:
        return True
    if x[n // 16] == x[n - 1 - n // 16]:
        return False
    steps = x[1:] - x[:-1]
    smallest_step = np.where(steps > 0, steps, math.inf).min()
    if steps_rule_out_clipping(x[n - 1] - x[0], smallest_step, n, c):
        return True
    # Failing that, Qn exceeds a distance if too few pairs are that close.
    needed = (x[n - 1] - x[0]) / (0.8 * c)
    close_pairs = n * (n - 1) // 2 - np.searchsorted(x, x - needed).sum()
    return bool(needed < math.inf and close_pairs < (n // 2 + 1) * (n // 2) // 2)


def huberize(x: Floats, c: float) -> None:
    """Pull the sorted ``x`` in, in place, to ``c`` robust scales from Huber's centre."""
    n = len(x)
    with np.errstate(all="ignore"):
        sample = OrderStatistics(x)
        middle = median(sample)
        mad = MAD_CONSTANT * median(sample.deviations(middle))
        center = _huber_center(x, middle, mad)
        scale = qn_scale(x)
        rounding = _ROUNDING * abs(middle) if math.isfinite(middle) else 0.0
        if scale <= rounding or scale < _NOISE * mad < math.inf:
            deviations = np.sort(np.abs(x - center))
            for cut in (math.floor(n * trim) for trim in _TRIMS):
                if (scale := _mean(deviations[cut : n - cut])) > rounding:
                    break
        if math.isfinite(center) and math.isfinite(scale):
            np.clip(x, center - c * scale, center + c * scale, out=x)


def _huber_center(x: Floats, center: float, scale: float) -> float:
    """Huber's M-estimate of location at a fixed ``scale``, iterated from ``center``."""
    if not (math.isfinite(center) and 0 < scale < math.inf):
        return center
    # Rounding can leave a cycle wider than the tolerance, so a centre seen before ends it too.
    seen = set()
    while center not in seen:
        seen.add(center)
        moved = _mean(np.clip(x, center - _HUBER_K * scale, center + _HUBER_K * scale))
        if not _HUBER_TOLERANCE * scale <= abs(center - moved) < math.inf:
            break
        center = moved
    return center


def _mean(x: Floats) -> float:
    try:
        return math.fsum(x) / len(x)
    except (OverflowError, ValueError):  # The sum left the range of doubles.
        return math.inf

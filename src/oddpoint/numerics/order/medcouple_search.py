"""The median of the medcouple's kernel, by the search of Brys, Hubert and Struyf (2004).

Pair each value below the median (a row) with each value above it (a column), both in falling
order: the kernel then falls along rows and columns. As in Johnson and Mizoguchi (1978), each round
takes the weighted median of the rows' middle candidates and discards a quarter or more of them.

R counts kernel values within ``eps1`` of a trial as equal to it, and stops at the first trial that
holds the median rank. On rounded data its last bits therefore depend on the trials, so these are
the published ones, although sampling would need fewer. The search and its tolerances follow
robustbase's ``mc`` (Verbeke, Koller and Maechler).

The rounds work on whole arrays, so that no table of a lab's size needs the compiler.
"""

from __future__ import annotations

import math
import sys
from typing import Any, TypeAlias

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import inline_kernel, kernel, kernel_or
from oddpoint.numerics.jit.simd import where
from oddpoint.numerics.order.hoare import weighted_order_statistic

#: Stands in for infinity and bounds the rest, so that sums and differences stay finite.
_HUGE = sys.float_info.max / 4
#: The gap within which values tie, the trial, its slack, and whether to exceed it strictly.
_Test: TypeAlias = tuple[float, float, float, bool]


def listed_medcouples(samples: Floats, reflect: bool, eps1: float) -> Floats:
    """The medcouple of each row of sorted, distinct, finite values, by its definition.

    That is the median of (a + b) / (a − b) over the deviations a ≥ 0 ≥ b from the median. The
    search ends within its slack of the median, so on the same value unless another is that near:
    such a row gets NaN. This spares the simulation behind a small table's report the compiler.
    """
    count, n = samples.shape
    z = samples - (samples[:, (n - 1) // 2, None] + samples[:, n // 2, None]) / 2
    above, below = z[:, None, n // 2 :], z[:, : (n + 1) // 2, None]
    ratios = above + below
    with np.errstate(invalid="ignore"):
        ratios /= above - below
    if n % 2:
        ratios[:, -1, 0] = 0
    ratios = ratios.reshape(count, -1)
    size = ratios.shape[1]
    first, last = (size - 1) // 2, size // 2
    ratios.partition(first)
    lower = ratios[:, first]
    upper = ratios[:, last:].min(axis=1)
    result = (lower + upper) / 2 if reflect else lower
    slack = 4 * eps1 * (eps1 + 1) + 2.0**-50
    near = (ratios >= lower[:, None] - slack) & (ratios <= upper[:, None] + slack)
    return np.where(np.count_nonzero(near, axis=1) > 1 + last - first, np.nan, result)


@kernel
def lower_medcouple(falling: Floats, scaled: bool, eps1: float, eps2: float, maxit: int) -> float:
    """The lower median of the kernel, or NaN if ``maxit`` rounds do not reach it.

    ``falling`` holds three or more values in falling order.
    """
    n, sizes = len(falling), np.abs(falling)
    shrink = 0.25 if ((sizes > _HUGE) & (sizes < math.inf)).any() else 1.0
    z = np.minimum(np.maximum(shrink * falling, -_HUGE), _HUGE)
    center = z[n // 2] if n % 2 else (z[n // 2 - 1] + z[n // 2]) / 2
    at_top = _is_tied(z[0] - center, eps1 * abs(center))
    at_bottom = _is_tied(z[n - 1] - center, eps1 * abs(center))
    if at_top or at_bottom:
        return float(int(at_bottom) - int(at_top))
    unit = 2 * max(z[0] - center, center - z[n - 1]) if scaled else 1.0
    # R adds this floor to unscaled data too, which makes its answer depend on the units.
    tolerance = eps1 * (abs(center / unit) + (eps1 if scaled else 0.0))
    z = (z - center) / unit
    # R leaves the rounding noise in, and then divides one speck of it by another.
    z = np.where(_is_tied(z, tolerance), 0.0, z)
    above, below = z[: (z >= 0).sum()], z[(z > 0).sum() :]
    return _search(above, below, n, eps1, 2 * eps2 if scaled else 0.0, maxit)


@inline_kernel
def _is_tied(deviation: Any, tolerance: float) -> Any:
    return (np.abs(deviation) < tolerance) | (deviation == 0)


@inline_kernel
def _ratio(above: Floats, below: Floats, row: Any, column: Any, closest: float) -> Any:
    """The kernel. Among values tied at the median it is 1, 0 or −1, by the side of the diagonal."""
    a, b = above[column], below[row]
    return where(a - b <= closest, np.sign(len(above) - 1.0 - row - column), (a + b) / (a - b))


@kernel
def _search(above: Floats, below: Floats, n: int, eps1: float, closest: float, maxit: int) -> float:
    rows, columns = len(below), len(above)
    rank = rows * columns // 2
    # A row's candidates are the columns from left to before right. Over all rows, ``passed``
    # kernel values lie before the left ends.
    left, right = np.zeros(rows, np.int64), np.full(rows, columns, np.int64)
    passed = 0
    for _ in range(maxit):
        widths = np.maximum(right - left, 0)
        candidates = widths.sum()
        if candidates <= n:
            values = -_stretches(above, below, closest, left, widths)
            return 0.0 - weighted_order_statistic(
                values, np.ones(candidates, np.int64), rank - passed
            )
        values = _stretches(above, below, closest, left + widths // 2, np.minimum(widths, 1))
        trial = weighted_order_statistic(values, widths[widths > 0], candidates // 2)
        slack = eps1 * (eps1 + abs(trial))
        ends = _ends(above, below, (closest, trial, slack, True))
        if ends.sum() > rank:
            right = ends
            continue
        left = _ends(above, below, (closest, trial, slack, False))
        passed = left.sum()
        if passed > rank:
            return trial
    return math.nan


def _stretches_at_once(
    above: Floats, below: Floats, closest: float, firsts: Ints, counts: Ints
) -> Floats:
    rows = np.arange(len(below)).repeat(counts)
    columns = np.arange(len(rows)) + (firsts + counts - counts.cumsum())[rows]
    return np.asarray(_ratio(above, below, rows, columns, closest))


@kernel_or(_stretches_at_once)
def _stretches(above: Floats, below: Floats, closest: float, firsts: Ints, counts: Ints) -> Floats:
    """From each row, ``counts`` kernel values from the column ``firsts`` on."""
    values, done = np.empty(counts.sum()), 0
    for row in range(len(below)):
        for column in range(firsts[row], firsts[row] + counts[row]):
            values[done] = _ratio(above, below, row, column, closest)
            done += 1
    return values


@inline_kernel
def _is_before(value: Any, trial: float, slack: float, strictly: bool) -> Any:
    """Whether it exceeds the trial by more than ``slack``, or else falls short by no more."""
    return value - trial > slack if strictly else trial - value <= slack


@kernel
def _walk(above: Floats, below: Floats, test: _Test, ends: Ints, row: int) -> None:
    """R's walk along the border, from ``row`` until it meets the ``ends`` that are already there.

    Rounding can leave the values out of order, and then the direction of the walk matters.
    """
    closest, trial, slack, strictly = test
    step, edge = (-1, 0) if strictly else (1, len(above))
    column = ends[row - step] if 0 <= row - step < len(below) else edge
    while 0 <= row < len(below):
        while column != len(above) - edge:
            value = _ratio(above, below, row, column if strictly else column - 1, closest)
            if _is_before(value, trial, slack, strictly) != strictly:
                break
            column -= step
        if ends[row] == column:
            return
        ends[row] = column
        row += step


def _solve(above: Floats, below: Floats, test: _Test) -> Ints:
    """Guess the ends by solving (a + b) / (a − b) = t for a, and walk only where that is wrong."""
    closest, trial, slack, strictly = test
    t, size = trial + (slack if strictly else -slack), len(above)
    ends = (-above).searchsorted(
        below * (1 + t) / max(1 - t, 1e-300), "left" if strictly else "right"
    )
    tied = np.flatnonzero(below == 0)  # In these rows, 1 gives way to 0 and -1 at the diagonal.
    ends[tied] = size - 1 - tied + _is_before(0.0, *test[1:]) if -1 < t < 1 else ends[tied]
    # The walk passes the columns between two rows' ends, and stops at each row's own.
    starts = np.append(ends[1:], 0) if strictly else np.append(size, ends[:-1])
    rows, counts, stops = np.arange(len(below)), abs(ends - starts), ends - (not strictly)
    passed = _stretches(above, below, closest, np.minimum(starts, ends), counts)
    met = _ratio(above, below, rows, stops.clip(0, size - 1), closest)
    is_wrong = (_is_before(met, *test[1:]) == strictly) & (stops >= 0) & (stops < size)
    if len(missteps := np.flatnonzero(_is_before(passed, *test[1:]) != strictly)):
        is_wrong[rows.repeat(counts)[missteps]] = True
    for row in np.flatnonzero(is_wrong)[:: -1 if strictly else 1].tolist():
        _walk(above, below, test, ends, row)
    return ends


@kernel_or(_solve)
def _ends(above: Floats, below: Floats, test: _Test) -> Ints:
    """How many of each row's values are before the trial."""
    ends = np.full(len(below), -1, np.int64)
    _walk(above, below, test, ends, len(below) - 1 if test[3] else 0)
    return ends

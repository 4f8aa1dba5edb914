"""Medians and median absolute deviations in a window that moves along a series.

A series of n values has n − width + 1 full windows, and the results have an entry for each.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.jit.kernels import inline_kernel, is_compiled, kernel, select
from oddpoint.numerics.order.quantiles import MAD_CONSTANT, median, rank

#: Values that are sorted at once: few enough to stay in the processor's cache.
_BLOCK_SIZE = 65_536
#: Beyond this width, pandas finds medians sooner than sorting each window does.
_WIDEST_SORTED = 128
#: And beyond this one, sooner than the compiled loop.
_WIDEST_MOVED = 4096
_SORTING_SECONDS = 6e-9


def over_windows(combine: np.ufunc, x: NDArray[Any], width: int) -> NDArray[Any]:
    """Each window's maximum, or the like: anything that may count a value twice."""
    covered = 1
    while covered < width:
        step = min(covered, width - covered)
        x, covered = combine(x[:-step], x[step:]), covered + step
    return x


def any_in_window(marked: Bools, width: int) -> Bools:
    """Which windows hold a marked value."""
    return over_windows(np.logical_or, marked, width)


def window_medians(x: Floats, width: int) -> Floats:
    """R's ``median`` of each window; NaN if it has a missing value."""
    medians, upper, _ = _middles(x, width, with_deviations=False)
    if width % 2 == 0 and len(medians):
        pairs = np.arange(2 * len(medians), dtype=np.int64) // 2
        with np.errstate(all="ignore"):
            medians = median(rank(np.column_stack([medians, upper]).ravel(), pairs, len(medians)))
    return np.where(any_in_window(np.isnan(x), width), np.nan, medians)


def window_medians_and_mads(x: Floats, half: int) -> tuple[Floats, Floats]:
    """``median`` and ``mad`` of each window of 2·half + 1 values; NaN if it has a missing value."""
    medians, _, deviations = _middles(x, 2 * half + 1, with_deviations=True)
    is_incomplete = any_in_window(np.isnan(x), 2 * half + 1)
    medians[is_incomplete] = deviations[is_incomplete] = np.nan
    with np.errstate(over="ignore"):
        return medians, MAD_CONSTANT * deviations


def hampel_outliers(x: Floats, half: int, threshold: float) -> tuple[Bools, Floats, Floats]:
    """Whether each window's middle value is over ``threshold`` MADs from its median; and those."""
    medians, mads = window_medians_and_mads(x, half)
    with np.errstate(all="ignore"):
        return np.abs(x[half : half + len(medians)] - medians) > threshold * mads, medians, mads


def smooth_ends(y: Floats, half: int) -> Floats:
    """Running medians ``y``, with the ``half`` raw values at each end smoothed as by Tukey (1977).

    Towards an end the windows shrink, and the last value is the median of itself, its neighbour
    and a straight line's extrapolation. Missing values are skipped.
    """
    smooth = y.copy()
    ends = ((y, smooth), (y[::-1], smooth[::-1])) if half else ()
    with np.errstate(all="ignore"):
        for raw, end in ends:
            for i in range(1, half):
                end[i] = _end_median(raw[: 2 * i + 1])
        for raw, end in ends:
            end[0] = _end_median(np.array([raw[0], end[1], end[1] - 2 * (end[2] - end[1])]))
    return smooth


def _end_median(values: Floats) -> float:
    """Of the values present. R takes the lower of a middle pair, but its mean in a window of 3."""
    present = values[~np.isnan(values)]
    if len(values) == 3 or not len(present):
        return float(median(rank(values, None, 1)))
    middle = (len(present) - 1) // 2
    return float(np.partition(present, middle)[middle])


def _middles(x: Floats, width: int, *, with_deviations: bool) -> Floats:
    """Each window's lower and upper middle value, and if it is odd its median deviation.

    The half + 1 values nearest to the median are neighbours in sorted order. So the median
    deviation is the least, over all such runs, of the greater deviation at a run's two ends.
    """
    found, half = np.empty((3, max(len(x) - width + 1, 0))), width // 2
    if not found.size:
        return found
    # Each form orders 0 and −0 in its own way, so all zeros are made positive.
    x, ranks = np.where(np.isnan(x), np.inf, x) + 0.0, [(width - 1) // 2, half]
    cost = width if with_deviations else min(width, _WIDEST_SORTED)
    move = select(_move_window, found.shape[1] * cost * _SORTING_SECONDS)
    if is_compiled(move) and (with_deviations or width <= _WIDEST_MOVED):
        move(x, np.sort(x[:width]), with_deviations, found)
    elif with_deviations or width <= _WIDEST_SORTED:
        count = max(_BLOCK_SIZE // width, 1)
        for start in range(0, found.shape[1], count):
            windows = sliding_window_view(x[start : start + count + width - 1], width).copy()
            windows.sort()
            part = found[:, start : start + count]
            part[:2] = windows.T[ranks]
            if with_deviations:
                ordered = windows.T.copy() if width <= _WIDEST_SORTED else windows.T
                with np.errstate(all="ignore"):
                    reach = np.maximum(part[0] - ordered[: half + 1], ordered[half:] - part[0])
                    part[2] = reach.min(axis=0)
    else:
        import pandas as pd

        # pandas takes an infinite value for a missing one, so it is given the values' ranks.
        order = np.argsort(x)
        rolling = pd.Series(np.argsort(order)).rolling(width)
        for side, wanted in enumerate(sorted(set(ranks))):
            places = rolling.quantile(wanted / (width - 1), "nearest").to_numpy()[width - 1 :]
            found[side:2] = x[order[places.astype(np.int64)]]
    return found


@kernel
def _move_window(x: Floats, window: Floats, with_deviations: bool, found: Floats) -> None:
    """The same from one sorted window, in which each new value takes the place of the oldest.

    From run to run the deviation at the low end falls and that at the high end rises, so the least
    is beside the first run in which the high end is the farther. That run seldom moves far.
    """
    width, half, run = len(window), len(window) // 2, 0
    for start in range(found.shape[1]):
        if start:
            _replace(window, x[start - 1], x[start + width - 1])
        center = window[half]
        found[0, start], found[1, start] = window[(width - 1) // 2], center
        if with_deviations:
            while run > 0 and center - window[run - 1] <= window[run - 1 + half] - center:
                run -= 1
            while center - window[run] > window[run + half] - center:
                run += 1
            below = center - window[run - 1] if run else np.inf
            least = min(window[run + half] - center, below)
            found[2, start] = least if np.isfinite(center) else np.nan


@inline_kernel
def _replace(window: Floats, old: float, new: float) -> None:
    """Put ``new`` for ``old`` in a sorted window. Unsigned indices are quicker to use."""
    place, size = 0, len(window)
    while size > 1:
        place += (size // 2) * (window[np.uint64(place + size // 2 - 1)] < old)
        size -= size // 2
    while place + 1 < len(window) and window[np.uint64(place + 1)] < new:
        window[np.uint64(place)] = window[np.uint64(place + 1)]
        place += 1
    while place > 0 and window[np.uint64(place - 1)] > new:
        window[np.uint64(place)] = window[np.uint64(place - 1)]
        place -= 1
    window[place] = new

"""Medians and median absolute deviations in a window that moves along a series.

A series of n values has n − width + 1 full windows, and the results have an entry for each.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.order.quantiles import MAD_CONSTANT, median, rank

#: Values that are sorted at once: few enough to stay in the processor's cache.
_BLOCK_SIZE = 65_536
#: Beyond this width, updating one ordered window is quicker than sorting each.
_WIDEST_SORTED = 128


def complete_windows(x: Floats, width: int) -> Bools:
    """Which windows have no missing value."""
    missing = np.concatenate([[0], np.cumsum(np.isnan(x))])
    is_complete: Bools = missing[width:] == missing[:-width]
    return is_complete


def window_medians(x: Floats, width: int) -> Floats:
    """R's ``median`` of each window; NaN if it has a missing value."""
    middle = sorted({(width - 1) // 2, width // 2})
    values = _order_statistics(x, width, middle)
    medians = values[:, 0]
    if len(middle) == 2 and len(values):
        pairs = np.arange(values.size, dtype=np.int64) // 2
        with np.errstate(all="ignore"):
            medians = median(rank(values.ravel(), pairs, len(values)))
    return np.where(complete_windows(x, width), medians, np.nan)


def window_medians_and_mads(x: Floats, half: int) -> tuple[Floats, Floats]:
    """``median`` and ``mad`` of each window of 2·half + 1 values; NaN if it has a missing value.

    The half + 1 values nearest to the median are neighbours in sorted order. So the median
    deviation is the least, over all such runs, of the greater deviation at a run's two ends.
    """
    width = 2 * half + 1
    medians, deviations = np.empty((2, max(len(x) - width + 1, 0)))
    with np.errstate(all="ignore"):
        for part, windows in _sorted_windows(x, width):
            ordered = np.ascontiguousarray(windows.T) if width <= _WIDEST_SORTED else windows.T
            center = medians[part] = ordered[half]
            reach = np.maximum(center - ordered[: half + 1], ordered[half:] - center)
            deviations[part] = reach.min(axis=0)
        is_incomplete = ~complete_windows(x, width)
        medians[is_incomplete] = deviations[is_incomplete] = np.nan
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


def _order_statistics(x: Floats, width: int, ranks: list[int]) -> Floats:
    """The values of the given ranks, from 0, in each window. NaN ranks last."""
    values = np.empty((max(len(x) - width + 1, 0), len(ranks)))
    if width <= _WIDEST_SORTED:
        for part, windows in _sorted_windows(x, width):
            values[part] = windows[:, ranks]
        return values
    import pandas as pd

    # pandas takes an infinite value for a missing one, so it is given the values' ranks.
    order = np.argsort(x)
    rolling = pd.Series(np.argsort(order)).rolling(width)
    for column, wanted in enumerate(ranks):
        found = rolling.quantile(wanted / (width - 1), "nearest").to_numpy()[width - 1 :]
        values[:, column] = x[order[found.astype(np.int64)]]
    return values


def _sorted_windows(x: Floats, width: int) -> Iterator[tuple[slice, Floats]]:
    """Some of the windows at a time, as sorted rows."""
    count = max(_BLOCK_SIZE // width, 1)
    for start in range(0, len(x) - width + 1, count):
        windows = sliding_window_view(x[start : start + count + width - 1], width).copy()
        windows.sort()
        yield slice(start, start + count), windows

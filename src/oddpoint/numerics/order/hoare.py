"""Selection by partitioning (Hoare 1971), for use inside kernels."""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import kernel, kernel_or


@kernel
def find(x: Floats, first: int, k: int, labels: Ints) -> None:
    """Partition ``x[first:]`` about position k until it holds its sorted value.

    This is Hoare's FIND step for step, since some of R's results depend on the order in which it
    leaves the values. ``labels``, unless it is empty, moves with them.
    """
    last, is_labelled = len(x) - 1, len(labels) > 0
    while first < last:
        pivot, up, down = x[k], first, last
        while up <= down:
            while x[up] < pivot:
                up += 1
            while x[down] > pivot:
                down -= 1
            if up <= down:
                x[up], x[down] = x[down], x[up]
                if is_labelled:
                    labels[up], labels[down] = labels[down], labels[up]
                up, down = up + 1, down - 1
        first, last = (up if down < k else first), (down if up > k else last)


def _by_sorting(values: Floats, weights: Ints, rank: int) -> float:
    order = values.argsort()
    place = int(weights[order].cumsum()[:-1].searchsorted(rank, "right"))
    return float(values[order[place]])


@kernel_or(_by_sorting)
def weighted_order_statistic(values: Floats, weights: Ints, rank: int) -> float:
    """The value at ``rank``, from 0, when each counts ``weights`` times. Overwrites both."""
    count, draw = len(values), 1
    while True:
        draw = draw * 48271 % 2147483647
        pivot = values[draw * count >> 31]
        less = not_greater = 0
        for i in range(count):
            less += weights[i] * (values[i] < pivot)
            not_greater += weights[i] * (not values[i] > pivot)
        if less <= rank < not_greater:
            return float(pivot)
        keep_less = rank < less
        kept = 0
        for i in range(count):
            value = values[i]
            values[np.uint64(kept)], weights[np.uint64(kept)] = value, weights[i]
            kept += int(value < pivot if keep_less else value > pivot)
        if kept == 0:
            return float(pivot)
        count = kept
        if not keep_less:
            rank -= not_greater

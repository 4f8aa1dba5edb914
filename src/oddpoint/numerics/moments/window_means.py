"""Means in a window that moves along a series, with the bits of ``zoo::rollmean``."""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel, select
from oddpoint.numerics.moments.extended import (
    ZERO,
    add,
    divide_by_count,
    extend,
    subtract,
    to_double,
)
from oddpoint.numerics.moments.vectors import vector_sum

#: A value this many times the usual size would cost a running total nine digits for good.
_HUGE_RATIO = 1e9
_ADDITION_SECONDS = 2e-6


def window_means(x: Floats, width: int) -> Floats:
    """The mean of each of the n − width + 1 full windows; NaN if it has a missing value.

    zoo keeps a running total, unless a value is missing: then it takes each window's ``mean``.
    Here an infinite or huge value has that effect too, so that it spoils no later window.
    """
    means = np.empty(max(len(x) - width + 1, 0))
    if not means.size:
        return means
    sizes = np.abs(x[x != 0])
    if sizes.size and not (sizes.max() < 1e300 and sizes.max() / _HUGE_RATIO <= np.median(sizes)):
        select(_fill_means, means.size * width * 3 * _ADDITION_SECONDS)(x.copy(), width, means)
        return means
    means[0], means[1:] = vector_sum(x[:width]), x[width:] - x[:-width]
    select(_accumulate, means.size * _ADDITION_SECONDS)(means)
    return means / width


@kernel
def _accumulate(values: Floats) -> None:
    """R's ``cumsum``, in place."""
    total = ZERO
    for i in range(values.size):
        total = add(total, extend(values[i]))
        values[i] = to_double(total)


@kernel
def _fill_means(x: Floats, width: int, means: Floats) -> None:
    """R's ``mean`` of each window: the plain mean, plus the mean of the residuals from it."""
    for start in range(means.size):
        total = residual = ZERO
        for i in range(start, start + width):
            total = add(total, extend(x[i]))
        mean = divide_by_count(total, width)
        if np.isfinite(to_double(mean)):
            for i in range(start, start + width):
                residual = add(residual, subtract(extend(x[i]), mean))
            mean = add(mean, divide_by_count(residual, width))
        means[start] = to_double(mean)

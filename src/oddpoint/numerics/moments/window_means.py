"""Means in a window that moves along a series, with the bits of ``zoo::rollmean``."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel, select
from oddpoint.numerics.jit.simd import product_error
from oddpoint.numerics.moments.double_double import SMALLEST_FACTOR, add_rounded, round_to_64_bits
from oddpoint.numerics.moments.extended import ZERO, add, extend, to_double
from oddpoint.numerics.moments.groups import Moments
from oddpoint.numerics.moments.vectors import vector_sum

#: A value this many times the usual size would cost a running total nine digits for good.
_HUGE_RATIO = 1e9
_ADDITION_SECONDS = 2e-6
_BLOCK_SIZE = 500_000
#: Up to so many terms, taken so many windows at a time, NumPy is done before numba has compiled.
_PLAIN_TERMS, _PLAIN_WINDOWS = 40_000_000, 8192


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
        is_extreme = ((sizes < SMALLEST_FACTOR) | (sizes > 1 / SMALLEST_FACTOR)).any()
        if is_extreme or not width <= means.size <= _PLAIN_TERMS / width:
            return _separate_means(x, width)
        starts = range(0, means.size, _PLAIN_WINDOWS)
        parts = (x[start : start + _PLAIN_WINDOWS + width - 1] for start in starts)
        with np.errstate(invalid="ignore"):
            return np.concatenate([_means_side_by_side(part, width) for part in parts])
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


def _means_side_by_side(x: Floats, width: int) -> Floats:
    """R's ``mean`` of all windows at once: a = Σx / n, and then a + Σ(x − a) / n, in 80 bits."""
    terms = sliding_window_view(x, width).T
    mean = zero = np.zeros(terms.shape[1]), np.zeros(terms.shape[1])
    for _ in range(2):
        total = zero
        for term in terms:
            total = add_rounded(*total, *add_rounded(term, zero[1], -mean[0], -mean[1]))
        quotient = total[0] / width
        product = quotient * width
        remainder = (total[0] - product) - product_error(quotient, zero[0] + width, product)
        share = round_to_64_bits(quotient, (remainder + total[1]) / width, zero[1])
        mean = add_rounded(*mean, *share)
    return np.asarray(mean[0])


def _separate_means(x: Floats, width: int) -> Floats:
    """R's ``mean`` of each window, with a block of windows at a time as the groups."""
    windows, count = sliding_window_view(x, width), max(_BLOCK_SIZE // width, 1)
    means = np.empty(len(windows))
    for start in range(0, len(windows), count):
        block = windows[start : start + count]
        values, codes = block.reshape(-1, 1).copy(), np.arange(block.size, dtype=np.int64) // width
        moments = Moments.start(len(block), 1)
        for _ in range(2):
            moments = moments.add(values, codes).end_pass()
        # A value that is not finite is left out above; it settles its window's mean.
        with np.errstate(invalid="ignore"):
            settled = np.where(np.isfinite(block), 0.0, block).sum(axis=1)
        means[start : start + count] = np.where(settled == 0, moments.mean[:, 0], settled)
    return means

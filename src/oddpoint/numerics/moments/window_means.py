"""Means in a window that moves along a series, with the bits of ``zoo::rollmean``."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.jit.kernels import is_compiled, kernel, select
from oddpoint.numerics.moments.double_double import divide_rounded, two_sum
from oddpoint.numerics.moments.extended import add, extend, to_double
from oddpoint.numerics.moments.groups import Moments
from oddpoint.numerics.moments.sum_arrays import partial_sums
from oddpoint.numerics.order.windows import over_windows

#: A value this many times the usual size would cost a running total nine digits for good.
_HUGE_RATIO = 1e9
_ADDITION_SECONDS = 6e-8
#: Below this, parts of a double-double underflow.
_UNDERFLOW = 1e-290
#: Values that are worked on together, in the processor's cache; and terms of separate means.
_CELLS, _BLOCK_SIZE = 8192, 500_000


def window_means(x: Floats, width: int, sizes: Ints | None = None) -> Floats:
    """The mean of each of the n − width + 1 full windows; NaN if it has a missing value.

    ``x`` may hold series of these ``sizes``, end to end. A window that spans two has NaN.

    zoo keeps a running total, unless a value is missing: then it takes each window's ``mean``.
    Here an infinite or huge value has that effect too, so that it spoils no later window.
    """
    means = np.full(max(len(x) - width + 1, 0), np.nan)
    if not means.size:
        return means
    sizes = np.array([len(x)]) if sizes is None else sizes[sizes > 0]
    starts, counts = sizes.cumsum() - sizes, np.maximum(sizes - width + 1, 0)
    with np.errstate(all="ignore"):
        is_tame = _is_tame(x, starts, sizes)
        changes = np.append(0.0, x[width:] - x[:-width])
        # Series of about one length are the columns of one matrix.
        shelf = np.frexp(counts * is_tame)[1]
        for chosen in (shelf == level for level in set(shelf.tolist()) - {0}):
            steps = np.arange(counts[chosen].max())[:, None]
            places, is_own = starts[chosen] + steps, steps < counts[chosen]
            terms = np.where(is_own, changes.take(places, mode="clip"), 0.0)
            terms[0] = _cumsum(x[starts[chosen] + np.arange(width)[:, None]])[-1]
            means[places[is_own]] = _cumsum(terms)[is_own] / width
        if not is_tame.all():
            is_wanted = np.arange(len(x)) < (starts + counts * ~is_tame).repeat(sizes)
            _fill_separate_means(x, width, is_wanted[: len(means)], means)
    return means


def _is_tame(x: Floats, starts: Ints, sizes: Ints) -> Bools:
    """Which series have no value that is missing, or huge beside the median of those not 0."""
    magnitudes = np.abs(x)
    largest = np.maximum.reduceat(magnitudes, starts)
    least = np.minimum.reduceat(np.where(x == 0, np.inf, magnitudes), starts)
    is_tame: Bools = largest < 1e300
    for g in np.flatnonzero(is_tame & (largest / _HUGE_RATIO > least)).tolist():
        own = magnitudes[starts[g] :][: sizes[g]]
        is_tame[g] = largest[g] / _HUGE_RATIO <= np.median(own[own > 0])
    return is_tame


def _cumsum(terms: Floats) -> Floats:
    """R's ``cumsum`` of each column, in place."""
    totals = np.zeros((3, terms.shape[1]))
    accumulate = select(_accumulate, terms.size * _ADDITION_SECONDS)
    if is_compiled(accumulate):
        accumulate(terms, totals)
        return terms
    rows = _CELLS // terms.shape[1] + 1
    for block in (terms[start : start + rows] for start in range(0, len(terms), rows)):
        highs, lows, holds = partial_sums(totals, block, np.zeros(block.shape))
        failed, their_totals = block[:, ~holds], totals[:, ~holds]
        accumulate(failed, their_totals)
        block[:], totals[:2] = (highs + lows)[1:], two_sum(highs[-1], lows[-1])
        block[:, ~holds], totals[:, ~holds] = failed, their_totals
    return terms


@kernel
def _accumulate(terms: Floats, totals: Floats) -> None:
    """The definition: add each column's terms to its total, and leave the partial sums."""
    for j in range(terms.shape[1]):
        total = float(totals[0, j]), float(totals[1, j]), int(totals[2, j])
        for i in range(len(terms)):
            total = add(total, extend(terms[i, j]))
            terms[i, j] = to_double(total)
        totals[0, j], totals[1, j], totals[2, j] = total


def _fill_separate_means(x: Floats, width: int, is_wanted: Bools, means: Floats) -> None:
    """Give the wanted windows R's ``mean``."""
    count, in_doubt = max(_CELLS, width), np.empty(len(means), bool)
    for start in range(0, len(means), count):
        part = slice(start, start + count)
        found, in_doubt[part] = _bracketed_means(x[start : start + count + width - 1], width)
        np.copyto(means[part], found, where=is_wanted[part])
    windows, count = sliding_window_view(x, width), max(_BLOCK_SIZE // width, 1)
    places = np.flatnonzero(in_doubt & is_wanted)
    for some in (places[start : start + count] for start in range(0, len(places), count)):
        means[some] = _row_means(windows[some])


def _bracketed_means(x: Floats, width: int) -> tuple[Floats, Bools]:
    """R's ``mean`` of each window from its exact sum S, and where that leaves a doubt.

    R takes a = Σx / n and then a + Σ(x − a) / n, losing up to 2⁻⁶⁴ of each result. No deviation
    exceeds the window's range. No partial sum of them exceeds P, the lesser of n / 4 ranges and
    the range of x's running total. So R's last addition rounds a number within E = 2⁻⁶⁴(range + P)
    of S / n. Rounding keeps order, so if S / n − E and S / n + E round to one double, that is R's.

    For S, the values are cut into a part whose running total is exact, and a small rest. What the
    rest's total loses, and errors of second order, add less than 2⁻¹⁰⁰·len(x)·Σ|x| to E.
    """
    values = np.where(np.isfinite(x), x, 0.0)
    size = np.abs(values).sum()
    tops = (values + 4 * size) - 4 * size
    totals = [np.append(0.0, part.cumsum()) for part in (tops, values - tops)]
    top, rest = (total[width:] - total[:-width] for total in totals)
    (lowest, highest), (least, most) = _extremes(x, width), _extremes(totals[0], width + 1)
    partial = np.minimum(width / 4 * (highest - lowest), most - least)
    error = 2.0**-64 * (highest - lowest + partial) + 2.0**-100 * len(x) * size + _UNDERFLOW
    low, high = (
        divide_rounded(*two_sum(top, rest + n * error), np.full(len(top), float(width)))[0]
        for n in (-width, width)
    )
    varies = highest > lowest
    return np.where(varies, low, highest + 0.0), varies & (low != high)


def _extremes(x: Floats, width: int) -> tuple[Floats, Floats]:
    return over_windows(np.minimum, x, width), over_windows(np.maximum, x, width)


def _row_means(windows: Floats) -> Floats:
    """The definition: R's ``mean`` of each row."""
    codes = np.arange(windows.size, dtype=np.int64) // windows.shape[1]
    moments = Moments.start(len(windows), 1)
    for _ in range(2):
        moments = moments.add(windows.reshape(-1, 1), codes).end_pass()
    # A value that is not finite is left out above; it settles its window's mean.
    settled = np.where(np.isfinite(windows), 0.0, windows).sum(axis=1)
    return np.where(settled == 0, moments.mean[:, 0], settled)

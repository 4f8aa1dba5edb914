"""The sums of ``sum_kernels`` in whole-array steps, so that a lab's table needs no compiler.

Each partial sum depends on the one before, which NumPy cannot follow in 80 bits. So all of them are
guessed at once. Each step that ``quick`` doubts is then checked against the rounded addition that
defines it. If all the steps hold, so does the total. A sum that fails is taken again term by term.
"""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.jit.simd import binade
from oddpoint.numerics.moments import quick
from oddpoint.numerics.moments.double_double import (
    GRID,
    SMALLEST_FACTOR,
    DoubleDouble,
    add_rounded,
    divide_rounded,
    multiply_rounded,
    two_sum,
)
from oddpoint.numerics.moments.extended import add
from oddpoint.numerics.moments.sum_kernels import (
    RESIDUALS,
    SQUARES,
    VALUES,
    divide_totals,
    plain_term,
    read,
)

#: Terms that are worked on together, in the processor's cache, and the most from one sum.
_CELLS, _MOST_ROWS = 30_000, 2048
#: Between this and its reciprocal, neither a quotient nor its sum with an offset leaves the range.
_SMALLEST_TOTAL = 2.0**-250


def add_groups(
    x: Floats, codes: Ints, term: int, means: Floats, pairs: tuple[Ints, Ints], totals: Floats
) -> Ints:
    """Add the terms of the finite rows that have a group to ``totals``, and count those rows."""
    (_, groups, size), (i, j) = totals.shape, pairs
    order = np.flatnonzero(np.isfinite(x).all(axis=1) & (codes >= 0) & (codes < groups))
    order = order[np.argsort(codes[order], kind="stable")]
    counts = np.bincount(codes[order], minlength=groups)
    firsts, cells = counts.cumsum() - counts, _CELLS // max(size, 1) + 1
    for some in np.array_split(np.arange(groups), 16 * groups // (cells + 16) + 1):
        done = 0
        while len(some := some[counts[some] > done]):
            stop = min(done + min(cells // len(some) + 1, _MOST_ROWS), counts[some].max())
            steps, before = np.arange(done, stop)[:, None], totals[:, some]
            rows = x[order.take(firsts[some] + steps, mode="clip")]
            high, low = _terms(term, rows, means[:, some], i, j)
            high[steps >= counts[some]] = low[steps >= counts[some]] = 0.0
            highs, lows, holds = partial_sums(before, high, low)
            totals[:2, some] = two_sum(highs[-1], lows[-1])
            for g, k in np.argwhere(~holds).tolist():
                total, own = read(before[:, g], k), means[:, some[g]]
                x_mean, y_mean = read(own, i[k]), read(own, j[k])
                for left, right in rows[: counts[some[g]] - done, g, [i[k], j[k]]].tolist():
                    total = add(total, plain_term(term, left, x_mean, right, y_mean))
                totals[:, some[g], k] = total
            done = stop
    return counts


def _terms(term: int, x: Floats, means: Floats, i: Ints, j: Ints) -> DoubleDouble:
    """``plain_term`` of rows by groups by columns; NaN if beyond the range of a double-double."""
    if term == VALUES:
        return x.copy(), np.zeros(x.shape)
    mean = np.where(means[2] == 0, means[0], np.nan)
    if term == SQUARES:
        return (x - mean) ** 2, np.zeros(x.shape)
    high, low = add_rounded(x, 0.0, -mean, -means[1])
    if term == RESIDUALS:
        return high, low
    high[(abs(high) < SMALLEST_FACTOR) & (high != 0)] = np.nan
    factors = high.take(i, -1), low.take(i, -1), high.take(j, -1), low.take(j, -1)
    high, low = quick.multiply(*factors)
    if (in_doubt := np.isnan(high)).any():
        high[in_doubt], low[in_doubt] = multiply_rounded(*(part[in_doubt] for part in factors))
    return high, low


def partial_sums(start: Floats, high: Floats, low: Floats) -> tuple[Floats, Floats, Bools]:
    """``start``, and its sum after each term along the first axis; and which guesses hold.

    The guess takes the steps of ``quick.add``. Its high parts are a plain sum of doubles. The low
    parts gather what that loses, and are rounded at each step by adding and subtracting ``grid``.
    """
    highs = np.concatenate([start[:1], high]).cumsum(axis=0)
    grid = binade(highs[1:]) * GRID
    moves = np.empty((3 * len(high) + 1, *high.shape[1:]))
    moves[0], moves[1::3] = start[1], low + two_sum(highs[:-1], high)[1]
    moves[2::3], moves[3::3] = grid, -grid
    moves = moves.cumsum(axis=0)
    lows = moves[::3].copy()
    _, is_small, is_clear = quick.round_low(highs[1:], moves[1::3].copy())
    holds = start[2] == 0
    if len(k := np.flatnonzero(~(is_small & is_clear))):
        before, after = (two_sum(highs.take(at), lows.take(at)) for at in (k, k + holds.size))
        right = add_rounded(*before, high.take(k), low.take(k))
        holds.put(k[(right[0] != after[0]) | (right[1] != after[1])] % holds.size, False)
    return highs, lows, holds


def divide_all(totals: Floats, counts: Ints, offsets: Floats, doubles: Floats) -> None:
    """``divide_totals``, which is left only the totals that are extreme or have no count."""
    is_plain = (counts > 0) & _is_moderate(totals)
    high, low = divide_rounded(*two_sum(*totals[:2]), counts.astype(np.float64))
    if offsets.size:
        is_plain &= _is_moderate(offsets)
        high, low = add_rounded(offsets[0], offsets[1], high, low)
    totals[:2], doubles[:] = np.where(is_plain, (high, low), totals[:2]), high
    for k in np.flatnonzero(~is_plain).tolist():
        one = slice(k, k + 1)
        divide_totals(totals[:, one], counts[one], offsets[:, one], doubles[one])


def _is_moderate(numbers: Floats) -> Bools:
    size = abs(numbers[0] + numbers[1])
    in_range = (size == 0) | ((size > _SMALLEST_TOTAL) & (size < 1 / _SMALLEST_TOTAL))
    return np.asarray(in_range & (numbers[2] == 0))

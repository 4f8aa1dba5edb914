"""Many tails of one gamma distribution at once: the p-values of a large screening.

Values are sorted by region, and each region's series advances one term at a time for all of them.
A value that has converged keeps its sum, so the bits are those of :func:`gamma_tail`, but the
loops have no branches and the compiler can vectorise them. Interpreted, this is only slower.
"""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.special.incomplete_gamma import (
    RESCALE,
    UNDERFLOW,
    Known,
    alternating_step,
    from_alternating,
    gamma_tail,
    is_falling,
    is_rising,
    legendre_round,
    legendre_settled,
    shape_constants,
)
from oddpoint.numerics.special.libm import EPSILON, exp
from oddpoint.numerics.special.poisson import fill_poisson_weights

_BLOCK = 1024
#: Series advance this many values together; fewer wait less for the slowest.
_LANES = 64
_LARGEST_X = 1e5
_NEAR_ZERO, _RISING, _FALLING = range(3)
#: Where a fraction's running values lie in one array. Fixed offsets prove that they do not overlap.
_Y, _B, _FIRST, _A_ODD, _B_ODD, _A_EVEN, _B_EVEN, _OPEN = range(_LANES, 9 * _LANES, _LANES)


def suits_lanes(df: Floats) -> bool:
    """Whether there is one df, in the range where the series meet no overflow or special case."""
    return df.size == 1 and 0.02 <= df.item() <= 2e4 and not 2 - 1e-9 < df.item() < 2


@kernel
def fill_chi_square_lanes(q: Floats, df: Floats, lower: bool, log_p: bool, out: Floats) -> None:
    """``pchisq`` on the plain scale, for a df that :func:`suits_lanes`."""
    a = df[0] / 2
    known = shape_constants(a)
    values, places = np.empty((4, _BLOCK)), np.empty((4, _BLOCK), np.uint32)
    counts, tails, work = np.empty(4, np.uint32), np.empty(_BLOCK), np.empty((4, _BLOCK))
    for start in range(0, out.size, _BLOCK):
        block, results = q[start : start + _BLOCK], out[start : start + _BLOCK]
        counts[:] = 0
        for i in range(block.size):
            x = block[i] / 2
            region = 3 - 2 * is_rising(x, a) - (is_falling(x, a) & (x < _LARGEST_X))
            region = _NEAR_ZERO if (x > 0) & (x < 1) else region if x >= 1 else 3
            values[region, counts[region]], places[region, counts[region]] = x, i
            counts[region] += 1
            results[i] = 0.0
        for region in range(3):
            xs = values[region, : counts[region]]
            _fill_region(region, xs, a, known, lower, work, tails)
            for j in range(xs.size):
                results[places[region, j]] = tails[j]
        for i in range(block.size):
            if results[i] < UNDERFLOW:
                x = block[i] / 2
                results[i] = x if math.isnan(x) else gamma_tail(x, a, known, lower, log_p)


@kernel
def _fill_region(
    region: int, xs: Floats, a: float, known: Known, lower: bool, work: Floats, tails: Floats
) -> None:
    for start in range(0, xs.size, _LANES):
        part, sums = xs[start : start + _LANES], tails[start : start + _LANES]
        if region == _NEAR_ZERO:
            _alternating_series(part, a, work, sums)
        elif region == _RISING:
            _rising_series(part, a, work, sums)
        else:
            _falling_ratio(part, a, work, sums)
    if region == _NEAR_ZERO:
        for j in range(xs.size):
            tails[j] = from_alternating(tails[j], xs[j], a, known, lower, False)
        return
    densities = work[0]
    if a == 1:
        for j in range(xs.size):
            densities[j] = exp(-xs[j])
    elif a > 1:
        fill_poisson_weights(a - 1, xs, known[0], work[1], densities)
    else:
        fill_poisson_weights(a, xs, known[1], work[1], densities)
        for j in range(xs.size):
            densities[j] *= a / xs[j]
    for j in range(xs.size):
        tail = tails[j] * densities[j]
        tails[j] = tail if lower == (region == _RISING) else 1 - tail


@kernel
def _alternating_series(xs: Floats, a: float, work: Floats, sums: Floats) -> None:
    coefficients = work[0]
    for j in range(xs.size):
        coefficients[j], sums[j] = a, 0.0
    k, going = 0.0, True
    while going:
        k, going = k + 1, False
        for j in range(xs.size):
            coefficient, sums[j], more = alternating_step(coefficients[j], sums[j], xs[j], a, k)
            coefficients[j] = coefficient if more else 0.0
            going |= more


@kernel
def _rising_series(xs: Floats, a: float, work: Floats, sums: Floats) -> None:
    terms = work[0]
    for j in range(xs.size):
        terms[j] = sums[j] = xs[j] / a
    going = True
    while going:
        a, going = a + 1, False
        for j in range(xs.size):
            term = terms[j] * (xs[j] / a)
            total = sums[j] + term
            more = term > total * EPSILON
            terms[j], sums[j] = term if more else 0.0, total
            going |= more


@kernel
def _falling_ratio(xs: Floats, a: float, work: Floats, sums: Floats) -> None:
    """The upper tail over the density."""
    terms, ys, bs = work[0], work[1], work[2]
    if a < 1:
        for j in range(xs.size):
            ys[j], bs[j] = a, xs[j] - (a - 1)
        fractions = _legendre_fractions(xs.size, work)
        for j in range(xs.size):
            sums[j] = fractions[j] * xs[j] / a
        return
    for j in range(xs.size):
        terms[j], sums[j], ys[j] = 1.0, 0.0, a - 1
    y, going = a - 1, True
    while y >= 1 and going:
        going = False
        for j in range(xs.size):
            more = terms[j] > sums[j] * EPSILON
            term = terms[j] * (y / xs[j])
            terms[j] = term if more else terms[j]
            sums[j] += term if more else 0.0
            ys[j] -= 1.0 if more else 0.0
            going |= more
        y -= 1
    if a != math.floor(a):
        for j in range(xs.size):
            bs[j] = xs[j] + 1 - ys[j]
        fractions = _legendre_fractions(xs.size, work)
        for j in range(xs.size):
            sums[j] += terms[j] * fractions[j]
    for j in range(xs.size):
        sums[j] += 1


@kernel
def _legendre_fractions(count: int, work: Floats) -> Floats:
    """Of the y in row 1 and the b in row 2 of ``work``, at most ``_LANES`` of them."""
    lanes: Floats = work[3]
    for j in range(count):
        y, b = work[1, j], work[2, j]
        lanes[_Y + j], lanes[_B + j], lanes[_FIRST + j] = y, b, y / b
        lanes[_A_ODD + j], lanes[_B_ODD + j], lanes[_A_EVEN + j], lanes[_B_EVEN + j] = 0, 1, y, b
        settled = abs(y - 1) < abs(b) * EPSILON
        lanes[j], lanes[_OPEN + j] = (y / b, 0.0) if settled else (-1.0, 1.0)
    k, going = 0.0, True
    while going:
        going = False
        for j in range(count):
            scale = 1 / RESCALE if lanes[_B_EVEN + j] > RESCALE else 1.0
            y, b, a_odd, b_odd, a_even, b_even = legendre_round(
                k,
                lanes[_Y + j],
                lanes[_B + j],
                lanes[_A_ODD + j] * scale,
                lanes[_B_ODD + j] * scale,
                lanes[_A_EVEN + j] * scale,
                lanes[_B_EVEN + j] * scale,
            )
            lanes[_Y + j], lanes[_B + j] = y, b
            lanes[_A_ODD + j], lanes[_B_ODD + j] = a_odd, b_odd
            lanes[_A_EVEN + j], lanes[_B_EVEN + j] = a_even, b_even
            convergent, previous, was_open = a_even / b_even, lanes[j], lanes[_OPEN + j] > 0
            more = was_open & (not legendre_settled(convergent, previous, lanes[_FIRST + j]))
            lanes[j], lanes[_OPEN + j] = convergent if was_open else previous, 1.0 if more else 0.0
            going |= more
        k += 2
    return lanes

"""Exponential, gamma and t variates, by the methods that R uses and so from the same uniforms.

They are Ahrens and Dieter's algorithms SA (1972), GS (1974) and GD (1982). The constants keep
their published rounding, and the products their order, as both decide the last bits.
"""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import kernel, select
from oddpoint.numerics.random.draws import next_normal
from oddpoint.numerics.random.twister import next_uniform
from oddpoint.numerics.special.libm import LN_2, exp, expm1, horner, log

#: Q(k) = L + L²/2! + ... + Lᵏ/k! with L = ln 2, from k = 1. R's table reaches 1 at k = 16.
_PARTIAL_SUMS = np.append(
    np.minimum(np.cumsum(np.cumprod(LN_2 / np.arange(1, 16))), np.nextafter(1, 0)), 1.0
)
_INVERSE_E = 0.36787944117144233
#: GD's polynomials for its log ratio q(t), highest power first: in t/2s, and in 1/shape.
_NEAR_ZERO = (0.1233795, -0.1367177, 0.1423657, -0.1662921, 0.2000062, -0.250003, 0.3333333)
_AT_ZERO = (0.0002424, 0.00024511, -0.00007388, 0.00144121, 0.00801191, 0.02083148, 0.04166669)
_LEAST_LAPLACE = -0.71874483771719

_EXPONENTIAL_SECONDS = 3e-6
_GAMMA_SECONDS = 1.5e-5


def exponentials(state: Ints, count: int) -> Floats:
    """``rexp(count)``."""
    out = np.empty(count)
    select(_fill_exponentials, count * _EXPONENTIAL_SECONDS)(state, out)
    return out


def gammas(state: Ints, shapes: Floats, scales: Floats) -> Floats:
    """A gamma variate for each positive, finite shape and scale."""
    out = np.empty(len(shapes))
    select(_fill_gammas, out.size * _GAMMA_SECONDS)(state, shapes, scales, out)
    return out


def students(state: Ints, df: Floats) -> Floats:
    """A t variate for each positive ``df``."""
    out = np.empty(len(df))
    select(_fill_students, out.size * 2 * _GAMMA_SECONDS)(state, df, out)
    return out


@kernel
def _fill_exponentials(state: Ints, out: Floats) -> None:
    for i in range(out.size):
        out[i] = _next_exponential(state)


@kernel
def _fill_gammas(state: Ints, shapes: Floats, scales: Floats, out: Floats) -> None:
    for i in range(out.size):
        out[i] = _next_gamma(state, shapes[i], scales[i])


@kernel
def _fill_students(state: Ints, df: Floats, out: Floats) -> None:
    """Z / √(χ²/df), with the normal drawn first."""
    for i in range(out.size):
        out[i] = next_normal(state)
        if df[i] < math.inf:
            out[i] /= math.sqrt(_next_gamma(state, df[i] / 2, 2.0) / df[i])


@kernel
def _next_exponential(state: Ints) -> float:
    """SA: ln 2 for each leading zero bit of a uniform, and a remainder from its other bits."""
    whole, u = 0.0, 2 * next_uniform(state)
    while u <= 1:
        whole += LN_2
        u *= 2
    fraction = u - 1
    if fraction <= LN_2:
        return whole + fraction
    least, k = next_uniform(state), 1
    while fraction > _PARTIAL_SUMS[k - 1]:
        least = min(least, next_uniform(state))
        k += 1
    return whole + least * LN_2


@kernel
def _next_gamma(state: Ints, shape: float, scale: float) -> float:
    """GD: the square of s + t/2, where t is nearly normal and s² = shape − ½."""
    if shape < 1:
        return scale * _next_small_gamma(state, shape)
    s = math.sqrt(shape - 0.5)
    t = next_normal(state)
    x = s + 0.5 * t
    if t >= 0:
        return scale * (x * x)
    u = next_uniform(state)
    if (5.656854 - 12 * s) * u <= t * t * t or (x > 0 and log(1 - u) <= _log_ratio(t, shape)):
        return scale * (x * x)
    x = s + 0.5 * _next_from_laplace(state, shape)
    return scale * x * x


@kernel
def _next_from_laplace(state: Ints, shape: float) -> float:
    """GD's t once the normal proposal has failed: by rejection from a double exponential."""
    h = shape - 0.5
    s = math.sqrt(h)
    if shape <= 3.686:
        center, spread, height = 0.463 + s + 0.178 * h, 1.235, 0.195 / s - 0.079 + 0.16 * s
    elif shape <= 13.022:
        center, spread, height = 1.654 + 0.0076 * h, 1.68 / s + 0.275, 0.062 / s + 0.024
    else:
        center, spread, height = 1.77, 0.75, 0.1515 / s
    while True:
        e = _next_exponential(state)
        w = 2 * next_uniform(state) - 1
        t = center - spread * e if w < 0 else center + spread * e
        if t >= _LEAST_LAPLACE:
            q = _log_ratio(t, shape)
            if q > 0 and height * abs(w) <= expm1(q) * exp(e - 0.5 * t * t):
                return t


@kernel
def _log_ratio(t: float, shape: float) -> float:
    """q(t): the logarithm of the density of t over the normal density."""
    h = shape - 0.5
    s = math.sqrt(h)
    at_zero: float = horner(_AT_ZERO, 1 / shape) * (1 / shape)
    v = t / (2 * s)
    if abs(v) <= 0.25:
        return at_zero + 0.5 * t * t * float(horner(_NEAR_ZERO, v)) * v
    return at_zero - s * t + 0.25 * t * t + 2 * h * log(1 + v)


@kernel
def _next_small_gamma(state: Ints, shape: float) -> float:
    """GS: rejection from a power law below 1 and an exponential tail above it."""
    b = 1 + _INVERSE_E * shape
    while True:
        p = b * next_uniform(state)
        if p < 1:
            x = bound = exp(log(p) / shape)
        else:
            x = -log((b - p) / shape)
            bound = (1 - shape) * log(x)
        if _next_exponential(state) >= bound:
            return x

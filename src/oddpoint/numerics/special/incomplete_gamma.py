"""The tails of the gamma distribution with shape a at x, region by region as R takes them.

It follows the algorithm of R's ``pgamma``, by Morten Welinder and the R Core Team. What is
annotated ``Any`` is a number or, for :func:`ordinary_tails`, an array: a series then runs until its
slowest element has converged, and leaves each of the others as it was when it stopped.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.jit.primitives import some
from oddpoint.numerics.jit.simd import where
from oddpoint.numerics.special.gamma import log1p_minus, log_gamma, log_gamma_1p, stirling_error
from oddpoint.numerics.special.libm import EPSILON, LN_2, log1p, log_complement, zero_or_one
from oddpoint.numerics.special.libm_any import exp, expm1, log, pow
from oddpoint.numerics.special.normal import normal_density, normal_tail
from oddpoint.numerics.special.poisson import poisson_weight

#: What depends on the shape alone: δ(a − 1), δ(a) and ln Γ(1 + a). NaN means "work it out".
Known: TypeAlias = tuple[float, float, float]
NOTHING_KNOWN = (math.nan, math.nan, math.nan)

#: A plain tail below this may have lost bits to underflow, and is taken from its logarithm.
_UNDERFLOW = 2.0**-970
_RESCALE = 2.0**256
_NEGLIGIBLE_SHAPE = LN_2 * 1024 / EPSILON
#: Within these limits of x and a, no guard against overflow or underflow comes into play.
_ORDINARY = (1e-10, 1e10)

# fmt: off
#: The expansions of 1 − θ(n), with Ramanujan's θ, and of exp δ(n) − 1.
_ALPHA = (2 / 3, -4 / 135, 8 / 2835, 16 / 8505, -8992 / 12629925, -334144 / 492567075,
          698752 / 1477701225)
_BETA = (1 / 12, 1 / 288, -139 / 51840, -571 / 2488320, 163879 / 209018880,
         5246819 / 75246796800, -534703531 / 902961561600)
# fmt: on


@kernel
def shape_constants(a: float) -> Known:
    """Worth computing once when many values share the shape ``a``."""
    if not 0 < a < math.inf:
        return NOTHING_KNOWN
    return stirling_error(a - 1) if a > 1 else math.nan, stirling_error(a), log_gamma_1p(a)


@kernel
def gamma_tail(x: float, a: float, known: Known, lower: bool, log_p: bool) -> float:
    """P(a, x) or Q(a, x), or its logarithm, for a positive shape."""
    if x <= 0 or math.isinf(x):
        return zero_or_one(lower == (x > 0), log_p)
    tail: float = _by_region(x, a, known, lower, log_p)
    if not log_p and tail < _UNDERFLOW:
        tail = exp(_by_region(x, a, known, lower, not log_p))
    return tail


def ordinary_tails(x: Floats, a: float, lower: bool) -> Floats:
    """:func:`gamma_tail` in whole-array steps, with NaN for the rare values that it leaves."""
    tails, (least, most) = np.full(len(x), np.nan), _ORDINARY
    if least < a < most:
        known = shape_constants(a)
        for region in _regions(x, a):
            if (chosen := np.flatnonzero(region & (x > least) & (x < most))).size:
                tails[chosen] = _by_region(x[chosen], a, known, lower, False)
    return np.where(tails < _UNDERFLOW, np.nan, tails)


@kernel
def _regions(x: Any, a: float) -> tuple[Any, Any, Any]:
    """Whether x is near 0, or else far enough below or above the shape for a series."""
    below, above = (x <= a - 1) & (x < 0.8 * (a + 50)), (x > a - 1) & (a < 0.8 * (x + 50))
    return x < 1, (x >= 1) & below, (x >= 1) & above


@kernel
def _by_region(x: Any, a: float, known: Known, lower: bool, log_p: bool) -> Any:
    """An array must lie in one region. Below or above, the nearer tail is density times series."""
    near_zero, below, above = _regions(x, a)
    if some(near_zero):
        return _near_zero(x, a, known, lower, log_p)
    if some(below):
        ratio = _rising_series(x, a)
        ratio = log(ratio) if log_p else ratio
    elif not some(above):
        return _near_centre(x, a - 1, lower, log_p)
    elif a >= 1:
        series = _falling_series(x, a - 1)
        ratio = log1p(series) if log_p else 1 + series
    else:
        ratio = where(x * EPSILON > 1 - a, 1.0, _legendre_fraction(a, x - (a - 1)) * x / a)
        ratio = log(ratio) if log_p else ratio
    density, is_nearer = _density(x, a, known, log_p), some(below) == lower
    if log_p:
        return ratio + density if is_nearer else log_complement(ratio + density)
    return ratio * density if is_nearer else 1 - ratio * density


@kernel
def _density(x: Any, a: float, known: Known, log_p: bool) -> Any:
    if a > 1:
        return poisson_weight(a - 1, x, known[0], log_p)
    if some(x > (1 - a) * _NEGLIGIBLE_SHAPE):
        log_density = -x if a == 1 else -x - log_gamma(a)
        return log_density if log_p else exp(log_density)
    weight = poisson_weight(a, x, known[1], log_p)
    return weight + log(a / x) if log_p else weight * (a / x)


@kernel
def _alternating_series(x: Any, a: float) -> Any:
    """a Σ (−x)ᵏ/(k!(a + k)) over k from 1 (Abramowitz and Stegun 6.5.29)."""
    total, coefficient, k, is_open = 0.0, a, 0.0, True
    while some(is_open):
        k += 1
        coefficient = coefficient * (-x / k)
        term = where(is_open, coefficient / (a + k), 0.0)
        total = total + term
        is_open = abs(term) > EPSILON * abs(total)
    return total


@kernel
def _near_zero(x: Any, a: float, known: Known, lower: bool, log_p: bool) -> Any:
    """The tail at an x below 1, where P = xᵃ(1 + series)/Γ(1 + a)."""
    series = _alternating_series(x, a)
    if lower and a > 1:
        weight = poisson_weight(a, x, known[1], log_p)
        return log1p(series) + (weight + x) if log_p else (1 + series) * (weight * exp(x))
    log_factorial = log_gamma_1p(a) if math.isnan(known[2]) else known[2]
    if lower and not log_p:
        return (1 + series) * (pow(x, a) / exp(log_factorial))
    log_power = a * log(x) - log_factorial
    if log_p:
        log_lower = log1p(series) + log_power
        return log_lower if lower else log_complement(log_lower)
    power_less_one = expm1(log_power)
    return -(series + power_less_one + series * power_less_one)


@kernel
def _rising_series(x: Any, a: float) -> Any:
    """x/a + x²/(a(a + 1)) + ..."""
    total = term = x / a
    is_open = True
    while some(is_open):
        a += 1
        term = where(is_open, term * (x / a), 0.0)
        total = total + term
        is_open = term > total * EPSILON
    return total


@kernel
def _falling_series(x: Any, y: Any) -> Any:
    """y/x + y(y − 1)/x² + ..., closed by a continued fraction when y is not whole."""
    total, term, is_whole, is_open = 0.0, 1.0, y % 1 == 0, y >= 1
    while some(is_open):
        term = where(is_open, term * (y / x), term)
        total = where(is_open, total + term, total)
        y = where(is_open, y - 1, y)
        is_open = (y >= 1) & (term > total * EPSILON)
    return total if is_whole else total + term * _legendre_fraction(y, x + 1 - y)


@kernel
def _legendre_fraction(y: Any, b: Any) -> Any:
    """y/(b + 1(y − 1)/(b + 2 + 2(y − 2)/(b + 4 + ...))), by the forward recurrence."""
    result, is_open = y / b, abs(y - 1) >= abs(b) * EPSILON
    least = where(result > 1, 1.0, result)
    a_odd, b_odd, a_even, b_even = 0.0, 1.0, y, b
    k, previous = 0.0, -1.0
    while some(is_open):
        scale = where(b_even > _RESCALE, 1 / _RESCALE, 1.0)  # One round grows it by less.
        a_odd, b_odd, a_even, b_even = a_odd * scale, b_odd * scale, a_even * scale, b_even * scale
        k, y, b = k + 1, y - 1, b + 2
        a_odd, b_odd = b * a_even + k * y * a_odd, b * b_even + k * y * b_odd
        k, y, b = k + 1, y - 1, b + 2
        a_even, b_even = b * a_odd + k * y * a_even, b * b_odd + k * y * b_even
        result = where(is_open, a_even / b_even, result)
        is_open &= abs(result - previous) > EPSILON * where(result > least, result, least)
        previous = result
    return result


@kernel
def _near_centre(x: float, n: float, lower: bool, log_p: bool) -> float:
    """A uniform asymptotic expansion of Temme's (1979) type, for a large shape n + 1."""
    w = -log1p_minus((x - n) / n)
    z = math.sqrt(2 * n * w) * (-1 if x < n else 1)
    u = u_sum = math.sqrt(n)
    v = v_sum = z
    numerator, denominator, power = 0.0, n, 1.0
    for k in range(1, 8):
        numerator = numerator + u_sum * _ALPHA[k - 1] + v_sum * _BETA[k - 1]
        denominator += power * _BETA[k - 1]
        power /= n
        u *= w / k
        v *= 2 * w / (2 * k + 1)
        u_sum, v_sum = u_sum / n + u, v_sum / n + v
    correction = -numerator / denominator
    if not lower:
        z, correction = -z, -correction
    tail = normal_tail(z, True, log_p)
    if log_p:
        return tail + log1p(correction * _density_over_tail(z, tail))
    return tail + correction * normal_density(z)


@kernel
def _density_over_tail(z: float, log_tail: float) -> float:
    """φ(z)/Φ(z). Far down, where both underflow, from the series of Mills's ratio."""
    if not z < -10:
        return float(normal_density(z) / exp(log_tail))
    total = term = -1 / z
    odd = 1.0
    while abs(term) > EPSILON * total:
        term *= -odd / (z * z)
        total += term
        odd += 2
    return 1 / total if total else math.inf

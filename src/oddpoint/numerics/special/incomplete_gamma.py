"""The tails of the gamma distribution with shape a at x, region by region as R takes them.

It follows the algorithm of R's ``pgamma``, by Morten Welinder and the R Core Team.
"""

from __future__ import annotations

import math
from typing import TypeAlias

from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.special.gamma import log1p_minus, log_gamma, log_gamma_1p, stirling_error
from oddpoint.numerics.special.libm import (
    EPSILON,
    LN_2,
    exp,
    expm1,
    log,
    log1p,
    log_complement,
    pow,
    zero_or_one,
)
from oddpoint.numerics.special.normal import normal_density, normal_tail
from oddpoint.numerics.special.poisson import poisson_weight

#: What depends on the shape alone: δ(a − 1), δ(a) and ln Γ(1 + a). NaN means "work it out".
Known: TypeAlias = tuple[float, float, float]
NOTHING_KNOWN = (math.nan, math.nan, math.nan)

#: A plain tail below this may have lost bits to underflow, and is taken from its logarithm.
_UNDERFLOW = 2.0**-970
_RESCALE = 2.0**256
_NEGLIGIBLE_SHAPE = LN_2 * 1024 / EPSILON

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
    tail = _by_region(x, a, known, lower, log_p)
    if not log_p and tail < _UNDERFLOW:
        return exp(_by_region(x, a, known, lower, not log_p))
    return tail


@kernel
def _by_region(x: float, a: float, known: Known, lower: bool, log_p: bool) -> float:
    if x < 1:
        return _near_zero(x, a, known, lower, log_p)
    # Far enough below or above the shape, the nearer tail is the density times a series.
    below, above = x <= a - 1 and x < 0.8 * (a + 50), x > a - 1 and a < 0.8 * (x + 50)
    if below:
        ratio = _rising_series(x, a)
        ratio = log(ratio) if log_p else ratio
    elif not above:
        return _near_centre(x, a - 1, lower, log_p)
    elif a >= 1:
        series = _falling_series(x, a - 1)
        ratio = log1p(series) if log_p else 1 + series
    else:
        ratio = 1.0 if x * EPSILON > 1 - a else _legendre_fraction(a, x - (a - 1)) * x / a
        ratio = log(ratio) if log_p else ratio
    density = _density(x, a, known, log_p)
    if log_p:
        return ratio + density if below == lower else log_complement(ratio + density)
    return ratio * density if below == lower else 1 - ratio * density


@kernel
def _density(x: float, a: float, known: Known, log_p: bool) -> float:
    if a > 1:
        return poisson_weight(a - 1, x, known[0], log_p)
    if x > (1 - a) * _NEGLIGIBLE_SHAPE:
        log_density = -x if a == 1 else -x - log_gamma(a)
        return log_density if log_p else exp(log_density)
    weight = poisson_weight(a, x, known[1], log_p)
    return weight + log(a / x) if log_p else weight * (a / x)


@kernel
def _alternating_series(x: float, a: float) -> float:
    """a Σ (−x)ᵏ/(k!(a + k)) over k from 1 (Abramowitz and Stegun 6.5.29)."""
    total, coefficient, k = 0.0, a, 0.0
    while True:
        k += 1
        coefficient *= -x / k
        term = coefficient / (a + k)
        total += term
        if not abs(term) > EPSILON * abs(total):
            return total


@kernel
def _near_zero(x: float, a: float, known: Known, lower: bool, log_p: bool) -> float:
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
def _rising_series(x: float, a: float) -> float:
    """x/a + x²/(a(a + 1)) + ..."""
    total = term = x / a
    while True:
        a += 1
        term *= x / a
        total += term
        if not term > total * EPSILON:
            return total


@kernel
def _falling_series(x: float, y: float) -> float:
    """y/x + y(y − 1)/x² + ..., closed by a continued fraction when y is not whole."""
    total, term = 0.0, 1.0
    while y >= 1 and term > total * EPSILON:
        term *= y / x
        total += term
        y -= 1
    if y < 1 / EPSILON and y != math.floor(y):
        total += term * _legendre_fraction(y, x + 1 - y)
    return total


@kernel
def _legendre_fraction(y: float, b: float) -> float:
    """y/(b + 1(y − 1)/(b + 2 + 2(y − 2)/(b + 4 + ...))), by the forward recurrence."""
    first = y / b
    if abs(y - 1) < abs(b) * EPSILON:
        return first
    a_odd, b_odd, a_even, b_even = 0.0, 1.0, y, b
    k, previous = 0.0, -1.0
    while True:
        while b_even > _RESCALE:
            a_odd, b_odd = a_odd / _RESCALE, b_odd / _RESCALE
            a_even, b_even = a_even / _RESCALE, b_even / _RESCALE
        k, y, b = k + 1, y - 1, b + 2
        a_odd, b_odd = b * a_even + k * y * a_odd, b * b_even + k * y * b_odd
        k, y, b = k + 1, y - 1, b + 2
        a_even, b_even = b * a_odd + k * y * a_even, b * b_odd + k * y * b_even
        convergent = a_even / b_even
        if not abs(convergent - previous) > EPSILON * max(min(first, 1.0), convergent):
            return convergent
        previous = convergent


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
        return normal_density(z) / exp(log_tail)
    total = term = -1 / z
    odd = 1.0
    while abs(term) > EPSILON * total:
        term *= -odd / (z * z)
        total += term
        odd += 2
    return 1 / total if total else math.inf

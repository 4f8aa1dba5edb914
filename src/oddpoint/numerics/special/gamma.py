"""The logarithm of the gamma function and its relatives, evaluated in R's order.

It follows the algorithms of R (Ross Ihaka and the R Core Team): Wayne Fullerton's for ln Γ, Morten
Welinder's near 1, and Catherine Loader's and Martin Maechler's for Stirling's error.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.declarations import for_arrays
from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.jit.primitives import some
from oddpoint.numerics.jit.simd import where
from oddpoint.numerics.special.gamma_constants import (
    CORRECTION_CHEBYSHEV,
    GAMMA_CHEBYSHEV,
    STIRLING_ERRORS,
    STIRLING_SERIES,
    ZETA_SERIES,
)
from oddpoint.numerics.special.libm import horner, lgamma, log
from oddpoint.numerics.special.libm_any import log1p

LN_2PI = 1.8378770664093456
_EULER = 0.5772156649015329

_STIRLING_ERRORS = np.array(STIRLING_ERRORS)
_STIRLING_SERIES = np.array(STIRLING_SERIES)
#: Stirling's series takes as many terms as stand beside the first limit that n exceeds.
_STIRLING_LIMITS = np.array([15.7e6, 6180, 205, 86, 27, 23.5, 12.8, 12.3, 8.9, 7.3, 6.6, 6.1, 5.25])
_STIRLING_TERMS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 15, 17])


def _in_regions(t: Floats) -> Floats:
    values = np.full(len(t), np.nan)
    for region in _regions(t):
        values[region] = _log1p_minus(t[region])
    return values


@for_arrays(_in_regions)
def log1p_minus(t: Any) -> Any:
    """ln(1 + t) − t, from the series of artanh where the difference would cancel."""
    return _log1p_minus(t)


@kernel
def _regions(t: Any) -> tuple[Any, Any, Any]:
    """Whether t is small, far from 0, or between."""
    is_small, is_far = abs(t) < 0.01, (t < -0.79149064) | (t > 1)
    return is_small, is_far, is_small == is_far


@kernel
def _log1p_minus(t: Any) -> Any:
    """An array must lie in one region."""
    is_small, is_far, _ = _regions(t)
    if some(is_small):
        return small_log1p_minus(t)
    if some(is_far):
        return log1p(t) - t
    r = t / (2 + t)
    y = r * r
    return r * (2 * y * _gauss_fraction(y) - t)


@kernel
def small_log1p_minus(t: Any) -> Any:
    """:func:`log1p_minus` for |t| < 0.01."""
    r = t / (2 + t)
    y = r * r
    return r * ((((2 / 9 * y + 2 / 7) * y + 2 / 5) * y + 2 / 3) * y - t)


@kernel
def _gauss_fraction(y: Any) -> Any:
    """Σ yᵏ/(2k + 3) = 1/(3 − 3²y/(5 − 2²y/(7 − 5²y/(9 − 4²y/...)))), two convergents a round."""
    a_even, b_even = 5.0, 3 * (5 - 3 * y)
    a_odd, b_odd = 35 - 4 * y, 7 * b_even - 3 * (4 * y)
    k, result, is_open = 3.0, 0.0, True
    while True:
        result = where(is_open, a_odd / b_odd, result)
        is_open &= abs(a_odd * b_even - a_even * b_odd) > abs(1e-14 * b_even * b_odd)
        if not some(is_open):
            return result
        numerator, denominator = (k + 2) * (k + 2) * y, 2 * k + 3
        a_even = denominator * a_odd - numerator * a_even
        b_even = denominator * b_odd - numerator * b_even
        numerator, denominator = (k + 1) * (k + 1) * y, 2 * k + 5
        a_odd = denominator * a_even - numerator * a_odd
        b_odd = denominator * b_even - numerator * b_odd
        k += 2


@kernel
def _clenshaw(coefficients: tuple[float, ...], t: float) -> float:
    b0 = b1 = b2 = 0.0
    for coefficient in coefficients:
        b0, b1, b2 = 2 * t * b0 - b1 + coefficient, b0, b1
    return (b0 - b2) / 2


@kernel
def log_gamma(a: float) -> float:
    """ln Γ(a) for positive a, by Fullerton's scheme."""
    if a < 1e-306:
        return -log(a)
    if a <= 10:
        whole = int(a)
        y = a - whole
        gamma = _clenshaw(GAMMA_CHEBYSHEV, y * 2 - 1) + 0.9375
        for k in range(1, whole):
            gamma *= y + k
        return log(gamma if whole else gamma / a)
    if a > 1e17:
        return a * (log(a) - 1)
    stirling = LN_2PI / 2 + (a - 0.5) * log(a) - a
    if a > 4934720:
        return stirling
    return stirling + _clenshaw(CORRECTION_CHEBYSHEV, (10 / a) * (10 / a) * 2 - 1) / a


@kernel
def log_gamma_1p(a: float) -> float:
    """ln Γ(1 + a), accurate for small a too."""
    if a >= 0.5:
        return log_gamma(a + 1)
    return float((a * horner(ZETA_SERIES, -a) - _EULER) * a - log1p_minus(a))


@kernel
def stirling_error(n: float) -> float:
    """δ(n) = ln n! − (n + ½) ln n + n − ½ ln 2π, for positive n (Loader 2000)."""
    if 0.5 <= n <= 15 and 2 * n == math.floor(2 * n):
        return float(_STIRLING_ERRORS[int(2 * n) - 1])
    if n < 1:
        return log_gamma_1p(n) - (n + 0.5) * log(n) + n - LN_2PI / 2
    if n <= 5.25:
        return lgamma(n) + n * (1 - log(n)) + (log(n) - LN_2PI) / 2
    row = 0
    while n <= _STIRLING_LIMITS[row]:
        row += 1
    total = _STIRLING_SERIES[_STIRLING_TERMS[row] - 1]
    for k in range(_STIRLING_TERMS[row] - 2, -1, -1):
        total = _STIRLING_SERIES[k] - total / (n * n)
    return float(total / n)

"""The beta, F and t distributions, from the continued fraction of the incomplete beta function.

The fraction is DiDonato and Morris's (1992), and its factor is in Catherine Loader's (2000) form.
Both x and y = 1 − x are carried, so that neither tail loses digits when one shape is huge.
What is annotated ``Any`` is a number or, for the functions named ``ordinary``, an array.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.jit.primitives import some
from oddpoint.numerics.jit.simd import where
from oddpoint.numerics.special.gamma import log1p_minus, stirling_error
from oddpoint.numerics.special.libm import (
    EPSILON,
    LN_2,
    SMALLEST_NORMAL,
    TWO_PI,
    log1p,
    log_complement,
    pow,
    zero_or_one,
)
from oddpoint.numerics.special.libm_any import exp, log
from oddpoint.numerics.special.normal import normal_quantile, normal_tail

#: The smaller shape must lie within these. Below, one tail is the difference of numbers near 1;
#: above, the rounding of x alone moves a tail in its ninth digit.
SHAPE_LIMITS = (0.01, 1e12)
#: A larger finite shape would overflow its ratio to the other.
LARGEST_SHAPE = 1e300
#: With a shape this large, F has reached its chi-square limit in every digit.
_ENDLESS = 1e30
#: Beyond this |t|/√df, where t² could overflow, a tail falls as |t| to the power −df.
_FAR_OUT = 1e50
#: With x and y above this, no guard against overflow or underflow comes into play.
_TINY = 1e-90


@kernel
def fill_beta_tails(
    q: Floats, shape1: Floats, shape2: Floats, lower: bool, log_p: bool, out: Floats
) -> None:
    """``pbeta``. Each parameter has one value, or one for each of ``q``."""
    shapes = (math.nan, math.nan, math.nan)
    for i in range(out.size):
        x, a, b = q[i], shape1[min(i, shape1.size - 1)], shape2[min(i, shape2.size - 1)]
        if math.isnan(x) or not (a >= 0 and b >= 0):
            out[i] = math.nan
        elif x < 0 or x >= 1:
            out[i] = zero_or_one(lower == (x > 0), log_p)
        elif a == b == 0:
            out[i] = log(0.5) if log_p else 0.5
        elif min(a, b) == 0 or math.isinf(max(a, b)):
            out[i] = zero_or_one(lower == (x >= _point_mass(a, b)), log_p)
        else:
            shapes = _with_scale(a, b, shapes)
            out[i] = _tail(x, 1 - x, shapes, lower, log_p)


@kernel
def fill_f_tails(
    q: Floats, df1: Floats, df2: Floats, lower: bool, log_p: bool, out: Floats
) -> None:
    """``pf``. Each parameter has one value, or one for each of ``q``."""
    shapes = (math.nan, math.nan, math.nan)
    for i in range(out.size):
        a, b = df1[min(i, df1.size - 1)] / 2, df2[min(i, df2.size - 1)] / 2
        if math.isnan(q[i]) or not (a > 0 and b > 0):
            out[i] = math.nan
        elif math.isinf(min(a, b)) and q[i] == 1:
            out[i] = log(0.5) if log_p else 0.5
        elif math.isinf(min(a, b)) or not 0 < q[i] < math.inf:
            out[i] = zero_or_one(lower == (q[i] > 1), log_p)
        else:
            shapes = _with_scale(min(a, _ENDLESS), min(b, _ENDLESS), shapes)
            x, y = _from_odds(q[i] * (shapes[0] / shapes[1]))
            out[i] = _tail(x, y, shapes, lower, log_p)


@kernel
def fill_beta_quantiles(
    p: Floats, shape1: Floats, shape2: Floats, lower: bool, log_p: bool, out: Floats
) -> None:
    """``qbeta``. Each parameter has one value, or one for each of ``p``."""
    impossible, certain = zero_or_one(False, log_p), zero_or_one(True, log_p)
    half = log(0.5) if log_p else 0.5
    for i in range(out.size):
        a, b = shape1[min(i, shape1.size - 1)], shape2[min(i, shape2.size - 1)]
        if not (a >= 0 and b >= 0 and impossible <= p[i] <= certain):
            out[i] = math.nan
        elif p[i] == impossible or p[i] == certain:
            out[i] = 1.0 if lower == (p[i] == certain) else 0.0
        elif a == b == 0:
            out[i] = 0.5 if p[i] == half else 1.0 if lower == (p[i] > half) else 0.0
        elif min(a, b) == 0 or math.isinf(max(a, b)):
            out[i] = _point_mass(a, b)
        else:
            out[i] = _from_odds(_quantile_odds(p[i], a, b, lower, log_p))[0]


@kernel
def fill_f_quantiles(
    p: Floats, df1: Floats, df2: Floats, lower: bool, log_p: bool, out: Floats
) -> None:
    """``qf``. Each parameter has one value, or one for each of ``p``."""
    impossible, certain = zero_or_one(False, log_p), zero_or_one(True, log_p)
    for i in range(out.size):
        a, b = df1[min(i, df1.size - 1)] / 2, df2[min(i, df2.size - 1)] / 2
        if not (a > 0 and b > 0 and impossible <= p[i] <= certain):
            out[i] = math.nan
        elif p[i] == impossible or p[i] == certain:
            out[i] = math.inf if lower == (p[i] == certain) else 0.0
        elif math.isinf(min(a, b)):
            out[i] = 1.0
        else:
            a, b = min(a, _ENDLESS), min(b, _ENDLESS)
            out[i] = _quantile_odds(p[i], a, b, lower, log_p) * (b / a)


@kernel
def fill_t_tails(q: Floats, df: Floats, lower: bool, log_p: bool, out: Floats) -> None:
    """``pt``, from t² ~ F(1, df). ``df`` has one value, or one for each of ``q``."""
    shapes = (math.nan, math.nan, math.nan)
    for i in range(out.size):
        t, n = q[i], df[min(i, df.size - 1)]
        if math.isnan(t) or not n > 0:
            out[i] = math.nan
        elif n > _ENDLESS or math.isinf(t) or t == 0:
            out[i] = normal_tail(t, lower, log_p)
        else:
            shapes = _with_scale(0.5, n / 2, shapes)
            is_small = lower == (t < 0)
            both = _two_sided(abs(t), n, shapes, log_p and is_small)
            if is_small:
                out[i] = both - LN_2 if log_p else both / 2
            else:
                out[i] = log1p(-both / 2) if log_p else 1 - both / 2


@kernel
def fill_t_quantiles(p: Floats, df: Floats, lower: bool, log_p: bool, out: Floats) -> None:
    """``qt``. ``df`` has one value, or one for each of ``p``."""
    impossible, certain = zero_or_one(False, log_p), zero_or_one(True, log_p)
    half = -LN_2 if log_p else 0.5
    for i in range(out.size):
        n = df[min(i, df.size - 1)]
        if math.isnan(n) or not impossible <= p[i] <= certain:
            out[i] = math.nan
        elif p[i] == impossible or p[i] == certain:
            out[i] = math.inf if lower == (p[i] == certain) else -math.inf
        elif n <= 0:
            out[i] = math.nan
        elif n > _ENDLESS or p[i] == half:
            out[i] = normal_quantile(p[i], lower, log_p)
        else:
            small = p[i] if p[i] < half else log_complement(p[i]) if log_p else 1 - p[i]
            size = _two_sided_quantile(small + LN_2 if log_p else 2 * small, n, log_p)
            out[i] = size if lower == (p[i] > half) else -size


def ordinary_beta_tails(q: Floats, shape1: Any, shape2: Any, lower: bool) -> Floats:
    """The bits of :func:`fill_beta_tails` in whole-array steps, or NaN for a rare value."""
    return _ordinary_tails(q, 1 - q, shape1, shape2, lower)


def ordinary_f_tails(q: Floats, df1: Any, df2: Any, lower: bool) -> Floats:
    """The same for :func:`fill_f_tails`."""
    return _ordinary_tails(*_from_odds(q * (df1 / df2)), df1 / 2, df2 / 2, lower)


def ordinary_t_tails(t: Floats, df: Any, lower: bool) -> Floats:
    """The same for :func:`fill_t_tails`."""
    both = _ordinary_tails(*_from_odds(t * t / df), 0.5, df / 2, False)
    return np.where(lower == (t < 0), both / 2, 1 - both / 2)


def _ordinary_tails(x: Floats, y: Floats, a: Any, b: Any, lower: bool) -> Floats:
    tails = np.full(len(x), np.nan)
    chosen = (np.minimum(x, y) > _TINY) & (np.minimum(a, b) > 0) & (np.maximum(a, b) < _ENDLESS / 2)
    if chosen.any():
        pairs, which = np.unique(np.broadcast_to(a + 1j * b, len(x))[chosen], return_inverse=True)
        each = [_with_scale(z.real, z.imag, (math.nan, math.nan, math.nan)) for z in pairs.tolist()]
        shapes = np.array(each).T.take(which, axis=1) if len(each) > 1 else each[0]
        log_weight, fraction, is_lower = _nearer_tail(x[chosen], y[chosen], shapes)
        nearer = exp(log_weight) / fraction
        tails[chosen] = np.where(is_lower == lower, nearer, 1 - nearer)
    return tails


@kernel
def _two_sided(t: float, df: float, shapes: tuple[float, float, float], log_p: bool) -> float:
    """P(|T| > t), or its logarithm."""
    limit = _FAR_OUT * math.sqrt(df)
    x, y = _from_odds(min(t, limit) * min(t, limit) / df)
    tail = _tail(x, y, shapes, False, log_p)
    if t <= limit:
        return tail
    return float(tail + df * log(limit / t) if log_p else tail * pow(limit / t, df))


@kernel
def _two_sided_quantile(p: float, df: float, log_p: bool) -> float:
    """The t at which :func:`_two_sided` is ``p``."""
    limit = _FAR_OUT * math.sqrt(df)
    at_limit = _two_sided(limit, df, _with_scale(0.5, df / 2, (math.nan, math.nan, math.nan)), True)
    beyond = at_limit - (p if log_p else log(p))
    if beyond > 0:
        return float(limit * exp(beyond / df))
    return math.sqrt(df * _quantile_odds(p, 0.5, df / 2, False, log_p))


@kernel
def _point_mass(a: float, b: float) -> float:
    """Where all the probability lies when a shape is zero or infinite."""
    return 0.5 if a == b else 0.0 if a < b else 1.0


@kernel
def _from_odds(odds: Any) -> tuple[Any, Any]:
    return where(odds == math.inf, 1.0, odds / (1 + odds)), 1 / (1 + odds)


@kernel
def _with_scale(a: float, b: float, last: tuple[float, float, float]) -> tuple[float, float, float]:
    """a, b and the logarithm of xᵃyᵇ/B(a, b) at its peak, which ``last`` may hold already."""
    if a == last[0] and b == last[1]:
        return last
    errors = stirling_error(a + b) - stirling_error(a) - stirling_error(b)
    return a, b, errors + 0.5 * log(min(a, b) * (max(a, b) / (a + b)) / TWO_PI)


@kernel
def _tail(
    x: float, y: float, shapes: tuple[float, float, float], lower: bool, log_p: bool
) -> float:
    if x == 0 or y == 0:
        return zero_or_one(lower == (y == 0), log_p)
    log_weight, fraction, is_lower = _nearer_tail(x, y, shapes)
    if is_lower == lower and log_p:
        return float(log_weight - log(fraction))
    tail: float = exp(log_weight) / fraction
    if is_lower == lower:
        return tail
    return log1p(-tail) if log_p else 1 - tail


@kernel
def _nearer_tail(x: Any, y: Any, shapes: Any) -> tuple[Any, Any, Any]:
    """ln(xᵃyᵇ/B), the fraction that divides it into a tail, and whether that is the lower one."""
    a, b, log_peak = shapes
    shortfall = a * y - b * x
    log_weight = log_peak - _deviance(a, x, a + b, -shortfall) - _deviance(b, y, a + b, shortfall)
    is_lower = shortfall > x - y
    x, y = where(is_lower, x, y), where(is_lower, y, x)
    a, b = where(is_lower, a, b), where(is_lower, b, a)
    return log_weight, _fraction(x, y, a, b, where(is_lower, shortfall, -shortfall)), is_lower


@kernel
def _deviance(a: Any, x: Any, total: Any, excess: Any) -> Any:
    """a ln(a/m) + m − a for m = total·x, which is a + ``excess``."""
    is_far = excess <= -0.5 * a
    near = -a * log1p_minus(where(is_far, 0.0, excess / a))
    if not some(is_far):
        return near
    log_ratio = log(total / a) + log(x) if some(x <= SMALLEST_NORMAL) else log(total / a * x)
    return where(is_far, excess - a * log_ratio, near)


@kernel
def _fraction(x: Any, y: Any, a: Any, b: Any, shortfall: Any) -> Any:
    """The even part of A&S 26.5.8 (DiDonato and Morris 1992), summed by Steed's method."""
    total = a / (a + 1) * (shortfall + 1)
    m, reciprocal, change, is_open = 0.0, 0.0, 1.0, True
    while some(is_open):
        m += 1
        middle = a + 2 * m - 1
        shared = m * ((b - m) * x / middle)
        numerator = (a + m - 1) * shared * ((a + b + m - 1) * x / middle)
        denominator = m + shared + (a + m) / (middle + 2) * (shortfall + 1 + m * (1 + y))
        carried = numerator * reciprocal
        reciprocal = 1 / (denominator + carried)
        change *= (numerator if m == 1 else -carried) * reciprocal
        total = where(is_open, total + change, total)
        is_open &= abs(change) > EPSILON / 4 * total
    return total


@kernel
def _quantile_odds(p: float, a: float, b: float, lower: bool, log_p: bool) -> float:
    """x/y at the quantile, sought in the smaller tail."""
    log_target = p if log_p else log(p)
    if log_target > log(0.5):
        log_target, lower = log_complement(p) if log_p else log1p(-p), not lower
    shapes = _with_scale(a, b, (math.nan, math.nan, math.nan))
    odds, reach = a / b, 1.0
    # A log tail is concave in the log odds, so Newton's method converges from any start.
    for _ in range(200):
        x, y = _from_odds(odds)
        log_weight, slope, is_lower = _nearer_tail(x, y, shapes)
        log_tail = log_weight - log(slope)
        if is_lower != lower:
            log_tail = log_complement(log_tail)
            slope = exp(log_weight - log_tail)
        step = (log_target - log_tail) / max(slope, SMALLEST_NORMAL) * (1 if lower else -1)
        if abs(step) > reach:
            step, reach = math.copysign(reach, step), 2 * reach
        if odds == (SMALLEST_NORMAL if step < 0 else 1 / SMALLEST_NORMAL):
            return 0.0 if step < 0 else math.inf
        odds = min(max(odds * exp(step), SMALLEST_NORMAL), 1 / SMALLEST_NORMAL)
        if abs(log_target - log_tail) < -1e-9 * log_target:
            break
    return odds

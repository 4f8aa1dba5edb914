"""The central chi-square distribution.

R's quantile is not the correctly rounded one but the place where an iteration stops: Best and
Roberts's (1975, AS 91), then a Newton step. So every start and threshold here decides last bits.
They follow R's ``qgamma``, by Ross Ihaka, Morten Welinder and the R Core Team.
"""

from __future__ import annotations

import math

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.special.gamma import log_gamma, log_gamma_1p, stirling_error
from oddpoint.numerics.special.incomplete_gamma import (
    NOTHING_KNOWN,
    Known,
    gamma_tail,
    ordinary_tails,
    shape_constants,
)
from oddpoint.numerics.special.libm import (
    LN_2,
    SMALLEST_NORMAL,
    exp,
    log,
    log1p,
    log_complement,
    pow,
    zero_or_one,
)
from oddpoint.numerics.special.normal import lower_probability, normal_quantile
from oddpoint.numerics.special.poisson import poisson_weight

_TAYLOR_TOLERANCE = 5e-7


@kernel
def fill_chi_square_tails(q: Floats, df: Floats, lower: bool, log_p: bool, out: Floats) -> None:
    """``pchisq``. ``df`` has one value, or one for each of ``q``."""
    shared = df.size == 1
    known = shape_constants(df[0] / 2) if shared else NOTHING_KNOWN
    for i in range(out.size):
        x, a = q[i] / 2, df[0 if shared else i] / 2
        if math.isnan(x) or not a >= 0:
            out[i] = math.nan
        else:
            out[i] = gamma_tail(math.inf if a == 0 and x > 0 else x, a, known, lower, log_p)


def ordinary_chi_square_tails(q: Floats, df: float, lower: bool) -> Floats:
    """The same bits in whole-array steps, with NaN for the rare values that are left."""
    return ordinary_tails(q / 2, df / 2, lower)


@kernel
def fill_chi_square_quantiles(p: Floats, df: Floats, lower: bool, log_p: bool, out: Floats) -> None:
    """``qchisq``. ``df`` has one value, or one for each of ``p``."""
    shared = df.size == 1
    known, log_gamma_a = NOTHING_KNOWN, math.nan
    impossible, certain = zero_or_one(False, log_p), zero_or_one(True, log_p)
    for i in range(out.size):
        a = df[0 if shared else i] / 2
        if a > 0 and shared and i == 0:
            known, log_gamma_a = shape_constants(a), log_gamma(a)
        elif a > 0 and not shared:
            error = stirling_error(a - 1) if a > 1 else math.nan
            known, log_gamma_a = (error, math.nan, math.nan), log_gamma(a)
        if math.isnan(a) or not impossible <= p[i] <= certain:
            out[i] = math.nan
        elif p[i] == impossible or p[i] == certain:
            out[i] = math.inf if lower == (p[i] == certain) else 0.0
        elif a <= 0:
            out[i] = 0.0 if a == 0 else math.nan
        else:
            out[i] = _quantile(p[i], a, log_gamma_a, known, lower, log_p)


@kernel
def _quantile(
    p: float, a: float, log_gamma_a: float, known: Known, lower: bool, log_p: bool
) -> float:
    target = lower_probability(p, lower, log_p)
    q = _start(p, a, log_gamma_a, lower, log_p)
    if not math.isfinite(q):
        return q
    steps = 20
    if q >= _TAYLOR_TOLERANCE and 1e-100 <= target <= 1 - 1e-14:
        refined = _taylor(q, target, a, log_gamma_a, known)
        if math.isnan(refined):
            steps = 27
        else:
            q, steps = refined, 7 if a < 1e-10 else 1
    return _newton(q, p if log_p else log(p), a, known, lower, steps)


@kernel
def _log_tail(p: float, same_tail: bool, log_p: bool) -> float:
    if same_tail:
        return p if log_p else log(p)
    return log_complement(p) if log_p else log1p(-p)


@kernel
def _start(p: float, a: float, log_gamma_a: float, lower: bool, log_p: bool) -> float:
    df, c = 2 * a, a - 1
    log_lower = _log_tail(p, lower, log_p)
    if df < -1.24 * log_lower:
        log_factorial = log_gamma_1p(a) if a < 0.5 else log(a) + log_gamma_a
        return exp((log_factorial + log_lower) / a + LN_2)
    if df > 0.32:
        h = 2 / (9 * df)
        root = normal_quantile(p, lower, log_p) * math.sqrt(h) + 1 - h
        q = df * pow(root, 3.0)
        if q > 2.2 * df + 6:
            return -2 * (_log_tail(p, not lower, log_p) - c * log(0.5 * q) + log_gamma_a)
        return q
    kappa = _log_tail(p, not lower, log_p) + log_gamma_a + c * LN_2
    q = 0.4
    while True:
        previous = q
        first, second = 1 / (1 + q * (4.67 + q)), q * (6.73 + q * (6.66 + q))
        slope = -0.5 + (4.67 + 2 * q) * first - (6.73 + q * (13.32 + 3 * q)) / second
        q -= (1 - exp(kappa + 0.5 * q) * second * first) / slope
        if not abs(previous - q) > 0.01 * abs(q):
            return q


@kernel
def _taylor(q: float, target: float, a: float, log_gamma_a: float, known: Known) -> float:
    """AS 91's seven-term iteration, or NaN if it leaves the positive numbers."""
    c = a - 1
    s6 = (120 + c * (346 + 127 * c)) * (1 / 5040)
    for _ in range(1000):
        gap = target - gamma_tail(0.5 * q, a, known, True, False)
        if not (q > 0 and math.isfinite(gap)):
            return math.nan
        t = gap * exp(a * LN_2 + log_gamma_a + 0.5 * q - c * log(q))
        b = t / q
        m = 0.5 * t - b * c
        s1 = (210 + m * (140 + m * (105 + m * (84 + m * (70 + 60 * m))))) * (1 / 420)
        s2 = (420 + m * (735 + m * (966 + m * (1141 + 1278 * m)))) * (1 / 2520)
        s3 = (210 + m * (462 + m * (707 + 932 * m))) * (1 / 2520)
        s4 = (252 + m * (672 + 1182 * m) + c * (294 + m * (889 + 1740 * m))) * (1 / 5040)
        # R has 2264 and 1175 where AS 91 has 264 and 175.
        s5 = (84 + 2264 * m + c * (1175 + 606 * m)) * (1 / 2520)
        series = s1 - b * (s2 - b * (s3 - b * (s4 - b * (s5 - b * s6))))
        new = q + t * (1 + 0.5 * t * s1 - b * c * series)
        if abs(q - new) < _TAYLOR_TOLERANCE * new:
            return new
        if abs(q - new) > 0.1 * new:
            new = 0.9 * q if new < q else 1.1 * q
        q = new
    return q


@kernel
def _newton(q: float, log_target: float, a: float, known: Known, lower: bool, steps: int) -> float:
    """Newton's method on the logarithm of the tail, for as long as it helps."""
    underflowed = q == 0
    q = SMALLEST_NORMAL if underflowed else q
    reached = gamma_tail(q / 2, a, known, lower, True)
    overshot = reached > log_target * (1 + 1e-7) if lower else reached < log_target * (1 - 1e-7)
    if (underflowed and overshot) or reached == -math.inf:
        return 0.0
    for step in range(steps):
        residual = reached - log_target
        if abs(residual) < abs(1e-15 * log_target):
            break
        log_density = _log_density(q, a, known)
        if log_density == -math.inf:
            break
        change = residual * exp(reached - log_density)
        candidate = q - change if lower else q + change
        if math.isnan(candidate):
            return candidate
        reached = gamma_tail(candidate / 2, a, known, lower, True)
        left = abs(reached - log_target)
        if left > abs(residual) or (step > 0 and left == abs(residual)):
            break
        q = candidate
    return q


@kernel
def _log_density(q: float, a: float, known: Known) -> float:
    if q == 0 and a <= 1:
        return math.inf if a < 1 else -LN_2
    if q / 2 <= 0 or math.isinf(q):
        return -math.inf
    if a >= 1:
        return float(poisson_weight(a - 1, q / 2, known[0], True) - LN_2)
    ratio = log(a / q) if math.isfinite(a / q) else log(a) - log(q)
    return float(poisson_weight(a, q / 2, known[1], True) + ratio)

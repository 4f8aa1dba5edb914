"""The elementary functions, with the bits of the reference R's C library on every machine.

That library is glibc 2.36 on a processor with FMA. Its results are not correctly rounded, and
other libraries give others, so nothing that promises R's bits may call ``math.exp`` or its kin.
At poles and past their range these functions give C's infinities and NaN, and never raise.
:mod:`oddpoint.numerics.special.libm_arrays` has them for arrays.

``log10``, ``log1p``, ``expm1`` and ``lgamma`` follow fdlibm (copyright 1993 Sun Microsystems;
see NOTICE), fused where the reference's build fuses them.
"""

from __future__ import annotations

import math
from typing import Any

from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.jit.primitives import bits_of, fma, from_bits, truncated
from oddpoint.numerics.jit.simd import where
from oddpoint.numerics.special.exp_log import SMALLEST_NORMAL as SMALLEST_NORMAL
from oddpoint.numerics.special.exp_log import exp as exp
from oddpoint.numerics.special.exp_log import log as log
from oddpoint.numerics.special.exp_log import normal_bits, two_to
from oddpoint.numerics.special.exp_log import pow as pow

EPSILON = 2.0**-52
LN_2 = 0.6931471805599453
TWO_PI = 6.283185307179586
#: Beyond these, eˣ − 1 is −1 or overflows.
EXPM1_RANGE = (-38.816, 709.782712893384)
_LN_2_HIGH, _LN_2_LOW = 0.6931471803691238, 1.9082149292705877e-10

# fmt: off
#: Lowest power first.
_LOG1P = (0.6666666666666735, 0.3999999999940942, 0.2857142874366239, 0.22222198432149784,
          0.1818357216161805, 0.15313837699209373, 0.14798198605116586)
_EXPM1 = (-0.03333333333333313, 0.0015873015872548146, -7.93650757867488e-05,
          4.008217827329362e-06, -2.0109921818362437e-07)
#: ln Γ, highest power first: ratios above 1 and above 2, odd and even powers below 2, and every
#: third power around the minimum.
_ABOVE_1 = (
    (0.013381091853678766, 0.22896372806469245, 0.9777175279633727, 1.4549225013723477,
     0.6328270640250934, -0.07721566490153287),
    (0.003217092422824239, 0.10422264559336913, 0.7692851504566728, 2.128489763798934,
     2.4559779371304113, 1.0),
)
_ABOVE_2 = (
    (3.194753265841009e-05, 0.0018402845140733772, 0.02664227030336386, 0.14635047265246445,
     0.325778796408931, 0.21498241596060885, -0.07721566490153287),
    (7.326684307446256e-06, 0.0007779424963818936, 0.01864591917156529, 0.17193386563280308,
     0.7219355475671381, 1.3920053346762105, 1.0),
)
_BELOW_2 = (
    (2.5214456545125733e-05, 0.00022086279071390839, 0.0011927076318336207, 0.007385550860814029,
     0.06735230105312927, 0.07721566490153287),
    (4.4864094961891516e-05, 0.00010801156724758394, 0.0005100697921535113, 0.0028905138367341563,
     0.020580808432516733, 0.3224670334241136),
)
_MINIMUM = (
    (0.00031563207090362595, -0.0014034646998923284, 0.006100538702462913, -0.032788541075985965,
     0.48383612272381005),
    (-0.00031275416837512086, 0.000881081882437654, -0.0036845201678113826, 0.01797067508118204,
     -0.1475877229945939),
    (0.0003355291926355191, -0.0005385953053567405, 0.0022596478090061247, -0.010314224129834144,
     0.06462494023913339),
)
# fmt: on


@kernel
def log10(x: float) -> float:
    """The decimal logarithm."""
    if not 0 < x < math.inf:
        return log(x)
    k, z = nearer_binade(normal_bits(float(x)))
    return float(decimal_logarithm(k, log(z)))


@kernel
def nearer_binade(bits: Any) -> tuple[Any, Any]:
    """x as 2ᵏz, with z from ½ to 2 and on the same side of 1 as x. For a number or an array."""
    k = (bits >> 52) - 1023
    k = k + (k < 0)
    return k, from_bits(bits - (k << 52))


@kernel
def decimal_logarithm(k: Any, log_z: Any) -> Any:
    """log₁₀(2ᵏz), with log₁₀ 2 in two parts. For a number or an array."""
    return (k * 3.694239077158931e-13 + 0.4342944819032518 * log_z) + k * 0.30102999566361177


@kernel
def _high_word(x: Any) -> Any:
    """The first 32 bits of |x|, on which fdlibm chooses among its formulas."""
    return bits_of(abs(x)) >> 32


@kernel
def log1p(x: float) -> float:
    """ln(1 + x)."""
    return float(log1p_in_range(float(x))) if -1 < x < math.inf else log(1 + x)


@kernel
def log1p_in_range(x: Any) -> Any:
    """From 1 + x = 2ᵏ(1 + f) and the series of 2 artanh(f/(2 + f)). For a number or an array."""
    is_reduced = (_high_word(x) >= 0x3FDA827A) | ((x < 0) & (_high_word(x) >= 0x3FD2BEC4))
    u = where(x < 2.0**53, 1 + x, x)
    k, leading = (_high_word(u) >> 20) - 1023, _high_word(u) & 0xFFFFF
    lost = where(is_reduced & (x < 2.0**53), where(k > 0, 1 - (u - x), x - (u - 1)) / u, 0.0)
    k = (k + (leading >= 0x6A09E)) * is_reduced  # A mantissa above √2 is halved.
    f = where(is_reduced, from_bits(bits_of(u) - (k << 52)) - 1, x)
    h, low = 0.5 * f * f, fma(k * 1.0, _LN_2_LOW, lost)
    s, g = f / (2 + f), _LOG1P
    z = s * s
    z2 = z * z
    z4 = z2 * z2
    series = fma(z4, fma(z, g[4], g[3]), fma(z, g[0], z2 * fma(z, g[2], g[1])))
    series = fma(z2 * z4, fma(z, g[6], g[5]), series)
    shortfall = where(
        is_reduced & ((leading == 0) | (leading > 0xFFFFC)),  # 1 + x is near a power of two.
        fma(-f, 2 / 3, 1.0) * h - low,
        h - (where(k == 0, 0.0, low) + (series + h) * s),
    )
    return where(abs(x) < 2.0**-29, x - h, fma(k * 1.0, _LN_2_HIGH, f - shortfall))


@kernel
def expm1(x: float) -> float:
    """eˣ − 1."""
    if EXPM1_RANGE[0] <= x <= EXPM1_RANGE[1]:
        return float(expm1_in_range(float(x)))
    return math.inf if x > 0 else -1.0 if x < 0 else math.nan


@kernel
def expm1_in_range(x: Any) -> Any:
    """From x = k ln 2 + r and a rational function of r. For a number or an array."""
    sign = where(x > 0, 1.0, -1.0)
    steps = where(_high_word(x) < 0x3FF0A2B2, sign, x * 1.4426950408889634 + sign / 2)  # 1.5 ln 2
    k = truncated(steps) * (_high_word(x) > 0x3FD62E42)  # 0.5 ln 2
    high, low = x - k * _LN_2_HIGH, k * _LN_2_LOW
    r = high - low
    lost, h, c = high - r - low, r * (0.5 * r), _EXPM1
    h2 = h * h
    series = fma(h2 * h2, fma(h, c[4], c[3]), fma(h2, fma(h, c[2], c[1]), fma(h, c[0], 1.0)))
    t = fma(-series, 0.5 * r, 3.0)
    e = (series - t) / fma(-r, t, 6.0) * h
    rescaled = _rescaled_expm1(k, r, fma(e - lost, r, -lost) - h)
    return where(abs(x) < 2.0**-54, x, where(k == 0, r - fma(e, r, -h), rescaled))


@kernel
def _rescaled_expm1(k: Any, r: Any, e: Any) -> Any:
    """2ᵏ(1 + r − e) − 1, in the order that loses least."""
    power, inverse = two_to(k), two_to(-k)
    result = where(k < 20, (1 - inverse) - (e - r), r - (e + inverse) + 1) * power
    result = where((k < 0) | (k > 56), (1 - (e - r)) * 2 * two_to(k - 1) - 1, result)
    result = where(k == 1, where(r < -0.25, -2 * (e - (r + 0.5)), 1 + 2 * (r - e)), result)
    return where(k == -1, 0.5 * (r - e) - 0.5, result)


@kernel
def lgamma(x: float) -> float:
    """C's ln Γ(x) for 1 ≤ x < 8, all that Stirling's error needs. R's own is ``log_gamma``."""
    if not 1 <= x < 8:
        return math.nan
    if x >= 2:
        y, product = x - int(x), 1.0
        for k in range(int(x) - 1, 1, -1):
            product *= y + k
        return float(0.5 * y + y * horner(_ABOVE_2[0], y) / horner(_ABOVE_2[1], y) + log(product))
    if _high_word(x) >= 0x3FFBB4C3:
        y = 2 - x
        z = y * y
        return float((y * horner(_BELOW_2[0], z) + z * horner(_BELOW_2[1], z)) - 0.5 * y)
    if _high_word(x) >= 0x3FF3B4C4:
        y = x - 1.4616321449683622
        z = y * y
        w = z * y
        low = -3.638676997039505e-18 - w * (horner(_MINIMUM[1], w) + y * horner(_MINIMUM[2], w))
        return float(-0.12148629053584961 + (z * horner(_MINIMUM[0], w) - low))
    y = x - 1
    return float(-0.5 * y + y * horner(_ABOVE_1[0], y) / horner(_ABOVE_1[1], y)) if y else 0.0


@kernel
def log_complement(v: float) -> float:
    """ln(1 − eᵛ), without cancellation at either end."""
    return log(-expm1(v)) if v > -LN_2 else log1p(-exp(v))


@kernel
def zero_or_one(certain: bool, log_p: bool) -> float:
    """A probability of exactly 1 or exactly 0, or its logarithm."""
    if log_p:
        return 0.0 if certain else -math.inf
    return 1.0 if certain else 0.0


@kernel
def horner(coefficients: tuple[float, ...], x: Any) -> Any:
    """A polynomial, highest power first, at a number or at each number of an array."""
    total = coefficients[0] * x
    for coefficient in coefficients[1:-1]:
        total += coefficient
        total *= x
    return total + coefficients[-1]

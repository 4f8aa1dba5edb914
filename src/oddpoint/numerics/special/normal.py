"""The standard normal distribution: Cody's (1969) tails and Wichura's (1988, AS 241) quantile.

It follows R's forms of both, by Ross Ihaka, Martin Maechler and the R Core Team.
"""

from __future__ import annotations

import math
from typing import Any

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.special.libm import TWO_PI, exp, expm1, horner, log, log1p, zero_or_one

_PEAK_DENSITY = 0.3989422804014327

# Numerators and denominators of the rational approximations, highest power first.
# fmt: off
_CODY_CENTRE = (
    (0.065682337918207449113, 2.2352520354606839287, 161.02823106855587881,
     1067.6894854603709582, 18154.981253343561249),
    (1.0, 47.20258190468824187, 976.09855173777669322, 10260.932208618978205,
     45507.789335026729956),
)
_CODY_SHOULDER = (
    (1.0765576773720192317e-8, 0.39894151208813466764, 8.8831497943883759412,
     93.506656132177855979, 597.27027639480026226, 2494.5375852903726711, 6848.1904505362823326,
     11602.651437647350124, 9842.7148383839780218),
    (1.0, 22.266688044328115691, 235.38790178262499861, 1519.377599407554805,
     6485.558298266760755, 18615.571640885098091, 34900.952721145977266, 38912.003286093271411,
     19685.429676859990727),
)
_CODY_TAIL = (
    (0.02307344176494017303, 0.21589853405795699, 0.1274011611602473639, 0.022235277870649807,
     0.001421619193227893466, 2.9112874951168792e-5),
    (1.0, 1.28426009614491121, 0.468238212480865118, 0.0659881378689285515,
     0.00378239633202758244, 7.29751555083966205e-5),
)
_WICHURA_CENTRE = (
    (2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457,
     13731.693765509461125, 1971.5909503065514427, 133.14166789178437745, 3.387132872796366608),
    (5226.495278852854561, 28729.085735721942674, 39307.89580009271061, 21213.794301586595867,
     5394.1960214247511077, 687.1870074920579083, 42.313330701600911252, 1.0),
)
_WICHURA_SHOULDER = (
    (7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177,
     1.27045825245236838258, 3.64784832476320460504, 5.7694972214606914055,
     4.6303378461565452959, 1.42343711074968357734),
    (1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966,
     0.14810397642748007459, 0.68976733498510000455, 1.6763848301838038494,
     2.05319162663775882187, 1.0),
)
_WICHURA_TAIL = (
    (2.01033439929228813265e-7, 2.71155556874348757815e-5, 0.0012426609473880784386,
     0.026532189526576123093, 0.29656057182850489123, 1.7848265399172913358,
     5.4637849111641143699, 6.6579046435011037772),
    (2.04426310338993978564e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5,
     7.868691311456132591e-4, 0.0148753612908506148525, 0.13692988092273580531,
     0.59983220655588793769, 1.0),
)
# fmt: on

#: Wichura's central formula serves this far either side of probability ½.
CENTRAL_WIDTH = 0.425


@kernel
def normal_density(z: float) -> float:
    """φ(z). Far out, z is split so that the square of its leading part is exact."""
    y = abs(z)
    if y < 5:
        return _PEAK_DENSITY * exp(-0.5 * y * y)
    if not y <= 38.56804181090606:
        return 0.0
    head = round(y * 65536.0) / 65536.0
    rest = y - head
    return _PEAK_DENSITY * (exp(-0.5 * head * head) * exp((-0.5 * rest - head) * rest))


@kernel
def normal_tail(z: float, lower: bool, log_p: bool) -> float:
    """Φ(z) or 1 − Φ(z), or its logarithm."""
    if math.isnan(z):
        return z
    z = z if lower else -z
    y = abs(z)
    if y <= 0.67448975:
        p = 0.5 + z * horner(_CODY_CENTRE[0], z * z) / horner(_CODY_CENTRE[1], z * z)
        return log(p) if log_p else float(p)
    if y >= (1e170 if log_p else 38.4674):
        return zero_or_one(z > 0, log_p)
    if y <= math.sqrt(32.0):
        mills = horner(_CODY_SHOULDER[0], y) / horner(_CODY_SHOULDER[1], y)
    else:
        w = 1.0 / (y * y)
        mills = (_PEAK_DENSITY - w * horner(_CODY_TAIL[0], w) / horner(_CODY_TAIL[1], w)) / y
    head = y - y % 0.0625
    leading, trailing = -head * (head / 2), -((y - head) * (y + head)) / 2
    if log_p and z < 0:
        return leading + trailing + log(mills)
    small = float(exp(leading) * exp(trailing) * mills)
    if log_p:
        return log1p(-small)
    return small if z < 0 else 1.0 - small


@kernel
def lower_probability(p: float, lower: bool, log_p: bool) -> float:
    """The plain lower-tail probability that ``p`` stands for."""
    if log_p:
        return exp(p) if lower else -expm1(p)
    return p if lower else 0.5 - p + 0.5


@kernel
def normal_quantile(p: float, lower: bool, log_p: bool) -> float:
    """The z at which :func:`normal_tail` is ``p``, a probability strictly between 0 and 1."""
    offset = lower_probability(p, lower, log_p) - 0.5
    if abs(offset) <= CENTRAL_WIDTH:
        return float(central_quantile(offset))
    if lower == (offset <= 0):
        log_tail = p if log_p else log(p)
    else:
        log_tail = log(lower_probability(p, False, log_p))
    r = math.sqrt(-log_tail)
    if r <= 5:
        z = shoulder_quantile(r)
    elif r <= 27:
        z = horner(_WICHURA_TAIL[0], r - 5) / horner(_WICHURA_TAIL[1], r - 5)
    else:
        z = _asymptotic_quantile(log_tail, r)
    return math.copysign(z, offset)


@kernel
def central_quantile(offset: Any) -> Any:
    """The quantile at ½ + ``offset``, within the central width, for a number or an array."""
    r = 0.180625 - offset * offset
    return offset * horner(_WICHURA_CENTRE[0], r) / horner(_WICHURA_CENTRE[1], r)


@kernel
def shoulder_quantile(r: Any) -> Any:
    """The positive quantile whose tail is exp(−r²), up to r = 5, for a number or an array."""
    shifted = r - 1.6
    return horner(_WICHURA_SHOULDER[0], shifted) / horner(_WICHURA_SHOULDER[1], shifted)


@kernel
def _asymptotic_quantile(log_tail: float, r: float) -> float:
    """Maechler's (2022) fixed point for z², with one more term of A&S 26.2.13 in each round."""
    if r >= 6.4e8:
        return r * math.sqrt(2.0)
    leading = -2 * log_tail
    z2 = leading - log(TWO_PI * leading)
    if r < 36000:
        z2 = leading - log(TWO_PI * z2) - 2 / (2 + z2)
    for order, limit in enumerate((840, 109, 55)):
        if r < limit:
            inner = (1.0, 1 - 5 / (6 + z2), 1 - (5 - 9 / (8 + z2)) / (6 + z2))[order]
            z2 = leading - log(TWO_PI * z2) + 2 * log1p(-(1 - inner / (4 + z2)) / (2 + z2))
    return math.sqrt(z2)


@kernel
def fill_normal_tails(
    q: Floats, mean: Floats, sd: Floats, lower: bool, log_p: bool, out: Floats
) -> None:
    """``pnorm``. Each parameter has one value, or one for each of ``q``."""
    for i in range(out.size):
        centre, spread = mean[min(i, mean.size - 1)], sd[min(i, sd.size - 1)]
        z = (q[i] - centre) / spread
        if math.isnan(q[i] - centre) or not spread >= 0:
            z = math.nan
        elif not math.isfinite(z):
            z = -math.inf if q[i] < centre else math.inf
        out[i] = normal_tail(z, lower, log_p)


@kernel
def fill_normal_quantiles(
    p: Floats, mean: Floats, sd: Floats, lower: bool, log_p: bool, out: Floats
) -> None:
    """``qnorm``. Each parameter has one value, or one for each of ``p``."""
    impossible, certain = zero_or_one(False, log_p), zero_or_one(True, log_p)
    for i in range(out.size):
        centre, spread = mean[min(i, mean.size - 1)], sd[min(i, sd.size - 1)]
        if math.isnan(centre) or math.isnan(spread) or not impossible <= p[i] <= certain:
            out[i] = math.nan
        elif p[i] == impossible or p[i] == certain:
            out[i] = math.inf if lower == (p[i] == certain) else -math.inf
        elif spread <= 0:
            out[i] = centre if spread == 0 else math.nan
        else:
            out[i] = centre + spread * normal_quantile(p[i], lower, log_p)

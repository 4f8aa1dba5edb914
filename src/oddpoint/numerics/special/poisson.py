"""The Poisson weight xⁿe⁻ˣ/Γ(n + 1), in Loader's saddle-point form with Welinder's deviance."""

from __future__ import annotations

import math
import sys

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import inline_kernel, kernel
from oddpoint.numerics.special.gamma import log_gamma, small_log1p_minus, stirling_error
from oddpoint.numerics.special.libm import LN_2, SMALLEST_NORMAL, TWO_PI, exp, log

_LARGEST = sys.float_info.max
_FRACTION_BITS = (1 << 52) - 1
_HALF_BITS = 1022 << 52
_USUAL_WHOLES = 16
_FIXED_POINT = 128
_PIECE_BITS = 23
#: The fourth piece shows only where n is in the thousands, in about one value in 30,000.
_PIECES = 4


def _log_pieces(factor: int) -> list[float]:
    """ln(factor/1024) as a sum of short numbers, whose products with a whole n are exact."""
    ratio = ((factor - 1024) << _FIXED_POINT) // (factor + 1024)
    square = ratio * ratio >> _FIXED_POINT
    rest, power, odd = 0, 2 * ratio, 1
    while power:
        rest, power, odd = rest + power // odd, power * square >> _FIXED_POINT, odd + 2
    pieces = []
    for _ in range(_PIECES):
        unit = 1 << max(rest.bit_length() - _PIECE_BITS, 0)
        piece = (rest + unit // 2) // unit * unit
        pieces.append(math.ldexp(piece, -_FIXED_POINT))
        rest -= piece
    return pieces


#: 1024 over each of 129 mantissas from ½ to 1, rounded; and the logarithms. The first is ln 2.
_FACTORS = np.floor(1024 / (0.5 + np.arange(129) / 256) + 0.5)
_LOG_FACTORS = np.array([_log_pieces(int(factor)) for factor in _FACTORS])


@kernel
def poisson_weight(n: float, x: float, error: float, log_p: bool) -> float:
    """The weight or its logarithm. ``error`` is Stirling's δ(n), or NaN to have it worked out."""
    if n <= x * SMALLEST_NORMAL:
        log_weight = -x
    elif x < n * SMALLEST_NORMAL:
        log_weight = -math.inf if math.isinf(n) else -x + n * log(x) - log_gamma(n + 1)
    else:
        whole, rest = _deviance(n, x)
        rest += stirling_error(n) if math.isnan(error) else error
        if math.isinf(TWO_PI * n):
            root = 2.5066282746310007 * math.sqrt(n)
            return -rest - whole - log(root) if log_p else exp(-rest) * exp(-whole) / root
        if log_p:
            return -rest - whole - 0.5 * log(TWO_PI * n)
        return exp(-rest) * exp(-whole) / math.sqrt(TWO_PI * n)
    return log_weight if log_p else exp(log_weight)


@kernel
def fill_poisson_weights(n: float, xs: Floats, error: float, spare: Floats, out: Floats) -> None:
    """The plain weight at each of ``xs``, all within many orders of n, in loops that vectorise."""
    bits, spare_bits = out.view(np.int64), spare.view(np.int64)
    for j in range(xs.size):
        out[j] = xs[j] / n
    for j in range(xs.size):
        spare_bits[j] = bits[j] & _FRACTION_BITS | _HALF_BITS
    for j in range(xs.size):
        exponent = float(np.int32((bits[j] >> 52) - 1022))
        spare[j], out[j] = _rescaled_deviance(n, xs[j], spare[j], exponent)
    wholes = np.array([exp(-float(whole)) for whole in range(_USUAL_WHOLES)])
    for j in range(xs.size):
        usual = 0 <= spare[j] < _USUAL_WHOLES
        out[j] = exp(-(out[j] + error)) * (wholes[np.uint8(spare[j])] if usual else exp(-spare[j]))
    root = math.sqrt(TWO_PI * n)
    for j in range(xs.size):
        out[j] /= root


@kernel
def _deviance(n: float, x: float) -> tuple[float, float]:
    """n ln(n/x) + x − n as a whole number and a remainder, through a short f with x·f near n."""
    if math.isinf(x / n):
        return x, 0.0
    mantissa, exponent = math.frexp(x / n)
    if LN_2 * -exponent > 1 + _LARGEST / n:
        return math.inf, 0.0
    whole, rest = _rescaled_deviance(n, x, mantissa, exponent)
    return (whole, 0.0) if math.isinf(whole) else (whole, rest)


@inline_kernel
def _rescaled_deviance(n: float, x: float, mantissa: float, exponent: float) -> tuple[float, float]:
    """x/n is mantissa × 2^exponent. Then x·f is within 0.5% of n."""
    row = np.uint8((mantissa - 0.5) * 256 + 0.5)
    f = _FACTORS[row] / 1024 * (mantissa / (x / n))
    whole, rest = near = _accumulate(0.0, 0.0, -n * small_log1p_minus((x * f - n) / n))
    for piece in range(_PIECES):
        whole, rest = _accumulate(whole, rest, n * _LOG_FACTORS[row, piece])
        whole, rest = _accumulate(whole, rest, -n * _LOG_FACTORS[0, piece] * exponent)
    whole, rest = _accumulate(whole, rest, x)
    far = _accumulate(whole, rest, -x * f)
    return near if f == 1 else far


@inline_kernel
def _accumulate(whole: float, rest: float, summand: float) -> tuple[float, float]:
    nearest = np.floor(summand + 0.5)
    return whole + nearest, rest + (summand - nearest)

"""The Poisson weight xⁿe⁻ˣ/Γ(n + 1), as in R's ``dpois``.

It follows Catherine Loader's (2000) saddle-point form, with Morten Welinder's deviance.
"""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np

from oddpoint.numerics.jit.kernels import kernel
from oddpoint.numerics.jit.primitives import frexp, some, truncated
from oddpoint.numerics.jit.simd import where
from oddpoint.numerics.special.gamma import log_gamma, small_log1p_minus, stirling_error
from oddpoint.numerics.special.libm import LN_2, SMALLEST_NORMAL, TWO_PI
from oddpoint.numerics.special.libm_any import exp, log

_LARGEST = sys.float_info.max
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
def poisson_weight(n: float, x: Any, error: float, log_p: bool) -> Any:
    """The weight or its logarithm. ``error`` is Stirling's δ(n), or NaN to have it worked out.

    ``x`` may be an array, if n and all of it are far from the ends of the doubles' range.
    """
    if some(n <= x * SMALLEST_NORMAL):
        log_weight = -x
    elif some(x < n * SMALLEST_NORMAL):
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
def _deviance(n: float, x: Any) -> tuple[Any, Any]:
    """n ln(n/x) + x − n as a whole number and a remainder, through a short f with x·f near n."""
    if some(x / n == math.inf):
        return x, 0.0
    mantissa, exponent = frexp(x / n)
    if some(LN_2 * -exponent > 1 + _LARGEST / n):
        return math.inf, 0.0
    row = truncated((mantissa - 0.5) * 256 + 0.5)
    f = _FACTORS[row] / 1024 * (mantissa / (x / n))  # x·f is within 0.5% of n.
    whole, rest = unscaled = _accumulate(0.0, 0.0, -n * small_log1p_minus((x * f - n) / n))
    for piece in range(_PIECES):
        whole, rest = _accumulate(whole, rest, n * _LOG_FACTORS[row, piece])
        whole, rest = _accumulate(whole, rest, -n * _LOG_FACTORS[0, piece] * exponent)
    whole, rest = _accumulate(whole, rest, x)
    whole, rest = _accumulate(whole, rest, -x * f)
    whole, rest = where(f == 1, unscaled[0], whole), where(f == 1, unscaled[1], rest)
    return whole, where(abs(whole) == math.inf, 0.0, rest)


@kernel
def _accumulate(whole: Any, rest: Any, summand: Any) -> tuple[Any, Any]:
    nearest = np.floor(summand + 0.5)
    return whole + nearest, rest + (summand - nearest)

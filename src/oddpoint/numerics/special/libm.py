"""The C library's elementary functions, with C's answers at their poles and past their range.

Python's ``math`` calls the same functions but raises where C returns an infinity or NaN, so these
guards keep a kernel's interpreted and compiled forms alike.
"""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable
from typing import Any

from oddpoint.numerics.jit.kernels import kernel

EPSILON = 2.0**-52
SMALLEST_NORMAL = 2.0**-1022
LN_2 = 0.6931471805599453
TWO_PI = 6.283185307179586
_LARGEST_EXPONENT = 709.782712893384


@kernel
def exp(x: float) -> float:
    return math.inf if x > _LARGEST_EXPONENT else math.exp(x)


@kernel
def expm1(x: float) -> float:
    return math.inf if x > _LARGEST_EXPONENT else math.expm1(x)


@kernel
def log(x: float) -> float:
    if x > 0:
        return math.log(x)
    return -math.inf if x == 0 else math.nan


@kernel
def log1p(x: float) -> float:
    if x > -1:
        return math.log1p(x)
    return -math.inf if x == -1 else math.nan


@kernel
def log_complement(v: float) -> float:
    """ln(1 − eᵛ), without cancellation at either end."""
    return log(-expm1(v)) if v > -LN_2 else log1p(-exp(v))


@kernel
def certainty(certain: bool, log_p: bool) -> float:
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


@functools.cache
def _c_lgamma() -> Callable[[float], float]:
    import ctypes

    function = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).lgamma
    function.argtypes, function.restype = [ctypes.c_double], ctypes.c_double
    return function


class _Lgamma:
    """C's ``lgamma``. CPython has its own, with other last bits; numba's ``math.lgamma`` is C's."""

    def __call__(self, x: float) -> float:
        return _c_lgamma()(x)

    @property
    def _numba_type_(self) -> Any:
        from numba.core.registry import cpu_target

        return cpu_target.typing_context.resolve_value_type(math.lgamma)


lgamma = _Lgamma()

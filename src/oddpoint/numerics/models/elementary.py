"""The functions that a formula may apply to a column, as R computes them."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.special import libm_arrays


def power(x: Floats, y: Floats | float) -> Floats:
    """R's ``x^y``, which squares by multiplying."""
    if np.all(y == 2):
        return np.asarray(x * x * np.ones_like(y))
    return np.where(y == 2, x * x, libm_arrays.pow(x, y))


def log_to_base(x: Floats, base: float) -> Floats:
    """R's ``log(x, base)``."""
    if base in (2, 10):
        return FUNCTIONS[f"log{base:.0f}"](x)
    return libm_arrays.log(x) / libm_arrays.log(base)


def _of_host(
    function: Callable[[float], float], rough: Callable[[Floats], Floats]
) -> Callable[[Floats], Floats]:
    """The C library's function, whose last bit depends on the platform.

    Python raises at a pole and outside the domain, so those values come from NumPy's ``rough``.
    """

    def at_each(x: Floats) -> Floats:
        values = rough(x)
        defined = np.isfinite(values)
        values[defined] = list(map(function, x[defined].tolist()))
        return values

    return at_each


FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "exp": libm_arrays.exp,
    "expm1": libm_arrays.expm1,
    "log10": libm_arrays.log10,
    "log1p": libm_arrays.log1p,
    "log2": _of_host(math.log2, np.log2),  # No bits promised.
    "sin": _of_host(math.sin, np.sin),  # No bits promised.
    "cos": _of_host(math.cos, np.cos),  # No bits promised.
    "asin": _of_host(math.asin, np.arcsin),  # No bits promised.
}

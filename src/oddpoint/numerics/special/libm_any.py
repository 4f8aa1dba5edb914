"""Elementary functions for kernels that take a number, or when interpreted a whole array."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from oddpoint.numerics.jit.kernels import kernel_or
from oddpoint.numerics.special import libm, libm_arrays


def _either(of_number: Callable[..., Any], of_array: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, *y: (of_array if type(x) is np.ndarray else of_number)(x, *y)


exp = kernel_or(_either(libm.exp, libm_arrays.exp))(lambda x: libm.exp(x))
expm1 = kernel_or(_either(libm.expm1, libm_arrays.expm1))(lambda x: libm.expm1(x))
log = kernel_or(_either(libm.log, libm_arrays.log))(lambda x: libm.log(x))
pow = kernel_or(_either(libm.pow, libm_arrays.pow))(lambda x, y: libm.pow(x, y))

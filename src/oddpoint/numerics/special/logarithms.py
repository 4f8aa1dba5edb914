"""Logarithms from the C library, as R takes them. NumPy's own differ in the last bit."""

import math

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel, select


def logarithms(x: Floats, *, decimal: bool) -> Floats:
    """The natural or decimal logarithm of each value, and NaN where it is not positive."""
    out = np.empty(len(x))
    select(_fill_logarithms, 3e-7 * len(x))(x, decimal, out)
    return out


@kernel
def _fill_logarithms(x: Floats, decimal: bool, out: Floats) -> None:
    for i in range(len(x)):
        if x[i] > 0:
            out[i] = math.log10(x[i]) if decimal else math.log(x[i])
        else:
            out[i] = math.nan

"""Logarithms as R takes them."""

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.special.libm_arrays import log, log10


def logarithms(x: Floats, *, decimal: bool) -> Floats:
    """The natural or decimal logarithm of each value, and NaN where it is not positive."""
    return np.where(x > 0, log10(x) if decimal else log(x), np.nan)

"""R's ``sum`` of one vector."""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel, select
from oddpoint.numerics.moments.extended import ZERO, add, extend, to_double


def vector_sum(x: Floats) -> float:
    """R's ``sum``: the values added in order in 80 bits, and rounded once to a double."""
    return select(sum_in_order, x.size * 2e-6)(np.array(x, dtype=np.float64).ravel())


@kernel
def sum_in_order(x: Floats) -> float:
    """The same, for other kernels to call."""
    total = ZERO
    for value in x:
        total = add(total, extend(value))
    return to_double(total)

"""R's ``sum`` of one vector."""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel, select
from oddpoint.numerics.moments.extended import ZERO, add, extend, to_double
from oddpoint.numerics.moments.sums import Sums

_BLOCK = 1 << 20
#: Up to this many values, adding them one by one is quicker than setting up ``Sums``.
_FEW = 200


def vector_sum(x: Floats) -> float:
    """R's ``sum``: the values added in order in 80 bits, and rounded once to a double."""
    if x.size > _FEW and (sums := Sums.of_values(1, 1).add(x.reshape(-1, 1))).n[0] == x.size:
        return sums.divided(1)[0].item()
    return select(sum_in_order, x.size * 2e-6)(np.array(x, dtype=np.float64).ravel())


@kernel
def sum_in_order(x: Floats) -> float:
    """The same, for other kernels to call."""
    total = ZERO
    for value in x:
        total = add(total, extend(value))
    return to_double(total)


def harmonic_number(n: int) -> float:
    """``sum(1 / (1:n))``, without holding all the terms."""
    sums = Sums.of_values(1, 1)
    for start in range(1, n + 1, _BLOCK):
        sums = sums.add(1 / np.arange(start, min(start + _BLOCK, n + 1))[:, None])
    return sums.divided(1)[0].item()

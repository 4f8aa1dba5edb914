"""Harmonic numbers, summed in R's extended precision."""

from oddpoint.numerics.jit.kernels import kernel, select
from oddpoint.numerics.moments.extended import add, extend, to_double


def harmonic_number(n: int) -> float:
    """``sum(1 / (1:n))``."""
    return select(_sum_reciprocals, n * 2e-6)(n)


@kernel
def _sum_reciprocals(n: int) -> float:
    total = extend(0.0)
    for k in range(1, n + 1):
        total = add(total, extend(1 / k))
    return to_double(total)

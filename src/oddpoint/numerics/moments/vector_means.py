"""R's ``mean`` of one vector, with the special paths that its last bit depends on."""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel, select
from oddpoint.numerics.moments.extended import (
    ZERO,
    add,
    divide_by_count,
    extend,
    subtract,
    to_double,
)
from oddpoint.numerics.moments.groups import one_block, refined_means
from oddpoint.numerics.moments.sum_kernels import VALUES
from oddpoint.numerics.moments.sums import divide_sums, sum_terms
from oddpoint.numerics.order.hoare import find


def vector_mean(x: Floats, *, whole_numbers: bool = False) -> float:
    """The mean. R takes that of integers in one pass, and refines that of doubles in a second."""
    blocks = one_block(x[:, None])
    n, totals = sum_terms(blocks, VALUES, np.zeros((3, 1, 1)))
    if n[0] < len(x):
        return sum(np.unique(x[~np.isfinite(x)]).tolist())
    high, low, exponent = totals.ravel().tolist()
    if math.isinf(to_double(add((high, 0.0, int(exponent)), (low, 0.0, int(exponent))))):
        return select(_mean_of_huge, len(x) * 1.5e-5)(np.array(x))
    mean = divide_sums(totals, n)
    return (mean if whole_numbers else refined_means(blocks, totals)).item()


def trimmed(x: Floats, count: int) -> Floats:
    """``x``, which has no NaN, less its ``count`` least and greatest values.

    R adds up the rest in the order that partial sorting leaves them in, so this is that order.
    """
    values, last = np.array(x), len(x) - 1 - count
    place, no_labels = select(find, len(x) * 6e-7), np.empty(0, np.int64)
    place(values, 0, count, no_labels)
    if last > count:
        place(values, count + 1, last, no_labels)
    return values[count : last + 1]


@kernel
def _mean_of_huge(x: Floats) -> float:
    """If the sum is beyond a double, R divides each term by n before adding it."""
    mean = correction = ZERO
    for value in x:
        mean = add(mean, extend(value / len(x)))
    for value in x:
        correction = add(correction, divide_by_count(subtract(extend(value), mean), len(x)))
    return to_double(add(mean, correction))

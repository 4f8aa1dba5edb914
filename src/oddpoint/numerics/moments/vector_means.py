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
from oddpoint.numerics.moments.groups import Moments
from oddpoint.numerics.order.hoare import find


def vector_mean(x: Floats, *, whole_numbers: bool = False) -> float:
    """The mean. R takes that of integers in one pass, and refines that of doubles in a second."""
    moments = Moments.start(1, 1).add(x[:, None])
    if moments.n[0] < len(x):
        return sum(np.unique(x[~np.isfinite(x)]).tolist())
    if math.isinf(moments.sums.divided(1)[0].item()):
        return select(_mean_of_huge, len(x) * 1.5e-5)(np.array(x))
    moments = moments.end_pass()
    return (moments.center if whole_numbers else moments.add(x[:, None]).end_pass().mean).item()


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

"""Sums in double precision from first to last, as a loop in C or Fortran takes them."""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats


def ordered_sum(terms: Floats) -> Floats:
    """The sum along the last axis, one term after another.

    NumPy may regroup an addition, but never a subtraction, and 0 − a − b rounds as −(a + b) does.
    """
    negated: Floats = np.subtract.reduce(terms, axis=-1, initial=0.0)
    return 0.0 - negated

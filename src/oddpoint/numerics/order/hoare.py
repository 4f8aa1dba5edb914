"""Hoare's FIND (1971), for the results that depend on the order in which it leaves the values."""

from __future__ import annotations

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import kernel


@kernel
def find(x: Floats, first: int, k: int, labels: Ints) -> None:
    """Partition ``x[first:]`` about position k until it holds its sorted value.

    ``labels``, unless it is empty, moves with the values.
    """
    last = len(x) - 1
    while first < last:
        pivot, up, down = x[k], first, last
        while up <= down:
            while x[up] < pivot:
                up += 1
            while x[down] > pivot:
                down -= 1
            if up <= down:
                x[up], x[down] = x[down], x[up]
                if len(labels):
                    labels[up], labels[down] = labels[down], labels[up]
                up, down = up + 1, down - 1
        first, last = (up if down < k else first), (down if up > k else last)

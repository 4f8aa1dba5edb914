"""A stable counting sort by group code. Rows with a negative code are left out."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddpoint.numerics.arrays import Ints
from oddpoint.numerics.jit.kernels import is_compiled, kernel, select

#: What NumPy takes longer than the compiled loop, which decides when that is worth loading.
_SECONDS_PER_ROW = 2e-8


def group_sizes(codes: Ints, groups: int) -> Ints:
    """The number of rows with each code."""
    return np.bincount(np.maximum(codes, -1) + 1, minlength=groups + 1)[1:]


def move_to_groups(values: NDArray[Any], codes: Ints, starts: Ints, out: NDArray[Any]) -> None:
    """Write group g's ``values`` to ``out`` from ``starts[g]`` on, in the order of the rows."""
    scatter = select(_scatter, _SECONDS_PER_ROW * len(codes))
    if is_compiled(scatter):
        return scatter(values, codes, starts.copy(), out)
    # With the row in its low bits, a key needs no stable sort, so NumPy's vector sort can serve.
    row_bits = len(codes).bit_length()
    keys = np.sort(np.maximum(codes, -1).astype(np.int64) << row_bits | np.arange(len(codes)))
    bounds = keys.searchsorted(np.arange(len(starts) + 1) << row_bits)
    places = np.repeat(starts - bounds[:-1], np.diff(bounds)) + np.arange(bounds[0], len(keys))
    out[places] = values[keys[bounds[0] :] & ((1 << row_bits) - 1)]


@kernel
def _scatter(values: NDArray[Any], codes: Ints, cursors: Ints, out: NDArray[Any]) -> None:
    """The definition. Compiled, it makes Tukey's rule in 1e4 groups twice as fast."""
    for row in range(len(codes)):
        if codes[row] >= 0:
            out[cursors[codes[row]]] = values[row]
            cursors[codes[row]] += 1

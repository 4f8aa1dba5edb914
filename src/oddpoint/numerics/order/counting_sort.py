"""A stable counting sort by group code, a piece of the rows at a time and on every core.

The two loops are the definition, and make Tukey's rule in 1e4 groups 1.5 times as fast as their
NumPy forms do. Those serve until the loops are worth compiling.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddpoint.numerics.arrays import Ints
from oddpoint.numerics.jit.kernels import is_compiled, kernel, select
from oddpoint.numerics.jit.threads import split_range

#: Rows of a piece: few enough to stay in the cache.
_PIECE_ROWS = 1 << 17
#: What NumPy takes longer than the kernels, which decides when they are worth loading.
_SECONDS_PER_ROW = 1e-8


class CountingSort:
    """Counts the rows of each group, then moves them. Rows with a negative code are left out."""

    def __init__(self, codes: Ints, groups: int) -> None:
        self._codes = _read_only(codes)
        rows = max(_PIECE_ROWS, 8 * groups)
        self._pieces = [slice(start, start + rows) for start in range(0, len(codes), rows)]
        self._tallies = np.zeros((len(self._pieces), groups), np.int64)
        tally = self._quicker(_tally, _tally_with_numpy)
        self._each_piece(lambda piece, rows: tally(self._codes[rows], self._tallies[piece]))
        self.counts: Ints = self._tallies.sum(axis=0)

    def move(self, values: NDArray[Any], starts: Ints, out: NDArray[Any]) -> None:
        """Write group g's ``values`` to ``out`` from ``starts[g]`` on, in the order of the rows."""
        cursors = np.empty_like(self._tallies)
        cursors[:1] = starts
        for piece in range(1, len(cursors)):
            np.add(cursors[piece - 1], self._tallies[piece - 1], out=cursors[piece])
        scatter = self._quicker(_scatter, _scatter_with_numpy)
        self._each_piece(
            lambda piece, rows: scatter(
                _read_only(values[rows]), self._codes[rows], cursors[piece].copy(), out
            )
        )

    def _quicker(
        self, loop: Callable[..., None], with_numpy: Callable[..., None]
    ) -> Callable[..., None]:
        chosen = select(loop, _SECONDS_PER_ROW * len(self._codes))
        return chosen if is_compiled(chosen) else with_numpy

    def _each_piece(self, task: Callable[[int, slice], None]) -> None:
        def run(first: int, stop: int) -> None:
            for piece in range(first, stop):
                task(piece, self._pieces[piece])

        split_range(run, len(self._pieces), 2)


def _read_only(values: NDArray[Any]) -> NDArray[Any]:
    """One layout for every input, so that each kernel is compiled once per type."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


@kernel
def _tally(codes: Ints, counts: Ints) -> None:
    for code in codes:
        if code >= 0:
            counts[np.uint64(code)] += 1


def _tally_with_numpy(codes: Ints, counts: Ints) -> None:
    counts[:] = np.bincount(np.maximum(codes, -1) + 1, minlength=len(counts) + 1)[1:]


@kernel
def _scatter(values: NDArray[Any], codes: Ints, cursors: Ints, out: NDArray[Any]) -> None:
    for row in range(len(codes)):
        if codes[row] >= 0:
            group = np.uint64(codes[row])
            place = cursors[group]
            cursors[group] = place + 1
            out[np.uint64(place)] = values[row]


def _scatter_with_numpy(
    values: NDArray[Any], codes: Ints, cursors: Ints, out: NDArray[Any]
) -> None:
    # With the row in its low bits, a key needs no stable sort, so NumPy's vector sort can serve.
    row_bits = (len(codes) - 1).bit_length()
    key_type: Any = np.int32 if row_bits + len(cursors).bit_length() < 32 else np.int64
    keys: Any = np.maximum(codes, -1).astype(key_type)
    keys <<= row_bits
    keys |= np.arange(len(codes), dtype=key_type)
    keys.sort()
    bounds = keys.searchsorted((np.arange(len(cursors) + 1) << row_bits).astype(key_type))
    places = np.repeat(cursors - bounds[:-1], np.diff(bounds))
    places += np.arange(bounds[0], len(keys))
    out[places] = values[(keys[bounds[0] :] & ((1 << row_bits) - 1)).astype(np.intp)]

"""Random groups and starting subsets, using each uniform as robustbase uses it."""

from __future__ import annotations

import bisect

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.mcd.estimates import estimate_subsets, normal_of, sweep
from oddpoint.numerics.ordered_sums import ordered_sum
from oddpoint.numerics.random.twister import uniforms

#: How near to a hyperplane a standardised row must be to lie on it.
ON_PLANE = 1e-7


def draw_rows(state: Ints, n: int, count: int, taken: list[int]) -> list[int]:
    """Draw ``count`` rows out of n that are not yet ``taken``, and insert them there in order."""
    drawn = []
    for uniform in uniforms(state, count).tolist():
        rank = int(uniform * (n - len(taken)))
        passed = bisect.bisect_right(range(len(taken)), rank, key=lambda i: taken[i] - i)
        taken.insert(passed, rank + passed)
        drawn.append(rank + passed)
    return drawn


def draw_starts(
    columns: Floats, estimates: Floats, state: Ints, listed: Ints | None, k: int
) -> int:
    """Fill ``estimates`` from subsets of p + 1 rows, each enlarged at random until it is regular.

    The subsets are random unless they are ``listed``. Stops at a start whose hyperplane holds k
    rows, and returns the number of starts before it.
    """
    p, n = columns.shape
    done, size = 0, len(estimates)
    while size := min(size, len(estimates) - done):
        before = state.copy()
        subsets = _draw_subsets(state, n, p + 1, size) if listed is None else listed[done:][:size]
        estimates[done : done + size] = found = estimate_subsets(columns, subsets)
        is_regular = sweep(found[:, 1:])[1].all(axis=1)
        if is_regular.all():
            done, size = done + size, 2 * size
            continue
        # Enlarging a subset moves the stream, so those after it must be drawn again.
        first = int(is_regular.argmin())
        if listed is None:
            state[:] = before
            _draw_subsets(state, n, p + 1, first + 1)
        done, rows = done + first, sorted(subsets[first].tolist())
        while (normal := normal_of(estimates[done])) is not None:
            heights = ordered_sum(normal * (columns.T - estimates[done, 0]))
            on_plane = heights * heights < ON_PLANE * ON_PLANE * ordered_sum(normal * normal)
            if len(rows) == n or on_plane.sum() >= k:
                return done
            draw_rows(state, n, 1, rows)
            estimates[done] = estimate_subsets(columns, np.array([rows], np.int64))[0]
        done, size = done + 1, 2 * first + 4
    return done


def _draw_subsets(state: Ints, n: int, size: int, count: int) -> Ints:
    """Each subset takes rows as they are drawn, passing over those that it has."""
    rows: list[int] = []
    subset: dict[int, None] = {}
    while missing := count * size - len(rows) - len(subset):
        for row in (uniforms(state, missing) * n).astype(np.int64).tolist():
            subset[row] = None
            if len(subset) == size:
                rows += subset
                subset.clear()
    return np.array(rows, np.int64).reshape(count, size)

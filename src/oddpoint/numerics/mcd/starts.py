"""Random groups and starting subsets, using each uniform as robustbase uses it."""

from __future__ import annotations

import bisect
import functools

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.mcd.estimates import estimate_subsets, normals, sweep
from oddpoint.numerics.ordered_sums import ordered_sum
from oddpoint.numerics.random.twister import uniforms

#: How near to a hyperplane a standardised row must be to lie on it.
ON_PLANE = 1e-7
#: Meeting a singular subset costs about as much as trying this many, over p³, subsets in vain.
_RESTART_COST = 30_000
#: Subsets that may never be reached are given up after this many more rows each, on average.
_MOST_ADDED = 3
#: At most about this many values are in the covariances that are tried at once.
_MOST_VALUES = 250_000


def draw_rows(state: Ints, n: int, count: int) -> Ints:
    """Draw ``count`` different rows out of n."""
    drawn: list[int] = []
    taken: list[int] = []
    for uniform in uniforms(state, count).tolist():
        rank = int(uniform * (n - len(taken)))
        passed = bisect.bisect_right(range(len(taken)), rank, key=lambda i: taken[i] - i)
        taken.insert(passed, rank + passed)
        drawn.append(rank + passed)
    return np.array(drawn, np.int64)


def batch_size(p: int) -> int:
    """How many subsets to try at once."""
    return min(2500, _MOST_VALUES // p**2 + 1)


def draw_starts(
    columns: Floats, count: int, state: Ints, listed: Ints | None, k: int
) -> tuple[Floats, Ints, bool]:
    """Estimates from ``count`` subsets of p + 1 rows, each enlarged at random until it is regular.

    The subsets are random unless they are ``listed``. Also gives the number of uniforms used by
    the end of each, as ``state`` is left alone, and whether it stopped at a start whose hyperplane
    holds k rows.

    Enlarging a subset moves the stream for all that follow. So each round guesses where its subsets
    begin, and keeps the chain of those that begin where the one before ended. If many are singular,
    a subset is tried at every place in the stream, and no guess can fail.
    """
    (p, n), state = columns.shape, state.copy()
    found, used, size = [], [np.zeros(1, np.int64)], count
    everywhere, is_hopeful = False, listed is None
    while True:
        if listed is None:
            subsets, begins, ends, draws = _subsets(state.tobytes(), n, p + 1, size, everywhere)
        else:
            subsets = listed[:size]
        estimates = estimate_subsets(columns, subsets)
        is_singular = ~sweep(estimates[:, 1:], pivots_only=True)[1].all(axis=1)
        if listed is not None:  # Most singular subsets take one more row.
            begins = ends = is_singular.cumsum() - is_singular
            draws = uniforms(state.copy(), int(ends[-1]) + n)
        singular_share, ends = is_singular.mean(), ends.copy()
        if singular_share:
            _enlarge(columns, subsets, estimates, is_singular, draws, ends, k)
        chain = _chain(begins, ends, everywhere)[:count]
        if is_singular[chain].any():
            chain = chain[: is_singular[chain].argmax() + 1]
        found.append(estimates if len(chain) == len(estimates) else estimates[chain])
        used.append(used[-1][-1] + ends[chain])
        count -= len(chain)
        if (on_plane := bool(is_singular[chain[-1]])) or not count:
            whole = np.concatenate(found) if len(found) > 1 else found[0]
            return whole, np.concatenate(used[1:]), on_plane
        uniforms(state, int(ends[chain[-1]]))
        listed = None if listed is None else listed[len(chain) :]
        is_hopeful &= ends.min() >= 0
        everywhere = is_hopeful and singular_share * _RESTART_COST > p * p * p
        size = min(count * (p + 2), batch_size(p)) if everywhere else min(2 * len(chain) + 4, count)


@functools.lru_cache(maxsize=128)
def _subsets(
    state: bytes, n: int, size: int, count: int, everywhere: bool
) -> tuple[Ints, Ints, Ints, Floats]:
    """Subsets that follow each other in the stream, or else begin at its every place.

    Each takes rows as they are drawn, passing over those that it has. Also gives where each begins
    and ends, and the uniforms up to n beyond. Groups of one size and seed share all this.
    """
    stream, draws = np.frombuffer(state, np.int64).copy(), np.empty(0)
    rows: list[int] = []
    chosen: list[int] = []
    ends = [0]
    for place in range(count):
        subset: dict[int, None] = {}
        end = place if everywhere else ends[-1]
        while missing := size - len(subset):
            if end + missing + n > len(rows):
                more = uniforms(stream, (count - place) * (1 if everywhere else size) + 2 * n)
                draws = np.append(draws, more)
                rows += (more * n).astype(np.int64).tolist()
            for row in rows[end : end + missing]:
                subset[row] = None
            end += missing
        chosen += subset
        ends.append(end)
    begins = np.arange(count) if everywhere else np.array(ends[:-1])
    return np.array(chosen).reshape(count, size), begins, np.array(ends[1:]), draws


def _chain(begins: Ints, ends: Ints, everywhere: bool) -> Ints:
    """The subsets from the first on, as long as one begins where the last ended."""
    if everywhere:
        places, following = [0], ends.tolist()
        while 0 <= (place := following[places[-1]]) < len(following):
            places.append(place)
        chain = np.array(places)
    else:
        chain = np.arange(np.append(begins[1:] != ends[:-1], True).argmax() + 1)
    return chain[:-1] if ends[chain[-1]] < 0 else chain


def _enlarge(
    columns: Floats,
    subsets: Ints,
    estimates: Floats,
    is_singular: Bools,
    draws: Floats,
    ends: Ints,
    k: int,
) -> None:
    """Add rows to the singular subsets, by the draws from their ``ends`` on, and update them all.

    One stays singular if its hyperplane holds k rows, or if it has every row. One that is given up
    ends at -1; the first never is.
    """
    n, going = columns.shape[1], np.flatnonzero(is_singular)
    rows, latest, allowed = np.sort(subsets[going]), estimates[going], _MOST_ADDED * len(subsets)
    while len(going):
        swept, pivots = sweep(latest[:, 1:])
        is_singular[going] = on = ~pivots.all(axis=1)
        normal = normals(latest[on], swept[on], pivots[on])
        heights = np.zeros((len(normal), n))
        for column, weights, means in zip(columns, normal.T, latest[on, 0].T, strict=True):
            heights += weights[:, None] * (column - means[:, None])
        on_plane = heights * heights < ON_PLANE * ON_PLANE * ordered_sum(normal * normal)[:, None]
        on[on] = (on_plane.sum(axis=1) < k) & (rows.shape[1] < n)
        if (allowed := allowed - on.sum()) < 0:
            ends[going[on & (going > 0)]] = -1
            on &= going == 0
        going, rows = going[on], rows[on]
        if not len(going):
            break
        ranks = (draws[ends[going]] * (n - rows.shape[1])).astype(np.int64)[:, None]
        passed = (rows - np.arange(rows.shape[1]) <= ranks).sum(axis=1, keepdims=True)
        rows = np.sort(np.hstack([rows, ranks + passed]))
        ends[going] += 1
        estimates[going] = latest = estimate_subsets(columns, rows)

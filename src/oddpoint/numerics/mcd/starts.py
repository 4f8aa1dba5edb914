"""Random groups and starting subsets, using each uniform as robustbase uses it."""

from __future__ import annotations

import bisect
import functools
from typing import NamedTuple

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
#: Listed subsets are enlarged so many at a time, each from so many places in the stream.
_TURNS, _DELAYS = 32, 12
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


class Starts(NamedTuple):
    """Estimates, and the number of uniforms that are used by the end of each.

    They end early, ``on_plane``, at a start whose hyperplane holds k rows.
    """

    estimates: Floats
    used: Ints
    on_plane: bool


def random_starts(columns: Floats, count: int, state: Ints, k: int) -> Starts:
    """From random subsets of p + 1 rows, each enlarged until it is regular. ``state`` stays put.

    Enlarging a subset moves the stream for all that follow. So each round guesses where its subsets
    begin, and keeps the chain of those that begin where the one before ended. If many are singular,
    a subset is tried at every place in the stream, and no guess can fail. That makes the MCD of
    30 × 4 ratings 5 times as fast.
    """
    (p, n), state = columns.shape, state.copy()
    found, used, size = [], [np.zeros(1, np.int64)], count
    everywhere, is_hopeful = False, True
    while True:
        subsets, unenlarged, draws = _subsets(state.tobytes(), n, p + 1, size, everywhere)
        (estimates, is_singular), ends = _estimate(columns, subsets), unenlarged.copy()
        singular_share = np.count_nonzero(is_singular) / size
        _enlarge(columns, subsets, estimates, is_singular, draws, ends, k)
        following = ends if everywhere else np.where(ends == unenlarged, np.arange(size) + 1, size)
        chain = _chain(following, ends, is_singular)[:count]
        found.append(estimates if len(chain) == size else estimates[chain])
        used.append(used[-1][-1] + ends[chain])
        count -= len(chain)
        if (on_plane := bool(is_singular[chain[-1]])) or not count:
            whole = np.concatenate(found) if len(found) > 1 else found[0]
            return Starts(whole, np.concatenate(used[1:]), on_plane)
        uniforms(state, int(ends[chain[-1]]))
        is_hopeful &= ends.min() >= 0
        everywhere = is_hopeful and singular_share * _RESTART_COST > p * p * p
        size = min(count * (p + 2), batch_size(p)) if everywhere else min(2 * len(chain) + 4, count)


def listed_starts(columns: Floats, subsets: Ints, state: Ints, k: int) -> Starts:
    """The same from given ``subsets``, which draw only if they are singular.

    Most of those take one row. Each is tried at the first few places where its draws could begin,
    which makes the MCD of 20 × 2 ratings 6 times as fast.
    """
    (estimates, is_singular), state = _estimate(columns, subsets), state.copy()
    waiting, taken = np.flatnonzero(is_singular), np.zeros(len(subsets), np.int64)
    while len(waiting):
        turns, delays = np.divmod(np.arange(min(len(waiting), _TURNS) * _DELAYS), _DELAYS)
        tried, ends = waiting[turns], turns + delays
        trials, is_left = estimates[tried], np.ones(len(tried), bool)
        draws = uniforms(state.copy(), _TURNS + _DELAYS + columns.shape[1])
        _enlarge(columns, subsets[tried], trials, is_left, draws, ends, k)
        delays = ends - (turns + 1)
        following = np.where(delays < _DELAYS, (turns + 1) * _DELAYS + delays, len(tried))
        chain = _chain(following, ends, is_left)
        estimates[tried[chain]], taken[tried[chain]] = (
            trials[chain],
            np.diff(ends[chain], prepend=0),
        )
        if is_left[chain[-1]]:
            reached = slice(tried[chain[-1]] + 1)
            return Starts(estimates[reached], taken[reached].cumsum(), True)
        uniforms(state, int(ends[chain[-1]]))
        waiting = waiting[len(chain) :]
    return Starts(estimates, taken.cumsum(), False)


def _estimate(columns: Floats, subsets: Ints) -> tuple[Floats, Bools]:
    """The estimates, and which of them are singular."""
    estimates = estimate_subsets(columns, subsets)
    return estimates, np.asarray(~sweep(estimates[:, 1:], pivots_only=True)[1].all(axis=1))


@functools.lru_cache(maxsize=128)
def _subsets(
    state: bytes, n: int, size: int, count: int, everywhere: bool
) -> tuple[Ints, Ints, Floats]:
    """Subsets that follow each other in the stream, or else begin at its every place.

    Each takes rows as they are drawn, passing over those that it has. Also gives where each ends,
    and the uniforms up to n beyond. Groups of one size and seed share all this.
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
    return np.array(chosen).reshape(count, size), np.array(ends[1:]), draws


def _chain(following: Ints, ends: Ints, on_plane: Bools) -> Ints:
    """The subsets that follow from the first: up to one on a plane, or short of one given up."""
    places, successors = [0], np.where(on_plane | (ends < 0), len(ends), following).tolist()
    while (place := successors[places[-1]]) < len(successors):
        places.append(place)
    return np.array(places[:-1] if ends[places[-1]] < 0 else places)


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
    if not len(going):
        return
    rows, latest, allowed = np.sort(subsets[going]), estimates[going], _MOST_ADDED * len(subsets)
    while True:
        swept, pivots = sweep(latest[:, 1:])
        is_singular[going] = on = np.asarray(~pivots.all(axis=1))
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

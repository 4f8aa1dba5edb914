"""The search of ``MASS::cov.rob`` for a small ellipsoid (MVE) or determinant (MCD).

It follows the algorithm of Venables and Ripley (2002), after Rousseeuw and Leroy (1987) and
Rousseeuw and Van Driessen (1999). Rounding settles ties between sets and between distances, so
the order of operations is theirs too. Many starts are fitted at once, along the first axis.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.jit.threads import split_range
from oddpoint.numerics.ordered_sums import ordered_sum
from oddpoint.numerics.random.twister import uniforms
from oddpoint.numerics.special import libm_arrays

#: A set is singular if the other columns leave less than this share of a column's length.
_RANK_TOLERANCE = 1e-7
CONCENTRATIONS = 4
#: A concentration counts only if it takes the log determinant below this multiple of the last.
IMPROVEMENT = 0.999
#: Starts that are held at once, and values that are worked on at once.
_BATCH, _BLOCK_SIZE = 3000, 200_000


@dataclass(frozen=True)
class Found:
    """The lowest score, infinite if every start was singular; its rows; the singular starts."""

    score: float
    best: Ints
    singular: int


def all_starts(n: int, size: int) -> Iterator[Ints]:
    """Every set of ``size`` rows, in lexicographic order, a batch at a time."""
    sets = itertools.combinations(range(n), size)
    while batch := list(itertools.islice(sets, _BATCH)):
        yield np.array(batch, dtype=np.int64)


def random_starts(state: Ints, n: int, size: int, count: int) -> Iterator[Ints]:
    """``count`` draws of ``sample(n, size)``, always of the Rounding kind, a batch at a time."""
    for done in range(0, count, _BATCH):
        draws = uniforms(state, min(count - done, _BATCH) * size).reshape(-1, size)
        slots = (draws * (n - np.arange(size))).T.astype(np.int64, order="C")
        # Each draw moves the pool's last row into its slot; trace those moves back.
        rows = slots.copy()
        for earlier in range(size - 2, -1, -1):
            np.putmask(rows[earlier + 1 :], rows[earlier + 1 :] == slots[earlier], n - 1 - earlier)
        yield rows.T


def search(x: Floats, h: int, method: str, batches: Iterator[Ints]) -> Found:
    """The start with the lowest score for covering ``h`` rows, the earliest on a tie."""
    columns, block = np.ascontiguousarray(x.T), max(_BLOCK_SIZE // x.size, 1)
    found: list[Found] = []
    for starts in batches:

        def try_blocks(first: int, stop: int, starts: Ints = starts) -> Found:
            blocks = (starts[i : min(i + block, stop)] for i in range(first, stop, block))
            with np.errstate(all="ignore"):
                return _lowest([_try_starts(columns, h, method, part) for part in blocks])

        found = [_lowest(found + split_range(try_blocks, len(starts), 4 * block))]
    return _lowest(found)


def _lowest(found: list[Found]) -> Found:
    winner = min(found, key=lambda each: each.score)
    return Found(winner.score, winner.best, sum(each.singular for each in found))


def _try_starts(columns: Floats, h: int, method: str, starts: Ints) -> Found:
    log_det, distances, is_regular = fit_sets(columns, starts)
    log_det, distances = log_det[is_regular], distances[is_regular]
    singular = len(starts) - len(log_det)
    if not len(log_det):
        return Found(math.inf, np.empty(0, np.int64), singular)
    if method == "mve":
        limits = _smallest(distances, h)
        scores = len(columns) * libm_arrays.log(limits) + log_det
    else:
        scores, limits = _concentrate(columns, h, log_det, distances)
    winner = int(scores.argmin())
    return Found(
        float(scores[winner]), np.flatnonzero(distances[winner] <= limits[winner]), singular
    )


def _concentrate(
    columns: Floats, h: int, log_det: Floats, distances: Floats
) -> tuple[Floats, Floats]:
    """Refit each start, in place, to its h nearest rows; give its score and last limit.

    As in MASS, that limit is from the distances before the last refit, so the rows within it need
    not number h, and a singular refit changes nothing.
    """
    scores, limits = np.full((2, len(log_det)), np.inf)
    going = np.arange(len(log_det))
    for _ in range(CONCENTRATIONS):
        is_near, limits[going] = nearest_rows(distances[going], h)
        sets = (np.flatnonzero(is_near) % is_near.shape[1]).reshape(-1, h)
        new_log_det, new_distances, is_regular = fit_sets(columns, sets)
        refitted = going[is_regular]
        log_det[refitted], distances[refitted] = new_log_det[is_regular], new_distances[is_regular]
        going = going[log_det[going] < IMPROVEMENT * scores[going]]
        scores[going] = log_det[going]
        if not going.size:
            break
    return scores, limits


def nearest_rows(distances: Floats, h: int) -> tuple[Bools, Floats]:
    """For each set, the first h rows within the h-th smallest distance; and that distance."""
    limits = _smallest(distances, h)
    is_near = distances <= limits[:, None]
    if np.count_nonzero(is_near) > h * len(distances):
        is_near &= is_near.cumsum(axis=1) <= h
    return is_near, limits


def _smallest(distances: Floats, h: int) -> Floats:
    return np.partition(distances, h - 1, axis=1)[:, h - 1]


def fit_sets(columns: Floats, sets: Ints) -> tuple[Floats, Floats, Bools]:
    """Each set's log determinant, every row's squared distance from it, and whether it has any.

    With the centred set as QR, these are 2 Σ log|Rⱼⱼ|, and (m − 1)‖w‖² where Rᵀw = row − mean.
    """
    m, block = sets.shape[1], columns.take(sets, axis=1)
    means = (ordered_sum(block) / m)[..., None]
    block -= means
    diagonal, is_regular = _triangulate(block)
    w = columns[:, None, :] - means
    squares = np.zeros(w.shape[1:])
    for j in range(len(columns)):
        w[j] /= diagonal[j, :, None]
        w[j + 1 :] -= w[j] * block[j + 1 :, :, j, None]
        squares += w[j] * w[j]
    log_det = 2 * ordered_sum(libm_arrays.log(np.abs(diagonal)).T)
    # A distance that overflowed on the way ranks last.
    return log_det, np.fmin(squares * (m - 1), np.inf), is_regular


def _triangulate(block: Floats) -> tuple[Floats, Bools]:
    """Householder's QR in LINPACK's form, of columns by sets by rows, leaving Rᵢⱼ at [j, set, i].

    Gives the diagonal of R, and whether each set has full rank.
    """
    lengths = np.sqrt(ordered_sum(block * block))
    diagonal = np.empty_like(lengths)
    for j in range(len(block)):
        y = block[j, :, j:]
        norm = np.sqrt(ordered_sum(y * y)) if j else lengths[0]
        signed_norm = np.where(y[:, 0] < 0, -norm, norm)
        diagonal[j] = -signed_norm
        reflector = y * (1 / signed_norm)[:, None]
        reflector[:, 0] += 1
        z = block[j + 1 :, :, j:]
        z -= (ordered_sum(reflector * z) / reflector[:, 0])[..., None] * reflector
    is_independent = (lengths > 0) & (np.abs(diagonal) >= _RANK_TOLERANCE * lengths)
    return diagonal, np.asarray(is_independent.all(axis=0))

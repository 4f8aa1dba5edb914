"""Covariances and correlations between columns, by each of the routes that R takes.

The routes round differently: ``cor(x)``, ``cor(x, x)`` and the pairwise ``cor(x)`` all disagree in
the last bit. A correlation comes with whether a column's zero spread made any of it NaN.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.threads import split_range
from oddpoint.numerics.moments.extended import Extended, divide, multiply, square_root, to_double
from oddpoint.numerics.moments.groups import (
    covariances_about,
    one_block,
    plain_means,
    refined_means,
    symmetric,
)
from oddpoint.numerics.moments.sums import column_pairs, widen

#: With fewer rows than this, a pair's time goes on Python, which threads cannot share.
_ROWS_FOR_THREADS = 20_000
#: A glance at this many rows often shows that every column has a missing value.
_FIRST_ROWS = 1000


def covariance_within(x: Floats, *, drop_missing: bool) -> tuple[int, Floats]:
    """The number of rows used, and ``cov(x)``."""
    n, x, centers, blanks = _centered(x, drop_missing)
    entries = covariances_about(one_block(x), centers)[0]
    return n, symmetric(entries, x.shape[1])[0] + blanks + blanks[:, None]


def covariance_between(x: Floats, y: Floats, *, drop_missing: bool) -> tuple[int, Floats, Floats]:
    """The number of rows used, ``cov(x, y)``, and the sd of x's columns and then of y's."""
    p, q = x.shape[1], y.shape[1]
    n, both, centers, blanks = _centered(np.hstack([x, y]), drop_missing)
    left, right = (np.append(side, np.arange(p + q)) for side in cross_pairs(p, q))
    entries, unrounded = covariances_about(one_block(both), centers, (left, right))
    cov = entries[0, : p * q].reshape(p, q) + blanks[p:] + blanks[:p, None]
    return n, cov, rounded_roots(unrounded[:, 0, p * q :]) + blanks


def cross_pairs(p: int, q: int) -> tuple[Ints, Ints]:
    """Each of p columns with each of the q that follow them, row by row of the result."""
    return np.repeat(np.arange(p), q), np.tile(np.arange(p, p + q), p)


def rounded_roots(numbers: Floats) -> Floats:
    """The 80-bit roots of 80-bit numbers (3, k), as doubles."""
    return np.array([to_double(square_root(a)) if a[0] > 0 else a[0] for a in _each(numbers)])


def correlation(cov: Floats, left: Floats, right: Floats) -> tuple[Floats, bool]:
    """Covariances over the spreads of their rows and columns."""
    is_flat = (left[:, None] == 0) | (right == 0)
    with np.errstate(all="ignore"):
        ratio = np.clip(cov / (left[:, None] * right), -1, 1)
    return np.where(is_flat, np.nan, ratio), bool(is_flat.any())


def pairwise(x: Floats, left: Ints, right: Ints, *, correlate: bool) -> tuple[Floats, bool]:
    """The covariance or correlation of each pair of columns, on the rows where both are present.

    Here R leaves the plain means, and every later step, in 80 bits.
    """
    x, n = np.asfortranarray(x), len(x)
    wanted = column_pairs(2) if correlate else cross_pairs(1, 1)

    def fit(start: int, stop: int) -> tuple[Floats, Floats]:
        def blocks() -> Iterator[tuple[Floats, Ints]]:
            for pair in range(start, stop):
                i, j = left[pair], right[pair]
                both = x[:, i :: j - i][:, :2] if i != j else np.broadcast_to(x[:, i, None], (n, 2))
                yield both, np.broadcast_to(np.int64(pair - start), n)

        return covariances_about(blocks, plain_means(blocks, stop - start, 2)[2], wanted)

    parts = split_range(fit, len(left), 1 if n >= _ROWS_FOR_THREADS else len(left))
    doubles, unrounded = (np.concatenate(side, axis=-2) for side in zip(*parts, strict=True))
    has_inf = np.asarray(np.isinf(x).any(axis=0))
    for pair in np.flatnonzero(has_inf[left] | has_inf[right]):
        columns = x[:, [left[pair], right[pair]]]
        if np.isinf(columns[~np.isnan(columns).any(axis=1)]).any():
            doubles[pair] = unrounded[0, pair] = np.nan
    if not correlate:
        return doubles[:, 0], False
    ratios = np.full(len(left), np.nan)
    for pair in np.flatnonzero((unrounded[0, :, ::2] > 0).all(axis=1)):
        xx, xy, yy = _each(unrounded[:, pair])
        ratios[pair] = to_double(divide(xy, multiply(square_root(xx), square_root(yy))))
    return np.clip(ratios, -1, 1), bool((unrounded[0, :, ::2] == 0).any())


def _centered(x: Floats, drop_missing: bool) -> tuple[int, Floats, Floats, Floats]:
    """The count of rows to use, a matrix whose finite rows they are, and its column means.

    Last comes what to add to a column's results: NaN if it has no covariance, otherwise 0.
    """
    p = x.shape[1]
    all_blank = len(x), x[:0], np.zeros((3, 1, p)), np.full(p, np.nan)
    if not (drop_missing or np.isfinite(x[:_FIRST_ROWS]).all(axis=0).any()):
        return all_blank
    n, _, means = plain_means(one_block(x), 1, p)
    is_finite = np.ones(p, dtype=bool)
    if n[0] < len(x) and (not drop_missing or np.isinf(x).any()):
        x = x[~np.isnan(x).any(axis=1)] if drop_missing else x
        is_finite = np.asarray(np.isfinite(x).all(axis=0))
        if not (drop_missing or is_finite.any()):
            return all_blank
        x = np.where(is_finite, x, 0.0)
        n, _, means = plain_means(one_block(x), 1, p)
    centers = widen(refined_means(one_block(x), means))
    return int(n[0]), x, centers, np.where(is_finite, 0.0, np.nan)


def _each(numbers: Floats) -> list[Extended]:
    return [(high, low, int(exponent)) for high, low, exponent in numbers.T.tolist()]

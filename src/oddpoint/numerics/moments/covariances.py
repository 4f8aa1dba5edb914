"""Covariances and correlations between columns, by each of the routes that R takes.

The routes round differently: ``cor(x)``, ``cor(x, x)`` and the pairwise ``cor(x)`` all disagree in
the last bit. A correlation comes with whether a column's zero spread made any of it NaN.
"""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.extended import (
    Extended,
    divide,
    from_parts,
    multiply,
    square_root,
    to_double,
)
from oddpoint.numerics.moments.groups import Moments, one_block, symmetric
from oddpoint.numerics.moments.ranks import average_ranks, kendall_score
from oddpoint.numerics.moments.sum_kernels import PRODUCTS
from oddpoint.numerics.moments.sums import ColumnPairs, Sums, column_pairs, row_codes, widen

_STACKED_ROWS = 1 << 19


def by_rows(
    parts: list[Floats], drop_missing: bool, method: str, correlate: bool
) -> tuple[int, Floats, bool]:
    """The count of rows used, the result, and whether a correlation met a constant column."""
    if method != "pearson":
        if drop_missing:
            is_complete = ~np.isnan(np.hstack(parts)).any(axis=1)
            parts = [part[is_complete] for part in parts]
        parts = [average_ranks(part) for part in parts]
    x, y = parts[0], parts[-1]
    p, q = x.shape[1], y.shape[1]
    if method == "kendall":
        n, values = len(x), np.reshape([kendall_score(a, b) for a in x.T for b in y.T], (p, q))
        own = [kendall_score(a, a) for a in (*x.T, *y.T) if len(parts) == 2]
        spreads = rounded_roots(widen(np.array(own)))
    elif len(parts) == 2:
        n, values, spreads = covariance_between(x, y, drop_missing=drop_missing)
    else:
        n, moments, blanks = _moments(x, column_pairs(p), drop_missing)
        values = moments.cov[0] + blanks + blanks[:, None]
    if not correlate or n < 2:
        return n, values, False
    if len(parts) == 2:
        return n, *correlation(values, spreads[:p], spreads[p:])
    spreads = np.sqrt(values.diagonal())
    values, is_flat = correlation(values, spreads, spreads)
    np.fill_diagonal(values, 1)
    return n, values, is_flat and p > 1


def by_pairs(parts: list[Floats], method: str, correlate: bool) -> tuple[Floats, bool]:
    """The same result and warning, from the rows where both of two columns are present."""
    p, q = parts[0].shape[1], parts[-1].shape[1]
    if len(parts) == 1:
        columns, (left, right) = parts[0], column_pairs(p)
    else:
        columns, (left, right) = np.hstack(parts), cross_pairs(p, q)
    if method == "pearson":
        entries, is_flat = pairwise(columns, left, right, correlate=correlate)
    else:
        pairs = ([columns[:, [i]], columns[:, [j]]] for i, j in zip(left, right, strict=True))
        _, results, flats = zip(*(by_rows(pair, True, method, True) for pair in pairs), strict=True)
        entries, is_flat = np.ravel(results), any(flats)
    return symmetric(entries[None], p)[0] if len(parts) == 1 else entries.reshape(p, q), is_flat


def covariance_between(x: Floats, y: Floats, *, drop_missing: bool) -> tuple[int, Floats, Floats]:
    """The number of rows used, ``cov(x, y)``, and the sd of x's columns and then of y's."""
    p, q = x.shape[1], y.shape[1]
    left, right = (np.append(side, np.arange(p + q)) for side in cross_pairs(p, q))
    n, moments, blanks = _moments(np.hstack([x, y]), (left, right), drop_missing)
    entries, unrounded = moments.found[-1]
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
    """The covariance or correlation of each pair of columns, on the rows where both are present."""
    wanted = column_pairs(2) if correlate else cross_pairs(1, 1)
    _, doubles, unrounded = _pair_moments(x, row_codes(None, len(x)), 1, (left, right), wanted)
    if not correlate:
        return doubles[:, 0], False
    ratios = np.full(len(left), np.nan)
    for pair in np.flatnonzero((unrounded[0, :, ::2] > 0).all(axis=1)).tolist():
        xx, xy, yy = _each(unrounded[:, pair])
        ratios[pair] = to_double(divide(xy, multiply(square_root(xx), square_root(yy))))
    return np.clip(ratios, -1, 1), bool((unrounded[0, :, ::2] == 0).any())


def pairwise_groups(x: Floats, codes: Ints, groups: int) -> tuple[Floats, Floats]:
    """Each group's ``colMeans(na.rm = TRUE)`` and pairwise ``cov``, of values that are not Inf."""
    i, j = pairs = column_pairs(p := x.shape[1])
    means, cov, _ = _pair_moments(x, codes, groups, pairs, cross_pairs(1, 1))
    return means[:, 0].reshape(-1, groups)[i == j].T, symmetric(cov.reshape(-1, groups).T, p)


def _pair_moments(
    x: Floats, codes: Ints, groups: int, pairs: ColumnPairs, wanted: ColumnPairs
) -> tuple[Floats, Floats, Floats]:
    """For each pair and then group: the two means, and the covariances as doubles and in 80 bits.

    Here R leaves the plain means, and every later step, in 80 bits. The pairs are stacked into a
    table of two columns, in which each is a group.
    """
    columns, sides, size = np.ascontiguousarray(x.T), np.array(pairs), len(pairs[0]) * groups
    means, doubles = np.empty((size, 2)), np.empty((size, len(wanted[0])))
    unrounded, has_infinity = np.empty((3, *doubles.shape)), np.isinf(x).any()
    for first in range(0, len(pairs[0]), step := _STACKED_ROWS // (len(x) + 1) + 1):
        some = sides[:, first : first + step]
        both, count = columns[some].reshape(2, -1).T, some.shape[1] * groups
        own = (np.arange(0, count, groups)[:, None] + codes).ravel()
        values = Sums.of_values(count, 2).add(both, own)
        found = slice(first * groups, first * groups + count)
        means[found], centers = values.divided(n := values.n)
        if has_infinity:  # One that meets a value leaves the pair without a covariance.
            n = n * (np.bincount(own[~np.isnan(both).any(axis=1)], minlength=count) == n)
        products = Sums.about(centers, PRODUCTS, wanted).add(both, own)
        doubles[found], unrounded[:, found] = products.divided(n - 1)
    return means, doubles, unrounded


def _moments(x: Floats, pairs: ColumnPairs, drop_missing: bool) -> tuple[int, Moments, Floats]:
    """The count of rows used, their moments, and NaN for each column that has no covariance."""
    p = x.shape[1]
    start, is_finite = Moments.start(1, p, pairs), np.ones(p, dtype=bool)
    moments = start.add(x)
    if moments.n[0] < len(x) and (not drop_missing or np.isinf(x).any()):
        x = x[~np.isnan(x).any(axis=1)] if drop_missing else x
        is_finite = np.asarray(np.isfinite(x).all(axis=0))
        n, x = len(x), np.where(is_finite, x, 0.0) if is_finite.any() else x[:0]
        moments = start.add(x)
    else:
        n = int(moments.n[0])
    return n, moments.end_pass().finish(one_block(x)), np.where(is_finite, 0.0, np.nan)


def _each(numbers: Floats) -> list[Extended]:
    return [from_parts(high, low, int(exponent)) for high, low, exponent in numbers.T.tolist()]

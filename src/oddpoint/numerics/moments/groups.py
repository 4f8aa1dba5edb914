"""Means, covariances and scales with R's bits, per group and in passes over blocks of rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.sum_kernels import PRODUCTS, RESIDUALS, SQUARES, VALUES
from oddpoint.numerics.moments.sums import Blocks as Blocks
from oddpoint.numerics.moments.sums import column_pairs, divide_sums, sum_terms, widen


@dataclass(frozen=True)
class GroupMoments:
    """Each group's count (G,), ``colMeans`` (G, p) and ``cov`` (G, p, p); NaN where undefined."""

    n: Ints
    center: Floats
    cov: Floats


def one_block(x: Floats) -> Blocks:
    """A matrix as the only block of the only group."""
    return lambda: [(x, None)]


def symmetric(entries: Floats, p: int) -> Floats:
    """Matrices (G, p, p) from their entries in the order of ``column_pairs``."""
    i, j = column_pairs(p)
    places = np.empty((p, p), dtype=np.int64)
    places[i, j] = places[j, i] = np.arange(len(i))
    return entries.take(places, axis=1)


def column_means(x: Floats) -> Floats:
    """R's ``colMeans`` of a matrix's finite rows."""
    return plain_means(one_block(x), 1, x.shape[1])[1][0]  # type: ignore[no-any-return]


def covariance(x: Floats) -> Floats:
    """R's ``cov`` of a matrix's finite rows."""
    return fit_groups(one_block(x), 1, x.shape[1]).cov[0]  # type: ignore[no-any-return]


def fit_groups(blocks: Blocks, groups: int, p: int) -> GroupMoments:
    """The moments of each group's finite rows, in three passes."""
    n, center, unrounded = plain_means(blocks, groups, p)
    entries = covariances_about(blocks, widen(refined_means(blocks, unrounded)))[0]
    return GroupMoments(n, center, symmetric(entries, p))


def scale_groups(blocks: Blocks, groups: int, p: int) -> tuple[Ints, Floats, Floats]:
    """Each group's count, and the centre and scale that R's ``scale`` finds, in two passes."""
    n, center, _ = plain_means(blocks, groups, p)
    squares = sum_terms(blocks, SQUARES, widen(center))[1]
    return n, center, np.where(n[:, None] > 0, root_mean_squares(squares, n), np.nan)


def plain_means(blocks: Blocks, groups: int, p: int) -> tuple[Ints, Floats, Floats]:
    """The counts, and the sums over them as doubles (R's ``colMeans``) and in 80 bits."""
    n, means = sum_terms(blocks, VALUES, np.zeros((3, groups, p)))
    return n, divide_sums(means, n), means


def refined_means(blocks: Blocks, unrounded: Floats) -> Floats:
    """Plain 80-bit means plus their mean residuals, as R's ``mean`` and ``cov`` take them."""
    n, residuals = sum_terms(blocks, RESIDUALS, unrounded)
    return divide_sums(residuals, n, unrounded)


def covariances_about(
    blocks: Blocks, centers: Floats, pairs: tuple[Ints, Ints] | None = None
) -> tuple[Floats, Floats]:
    """The covariances of ``pairs``, or of all ``column_pairs``, as doubles and in 80 bits."""
    n, products = sum_terms(blocks, PRODUCTS, centers, pairs or column_pairs(centers.shape[2]))
    return divide_sums(products, n - 1), products


def root_mean_squares(squares: Floats, n: Ints) -> Floats:
    """The scale of R's ``scale``, which rounds its 80-bit sum of squares before dividing it."""
    return np.sqrt(divide_sums(squares, np.ones_like(n)) / np.maximum(n - 1, 1)[:, None])

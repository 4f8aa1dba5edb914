"""The ranks and counts behind Spearman's and Kendall's correlations."""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import kernel, select


def average_ranks(x: Floats) -> Floats:
    """Ranks from 1 within each column. Ties share their mean rank, and NaN stays NaN."""
    ranks = np.empty(x.shape)
    for j, column in enumerate(x.T):
        _, level, ties = np.unique(column, return_inverse=True, return_counts=True)
        ranks[:, j] = (ties.cumsum() - (ties - 1) / 2)[level]
    return np.where(np.isnan(x), np.nan, ranks)


def kendall_score(x: Floats, y: Floats) -> float:
    """Concordant minus discordant ordered pairs of two vectors of ranks: R's Kendall ``cov``."""
    if len(x) < 2 or np.isnan(x).any() or np.isnan(y).any():
        return np.nan
    order = np.argsort(x)
    return 2.0 * select(_score, len(x) * 5e-6)(x[order], y[order].astype(np.int64))


@kernel
def _score(x: Floats, levels: Ints) -> int:
    """Rows come in order of x. A Fenwick tree counts the levels of those with a lesser x."""
    tree = np.zeros(len(x) + 1, dtype=np.int64)
    score = entered = 0
    for row in range(len(x)):
        while x[entered] < x[row]:
            node = levels[entered]
            while node < len(tree):
                tree[node] += 1
                node += node & -node
            entered += 1
        below, above = _count_to(tree, levels[row] - 1), entered - _count_to(tree, levels[row])
        score += below - above
    return int(score)


@kernel
def _count_to(tree: Ints, level: int) -> int:
    count = 0
    while level > 0:
        count += tree[level]
        level &= level - 1
    return count

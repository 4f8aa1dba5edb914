"""Agglomerative clustering, which breaks ties as R's ``hclust`` does, and cuts of its tree.

The distances are updated by the formulas of Lance and Williams (1967), and the closest pair is
found from a list of nearest neighbours (Murtagh 1985). SciPy builds another tree for about half
of all tables with tied distances.

A tree is R's ``merge`` matrix, with a row for each step. Counting from 1, −r stands for row r and
+s for the cluster made at step s.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.neighbours.dissimilarities import pair_offsets

#: Clusters of ni and nj rows merge at height h. Each formula gives their union's distance to
#: clusters of nk rows that were at distances a and b from them.
LINKAGES: dict[str, Callable[[Floats, Floats, float, float, float, Floats], Floats]] = {
    "ward.D": lambda a, b, h, ni, nj, nk: ((ni + nk) * a + (nj + nk) * b - nk * h) / (ni + nj + nk),
    "single": lambda a, b, h, ni, nj, nk: np.minimum(a, b),
    "complete": lambda a, b, h, ni, nj, nk: np.maximum(a, b),
    "average": lambda a, b, h, ni, nj, nk: (ni * a + nj * b) / (ni + nj),
    "mcquitty": lambda a, b, h, ni, nj, nk: (a + b) / 2,
    "median": lambda a, b, h, ni, nj, nk: (a + b - h / 2) / 2,
    "centroid": lambda a, b, h, ni, nj, nk: (ni * a + nj * b - ni * nj * h / (ni + nj)) / (ni + nj),
}
METHODS = (*LINKAGES, "ward.D2")


def agglomerate(distances: Floats, n: int, method: str) -> tuple[Ints, Floats]:
    """The tree of ``n`` rows with these finite distances, and the height of each merge.

    A cluster goes by its lowest row. Its partner is the nearest later cluster, the earliest on a
    tie, and is chosen again only when either has merged or a new cluster is strictly nearer.
    """
    if method == "ward.D2":
        merge, squares = agglomerate(distances * distances, n, "ward.D")
        return merge, np.sqrt(squares)
    d, offsets, linkage = distances.copy(), pair_offsets(n), LINKAGES[method]
    size, name = np.ones(n), -np.arange(1, n + 1)
    partner, nearest = np.full(n, -1), np.full(n, np.inf)
    merge, height = np.empty((n - 1, 2), np.int64), np.empty(n - 1)

    def places(cluster: int, others: Ints) -> Ints:
        return np.where(others < cluster, offsets[others] + cluster, offsets[cluster] + others)

    unpartnered = np.arange(n - 1)
    for step in range(n - 1):
        for k in unpartnered.tolist():
            later = d[offsets[k] + k + 1 : offsets[k] + n]
            closest = later.argmin()
            partner[k], nearest[k] = k + 1 + closest, later[closest]
        i = int(nearest.argmin())
        j = int(partner[i])
        height[step] = nearest[i]
        merge[step] = sorted((name[i], name[j]), key=lambda entry: (entry > 0, abs(entry)))

        ni, nj = size[i], size[j]
        size[i] = size[j] = 0
        others = np.flatnonzero(size)
        to_i, to_j = places(i, others), places(j, others)
        d[to_i] = to_union = linkage(d[to_i], d[to_j], height[step], ni, nj, size[others])
        d[to_j] = d[offsets[i] + j] = nearest[j] = np.inf
        size[i], name[i], partner[j] = ni + nj, step + 1, -1

        partner[others[(others < i) & (to_union < nearest[others])]] = i
        unpartnered = np.flatnonzero((partner == i) | (partner == j))
    return merge, height


def leaf_order(merge: Ints) -> Ints:
    """The rows, from 0, in the order of a dendrogram: each merge's first entry goes left."""
    steps, pending, rows = merge.tolist(), [len(merge)], []
    while pending:
        entry = pending.pop()
        if entry < 0:
            rows.append(-entry - 1)
        else:
            pending.extend(reversed(steps[entry - 1]))
    return np.array(rows, dtype=np.int64)


def cut(merge: Ints, groups: int) -> Ints:
    """Each row's group when ``groups`` are left, numbered from 1 in order of first appearance."""
    n = len(merge) + 1
    # Going down from the last merge that is applied, each entry inherits its topmost cluster.
    top = {entry: entry for entry in range(-n, n)}
    for step in range(n - groups, 0, -1):
        left, right = merge[step - 1].tolist()
        top[left] = top[right] = top[step]
    numbers: dict[int, int] = {}
    rows = range(1, n + 1)
    return np.array([numbers.setdefault(top[-row], len(numbers) + 1) for row in rows], np.int64)


def groups_at(height: Floats, level: float) -> int:
    """How many groups are left after every merge whose height is at most ``level``."""
    return 1 + int(np.count_nonzero(height > level))

"""Agglomerative clustering, which breaks ties as R's ``hclust`` does, and cuts of its tree.

The distances are updated by the formulas of Lance and Williams (1967), and the closest pair is
found from a list of nearest neighbours (Murtagh 1985). SciPy builds another tree for about half
of all tables with tied distances.

A tree is R's ``merge`` matrix, with a row for each step. Counting from 1, −r stands for row r and
+s for the cluster made at step s.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import inline_kernel, kernel, kernel_or, select
from oddpoint.numerics.jit.simd import Doubles
from oddpoint.numerics.neighbours.dissimilarities import pair_offsets

LINKAGES = ("ward.D", "single", "complete", "average", "mcquitty", "median", "centroid")
_WARD, _SINGLE, _COMPLETE, _AVERAGE, _MCQUITTY, _MEDIAN, _CENTROID = range(len(LINKAGES))
METHODS = (*LINKAGES, "ward.D2")
_STEP_SECONDS, _PAIR_SECONDS = 3e-5, 4e-8
#: Each cluster's count of rows (0 once it is gone), its partner, and the distance to that.
_Clusters: TypeAlias = tuple[Floats, Ints, Floats]


def agglomerate(distances: Floats, n: int, method: str) -> tuple[Ints, Floats]:
    """The tree of ``n`` rows with these finite distances, and the height of each merge."""
    if method == "ward.D2":
        merge, squares = agglomerate(distances * distances, n, "ward.D")
        return merge, np.sqrt(squares)
    merge, height = np.empty((n - 1, 2), np.int64), np.empty(n - 1)
    run = select(_merge_all, n * _STEP_SECONDS + distances.size * _PAIR_SECONDS)
    run(distances.copy(), pair_offsets(n), LINKAGES.index(method), merge, height)
    return merge, height


@inline_kernel
def _to_union(
    linkage: int, a: Doubles, b: Doubles, h: float, ni: float, nj: float, nk: Doubles
) -> Doubles:
    """The distance from a cluster of nk rows to two of ni and nj rows that merge at height h.

    It was at distances a and b from them.
    """
    if linkage == _WARD:
        return ((ni + nk) * a + (nj + nk) * b - nk * h) / (ni + nj + nk)
    if linkage == _SINGLE:
        return np.minimum(a, b)
    if linkage == _COMPLETE:
        return np.maximum(a, b)
    if linkage == _AVERAGE:
        return (ni * a + nj * b) / (ni + nj)
    if linkage == _MCQUITTY:
        return (a + b) / 2
    if linkage == _MEDIAN:
        return (a + b - h / 2) / 2
    return (ni * a + nj * b - ni * nj * h / (ni + nj)) / (ni + nj)


@kernel
def _merge_all(d: Floats, offsets: Ints, linkage: int, merge: Ints, height: Floats) -> None:
    """Merge the closest pair until one cluster is left.

    A cluster goes by its lowest row. Its partner is the nearest later cluster, the earliest on a
    tie, and is chosen again only when either has merged or a new cluster is strictly nearer.
    """
    n = len(offsets)
    size, name = np.ones(n), -np.arange(1, n + 1)
    partner, nearest = np.full(n, -1), np.full(n, np.inf)
    unpartnered = np.arange(n - 1)
    for step in range(n - 1):
        for k in unpartnered:
            later = d[offsets[k] + k + 1 : offsets[k] + n]
            closest = later.argmin()
            partner[k], nearest[k] = k + 1 + closest, later[closest]
        i = int(nearest.argmin())
        j = partner[i]
        height[step] = nearest[i]
        low, high = min(name[i], name[j]), max(name[i], name[j])
        merge[step, 0], merge[step, 1] = (high, low) if high < 0 else (low, high)

        _update(d, offsets, linkage, i, j, (size, partner, nearest))
        d[offsets[i] + j] = nearest[j] = np.inf
        size[i], size[j], name[i], partner[j] = size[i] + size[j], 0, step + 1, -1
        unpartnered = ((partner == i) | (partner == j)).nonzero()[0]


def _update(d: Floats, offsets: Ints, linkage: int, i: int, j: int, clusters: _Clusters) -> None:
    """Give i the union's distances and j none, and mark the clusters that the union is nearer."""
    size, partner, nearest = clusters
    is_other = size > 0
    is_other[i] = is_other[j] = False
    k = is_other.nonzero()[0]
    to_i, to_j = offsets[k] + i, offsets[k] + j
    before_i, before_j = k.searchsorted(i), k.searchsorted(j)
    to_i[before_i:], to_j[before_j:] = offsets[i] + k[before_i:], offsets[j] + k[before_j:]
    d[to_i] = new = _to_union(linkage, d[to_i], d[to_j], nearest[i], size[i], size[j], size[k])
    d[to_j] = np.inf
    k = k[:before_i]
    partner[k[new[:before_i] < nearest[k]]] = i


@kernel_or(_update)
def _update_each(
    d: Floats, offsets: Ints, linkage: int, i: int, j: int, clusters: _Clusters
) -> None:
    """The same formula, for one cluster at a time. No two of them share a distance."""
    size, partner, nearest = clusters
    h, ni, nj = nearest[i], size[i], size[j]
    rows: Ints = np.flatnonzero(size)
    for place in range(len(rows)):
        k = rows[place]
        if k not in (i, j):
            to_i, to_j = offsets[min(k, i)] + max(k, i), offsets[min(k, j)] + max(k, j)
            d[to_i] = new = _to_union(linkage, d[to_i], d[to_j], h, ni, nj, size[k])
            d[to_j] = np.inf
            if k < i and new < nearest[k]:
                partner[k] = i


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
    top, steps = [*range(n), *range(-n, 0)], merge.tolist()
    for step in range(n - groups, 0, -1):
        left, right = steps[step - 1]
        top[left] = top[right] = top[step]
    numbers: dict[int, int] = {}
    of_rows = reversed(top[n:])
    return np.array([numbers.setdefault(entry, len(numbers) + 1) for entry in of_rows], np.int64)


def groups_at(height: Floats, level: float) -> int:
    """How many groups are left after every merge whose height is at most ``level``."""
    return 1 + int(np.count_nonzero(height > level))

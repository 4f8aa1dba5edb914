"""R's ``dist``, ``hclust`` and ``cutree``."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.neighbours import dissimilarities, trees
from oddpoint.r._inputs import as_floats, as_matrix, as_vector, labelled, match_arg, row_labels
from oddpoint.r._options import number_between, whole_number

#: Beyond this, Ward's squares and their weighted sums could leave the range of a double.
_LARGEST_DISTANCE = 1e145


@dataclass(frozen=True, eq=False)
class Dist:
    """The distances between rows. NumPy and SciPy read it as the vector ``values``.

    Attributes
    ----------
    values : ndarray, shape (n(n − 1)/2,)
        For the rows (0, 1), (0, 2), ..., (1, 2), ..., as in R and in SciPy's ``pdist``.
    size : int
        The number of rows, n.
    labels : Index or None
        The index of a pandas input.
    method : str or None
    """

    values: Floats
    size: int
    labels: Any = field(default=None, repr=False)
    method: str | None = None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.values.astype(dtype or np.float64, copy=bool(copy))

    def as_matrix(self) -> Any:
        """The symmetric n × n table, as R's ``as.matrix(d)``."""
        return labelled(dissimilarities.square(self.values, self.size), self.labels, self.labels)


@dataclass(frozen=True, eq=False)
class Hclust:
    """A tree of clusters.

    Attributes
    ----------
    merge : ndarray, shape (n − 1, 2)
        What each step joins. It needs signs, so it counts from 1 as R's does: −r is the r-th row,
        and +s the cluster made at the s-th step.
    height : ndarray, shape (n − 1,)
        The distance at which each step joins them.
    order : ndarray, shape (n,)
        The rows' positions, from 0, as a dendrogram lists them.
    labels : Index or None
    method, dist_method : str
    """

    merge: Ints = field(repr=False)
    height: Floats
    order: Ints = field(repr=False)
    labels: Any = field(repr=False)
    method: str
    dist_method: str | None


def dist(x: Any, method: str = "euclidean", *, p: float = 2) -> Dist:
    """The distance between every two rows, as R's ``dist(x, method, p = p)``.

    Parameters
    ----------
    x : array_like or DataFrame, shape (n, columns)
        At most 20,000 rows. A column is skipped for a pair of rows if either is missing there,
        and a sum is scaled up to make up for it. With no column left, the distance is NaN.
    method : {"euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski"}
    p : float
        The power of the Minkowski distance.

    Notes
    -----
    A column of text is refused. R makes it missing, which inflates every distance.

    Examples
    --------
    >>> dist([[0, 0], [3, 4], [6, None]]).values.round(3)
    array([5.   , 8.485, 4.243])
    """
    method = match_arg(method, dissimilarities.METRICS, "method")
    power, values = number_between(p, "p", 0), as_matrix(x)
    if len(values) > dissimilarities.MOST_ROWS:
        raise OddpointError(
            f"`x` has {len(values):,} rows, and `dist` takes at most "
            f"{dissimilarities.MOST_ROWS:,}; if the samples are in columns, pass `x.T`."
        )
    distances = dissimilarities.row_distances(values, method, power)
    return Dist(distances, len(values), row_labels(x), method)


def hclust(d: Any, method: str = "complete") -> Hclust:
    """Hierarchical clustering, as R's ``hclust(d, method)``, with R's tree where distances tie.

    Parameters
    ----------
    d : Dist or array_like of shape (n(n − 1)/2,)
        From :func:`dist`, or a vector in its order. None may be missing or above 1e145.
    method : str
        "complete", "average", "single", "ward.D2", "ward.D", "mcquitty", "median" or "centroid".

    Notes
    -----
    WGCNA replaces R's ``hclust`` by fastcluster's, which can break ties otherwise.

    Examples
    --------
    >>> hclust(dist([1, 2, 4, 10]), "average").height.round(3)
    array([1.   , 2.5  , 7.667])
    """
    method = match_arg(method, trees.METHODS, "method")
    d = d if isinstance(d, Dist) else _from_vector(as_floats(d, "d"))
    if d.size < 2:
        raise OddpointError("`d` holds no distance; clustering needs at least 2 rows.")
    if not (is_usable := np.abs(d.values) <= _LARGEST_DISTANCE).all():
        place, offsets = int(is_usable.argmin()), dissimilarities.pair_offsets(d.size)
        i = int(np.searchsorted(offsets + d.size, place, side="right"))
        raise OddpointError(
            f"`d` is {d.values[place]} between rows {i} and {place - offsets[i]} (from 0); leave "
            "out rows that share no measured column, or that have infinite or huge values."
        )
    merge, height = trees.agglomerate(d.values, d.size, method)
    return Hclust(merge, height, trees.leaf_order(merge), d.labels, method, d.method)


def cutree(tree: Hclust, k: Any = None, h: Any = None) -> Any:
    """Cut a tree into groups, as R's ``cutree(tree, k, h)``.

    Parameters
    ----------
    tree : Hclust
    k : int or array_like, optional
        The number of groups. It overrides ``h``.
    h : float or array_like, optional
        The height of the cut. A merge at exactly that height is kept.

    Returns
    -------
    ndarray or Series of shape (n,), or a table with a column for each of several cuts
        Each row's group, numbered from 1 in order of first appearance.

    Examples
    --------
    >>> cutree(hclust(dist([10, 1, 2, 4])), k=2)
    array([1, 2, 2, 2])
    """
    if not isinstance(tree, Hclust):
        raise OddpointError(f"`tree` is a {type(tree).__name__}; pass the result of `hclust`.")
    cuts = as_vector([] if h is None else h, "h") if k is None else as_vector(k, "k")
    if not cuts.size:
        raise OddpointError("Pass `k`, the number of groups, or `h`, the height of the cut.")
    if k is not None:
        counts = [whole_number(count, "k", 1, len(tree.order)) for count in np.ravel(k).tolist()]
    elif np.isnan(cuts).any():
        raise OddpointError("`h` is missing; pass the height of the cut.")
    elif (np.diff(tree.height) < 0).any():
        raise OddpointError("The tree's heights do not rise steadily; cut it by `k`, not by `h`.")
    else:
        counts = [trees.groups_at(tree.height, level) for level in cuts]
    groups = np.column_stack([trees.cut(tree.merge, count) for count in counts])
    if len(counts) == 1:
        return labelled(groups[:, 0], tree.labels)
    names = cuts if k is None else counts
    return groups if tree.labels is None else labelled(groups, tree.labels, names)


def _from_vector(values: Floats) -> Dist:
    n = (1 + math.isqrt(1 + 8 * values.size)) // 2
    if values.ndim != 1 or n * (n - 1) // 2 != values.size:
        raise OddpointError(
            f"`d` has shape {values.shape}; pass `r.dist(x)`, or for a square matrix of distances "
            "`m[np.triu_indices(len(m), 1)]`."
        )
    return Dist(values, n)

"""DetMCD (Hubert, Rousseeuw and Verdonck 2012): concentration from six robust starting shapes.

The starts lie along a first axis. Up to their first subsets, ``z`` may hold many samples.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.mcd.estimates import blocks
from oddpoint.numerics.mcd.exact import RawFit, exact_fit
from oddpoint.numerics.mcd.planes import Plane, plane_through
from oddpoint.numerics.mcd.scaling import standardise
from oddpoint.numerics.mcd.steps import positions, surely_nearest
from oddpoint.numerics.moments.ranks import average_ranks
from oddpoint.numerics.order.qn import qn_scales
from oddpoint.numerics.random.draws import normal_quantiles
from oddpoint.numerics.special import libm_arrays
from oddpoint.numerics.special.libm import log
from oddpoint.numerics.special.normal import normal_density, normal_quantile, normal_tail

#: By ``scalefn``, the number of rows from which the tau scale replaces Qn.
TAU_FROM = {"hrv2012": 1000, "v2014": 5000}
_STARTS = 6
#: A zero scale is replaced from the first of these quantiles of the deviations that is not zero.
_HIGHER_QUANTILES = np.array([*range(10, 20), 19.75]) / 20
#: A subset whose axes are in this ratio is checked for lying on a hyperplane.
_THIN = 1e-6

#: Gives the scale of each row of a matrix.
_Scale = Callable[[Floats], Floats]


class _Ellipsoids(NamedTuple):
    """Centres, unit axes in columns, and the standard deviation along each."""

    centers: Floats
    axes: Floats
    radii: Floats


def deterministic_mcd(
    columns: Floats, h: int, scalefn: str, most_steps: int, progress: Callable[[int, int], object]
) -> RawFit:
    """The best of the six subsets that the starts converge to."""
    if not np.ptp(columns, axis=1).all():  # A constant column has no correlations to start from.
        return exact_fit(columns, standardise(columns, h), None)
    scale_of = qn_scales if columns.shape[1] < TAU_FROM[scalefn] else _tau_scales
    center, scale, z = _standardised(columns, scale_of)
    shapes = []
    for shape in _starting_shapes(z, scale_of):
        shapes.append(shape)
        progress(len(shapes), _STARTS + 1)
    ends, subsets, steps, plane = _converge(
        columns, z, _starts(z, np.array(shapes), scale_of), h, most_steps
    )
    progress(_STARTS + 1, _STARTS + 1)
    if plane:
        return exact_fit(columns, standardise(columns, h), plane)
    distinct = {rows.tobytes(): start for start, rows in reversed(list(enumerate(subsets)))}
    crit, best = min((2 * math.fsum(map(log, ends.radii[i])), i) for i in distinct.values())
    mean, axes, radii = (field[best] for field in ends)
    return RawFit(
        mean * scale + center,
        (axes * radii) @ (axes * radii).T * np.outer(scale, scale),
        crit + 2 * math.fsum(map(log, scale)),
        subsets[best],
        i_best=np.flatnonzero((subsets == subsets[best]).all(axis=1)),
        n_csteps=np.minimum(steps, most_steps),
    )


def first_subsets(samples: Floats, h: int, tau_from: int) -> Bools:
    """For each start and sample, the h rows nearest to it."""
    scale_of = qn_scales if samples.shape[-1] < tau_from else _tau_scales
    z = _standardised(samples, scale_of)[2]
    return _nearest(z, _starts(z, np.array(list(_starting_shapes(z, scale_of))), scale_of), h)


def _converge(
    columns: Floats, z: Floats, ends: _Ellipsoids, h: int, most_steps: int
) -> tuple[_Ellipsoids, Ints, Ints, Plane | None]:
    """Step the starts in place. Also gives their rows and steps, and the first one's exact fit."""
    subsets, steps = np.full((_STARTS, h), -1), np.zeros(_STARTS, np.int64)
    going, rows, plane = np.arange(_STARTS), np.ascontiguousarray(z.T), None
    for _ in range(most_steps + 1):  # R's first step is part of the start.
        steps[going] += 1
        centers, axes, radii = (field[going] for field in ends)
        whitening = axes / radii[:, None]
        is_near, unsure = surely_nearest(z, centers, whitening @ whitening.swapaxes(1, 2), h)
        if len(unsure):
            is_near[unsure] = _nearest(z, _Ellipsoids(*(f[going[unsure]] for f in ends)), h)
        nearest = positions(is_near, h)
        has_moved = (nearest != subsets[going]).any(axis=1)
        subsets[going], going = nearest, going[has_moved]
        for part in blocks(len(going), h * len(z)):
            found = _classical(rows.take(subsets[going[part]], axis=0))
            ends.centers[going[part]], ends.axes[going[part]], ends.radii[going[part]] = found
        for start in going[ends.radii[going, -1] <= _THIN * ends.radii[going, 0]]:
            chosen = np.isin(np.arange(len(rows)), subsets[start])
            if met := plane_through(chosen, standardise(columns, h).columns):
                plane, going = met, going[going < start]
                break
        if not len(going):
            break
    return ends, subsets, steps, plane


def _standardised(columns: Floats, scale_of: _Scale) -> tuple[Floats, Floats, Floats]:
    center, scale = _median(columns), _positive_scales(columns, scale_of)
    return center, scale, (columns - center[..., None]) / scale[..., None]


def _starting_shapes(z: Floats, scale_of: _Scale) -> Iterator[Floats]:
    p, n = z.shape[-2:]
    decay = libm_arrays.exp(-2 * np.abs(z))
    yield _correlations(np.sign(z) * (1 - decay) / (1 + decay))  # tanh(z)
    ranks = average_ranks(z.reshape(-1, n).T).T.reshape(z.shape)
    yield _correlations(ranks)
    yield _correlations(_normal_scores(n)[(2 * ranks - 2).astype(np.int64)])
    lengths = np.sqrt((z * z).sum(axis=-2, keepdims=True))
    signs = z / np.where(lengths > np.finfo(float).eps, lengths, 1)
    yield signs @ signs.swapaxes(-1, -2)
    inner = np.argsort(lengths, kind="stable")[..., 0, : math.ceil(n / 2), None]
    yield _covariances(np.take_along_axis(z.swapaxes(-1, -2), inner, axis=-2).swapaxes(-1, -2))
    pairwise, (i, j) = np.zeros((*z.shape[:-1], p)) + np.eye(p), np.nonzero(np.tri(p, k=-1))
    for part in blocks(len(i), z.size // p):
        first, second = z[..., i[part], :], z[..., j[part], :]
        plus, minus = _scales(np.array([first + second, first - second]), scale_of)
        pairwise[..., i[part], j[part]] = (plus * plus - minus * minus) / 4
    yield pairwise  # Only the lower triangle is read.


def _covariances(z: Floats) -> Floats:
    centred = z - z.mean(axis=-1, keepdims=True)
    return np.asarray(centred @ centred.swapaxes(-1, -2) * (1 / (z.shape[-1] - 1)))


def _correlations(z: Floats) -> Floats:
    cov = _covariances(z)
    sd = np.sqrt(cov.diagonal(axis1=-2, axis2=-1))
    return np.asarray((cov / sd[..., None] / sd[..., None, :]).clip(-1, 1))


@functools.lru_cache(maxsize=128)
def _normal_scores(n: int) -> Floats:
    """Of the ranks 1, 1.5, 2, ... n."""
    return normal_quantiles((np.arange(2, 2 * n + 1) / 2 - 1 / 3) / (n + 1 / 3))


def _starts(z: Floats, shapes: Floats, scale_of: _Scale) -> _Ellipsoids:
    """Keep the axes of ``shapes``, and find robust radii and a centre for them."""
    starts = _Ellipsoids(np.empty(shapes.shape[:-1]), shapes, np.empty(shapes.shape[:-1]))
    for part in blocks(len(shapes), z.size):
        axes = np.linalg.eigh(shapes[part])[1][..., ::-1]
        radii = _positive_scales(_project(z, axes), scale_of)[..., None, :]
        sphered = _project(z, (axes / radii) @ axes.swapaxes(-1, -2))
        centers = _median(sphered)[..., None, :] @ ((axes * radii) @ axes.swapaxes(-1, -2))
        starts.centers[part], starts.radii[part] = centers[..., 0, :], radii[..., 0, :]
        starts.axes[part] = axes
    return starts


def _classical(subsets: Floats) -> _Ellipsoids:
    """Of each matrix of rows."""
    centers = subsets.mean(axis=1)
    _, lengths, axes = np.linalg.svd(np.linalg.qr(subsets - centers[:, None], mode="r"))
    return _Ellipsoids(centers, axes.swapaxes(1, 2), lengths / math.sqrt(subsets.shape[1] - 1))


def _nearest(z: Floats, ellipsoids: _Ellipsoids, h: int) -> Bools:
    """The h nearest rows. Earlier rows win a tie."""
    centers, axes, radii = ellipsoids
    scores = _project(z - centers[..., None], axes) / radii[..., None]
    distances = np.fmin((scores * scores).sum(axis=-2), np.inf)
    limits = np.partition(distances, h - 1)[..., h - 1, None]
    is_nearer, is_tied = distances < limits, distances == limits
    wanted = h - is_nearer.sum(axis=-1, keepdims=True)
    return np.asarray(is_nearer | is_tied & (is_tied.cumsum(axis=-1) <= wanted))


def _project(z: Floats, directions: Floats) -> Floats:
    """Without the BLAS, which may round two equal rows differently and so break their tie."""
    p, n = z.shape[-2:]
    scores = np.zeros((*directions.shape[:-1], n))
    for part in blocks(p, scores.size // p):
        for i in range(p):
            scores[..., part, :] += directions[..., i, part, None] * z[..., i, None, :]
    return scores


def _scales(x: Floats, scale_of: _Scale) -> Floats:
    """Along the last axis."""
    rows = x.reshape(-1, x.shape[-1])
    return np.concatenate([scale_of(rows[part]) for part in blocks(*rows.shape)]).reshape(
        x.shape[:-1]
    )


def _positive_scales(columns: Floats, scale_of: _Scale) -> Floats:
    centred = columns - _median(columns)[..., None]
    scales = _scales(centred, scale_of)
    if not scales.all():
        scales[scales == 0] = [_higher_scale(column) for column in centred[scales == 0]]
    return scales


def _higher_scale(centred: Floats) -> float:
    at_normal = normal_quantiles((_HIGHER_QUANTILES + 1) / 2)
    scales = np.quantile(np.abs(centred), _HIGHER_QUANTILES) / at_normal
    return float(next((scale for scale in scales if scale), 1.0))


def _tau_scales(x: Floats) -> Floats:
    """The tau scale of Maronna and Zamar (2002), as ``scaleTau2``."""
    deviations = np.abs(x - _median(x)[:, None])
    mad = _median(deviations)[:, None]
    weights = np.maximum(0, 1 - (deviations / (4.5 * mad)) ** 2) ** 2
    location = (x * weights).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    squares = np.minimum(((x - location) / mad) ** 2, 9).mean(axis=1, keepdims=True)
    return np.where(mad == 0, 0.0, mad * np.sqrt(squares / _tau_at_normal()))[:, 0]


def _median(x: Floats) -> Floats:
    """Along the last axis. NumPy's own selects several values, which takes five times as long."""
    x = np.partition(x, middle := x.shape[-1] // 2)
    return x[..., middle] if x.shape[-1] % 2 else (x[..., :middle].max(-1) + x[..., middle]) / 2


@functools.cache
def _tau_at_normal() -> float:
    """E min(N², b²) for a standard normal N, where b is three times its MAD."""
    b = 3 * normal_quantile(0.75, True, False)
    return 2 * ((1 - b * b) * normal_tail(b, True, False) - b * normal_density(b) + b * b) - 1

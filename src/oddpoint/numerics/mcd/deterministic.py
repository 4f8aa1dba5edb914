"""DetMCD (Hubert, Rousseeuw and Verdonck 2012): concentration from six robust starting shapes."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import select
from oddpoint.numerics.mcd.exact import RawFit, exact_fit
from oddpoint.numerics.mcd.planes import plane_through
from oddpoint.numerics.mcd.scaling import standardise
from oddpoint.numerics.moments.ranks import average_ranks
from oddpoint.numerics.order.qn import qn_scale
from oddpoint.numerics.special import libm_arrays
from oddpoint.numerics.special.libm import log
from oddpoint.numerics.special.normal import (
    fill_normal_quantiles,
    normal_density,
    normal_quantile,
    normal_tail,
)

#: By ``scalefn``, the number of rows from which the tau scale replaces Qn.
TAU_FROM = {"hrv2012": 1000, "v2014": 5000}
_STARTS = 6
#: A zero scale is replaced from the first of these quantiles of the deviations that is not zero.
_HIGHER_QUANTILES = np.array([*range(10, 20), 19.75]) / 20
#: A subset whose axes are in this ratio is checked for lying on a hyperplane.
_THIN = 1e-6

_Scale = Callable[[Floats], float]


class _Ellipsoid(NamedTuple):
    """A centre, unit axes in columns, and the standard deviation along each."""

    center: Floats
    axes: Floats
    radii: Floats


def deterministic_mcd(
    columns: Floats, h: int, scalefn: str, most_steps: int, progress: Callable[[int, int], object]
) -> RawFit:
    """The best of the six subsets that the starts converge to."""
    scaling = standardise(columns, h)
    scale_of: _Scale = qn_scale if columns.shape[1] < TAU_FROM[scalefn] else _tau_scale
    center, scale = _median(columns), _positive_scales(columns, scale_of)
    z = (columns - center[:, None]) / scale[:, None]
    ends, steps = [], []
    for done, shape in enumerate(_starting_shapes(z, scale_of), start=1):
        ellipsoid, rows, step = _start(z, shape, scale_of), np.empty(0, dtype=np.int64), 0
        while step <= most_steps:  # R's first step is part of the start.
            step += 1
            previous, rows = rows, _nearest(z, ellipsoid, h)
            if np.array_equal(previous, rows):
                break
            ellipsoid = _classical(z[:, rows])
            if ellipsoid.radii[-1] <= _THIN * ellipsoid.radii[0]:
                chosen = np.isin(np.arange(z.shape[1]), rows)
                if plane := plane_through(chosen, scaling.columns):
                    return exact_fit(columns, scaling, plane)
        ends.append((2 * math.fsum(map(log, ellipsoid.radii)), rows, ellipsoid))
        steps.append(min(step, most_steps))
        progress(done, _STARTS)
    crit, best, (mean, axes, radii) = min(ends, key=lambda end: end[0])
    return RawFit(
        mean * scale + center,
        (axes * radii) @ (axes * radii).T * np.outer(scale, scale),
        crit + 2 * math.fsum(map(log, scale)),
        best,
        i_best=np.flatnonzero([np.array_equal(rows, best) for _, rows, _ in ends]),
        n_csteps=np.array(steps),
    )


def _starting_shapes(z: Floats, scale_of: _Scale) -> Iterator[Floats]:
    p, n = z.shape
    decay = libm_arrays.exp(-2 * np.abs(z))
    yield np.asarray(np.corrcoef(np.sign(z) * (1 - decay) / (1 + decay)))  # tanh(z)
    ranks = average_ranks(z.T).T
    yield np.asarray(np.corrcoef(ranks))
    yield np.asarray(np.corrcoef(_qnorm((ranks - 1 / 3) / (n + 1 / 3))))
    lengths = np.sqrt((z * z).sum(axis=0))
    signs = z / np.where(lengths > np.finfo(float).eps, lengths, 1)
    yield signs @ signs.T
    yield np.cov(z[:, np.argsort(lengths, kind="stable")[: math.ceil(n / 2)]])
    pairwise = np.eye(p)
    for i, j in zip(*np.tril_indices(p, -1), strict=True):
        plus, minus = scale_of(z[i] + z[j]), scale_of(z[i] - z[j])
        pairwise[i, j] = pairwise[j, i] = (plus * plus - minus * minus) / 4
    yield pairwise


def _start(z: Floats, shape: Floats, scale_of: _Scale) -> _Ellipsoid:
    """Keep the axes of ``shape``, and find robust radii and a centre for them."""
    axes = np.linalg.eigh(shape)[1][:, ::-1]
    radii = _positive_scales(_project(z, axes), scale_of)
    sphered = _project(z, (axes / radii) @ axes.T)
    return _Ellipsoid(_median(sphered) @ ((axes * radii) @ axes.T), axes, radii)


def _classical(subset: Floats) -> _Ellipsoid:
    center = subset.mean(axis=1)
    triangle = np.linalg.qr((subset - center[:, None]).T, mode="r")
    _, lengths, axes = np.linalg.svd(triangle)
    return _Ellipsoid(center, axes.T, lengths / math.sqrt(subset.shape[1] - 1))


def _nearest(z: Floats, ellipsoid: _Ellipsoid, h: int) -> Ints:
    """The h nearest rows, ascending. Earlier rows win a tie."""
    scores = _project(z - ellipsoid.center[:, None], ellipsoid.axes) / ellipsoid.radii[:, None]
    distances = (scores * scores).sum(axis=0)
    limit = np.partition(distances, h - 1)[h - 1]
    chosen = distances < limit
    chosen[np.flatnonzero(distances == limit)[: h - chosen.sum()]] = True
    return np.flatnonzero(chosen)


def _project(z: Floats, directions: Floats) -> Floats:
    """Without the BLAS, which may round two equal rows differently and so break their tie."""
    scores = np.zeros_like(z)
    for score, direction in zip(scores, directions.T, strict=True):
        for column, weight in zip(z, direction.tolist(), strict=True):
            score += weight * column
    return scores


def _qnorm(p: Floats) -> Floats:
    distinct, places = np.unique(p, return_inverse=True)
    quantiles, fill = np.empty(len(distinct)), select(fill_normal_quantiles, 2e-5 * len(distinct))
    fill(distinct, np.zeros(1), np.ones(1), True, False, quantiles)
    return quantiles[places].reshape(p.shape)


def _positive_scales(columns: Floats, scale_of: _Scale) -> Floats:
    centred = columns - _median(columns)[:, None]
    return np.array([scale_of(column) or _higher_scale(column) for column in centred])


def _higher_scale(centred: Floats) -> float:
    scales = np.quantile(np.abs(centred), _HIGHER_QUANTILES) / _qnorm((_HIGHER_QUANTILES + 1) / 2)
    return float(next((scale for scale in scales if scale), 1.0))


def _tau_scale(x: Floats) -> float:
    """The tau scale of Maronna and Zamar (2002), as ``scaleTau2(x)``."""
    deviations = np.abs(x - _median(x))
    mad = float(_median(deviations))
    if mad == 0:
        return 0.0
    weights = np.maximum(0, 1 - (deviations / (4.5 * mad)) ** 2) ** 2
    location = (x * weights).sum() / weights.sum()
    return mad * math.sqrt(np.minimum(((x - location) / mad) ** 2, 9).mean() / _tau_at_normal())


def _median(x: Floats) -> Floats:
    """Along the last axis. NumPy's own selects several values, which takes five times as long."""
    x = np.partition(x, middle := x.shape[-1] // 2)
    return x[..., middle] if x.shape[-1] % 2 else (x[..., :middle].max(-1) + x[..., middle]) / 2


@functools.cache
def _tau_at_normal() -> float:
    """E min(N², b²) for a standard normal N, where b is three times its MAD."""
    b = 3 * normal_quantile(0.75, True, False)
    return 2 * ((1 - b * b) * normal_tail(b, True, False) - b * normal_density(b) + b * b) - 1

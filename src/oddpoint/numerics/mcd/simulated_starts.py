"""The six starts of ``deterministic`` for many samples without ties, each rows by columns."""

from __future__ import annotations

import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.order.qn import qn_scale
from oddpoint.numerics.special import libm_arrays


def deterministic_starts(x: Floats, h: int) -> Bools:
    """For each sample and start, the h rows nearest to it."""
    z = (x - np.median(x, axis=1, keepdims=True)) / _qn(x)
    distances = []
    for shape in _shapes(z):
        axes = np.linalg.eigh(shape)[1]
        sphered = (z @ axes / _qn(z @ axes)) @ axes.swapaxes(1, 2)
        distances.append(((sphered - np.median(sphered, axis=1, keepdims=True)) ** 2).sum(axis=2))
    return np.asarray(np.stack(distances, axis=1).argsort().argsort() < h)


def _shapes(z: Floats) -> Iterator[Floats]:
    samples, n, p = z.shape
    ranks, lengths = z.argsort(axis=1).argsort(axis=1), np.sqrt((z * z).sum(axis=2, keepdims=True))
    scores = np.array([NormalDist().inv_cdf((rank + 2 / 3) / (n + 1 / 3)) for rank in range(n)])
    tanh = 1 - 2 / (libm_arrays.exp(2 * z) + 1)
    for values in (tanh, ranks, scores[ranks]):
        yield _gram((values - values.mean(axis=1, keepdims=True)) / values.std(1, keepdims=True))
    yield _gram(z / np.where(lengths > 0, lengths, 1))
    inner = np.take_along_axis(z, lengths.argsort(axis=1)[:, : math.ceil(n / 2)], axis=1)
    yield _gram(inner - inner.mean(axis=1, keepdims=True))
    pairwise = np.tile(np.eye(p), (samples, 1, 1))
    for j in range(1, p):
        plus, minus = _qn(z[..., [j]] + z[..., :j]), _qn(z[..., [j]] - z[..., :j])
        pairwise[:, [j], :j] = (plus * plus - minus * minus) / 4  # eigh reads the lower triangle.
    yield pairwise


def _gram(z: Floats) -> Floats:
    return z.swapaxes(1, 2) @ z


def _qn(x: Floats) -> Floats:
    """Each column's Qn, as a row. Its factor for this n is read from an evenly spaced column."""
    n = x.shape[1]
    (i, j), rank = np.triu_indices(n, 1), math.comb(n // 2 + 1, 2) - 1
    factor = qn_scale(np.arange(n, dtype=np.float64)) / np.sort(j - i)[rank]
    columns = x.swapaxes(1, 2)
    gaps = np.abs(columns.take(i, axis=2) - columns.take(j, axis=2))
    return np.asarray(factor * np.partition(gaps, rank)[:, None, :, rank])

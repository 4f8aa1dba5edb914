"""The statistics of the tests for extreme deviates: Grubbs's (1950) and Rosner's (1983)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.groups import covariance, fit_groups
from oddpoint.numerics.moments.vector_means import vector_mean
from oddpoint.numerics.special.grubbs import critical_deviates


@dataclass(frozen=True)
class Suspects:
    """The values that Grubbs's test singles out, and its statistics.

    ``g`` is their greatest distance from the mean, or their range if they are at both ends, in
    standard deviations. ``u`` is the share of the sum of squares that is left without them.
    """

    positions: Ints
    is_low: bool
    g: float
    u: float


@dataclass(frozen=True)
class Steps:
    """Rosner's steps. Each has the mean and sd of the values left, and takes out the farthest.

    Once the values left are all equal, ``position`` is −1 and ``statistic`` NaN. The outliers
    are the values of the first ``outliers`` steps.
    """

    mean: Floats
    sd: Floats
    position: Ints
    statistic: Floats
    critical: Floats
    outliers: int


def grubbs_suspects(x: Floats, count: int, end: str = "farther") -> Suspects:
    """The ``count`` most extreme values at the "farther" or the "nearer" end, or at "both".

    ``x`` is finite and not constant. R sorts it first, which shows in the last bits.
    """
    order = np.argsort(x, kind="stable")
    ordered, n = x[order], len(x)
    mean, variance = vector_mean(ordered), _variance(ordered)
    below, above = mean - ordered[0], ordered[-1] - mean
    is_low = bool(above < below) != (end == "nearer")
    if end == "both":
        suspects, distance = np.r_[:count, n - count : n], ordered[-1] - ordered[0]
    else:
        suspects, distance = (np.r_[:count], below) if is_low else (np.r_[n - count : n], above)
    rest = np.delete(ordered, suspects)
    u = _variance(rest) / variance * (len(rest) - 1) / (n - 1)
    return Suspects(order[suspects], is_low, float(distance) / math.sqrt(variance), u)


def rosner_steps(samples: Sequence[Floats], k: int, alpha: float) -> list[Steps]:
    """The generalised extreme studentised deviate test of each finite sample, for k ≤ n − 2."""
    means, sds, statistics = np.full((3, len(samples), k), np.nan)
    positions = np.full((len(samples), k), -1, np.int64)
    left = {g: np.arange(len(x)) for g, x in enumerate(samples)}
    for step in range(k):
        going, values = list(left), [samples[g][rows] for g, rows in left.items()]
        means[going, step], sds[going, step] = means_and_sds(values)
        for g, x in zip(going, values, strict=True):
            rows = left.pop(g)
            if sds[g, step] > 0:
                deviates = np.abs(x - means[g, step]) / sds[g, step]
                farthest = deviates.argmax()
                statistics[g, step], positions[g, step] = deviates[farthest], rows[farthest]
                left[g] = np.delete(rows, farthest)
    found = []
    for g, x in enumerate(samples):
        critical = critical_deviates(len(x) - np.arange(k, dtype=np.float64), alpha)
        outliers = int(np.flatnonzero(statistics[g] > critical).max(initial=-1)) + 1
        found.append(Steps(means[g], sds[g], positions[g], statistics[g], critical, outliers))
    return found


def means_and_sds(samples: Sequence[Floats]) -> Floats:
    """R's ``mean`` and ``sd`` of each finite sample. They share two passes but for an overflow."""
    if not samples:
        return np.empty((2, 0))
    sizes, values = list(map(len, samples)), np.concatenate(samples)[:, None]
    codes = np.arange(len(samples), dtype=np.int64).repeat(sizes) if len(samples) > 1 else None
    moments = fit_groups(lambda: [(values, codes)], len(samples), 1)
    means = [
        mean if math.isfinite(mean * len(x)) else vector_mean(x)
        for mean, x in zip(moments.mean.ravel().tolist(), samples, strict=True)
    ]
    return np.array([means, np.sqrt(moments.cov.ravel())])


def _variance(x: Floats) -> float:
    return covariance(x[:, None]).item()

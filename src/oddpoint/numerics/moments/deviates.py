"""The statistics of the tests for extreme deviates: Grubbs's (1950) and Rosner's (1983)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.groups import covariance, fit_groups, one_block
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


def rosner_steps(x: Floats, k: int, alpha: float) -> Steps:
    """The generalised extreme studentised deviate test of finite values, for up to k ≤ n − 2."""
    means, sds, statistics = np.full((3, k), np.nan)
    positions, left = np.full(k, -1, np.int64), np.arange(len(x))
    for step in range(k):
        values = x[left]
        means[step], sds[step] = mean_and_sd(values)
        if not sds[step] > 0:
            break
        deviates = np.abs(values - means[step]) / sds[step]
        farthest = deviates.argmax()
        statistics[step], positions[step] = deviates[farthest], left[farthest]
        left = np.delete(left, farthest)
    critical = critical_deviates(len(x) - np.arange(k, dtype=np.float64), alpha)
    outliers = int(np.flatnonzero(statistics > critical).max(initial=-1)) + 1
    return Steps(means, sds, positions, statistics, critical, outliers)


def mean_and_sd(x: Floats) -> tuple[float, float]:
    """R's ``mean`` and ``sd`` of finite values, which share two passes unless the sum overflows."""
    moments = fit_groups(one_block(x[:, None]), 1, 1)
    mean = moments.mean.item()
    return mean if math.isfinite(mean * len(x)) else vector_mean(x), math.sqrt(moments.cov.item())


def _variance(x: Floats) -> float:
    return covariance(x[:, None]).item()

"""The statistics of the tests for extreme deviates: Grubbs's (1950) and Rosner's (1983)."""

from __future__ import annotations

import math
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

    The arrays have a row for each group. Once the values left are all equal, ``position`` is −1
    and ``statistic`` NaN. The outliers are the values of a group's first ``outliers`` steps.
    """

    mean: Floats
    sd: Floats
    position: Ints
    statistic: Floats
    critical: Floats
    outliers: Ints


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


def rosner_steps(x: Floats, codes: Ints, groups: int, k: int, alpha: float) -> Steps:
    """The generalised extreme studentised deviate test of each group's finite x, for k ≤ n − 2."""
    means, sds, statistics = np.full((3, groups, k), np.nan)
    positions, left = np.full((groups, k), -1, np.int64), x.copy()
    for step in range(k):
        mean, sd = means[:, step], sds[:, step] = means_and_sds(left, codes, groups)
        if not (going := sd > 0).all():
            left[~going[codes]] = np.nan
        with np.errstate(all="ignore"):
            deviates = np.abs(left - mean[codes]) / sd[codes]
        taken = first_largest(deviates, codes, groups)[going]
        statistics[going, step], positions[going, step] = deviates[taken], taken
        left[taken] = np.nan
    sizes, size_of = np.unique(np.bincount(codes), return_inverse=True)
    critical = critical_deviates((sizes[:, None] - np.arange(float(k))).ravel(), alpha)
    critical = critical.reshape(-1, k)[size_of]
    outliers = ((statistics > critical) * np.arange(1, k + 1)).max(axis=1)
    return Steps(means, sds, positions, statistics, critical, outliers)


def first_largest(values: Floats, codes: Ints, groups: int) -> Ints:
    """The first position of each group's largest value. None is negative, and NaN is skipped."""
    values = np.fmax(values, -1.0)
    if groups == 1:
        return np.array([values.argmax()])
    largest, first = np.full(groups, -1.0), np.full(groups, len(values))
    np.maximum.at(largest, codes, values)
    places = np.flatnonzero(values == largest[codes])
    np.minimum.at(first, codes[places], places)
    return first


def means_and_sds(x: Floats, codes: Ints, groups: int) -> tuple[Floats, Floats]:
    """R's ``mean`` and ``sd`` of each group's finite x. They share two passes but for overflow."""
    moments = fit_groups(lambda: [(x[:, None], codes)], groups, 1)
    means = moments.mean.ravel().copy()
    with np.errstate(over="ignore"):
        overflowed = np.flatnonzero(~np.isfinite(means * moments.n) & (moments.n > 0))
    for g in overflowed.tolist():
        means[g] = vector_mean(x[(codes == g) & np.isfinite(x)])
    return means, np.sqrt(moments.cov.ravel())


def _variance(x: Floats) -> float:
    return covariance(x[:, None]).item()

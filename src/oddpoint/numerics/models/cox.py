"""Cox's (1972) proportional hazards model with Efron's (1977) ties, and its residuals.

A time with d deaths is d steps. In step k, from 0, those who die then count as 1 − k/d of a
subject. S is the total risk in a step, and x̄ the mean of x weighted by risk. The residuals are
those of Therneau, Grambsch and Fleming (1990). No BLAS is used, so that the rounding is the same
on every platform.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oddpoint.errors import SingularError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.models.linear import linear_predictor
from oddpoint.numerics.special import libm_arrays

#: The survival package's tolerances: for tied times, aliased columns and the log likelihood.
_SAME_TIME, _ALIASED, _CONVERGED = math.ldexp(1, -26), math.ldexp(1, -39), 1e-9
_MOST_ITERATIONS = 20


@dataclass(frozen=True, eq=False)
class CoxFit:
    """A fit by :func:`fit_cox`. ``kept`` lists the columns that are not aliased.

    ``linear_predictors`` have mean 0, and ``expected`` is each row's expected number of deaths.
    A coefficient is ``unbounded`` if the likelihood levelled off while it was still growing.
    """

    kept: Ints
    beta: Floats
    variance: Floats
    linear_predictors: Floats
    died: Bools
    expected: Floats
    scores: Floats
    iterations: int
    converged: bool
    unbounded: Bools

    @property
    def standard_errors(self) -> Floats:
        """Those of β."""
        return np.sqrt(self.variance.diagonal())

    def martingale(self) -> Floats:
        """M = δ − expected, where δ is 1 for a death."""
        return self.died - self.expected

    def deviance(self) -> Floats:
        """sign(M)·√(−2(M + δ log(δ − M)))."""
        m = self.martingale()
        logs = libm_arrays.log(np.where(self.died, self.expected, 1))
        return np.asarray(np.sign(m) * np.sqrt(np.maximum(-2 * (m + logs), 0)))

    def dfbeta(self) -> Floats:
        """Each row's score times the variance: about β less the β without that row."""
        return _cross(self.scores.T, self.variance)


class _Likelihood(NamedTuple):
    value: float
    information: Floats
    expected: Floats
    scores: Floats

    @property
    def gradient(self) -> Floats:
        return np.asarray(self.scores.sum(axis=0))


class _RiskSets:
    """The distinct times of each stratum in order, with the time of each row and of each step."""

    def __init__(self, time: Floats, died: Bools, strata: Ints) -> None:
        distinct, places = np.unique(time, return_inverse=True)
        is_new = np.diff(distinct) > _SAME_TIME * max(1, abs(distinct).mean())
        ranks = np.append(0, np.cumsum(is_new))[places]
        keys, self.of_row = np.unique(strata * len(distinct) + ranks, return_inverse=True)
        self.strata, self.died = keys // len(distinct), died
        self.of_step = np.sort(self.of_row[died])
        self.deaths = np.bincount(self.of_step, minlength=len(keys))
        k = np.arange(len(self.of_step)) - np.searchsorted(self.of_step, self.of_step)
        self.gone = (k / self.deaths[self.of_step])[:, None]

    @np.errstate(all="ignore")
    def likelihood(self, x: Floats, eta: Floats) -> _Likelihood:
        """The log partial likelihood and its derivatives, at the linear predictor ``eta``."""
        died, steps, rows = self.died[:, None], self.of_step, self.of_row
        risk = libm_arrays.exp(eta)[:, None]
        moments = np.hstack([risk, risk * x])
        at_risk = _running_sums(self._totals(moments, rows)[::-1], self.strata[::-1])[::-1]
        sums = at_risk[steps] - self.gone * self._totals(moments * died, rows)[steps]
        s, means = sums[:, :1], sums[:, 1:] / sums[:, :1]
        # A row's share of each step is risk/S. Add up those shares, and the same times x̄.
        hazards = np.hstack([1 / s, means / s])
        so_far = _running_sums(self._totals(hazards, steps), self.strata)[rows]
        shares = risk * (so_far - died * self._totals(self.gone * hazards, steps)[rows])
        expected = shares[:, :1]
        mean_at_death = (self._totals(means, steps) / np.maximum(self.deaths, 1)[:, None])[rows]
        return _Likelihood(
            float(eta[self.died].sum() - libm_arrays.log(s).sum()),
            _cross(x, expected * x) - _cross(means, means),
            expected[:, 0],
            died * (x - mean_at_death) - (expected * x - shares[:, 1:]),
        )

    def _totals(self, values: Floats, times: Ints) -> Floats:
        totals = np.zeros((len(self.strata), values.shape[1]))
        np.add.at(totals, times, values)
        return totals


def fit_cox(
    x: Floats, time: Floats, died: Bools, strata: Ints, offset: Floats | None = None
) -> CoxFit:
    """Newton's method from β = 0, for finite values and some death. ``x`` has no intercept."""
    sets = _RiskSets(time, died, strata)
    base = np.zeros(len(x)) if offset is None else offset - offset.mean()
    x = x - x[0]  # Makes a constant column exactly 0.
    x = x - x.mean(axis=0)
    spread = abs(x).mean(axis=0)
    x = x / np.where(spread > 0, spread, 1)
    kept = _independent(sets.likelihood(x, base).information, float(died.sum()))
    x, spread = x[:, kept], spread[kept]

    beta, best = np.zeros(len(kept)), sets.likelihood(x, base)
    step = linear_predictor(_variance(best), best.gradient)
    iterations, falls, converged = 0, 0, False
    while iterations < _MOST_ITERATIONS and not converged:
        iterations += 1
        tried = sets.likelihood(x, linear_predictor(x, beta + step, base))
        is_finite = math.isfinite(tried.value) and bool(np.isfinite(tried.information).all())
        is_level = abs(tried.value - best.value) <= _CONVERGED * abs(tried.value)
        converged = is_finite and is_level and not falls
        if converged or (is_finite and tried.value >= best.value):
            beta, best, falls = beta + step, tried, 0
            step = linear_predictor(_variance(best), best.gradient)
        else:
            falls += 1
            step = step / (falls + 1)
    return CoxFit(
        kept,
        beta / spread,
        _variance(best) / np.outer(spread, spread),
        linear_predictor(x, beta, base),
        died,
        best.expected,
        best.scores * spread,
        iterations,
        converged,
        abs(step) > np.maximum(_CONVERGED, math.sqrt(_CONVERGED) * abs(beta)),
    )


def _cross(a: Floats, b: Floats) -> Floats:
    """AᵀB."""
    rows = [(column[:, None] * b).sum(axis=0) for column in a.T]
    return np.reshape(rows, (a.shape[1], b.shape[1]))


def _variance(at: _Likelihood) -> Floats:
    """The inverse of the information, by Gauss-Jordan elimination."""
    p = len(at.information)
    both = np.hstack([at.information, np.eye(p)])
    for j in range(p):
        if not both[j, j] > 0:
            raise SingularError(
                "The terms predict the order of the events perfectly, so the coefficients are "
                "infinite; use fewer terms."
            )
        row = both[j] / both[j, j]
        both -= np.outer(both[:, j], row)
        both[j] = row
    return both[:, p:]


def _independent(information: Floats, scale: float) -> Ints:
    """The columns that add information to those before them."""
    left, kept = information.copy(), []
    for j in range(len(left)):
        if left[j, j] > _ALIASED * max(scale, information[j, j]):
            kept.append(j)
            left -= np.outer(left[j], left[j] / left[j, j])
    return np.array(kept, np.int64)


def _running_sums(values: Floats, strata: Ints) -> Floats:
    """Cumulative sums that start again in each stratum, by doubling the span of each sum."""
    sums, span = values.copy(), 1
    while (same := strata[span:] == strata[:-span]).any():
        sums[span:] += np.where(same[:, None], sums[:-span], 0)
        span *= 2
    return sums

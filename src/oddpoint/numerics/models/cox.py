"""Cox's (1972) proportional hazards model with Efron's (1977) ties, and its residuals.

A time with d deaths is d steps. In step k, from 0, those who die then count as 1 − k/d of a
subject. S is the total risk in a step, and x̄ the mean of x weighted by risk. The residuals are
those of Therneau, Grambsch and Fleming (1990).
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from oddpoint.errors import SingularError
from oddpoint.numerics.arrays import Bools, Floats, Ints

#: The survival package's tolerances: for tied times, aliased columns and the log likelihood.
_SAME_TIME, _ALIASED, _CONVERGED = math.ldexp(1, -26), math.ldexp(1, -39), 1e-9
_MOST_ITERATIONS = 20
_exp, _log = np.exp, np.log  # No bits promised.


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
    scores: Callable[[], Floats]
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
        logs = _log(np.where(self.died, self.expected, 1))
        return np.asarray(np.sign(m) * np.sqrt(np.maximum(-2 * (m + logs), 0)))

    def dfbeta(self) -> Floats:
        """Each row's score times the variance: about β less the β without that row."""
        return np.asarray(self.scores() @ self.variance)


class _Likelihood(NamedTuple):
    value: float
    gradient: Floats
    information: Floats
    expected: Floats


class _RiskSets:
    """The distinct times of each stratum in order, with the time of each row and of each step.

    Its methods take and give the rows in that ``order``. An array has a row for each column of X.
    """

    def __init__(self, time: Floats, died: Bools, strata: Ints) -> None:
        distinct, places = np.unique(time, return_inverse=True)
        is_new = np.diff(distinct) > _SAME_TIME * max(1, abs(distinct).mean())
        keys = strata * len(distinct) + np.append(0, np.cumsum(is_new))[places]
        self.order = np.argsort(keys, kind="stable")
        keys, self.firsts, self.of_row = np.unique(
            keys[self.order], return_index=True, return_inverse=True
        )
        self.died, strata = died[self.order], keys // len(distinct)
        _, starts, sizes = np.unique(strata, return_index=True, return_counts=True)
        #: For each number of times, the times of each stratum that has so many.
        self.strata = [starts[sizes == size, None] + np.arange(size) for size in np.unique(sizes)]
        self.of_step = self.of_row[self.died]
        self.times, self.first_steps, deaths = np.unique(
            self.of_step, return_index=True, return_counts=True
        )
        self.deaths = deaths.repeat(deaths)
        self.gone = (np.arange(len(self.of_step)) - self.first_steps.repeat(deaths)) / self.deaths

    @np.errstate(all="ignore")
    def likelihood(self, x: Floats, eta: Floats) -> _Likelihood:
        """The log partial likelihood and its derivatives, at the linear predictor ``eta``."""
        risk = _exp(eta)
        s, means = self._steps(x, risk)
        expected = risk * self._shares(1 / s)
        return _Likelihood(
            float(eta[self.died].sum() - _log(s).sum()),
            x @ (self.died - expected),
            (x * expected) @ x.T - means @ means.T,
            expected,
        )

    def scores(self, x: Floats, eta: Floats, expected: Floats, units: Floats) -> Floats:
        """Each row's part of the gradient, by columns in those ``units``, in the table's order."""
        risk = _exp(eta)
        s, means = self._steps(x, risk)
        mean_at_death = self._by_time(means / self.deaths).take(self.of_row, -1)
        scores = self.died * (x - mean_at_death) - (expected * x - risk * self._shares(means / s))
        return np.asarray(scores.T[np.argsort(self.order)] * units)

    def _steps(self, x: Floats, risk: Floats) -> tuple[Floats, Floats]:
        """S and x̄."""
        moments = np.vstack([risk, risk * x])
        at_risk = self._running(np.add.reduceat(moments, self.firsts, axis=-1), -1)
        dying = self._by_time(moments.compress(self.died, -1))
        sums = at_risk.take(self.of_step, -1) - self.gone * dying.take(self.of_step, -1)
        return sums[0], sums[1:] / sums[0]

    def _shares(self, of_steps: Floats) -> Any:
        """Each row's sum over the steps, counting each as far as the row is at risk in it."""
        so_far = self._running(self._by_time(of_steps), 1).take(self.of_row, -1)
        return so_far - self.died * self._by_time(self.gone * of_steps).take(self.of_row, -1)

    def _by_time(self, of_steps: Floats) -> Floats:
        totals = np.zeros((*of_steps.shape[:-1], len(self.firsts)))
        totals[..., self.times] = np.add.reduceat(of_steps, self.first_steps, axis=-1)
        return totals

    def _running(self, by_time: Floats, direction: int) -> Floats:
        """Cumulative sums within each stratum, in place, forwards or backwards."""
        for times in (times[:, ::direction] for times in self.strata):
            by_time[..., times] = by_time.take(times, -1).cumsum(axis=-1)
        return by_time


def fit_cox(
    x: Floats, time: Floats, died: Bools, strata: Ints, offset: Floats | None = None
) -> CoxFit:
    """Newton's method from β = 0, for finite values and some death. ``x`` has no intercept."""
    sets = _RiskSets(time, died, strata)
    base = np.zeros(len(x)) if offset is None else (offset - offset.mean())[sets.order]
    x = (x - x[0]).T.take(sets.order, axis=1)  # Makes a constant column exactly 0.
    x -= x.mean(axis=1, keepdims=True)
    spread = abs(x).mean(axis=1)
    x /= np.where(spread > 0, spread, 1)[:, None]
    best = sets.likelihood(x, base)
    kept = _independent(best.information, float(died.sum()))
    if len(kept) < len(x):
        x, spread, best = x[kept], spread[kept], sets.likelihood(x[kept], base)

    beta = np.zeros(len(kept))
    step = _variance(best) @ best.gradient
    iterations, falls, converged = 0, 0, False
    while iterations < _MOST_ITERATIONS and not converged:
        iterations += 1
        tried = sets.likelihood(x, (beta + step) @ x + base)
        is_finite = math.isfinite(tried.value) and bool(np.isfinite(tried.information).all())
        is_level = abs(tried.value - best.value) <= _CONVERGED * abs(tried.value)
        converged = is_finite and is_level and not falls
        if converged or (is_finite and tried.value >= best.value):
            beta, best, falls = beta + step, tried, 0
            step = _variance(best) @ best.gradient
        else:
            falls += 1
            step = step / (falls + 1)
    eta, places = beta @ x + base, np.argsort(sets.order)
    return CoxFit(
        kept,
        beta / spread,
        _variance(best) / np.outer(spread, spread),
        eta[places],
        died,
        best.expected[places],
        partial(sets.scores, x, eta, best.expected, spread),
        iterations,
        converged,
        abs(step) > np.maximum(_CONVERGED, math.sqrt(_CONVERGED) * abs(beta)),
    )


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

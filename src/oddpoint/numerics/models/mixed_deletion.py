"""A mixed model's fit without each unit, which is a row or a set of rows.

At any one θ, the fits without each unit follow from the whole fit in closed form.
So a few values of θ give every unit's criterion, its gradient, and one
step of Newton's method towards its own optimum. That step's error falls with the square of its
length. Units are therefore refitted from the longest step down, until many refits in a row have
shown the one step to be accurate. In a large table that leaves few to refit.

There lme4's search can stop so far short of the optimum that its answer depends on the order of the
rows. The one step is then nearer the truth than a refit, but agreement with R cannot be promised.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from oddpoint.errors import SingularError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.models.mixed import NOTHING_LEFT, SINGULAR, MixedFit
from oddpoint.numerics.models.mixed_criterion import Criterion, Solution
from oddpoint.numerics.models.mixed_search import lme4_search, on_diagonal

#: The closed form takes time that grows with the cube of a unit's rows.
_LARGEST_UNIT = 200
#: The most by which it lets the loss of a unit multiply a variance.
_MOST_INFLATION = 1e6
#: Along the axes, the step of a difference, and the furthest that Newton's step is any guide.
_STEP, _NEAR = 0.01, 0.3
#: How close in √(mD) one step must come, for so many units in a row, to lme4's search or else to
#: the optimum. The second will do only if many units are left.
_AGREES, _ACCURATE, _IN_A_ROW, _MANY = 5e-4, 2e-4, 50, 500


class Deletion(NamedTuple):
    """For each unit left out: δ, the new β less the old; δ in the refit's standard errors; and D.

    Cook's distance D is δᵀV⁻¹δ/p, times lme4's (m − p)/m for m units if that is positive.
    """

    dfbeta: Floats
    dfbetas: Floats
    cooks_distance: Floats


def refit_without(
    fit: MixedFit, units: Ints, report: Callable[[float, float], None]
) -> tuple[Deletion, bool]:
    """Leave out each unit and resume the search from θ, and say whether the refits are steady.

    ``units`` numbers each row's unit from 0. A unit gets NaN if the other rows cannot be fitted,
    or no longer determine every coefficient.
    """
    m, p, full = int(units.max()) + 1, len(fit.kept), fit.solution
    steps, whiten = _Steps(fit, units), full.information_root / (full.sigma * np.sqrt(p))
    q, found, runs = np.linalg.qr(fit.rows.x)[0], steps.estimates.copy(), np.zeros(2)
    for done, unit in enumerate(np.argsort(-steps.risks, kind="stable").tolist(), 1):
        own, found[unit], betas = units == unit, np.nan, np.full((2, p), np.nan)
        # The sum of the unit's leverages is below 1 unless it alone may carry a coefficient.
        if (~own).sum() > p and (np.square(q[own]).sum() < 0.5 or _has_full_rank(q[~own])):
            with contextlib.suppress(SingularError):
                criterion = fit.rows.criterion(~own)
                theta = lme4_search(criterion, fit.theta, steps.diagonal)
                refit = criterion.solve(theta)
                found[unit] = *refit.beta, *refit.standard_errors
                if np.isfinite(steps.risks[unit]):
                    betas[:] = refit.beta, steps.optimum(criterion, theta).beta
        gaps = np.linalg.norm((betas - steps.estimates[unit, :p]) @ whiten, axis=1) * np.sqrt(m)
        runs = np.where(gaps < (_AGREES, _ACCURATE), runs + 1, 0)
        is_steady = bool(runs[0] == _IN_A_ROW or done == m)
        if is_steady or (runs[1] >= _IN_A_ROW and m - done > _MANY):
            break
        report(done, m)
    report(m, m)
    changes = found[:, :p] - full.beta
    distances = np.square(changes @ whiten).sum(axis=1) * ((m - p) / m if m > p else 1)
    return Deletion(changes, changes / found[:, p:], distances), is_steady


@np.errstate(all="ignore")
def fits_without(criterion: Criterion, theta: Floats, units: Ints) -> Floats:
    """For each unit, the criterion (less a constant), β and its standard errors without it.

    With H for the unit's block of the hat matrix and e for its residuals, ρ falls by eᵀ(I − H)⁻¹e
    and the determinant is multiplied by |I − H|. A unit that is too large or too vital gets NaN.
    """
    full, p, parts = criterion.solve(theta), criterion.p, criterion.hat_parts(theta)
    found = np.full((int(units.max()) + 1, 1 + 2 * p), np.nan)
    to_beta, rho = np.linalg.inv(full.information_root), full.sigma**2 * criterion.df
    log_det = criterion(theta) - criterion.df * _log(rho)
    for some, rows in _blocks(units, criterion.rows_at_once):
        first, same_level, rest = parts(rows)
        other, fixed, e = rest[..., :-p], rest[..., -p:], full.residuals[rows, None]
        free = np.eye(rows.shape[1]) * (1 + 1e-14) - _outer(first) * same_level - _outer(other)
        left = free - _outer(fixed)
        both = np.concatenate([e, fixed @ to_beta], axis=2)
        solved, df = np.linalg.solve(left, both), criterion.df - rows.shape[1]
        squares, beta = (both * solved).sum(axis=1), full.beta - (e * solved[..., 1:]).sum(axis=1)
        variances, new_rho = np.square(to_beta).sum(axis=0), rho - squares[:, :1]
        value = np.linalg.slogdet(left if criterion.reml else free)[1][:, None] + df * _log(new_rho)
        errors = np.sqrt((variances + squares[:, 1:]) * new_rho / df)
        is_safe = (abs(squares[:, 1:]) < _MOST_INFLATION * variances).all(axis=1)
        found[some[is_safe]] = np.hstack([log_det + value, beta, errors])[is_safe]
    return found


class _Steps:
    """Newton's first step from θ for each unit, with the β and standard errors that it leads to.

    Along the ``axes``, the whole criterion has the identity for its Hessian. A unit's risk grows
    with its step and with its change to that Hessian, and is infinite if the step is no guide.
    """

    @np.errstate(all="ignore")
    def __init__(self, fit: MixedFit, units: Ints) -> None:
        self.diagonal = on_diagonal(fit.rows.terms)
        m, p = int(units.max()) + 1, len(fit.kept)
        self.risks, self.estimates = np.full(m, np.inf), np.full((m, 2 * p), np.nan)
        if m <= _IN_A_ROW:
            return
        with contextlib.suppress(SingularError, np.linalg.LinAlgError):
            self.axes = _axes(fit.criterion, fit.theta)
            centre = fits_without(fit.criterion, fit.theta, units)
            moves, estimates, bends = (
                np.empty((m, len(self.axes))),
                centre[:, 1:].copy(),
                np.zeros(m),
            )
            for move, axis in zip(moves.T, self.axes, strict=True):
                ends = fit.theta + _STEP * axis, fit.theta - _STEP * axis
                up, down = (fits_without(fit.criterion, end, units) for end in ends)
                slopes = (up - down) / (2 * _STEP)
                move[:] = -slopes[:, 0]
                estimates += slopes[:, 1:] * move[:, None]
                bends += np.square((up + down - 2 * centre)[:, 0] / _STEP**2 - 1)
            length, bend = np.linalg.norm(moves, axis=1), np.sqrt(bends)
            is_allowed = ((fit.theta + moves @ self.axes)[:, self.diagonal] > -SINGULAR).all(axis=1)
            is_near = (length < _NEAR) & (bend < _NEAR) & is_allowed
            self.risks, self.estimates = (
                np.where(is_near, length * (length + bend), np.inf),
                estimates,
            )

    def optimum(self, criterion: Criterion, theta: Floats) -> Solution:
        """The fit one step on from where lme4's search has stopped, which is a little short."""
        gaps = [criterion(theta - step) - criterion(theta + step) for step in _STEP * self.axes]
        return criterion.solve(theta + np.array(gaps) @ self.axes / (2 * _STEP))


def _axes(criterion: Criterion, theta: Floats) -> Floats:
    """The rows of a root of the inverse Hessian, with a bounded length in a flat direction."""
    steps, k = np.diag(1e-3 * np.maximum(abs(theta), 1e-2)), len(theta)
    hessian = np.zeros((k, k))
    for i, j in zip(*np.tril_indices(k), strict=True):
        along, across = steps[i] + steps[j], steps[i] - steps[j]
        ends = [criterion(theta + step) for step in (along, -along, across, -across)]
        hessian[i, j] = hessian[j, i] = (ends[0] + ends[1] - ends[2] - ends[3]) / 4
    scales = np.sqrt(abs(hessian.diagonal()))
    sizes, directions = np.linalg.eigh(hessian / np.outer(scales, scales))
    return np.asarray((directions / np.sqrt(np.maximum(sizes, 1e-4))).T / scales @ steps)


def _blocks(units: Ints, most: int) -> Iterator[tuple[Ints, Ints]]:
    """Sets of units of one size, with a row of positions for each unit."""
    order, sizes = np.argsort(units, kind="stable"), np.bincount(units)
    starts = sizes.cumsum() - sizes
    for size in np.unique(sizes[sizes <= _LARGEST_UNIT]).tolist():
        alike, count = np.flatnonzero(sizes == size), 1 + min(most, (1 << 20) // size) // size
        for some in np.split(alike, range(count, len(alike), count)):
            yield some, order[starts[some, None] + np.arange(size)]


def _outer(vectors: Floats) -> Floats:
    return vectors @ vectors.swapaxes(1, 2)


def _has_full_rank(q: Floats) -> bool:
    return bool(np.linalg.norm(q, -2) > NOTHING_LEFT)


_log = np.log  # No bits promised.

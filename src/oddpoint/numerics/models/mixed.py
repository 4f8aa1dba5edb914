"""A linear mixed model's fit and diagnostics, as in lme4, for one group of rows."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddpoint.errors import SingularError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.models.linear import fit_linear
from oddpoint.numerics.models.mixed_criterion import EXACT, Criterion, Solution, Term
from oddpoint.numerics.models.mixed_search import (
    gradient_search,
    lme4_search,
    on_diagonal,
    usual_start,
)

#: A fit is steady if other searches move no scaled residual by more than this.
STEADY_WITHIN = 1e-3
_SHUFFLES = 3
#: lme4's ``isSingular`` calls a diagonal entry below this 0.
_SINGULAR = 1e-4
#: Less than this share of a sum of squares, or of a unit column, is rounding error.
_NOTHING_LEFT = 1e-10


@dataclass(frozen=True, eq=False)
class MixedRows:
    """X, y and the random terms, with each row multiplied by the root of its weight."""

    x: Floats
    y: Floats
    terms: Sequence[Term]
    reml: bool

    def criterion(self, rows: Bools | Ints | slice = slice(None)) -> Criterion:
        """The criterion of some of the rows."""
        terms = [Term(z[rows], groups[rows], levels) for z, groups, levels in self.terms]
        return Criterion(self.x[rows], self.y[rows], terms, reml=self.reml)


@dataclass(frozen=True, eq=False)
class MixedFit:
    """A fit by :func:`fit_mixed`. ``kept`` lists the columns of X that are not aliased."""

    rows: MixedRows
    kept: Ints
    root_weights: Floats
    criterion: Criterion
    start: Floats
    theta: Floats

    @cached_property
    def solution(self) -> Solution:
        """β, σ and the weighted residuals e√w."""
        return self.criterion.solve(self.theta)

    @property
    def deviance(self) -> float:
        """The criterion at its minimum."""
        log_weights = 2 * np.log(self.root_weights)  # No bits promised.
        return self.criterion(self.theta) - float(log_weights.sum())

    @property
    def is_singular(self) -> bool:
        """Whether a variance is 0 or a correlation is perfect."""
        return bool((self.theta[on_diagonal(self.rows.terms)] < _SINGULAR).any())

    @cached_property
    def h(self) -> Floats:
        """The leverages, which count the random effects too."""
        return self.criterion.leverages(self.theta)

    def rstudent(self) -> Floats:
        """t = e√w/(σ√(1 − h)), or NaN at leverage 1."""
        left = np.where(1 - self.h > _NOTHING_LEFT, 1 - self.h, np.nan)
        return np.asarray(self.solution.residuals / (self.solution.sigma * np.sqrt(left)))

    def cooks_distance(self) -> Floats:
        """t²h/(p(1 − h)), which refits nothing."""
        return np.asarray(self.rstudent() ** 2 * self.h / (len(self.kept) * (1 - self.h)))

    @cached_property
    def disagreement(self) -> Floats:
        """The furthest that another search moves each row's scaled residual.

        One is the better of two gradient searches, from the start and from the end. With
        correlated effects, lme4's search is also repeated with the rows in other orders.
        """
        diagonal = on_diagonal(self.rows.terms)
        ends = (gradient_search(self.criterion, at, diagonal) for at in (self.start, self.theta))
        thetas = [min(ends, key=self.criterion)]
        rng = np.random.default_rng(0)
        for _ in range(0 if diagonal.all() else _SHUFFLES):
            shuffled = self.rows.criterion(rng.permutation(len(self.rows.y)))
            thetas.append(lme4_search(shuffled, self.start, diagonal))
        ours, *others = (
            fit.residuals / fit.sigma for fit in map(self.criterion.solve, [self.theta, *thetas])
        )
        return np.asarray(abs(np.array(others) - ours).max(axis=0))

    @property
    def is_steady(self) -> bool:
        """Whether the residuals are the same whichever way θ is sought."""
        return bool(self.disagreement.max() <= STEADY_WITHIN)


def fit_mixed(
    x: Floats,
    y: Floats,
    terms: Sequence[Term],
    weights: Floats | None = None,
    offset: Floats | None = None,
    *,
    reml: bool = True,
) -> MixedFit:
    """Fit finite values with positive weights. Every level of a term must have a row."""
    linear = fit_linear(x, y, weights, offset)
    if not linear.df_residual or linear.is_exact:
        raise SingularError(EXACT)
    # lme4's order of terms, which steers the search: by falling count of levels, ties reversed.
    counts = [term.levels for term in terms]
    if counts != sorted(counts, reverse=True):
        terms = sorted(terms, key=lambda term: term.levels)[::-1]
    root = np.ones(len(y)) if weights is None else np.sqrt(weights)
    rows = MixedRows(
        x[:, linear.qr.kept] * root[:, None],
        (y if offset is None else y - offset) * root,
        [term._replace(effects=term.effects * root[:, None]) for term in terms],
        reml,
    )
    criterion, start = rows.criterion(), usual_start(y, terms)
    theta = lme4_search(criterion, start, on_diagonal(terms))
    fit = MixedFit(rows, linear.qr.kept, root, criterion, start, theta)
    if np.square(fit.solution.residuals).sum() < _NOTHING_LEFT * linear.deviance:
        raise SingularError(EXACT)
    return fit


class Deletion(NamedTuple):
    """For each unit left out: δ, the new β less the old; δ in the refit's standard errors; and D.

    Cook's distance D is δᵀV⁻¹δ/p, times lme4's (m − p)/m for m units if that is positive.
    """

    dfbeta: Floats
    dfbetas: Floats
    cooks_distance: Floats


def refit_without(fit: MixedFit, units: Ints, report: Callable[[float, float], None]) -> Deletion:
    """Leave out each unit in turn, and resume the search from θ.

    ``units`` numbers each row's unit from 0. A unit gets NaN if the other rows cannot be fitted,
    or no longer determine every coefficient.
    """
    m, p, full = int(units.max()) + 1, len(fit.kept), fit.solution
    q, diagonal = np.linalg.qr(fit.rows.x)[0], on_diagonal(fit.rows.terms)
    changes, errors = np.full((2, m, p), np.nan)
    for unit in range(m):
        others = units != unit
        # Only a unit whose leverages add up to 1 or more can carry a coefficient alone.
        is_minor = np.square(q[~others]).sum() < 0.5
        if others.sum() > p and (is_minor or np.linalg.norm(q[others], -2) > _NOTHING_LEFT):
            with contextlib.suppress(SingularError):
                criterion = fit.rows.criterion(others)
                refit = criterion.solve(lme4_search(criterion, fit.theta, diagonal))
                changes[unit], errors[unit] = refit.beta - full.beta, refit.standard_errors
        report(unit + 1, m)
    distances = np.square(changes @ full.information_root / full.sigma).sum(axis=1) / p
    return Deletion(changes, changes / errors, distances * (m - p) / m if m > p else distances)

"""How far each row lies from a fit, and how much it moves it (Belsley, Kuh and Welsch 1980).

In the formulas e is the weighted residual, h the leverage, s the residual scale and s₍ᵢ₎ that scale
without row i; n rows are fitted, with k coefficients. The order of the operations is R's. Each
measure has a value for each active row, and NaN where it is undefined.
"""

from __future__ import annotations

import contextlib
from functools import cached_property
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.models.elementary import power
from oddpoint.numerics.models.generalised import GeneralisedFit
from oddpoint.numerics.models.linear import Fit, rows_of
from oddpoint.numerics.models.reflections import sums_of_squares
from oddpoint.numerics.order.quantiles import group_median_mad
from oddpoint.numerics.special.libm import EPSILON

#: R counts a residual as 0 below this share of the median one, and a leverage as 1 from here up.
NEGLIGIBLE = 100 * EPSILON
FULL_LEVERAGE = 1 - 10 * EPSILON
#: Below this share of Σe²/(1 − h), rounding has left little of the sum of squares without a row.
CANCELLED = 1e-12


class Influence:
    """The measures of a linear fit's active rows.

    ``rounded`` is e with its negligible values set to 0. ``g`` is 1 − h, or NaN for a row that
    cannot be judged: the fit passes through it whatever its value, or the whole fit is exact.
    """

    def __init__(self, fit: Fit) -> None:
        self.fit, self.groups, self.e = fit, fit.qr.groups, fit.weighted_residuals
        self.n, self.k = map(self.groups.spread, (self.groups.sizes, fit.qr.rank))
        h = np.zeros(fit.qr.columns.shape[1:])
        for column in fit.qr.basis():
            h += np.square(column, out=column)
        self.h = self.groups.unpadded(h)
        self.h[self.h >= FULL_LEVERAGE] = 1
        self.g = 1 - self.h
        # Below this, 1 − h is within the rounding error of a sum of n terms.
        self.g[(self.g <= 4 * EPSILON * self.n) | self.groups.spread(fit.is_exact)] = np.nan

    @property
    def s(self) -> Any:
        """The scale of each row's group."""
        return self.groups.spread(self.fit.sigma)

    @cached_property
    def rounded(self) -> Floats:
        """e, with 0 for a negligible value."""
        size, groups = abs(self.e), self.groups
        if not (size < NEGLIGIBLE * groups.spread(groups.most(size))).any():
            return self.e
        medians = group_median_mad(size, groups.codes, groups.count)[1]
        return np.where(size < NEGLIGIBLE * groups.spread(medians), 0, self.e)

    @cached_property
    @np.errstate(all="ignore")
    def s_without(self) -> Floats:
        """s₍ᵢ₎ = √((Σe² − eᵢ²/(1 − h))/(n − k − 1)).

        For a gross outlier the difference is lost to rounding, or for a generalised model to the
        approximation, and can be negative. Those rows, k + 1 at most, get s from a refit.
        """
        e, groups, df = self.rounded, self.groups, self.n - self.k - 1
        total = groups.spread(sums_of_squares(groups.padded(e)))
        rest = np.where(df > 0, total - e * e / self.g, np.nan)
        scales: Floats = np.sqrt(rest / df)
        for row in np.flatnonzero(rest * self.g < CANCELLED * total):
            group = int(groups.starts.searchsorted(row, "right")) - 1
            fit, scales[row] = self.fit.at(group), np.nan
            weights = np.ones(len(fit.y)) if fit.weights is None else fit.weights.copy()
            weights[np.flatnonzero(fit.active)[row - groups.starts[group]]] = 0
            with contextlib.suppress(OddpointError):
                others = fit.with_weights(weights)
                scales[row] = 0 if others.is_exact else others.sigma
        return scales

    @np.errstate(all="ignore")
    def dfbeta(self) -> Floats:
        """The coefficients less those without each row, R⁻¹Qᵢᵀ·e/(1 − h): rows by kept columns."""
        directions = self.groups.unpadded(self.fit.qr.solve(self.fit.qr.basis()))
        return (directions * (self.rounded / self.g)).T

    @np.errstate(all="ignore")
    def dfbetas(self) -> Floats:
        """``dfbeta`` over each coefficient's standard error, taken with s₍ᵢ₎."""
        errors = self.groups.spread(np.sqrt(self.fit.qr.unscaled_variances())).T
        return np.asarray(self.dfbeta() / (self.s_without[:, None] * errors))

    @np.errstate(all="ignore")
    def rstandard(self) -> Floats:
        """e/(s·√(1 − h))."""
        return self.rounded / (np.sqrt(self.g) * self.s)  # type: ignore[no-any-return]

    @np.errstate(all="ignore")
    def rstudent(self) -> Floats:
        """e/(s₍ᵢ₎·√(1 − h)), which is infinite if the other rows fit exactly."""
        return self.rounded / (self.s_without * np.sqrt(self.g))

    @np.errstate(all="ignore")
    def cooks_distance(self) -> Floats:
        """(e/(s·(1 − h)))²·h/k (Cook 1977)."""
        return np.square(self.e / (self.g * self.s)) * self.h / self.k  # type: ignore[no-any-return]

    @np.errstate(all="ignore")
    def dffits(self) -> Floats:
        """e·√h/(s₍ᵢ₎·(1 − h))."""
        return self.e * np.sqrt(self.h) / (self.s_without * self.g)

    @np.errstate(all="ignore")
    def covratio(self) -> Floats:
        """The determinant of the coefficients' covariance without the row, over that with it."""
        t = self.e / (self.s_without * np.sqrt(self.g))
        return 1 / (self.g * power((self.n - self.k - 1 + t * t) / (self.n - self.k), self.k))

    @np.errstate(all="ignore")
    def scale_ratio(self) -> Floats:
        """The same as (s₍ᵢ₎/s)²ᵏ/(1 − h), the form of R's ``influence.measures``."""
        return power(self.s_without / self.s, 2 * self.k) / self.g


class GeneralisedInfluence(Influence):
    """One-step approximations (Williams 1987), in which e is the deviance residual.

    P is the Pearson residual and φ the dispersion.
    """

    def __init__(self, fit: GeneralisedFit) -> None:
        super().__init__(fit)
        self.pearson = rows_of(fit.pearson_residuals, fit.active)
        self.dispersion = self.groups.spread(fit.dispersion)
        self.has_dispersion = fit.family.has_dispersion

    @np.errstate(all="ignore")
    def rstandard(self) -> Floats:
        """e/√(φ·(1 − h))."""
        return np.asarray(self.rounded / np.sqrt(self.dispersion * self.g))

    @np.errstate(all="ignore")
    def pearson_rstandard(self) -> Floats:
        """P/√(φ·(1 − h))."""
        return np.asarray(self.pearson / np.sqrt(self.dispersion * self.g))

    @np.errstate(all="ignore")
    def rstudent(self) -> Floats:
        """±√(e² + h·P²/(1 − h)), over s₍ᵢ₎ if φ is estimated."""
        e = self.rounded
        t = np.sign(e) * np.sqrt(e * e + self.h * np.square(self.pearson) / self.g)
        return t / self.s_without if self.has_dispersion else t

    @np.errstate(all="ignore")
    def cooks_distance(self) -> Floats:
        """(P/(1 − h))²·h/(φ·k)."""
        return np.square(self.pearson / self.g) * self.h / (self.dispersion * self.k)  # type: ignore[no-any-return]


def influence_of(fit: Fit) -> Influence:
    """The measures of a fit's active rows."""
    return GeneralisedInfluence(fit) if isinstance(fit, GeneralisedFit) else Influence(fit)

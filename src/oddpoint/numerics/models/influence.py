"""How far each row lies from a fit, and how much it moves it (Belsley, Kuh and Welsch 1980).

In the formulas e is the weighted residual, h the leverage, s the residual scale and s₍ᵢ₎ that scale
without row i; n rows are fitted, with k coefficients. The order of the operations is R's. Each
measure has a value for each active row, and NaN where it is undefined.
"""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.models.elementary import power
from oddpoint.numerics.models.generalised import GeneralisedFit
from oddpoint.numerics.models.linear import Fit, rows_of
from oddpoint.numerics.models.reflections import add_squares, dot
from oddpoint.numerics.order.quantiles import group_median_mad
from oddpoint.numerics.special.libm import EPSILON

#: R counts a residual as 0 below this share of the median one, and a leverage as 1 from here up.
NEGLIGIBLE = 100 * EPSILON
FULL_LEVERAGE = 1 - 10 * EPSILON
#: Below this share of Σe²/(1 − h), rounding has left little of the sum of squares without a row.
CANCELLED = 1e-12


@dataclass(frozen=True, eq=False)
class Influence:
    """The measures of a linear fit. For several fits, ``n``, ``k`` and ``s`` are given by row.

    ``rounded`` is e with its negligible values set to 0. ``g`` is 1 − h, or NaN for a row that
    cannot be judged: the fit passes through it whatever its value, or the whole fit is exact.
    """

    n: Any
    k: Any
    s: Any
    e: Floats
    rounded: Floats
    h: Floats
    g: Floats
    s_without: Floats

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


@dataclass(frozen=True, eq=False)
class GeneralisedInfluence(Influence):
    """One-step approximations (Williams 1987), in which e is the deviance residual.

    P is the Pearson residual and φ the dispersion.
    """

    pearson: Floats
    dispersion: float
    has_dispersion: bool

    @np.errstate(all="ignore")
    def rstandard(self) -> Floats:
        """e/√(φ·(1 − h))."""
        return self.rounded / np.sqrt(self.dispersion * self.g)

    @np.errstate(all="ignore")
    def pearson_rstandard(self) -> Floats:
        """P/√(φ·(1 − h))."""
        return self.pearson / np.sqrt(self.dispersion * self.g)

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
    e, k = fit.weighted_residuals, fit.qr.rank
    h = np.zeros(len(e))
    add_squares(h, fit.qr.basis())
    h[h >= FULL_LEVERAGE] = 1
    g = np.full(len(e), np.nan) if fit.is_exact else free_share(h, len(e))
    rounded = _rounded(e)
    shared = len(e), k, fit.sigma, e, rounded, h, g, _scales_without(fit, rounded, g)
    if not isinstance(fit, GeneralisedFit):
        return Influence(*shared)
    pearson = rows_of(fit.pearson_residuals, fit.active)
    return GeneralisedInfluence(*shared, pearson, fit.dispersion, fit.family.has_dispersion)


@np.errstate(all="ignore")
def dfbeta(fit: Fit, influence: Influence) -> Floats:
    """The coefficients less those without each row, R⁻¹Qᵢᵀ·e/(1 − h): rows by kept columns."""
    return (fit.qr.solve(fit.qr.basis()) * (influence.rounded / influence.g)).T


@np.errstate(all="ignore")
def dfbetas(fit: Fit, influence: Influence) -> Floats:
    """``dfbeta`` over each coefficient's standard error, taken with s₍ᵢ₎."""
    errors = np.outer(influence.s_without, np.sqrt(fit.qr.unscaled_variances()))
    return dfbeta(fit, influence) / errors


def free_share(h: Floats, n: Any) -> Floats:
    """1 − h, or NaN if that is within the rounding error of a sum of n terms."""
    g = 1 - h
    g[g <= 4 * EPSILON * n] = np.nan
    return g


def _rounded(e: Floats) -> Floats:
    size = abs(e)
    if size.min() >= NEGLIGIBLE * size.max():
        return e
    return np.where(size < NEGLIGIBLE * group_median_mad(size, None, 1)[1], 0, e)


@np.errstate(all="ignore")
def _scales_without(fit: Fit, e: Floats, g: Floats) -> Floats:
    """s₍ᵢ₎ = √((Σe² − eᵢ²/(1 − h))/(n − k − 1)).

    For a gross outlier the difference is lost to rounding, or for a generalised model to the
    approximation, and can be negative. Those rows, k + 1 at most, get s from a fit without them.
    """
    if fit.df_residual < 2:
        return np.full(len(e), np.nan)
    total = dot(e, e)
    rest = total - e * e / g
    scales = np.sqrt(rest / (fit.df_residual - 1))
    for row in np.flatnonzero(rest * g < CANCELLED * total):
        weights = np.ones(len(fit.y)) if fit.weights is None else fit.weights.copy()
        weights[np.flatnonzero(fit.active)[row]] = 0
        scales[row] = np.nan
        with contextlib.suppress(OddpointError):
            others = fit.with_weights(weights)
            scales[row] = 0 if others.is_exact else others.sigma
    return scales

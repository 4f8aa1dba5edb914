"""Weighted least squares, with the last bits of R's ``lm``."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.models.qr import QR, TOLERANCE, norm, qr
from oddpoint.numerics.moments.vector_means import vector_mean
from oddpoint.numerics.moments.vectors import vector_sum
from oddpoint.numerics.special.libm import EPSILON

#: Residuals below this share of the terms that they come from are rounding error. It allows for
#: values that were stored with 15 digits.
ROUNDING = 32 * EPSILON
#: Between these residual scales, no square that matters is lost.
SCALES = 1e-145, 1e145
#: The tolerances to fall back on for a column that lies far from 0, such as a timestamp.
_FINER_TOLERANCES = (1e-8, 1e-9, 1e-10, 1e-11, 1e-12)


@dataclass(frozen=True, eq=False)
class Fit:
    """What linear and generalised linear fits share.

    The rows of positive weight are ``active``: they alone are in ``qr`` and have diagnostics.
    ``b`` holds the coefficients, with 0 for an aliased column.
    """

    x: Floats
    y: Floats
    weights: Floats | None
    offset: Floats | None
    active: Bools
    qr: QR
    b: Floats
    fitted: Floats
    residuals: Floats

    @property
    def df_residual(self) -> int:
        """n − k: the active rows less the rank."""
        return int(self.qr.columns.shape[1] - self.qr.rank)

    @property
    def aliased(self) -> Bools:
        """The columns that add nothing to those before them."""
        return ~np.isin(np.arange(len(self.b)), self.qr.kept)

    @property
    def coefficients(self) -> Floats:
        """``b``, with NaN for an aliased column."""
        return np.where(self.aliased, np.nan, self.b)

    @property
    def weighted_residuals(self) -> Floats:
        """The active rows' residuals e, on the scale at which Σe² is the deviance."""
        raise NotImplementedError

    @property
    def dispersion(self) -> float:
        """The variance of a row of weight 1, or its multiplier in a generalised model."""
        raise NotImplementedError

    @property
    def is_exact(self) -> bool:
        """Whether the residuals are rounding error and nothing else."""
        raise NotImplementedError

    def with_weights(self, weights: Floats) -> Fit:
        """The same model fitted again."""
        raise NotImplementedError

    @cached_property
    def sigma(self) -> float:
        """s = √(Σe²/(n − k))."""
        return math.sqrt(self.per_df(vector_sum(np.square(self.weighted_residuals))))

    @cached_property
    def standard_errors(self) -> Floats:
        """Those of the coefficients."""
        errors = np.full(len(self.b), np.nan)
        errors[self.qr.kept] = np.sqrt(self.qr.unscaled_variances() * self.dispersion)
        return errors

    def per_df(self, total: float) -> float:
        """``total`` over n − k."""
        return total / self.df_residual if self.df_residual else math.nan


@dataclass(frozen=True, eq=False)
class LinearFit(Fit):
    """A fit by :func:`fit_linear`. R's ``lm`` gives the same with ``tol`` set to ``tolerance``."""

    tolerance: float

    @cached_property
    def weighted_residuals(self) -> Floats:
        if self.weights is None:
            return self.residuals
        return (self.residuals * np.sqrt(self.weights))[self.active]

    @cached_property
    def deviance(self) -> float:
        """Σwr²."""
        squares = np.square(self.residuals)
        return vector_sum(squares if self.weights is None else self.weights * squares)

    @property
    def dispersion(self) -> float:
        return self.per_df(self.deviance)

    @cached_property
    def is_exact(self) -> bool:
        terms = abs(self.qr.r * self.b[self.qr.kept]).sum()
        if self.offset is not None:
            terms += norm(_weighted(self.offset, self.weights, self.active))
        if self.sigma * math.sqrt(self.df_residual) > len(self.y) * ROUNDING * terms:
            return False
        # The error of the long sums grows with n. Fitting y − Xb once more takes it out.
        rest = self.y - linear_predictor(self.x, self.b, self.offset)
        rest = self.qr.qty(_weighted(rest, self.weights, self.active))[self.qr.rank :]
        return bool(norm(rest) <= ROUNDING * terms)

    def with_weights(self, weights: Floats) -> Fit:
        return fit_linear(self.x, self.y, weights, self.offset)


def fit_linear(
    x: Floats, y: Floats, weights: Floats | None = None, offset: Floats | None = None
) -> LinearFit:
    """Minimise Σw(y − offset − Xb)², for finite values and some weight above 0."""
    active = np.ones(len(y), bool) if weights is None else weights > 0
    root = None if weights is None else np.sqrt(weights[active])
    target = y if offset is None else y - offset
    factors = qr(rows_of(x, active), TOLERANCE, root)
    tolerance = _tolerance_for(factors, x)
    if tolerance < TOLERANCE:
        factors = qr(rows_of(x, active), tolerance, root)
    effects = factors.qty(_weighted(target, weights, active))
    b = factors.coefficients(effects)
    effects[: factors.rank] = 0
    residuals = factors.qy(effects) if root is None else factors.qy(effects) / root
    fitted = rows_of(target, active) - residuals
    if not active.all():
        predicted = linear_predictor(x, b)
        left = target - predicted
        predicted[active], left[active] = fitted, residuals
        fitted, residuals = predicted, left
    fitted = fitted if offset is None else fitted + offset
    return LinearFit(x, y, weights, offset, active, factors, b, fitted, residuals, tolerance)


@np.errstate(all="ignore")
def explained(fit: LinearFit, intercept: int) -> tuple[float, float, float]:
    """R², adjusted R² and F, from the model's sum of squares M: R² = M/(M + Σwr²)."""
    f, w = fit.fitted if fit.offset is None else fit.fitted - fit.offset, fit.weights
    if intercept:
        f = f - (vector_mean(f) if w is None else vector_sum(w * f / vector_sum(w)))
    m = np.float64(vector_sum(f * f if w is None else w * (f * f)))
    k, r_squared = fit.qr.rank, m / (m + fit.deviance)
    adjusted = 1 - (1 - r_squared) * fit.per_df(fit.df_residual + k - intercept)
    return float(r_squared), float(adjusted), float(m / (k - intercept) / fit.dispersion)


def linear_predictor(x: Floats, b: Floats, offset: Floats | None = None) -> Floats:
    """Xb + offset, added up from the first column to the last."""
    eta = np.zeros(len(x))
    for column, coefficient in zip(x.T, b, strict=True):
        eta += column * coefficient
    return eta if offset is None else eta + offset


def rows_of(values: Floats, chosen: Bools) -> Floats:
    """``values[chosen]``, without a copy if that is all of them."""
    return values if chosen.all() else values[chosen]


def _weighted(values: Floats, weights: Floats | None, active: Bools) -> Floats:
    return values if weights is None else rows_of(values * np.sqrt(weights), active)


def _tolerance_for(factors: QR, x: Floats) -> float:
    """R's tolerance, unless it would drop a column only for lying far from 0.

    R compares what is left of a column with its whole length. A column that passes when compared
    with its length about its mean gets a tolerance that keeps it, if that is above rounding error.
    """
    tolerance, k = TOLERANCE, factors.rank
    if k in (0, *x.shape) or not (x[:, 0] == 1).all():
        return tolerance
    for place in range(k, len(factors.pivot)):
        entries = factors.column_of_r(place)
        whole, centred, left = (norm(entries[start:]) for start in (0, 1, k))
        if left > TOLERANCE * centred:
            finer = (t for t in _FINER_TOLERANCES if len(x) * EPSILON < t < left / whole / 2)
            tolerance = min(tolerance, next(finer, TOLERANCE))
    return tolerance

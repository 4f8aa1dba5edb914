"""Weighted least squares, with the last bits of R's ``lm``, for one group or many."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.models.qr import QR, TOLERANCE, norm, qr
from oddpoint.numerics.models.reflections import prepare_for
from oddpoint.numerics.models.segments import Segments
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
    ``b`` holds the coefficients, with 0 for an aliased column. What is annotated ``Any`` goes by
    group: see :mod:`oddpoint.numerics.models.segments`.
    """

    groups: Segments
    x: Floats
    y: Floats
    weights: Floats | None
    offset: Floats | None
    active: Bools
    qr: QR
    b: Any
    fitted: Floats
    residuals: Floats

    def at(self, group: int) -> Self:
        """The fit of one group, as if it had been made alone."""
        if not self.groups.shape:
            return self
        rows = self.groups.rows(group)
        parts = {"groups": Segments(int(self.groups.sizes[group])), "qr": self.qr.at(group)}
        for field in fields(self):
            value: Any = getattr(self, field.name)
            if isinstance(value, np.ndarray):
                value = value.T[group] if field.type == "Any" else value[rows]
            parts.setdefault(field.name, value)
        return type(self)(**parts)  # type: ignore[arg-type]

    @property
    def df_residual(self) -> Any:
        """n − k: the active rows less the rank."""
        return self.qr.groups.sizes - self.qr.rank

    @cached_property
    def aliased(self) -> Any:
        """The columns that add nothing to those before them."""
        return np.argsort(self.qr.pivot, axis=0) >= self.qr.rank

    @property
    def coefficients(self) -> Any:
        """``b``, with NaN for an aliased column."""
        return np.where(self.aliased, np.nan, self.b)

    @property
    def weighted_residuals(self) -> Floats:
        """The active rows' residuals e, on the scale at which Σe² is the deviance."""
        raise NotImplementedError

    @property
    def dispersion(self) -> Any:
        """The variance of a row of weight 1, or its multiplier in a generalised model."""
        raise NotImplementedError

    @property
    def is_exact(self) -> Any:
        """Whether the residuals are rounding error and nothing else."""
        raise NotImplementedError

    def with_weights(self, weights: Floats) -> Fit:
        """The same model of a lone group, fitted again."""
        raise NotImplementedError

    @cached_property
    def sigma(self) -> Any:
        """s = √(Σe²/(n − k))."""
        return np.sqrt(self.per_df(self.qr.groups.sums(np.square(self.weighted_residuals))))

    @cached_property
    def standard_errors(self) -> Floats:
        """Those of a lone group's coefficients."""
        errors = np.full(len(self.b), np.nan)
        errors[self.qr.kept] = np.sqrt(self.qr.unscaled_variances() * self.dispersion)
        return errors

    def per_df(self, total: Any) -> Any:
        """``total`` over n − k."""
        return total / np.where(self.df_residual, self.df_residual, np.nan)


@dataclass(frozen=True, eq=False)
class LinearFit(Fit):
    """A fit by :func:`fit_linear`. R's ``lm`` gives the same with ``tol`` set to ``tolerance``."""

    tolerance: Any

    @cached_property
    def weighted_residuals(self) -> Floats:
        return _weighted(self.residuals, self.weights, self.active)

    @cached_property
    def deviance(self) -> Any:
        """Σwr²."""
        squares = np.square(self.residuals)
        return self.groups.sums(squares if self.weights is None else self.weights * squares)

    @property
    def dispersion(self) -> Any:
        return self.per_df(self.deviance)

    @cached_property
    def is_exact(self) -> Any:
        factors = self.qr
        terms = abs(factors.r * np.take_along_axis(self.b, factors.kept, 0)).sum(axis=(0, 1))
        if self.offset is not None:
            terms += norm(factors.groups.padded(_weighted(self.offset, self.weights, self.active)))
        is_far = self.sigma * np.sqrt(self.df_residual) > self.groups.sizes * ROUNDING * terms
        if is_far.all():
            return ~is_far
        # The error of the long sums grows with n. Fitting y − Xb once more takes it out.
        rest = self.y - linear_predictor(self.x, map(self.groups.spread, self.b), self.offset)
        rest = factors.qty(factors.groups.padded(_weighted(rest, self.weights, self.active)))
        return ~is_far & (norm(factors.unexplained(rest)) <= ROUNDING * terms)

    def with_weights(self, weights: Floats) -> Fit:
        return fit_linear(self.x, self.y, weights, self.offset)


def fit_linear(
    x: Floats,
    y: Floats,
    weights: Floats | None = None,
    offset: Floats | None = None,
    groups: Segments | None = None,
) -> LinearFit:
    """Minimise Σw(y − offset − Xb)², for finite values and some weight above 0 in each group."""
    prepare_for(x, 2)
    groups = groups or Segments(len(y))
    active = np.ones(len(y), bool) if weights is None else weights > 0
    root, own = None if weights is None else np.sqrt(weights[active]), groups.among(active)
    target = y if offset is None else y - offset
    factors = qr(rows_of(x, active), TOLERANCE, root, own)
    tolerance = _tolerance_for(factors, x, groups)
    if (tolerance < TOLERANCE).any():
        factors = qr(rows_of(x, active), tolerance, root, own)
    effects = factors.qty(own.padded(_weighted(target, weights, active)))
    b, residuals = factors.coefficients(effects), factors.qy(factors.unexplained(effects))
    residuals = own.unpadded(residuals) if root is None else own.unpadded(residuals) / root
    fitted = rows_of(target, active) - residuals
    if not active.all():
        predicted = linear_predictor(x, map(groups.spread, b))
        left = target - predicted
        predicted[active], left[active] = fitted, residuals
        fitted, residuals = predicted, left
    fitted = fitted if offset is None else fitted + offset
    return LinearFit(
        groups, x, y, weights, offset, active, factors, b, fitted, residuals, tolerance
    )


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


def linear_predictor(x: Floats, b: Iterable[Any], offset: Floats | None = None) -> Floats:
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


@np.errstate(all="ignore")
def _tolerance_for(factors: QR, x: Floats, groups: Segments) -> Any:
    """R's tolerance, unless it would drop a column only for lying far from 0.

    R compares what is left of a column with its whole length. A column that passes when compared
    with its length about its mean gets a tolerance that keeps it, if that is above rounding error.
    """
    tolerance, p = np.full(groups.shape, TOLERANCE), x.shape[1]
    for place in range(np.min(factors.rank), p):
        entries = factors.column_of_r(place)
        whole, centred, left = norm(entries), norm(entries, 1), norm(factors.unexplained(entries))
        if (passes := (place >= factors.rank) & (left > TOLERANCE * centred)).any():
            passes &= groups.every(x[:, 0] == 1)
            finer = np.full(groups.shape, TOLERANCE)
            for t in sorted(_FINER_TOLERANCES):
                finer[passes & (groups.sizes * EPSILON < t) & (t < left / whole / 2)] = t
            tolerance = np.minimum(tolerance, finer)
    return tolerance[()]

"""Predict new rows from what a fit leaves behind, with the last bits of R's ``predict``."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.models.linear import Fit, linear_predictor
from oddpoint.numerics.models.qr import qr

_ESTIMABLE = 1e-6


@dataclass(frozen=True, eq=False)
class Predictor:
    """``coefficients`` has NaN for an aliased column, and ``r`` is the factor R of the others.

    For each aliased column, a row of ``relations`` makes it from the others, and ``reach`` is its
    largest size in the fit.
    """

    coefficients: Floats
    r: Floats
    relations: Floats
    reach: Floats

    @classmethod
    def of(cls, fit: Fit) -> Predictor:
        """That of a fit."""
        factors, aliased = fit.qr, np.flatnonzero(fit.aliased)
        relations = np.zeros((len(aliased), len(fit.b)))
        for relation, place in zip(relations, np.argsort(factors.pivot)[aliased], strict=True):
            relation[factors.kept] = factors.solve(factors.columns[place])
        return cls(fit.coefficients, factors.r, relations, abs(fit.x[:, aliased]).max(axis=0))

    def predict(self, x: Floats, offset: Floats | None = None) -> Floats:
        """The linear predictor of new rows.

        It is NaN for a row that breaks the relation by which a column was aliased, since the
        answer would then depend on which of the related columns was left out.
        """
        aliased = np.isnan(self.coefficients)
        eta = linear_predictor(x, np.where(aliased, 0, self.coefficients), offset)
        for column, relation, reach in zip(x.T[aliased], self.relations, self.reach, strict=True):
            size = linear_predictor(abs(x), abs(relation)) + reach
            eta[abs(column - linear_predictor(x, relation)) > _ESTIMABLE * size] = np.nan
        return eta

    def standard_errors(self, x: Floats, variance: float) -> Floats:
        """Those of the linear predictor at new rows: √(variance·‖xR⁻¹‖²)."""
        again = qr(self.r, 0.0)
        inverse = again.solve(again.qty(np.eye(len(self.r))).T)
        kept, total = x[:, ~np.isnan(self.coefficients)], np.zeros(len(x))
        for column in inverse.T:
            total += np.square(linear_predictor(kept, column)) * variance
        return np.sqrt(total)

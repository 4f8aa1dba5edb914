"""Linear models."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from oddpoint.numerics.models.linear import LinearFit, explained, fit_linear
from oddpoint.r._fitted import FittedModel, model_inputs
from oddpoint.tables.responses import numeric_response


@dataclass(frozen=True, eq=False)
class LmSummary:
    """The main fields of R's ``summary.lm``.

    ``coefficients`` has the columns ``estimate``, ``std_error``, ``statistic`` and ``p_value``,
    and a row of NaN for an aliased column. ``fstatistic`` is F and its two degrees of freedom.
    """

    coefficients: pd.DataFrame
    sigma: float
    r_squared: float
    adj_r_squared: float
    fstatistic: tuple[float, int, int] | None


class Lm(FittedModel[LinearFit]):
    """The result of :func:`lm`."""

    @property
    def weights(self) -> pd.Series[float] | None:
        """The weights that were given."""
        return None if self.fit.weights is None else self.by_row(self.fit.weights)

    @property
    def deviance(self) -> float:
        """The weighted sum of the squared residuals."""
        return float(self.fit.deviance)

    def summary(self) -> LmSummary:
        """The tests of the coefficients, the residual scale, R² and F."""
        fit, intercept = self.fit, int(self.design.formula.intercept)
        table, sigma = self.coefficient_table(by_t=True), math.sqrt(fit.dispersion)
        if self.rank == intercept:
            return LmSummary(table, sigma, 0.0, 0.0, None)
        r_squared, adjusted, f = explained(fit, intercept)
        return LmSummary(
            table, sigma, r_squared, adjusted, (f, self.rank - intercept, self.df_residual)
        )


def lm(formula: str, data: Any, *, weights: Any = None) -> Lm:
    """Fit a linear model, as ``lm(formula, data, weights, na.action = na.exclude)``.

    Parameters
    ----------
    formula : str
        An R formula, which is parsed and never run. The manual's page on formulas has its syntax.
    data : table
        A row with a missing value is left out of the fit, and is NaN in every result by row.
    weights : str or array_like, optional
        A column's name, or a value for each row. A row of weight 0 has a fitted value and a
        residual, but no diagnostics.

    Notes
    -----
    Unlike R, a column that lies far from 0, such as a timestamp, is not taken for the intercept.

    Examples
    --------
    >>> model = lm("y ~ x + g", {"y": [1, 3, 2, 6, 5], "x": [1, 2, 3, 4, 5], "g": list("ababa")})
    >>> model.coefficients.round(3).to_dict()
    {'(Intercept)': -0.633, 'x': 1.1, 'gb': 1.833}
    """
    design, rows, index, w = model_inputs(formula, data, weights)
    y = numeric_response(design, rows)
    return Lm(design, rows, index, fit_linear(rows.x, y, w, rows.offset))

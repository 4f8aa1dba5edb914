"""Generalised linear models."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import pandas as pd

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.models.generalised import GeneralisedFit, fit_generalised
from oddpoint.r._fitted import FittedModel, model_inputs
from oddpoint.tables.responses import family_response, parse_family


@dataclass(frozen=True, eq=False)
class GlmSummary:
    """The main fields of R's ``summary.glm``. ``coefficients`` is laid out as for ``lm``."""

    coefficients: pd.DataFrame
    dispersion: float
    deviance: float
    df_residual: int


class Glm(FittedModel[GeneralisedFit]):
    """The result of :func:`glm`."""

    @property
    def linear_predictors(self) -> pd.Series[float]:
        """The fitted values on the scale of the link."""
        return self.by_row(self.fit.eta)

    @property
    def weights(self) -> pd.Series[float]:
        """The working weights of the last step."""
        return self.by_row(self.fit.working_weights)

    @property
    def prior_weights(self) -> pd.Series[float]:
        """The weights that were given, times the trials of a two-column binomial response."""
        return self.by_row(self.fit.weights)

    @property
    def deviance(self) -> float:
        """The residual deviance."""
        return float(self.fit.deviance)

    @property
    def iter(self) -> int:
        """The number of steps taken."""
        return int(self.fit.steps)

    @property
    def converged(self) -> bool:
        """Whether the deviance had settled by then."""
        return bool(self.fit.converged)

    def summary(self) -> GlmSummary:
        """The tests of the coefficients: by t if the dispersion is estimated, otherwise by z."""
        table = self.coefficient_table(by_t=self.fit.family.has_dispersion)
        return GlmSummary(table, float(self.fit.dispersion), self.deviance, self.df_residual)


def glm(formula: str, family: str = "gaussian", data: Any = None, *, weights: Any = None) -> Glm:
    """Fit a generalised linear model, as ``glm(formula, family, data, weights)``.

    Parameters
    ----------
    formula, data, weights
        As for :func:`lm`. A binomial response is 0 or 1, true or false, a factor whose first level
        is failure, ``cbind(successes, failures)``, or a proportion with its trials as weights.
    family : str
        "gaussian", "binomial", "poisson", "Gamma", "quasibinomial" or "quasipoisson". Name another
        link as in R: ``"Gamma(link = 'log')"``.

    Examples
    --------
    >>> model = glm("k ~ x", "poisson", {"k": [1, 0, 4, 6, 13], "x": [1, 2, 3, 4, 5]})
    >>> model.coefficients.round(3).to_dict()
    {'(Intercept)': -1.287, 'x': 0.773}
    """
    if data is None:
        raise OddpointError("`data` is missing; call glm(formula, family, data), as in R.")
    chosen = parse_family(family)
    design, rows, index, w = model_inputs(formula, data, weights)
    y, trials = family_response(design, rows, chosen, rows.used.nonzero()[0])
    fit = fit_generalised(rows.x, y, chosen, w, rows.offset, trials)
    for doubt in filter(fit.doubts.get, fit.doubts):
        warnings.warn(f"In {design.formula}, {doubt}.", OddpointWarning, stacklevel=2)
    return Glm(design, rows, index, fit)

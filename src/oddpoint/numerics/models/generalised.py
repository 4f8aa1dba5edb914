"""Generalised linear models by reweighted least squares, as R's ``glm`` fits them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.models.families import Family
from oddpoint.numerics.models.linear import Fit, fit_linear, linear_predictor, rows_of
from oddpoint.numerics.models.qr import qr
from oddpoint.numerics.moments.vectors import vector_sum
from oddpoint.numerics.special.libm import EPSILON

#: The defaults of R's ``glm.control``, and the tolerance for aliasing that R derives from them.
MOST_STEPS = 25
_CONVERGED = 1e-8
_TOLERANCE = _CONVERGED / 1000


class Means(NamedTuple):
    """What one set of coefficients implies. ``deviance`` is NaN if a mean is out of range."""

    eta: Floats
    mu: Floats
    slope: Floats
    deviances: Floats
    deviance: float


@dataclass(frozen=True, eq=False)
class GeneralisedFit(Fit):
    """A fit by :func:`fit_generalised`, whose ``residuals`` are the working ones, (y − μ)·dη/dμ.

    As in R, ``qr`` and ``working_weights`` are the last step's, one update behind the means.
    ``at_boundary`` says that a step had to be shortened to keep the means in range.
    """

    weights: Floats
    family: Family
    means: Means
    working_weights: Floats
    steps: int
    converged: bool
    at_boundary: bool

    @cached_property
    def deviance_residuals(self) -> Floats:
        """The signed root of each row's deviance."""
        size = np.sqrt(np.maximum(self.means.deviances, 0)) * (self.df_residual > 0)
        return np.where(self.y > self.fitted, size, -size)

    @cached_property
    def pearson_residuals(self) -> Floats:
        """(y − μ)·√w/√V."""
        spread = np.sqrt(self.family.variance(self.fitted))
        return (self.y - self.fitted) * np.sqrt(self.weights) / spread

    @property
    def weighted_residuals(self) -> Floats:
        return rows_of(self.deviance_residuals, self.active)

    @cached_property
    def dispersion(self) -> float:
        if not self.family.has_dispersion:
            return 1.0
        squares = self.working_weights * np.square(self.residuals)
        return self.per_df(vector_sum(rows_of(squares, self.active)))

    @cached_property
    def is_exact(self) -> bool:
        if not self.family.has_dispersion:
            return False
        with np.errstate(all="ignore"):
            eta = np.where(self.active, self.family.link.eta(self.y), 0)
        is_close = abs(self.y - self.fitted)[self.active].max() <= 1e-4 * abs(self.y).max()
        if not (is_close and np.isfinite(eta).all()):
            return False
        return fit_linear(self.x, eta, self.weights, self.offset).is_exact

    def doubts(self) -> Iterator[str]:
        """The reasons, for which R warns too, not to trust the fit."""
        if not self.converged:
            yield f"the fit did not converge in {MOST_STEPS} steps"
        if self.at_boundary:
            yield "the fit stopped at the edge of the means' range"
        if self.family.name in ("binomial", "poisson"):
            if min(self.fitted.min(), self.family.bounds[1] - self.fitted.max()) < 10 * EPSILON:
                yield "some fitted means are at their bound, so a coefficient may be infinite"
            counts = self.y * self.weights if self.family.name == "binomial" else self.y
            if abs(counts - np.round(counts)).max() > 1e-3:
                yield "the response is not made of whole counts"

    def with_weights(self, weights: Floats) -> Fit:
        return fit_generalised(self.x, self.y, self.family, weights, self.offset)


@np.errstate(all="ignore")
def fit_generalised(
    x: Floats,
    y: Floats,
    family: Family,
    weights: Floats | None = None,
    offset: Floats | None = None,
    trials: Floats | None = None,
) -> GeneralisedFit:
    """Maximise the likelihood, for finite values.

    A binomial ``y`` is a proportion, of ``trials`` if they are given and otherwise of ``weights``.
    """
    w = np.ones(len(y)) if weights is None else weights
    start = family.start(y, w if trials is None else trials)
    w = w if trials is None else w * trials
    active = w > 0
    if not active.any():
        raise OddpointError("No row has both trials and a weight above 0; check the response.")
    x_active = rows_of(x, active)

    def means_at(eta: Floats) -> Means:
        mu, slope = family.link.mean_and_slope(eta)
        deviances = family.deviance(y, mu, w)
        is_valid = family.bounds[0] < mu.min() and mu.max() < family.bounds[1]
        is_valid = is_valid and np.isfinite(eta).all() and np.isfinite(deviances).all()
        return Means(eta, mu, slope, deviances, vector_sum(deviances) if is_valid else math.nan)

    means = means_at(family.link.eta(start))
    b, steps, converged, at_boundary = None, 0, False, False
    while steps < MOST_STEPS and not converged:
        # Regress z = η + (y − μ)/slope on X with the weights w·slope²/V.
        z = (means.eta if offset is None else means.eta - offset) + (y - means.mu) / means.slope
        root = np.sqrt(w * np.square(means.slope) / family.variance(means.mu))
        target = rows_of(z * root, active)
        if math.isnan(means.deviance) or not np.isfinite(target).all():
            raise _out_of_range(family)
        factors = qr(x_active, _TOLERANCE, rows_of(root, active))
        previous_b, previous = b, means.deviance
        b = factors.coefficients(factors.qty(target))
        for halvings in range(MOST_STEPS + 1):
            means = means_at(linear_predictor(x, b, offset))
            if math.isfinite(means.deviance):
                break
            if previous_b is None or halvings == MOST_STEPS:
                raise _out_of_range(family)
            b, at_boundary = (b + previous_b) / 2, True
        steps += 1
        converged = abs(means.deviance - previous) / (0.1 + abs(means.deviance)) < _CONVERGED

    assert b is not None
    shared = x, y, w, offset, active, factors, b, means.mu, (y - means.mu) / means.slope
    return GeneralisedFit(*shared, family, means, root * root, steps, converged, at_boundary)


def _out_of_range(family: Family) -> OddpointError:
    return OddpointError(
        f"The {family.name} model with the {family.link.name} link has no valid fit, because its "
        "means leave their range; try another link, and check the response."
    )

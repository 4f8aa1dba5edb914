"""Generalised linear models by reweighted least squares, as R's ``glm`` fits them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.models.families import Family
from oddpoint.numerics.models.linear import Fit, fit_linear, linear_predictor, rows_of
from oddpoint.numerics.models.qr import QR, qr
from oddpoint.numerics.models.reflections import prepare_for
from oddpoint.numerics.models.segments import Segments
from oddpoint.numerics.special.libm import EPSILON

#: The defaults of R's ``glm.control``, and the tolerance for aliasing that R derives from them.
MOST_STEPS = 25
_CONVERGED = 1e-8
_TOLERANCE = _CONVERGED / 1000


@dataclass(frozen=True, eq=False)
class GeneralisedFit(Fit):
    """A fit by :func:`fit_generalised`, whose ``residuals`` are the working ones, (y − μ)·dη/dμ.

    As in R, ``qr`` and ``working_weights`` are the last step's, one update behind the means.
    ``at_boundary`` says that a step had to be shortened to keep the means in range. A group in
    which that failed has NaN for its ``deviance``, and its other values mean nothing.
    """

    weights: Floats
    family: Family
    eta: Floats
    deviances: Floats
    working_weights: Floats
    deviance: Any
    steps: Any
    converged: Any
    at_boundary: Any

    @cached_property
    def deviance_residuals(self) -> Floats:
        """The signed root of each row's deviance."""
        size: Floats = np.sqrt(np.maximum(self.deviances, 0)) * self.groups.spread(
            self.df_residual > 0
        )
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
    def dispersion(self) -> Any:
        if not self.family.has_dispersion:
            return np.ones(self.groups.shape)[()]
        squares = self.working_weights * np.square(self.residuals)
        return self.per_df(self.qr.groups.sums(rows_of(squares, self.active)))

    @cached_property
    @np.errstate(all="ignore")
    def is_exact(self) -> Any:
        groups = self.groups
        gap = groups.most(np.where(self.active, abs(self.y - self.fitted), 0))
        is_close = self.family.has_dispersion & (gap <= 1e-4 * groups.most(abs(self.y)))
        if not is_close.any():
            return is_close
        eta = np.where(self.active, self.family.link.eta(self.y), 0)
        is_close &= groups.every(np.isfinite(eta))
        eta[~np.isfinite(eta)] = 0
        return is_close & fit_linear(self.x, eta, self.weights, self.offset, groups).is_exact

    @cached_property
    @np.errstate(all="ignore")
    def doubts(self) -> dict[str, Any]:
        """The reasons, for which R warns too, not to trust a fit, and whether each holds."""
        found = {
            f"the fit did not converge in {MOST_STEPS} steps": ~self.converged,
            "the fit stopped at the edge of the means' range": self.at_boundary,
        }
        if self.family.name not in ("binomial", "poisson"):
            return found
        room = np.minimum(self.fitted, self.family.bounds[1] - self.fitted)
        counts = self.y * self.weights if self.family.name == "binomial" else self.y
        return found | {
            "some fitted means are at their bound, so a coefficient may be infinite": (
                ~self.groups.every(room >= 10 * EPSILON)
            ),
            "the response is not made of whole counts": (
                self.groups.most(abs(counts - np.round(counts))) > 1e-3
            ),
        }

    def with_weights(self, weights: Floats) -> Fit:
        return fit_generalised(self.x, self.y, self.family, weights, self.offset)


class _Means(NamedTuple):
    """What one set of coefficients implies. ``deviance`` is NaN if a mean is out of range."""

    eta: Floats
    mu: Floats
    slope: Floats
    deviances: Floats
    deviance: Any


@dataclass(frozen=True, eq=False)
class _Data:
    """The rows of some groups."""

    family: Family
    groups: Segments
    x: Floats
    y: Floats
    w: Floats
    offset: Floats | None

    def only(self, chosen: Bools) -> _Data:
        rows, groups = self.groups.spread(chosen), Segments(self.groups.sizes[chosen])
        x, offset = self.x.T[:, rows].T, None if self.offset is None else self.offset[rows]
        return _Data(self.family, groups, x, self.y[rows], self.w[rows], offset)

    def means_at(self, eta: Floats) -> _Means:
        mu, slope = self.family.link.mean_and_slope(eta)
        deviances, (low, high) = self.family.deviance(self.y, mu, self.w), self.family.bounds
        is_valid = (low < mu) & (mu < high) & np.isfinite(eta) & np.isfinite(deviances)
        total = self.groups.sums(np.where(is_valid, deviances, 0))
        return _Means(
            eta, mu, slope, deviances, np.where(self.groups.every(is_valid), total, np.nan)
        )

    def factors(self, root: Floats) -> QR:
        active = self.w > 0
        own = self.groups.among(active)
        return qr(rows_of(self.x, active), _TOLERANCE, rows_of(root, active), own)

    def step(self, means: _Means, before: Any) -> tuple[QR, Floats, _Means, Any, Any]:
        """Regress z = η + (y − μ)/slope on X with the weights w·slope²/V.

        It gives the factors, the weights' roots, the new means, the coefficients, and whether they
        had to go back towards those ``before`` to keep the means in range.
        """
        z = means.eta if self.offset is None else means.eta - self.offset
        root = np.sqrt(self.w * np.square(means.slope) / self.family.variance(means.mu))
        target = rows_of((z + (self.y - means.mu) / means.slope) * root, self.w > 0)
        factors = self.factors(root)
        is_sound = factors.groups.every(np.isfinite(target)) & ~np.isnan(means.deviance)
        b = factors.coefficients(factors.qty(factors.groups.padded(target)))
        b, halved = np.where(is_sound, b, np.nan), np.zeros(self.groups.shape, bool)
        for _ in range(MOST_STEPS + 1):
            means = self.means_at(linear_predictor(self.x, map(self.groups.spread, b), self.offset))
            is_far = ~np.isfinite(means.deviance) & ~np.isnan(b + before).any(axis=0)
            if not is_far.any():
                break
            b, halved = np.where(is_far, (b + before) / 2, b), halved | is_far
        return factors, root, means, b, halved


@np.errstate(all="ignore")
def fit_generalised(
    x: Floats,
    y: Floats,
    family: Family,
    weights: Floats | None = None,
    offset: Floats | None = None,
    trials: Floats | None = None,
    groups: Segments | None = None,
) -> GeneralisedFit:
    """Maximise the likelihood, for finite values.

    A binomial ``y`` is a proportion, of ``trials`` if they are given and otherwise of ``weights``.
    """
    groups, w = groups or Segments(len(y)), np.ones(len(y)) if weights is None else weights
    start = family.start(y, w if trials is None else trials)
    w = w if trials is None else w * trials
    if not np.all(groups.counts(w > 0)):
        raise OddpointError("No row has both trials and a weight above 0; check the response.")
    prepare_for(x, 6)
    data = _Data(family, groups, x, y, w, offset)
    means = data.means_at(np.array(family.link.eta(start)))
    b, steps = np.full((x.shape[1], *groups.shape), np.nan), np.zeros(groups.shape, np.int64)
    is_open, at_boundary = np.ones(groups.shape, bool), np.zeros(groups.shape, bool)
    while is_open.any() and steps.max() < MOST_STEPS:
        previous, is_whole = means.deviance.copy(), is_open.all()
        if is_whole:
            factors, root, means, b, halved = data.step(means, b)
            at_boundary |= halved
        else:
            # Only the groups that are still open take the step.
            picks = [*[groups.spread(is_open)] * 4, is_open]
            part = _Means(*(whole[pick] for whole, pick in zip(means, picks, strict=True)))
            found = data.only(is_open).step(part, b[:, is_open])
            _, root[picks[0]], part, b[:, is_open], halved = found
            for whole, pick, new in zip(means, picks, part, strict=True):
                whole[pick] = new
            at_boundary[is_open] |= halved
        steps += is_open
        is_open &= abs(means.deviance - previous) / (0.1 + abs(means.deviance)) >= _CONVERGED

    is_valid = np.isfinite(means.deviance)
    if not (groups.shape or is_valid):
        raise out_of_range(family)
    factors, working = factors if is_whole else data.factors(root), (y - means.mu) / means.slope
    return GeneralisedFit(
        *(groups, x, y, w, offset, w > 0, factors, b, means.mu, working, family),
        *(means.eta, means.deviances, root * root, np.where(is_valid, means.deviance, np.nan)[()]),
        *(steps[()], is_valid & ~is_open, at_boundary[()]),
    )


def out_of_range(family: Family) -> OddpointError:
    """The error of a fit whose means cannot be kept in range."""
    return OddpointError(
        f"The {family.name} model with the {family.link.name} link has no valid fit, because its "
        "means leave their range; try another link, and check the response."
    )

"""The distributions and links of generalised linear models (McCullagh and Nelder 1989)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.special.libm import EPSILON
from oddpoint.numerics.special.libm_arrays import exp, log

#: Beyond this many logits R holds a probability just inside 0 and 1.
_FARTHEST_LOGIT = 30


@dataclass(frozen=True)
class Link:
    """``eta`` gives η from μ, and ``mean_and_slope`` gives μ and dμ/dη from η."""

    name: str
    eta: Callable[[Floats], Floats]
    mean_and_slope: Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Family:
    """A distribution with its link.

    ``start(y, w)`` is the first μ, ``variance(μ)`` is V, and ``deviance(y, μ, w)`` each row's share
    of the deviance. μ lies strictly between the ``bounds``. ``links`` starts with the default.
    """

    name: str
    link: Link
    links: tuple[str, ...]
    bounds: tuple[float, float]
    start: Callable[[Floats, Floats], Floats]
    variance: Callable[[Floats], Floats]
    deviance: Callable[[Floats, Floats, Floats], Floats]
    has_dispersion: bool

    def __reduce__(self) -> tuple[Any, ...]:
        return family_named, (self.name, self.link.name)


def family_named(name: str, link: str) -> Family:
    """One of ``FAMILIES``, with one of ``LINKS``."""
    return replace(FAMILIES[name], link=LINKS[link])


def _logistic(eta: Floats) -> tuple[Floats, Floats]:
    odds, is_far = exp(eta), abs(eta) > _FARTHEST_LOGIT
    odds[is_far] = np.where(eta[is_far] < 0, EPSILON, 1 / EPSILON)
    total = 1 + odds
    slope = odds / (total * total)
    slope[is_far] = EPSILON
    return odds / total, slope


def _exponential(eta: Floats) -> tuple[Floats, Floats]:
    mu = np.maximum(exp(eta), EPSILON)
    return mu, mu


def _times_log_ratio(y: Floats, mu: Floats) -> Floats:
    """y·log(y/μ), which is 0 at y = 0."""
    values, some = np.zeros(len(y)), np.flatnonzero(y != 0)
    values[some] = y[some] * log(y[some] / mu[some])
    return values


LINKS = {
    link.name: link
    for link in (
        Link("identity", lambda mu: mu, lambda eta: (eta, np.ones_like(eta))),
        Link("log", log, _exponential),
        Link("logit", lambda mu: log(mu / (1 - mu)), _logistic),
        Link("inverse", lambda mu: 1 / mu, lambda eta: (1 / eta, -1 / (eta * eta))),
        Link("sqrt", np.sqrt, lambda eta: (np.where(eta > 0, eta * eta, np.nan), 2 * eta)),
    )
}

_GAUSSIAN = Family(
    "gaussian",
    LINKS["identity"],
    links=("identity", "log", "inverse"),
    bounds=(-np.inf, np.inf),
    start=lambda y, w: y,
    variance=np.ones_like,
    deviance=lambda y, mu, w: w * np.square(y - mu),
    has_dispersion=True,
)
_BINOMIAL = Family(
    "binomial",
    LINKS["logit"],
    links=("logit", "log"),
    bounds=(0, 1),
    start=lambda y, w: (w * y + 0.5) / (w + 1),
    variance=lambda mu: mu * (1 - mu),
    deviance=lambda y, mu, w: 2 * w * (_times_log_ratio(y, mu) + _times_log_ratio(1 - y, 1 - mu)),
    has_dispersion=False,
)
_POISSON = Family(
    "poisson",
    LINKS["log"],
    links=("log", "identity", "sqrt"),
    bounds=(0, np.inf),
    start=lambda y, w: y + 0.1,
    variance=lambda mu: mu,
    deviance=lambda y, mu, w: 2 * (w * (_times_log_ratio(y, mu) - (y - mu))),
    has_dispersion=False,
)
_GAMMA = Family(
    "Gamma",
    LINKS["inverse"],
    links=("inverse", "log", "identity"),
    bounds=(0, np.inf),
    start=lambda y, w: y,
    variance=np.square,
    deviance=lambda y, mu, w: -2 * w * (log(y / mu) - (y - mu) / mu),
    has_dispersion=True,
)
_QUASI = (replace(f, name=f"quasi{f.name}", has_dispersion=True) for f in (_BINOMIAL, _POISSON))
FAMILIES = {family.name: family for family in (_GAUSSIAN, _BINOMIAL, _POISSON, _GAMMA, *_QUASI)}

"""Searches for θ: lme4's, by NLopt's BOBYQA (Powell 2009), and another to check it by."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from oddpoint.errors import SingularError
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.models.mixed_criterion import Term

Objective: TypeAlias = Callable[[Floats], float]

#: lme4's tolerances, its limit on evaluations, and its distance from the boundary.
_RELATIVE, _ABSOLUTE, _MOST_EVALUATIONS, _EDGE = 1e-4, 1e-8, 100_000, 1e-5
#: A zero on the diagonal can be a stationary point, so a gradient search starts away from it.
_CLEAR_OF_EDGE = 0.01


def on_diagonal(terms: Sequence[Term]) -> Bools:
    """Which entries of θ lie on a triangle's diagonal, and so cannot be negative."""
    widths = (term.effects.shape[1] for term in terms)
    return np.array([i == j for k in widths for j in range(k) for i in range(j, k)])


def usual_start(y: Floats, terms: Sequence[Term]) -> Floats:
    """Identity triangles, or for intercepts on distinct factors the spread of the group means."""
    intercepts = all(term.effects.shape[1] == 1 and (term.effects == 1).all() for term in terms)
    if intercepts and len({term.groups.tobytes() for term in terms}) == len(terms):
        means = ((np.bincount(g, y) / np.bincount(g))[g] for _, g, _ in terms)
        between = np.array([np.var(mean, ddof=1) for mean in means])
        if (within := np.var(y, ddof=1) - between.sum()) > 0:
            return np.asarray(np.sqrt(between / within))
    return on_diagonal(terms).astype(np.float64)


def lme4_search(criterion: Objective, start: Floats, diagonal: Bools) -> Floats:
    """BOBYQA, once more if it stopped on a boundary that slopes inwards, and tiny entries to 0."""
    theta = _bobyqa(criterion, start, diagonal)

    def is_better(place: int, value: float) -> bool:
        moved = theta.copy()
        moved[place] = value
        return criterion(moved) < criterion(theta)

    if any(is_better(place, _EDGE) for place in np.flatnonzero(diagonal & (theta == 0)).tolist()):
        theta = _bobyqa(criterion, theta, diagonal)
    for place in np.flatnonzero(diagonal & (theta > 0) & (theta < _EDGE)).tolist():
        if is_better(place, 0):
            theta[place] = 0
    return theta


def gradient_search(criterion: Objective, start: Floats, diagonal: Bools) -> Floats:
    """BFGS with central differences. It needs no bounds, as a column's sign is immaterial."""
    from scipy.optimize import minimize

    def where_defined(theta: Floats) -> float:
        with contextlib.suppress(SingularError):
            return criterion(theta)
        return math.inf

    start = np.where(diagonal, np.maximum(start, _CLEAR_OF_EDGE), start)
    # Rounding error in the criterion keeps the gradient of a large model from reaching 0.
    options: Any = {"gtol": 1e-5, "xrtol": 1e-7}
    with np.errstate(all="ignore"):
        found = minimize(where_defined, start, method="BFGS", jac="3-point", options=options)
    return np.asarray(found.x)


def _bobyqa(criterion: Objective, start: Floats, diagonal: Bools) -> Floats:
    import nlopt

    lowest, best = math.inf, start.copy()

    def objective(theta: Floats, gradient: Floats) -> float:
        nonlocal lowest, best
        value = criterion(theta)
        if value < lowest:
            lowest, best = value, theta.copy()
        return value

    search = nlopt.opt(nlopt.LN_BOBYQA, len(start))
    search.set_min_objective(objective)
    search.set_lower_bounds(np.where(diagonal, 0, -np.inf))
    search.set_xtol_rel(_RELATIVE)
    search.set_xtol_abs(_ABSOLUTE)
    search.set_ftol_abs(_ABSOLUTE)
    search.set_maxeval(_MOST_EVALUATIONS)
    # NLopt raises when rounding error ends its progress, and then returns no point.
    with contextlib.suppress(nlopt.RoundoffLimited):
        search.optimize(start)
    return best

"""Describe an exact fit: the hyperplane, the rows on it, and their mean and covariance."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.mcd.estimates import estimate_subsets, normal_of
from oddpoint.numerics.mcd.planes import Plane, plane_through
from oddpoint.numerics.mcd.scaling import Scaling

#: R sums about zero, which loses half the digits of a column this many scales from it.
_FAR_FROM_ZERO = 1e4


@dataclass(frozen=True)
class Singularity:
    """A hyperplane, ``coeff · (x − center) = 0``, that makes the covariance singular.

    Attributes
    ----------
    kind : str
        R's name for the case. "on.hyperplane" and, for one column, "identicalObs" are exact fits:
        at least h rows lie on the plane. "classical" is the same with h = n. "reweighted.MCD"
        is no exact fit: fewer rows lie on the plane, but they include all that the reweighting
        kept. Only ``cov`` is singular then, and ``mah`` and ``mcd_wt`` repeat the raw ones.
    count : int
        The rows on the plane. In an exact fit, ``mcd_wt`` is 1 for these and 0 for the others.
    coeff : ndarray or Series, shape (p,)
        The unit normal in the data's own units. Its first non-zero entry is positive, and it is
        exactly 0 for columns that take no part.
    exact_code : int or None
        For "on.hyperplane": 1 if all rows were seen to lie on it before the search, 2 if the
        search met it, 3 if a column has h equal values.
    """

    kind: Literal["on.hyperplane", "identicalObs", "classical", "reweighted.MCD"]
    count: int
    coeff: Any
    exact_code: int | None = None


@dataclass(frozen=True)
class RawFit:
    """The best subset's estimates before any correction, or those of the rows ``on_plane``."""

    center: Floats
    cov: Floats
    crit: float = -math.inf
    best: Ints | None = None
    singularity: Singularity | None = None
    on_plane: Bools | None = None
    i_best: Ints | None = None
    n_csteps: Ints | None = None


def exact_fit(columns: Floats, scaling: Scaling, found: Plane | None) -> RawFit:
    """The fit on the plane that the search ``found``, or else on that of the first tied column.

    A plane that holds every row comes before either.
    """
    p, n = columns.shape
    everything = np.ones(n, dtype=bool)
    plane = plane_through(everything, scaling.columns)
    if plane and (not found or _looks_singular(columns)):
        code, restored = 1, 0
    elif found:
        code, restored = 2, p
        plane = plane or plane_through(found.holds, scaling.columns) or found
    else:
        code, restored = 3, min(scaling.ties)
        plane = Plane(np.eye(p)[restored], scaling.ties[restored])
    # R estimates from the columns that it had standardised so far and has scaled back.
    center, scale = scaling.center[:, None], scaling.scale[:, None]
    values = np.vstack([(scaling.columns * scale + center)[:restored], columns[restored:]])
    origin = np.where(np.abs(center) > _FAR_FROM_ZERO * scale, center, 0.0)
    estimate = estimate_subsets(values - origin, np.flatnonzero(plane.holds)[None])[0]
    return RawFit(
        estimate[0] + origin[:, 0],
        estimate[1:],
        singularity=singularity("on.hyperplane", plane, scaling, code),
        on_plane=plane.holds,
    )


def singularity(kind: Any, plane: Plane, scaling: Scaling, code: int | None = None) -> Singularity:
    """A plane among standardised rows, in the data's own units."""
    normal = plane.normal / scaling.scale
    normal /= math.copysign(math.hypot(*normal), normal[np.flatnonzero(normal)[0]])
    return Singularity(kind, int(plane.holds.sum()), normal + 0.0, code)


def _looks_singular(columns: Floats) -> bool:
    """R's test before it standardises. It depends on the units, so it only picks the code."""
    estimate = estimate_subsets(columns, np.arange(columns.shape[1], dtype=np.int64)[None])[0]
    return normal_of(estimate) is not None

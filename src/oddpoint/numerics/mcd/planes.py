"""Exact fits: hyperplanes that hold so many rows that the least determinant is zero.

Every test here is on standardised data, so that units never matter.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.mcd.estimates import normal_of
from oddpoint.numerics.mcd.starts import ON_PLANE

#: A subset with a pivot of 1e-12 is singular, though its rows lie some 1e-6 from their plane.
_THICKEST = 1e-5
#: A column with less than this share in the unit normal takes no part in the relation.
_NO_PART = 1e-9
#: The rounding error of a height above a plane, relative to the terms that make it up.
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Plane:
    """A hyperplane's unit normal, and which rows lie on it."""

    normal: Floats
    holds: Bools


def plane_of(estimate: Floats, columns: Floats, needed: int) -> Plane | None:
    """The hyperplane of a singular estimate, if it holds ``needed`` rows of ``columns``."""
    normal = normal_of(estimate)
    if normal is None:
        return None
    return _plane(estimate[0], normal / np.linalg.norm(normal), columns, needed)


def plane_through(rows: Bools, columns: Floats) -> Plane | None:
    """The hyperplane that holds all the chosen ``rows``, if there is one."""
    chosen = columns[:, rows]
    constant = np.flatnonzero(np.ptp(chosen, axis=1) == 0)
    if len(constant):
        j = constant[0]
        return Plane(np.eye(len(columns))[j], columns[j] == chosen[j, 0])
    # Far rows are scaled down, so that their rounding errors do not tilt the plane.
    weights = 1 / np.maximum(1, np.abs(chosen).max(axis=0))
    point = np.average(chosen, axis=1, weights=weights**2)
    triangle = np.asarray(np.linalg.qr(((chosen - point[:, None]) * weights).T, mode="r"))
    # Of several relations, take that of the first dependent column rather than a blend.
    dependent = np.flatnonzero(np.abs(triangle.diagonal()) < _NO_PART)
    used = dependent[0] + 1 if len(dependent) else len(columns)
    normal = np.zeros(len(columns))
    normal[:used] = np.linalg.svd(triangle[:used, :used])[2][-1]
    if _plane(point, normal, chosen, chosen.shape[1]) is None:
        return None
    plane = _plane(point, normal, columns, chosen.shape[1])
    assert plane is not None
    return Plane(np.where(np.abs(normal) < _NO_PART, 0.0, normal), plane.holds | rows)


def _plane(point: Floats, normal: Floats, columns: Floats, needed: int) -> Plane | None:
    terms, offsets = columns * normal[:, None], point * normal
    heights = np.abs(terms.sum(axis=0) - offsets.sum())
    # A far row gets the benefit of its rounding, but a plane through a far point proves nothing.
    heights += _ROUNDING * (np.abs(offsets).sum() - np.abs(terms).sum(axis=0))
    thickness = np.partition(heights, needed - 1)[needed - 1]
    if not thickness < _THICKEST:
        return None
    return Plane(normal, heights < max(ON_PLANE, 10 * thickness))

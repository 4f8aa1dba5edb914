"""Standardise columns as robustbase does before its search, and notice those with no spread."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats

#: Values this many roundings apart are one value, as 0.1 + 0.2 and 0.3 are.
_ROUNDINGS = 4
#: Near zero there is no magnitude to judge by: a scale is dust if it is this small, both as it
#: stands and beside the deviations of the other rows.
_DUST = 1e-12


@dataclass(frozen=True)
class Scaling:
    """Each column's centre and scale, and the standardised ``columns``.

    ``ties`` holds, for each column with h equal values, the rows that have that value. Such a
    column is scaled by its other rows.
    """

    center: Floats
    scale: Floats
    columns: Floats
    ties: dict[int, Bools]


def standardise(columns: Floats, h: int) -> Scaling:
    """Centre each column near its median, and divide by its h-th least absolute deviation."""
    p, n = columns.shape
    center, scale, standardised, ties = np.empty(p), np.empty(p), np.empty((p, n)), {}
    for j, (column, work) in enumerate(zip(columns, standardised, strict=True)):
        work[:] = column
        work.partition(n // 2)
        # For odd n this is not the median, and the rounding that it causes can decide a tie.
        center[j] = (work[: n // 2].max() + work[n // 2]) / 2
        middle = work[n // 2]
        np.abs(np.subtract(column, center[j], out=work), out=work).partition(h - 1)
        scale[j] = work[h - 1]
        if tolerance := tie_tolerance(work, h, middle):
            ties[j] = np.abs(column - center[j]) <= tolerance
            scale[j] = work[work > tolerance].min() if not ties[j].all() else max(abs(middle), 1)
        np.subtract(column, center[j], out=work)
        work /= scale[j]
    return Scaling(center, scale, standardised, ties)


def tie_tolerance(deviations: Floats, h: int, magnitude: float) -> float:
    """How far apart tied values lie if the h least ``deviations`` are rounding noise, else 0."""
    scale, rounding = deviations[h - 1], _ROUNDINGS * np.spacing(abs(magnitude))
    if scale <= rounding:
        return float(rounding)
    if scale < _DUST and h < len(deviations):
        return float(dust if scale < (dust := _DUST * np.median(deviations[h:])) else 0.0)
    return 0.0

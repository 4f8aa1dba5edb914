"""Principal components, from the singular value decomposition Y = UDVᵀ.

No decomposition has R's last bits, so the columns' moments are taken in doubles, which is quicker.
"""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats


def column_centers(x: Floats) -> Floats:
    """Each column's mean, plus its mean residual so that a constant column centres to 0."""
    means: Floats = x.mean(axis=0)
    residuals: Floats = (x - means).mean(axis=0)
    return means + residuals


def column_scales(y: Floats) -> Floats:
    """Each column's root mean square over n − 1: its standard deviation, if it is centred."""
    squares: Floats = (y * y).sum(axis=0)
    return np.sqrt(squares / max(len(y) - 1, 1))


def principal_components(y: Floats, most: int | None = None) -> tuple[Floats, Floats, Floats]:
    """Of centred data: all standard deviations, and up to ``most`` loadings V and scores YV.

    Y itself is decomposed, not its transpose, as LAPACK then nearly always picks R's signs.
    """
    _, singular_values, directions = np.linalg.svd(y, full_matrices=False)
    loadings = directions[:most].T
    return singular_values / math.sqrt(max(len(y) - 1, 1)), loadings, y @ loadings

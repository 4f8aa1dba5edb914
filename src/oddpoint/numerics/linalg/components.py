"""Principal components, from the singular value decomposition Y = UDVᵀ."""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats


def principal_components(y: Floats, most: int | None = None) -> tuple[Floats, Floats, Floats]:
    """Of centred data: all standard deviations, and up to ``most`` loadings V and scores YV.

    Y itself is decomposed, not its transpose, as LAPACK then nearly always picks R's signs.
    """
    _, singular_values, directions = np.linalg.svd(y, full_matrices=False)
    loadings = directions[:most].T
    return singular_values / math.sqrt(max(len(y) - 1, 1)), loadings, y @ loadings

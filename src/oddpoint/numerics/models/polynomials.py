"""Orthogonal polynomials: R's ``poly`` and ``contr.poly``."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.models.elementary import power
from oddpoint.numerics.models.qr import qr
from oddpoint.numerics.models.segments import Segments


def orthogonal_polynomials(
    x: Floats, mean: Any, degree: int, groups: Segments
) -> tuple[Floats, Any, Any, Any]:
    """The polynomials of degree 1 and up at ``x``, and by group their α, squared norms and rank.

    They are the powers of x − mean, each made orthogonal to the lower ones and of length 1.
    """
    centred = x - groups.spread(mean)
    factors = qr(power(centred[:, None], np.arange(degree + 1.0)), groups=groups)
    z = np.zeros(factors.columns.shape)
    for j in range(min(degree + 1, groups.longest)):
        z[j, ..., j] = factors.diagonal[j]
    z = groups.unpadded(factors.qy(z))
    norm2 = np.array([groups.sums(row * row) for row in z])
    alpha = np.array([groups.sums(centred * (row * row)) for row in z[:-1]]) / norm2[:-1] + mean
    return z[1:].T / groups.spread(np.sqrt(norm2[1:])).T, alpha, norm2, factors.rank


def polynomials_at(x: Floats, alpha: Sequence[float], norm2: Sequence[float]) -> Floats:
    """The same polynomials at new values: Zⱼ₊₁ = (x − αⱼ)·Zⱼ − (Nⱼ/Nⱼ₋₁)·Zⱼ₋₁."""
    z = [np.ones_like(x), x - alpha[0]]
    for j in range(1, len(alpha)):
        z.append((x - alpha[j]) * z[j] - norm2[j] / norm2[j - 1] * z[j - 1])
    return np.column_stack(z[1:]) / np.sqrt(norm2[1:])


def polynomial_contrasts(levels: int) -> Floats:
    """The contrasts of an ordered factor, levels by degrees."""
    scores = np.arange(1.0, levels + 1)
    return orthogonal_polynomials(scores, (levels + 1) / 2, levels - 1, Segments(levels))[0]

"""Orthogonal polynomials: R's ``poly`` and ``contr.poly``."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.models.elementary import power
from oddpoint.numerics.models.qr import qr
from oddpoint.numerics.moments.vectors import vector_sum


def orthogonal_polynomials(
    x: Floats, mean: float, degree: int
) -> tuple[Floats, Floats, Floats, int]:
    """The polynomials of degree 1 and up at ``x``, their α and squared norms, and their rank.

    They are the powers of x − mean, each made orthogonal to the lower ones and of length 1.
    """
    centred = x - mean
    factors = qr(power(centred[:, None], np.arange(degree + 1.0)))
    z = factors.qy(np.eye(degree + 1, len(x)) * factors.diagonal[:, None])
    norm2 = np.array([vector_sum(row * row) for row in z])
    alpha = np.array([vector_sum(centred * (row * row)) for row in z]) / norm2 + mean
    return (z[1:] / np.sqrt(norm2[1:, None])).T, alpha[:degree], norm2, factors.rank


def polynomials_at(x: Floats, alpha: Sequence[float], norm2: Sequence[float]) -> Floats:
    """The same polynomials at new values: Zⱼ₊₁ = (x − αⱼ)·Zⱼ − (Nⱼ/Nⱼ₋₁)·Zⱼ₋₁."""
    z = [np.ones_like(x), x - alpha[0]]
    for j in range(1, len(alpha)):
        z.append((x - alpha[j]) * z[j] - norm2[j] / norm2[j - 1] * z[j - 1])
    return np.column_stack(z[1:]) / np.sqrt(norm2[1:])


def polynomial_contrasts(levels: int) -> Floats:
    """The contrasts of an ordered factor, levels by degrees."""
    return orthogonal_polynomials(np.arange(1.0, levels + 1), (levels + 1) / 2, levels - 1)[0]

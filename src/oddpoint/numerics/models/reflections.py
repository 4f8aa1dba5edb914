"""The inner loops of the QR decomposition."""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import kernel


@kernel
def dot(u: Floats, z: Floats) -> float:
    """Σuᵢzᵢ, added from first to last."""
    return float(np.cumsum(u * z)[-1]) if len(u) else 0.0


@kernel
def reflect(u: Floats, block: Floats) -> None:
    """Turn the last ``len(u)`` entries z of each row of ``block`` into z + (−u·z/u₁)·u."""
    for j in range(len(block)):
        z = block[j, block.shape[1] - len(u) :]
        z += -dot(u, z) / u[0] * u


@kernel
def swap(a: Floats, b: Floats) -> None:
    """Exchange the values of two vectors."""
    held = a.copy()
    a[:] = b
    b[:] = held

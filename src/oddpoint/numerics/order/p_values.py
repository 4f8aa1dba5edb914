"""P-values adjusted for many tests, by the methods of R's ``p.adjust``."""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.moments.vectors import harmonic_number


def adjusted_p_values(p: Floats, method: str, n: float) -> Floats:
    """R's ``p.adjust`` of p-values from 0 to 1, out of ``n`` tests."""
    if method == "bonferroni":
        return np.minimum(n * p, 1.0)
    order = np.argsort(p)
    rank = np.arange(1.0, order.size + 1)
    if method == "holm":
        adjusted = np.maximum.accumulate((n + 1 - rank) * p[order])
    elif method == "hommel" and n != 2:
        adjusted = _hommel(np.append(p[order], np.ones(int(n) - p.size)))[: p.size]
    else:
        if method in ("hochberg", "hommel"):
            factors = n + 1 - rank
        else:
            factors = (harmonic_number(int(n)) * n if method == "BY" else n) / rank
        adjusted = np.minimum.accumulate((factors * p[order])[::-1])[::-1]
    result = np.empty(p.size)
    result[order] = np.minimum(adjusted, 1.0)
    return result


def _hommel(p: Floats) -> Floats:
    """For each sorted value, the largest Simes p-value of a set that holds it (Wright 1992)."""
    adjusted = p.copy()
    for size in range(2, p.size + 1):
        others = p.size - size + 1
        simes = (size * p[others:] / np.arange(2, size + 1)).min()
        with_largest = np.minimum(size * p[:others], simes)
        np.maximum(adjusted[:others], with_largest, out=adjusted[:others])
        np.maximum(adjusted[others:], with_largest[-1], out=adjusted[others:])
    return adjusted

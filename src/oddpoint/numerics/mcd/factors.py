"""The factors that make an MCD covariance consistent, and unbiased in small samples.

The small-sample factors follow Pison, Van Aelst and Willems (2002). The digits of their curves,
and the simulated factors for the smallest samples, are those of robustbase (Maechler and others).
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oddpoint.numerics.linalg.lu import solve_each
from oddpoint.numerics.special.chi_square import fill_chi_square_quantiles, fill_chi_square_tails
from oddpoint.numerics.special.libm import exp, log, pow

#: Rows beyond this quantile of the chi-square distribution get weight 0.
LEVEL = 0.975

_Constants = tuple[float, float]


class _Curves(NamedTuple):
    """The constants of φ at one alpha, where the factor is 1/φ.

    For p of 1 and 2 they are a and b of φ = 1 − exp(a)/nᵇ. For larger p they are A and B of
    1 − φ = A/pᴮ, at n = 2p² and at n = 3p².
    """

    p1: _Constants
    p2: _Constants
    at_2p2: _Constants
    at_3p2: _Constants


#: The curves at alpha = 0.5 and 0.875: for the raw estimate, then for the reweighted one.
_CURVES = (
    (
        _Curves(
            (0.262024211897096, 0.604756680630497),
            (0.673292623522027, 0.691365864961895),
            (1.42764571687802, 1.26263336932151),
            (1.06141115981725, 1.28907991440387),
        ),
        _Curves(
            (-0.351584646688712, 1.01646567502486),
            (0.446537815635445, 1.06690782995919),
            (0.455179464070565, 1.11192541278794),
            (0.294241208320834, 1.09649329149811),
        ),
    ),
    (
        _Curves(
            (1.11098143415027, 1.5182890270453),
            (3.11101712909049, 1.91401056721863),
            (1.02842572724793, 1.67659883081926),
            (0.26800273450853, 1.35968562893582),
        ),
        _Curves(
            (-0.66046776772861, 0.88939595831888),
            (0.79473550581058, 1.10081930350091),
            (0.544482443573914, 1.25994483222292),
            (0.343791072183285, 1.25159004257133),
        ),
    ),
)

#: Simulated factors for alpha = 0.5, by p, for n = 2p, 2p + 1, ...: raw, then reweighted.
#: They have six decimals, but some of R's doubles are not the nearest to those.
_SIMULATED = (
    {
        2: (3.1534200000000006, 1.7998889999999999, 2.258497),
        3: (2.12777, 2.718898, 1.993509, 2.220433, 1.8205850000000001),
        4: (2.950549, 2.145387, 2.382224, 1.9270769999999997, 2.032489, 1.8371),
        5: (2.229573, 2.494447, 2.016117, 2.190061, 1.877996, 1.978964, 1.767284),
        6: (2.580264, 2.109121, 2.240741, 1.944719, 2.043397, 1.821808, 1.8972499999999999),
        7: (2.165233, 2.320281, 2.007836, 2.086471, 1.884052, 1.950563, 1.76926),
        8: (2.340443, 2.048262, 2.161097, 1.926082, 1.9954219999999998),
        9: (2.093386, 2.185793, 1.9489890000000003),
    },
    {
        2: (2.216302, 1.418526, 1.635601),
        3: (1.7351099999999997, 2.06681, 1.5459049999999999, 1.6596550000000003, 1.456835),
        4: (2.388892, 1.847626, 1.9699799999999998, 1.6307230000000001, 1.701272, 1.521008),
        5: (1.968153, 2.168931, 1.784373, 1.894409, 1.667912, 1.693007, 1.545176),
        6: (2.275891, 1.866587, 2.014249, 1.750567, 1.829363, 1.650019, 1.689043),
        7: (1.9577100000000003, 2.074066, 1.8473849999999998, 1.905408, 1.71393, 1.768425, 1.63908),
        8: (2.164121, 1.871024, 1.979485, 1.7824170000000001, 1.84489),
        9: (1.9388220000000003, 2.050409, 1.834863),
    },
)


def subset_size(n: int, p: int, alpha: float) -> int:
    """h, as ``h.alpha.n(alpha, n, p)``."""
    half = (n + p + 1) // 2
    return math.floor(2 * half - n + 2 * (n - half) * alpha)


def cutoff(p: int) -> float:
    """The squared distance from which a row gets weight 0."""
    return chi_square_quantile(LEVEL, p)


@functools.lru_cache(maxsize=4096)
def chi_square_quantile(share: float, p: int) -> float:
    """``qchisq(share, p)``."""
    return _chi_square(fill_chi_square_quantiles, share, p)


@functools.lru_cache(maxsize=4096)
def consistency_factor(p: int, share: float) -> float:
    """Makes up for using only the central ``share`` of normal rows, as ``.MCDcons(p, share)``."""
    return 1 / (_chi_square(fill_chi_square_tails, chi_square_quantile(share, p), p + 2) / share)


def _chi_square(fill: Callable[..., None], value: float, df: float) -> float:
    out = np.empty(1)
    with np.errstate(all="ignore"):
        fill(np.array([value]), np.array([df], dtype=float), True, False, out)
    return out.item()


@functools.lru_cache(maxsize=4096)
def small_sample_factor(p: int, n: int, alpha: float, *, reweighted: bool) -> float:
    """``.MCDcnp2(p, n, alpha)`` or ``.MCDcnp2.rew``. It can be negative when n is near p."""
    simulated = _SIMULATED[reweighted].get(p, ())
    if alpha == 0.5 and 0 <= n - 2 * p < len(simulated):
        return simulated[n - 2 * p]
    at_half, at_seven_eighths = (_phi(curves, p, n) for curves in _CURVES[reweighted])
    if alpha <= 0.875:
        return 1 / (at_half + (at_seven_eighths - at_half) / 0.375 * (alpha - 0.5))
    return 1 / (at_seven_eighths + (1 - at_seven_eighths) / 0.125 * (alpha - 0.875))


def _phi(curves: _Curves, p: int, n: int) -> float:
    a, b = _exponents(curves, p)
    return 1 - exp(a) / pow(float(n), b)


@functools.lru_cache(maxsize=1024)
def _exponents(curves: _Curves, p: int) -> _Constants:
    if p <= 2:
        return curves.p1 if p == 1 else curves.p2
    logs = [[log(size / pow(float(p), power))] for size, power in (curves.at_2p2, curves.at_3p2)]
    sizes = [[1, -log(2.0 * p * p)], [1, -log(3.0 * p * p)]]
    a, b = solve_each(np.array([sizes]), np.array(logs))[0].ravel()
    return float(a), float(b)

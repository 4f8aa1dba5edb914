"""The functions of :mod:`oddpoint.numerics.special.libm` at each value of an array of any shape.

Until compiling pays, NumPy takes the ordinary values through the same branch-free steps, a block
at a time, and only the others are interpreted one by one.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import is_compiled, kernel, select
from oddpoint.numerics.jit.primitives import bits_of
from oddpoint.numerics.special import exp_log, libm

#: A block's temporaries stay in the processor's cache. Below the least, NumPy gains nothing.
_BLOCK, _LEAST_BLOCK = 8192, 50


def exp(x: ArrayLike) -> Floats:
    """eˣ."""
    return _apply(_fill_exp, lambda x: _exp_block(x, 0.0), x)


def log(x: ArrayLike) -> Floats:
    """ln x: −∞ at 0, and NaN below."""
    return _apply(_fill_log, _log_block, x)


def log10(x: ArrayLike) -> Floats:
    """log₁₀ x: −∞ at 0, and NaN below."""
    return _apply(_fill_log10, _log10_block, x)


def pow(x: ArrayLike, y: ArrayLike) -> Floats:
    """xʸ, for arguments that broadcast."""
    return _apply(_fill_pow, _pow_block, x, y)


def log1p(x: ArrayLike) -> Floats:
    """ln(1 + x)."""
    return _apply(_fill_log1p, _log1p_block, x)


def expm1(x: ArrayLike) -> Floats:
    """eˣ − 1."""
    return _apply(_fill_expm1, _expm1_block, x)


def _apply(fill: Callable[..., None], block: Callable[..., Floats], *given: ArrayLike) -> Floats:
    """``fill`` is the definition. ``block`` gives its values, or NaN for those that it leaves."""
    arrays = np.broadcast_arrays(*(np.asarray(x, np.float64) for x in given))
    inputs = [x.flatten() for x in arrays]
    out = np.full(arrays[0].size, np.nan)
    run = select(fill, out.size * 4e-7)
    if is_compiled(run) or out.size < _LEAST_BLOCK:
        run(*inputs, out)
        return out.reshape(arrays[0].shape)
    with np.errstate(all="ignore"):
        for start in range(0, out.size, _BLOCK):
            out[start : start + _BLOCK] = block(*(x[start : start + _BLOCK] for x in inputs))
    left = np.flatnonzero(np.isnan(out))
    others = np.empty(len(left))
    select(fill, 2e-6 * len(left))(*(x[left] for x in inputs), others)
    out[left] = others
    return out.reshape(arrays[0].shape)


def _normal_only(x: Floats, values: Floats) -> Floats:
    return np.where((x >= libm.SMALLEST_NORMAL) & (x < np.inf), values, np.nan)


def _exp_block(x: Floats, low: Floats | float) -> Floats:
    return np.where(abs(x) < exp_log.EXP_LIMIT, exp_log.exp_in_range(x, low), np.nan)


def _log_block(x: Floats) -> Floats:
    values = exp_log.log_by_table(bits_of(x))
    near = (x >= exp_log.NEAR_ONE[0]) & (x < exp_log.NEAR_ONE[1])
    values[near] = exp_log.log_near_one(x[near])
    return _normal_only(x, values)


def _log10_block(x: Floats) -> Floats:
    k, z = libm.nearer_binade(bits_of(x))
    return _normal_only(x, libm.decimal_logarithm(k, _log_block(z)))


def _pow_block(x: Floats, y: Floats) -> Floats:
    return _normal_only(x, _exp_block(*exp_log.log_of_power(bits_of(x), y)))


def _log1p_block(x: Floats) -> Floats:
    return _normal_only(1 + x, libm.log1p_in_range(x))


def _expm1_block(x: Floats) -> Floats:
    least, most = libm.EXPM1_RANGE
    return np.where((x >= least) & (x <= most), libm.expm1_in_range(x), np.nan)


@kernel
def _fill_exp(x: Floats, out: Floats) -> None:
    for i in range(out.size):
        out[i] = libm.exp(x[i])


@kernel
def _fill_log(x: Floats, out: Floats) -> None:
    for i in range(out.size):
        out[i] = libm.log(x[i])


@kernel
def _fill_log10(x: Floats, out: Floats) -> None:
    for i in range(out.size):
        out[i] = libm.log10(x[i])


@kernel
def _fill_pow(x: Floats, y: Floats, out: Floats) -> None:
    for i in range(out.size):
        out[i] = libm.pow(x[i], y[i])


@kernel
def _fill_log1p(x: Floats, out: Floats) -> None:
    for i in range(out.size):
        out[i] = libm.log1p(x[i])


@kernel
def _fill_expm1(x: Floats, out: Floats) -> None:
    for i in range(out.size):
        out[i] = libm.expm1(x[i])

"""R's default random number stream."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.random import draws, gamma, twister
from oddpoint.numerics.special import libm_arrays
from oddpoint.r._inputs import as_floats, as_vector, is_pandas, match_arg

_LARGEST_SEED = 2**31 - 1
_LARGEST_COUNT = 4.5e15


class Rng:
    """The stream of ``set.seed(seed)``: Mersenne-Twister, with normals by inversion.

    Each draw uses as many uniforms as R's does, so a script's draws can be repeated in order.
    ``copy.deepcopy`` saves a place in the stream. Give each thread an ``Rng`` of its own.

    Parameters
    ----------
    seed : int
        Within ±(2³¹ − 1). A fraction is truncated, as in R.
    sample_kind : {"Rejection", "Rounding"}
        "Rounding" repeats ``sample`` as it was before R 3.6.0.

    Attributes
    ----------
    state : ndarray of 625 integers
        The generator's words and its position among them. Draws change it in place.

    Examples
    --------
    >>> Rng(123).runif(1).item()
    0.28757752012461424
    """

    def __init__(self, seed: Any, sample_kind: str = "Rejection") -> None:
        self.seed = _seed(seed)
        self.sample_kind = match_arg(sample_kind, ("Rejection", "Rounding"), "sample_kind")
        self.state: Ints = twister.seeded_state(self.seed)

    def __repr__(self) -> str:
        return f"Rng({self.seed}, sample_kind={self.sample_kind!r})"

    def runif(self, n: Any, min: Any = 0.0, max: Any = 1.0) -> Floats:
        """Uniform draws, as ``runif(n, min, max)``.

        Parameters
        ----------
        n : int
            How many. A vector stands for its length.
        min, max : float or array_like
            Recycled to ``n`` values. Reversed or infinite limits give NaN, with a warning.

        Examples
        --------
        >>> Rng(123).runif(3, 5.5, 8.5).round(4)
        array([6.3627, 7.8649, 6.7269])
        """
        count = _length(n)
        low, high = _recycled(min, count, "min"), _recycled(max, count, "max")
        valid = np.isfinite(low) & np.isfinite(high) & (low <= high)
        with np.errstate(all="ignore"):
            return self._scaled(twister.uniforms, count, low, high - low, valid)

    def rnorm(self, n: Any, mean: Any = 0.0, sd: Any = 1.0) -> Floats:
        """Normal draws, as ``rnorm(n, mean, sd)``.

        Parameters
        ----------
        n : int
            How many. A vector stands for its length.
        mean, sd : float or array_like
            Recycled to ``n`` values. A negative or infinite ``sd`` gives NaN, with a warning.

        Examples
        --------
        >>> Rng(123).rnorm(3).round(4)
        array([-0.5605, -0.2302,  1.5587])
        """
        count = _length(n)
        centre, spread = _recycled(mean, count, "mean"), _recycled(sd, count, "sd")
        return self._scaled(draws.normals, count, centre, spread, _is_normal(centre, spread))

    def rlnorm(self, n: Any, meanlog: Any = 0.0, sdlog: Any = 1.0) -> Floats:
        """Lognormal draws, as ``rlnorm(n, meanlog, sdlog)``: e to the power of :meth:`rnorm`.

        Examples
        --------
        >>> Rng(123).rlnorm(2).round(4)
        array([0.5709, 0.7944])
        """
        count = _length(n)
        centre, spread = _recycled(meanlog, count, "meanlog"), _recycled(sdlog, count, "sdlog")
        valid = _is_normal(centre, spread)
        return libm_arrays.exp(self._scaled(draws.normals, count, centre, spread, valid))

    def rexp(self, n: Any, rate: Any = 1.0) -> Floats:
        """Exponential draws, as ``rexp(n, rate)``.

        Parameters
        ----------
        n : int
            How many. A vector stands for its length.
        rate : float or array_like
            Recycled to ``n`` values. One that is not positive gives NaN, with a warning.

        Examples
        --------
        >>> Rng(123).rexp(3).round(4)
        array([0.8435, 0.5766, 1.3291])
        """
        count = _length(n)
        with np.errstate(all="ignore"):
            scale = 1 / _recycled(rate, count, "rate")
            valid = np.isfinite(scale) & (scale >= 0)
            return self._scaled(gamma.exponentials, count, np.zeros(1), scale, valid)

    def rgamma(self, n: Any, shape: Any, rate: Any = None, *, scale: Any = None) -> Floats:
        """Gamma draws, as ``rgamma(n, shape, rate, scale)``.

        Parameters
        ----------
        n : int
            How many. A vector stands for its length.
        shape : float or array_like
            Recycled to ``n`` values. A negative parameter gives NaN, with a warning.
        rate, scale : float or array_like, optional
            Give at most one; each is the other's reciprocal, and 1 by default. The third argument
            is the rate, as in R, where NumPy's is the scale.

        Examples
        --------
        >>> Rng(123).rgamma(3, 2, rate=1).round(4)
        array([0.8921, 3.3118, 0.1444])
        """
        if rate is not None and scale is not None:
            raise OddpointError("`rate` and `scale` are both given; pass one of them.")
        count = _length(n)
        if scale is None:
            with np.errstate(all="ignore"):
                scale = 1 / as_floats(1.0 if rate is None else rate, "rate")
        return self._gamma(
            count, _recycled(shape, count, "shape"), _recycled(scale, count, "scale")
        )

    def rchisq(self, n: Any, df: Any) -> Floats:
        """Central chi-square draws, as ``rchisq(n, df)``.

        Parameters
        ----------
        n : int
            How many. A vector stands for its length.
        df : float or array_like
            Recycled to ``n`` values. A negative or infinite one gives NaN, with a warning.

        Examples
        --------
        >>> Rng(123).rchisq(2, 3).round(4)
        array([1.0361, 5.0887])
        """
        count = _length(n)
        degrees = _recycled(df, count, "df")
        return self._gamma(count, np.where(degrees < np.inf, degrees / 2, np.nan), np.full(1, 2.0))

    def rt(self, n: Any, df: Any) -> Floats:
        """Central Student's t draws, as ``rt(n, df)``.

        Parameters
        ----------
        n : int
            How many. A vector stands for its length.
        df : float or array_like
            Recycled to ``n`` values. One that is not positive gives NaN, with a warning.

        Examples
        --------
        >>> Rng(123).rt(2, 5).round(4)
        array([-0.6821, -1.3134])
        """
        count = _length(n)
        degrees = np.broadcast_to(_recycled(df, count, "df"), count)
        valid = degrees > 0
        _warn_unless(valid, 1)
        values = np.full(count, np.nan)
        values[valid] = gamma.students(self.state, degrees[valid])
        return values

    def sample(self, x: Any, size: Any = None, replace: bool = False, prob: Any = None) -> Any:
        """A sample or a permutation, as ``sample(x, size, replace, prob)``.

        Parameters
        ----------
        x : int or array_like
            The items. As in R, a single number k of 1 or more stands for 1, ..., k, so subtract 1
            to get positions. A fraction is truncated. A Series keeps its labels;
            a DataFrame's items are its columns.
        size : int, optional
            How many to draw; by default, as many as there are items.
        replace : bool
            Whether an item can be drawn again.
        prob : array_like, optional
            A weight for each item.

        Examples
        --------
        >>> Rng(123).sample(10)
        array([ 3, 10,  2,  8,  6,  9,  1,  7,  5,  4])
        >>> Rng(123, sample_kind="Rounding").sample(["a", "b", "c", "d"], 2).tolist()
        ['b', 'c']
        """
        items = x if is_pandas(x) else np.asanyarray(x).ravel(order="F")
        if items.shape == (1,) and items.dtype.kind in "iuf":
            n = as_floats(items).item()
            if 1 <= n < math.inf:
                return self._positions(int(n), size, replace, prob) + 1
        return items.take(self._positions(items.shape[-1], size, replace, prob), items.ndim - 1)

    def _positions(self, n: int, size: Any, replace: bool, prob: Any) -> Ints:
        if n > _LARGEST_COUNT:
            raise OddpointError(f"`x` is {n:g}; sample from at most {_LARGEST_COUNT:g} items.")
        if replace not in (True, False):
            raise OddpointError(f"`replace` is {replace!r}; use True or False.")
        count = _count(n if size is None else size, "size")
        if count > n and not (replace and n):
            raise OddpointError(
                f"`size` is {count}, but `x` has {n} items; "
                + ("draw fewer, or pass replace=True." if n else "give it some.")
            )
        rounding = self.sample_kind == "Rounding"
        if prob is None:
            return draws.sample(self.state, n, count, replace, rounding)
        weights = _weights(prob, n, 1 if replace else max(count, 1))
        return draws.weighted_sample(self.state, weights, count, replace, rounding)

    def _gamma(self, count: int, shape: Floats, scale: Floats) -> Floats:
        """A zero parameter gives 0 and an infinite one Inf, and neither uses a draw."""
        shape, scale = np.broadcast_to(shape, count), np.broadcast_to(scale, count)
        least, most = np.minimum(shape, scale), np.maximum(shape, scale)
        is_zero = ((shape == 0) | (scale == 0)) & ~np.isnan(least)
        _warn_unless(is_zero | (least > 0), 2)
        values = np.select([is_zero, least > 0], [0.0, np.inf], np.nan)
        random = (least > 0) & (most < np.inf)
        values[random] = gamma.gammas(self.state, shape[random], scale[random])
        return values

    def _scaled(
        self,
        standard: Callable[[Ints, int], Floats],
        count: int,
        location: Floats,
        scale: Floats,
        valid: Bools,
    ) -> Floats:
        """location + scale × a standard draw. A value that is settled already uses no draw."""
        random = valid & (scale > 0) & np.isfinite(location)
        if random.all():
            values = standard(self.state, count)
            with np.errstate(all="ignore"):
                values *= scale
                values += location
            return values
        _warn_unless(valid[:count], 2)
        random = np.broadcast_to(random, count)
        values = np.zeros(count)
        values[random] = standard(self.state, int(random.sum()))
        with np.errstate(all="ignore"):
            return np.where(valid, location + scale * values, np.nan)


def _is_normal(centre: Floats, spread: Floats) -> Bools:
    return ~np.isnan(centre) & np.isfinite(spread) & (spread >= 0)


def _warn_unless(valid: Bools, depth: int) -> None:
    """Warn the caller, who is ``depth`` methods away."""
    if not valid.all():
        message = "Some parameters are missing or out of range; their draws are NaN."
        warnings.warn(message, OddpointWarning, stacklevel=depth + 2)


def _seed(seed: Any) -> int:
    try:
        value = float(np.ravel(seed)[0])
    except (TypeError, ValueError, IndexError, OverflowError):
        value = math.nan
    if not abs(value) < _LARGEST_SEED + 1:
        raise OddpointError(f"`seed` is {seed!r}; use a whole number within ±{_LARGEST_SEED}.")
    return int(value)


def _count(value: Any, name: str) -> int:
    number = as_floats(value, name)
    if number.size != 1 or not 0 <= number.item() <= _LARGEST_COUNT:
        raise OddpointError(f"`{name}` is {value!r}; use a whole number from 0 up.")
    return int(number.item())


def _length(n: Any) -> int:
    return _count(n, "n") if np.size(n) == 1 else int(np.size(n))


def _recycled(parameter: Any, count: int, name: str) -> Floats:
    """One value, or else ``count`` of them."""
    values = as_vector(parameter, name)
    if values.size == 0:
        return np.full(1, np.nan)
    return (
        values if values.size in (1, count) else np.tile(values, -(-count // values.size))[:count]
    )


def _weights(prob: Any, n: int, needed: int) -> Floats:
    weights = as_vector(prob, "prob")
    if weights.size != n:
        raise OddpointError(f"`prob` has {weights.size} weights for {n} items; give one for each.")
    if (unusable := np.flatnonzero(~np.isfinite(weights) | (weights < 0))).size:
        raise OddpointError(
            f"`prob` is {weights[unusable[0]]} at position {unusable[0]}; "
            "use finite weights from 0 up."
        )
    if (positive := np.count_nonzero(weights)) < needed:
        raise OddpointError(
            f"`prob` has {positive} positive weights, but the sample needs {needed}; "
            "give more items a weight."
        )
    return weights

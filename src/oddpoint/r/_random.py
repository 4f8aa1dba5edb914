"""R's default random number stream."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.random import draws, twister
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
        valid = ~np.isnan(centre) & np.isfinite(spread) & (spread >= 0)
        with np.errstate(all="ignore"):
            return self._scaled(draws.normals, count, centre, spread, valid)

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
            values *= scale
            values += location
            return values
        if count and not valid.all():
            warnings.warn(
                "Some parameters are missing or out of range; their draws are NaN.",
                OddpointWarning,
                stacklevel=3,
            )
        random = np.broadcast_to(random, count)
        values = np.zeros(count)
        values[random] = standard(self.state, int(random.sum()))
        return np.where(valid, location + scale * values, np.nan)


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

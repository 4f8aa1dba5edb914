"""Transforms that make a skewed column symmetric before it is screened."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.special import libm_arrays
from oddpoint.tables.frames import find_columns
from oddpoint.wording import quoted


@dataclass(frozen=True)
class Transform:
    """``name`` is the R function. ``forward`` gives NaN for the values that it ``excludes``."""

    name: str
    excludes: str
    forward: Callable[[Floats], Floats]
    back: Callable[[Floats], Floats]


def _above(lowest: float, function: Callable[[Floats], Floats], x: Floats) -> Floats:
    return function(np.where(x > lowest, x, np.nan))


def _root(x: Floats) -> Floats:
    return np.sqrt(np.where(x >= 0, x, np.nan))


TRANSFORMS = {
    transform.name: transform
    for transform in (
        Transform("log", "zero or negative", partial(_above, 0, libm_arrays.log), libm_arrays.exp),
        Transform(
            "log10",
            "zero or negative",
            partial(_above, 0, libm_arrays.log10),
            partial(libm_arrays.pow, 10.0),
        ),
        Transform("log1p", "-1 or less", partial(_above, -1, libm_arrays.log1p), libm_arrays.expm1),
        Transform("sqrt", "negative", _root, lambda y: np.square(np.maximum(y, 0))),
    )
}


def choose_transforms(transform: Any, columns: Sequence[Hashable]) -> dict[Hashable, str]:
    """The name of each transformed column's transform, from one name for all or a mapping."""
    if transform is None:
        return {}
    if isinstance(transform, Mapping):
        names = find_columns(list(transform), columns, "`transform`")
        chosen = dict(zip(names, transform.values(), strict=True))
    else:
        chosen = dict.fromkeys(columns, transform)
    for name in chosen.values():
        if not isinstance(name, str) or name not in TRANSFORMS:
            raise OddpointError(f"`transform` is {name!r}; use one of {quoted(TRANSFORMS)}.")
    return chosen

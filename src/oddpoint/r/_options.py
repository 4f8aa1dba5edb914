"""Checks of the arguments that are one number or one switch."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats


def whole_number(value: Any, name: str, least: int, most: float = math.inf) -> int:
    """``value`` as an integer within the limits."""
    if not (isinstance(value, Real) and least <= float(value) <= most and float(value) % 1 == 0):
        upper = "up" if most == math.inf else f"to {most}"
        raise OddpointError(f"`{name}` is {value!r}; use a whole number from {least} {upper}.")
    return int(float(value))


def number_between(value: Any, name: str, low: float, high: float = math.inf) -> float:
    """``value`` as a float strictly between the limits."""
    if not (isinstance(value, Real) and low < float(value) < high):
        upper = "" if high == math.inf else f" and below {high}"
        raise OddpointError(f"`{name}` is {value!r}; use a finite number above {low}{upper}.")
    return float(value)


def switch(value: Any, name: str) -> bool:
    """``value`` as True or False. Text is refused, as "FALSE" would count as true."""
    if not (isinstance(value, Real | np.bool_) and value in (0, 1)):
        raise OddpointError(f"`{name}` is {value!r}; use True or False.")
    return bool(value)


def require_finite(values: Floats, columns: Any = None) -> None:
    """Refuse the matrix ``x`` if it is empty or has a missing or infinite value."""
    if not values.size:
        raise OddpointError(f"`x` has shape {values.shape}; pass at least one row and one column.")
    if not (is_finite := np.isfinite(values)).all():
        row, column = divmod(int(is_finite.argmin()), values.shape[1])
        raise OddpointError(
            f"`x` holds {values[row, column]} in row {row} (from 0) of "
            f"{column_name(column, columns)}; leave out the rows with missing or infinite values."
        )


def column_name(position: int, columns: Any) -> str:
    """How a message names a column."""
    if columns is None:
        return f"column {position} (from 0)"
    return f"column {list(columns)[position]!r}"

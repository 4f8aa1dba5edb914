"""The one comparer: how far an answer of ours is from R's, and where."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.bridge.case import Tier
from oddpoint.numerics.arrays import Floats

#: The bound of the "same decisions" tier, relative to each of R's values.
SAME_DECISIONS_BOUND = 1e-12
#: The bound of the "same optimum" tier: absolute for values up to 1, and relative above.
SAME_OPTIMUM_BOUND = 2e-3


@dataclass
class Comparison:
    """Counts over every value of an answer.

    ``decisions_differ`` counts flags, positions and labels, which must match in every tier.
    ``fault`` describes a difference in shape or kind, which no tier allows either.
    ``worst_scaled`` is the largest difference over max(1, |R's value|).
    """

    values: int = 0
    identical: int = 0
    decisions_differ: int = 0
    worst_relative: float = 0.0
    worst_scaled: float = 0.0
    worst_ulps: float = 0.0
    where: str = ""
    fault: str = ""

    def meets(self, tier: Tier) -> bool:
        """Whether the promise of ``tier`` holds."""
        if self.fault or self.decisions_differ:
            return False
        if tier is Tier.SAME_DECISIONS:
            return self.worst_relative <= SAME_DECISIONS_BOUND
        if tier is Tier.SAME_OPTIMUM:
            return self.worst_scaled <= SAME_OPTIMUM_BOUND
        return self.identical == self.values

    def __str__(self) -> str:
        if self.fault:
            return self.fault
        if self.identical == self.values:
            return f"all {self.values} values identical"
        return (
            f"{self.values - self.identical} of {self.values} values differ, by up to "
            f"{self.worst_ulps:.3g} ulp ({self.worst_relative:.3g} relative); {self.where}"
        )


def compare(ours: Any, theirs: Any) -> Comparison:
    """Compare a Python result with a decoded R value.

    Every field of an R list must be in ours. NA and NaN are one value, and so are 0 and -0, as
    they are to R's ``identical``.
    """
    comparison = Comparison()
    try:
        for path, our_part, their_part in _leaves(ours, theirs, "result"):
            _add(comparison, path, _cells(our_part), _cells(their_part), _is_decision(their_part))
    except _ShapeError as error:
        comparison.fault = str(error)
    return comparison


class _ShapeError(Exception):
    pass


def _leaves(ours: Any, theirs: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    if ours is None or theirs is None:
        if ours is not theirs:
            raise _ShapeError(f"{path} is {ours!r}, but R has {theirs!r}")
    elif isinstance(theirs, Mapping | pd.DataFrame):
        for name, part in theirs.items():
            yield from _leaves(_field(ours, str(name), path), part, f"{path}.{name}")
    elif isinstance(theirs, list):
        if len(ours) != len(theirs):
            raise _ShapeError(f"{path} has {len(ours)} items, but R has {len(theirs)}")
        for position, (our_part, part) in enumerate(zip(ours, theirs, strict=True)):
            yield from _leaves(our_part, part, f"{path}[{position}]")
    else:
        yield path, ours, theirs


def _field(ours: Any, name: str, path: str) -> Any:
    spellings = (name, name.replace(".", "_"))
    if dataclasses.is_dataclass(ours) and hasattr(ours, spellings[1]):
        return getattr(ours, spellings[1])
    for spelling in spellings:
        if isinstance(ours, Mapping | pd.DataFrame) and spelling in ours:
            return ours[spelling]
    raise _ShapeError(f"{path} lacks R's field {name!r}")


def _is_decision(theirs: Any) -> bool:
    return bool(theirs.dtype.kind != "f")


def _cells(value: Any) -> Any:
    """Floats with NaN for missing values, or else text with None for them."""
    cells = np.atleast_1d(np.asarray(value))
    if cells.dtype.kind in "biuf":
        return cells.astype(float)
    cells = np.where(pd.isna(cells), np.array(None), cells.astype(object))
    return cells if any(isinstance(cell, str) for cell in cells.flat) else cells.astype(float)


def _add(comparison: Comparison, path: str, ours: Any, theirs: Any, is_decision: bool) -> None:
    if ours.shape != theirs.shape:
        raise _ShapeError(f"{path} has shape {ours.shape}, but R has {theirs.shape}")
    same = (ours == theirs) | (pd.isna(ours) & pd.isna(theirs))
    comparison.values += same.size
    comparison.identical += int(same.sum())
    if same.all():
        return
    if is_decision or ours.dtype.kind == "O":
        comparison.decisions_differ += int((~same).sum())
        worst = int(np.argmin(same))
    else:
        relative = _error(ours, theirs, np.abs(theirs), same)
        with np.errstate(all="ignore"):
            ulps = _error(ours, theirs, np.spacing(np.abs(theirs)), same)
        comparison.worst_ulps = max(comparison.worst_ulps, float(ulps.max()))
        scaled = _error(ours, theirs, np.maximum(np.abs(theirs), 1), same)
        comparison.worst_scaled = max(comparison.worst_scaled, float(scaled.max()))
        if relative.max() <= comparison.worst_relative:
            return
        comparison.worst_relative = float(relative.max())
        worst = int(np.argmax(relative))
    position = [int(i) for i in np.unravel_index(worst, same.shape)]
    comparison.where = f"{path}{position} is {ours.item(worst)!r}, but R has {theirs.item(worst)!r}"


def _error(ours: Floats, theirs: Floats, unit: Floats, same: Any) -> Floats:
    with np.errstate(all="ignore"):
        error = np.abs(ours - theirs) / unit
    return np.where(same, 0.0, np.where(np.isnan(error), np.inf, error))

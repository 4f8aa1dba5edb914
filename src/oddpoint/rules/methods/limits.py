"""Fixed limits, from knowledge of what is measured."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.rules import register
from oddpoint.rules.by_column import ColumnRule, its_values
from oddpoint.rules.fences import distance_beyond
from oddpoint.rules.options import Number, for_column, option
from oddpoint.rules.results import Estimates, Origin, Verdicts
from oddpoint.rules.sample import Sample
from oddpoint.wording import as_given, quoted

_ANY = Number(closed=True)


@register("limits")
@dataclass(frozen=True)
class Limits(ColumnRule):
    """You know which values are possible or plausible."""

    score_name = "distance beyond the limit"
    complete_rows = takes_transforms = False
    scores_new_rows = judges_in_parts = states_cutoff = states_side = True
    shape = "fences"

    lower: float | None = option(
        None, "The lowest value to pass.", _ANY, by_column=True, decides=True
    )
    upper: float | None = option(
        None, "The highest value to pass.", _ANY, by_column=True, decides=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.columns_in_options() or [None]:
            self._bounds(name)

    def judge_group(self, part: Sample, estimates: Estimates, origin: Origin) -> Verdicts:
        x, (lower, upper) = part.columns[0], self._bounds(part.names[0])
        details = {"high": x > upper, "lower": lower, "upper": upper}
        return Verdicts(distance_beyond(x, lower, upper), 0.0, details=details)

    def criterion(self, p: int, origin: Origin) -> str:
        names = list(dict.fromkeys(self.columns_in_options()))
        parts = [f"{name} was {self._outside(name)}" for name in names]
        if len(names) < p:
            which = "another value" if names else its_values(p)
            parts.append(f"{which} was {self._outside(None)}")
        return ", or ".join(parts)

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("the operators < and >",)

    def _bounds(self, name: Hashable) -> tuple[float, float]:
        """A column's limits, of which one may be infinite."""
        lower, upper = for_column(self.lower, name), for_column(self.upper, name)
        lower = -np.inf if lower is None or self.side == "high" else lower
        upper = np.inf if upper is None or self.side == "low" else upper
        where = "" if name is None else f" for {quoted([name])}"
        if lower > upper:
            raise OddpointError(
                f"`lower` is {as_given(lower)} and `upper` {as_given(upper)}{where}; swap them."
            )
        if (lower, upper) == (-np.inf, np.inf):
            needed = {"both": "`lower`, `upper` or both", "low": "`lower`", "high": "`upper`"}
            raise OddpointError(
                f"Method 'limits' needs {needed[self.side]}{where}: the "
                "most extreme value to pass, for all columns or by column."
            )
        return lower, upper

    def _outside(self, name: Hashable) -> str:
        ends = zip(("below", "above"), self._bounds(name), strict=True)
        return " or ".join(f"{way} {as_given(end)}" for way, end in ends if np.isfinite(end))

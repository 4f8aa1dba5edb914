"""Distance from a running mean or median, in the column's units or as a share of that average."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.window_means import window_means
from oddpoint.numerics.order.windows import window_medians
from oddpoint.rules import register
from oddpoint.rules.by_column import its_values
from oddpoint.rules.options import REQUIRED, Number, option
from oddpoint.rules.results import Origin
from oddpoint.rules.series import Comparison, SeriesRule


@register("rolling")
@dataclass(frozen=True)
class Rolling(SeriesRule):
    """You know how far a reading may stray from the running average."""

    score_name = "distance from the running average"

    threshold: float = option(
        REQUIRED,
        "The greatest distance to pass: in the column's units, or a share if relative.",
        Number(0),
        by_column=True,
    )
    window: int = option(13, "The readings in a window.", Number(3, whole=True, closed=True))
    average: str = option("mean", "The running average.", "mean", "median")
    relative: bool = option(False, "Divide the distance by the running average.", True, False)

    @property
    def expected_name(self) -> str:
        return f"running {self.average}"

    @property
    def reach(self) -> tuple[int, int]:
        """As in zoo, an even window has one more reading after than before."""
        return (self.window - 1) // 2, self.window // 2

    def compare(self, x: Floats, sizes: Ints) -> Comparison:
        if self.average == "mean":
            average = window_means(x, self.window, sizes)
        else:
            average = window_medians(x, self.window)
        if not self.relative:
            return Comparison(average)
        return Comparison(average, np.where(average == 0, np.nan, np.abs(average)))

    def criterion(self, p: int, origin: Origin) -> str:
        return (
            f"{its_values(p)} differed from the {self.average} of the {self.window} readings "
            f"centred on it by more than {self._thresholds()}"
        ) + f" times that {self.average}" * self.relative

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        if self.average == "mean":
            return ("zoo::rollmean",)
        return ("zoo::rollmedian",) if self.window % 2 else ("zoo::rollapply",)

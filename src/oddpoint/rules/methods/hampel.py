"""Hampel's identifier: distance from a running median, in running MADs."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.order.windows import hampel_outliers, window_medians_and_mads
from oddpoint.rules import register
from oddpoint.rules.by_column import its_values
from oddpoint.rules.chance import Chance, clean_normals, independent_chance
from oddpoint.rules.options import Number, option
from oddpoint.rules.results import Origin, Run
from oddpoint.rules.series import Comparison, SeriesRule
from oddpoint.wording import counted

#: The simulated series has this many windows, or fewer if they would hold more than these values.
_WINDOWS, _VALUES = 100_000, 3_000_000


@register("hampel")
@dataclass(frozen=True)
class Hampel(SeriesRule):
    """A series drifts or cycles, and may have short spikes."""

    score_name = "MADs from the running median"

    threshold: float = option(3.0, "The highest score to pass.", Number(0))
    window: int = option(
        7, "The readings in a window, an odd number.", Number(3, whole=True, closed=True)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.window % 2 == 0:
            raise OddpointError(
                f"`window` is {self.window}; give an odd number, such as {self.window + 1}. "
                "For pracma's k it is 2k + 1."
            )

    @property
    def reach(self) -> tuple[int, int]:
        return self.window // 2, self.window // 2

    def compare(self, x: Floats, sizes: Ints) -> Comparison:
        return Comparison(*window_medians_and_mads(x, self.window // 2))

    def is_out(self, distance: Floats, unit: Floats | float, threshold: float) -> Bools:
        """pracma multiplies, which can round the other way."""
        return np.asarray(distance > threshold * unit)

    @property
    def clean_data(self) -> str:
        return "independent normal noise"

    def column_chance(self, run: Run, groups: Ints, rows: Ints) -> Chance:
        rate = _rate_in_noise(self.window, self.threshold) * self.share_of_sides
        return replace(independent_chance(np.full(len(rows), rate), rows), simulated=True)

    def urgency(self, run: Run, rows: Ints) -> Floats:
        """Where the MAD is 0, the column's resolution stands in, so flickers rank below spikes."""
        urgency = np.zeros(len(rows))
        for x, done in zip(run.sample.columns, run.assessment.by_column, strict=True):
            score = np.where(done.flagged[rows], done.score[rows], 0)
            if (is_flat := np.isinf(score)).any():
                resolution = np.diff(np.unique(x[np.isfinite(x)])).min()
                with np.errstate(over="ignore"):
                    distance = np.abs(x - done.details()["expected"])
                    score[is_flat] = distance[rows[is_flat]] / resolution
            urgency = np.maximum(urgency, score)
        return urgency

    def tally(self, run: Run) -> Ints:
        return run.sample.count(run.assessment.flagged & np.isinf(run.assessment.score))

    def notes(self, run: Run, tally: Ints) -> dict[int, str]:
        return super().notes(run, tally) | {
            g: f"For {counted(int(tally[g]), 'flagged reading')} the window's MAD is 0, as most "
            "of its values are equal, so any other value is flagged, as in R. Those flags say "
            "little: widen `window`, or use method 'rolling'."
            for g in np.flatnonzero(tally).tolist()
        }

    def criterion(self, p: int, origin: Origin) -> str:
        return (
            f"{its_values(p)} lay more than {self._thresholds()} MADs (median absolute deviations, "
            f"times 1.4826) from the median of the {self.window} readings centred on it"
        )

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("pearson1999",)

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("pracma::hampel",)


@functools.lru_cache(maxsize=16)
def _rate_in_noise(window: int, threshold: float) -> float:
    noise = clean_normals(min(_WINDOWS, _VALUES // window) + window)
    return float(hampel_outliers(noise, window // 2, threshold)[0].mean())

"""Steps from one reading to the next."""

from __future__ import annotations

from dataclasses import dataclass

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.rules import register
from oddpoint.rules.by_column import its_values
from oddpoint.rules.explanation import Row
from oddpoint.rules.results import Columns, Origin
from oddpoint.rules.series import Comparison, SeriesRule
from oddpoint.wording import number


@register("jump")
@dataclass(frozen=True)
class Jump(SeriesRule):
    """You know how much a series can change from one reading to the next."""

    score_name = "change from the reading before"

    @property
    def reach(self) -> tuple[int, int]:
        return 1, 0

    def compare(self, x: Floats, sizes: Ints) -> Comparison:
        return Comparison(x[:-1])

    def how_out(self, row: Row, cells: Columns, j: int) -> str:
        before = row.untransformed(cells["expected"])[j]
        change = f"{'up' if cells['high'][j] else 'down'} {number(abs(row.values[j] - before))}"
        return f"{change} from {number(before, 10)}"

    def criterion(self, p: int, origin: Origin) -> str:
        return f"{its_values(p)} differed from the one before by more than {self._thresholds()}"

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("diff",)

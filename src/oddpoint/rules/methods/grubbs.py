"""Grubbs's (1950) test for an outlier in a normal sample."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.deviates import means_and_sds
from oddpoint.numerics.special.grubbs import grubbs_critical, one_end_tail
from oddpoint.rules import register
from oddpoint.rules.by_column import its_values
from oddpoint.rules.chance import Chance
from oddpoint.rules.deviates import DeviateRule
from oddpoint.rules.results import Estimates, Fit, Origin, Run, Verdicts
from oddpoint.rules.sample import Sample


@register("grubbs")
@dataclass(frozen=True)
class Grubbs(DeviateRule):
    """You need a significance test for one outlier in a small normal sample."""

    estimated = ("center", "scale")
    robust_method = "rosner"
    shape = "fences"

    @property
    def fewest(self) -> int:
        return 3

    def fit_column(self, one: Sample) -> Fit:
        """``grubbs.test`` sorts the values first, which shows in the last bits."""
        samples, found = self.testable(one), np.full((2, one.groups), np.nan)
        found[:, list(samples)] = means_and_sds([np.sort(x) for x in samples.values()])
        counts = one.count(np.isfinite(one.columns[0]))
        return Fit(counts, dict(zip(self.estimated, found, strict=True)))

    def test(self, x: Floats, estimates: Estimates) -> Verdicts:
        n, mean, sd = len(x), estimates["center"], estimates["scale"]
        score = np.abs(x - mean) / sd
        critical, worst = grubbs_critical(n, self.alpha), score.argmax()
        p_value = min(1.0, 2 * one_end_tail(score[worst], n))
        test = {"row": [worst], "value": [x[worst]], "statistic": [score[worst]]}
        return Verdicts(
            score,
            critical,
            details={
                "high": x > mean,
                "lower": mean - critical * sd,
                "upper": mean + critical * sd,
            },
            tables={"test": test | {"critical": [critical], "p_value": [p_value]}},
        )

    def column_chance(self, run: Run, groups: Ints, rows: Ints) -> Chance:
        """Each of n clean values passes the critical one with chance alpha / n, and seldom two."""
        expected = self.alpha * self.share_of_sides * rows / run.fit.n[groups]
        return Chance(expected, 1 - expected)

    @property
    def estimator(self) -> str:
        return "the mean and standard deviation"

    def criterion(self, p: int, origin: Origin) -> str:
        return (
            f"{its_values(p)} lay more standard deviations from the mean than the critical "
            f"value of Grubbs's two-sided test at level {self.alpha:g}"
        )

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("grubbs1950",)

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("outliers::grubbs.test",)

"""Grubbs's (1950) test for an outlier in a normal sample."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.deviates import first_largest, means_and_sds
from oddpoint.numerics.moments.sums import row_codes
from oddpoint.numerics.special.grubbs import grubbs_critical, one_end_tail
from oddpoint.rules import register
from oddpoint.rules.by_column import its_values
from oddpoint.rules.chance import Chance
from oddpoint.rules.deviates import DeviateRule
from oddpoint.rules.results import Assessment, Fit, Origin, Run, Verdicts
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
        x, n = one.columns[0], super().fit_column(one).n
        if one.codes is None:
            x, codes = np.sort(x), row_codes(None, len(x))
        else:
            x, codes = x[order := np.argsort(x)], one.codes[order]
        found = np.where(n >= self.fewest, means_and_sds(x, codes, one.groups), np.nan)
        return Fit(n, dict(zip(self.estimated, found, strict=True)))

    def assess_column(self, one: Sample, fit: Fit, origin: Origin) -> Assessment:
        """A group's values share one cutoff."""
        done = super().assess_column(one, fit, origin)
        for test in done.tables.values():
            done.cutoff[test["group"].to_numpy()] = test["critical"].to_numpy()
        return replace(done, row_cutoff=None)

    def test(self, x: Floats, codes: Ints, fit: Fit) -> Verdicts:
        mean, sd = fit["center"], fit["scale"]
        sizes, size_of = np.unique(fit.n, return_inverse=True)
        critical = grubbs_critical(sizes.astype(np.float64), self.alpha)[size_of]
        score = np.abs(x - (center := mean[codes])) / sd[codes]
        worst = first_largest(score, codes, len(fit.n))
        tails = np.array(list(map(one_end_tail, score[worst].tolist(), fit.n.tolist())))
        test = {"row": worst, "value": x[worst], "statistic": score[worst]}
        return Verdicts(
            score,
            critical[codes],
            details={
                "high": x > center,
                "lower": (mean - critical * sd)[codes],
                "upper": (mean + critical * sd)[codes],
            },
            tables={"test": test | {"critical": critical, "p_value": np.minimum(1.0, 2 * tails)}},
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

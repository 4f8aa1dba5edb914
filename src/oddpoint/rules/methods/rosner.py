"""Rosner's (1983) generalised extreme studentised deviate test, for up to k outliers."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.deviates import rosner_steps
from oddpoint.numerics.special.grubbs import critical_deviates
from oddpoint.rules import register
from oddpoint.rules.base import View
from oddpoint.rules.by_column import its_values
from oddpoint.rules.chance import Chance, clean_normals
from oddpoint.rules.deviates import DeviateRule
from oddpoint.rules.explanation import Row
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Columns, Fit, Origin, Run, Verdicts
from oddpoint.wording import counted, number

_UNTESTED = Problem("it is far out, but the test ran out of steps before it", "raise `k`")
#: Chance flags hardly change once so many values are left at the last step, or with more steps.
_AMPLE_LEFT, _AMPLE_STEPS = 40, 20
_SAMPLES = 10_000


@register("rosner")
@dataclass(frozen=True)
class Rosner(DeviateRule):
    """You need a significance test for several outliers in a normal sample of 25 or more."""

    states_cutoff = True

    k: int = option(3, "The most outliers to test for.", Number(1, whole=True, closed=True))

    @property
    def fewest(self) -> int:
        return self.k + 2

    def test(self, x: Floats, codes: Ints, fit: Fit) -> Verdicts:
        """A value is scored at the step that took it out, or else at the last."""
        steps = rosner_steps(x, codes, len(fit.n), self.k, self.alpha)
        group, taken = np.nonzero(steps.position >= 0)
        rows = steps.position[group, taken]
        at = np.minimum((steps.position >= 0).sum(axis=1), self.k - 1)[codes]
        at[rows], flagged = taken, np.zeros(len(x), bool)
        flagged[rows] = taken < steps.outliers[group]
        cells = codes * self.k + at
        mean, sd, critical = (part.take(cells) for part in (steps.mean, steps.sd, steps.critical))
        score = np.abs(x - mean) / np.where(sd > 0, sd, np.inf)
        table = {"step": taken + 1, "row": rows, "value": x[rows], "mean": mean[rows]}
        table |= {"sd": sd[rows], "statistic": score[rows], "critical": critical[rows]}
        return Verdicts(
            score,
            critical,
            flagged,
            {_UNTESTED: ~flagged & (score > critical)},
            {"high": x > mean, "test_step": at + 1, "critical": critical},
            {"steps": table | {"outlier": flagged[rows]}},
        )

    def how_out(self, row: Row, cells: Columns, j: int) -> str:
        score, critical = cells["score"][j], cells["critical"][j]
        return (
            f"{number(score)} SD {'above' if cells['high'][j] else 'below'} the mean at step "
            f"{cells['test_step'][j]:.0f} (critical value {number(critical)}"
            f"{', but a later step is significant' * bool(score <= critical)})"
        )

    def steps(self, run: Run, group: int, column: int) -> pd.DataFrame:
        """The table of one test's steps."""
        table = run.assessment.by_column[column].tables.get("steps", pd.DataFrame({"group": []}))
        return table[table["group"] == group]

    def limits(self, run: Run, group: int, column: int) -> Sequence[float]:
        """Those of the last significant step, or else of the first."""
        if not len(steps := self.steps(run, group, column)):
            return ()
        step = steps.iloc[max(steps["outlier"].sum() - 1, 0)]
        signs = [-1] * (self.side != "high") + [1] * (self.side != "low")
        return [step["mean"] + sign * step["critical"] * step["sd"] for sign in signs]

    def views(self, p: int) -> list[View]:
        caption = "Each value up to the last step that is above its critical value is an outlier."
        alone, *others = super().views(p)
        return [alone, View("deviates", "Steps of the test", caption), *others]

    def notes(self, run: Run, tally: Ints) -> dict[int, str]:
        """The bounds for small samples are those at which ``rosnerTest`` warns."""
        n, k = run.fit.n, self.k
        is_small = (k > n // 2) | ((n < 15) & (k > 1)) | ((n < 25) & (k > 2) & (self.alpha > 0.01))
        most = np.max([run.sample.count(done.flagged) for done in run.assessment.by_column], axis=0)
        full = f"The test flagged as many values as `k` allows ({k}). There may be more: raise it."
        found = dict.fromkeys(np.flatnonzero(most == k).tolist(), full)
        for g in np.flatnonzero(is_small & (tally > 0)).tolist():
            found[g] = (
                f"With {counted(int(n[g]), 'value')} and `k` at {k}, the test flags clean data "
                "more often than `alpha` says. Lower `k`, or use method 'grubbs'."
            )
        return found | super().notes(run, tally)

    def column_chance(self, run: Run, groups: Ints, rows: Ints) -> Chance:
        k = min(self.k, _AMPLE_STEPS)
        left = np.minimum(run.fit.n[groups] - self.k, _AMPLE_LEFT)
        mean, some = np.array([_clean_flags(n + k, k, self.alpha) for n in left.tolist()]).T
        share = self.share_of_sides
        return Chance(mean * share, 1 - some * share, simulated=True)

    @property
    def estimator(self) -> str:
        return "the mean and standard deviation of the values left at each step"

    def criterion(self, p: int, origin: Origin) -> str:
        return (
            f"{its_values(p)} was an outlier by Rosner's generalised extreme studentised deviate "
            f"test, two-sided at level {self.alpha:g}, for up to {counted(self.k, 'outlier')}"
        )

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("rosner1983",)

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("EnvStats::rosnerTest",)


@functools.lru_cache(maxsize=256)
def _clean_flags(n: int, k: int, alpha: float) -> tuple[float, float]:
    """The mean number of outliers that normal samples of n have, and the share that have any."""
    x, outliers = np.sort(clean_normals(_SAMPLES, n)), np.zeros(_SAMPLES)
    for step, critical in enumerate(critical_deviates(n - np.arange(float(k)), alpha), start=1):
        mean = x.mean(axis=1)
        below, above = mean - x[:, 0], x[:, -1] - mean
        outliers[np.maximum(below, above) > critical * x.std(axis=1, ddof=1)] = step
        x = np.where((below > above)[:, None], x[:, 1:], x[:, :-1])
    return outliers.mean(), (outliers > 0).mean()

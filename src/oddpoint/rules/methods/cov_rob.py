"""Robust distances from ``MASS::cov.mcd``, the estimator behind performance and Routliers."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from oddpoint import r
from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.linalg.lu import invert_each
from oddpoint.progress import Report
from oddpoint.rules import cutoffs, register
from oddpoint.rules.chance import Chance, simulated_chance
from oddpoint.rules.ellipse import EllipseRule
from oddpoint.rules.methods.mahalanobis import fit_complete
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Problem, too_few
from oddpoint.rules.results import Assessment, Estimates, Fit, Origin, Run
from oddpoint.rules.sample import Sample
from oddpoint.rules.singular import covariance_problems
from oddpoint.wording import counted, number

_SIMULATED_STARTS, _SIMULATED_STEPS = 25, 4


@register("cov_rob")
@dataclass(frozen=True)
class CovRob(EllipseRule):
    """You repeat the MCD of performance, Routliers or MASS, which is not that of method mcd."""

    score_name = "squared robust distance"

    share: float = option(0.75, "The share of rows in the core.", Number(0.5, 0.99, closed=True))
    seed: int = option(1, "As in set.seed.", Number(-(2**31), 2**31, whole=True))

    def fit_group(self, part: Sample, progress: Report) -> Estimates | Problem:
        n, p = len(part), part.p
        if not p + 1 <= self.share * n <= n - 1:
            needed = max((p + 1) / self.share, 1 / (1 - self.share))
            return too_few(n, p, max(math.ceil(needed), n + 1))
        table = pd.DataFrame(part.x, columns=list(map(str, part.names)))
        try:
            fit = r.cov_rob(table, quantile_used=self.share * n, method="mcd", rng=r.Rng(self.seed))
        except OddpointError as error:
            # A constant or dependent column is to be named as such.
            text = str(error).rstrip(".")
            return fit_complete(part).problems.get(0, Problem(text[0].lower() + text[1:]))
        center, cov = np.array(fit.center)[None], np.array(fit.cov)[None]
        problems = covariance_problems(
            part.names, np.array([n]), center, cov, invert_each(cov), part.precision
        )
        return problems.get(0, {"center": center[0], "cov": cov[0]})

    def law(self, p: int, origin: Origin) -> cutoffs.Law:
        return cutoffs.ChiSquare(p)

    def chance(self, run: Run, groups: Ints, rows: Ints) -> Chance:
        cutoff, n = self.first_cutoff(run)[groups], run.fit.n[groups]
        return simulated_chance(_ShortSearch(self.share), run.sample.p, n, rows, run.origin, cutoff)

    @property
    def estimator(self) -> str:
        return (
            "the reweighted minimum covariance determinant estimate, as in the R package MASS "
            f"(on {number(100 * self.share, 10)}% of the rows, seed {self.seed})"
        )

    def criterion(self, p: int, origin: Origin) -> str:
        law = f"the chi-square distribution with {counted(p, 'degree')} of freedom"
        return self._criterion("squared robust distance", law)

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("rousseeuw1999", "venables2002", *self._adjustment_citations())

    def caveats(self, run: Run) -> list[str]:
        return ["The seed was set anew in each group."] * (run.sample.groups > 1)

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("MASS::cov.mcd", "mahalanobis", *self._cutoff_functions("chisq"))


@dataclass(frozen=True)
class _ShortSearch:
    """The same estimator from a few starts, for many clean samples of one size at once.

    It serves only to count flags by chance, for which thousands of starts would take minutes.
    """

    simulated_cells: ClassVar[int] = 40_000
    share: float

    def fit(self, sample: Sample, progress: Report) -> Fit:
        x, p = sample.x.reshape(sample.groups, -1, sample.p), sample.p
        n, random = x.shape[1], np.random.RandomState(1)
        h = min(max(int(self.share * n), p + 1), n - 1)
        lowest, best = np.full(len(x), np.inf), np.zeros(x.shape[:2])
        for _ in range(_SIMULATED_STARTS):
            squared = random.random_sample(x.shape[:2])
            for size in (p + 1, *[h] * _SIMULATED_STEPS):
                core = squared <= np.partition(squared, size - 1)[:, [size - 1]]
                center, cov = _moments(x, core)
                squared = _distances(x, center, cov)
            log_det = np.linalg.slogdet(cov)[1]
            best[log_det < lowest], lowest = squared[log_det < lowest], np.minimum(log_det, lowest)
        ratio = r.qchisq(0.975, p) / r.qchisq(self.share, p)
        is_kept = best < ratio * np.quantile(best, self.share, axis=1, keepdims=True)
        center, cov = _moments(x, is_kept)
        return Fit(np.full(len(x), n), {"center": center, "cov": cov})

    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment:
        x = sample.x.reshape(sample.groups, -1, sample.p)
        score = _distances(x, fit["center"], fit["cov"]).ravel()
        return Assessment(score, score < 0, score >= 0, np.full(len(x), np.inf), {})


def _moments(x: Floats, chosen: Bools) -> tuple[Floats, Floats]:
    weights = chosen.astype(float)
    count = weights.sum(axis=1)[:, None, None]
    center = weights[:, None] @ x / count
    gaps = (x - center) * weights[..., None]
    return center, gaps.transpose(0, 2, 1) @ gaps / (count - 1)


def _distances(x: Floats, center: Floats, cov: Floats) -> Floats:
    gaps = x - center
    return np.asarray(np.einsum("gij,gij->gi", gaps @ np.linalg.inv(cov), gaps))

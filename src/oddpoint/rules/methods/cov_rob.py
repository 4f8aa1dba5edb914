"""Robust distances from ``MASS::cov.mcd``, the estimator behind performance and Routliers."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from oddpoint import r
from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.mcd import resistant
from oddpoint.numerics.mcd.shortlist import products_fit
from oddpoint.numerics.mcd.simulation import resistant_distances
from oddpoint.progress import Report
from oddpoint.r._cov_rob import search_table
from oddpoint.rules import cutoffs, register
from oddpoint.rules.chance import Chance, simulated_chance
from oddpoint.rules.ellipse import EllipseRule
from oddpoint.rules.methods.mahalanobis import fit_complete
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Problem, too_few
from oddpoint.rules.results import Estimates, Fit, Origin, Run
from oddpoint.rules.sample import Sample
from oddpoint.rules.searched import fit_searched
from oddpoint.wording import counted, number


@register("cov_rob")
@dataclass(frozen=True)
class CovRob(EllipseRule):
    """You repeat the MCD of performance, Routliers or MASS, which is not that of method mcd."""

    score_name = "squared robust distance"
    simulated_cells = 40_000

    share: float = option(0.75, "The share of rows in the core.", Number(0.5, 0.99, closed=True))
    seed: int = option(1, "As in set.seed.", Number(-(2**31), 2**31, whole=True))

    def fit(self, sample: Sample, progress: Report) -> Fit:
        return fit_searched(self._search, _reweighted, sample, self.shapes(sample.p), progress)

    def _search(self, part: Sample, progress: Report) -> resistant.Searched | Problem:
        n, p = len(part), part.p
        if not p + 1 <= self.share * n <= n - 1:
            needed = max((p + 1) / self.share, 1 / (1 - self.share))
            return too_few(n, p, max(math.ceil(needed), n + 1))
        names, rng = list(map(str, part.names)), r.Rng(self.seed)
        try:
            return search_table(part.x, names, self.share * n, "mcd", "best", rng)[0]
        except OddpointError as error:
            return _refusal(part, error)

    def law(self, p: int, origin: Origin) -> cutoffs.Law:
        return cutoffs.ChiSquare(p)

    def chance(self, run: Run, groups: Ints, rows: Ints) -> Chance:
        cutoff, n = self.first_cutoff(run)[groups], run.fit.n[groups]
        return simulated_chance(CovRob(share=self.share), run.sample.p, n, rows, run.origin, cutoff)

    def batch_scores(self, fitted: Floats, judged: Floats) -> Floats | None:
        if not products_fit(*fitted.shape[1:]):
            return None
        with np.errstate(all="ignore"):
            return resistant_distances(fitted, judged, self.share)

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


def _reweighted(parts: list[Sample], found: list[resistant.Searched]) -> list[Estimates | Problem]:
    return [
        {"center": center, "cov": cov} if is_regular else _refusal(part, resistant.on_a_plane())
        for part, center, cov, is_regular in zip(parts, *resistant.reweighted(found), strict=True)
    ]


def _refusal(part: Sample, error: OddpointError) -> Problem:
    """A constant or dependent column is to be named as such."""
    text = str(error).rstrip(".")
    return fit_complete(part).problems.get(0, Problem(text[0].lower() + text[1:]))

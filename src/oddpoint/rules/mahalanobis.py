"""Classical Mahalanobis distances."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from oddpoint import r
from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.linalg.lu import invert_each
from oddpoint.numerics.moments.groups import Blocks, fit_groups
from oddpoint.progress import Report
from oddpoint.rules import cutoffs
from oddpoint.rules.base import Assessment, Fit, Origin
from oddpoint.rules.chance import Chance, independent_chance, own_distance_chance
from oddpoint.rules.ellipse import EllipseRule
from oddpoint.rules.sample import Sample
from oddpoint.rules.singular import correlation, covariance_problems
from oddpoint.wording import counted, number

_EXACT = {Origin.OWN: "beta", Origin.EARLIER: "f", Origin.KNOWN: "chisq"}


@dataclass(frozen=True)
class Mahalanobis(EllipseRule):
    """``mahalanobis(x, colMeans(x), cov(x), tol = 0)``, or the rule of ``psych::outlier``."""

    score_name: ClassVar[str] = "squared distance"

    missing: str = "complete"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_choice("cutoff", ["chisq", "exact", "beta", "f"])
        self._set_choice("missing", ["complete", "pairwise"])
        if self.missing == "pairwise" and self.cutoff != "chisq":
            raise OddpointError("No cutoff is exact with missing='pairwise'; use cutoff='chisq'.")

    @property
    def estimator(self) -> str:
        if self.missing == "pairwise":
            return "the column means and pairwise covariance, a missing deviation counting as 0"
        return "the mean and sample covariance"

    @property
    def r_functions(self) -> tuple[str, ...]:
        return ("colMeans", "cov", "mahalanobis", *self._adjustment_functions())

    def citations(self, origin: Origin) -> tuple[str, ...]:
        law = {"chisq": (), "beta": ("wilks1963",), "f": ("hotelling1931",)}[self.law_name(origin)]
        pairwise = ("psych",) if self.missing == "pairwise" else ()
        return ("mahalanobis1936", *pairwise, *law, *self._adjustment_citations())

    def criterion(self, p: int, origin: Origin) -> str:
        law = {
            "chisq": f"the chi-square distribution with {counted(p, 'degree')} of freedom",
            "beta": "its exact scaled Beta distribution",
            "f": "its exact scaled F distribution",
        }[self.law_name(origin)]
        return self._criterion("squared Mahalanobis distance", law)

    def law_name(self, origin: Origin) -> str:
        """``chisq``, ``beta`` or ``f``."""
        if self.cutoff not in ("chisq", "exact", _EXACT[origin]):
            raise OddpointError(
                f"cutoff={self.cutoff!r} does not hold for a reference that is {origin.value}; "
                "use cutoff='exact'."
            )
        return "chisq" if self.cutoff == "chisq" else _EXACT[origin]

    def law(self, p: int, origin: Origin) -> cutoffs.Law:
        name = self.law_name(origin)
        return {"chisq": cutoffs.ChiSquare(p), "beta": cutoffs.Beta(p), "f": cutoffs.F(p)}[name]  # type: ignore[return-value]

    def fit(self, sample: Sample, progress: Report) -> Fit:
        if self.missing == "pairwise":
            return _fit_pairwise(sample)
        return fit_blocks(sample.blocks, sample.groups, sample.names, sample.precision)

    def score(self, sample: Sample, fit: Fit, *, is_own: bool) -> Floats:
        if self.missing == "complete":
            return super().score(sample, fit, is_own=is_own)
        empty = np.isnan(sample.columns).all(axis=0)
        filled = tuple(
            np.where(np.isnan(column) & ~empty, sample.per_row(center), column)
            for column, center in zip(sample.columns, fit["center"].T, strict=True)
        )
        return super().score(replace(sample, columns=filled), fit, is_own=is_own)

    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment:
        done = super().assess(sample, fit, origin)
        if origin is not Origin.OWN:
            return done
        largest = (fit.n - 1.0) ** 2 / np.maximum(fit.n, 1)
        # With one row more than columns, every row lies at the largest distance.
        blind = fit.usable & ((done.cutoff >= largest) | (fit.n == sample.p + 1))
        if self.missing == "pairwise":
            blind &= sample.count(done.flagged) == 0
        if not blind.any():
            return done
        obstacles = {
            g: f"too few rows: with {fit.n[g]}, "
            + (
                "every squared distance is the same"
                if fit.n[g] == sample.p + 1
                else f"no squared distance can exceed {number(largest[g])}, so the cutoff "
                f"{number(done.cutoff[g])} cannot flag anything"
            )
            for g in np.flatnonzero(blind).tolist()
        }
        assessed = done.assessed & ~sample.per_row(blind, True)
        return replace(
            done,
            assessed=assessed,
            flagged=done.flagged & assessed,
            obstacles=done.obstacles | obstacles,
        )

    def chance(self, p: int, cutoff: Floats, n: Ints, rows: Ints, origin: Origin) -> Chance:
        if origin is Origin.OWN:
            return own_distance_chance(cutoff, n, p)
        if origin is Origin.KNOWN:
            return independent_chance(cutoffs.ChiSquare(p).p_value(cutoff, n), rows)
        # New rows share the reference's error, so only their mean count has a closed form.
        simulated = super().chance(p, cutoff, n, rows, origin)
        expected = cutoffs.F(p).p_value(cutoff, n) * rows
        return Chance(expected, np.maximum(simulated.none_by_group, 1 - expected), simulated=True)


def fit_blocks(
    blocks: Blocks, groups: int, names: Sequence[Hashable], precision: Floats | float
) -> Fit:
    """The classical fit from passes over the rows, which need not all be in memory."""
    moments = fit_groups(blocks, groups, len(names))
    return checked_fit(names, moments.n, moments.center, moments.cov, precision)


def checked_fit(
    names: Sequence[Hashable], n: Ints, center: Floats, cov: Floats, precision: Floats | float
) -> Fit:
    """Those moments as a fit, with the problem of each group that gives no distances."""
    problems = covariance_problems(names, n, center, cov, invert_each(cov), precision)
    return Fit(n, {"center": center, "cov": cov}, problems)


def _fit_pairwise(sample: Sample) -> Fit:
    groups, p = sample.groups, sample.p
    n = np.zeros(groups, dtype=np.int64)
    center, cov = np.full((groups, p), np.nan), np.full((groups, p, p), np.nan)
    impossible = {}
    for g in range(groups):
        x = sample.take(sample.members(g))
        x = x[~np.isinf(x).any(axis=1) & ~np.isnan(x).all(axis=1)]
        n[g] = len(x)
        if n[g] > p:
            center[g], cov[g] = r.col_means(x, na_rm=True), r.cov(x, use="pairwise.complete.obs")
            if np.isnan(cov[g]).any() or (
                np.diag(cov[g]).all() and np.linalg.eigvalsh(correlation(cov[g])[1])[0] < -1e-12
            ):
                impossible[g] = (
                    "too many values are missing for the pairwise covariances to fit together; "
                    "use missing='complete' or fewer columns"
                )
                cov[g] = np.nan
    fit = checked_fit(sample.names, n, center, cov, sample.precision)
    return replace(fit, problems=fit.problems | impossible)

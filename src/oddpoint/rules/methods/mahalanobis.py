"""Classical Mahalanobis distances."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from oddpoint import wording
from oddpoint.errors import NeedsAllRowsError, OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.linalg.lu import invert_each
from oddpoint.numerics.moments.covariances import pairwise_groups
from oddpoint.numerics.moments.groups import Moments, fit_groups
from oddpoint.progress import Report
from oddpoint.rules import cutoffs, register
from oddpoint.rules.chance import Chance, independent_chance, own_distance_chance, simulated_chance
from oddpoint.rules.ellipse import EllipseRule
from oddpoint.rules.explanation import Row
from oddpoint.rules.options import option
from oddpoint.rules.problems import Kind, Problem
from oddpoint.rules.results import Assessment, Fit, Origin, Run
from oddpoint.rules.sample import Sample
from oddpoint.rules.singular import correlation, covariance_problems, wild_cells
from oddpoint.wording import counted, number

_EXACT = {Origin.OWN: "beta", Origin.EARLIER: "f", Origin.KNOWN: "chisq"}


@register("mahalanobis")
@dataclass(frozen=True)
class Mahalanobis(EllipseRule):
    """Several roughly normal columns are correlated, and outliers are few."""

    score_name = "squared distance"
    unit = ("SD", "the mean")
    robust_method = "mcd"
    simulated_cells = 200_000
    always_identical = ("scores", "estimates")

    cutoff: str = option(
        "chisq", "The law of the distances.", "chisq", "exact", "beta", "f", decides=True
    )
    missing: str = option(
        "complete", "Use complete rows, or pairs as psych::outlier does.", "complete", "pairwise"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.missing == "pairwise" and self.cutoff != "chisq":
            chisq = wording.option("cutoff", "chisq")
            raise OddpointError(f"No cutoff is exact with pairwise covariances; use {chisq}.")

    @property
    def estimator(self) -> str:
        if self.missing == "pairwise":
            return "the column means and pairwise covariance, a missing deviation counting as 0"
        return "the mean and sample covariance"

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        moments = ("colMeans", "cov") * (origin is not Origin.KNOWN)
        return (*moments, "mahalanobis", *self._cutoff_functions(self.law_name(origin)))

    def r_options(self, origin: Origin) -> dict[str, Any]:
        return super().r_options(origin) | {"cutoff": self.law_name(origin)}

    @property
    def needs_whole_rows(self) -> bool:
        return self.missing == "complete"

    def for_new_rows(self) -> Self:
        return self if self.cutoff == "chisq" else replace(self, cutoff="exact")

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
                f"use {wording.option('cutoff', 'exact')}."
            )
        return "chisq" if self.cutoff == "chisq" else _EXACT[origin]

    def law(self, p: int, origin: Origin) -> cutoffs.Law:
        laws: dict[str, cutoffs.Law] = {
            "chisq": cutoffs.ChiSquare(p),
            "beta": cutoffs.Beta(p),
            "f": cutoffs.F(p),
        }
        return laws[self.law_name(origin)]

    def fit(self, sample: Sample, progress: Report) -> Fit:
        """Where wild rows make a group's covariance singular, it is fitted without them."""
        estimate = _fit_pairwise if self.missing == "pairwise" else fit_complete
        fit = estimate(sample)
        if not len(wild := _wild_rows(sample, fit)):
            return fit
        x = sample.x
        x[wild] = np.nan
        return estimate(replace(sample, columns=tuple(x.T)))

    def needs_all_rows(self, *, to_fit: bool) -> str:
        if to_fit and self.missing == "pairwise":
            return "missing='pairwise' is fitted to all rows at once. Use complete rows."
        return super().needs_all_rows(to_fit=False)

    def fit_moments(self, like: Sample, moments: Moments, parts: Iterable[Sample]) -> Fit:
        fit = _checked_fit(like, moments.n, moments.center, moments.cov)
        if _singular(fit) and any(len(_wild_rows(part, fit)) for part in parts):
            raise NeedsAllRowsError("A wild value swamps the covariance. Mark it as missing.")
        return fit

    def score(self, sample: Sample, fit: Fit) -> Floats:
        if self.missing == "complete":
            return super().score(sample, fit)
        empty = np.isnan(sample.columns).all(axis=0)
        filled = tuple(
            np.where(np.isnan(column) & ~empty, sample.per_row(center), column)
            for column, center in zip(sample.columns, fit["center"].T, strict=True)
        )
        return super().score(replace(sample, columns=filled), fit)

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
            g: Problem(
                f"too few rows: with {fit.n[g]}, "
                + (
                    "every squared distance is the same"
                    if fit.n[g] == sample.p + 1
                    else f"no squared distance can exceed {number(largest[g])}, so the cutoff "
                    f"{number(done.cutoff[g])} cannot flag anything"
                )
            )
            for g in np.flatnonzero(blind).tolist()
        }
        left_out = done.flagged & (done.score > 2 * sample.per_row(largest))
        assessed = done.assessed & (left_out | ~sample.per_row(blind, True))
        return replace(
            done,
            assessed=assessed,
            flagged=done.flagged & assessed,
            obstacles=done.obstacles | obstacles,
        )

    def residuals(self, row: Row, fitted: Floats, others: Floats) -> Floats:
        """e / (1 - h), where the leverage h is 1 / n + others / (n - 1)."""
        if not row.is_own or row.score > 2 * row.n:
            return fitted
        unspent = 1 - 1 / row.n - others / (row.n - 1)
        return np.where(unspent > 1e-9, fitted / unspent, np.nan)

    def chance(self, run: Run, groups: Ints, rows: Ints) -> Chance:
        cutoff, n, p = self.first_cutoff(run)[groups], run.fit.n[groups], run.sample.p
        if run.origin is Origin.OWN:
            return own_distance_chance(cutoff, n, p)
        if run.origin is Origin.KNOWN:
            return independent_chance(cutoffs.ChiSquare(p).p_value(cutoff, n), rows)
        # New rows share the reference's error, so only their mean count has a closed form.
        simulated = simulated_chance(Mahalanobis(), p, n, rows, run.origin, cutoff)
        expected = cutoffs.F(p).p_value(cutoff, n) * rows
        return Chance(expected, np.maximum(simulated.none_by_group, 1 - expected), simulated=True)

    def tally(self, run: Run) -> Ints:
        return run.sample.count(~np.isnan(run.assessment.score))

    def notes(self, run: Run, tally: Ints) -> dict[int, str]:
        wild = (tally - run.fit.n) * (run.origin is Origin.OWN)
        return {
            g: f"{counted(int(wild[g]), 'row')} with wild values, such as fill values, would have "
            "swamped the covariance, and so had no part in the reference. R's mahalanobis() fails "
            "on such data."
            for g in np.flatnonzero(wild > 0).tolist()
        }

    def caveats(self, run: Run) -> list[str]:
        note = "Rows so extreme that they made the covariance singular were left out of the fit."
        return [note] * bool(self.notes(run, self.tally(run)))


def fit_complete(sample: Sample) -> Fit:
    """The mean and covariance of each group's complete rows."""
    moments = fit_groups(sample.blocks, sample.groups, sample.p)
    return _checked_fit(sample, moments.n, moments.center, moments.cov)


def _checked_fit(like: Sample, n: Ints, center: Floats, cov: Floats) -> Fit:
    problems = covariance_problems(like.names, n, center, cov, invert_each(cov), like.precision)
    return Fit(n, {"center": center, "cov": cov}, problems)


def _singular(fit: Fit) -> list[int]:
    return [g for g, problem in fit.problems.items() if problem.kind is Kind.SINGULAR]


def _wild_rows(sample: Sample, fit: Fit) -> list[int]:
    groups = map(sample.members, _singular(fit))
    return [i for rows in groups for i in rows[wild_cells(sample.take(rows)).any(axis=1)].tolist()]


def _fit_pairwise(sample: Sample) -> Fit:
    x, codes = sample.x, sample.group_of(np.arange(len(sample)))
    is_used = ~np.isinf(x).any(axis=1) & ~np.isnan(x).all(axis=1) & (codes >= 0)
    center, cov = pairwise_groups(x[is_used], codes[is_used], sample.groups)
    n = sample.count(is_used)
    center[n <= sample.p] = cov[n <= sample.p] = np.nan
    impossible = {}
    for g in np.flatnonzero(n > sample.p).tolist():
        if np.isnan(cov[g]).any() or (
            np.diag(cov[g]).all() and np.linalg.eigvalsh(correlation(cov[g])[1])[0] < -1e-12
        ):
            impossible[g] = Problem(
                "too many values are missing for the pairwise covariances to fit together",
                f"use {wording.option('missing', 'complete')} or fewer columns",
                Kind.SINGULAR,
            )
            cov[g] = np.nan
    fit = _checked_fit(sample, n, center, cov)
    return replace(fit, problems=fit.problems | impossible)

"""What the rules that measure squared distances from a centre have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar

import numpy as np

from oddpoint import r
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.linalg.distances import squared_distances
from oddpoint.numerics.linalg.lu import invert_each
from oddpoint.rules.base import View
from oddpoint.rules.cutoffs import Law
from oddpoint.rules.explanation import Row, RowExplanation
from oddpoint.rules.joint import JointRule
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Problem
from oddpoint.rules.r_code import ROUNDING, RCall
from oddpoint.rules.results import Assessment, Estimates, Fit, Origin, Run, Shapes
from oddpoint.rules.sample import Sample
from oddpoint.rules.singular import check_covariance, correlation
from oddpoint.wording import number

_ADJUSTMENTS = {
    "bonferroni": ("Bonferroni's", ()),
    "holm": ("Holm's", ("holm1979",)),
    "BH": ("Benjamini and Hochberg's", ("benjamini1995",)),
}
_NO_CUTOFF = Problem("too few rows for this cutoff")


@dataclass(frozen=True)
class EllipseRule(JointRule):
    """Flags rows outside an ellipse that holds the share ``level`` of clean rows."""

    scores_new_rows = judges_in_parts = True
    misled_by = ("clusters", "skew")
    shape = "ellipse"
    #: What a distance along one column is called, and what it is measured from.
    unit: ClassVar[tuple[str, str]] = ("robust SD", "the centre")

    level: float = option(0.975, "The share of clean rows to pass.", Number(0, 1), decides=True)
    cutoff: str = option("chisq", "The law of the distances.", "chisq", decides=True)
    adjust: str = option(
        "none", "Adjust the p-values over all rows.", "none", *_ADJUSTMENTS, decides=True
    )

    @abstractmethod
    def law(self, p: int, origin: Origin) -> Law:
        """The distribution that cutoffs and p-values come from."""

    def shapes(self, p: int) -> Shapes:
        return {"center": (p,), "cov": (p, p)}

    def score(self, sample: Sample, fit: Fit) -> Floats:
        """(x - center)' cov^-1 (x - center) of each row."""
        inverse = invert_each(fit["cov"])
        inverse[~fit.usable] = np.nan
        scores, start = np.empty(len(sample)), 0
        for x, codes in sample.blocks():
            squared_distances(x, codes, fit["center"], inverse, out=scores[start : start + len(x)])
            start += len(x)
        return scores

    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment:
        score = self.score(sample, fit)
        law, n = self.law(sample.p, origin), np.where(fit.usable, fit.n, 0)
        p_values = partial(_p_values, law, score, sample, 0 * n if self.cutoff == "chisq" else n)
        if self.adjust == "none":
            cutoff = law.quantile(self.level, n, lower_tail=True)
            flagged, details = score > sample.per_row(cutoff), p_values
        else:
            chances = p_values()
            chances["p_adjusted"] = r.p_adjust(chances["p_value"], method=self.adjust)
            flagged, details = chances["p_adjusted"] < 1 - self.level, partial(dict, chances)
            tests = int(np.count_nonzero(~np.isnan(chances["p_value"])))
            cutoff = law.quantile(self._threshold(tests, int(flagged.sum())), n, lower_tail=False)
        assessed, lacking = ~np.isnan(score), fit.usable & np.isnan(cutoff)
        if lacking.any():
            assessed &= ~sample.per_row(lacking, True)
        obstacles = dict.fromkeys(np.flatnonzero(lacking).tolist(), _NO_CUTOFF)
        return Assessment(score, flagged, assessed, cutoff, obstacles | fit.problems, details)

    def first_cutoff(self, run: Run) -> Floats:
        """The cutoff that a row has to pass when no other row is flagged."""
        if self.adjust == "none":
            return run.assessment.cutoff
        threshold = self._threshold(int(np.count_nonzero(~np.isnan(run.assessment.score))), 0)
        return self.law(run.sample.p, run.origin).quantile(threshold, run.fit.n, lower_tail=False)

    def needs_all_rows(self, *, to_fit: bool) -> str:
        if self.adjust == "none":
            return super().needs_all_rows(to_fit=to_fit)
        return (
            "`adjust` is made over all p-values at once. Leave it out; for Bonferroni's flags, "
            "set `level` to 1 - 0.025 / rows."
        )

    def residuals(self, row: Row, fitted: Floats, others: Floats) -> Floats:
        """The row's residuals in the fit without it, from those in the fit as it is.

        Each is from one column's regression on the others, in which the row's squared distance is
        ``others``. A robust fit has left its flagged rows out already.
        """
        return fitted

    def explain(self, row: Row, estimates: Estimates) -> RowExplanation:
        """A column's share is its Shapley value, which is negative if it makes the row less odd."""
        center = estimates["center"]
        sd, cor = correlation(estimates["cov"])
        z = np.nan_to_num((row.x - center) / sd)
        variances, axes = (part[..., ::-1] for part in np.linalg.eigh(cor))
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(z))])
        along = z @ axes
        pull = axes @ (along / variances)
        share, fitted = z * pull, pull / (axes**2 @ (1 / variances))
        residuals = self.residuals(row, fitted, share.sum() - pull * fitted)
        # Beside a wild value, an expectation can be all rounding error.
        expected = center + sd * (z - residuals)
        expected[np.abs(expected) + sd < 1e-12 * np.abs(row.x)] = np.nan
        expected = row.untransformed(expected)
        alone = z**2 > _one_column_cutoff(self.level)

        def stated(j: int) -> str:
            side = "above" if z[j] > 0 else "below"
            far = f", {number(abs(z[j]), 3 if abs(z[j]) >= 9.95 else 2)} {self.unit[0]} {side}"
            return row.stated(j) + f"{far} {self.unit[1]}" * bool(alone[j])

        top, farthest = int(share.argmax()), int(np.abs(z).argmax())
        text = stated(top)
        if np.isfinite(expected[top]) and not (len(z) == 1 and alone[top]):
            source = "the centre is" if len(z) == 1 else "the other columns suggest"
            text += f"{',' * bool(alone[top])} {row.against(top, expected, source)}"
        if len(z) > 1 and 0 < (part := share[top] / row.score) < np.inf:
            text += f" ({f'{part:.0%} of the' if part < 0.995 else 'the whole'} score)"
        if alone[farthest] and not alone[top]:
            text += f"; {stated(farthest)}"
        return RowExplanation(
            text,
            {"expected": expected, "z": z, "share": share},
            {"variance": variances, "share": along**2 / variances}
            | {f"loading {name}": loading for name, loading in zip(row.names, axes, strict=True)},
            only_jointly=not alone.any(),
        )

    def check_fit(self, fit: Fit, names: Sequence[Hashable]) -> None:
        for group in np.flatnonzero(fit.usable):
            check_covariance(names, fit["center"][group], fit["cov"][group])

    def center_and_sd(self, fit: Fit) -> tuple[Floats, Floats]:
        return fit["center"], _deviations(fit)

    def shown_estimates(self, fit: Fit, p: int) -> dict[str, Floats]:
        return {"center": fit["center"], "standard deviation": _deviations(fit)}

    def views(self, p: int) -> list[View]:
        caption = "Normal data follow the line. If many rows leave it, the reference fits poorly."
        return [*super().views(p), View("qq", "Fit of the reference", caption)]

    def limits(self, run: Run, group: int, column: int) -> Sequence[float]:
        if self.plane(run.fit, group) is not None:
            return ()
        reach = np.sqrt(run.assessment.cutoff[group] * run.fit["cov"][group, column, column])
        return [run.fit["center"][group, column] + side * reach for side in (-1, 1)]

    def r_call(self, run: Run) -> RCall:
        call = super().r_call(run)
        if np.max(run.sample.precision) > np.finfo(float).eps:
            call.arguments["precision"] = run.sample.precision
        return call

    def estimate_sizes(self, fit: Fit, p: int) -> dict[str, Floats]:
        sd = _deviations(fit)
        return {"center": sd, "cov": sd[:, :, None] * sd[:, None, :]}

    def rounding(self, run: Run) -> Floats:
        """It grows with the conditioning, and with a centre that is far from 0 in spreads."""
        offset = np.abs(run.fit["center"]) / _deviations(run.fit)
        growth = 1 + np.where(np.isfinite(offset), offset, 0).max(axis=1)
        for g in np.flatnonzero(run.fit.usable):
            cor = correlation(run.fit["cov"][g])[1]
            condition = np.linalg.cond(cor) if np.isfinite(cor).all() else 1
            growth[g] = run.sample.p * (condition + growth[g] * np.sqrt(condition))
        return np.asarray(ROUNDING * growth)

    def _threshold(self, tests: int, flags: int) -> float:
        """The raw p-value below which exactly the rows that the adjustment flags lie."""
        steps = {"bonferroni": 1 / max(tests, 1), "holm": 1 / max(tests - flags, 1)}
        return (1 - self.level) * steps.get(self.adjust, max(flags, 1) / max(tests, 1))

    def _criterion(self, distance: str, law: str) -> str:
        if self.adjust == "none":
            return f"its {distance} exceeded the {self.level:.10g} quantile of {law}"
        return (
            f"the p-value of its {distance}, from {law} and after {_ADJUSTMENTS[self.adjust][0]} "
            f"adjustment over all rows, was below {1 - self.level:.10g}"
        )

    def _adjustment_citations(self) -> tuple[str, ...]:
        return () if self.adjust == "none" else _ADJUSTMENTS[self.adjust][1]

    def _cutoff_functions(self, law: str) -> tuple[str, ...]:
        return (f"q{law}",) if self.adjust == "none" else ("p.adjust", f"p{law}")


def _deviations(fit: Fit) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.sqrt(np.diagonal(fit["cov"], axis1=1, axis2=2)))


@cache
def _one_column_cutoff(level: float) -> float:
    return float(r.qchisq(level, 1))


def _p_values(law: Law, score: Floats, sample: Sample, n: Ints) -> dict[str, Floats]:
    return {"p_value": law.p_value(score, sample.per_row(n, 0))}

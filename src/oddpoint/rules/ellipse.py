"""What the rules that measure squared distances from a centre have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from oddpoint import r
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.linalg.distances import squared_distances
from oddpoint.numerics.linalg.lu import invert_each
from oddpoint.rules.base import Assessment, Fit, Origin, Rule
from oddpoint.rules.cutoffs import Law
from oddpoint.rules.explanation import Account, Row
from oddpoint.rules.sample import Sample
from oddpoint.rules.singular import check_covariance, correlation

_ADJUSTMENTS = {
    "bonferroni": ("Bonferroni's", ()),
    "holm": ("Holm's", ("holm1979",)),
    "BH": ("Benjamini and Hochberg's", ("benjamini1995",)),
}


@dataclass(frozen=True)
class EllipseRule(Rule):
    """Flags rows outside an ellipse that holds the share ``level`` of clean rows."""

    is_joint: ClassVar[bool] = True

    level: float = 0.975
    cutoff: str = "chisq"
    adjust: str = "none"

    def __post_init__(self) -> None:
        self._set_number("level", 0, 1)
        self._set_choice("adjust", ["none", *_ADJUSTMENTS])

    @abstractmethod
    def law(self, p: int, origin: Origin) -> Law:
        """The distribution that cutoffs and p-values come from."""

    def shapes(self, p: int) -> dict[str, tuple[int, ...]]:
        return {"center": (p,), "cov": (p, p)}

    def score(self, sample: Sample, fit: Fit, *, is_own: bool) -> Floats:
        inverse = invert_each(fit["cov"])
        inverse[~fit.usable] = np.nan
        scores, start = np.empty(len(sample)), 0
        for x, codes in sample.blocks():
            squared_distances(x, codes, fit["center"], inverse, out=scores[start : start + len(x)])
            start += len(x)
        return scores

    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment:
        score = self.score(sample, fit, is_own=origin is Origin.OWN)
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
        obstacles = dict.fromkeys(np.flatnonzero(lacking).tolist(), "too few rows for this cutoff")
        return Assessment(score, flagged, assessed, cutoff, obstacles | fit.problems, details)

    def first_cutoff(self, sample: Sample, fit: Fit, done: Assessment, origin: Origin) -> Floats:
        if self.adjust == "none":
            return done.cutoff
        threshold = self._threshold(int(np.count_nonzero(~np.isnan(done.score))), 0)
        return self.law(sample.p, origin).quantile(threshold, fit.n, lower_tail=False)

    def explain(self, row: Row, estimates: dict[str, Any]) -> Account:
        """A column's share is its Shapley value, which is negative if it makes the row less odd."""
        center = estimates["center"]
        sd, cor = correlation(estimates["cov"])
        z = np.nan_to_num((row.x - center) / sd)
        variances, axes = (part[..., ::-1] for part in np.linalg.eigh(cor))
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(z))])
        along = z @ axes
        pull = axes @ (along / variances)
        expected = row.untransformed(center + sd * (z - pull / (axes**2 @ (1 / variances))))
        share = z * pull
        alone = bool((z**2 > r.qchisq(self.level, 1)).any())
        top = int(share.argmax())
        if len(z) == 1:
            text = row.against(top, expected, "the centre is")
        else:
            text = row.against(top, expected, "the other columns suggest")
            text += f" (share {share[top]:.3g} of {row.score:.3g})"
        return Account(
            text,
            {"expected": expected, "z": z, "share": share},
            {"variance": variances, "share": along**2 / variances}
            | {f"loading {name}": loading for name, loading in zip(row.names, axes, strict=True)},
            only_jointly=not alone,
        )

    def check_fit(self, fit: Fit, names: Sequence[Hashable]) -> None:
        for group in np.flatnonzero(fit.usable):
            check_covariance(list(names), fit["center"][group], fit["cov"][group])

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

    def _adjustment_functions(self) -> tuple[str, ...]:
        return () if self.adjust == "none" else ("p.adjust",)


def _p_values(law: Law, score: Floats, sample: Sample, n: Ints) -> dict[str, Floats]:
    return {"p_value": law.p_value(score, sample.per_row(n, 0))}

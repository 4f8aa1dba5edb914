"""Distances within the first principal components."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from oddpoint import r, wording
from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.linalg.components import principal_components
from oddpoint.rules import cutoffs, register
from oddpoint.rules.base import SCORES, View
from oddpoint.rules.chance import Chance, own_distance_chance
from oddpoint.rules.explanation import Row, RowExplanation
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Problem
from oddpoint.rules.r_code import RCall
from oddpoint.rules.results import Estimates, Fit, Origin, Run, Shapes, Verdicts
from oddpoint.rules.sample import Sample
from oddpoint.rules.wide import SPARSE, WideRule, finite_or_nan
from oddpoint.wording import counted, number, quoted

#: Standard deviations closer than this share of the first leave their components to rounding.
_LEAST_GAP = 1e-6
#: A row is far out if it is this many times the median distance from the mean, and MADs past it.
_FAR, _FAR_MADS = 1.2, 6
_BLIND = "A new row that differs only in other directions than those components is not flagged."


@register("pca")
@dataclass(frozen=True)
class Pca(WideRule):
    """Samples have many columns, and one may stand apart in a plot of the principal components.

    ``rotation`` has a row of loadings for each component, with 0 for a column that is not used.
    """

    score_name = "distance in the components (SD)"
    scores_new_rows = needs_every_value = True

    components: int = option(2, "How many components to judge.", Number(1, 50, True, closed=True))
    level: float = option(0.975, "The share of clean rows to pass.", Number(0, 1), decides=True)
    threshold: float | None = option(
        None, "In place of `level`: the most SDs to pass on any component.", Number(0), decides=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold is not None and self.level != Pca.level:
            raise OddpointError("Give method 'pca' either `level` or `threshold`, not both.")

    def fewest_rows(self) -> tuple[int, str]:
        return self.components + 2, f"add rows, or lower {wording.option('components')}"

    def shapes(self, p: int) -> Shapes:
        k = self.components
        sizes = {"sdev": (k,), "explained": (k,), "gap": (), "size": ()}
        return super().shapes(p) | {"rotation": (k, p)} | sizes

    def fit_rows(self, x: Floats, used: Bools) -> Estimates | Problem:
        k = self.components
        sdev, loadings = _components(x, k)
        if (rank := np.count_nonzero(sdev > _LEAST_GAP * sdev[0])) < k:
            remedy = f"use {wording.option('components', int(rank))}"
            return Problem(f"the rows vary in only {counted(int(rank), 'direction')}", remedy)
        gap = -np.diff(np.append(sdev, 0))[:k].max() / sdev[0]
        if gap <= _LEAST_GAP:
            fact = "two components have equal variance, so their directions are arbitrary"
            return Problem(fact, "use method 'connectivity'")
        rotation = np.zeros((k, len(used)))
        rotation[:, used] = (loadings * np.sign(loadings[abs(loadings).argmax(axis=0), range(k)])).T
        sizes = {"sdev": sdev[:k], "explained": sdev[:k] ** 2 / (sdev**2).sum(), "size": len(x)}
        return {"rotation": rotation, "gap": gap} | sizes

    def judge_group(self, part: Sample, estimates: Estimates, origin: Origin) -> Verdicts | Problem:
        n, used = int(estimates["size"]), ~np.isnan(estimates["center"])
        if origin is Origin.OWN and self.threshold and self.threshold**2 >= (n - 1) ** 2 / n:
            return Problem(
                f"too few rows: none of {n} can lie {number(self.threshold)} SD from their mean",
                f"lower {wording.option('threshold')}, or leave it out",
            )
        y = (finite_or_nan(part.x[:, used]) - estimates["center"][used]) / estimates["spread"][used]
        lacking = ~np.isfinite(y)
        scores = np.where(lacking, 0, y) @ estimates["rotation"][:, used].T
        is_out = estimates["kept"] == 0 if origin is Origin.OWN else lacking.any(axis=1)
        scores[is_out] = np.nan
        z, names = scores / estimates["sdev"], np.fromiter(part.names, object)[used]
        unassessed: dict[Problem, Bools] = {}
        for i in np.flatnonzero(is_out).tolist():
            fact = f"missing or infinite value in {quoted(names[lacking[i]], 3)}"
            problem = Problem(fact) if 0 < lacking[i].mean() < 0.5 else SPARSE
            unassessed.setdefault(problem, np.zeros(len(y), dtype=bool))[i] = True
        return Verdicts(
            np.abs(z).max(axis=1) if self.threshold else np.sqrt((z * z).sum(axis=1)),
            self.threshold or _radius(self.components, self.level, n, origin),
            unassessed=unassessed,
            details={f"PC{j + 1}": column for j, column in enumerate(scores.T)},
        )

    def chance(self, run: Run, groups: Ints, rows: Ints) -> Chance | None:
        """Normal rows' scores have the law of any fixed components', whatever the covariance."""
        if run.origin is not Origin.OWN:
            return None
        squared, k = run.assessment.cutoff[groups] ** 2, self.components
        if not self.threshold:
            return own_distance_chance(squared, rows, k)
        one = own_distance_chance(squared, rows, 1)
        return Chance(rows * (1 - (1 - one.expected_by_group / rows) ** k), one.none_by_group**k)

    def explain(self, row: Row, estimates: Estimates) -> RowExplanation:
        """A column's share is its term in the sum of the squared standardised scores."""
        y = np.nan_to_num((row.x - estimates["center"]) / estimates["spread"], posinf=0, neginf=0)
        z = estimates["rotation"] @ y / estimates["sdev"]
        j = int(np.abs(z).argmax())
        counted_z = np.where(np.arange(len(z)) == j, z, 0) if self.threshold else z
        parts = y * (counted_z / estimates["sdev"] @ estimates["rotation"])
        lead = f"it lies {abs(z[j]):.1f} SD out on PC{j + 1}"
        return self._shared_out(row, estimates, lead, parts)

    @property
    def estimator(self) -> str:
        first = f"{self.components} principal components" if self.components > 1 else ""
        return f"the first {first or 'principal component'} of {self._columns_as}"

    def criterion(self, p: int, origin: Origin) -> str:
        if self.threshold:
            return f"it lay more than {self.threshold:.10g} SD from the mean on any component"
        return (
            "its Mahalanobis distance within the components (the square root of Hotelling's "
            f"T-squared) exceeded the {self.level:.10g} quantile of its scaled "
            f"{'Beta' if origin is Origin.OWN else 'F'} distribution"
        )

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return () if self.threshold else ("wilks1963" if origin is Origin.OWN else "hotelling1931",)

    def caveats(self, run: Run) -> list[str]:
        return [*super().caveats(run), _BLIND * (run.origin is not Origin.OWN)]

    def _notes(self, run: Run, g: int) -> list[str]:
        if run.origin is not Origin.OWN:
            return [_BLIND]
        rows = run.sample.members(g)[run.fit["kept"][g] == 1]
        far, passed = run.fit["far"][g], run.assessment.assessed & ~run.assessment.flagged
        limit = max(_FAR * np.median(far), np.median(far) + _FAR_MADS * r.mad(far))
        missed = int(np.count_nonzero((far > limit) & passed[rows]))
        note = (
            f"Of the rows that pass, {missed:,} {'lies' if missed == 1 else 'lie'} far from the "
            "rest in directions that these components leave out. Try method 'connectivity'."
        )
        return [note * bool(missed), *super()._notes(run, g)]

    def views(self, p: int) -> list[View]:
        caption = "A sample far from the rest is suspect. Separate clouds suggest batches."
        return [View("components", "Principal components", caption), SCORES]

    def check_fit(self, fit: Fit, names: Sequence[Hashable]) -> None:
        for one in map(fit.at, np.flatnonzero(fit.usable).tolist()):
            sizes = np.append(one["sdev"], one["spread"][~np.isnan(one["center"])])
            if not ((sizes > 0).all() and one["size"] >= self.components + 2):
                raise OddpointError("its `sdev`, `spread` or `size` is too small")

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("prcomp", *("qbeta" if origin is Origin.OWN else "qf",) * (not self.threshold))

    def r_call(self, run: Run) -> RCall:
        call, needed = super().r_call(run), ("center", "spread", "rotation", "sdev", "size")
        call.references = {g: {n: one[n] for n in needed} for g, one in call.references.items()}
        return call

    def estimate_sizes(self, fit: Fit, p: int) -> dict[str, Floats]:
        first = fit["sdev"][:, 0]
        return {"center": fit["spread"] * first[:, None], "spread": fit["spread"], "sdev": first}

    def rounding(self, run: Run) -> Floats:
        """A component's direction is known the less well, the nearer another's variance is."""
        fit = run.fit
        offset = np.linalg.norm(np.nan_to_num(fit["center"] / fit["spread"]), axis=1)
        errors = 1e-13 / fit["gap"] + 1e-15 * offset / fit["sdev"][:, -1]
        return np.asarray(np.fmax(super().rounding(run), errors))


def _components(x: Floats, k: int) -> tuple[Floats, Floats]:
    """All standard deviations, and k loadings of either sign.

    If X = UDVᵀ is wide, its transpose is far quicker to decompose, and has the scores VD.
    """
    n, p = x.shape
    if n >= p:
        return principal_components(x, k)[:2]
    sdev, _, scores = principal_components(x.T, k)
    with np.errstate(invalid="ignore"):
        return sdev * np.sqrt((p - 1) / (n - 1)), scores / np.linalg.norm(scores, axis=0)


@functools.lru_cache(maxsize=1024)
def _radius(components: int, level: float, n: int, origin: Origin) -> float:
    """The cutoff, which groups of one size share."""
    law = (cutoffs.Beta if origin is Origin.OWN else cutoffs.F)(components)
    return float(np.sqrt(law.quantile(level, np.array([n]), lower_tail=True)[0]))

"""Robust distances from the minimum covariance determinant."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from oddpoint import r
from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.mcd.reweight import Reweighting, finish_each
from oddpoint.numerics.mcd.simulation import can_simulate, simulated_distances
from oddpoint.progress import Report
from oddpoint.r._mcd import raw_mcd
from oddpoint.rules import cutoffs, register
from oddpoint.rules.chance import Chance, simulated_chance
from oddpoint.rules.ellipse import EllipseRule
from oddpoint.rules.explanation import Row, RowExplanation
from oddpoint.rules.methods.mahalanobis import fit_complete
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Problem, too_few
from oddpoint.rules.r_code import Code, Compared, RCall, call
from oddpoint.rules.results import Estimates, Fit, Origin, Run, Shapes
from oddpoint.rules.sample import Sample
from oddpoint.rules.searched import fit_searched
from oddpoint.rules.singular import wild_cells
from oddpoint.wording import counted, number

_HIGHEST_CALIBRATED_LEVEL = 0.999
#: A new row lies on an exact fit if it is within this share of each column's spread of it.
_ON_PLANE = 1e-7
#: A row this many spreads out in two columns makes covMcd fail, or crash R.
_TOO_FAR_FOR_R = 1e6


@register("mcd")
@dataclass(frozen=True)
class Mcd(EllipseRule):
    """Outliers in several columns may be many, and so hide each other.

    An exact fit is held as the ``normal`` of its plane and a ``slack`` for each column; both are
    NaN otherwise. Rows on the plane score 0, and rows off it infinity. ``reweighted`` is 0 where
    the reweighted covariance is singular, so that the raw estimate serves, as in R.
    """

    score_name = "squared robust distance"
    simulated_cells = 45_000
    always_identical = ("cutoffs",)

    cutoff: str = option("chisq", "The law of the distances.", "chisq", "calibrated", decides=True)
    seed: int = option(1, "As in set.seed.", Number(-(2**31), 2**31, whole=True))
    alpha: float = option(0.5, "The share of rows in the core.", Number(0.5, 1, closed=True))
    nsamp: int | str = option(
        500, "How many random starts.", Number(0, whole=True), "best", "exact", "deterministic"
    )
    robustbase: str = option("0.99", "Whose reweighting to repeat.", "0.99", "0.95")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cutoff == "calibrated" and (
            self.adjust != "none" or self.level > _HIGHEST_CALIBRATED_LEVEL
        ):
            raise OddpointError(
                "A calibrated cutoff is simulated, and cannot reach that far into the tail; "
                f"use a `level` up to {_HIGHEST_CALIBRATED_LEVEL}, without `adjust`."
            )

    @property
    def estimator(self) -> str:
        search = {
            "deterministic": "deterministic starts",
            "exact": f"all starts, seed {self.seed}",
            "best": f"all starts up to 100,000, seed {self.seed}",
        }.get(str(self.nsamp), f"{self.nsamp} starts, seed {self.seed}")
        return (
            f"the reweighted minimum covariance determinant (alpha {number(self.alpha, 10)}, "
            f"{search}, as in robustbase {self.robustbase})"
        )

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("robustbase::covMcd", *self._cutoff_functions("chisq") * (self.cutoff == "chisq"))

    @property
    def oracle(self) -> str:
        return "robustbase095" if self.robustbase == "0.95" else "reference"

    def citations(self, origin: Origin) -> tuple[str, ...]:
        search = "hubert2012" if self.nsamp == "deterministic" else "rousseeuw1999"
        return (search, "pison2002", "robustbase", *self._adjustment_citations())

    def criterion(self, p: int, origin: Origin) -> str:
        law = f"the chi-square distribution with {counted(p, 'degree')} of freedom"
        if self.cutoff == "calibrated":
            law = "its distribution in simulated normal samples of the same size"
        return self._criterion("squared robust distance", law)

    def law(self, p: int, origin: Origin) -> cutoffs.Law:
        if self.cutoff == "chisq":
            return cutoffs.ChiSquare(p)
        # With other shares, the size of the core jumps at other steps than every second row.
        is_own, is_smooth = origin is Origin.OWN, self.alpha == Mcd.alpha
        return cutoffs.Calibrated(self._typical, p, self.level, is_own, is_smooth)

    def chance(self, run: Run, groups: Ints, rows: Ints) -> Chance:
        cutoff, n = self.first_cutoff(run)[groups], run.fit.n[groups]
        return simulated_chance(self._typical, run.sample.p, n, rows, run.origin, cutoff)

    @property
    def _typical(self) -> Mcd:
        """The estimator to simulate. With the usual starts, as an exhaustive search is slow."""
        nsamp = self.nsamp if self.nsamp == "deterministic" else Mcd.nsamp
        return Mcd(alpha=self.alpha, nsamp=nsamp, robustbase=self.robustbase)

    def batch_scores(self, fitted: Floats, judged: Floats) -> Floats | None:
        (_, n, p), deterministic = fitted.shape, self.nsamp == "deterministic"
        if not can_simulate(n, p, self.alpha):
            return None
        with np.errstate(all="ignore"):
            return simulated_distances(
                fitted, judged, self.alpha, self.robustbase == "0.95", deterministic
            )

    def shapes(self, p: int) -> Shapes:
        return super().shapes(p) | {"reweighted": (), "normal": (p,), "slack": (p,)}

    def fit(self, sample: Sample, progress: Report) -> Fit:
        shapes, tries_all = self.shapes(sample.p), self.nsamp in ("best", "exact")
        return fit_searched(
            self._search, _reweighted, sample, shapes, progress, is_exhaustive=tries_all
        )

    def _search(self, part: Sample, progress: Report) -> Reweighting | Problem:
        n, p = len(part), part.p
        if n < p + 2:
            return too_few(n, p, p + 2)
        try:
            return raw_mcd(
                part.x, self.alpha, self.nsamp, r.Rng(self.seed), self.robustbase, progress
            )[0]
        except OddpointError as error:
            return _refusal(part, error)

    def score(self, sample: Sample, fit: Fit) -> Floats:
        scores = super().score(sample, fit)
        for g in np.flatnonzero(_is_exact(fit.estimates)).tolist():
            x = sample.take(rows := sample.complete_members(g))
            normal, slack = fit["normal"][g], fit["slack"][g]
            gap = np.abs(((x - fit["center"][g]) * normal).sum(axis=1))
            scores[rows] = np.where(gap > (np.abs(normal) * slack).sum(), np.inf, 0)
        return scores

    def explain(self, row: Row, estimates: Estimates) -> RowExplanation:
        if not _is_exact(estimates):
            return super().explain(row, estimates)
        normal = estimates["normal"]
        with np.errstate(all="ignore"):
            on_plane = row.x - ((row.x - estimates["center"]) * normal).sum() / normal
        expected = row.untransformed(np.where(normal == 0, np.nan, on_plane))
        place = "off" if row.score else "on"
        return RowExplanation(
            f"it lies {place} {_plane(row.names, estimates)}", {"expected": expected}
        )

    def plane(self, fit: Fit, group: int) -> Floats | None:
        return fit["normal"][group] if _is_exact(fit.at(group)) else None

    def caveats(self, run: Run) -> list[str]:
        exact, groups = int(_is_exact(run.fit.estimates).sum()), run.sample.groups
        where = f"In {counted(exact, 'group')}, the" if groups > 1 else "The"
        sentences = {
            "The seed was set anew in each group.": groups > 1 and self.nsamp != "deterministic",
            "The simulated cutoff is oddpoint's own.": self.cutoff == "calibrated",
            f"{where} fit was exact, with most rows on one hyperplane; the rows off it were "
            "flagged.": exact > 0,
        }
        return [sentence for sentence, holds in sentences.items() if holds]

    def tally(self, run: Run) -> Ints:
        return run.sample.count(run.assessment.score == 0)

    def notes(self, run: Run, tally: Ints) -> dict[int, str]:
        fit = run.fit
        raw = dict.fromkeys(
            np.flatnonzero(fit["reweighted"] == 0).tolist(),
            "So many values are tied that the reweighted covariance is singular. As in R, the "
            "distances are those of the raw estimate, which flags many ordinary rows.",
        )
        return raw | {
            g: f"An exact fit: {counted(int(tally[g]), 'row')} lie on "
            f"{_plane(run.sample.names, fit.at(g))}. "
            "The rows off it are flagged; those on it are judged by nothing else."
            for g in np.flatnonzero(_is_exact(fit.estimates)).tolist()
        }

    def check_fit(self, fit: Fit, names: Sequence[Hashable]) -> None:
        exact = dict.fromkeys(np.flatnonzero(_is_exact(fit.estimates)).tolist(), Problem("exact"))
        super().check_fit(replace(fit, problems=fit.problems | exact), names)

    def r_call(self, run: Run) -> RCall:
        found, fit, sample = super().r_call(run), run.fit, run.sample
        exact, is_own = np.flatnonzero(_is_exact(fit.estimates)).tolist(), run.origin is Origin.OWN
        if self.cutoff == "calibrated":
            sizes, first = np.unique(fit.n[fit.usable], return_index=True)
            given = run.assessment.cutoff[fit.usable][first]
            found.arguments["cutoff"] = call("cutoff_given", sizes, given)
            found.given.append("the calibrated cutoffs, which oddpoint simulated")
        if exact:
            found.arguments["finish"] = Code("with_exact_fits")
            found.references |= {g: {"n": fit.n[g]} | fit.at(g) for g in exact}
            found.given += ["the plane of an exact fit, used only if covMcd misreports it"] * is_own
        for g, reference in found.references.items():
            for name in ("reweighted", *(("cov",) if g in exact else ("normal", "slack"))):
                del reference[name]
        estimator = Code("mcd_of_one_column" if sample.p == 1 else "mcd_in_any_units")
        groups = (sample.take(sample.complete_members(g)) for g in range(sample.groups))
        if is_own and any((wild_cells(x, _TOO_FAR_FOR_R).sum(axis=1) > 1).any() for x in groups):
            estimator = call("with_wild_rows_pulled_in", estimator, _TOO_FAR_FOR_R)
        if is_own and (fit["reweighted"] == 0).any():
            estimator = call("or_raw", estimator)
        found.arguments["estimator"] = estimator
        return found

    def version_notes(
        self, run: Run, is_before: Callable[[str, str], bool], compare: Callable[..., Compared]
    ) -> list[str]:
        if run.origin is not Origin.OWN:
            return []
        installed = "0.95" if is_before("robustbase", "0.99") else "0.99"
        if installed == self.robustbase or not (plain := compare(robustbase=installed)).in_scores:
            return []
        return [
            "robustbase changed its reweighting factor in 0.99. As it stands, the installed "
            f"version gives other scores, and another flag in {counted(plain.flags, 'row')}; the "
            f"comparison above is after R put in the factor of {self.robustbase}. To match that "
            f"R as it stands, screen with robustbase='{installed}'."
        ]


def _reweighted(parts: list[Sample], found: list[Reweighting]) -> list[Estimates | Problem]:
    return [
        _refusal(part, end) if isinstance(end, OddpointError) else _estimates(part, r.CovMcd(**end))
        for part, end in zip(parts, finish_each(found), strict=True)
    ]


def _estimates(part: Sample, mcd: r.CovMcd) -> Estimates | Problem:
    estimates: Estimates = {"center": mcd.center, "cov": mcd.cov, "reweighted": 1.0}
    if not mcd.singularity:
        return estimates
    if mcd.singularity.kind == "reweighted.MCD":
        return {"center": mcd.raw_center, "cov": mcd.raw_cov, "reweighted": 0.0}
    on_plane, normal = mcd.mcd_wt == 1, np.asarray(mcd.singularity.coeff)
    estimates |= {"normal": normal, "slack": _slack(part.x, mcd.center, normal, on_plane)}
    return fit_complete(part).problems.get(0, estimates) if on_plane.all() else estimates


def _refusal(part: Sample, error: OddpointError) -> Problem:
    """A plane through every row is a constant or dependent column, to be named as such."""
    return fit_complete(part).problems.get(0, Problem(str(error).rstrip(".")))


def _is_exact(estimates: Estimates) -> Bools:
    return np.asarray(~np.isnan(estimates["normal"][..., 0]))


def _slack(x: Floats, center: Floats, normal: Floats, on_plane: Bools) -> Floats:
    """A tolerance in each column's own units that separates the rows on a plane from the rest."""
    spread = np.abs(x - center)[on_plane].max(axis=0) + 1e-8 * np.abs(center) + 1e-300
    gaps = np.abs(((x - center) * normal).sum(axis=1)) / (np.abs(normal) * spread).sum()
    nearest_off = gaps[~on_plane].min(initial=np.inf)
    return np.asarray(
        spread * max(min(_ON_PLANE, nearest_off / 2), gaps[on_plane].max() * 1.000001)
    )


def _plane(names: Sequence[Hashable], estimates: Estimates) -> str:
    """``the line y - 2 x = 1``."""
    normal = estimates["normal"] / estimates["normal"][np.abs(estimates["normal"]).argmax()]
    terms = [
        ("- " if weight < 0 else "+ ") + f"{number(abs(weight), 6)} {name}".removeprefix("1 ")
        for weight, name in zip(normal, names, strict=True)
        if weight
    ]
    parts = normal * estimates["center"]
    constant = parts.sum() if abs(parts.sum()) > 1e-12 * np.abs(parts).sum() else 0.0
    shape = {1: "value", 2: "line"}.get(len(names), "plane")
    return f"the {shape} {' '.join(terms).removeprefix('+ ')} = {number(constant, 6)}"

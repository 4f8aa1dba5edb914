"""Robust distances from the minimum covariance determinant."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from oddpoint import r
from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.linalg.lu import invert_each
from oddpoint.progress import Report, part_of
from oddpoint.rules import cutoffs
from oddpoint.rules.base import Assessment, Fit, Origin
from oddpoint.rules.chance import Chance, simulated_chance
from oddpoint.rules.ellipse import EllipseRule
from oddpoint.rules.explanation import Account, Row
from oddpoint.rules.mahalanobis import fit_blocks
from oddpoint.rules.sample import Sample
from oddpoint.rules.singular import covariance_problems, too_few
from oddpoint.wording import counted, number

_HIGHEST_CALIBRATED_LEVEL = 0.999
#: A new row lies on an exact fit if it is within this share of each column's spread of it.
_ON_PLANE = 1e-7


@dataclass(frozen=True)
class Mcd(EllipseRule):
    """``set.seed(seed); covMcd(x)`` in each group.

    An exact fit is held as the ``normal`` of its plane and a ``slack`` for each column; both are
    NaN otherwise. Rows on the plane score 0, and rows off it infinity. ``reweighted`` is 0 where
    the reweighted covariance is singular, so that the raw estimate serves, as in R.
    """

    score_name: ClassVar[str] = "squared robust distance"
    simulated_cells: ClassVar[int] = 45_000

    seed: int = 1
    alpha: float = 0.5
    nsamp: int | str = 500
    robustbase: str = "0.99"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_choice("cutoff", ["chisq", "calibrated"])
        self._set_choice("robustbase", ["0.99", "0.95"])
        self._set_number("seed", -(2**31), 2**31, whole=True)
        self._set_number("alpha", 0)
        if not 0.5 <= self.alpha <= 1:
            raise OddpointError(f"`alpha` is {self.alpha}; give a share from 0.5 to 1.")
        if isinstance(self.nsamp, str):
            self._set_choice("nsamp", ["best", "exact", "deterministic"])
        else:
            self._set_number("nsamp", 0, whole=True)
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

    @property
    def r_functions(self) -> tuple[str, ...]:
        return ("robustbase::covMcd", *self._adjustment_functions())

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
        return cutoffs.Calibrated(self._typical, p, self.level, is_own=origin is Origin.OWN)

    def chance(self, p: int, cutoff: Floats, n: Ints, rows: Ints, origin: Origin) -> Chance:
        return simulated_chance(self._typical, p, cutoff, n, rows, is_own=origin is Origin.OWN)

    @property
    def _typical(self) -> Mcd:
        """The estimator to simulate. With the usual starts, as an exhaustive search is slow."""
        nsamp = self.nsamp if self.nsamp == "deterministic" else Mcd.nsamp
        return Mcd(alpha=self.alpha, nsamp=nsamp, robustbase=self.robustbase)

    def shapes(self, p: int) -> dict[str, tuple[int, ...]]:
        return super().shapes(p) | {"reweighted": (), "normal": (p,), "slack": (p,)}

    def fit(self, sample: Sample, progress: Report) -> Fit:
        groups, p = sample.groups, sample.p
        n, problems = np.zeros(groups, dtype=np.int64), {}
        found = {name: np.full((groups, *shape), np.nan) for name, shape in self.shapes(p).items()}
        for g in range(groups):
            _, x = sample.complete(g)
            n[g] = len(x)
            try:
                estimates = self._fit_group(x, sample, part_of(progress, g, groups))
            except OddpointError as error:
                problems[g] = str(error).rstrip(".")
                continue
            for name, value in estimates.items():
                found[name][g] = value
            progress(g + 1, groups)
        center, cov = found["center"], found["cov"]
        faults = covariance_problems(
            sample.names, n, center, cov, invert_each(cov), sample.precision
        )
        exact = _is_exact(found)
        return Fit(n, found, {g: why for g, why in faults.items() if not exact[g]} | problems)

    def score(self, sample: Sample, fit: Fit, *, is_own: bool) -> Floats:
        scores = super().score(sample, fit, is_own=is_own)
        for g in np.flatnonzero(_is_exact(fit.estimates)).tolist():
            rows, x = sample.complete(g)
            normal, slack = fit["normal"][g], fit["slack"][g]
            gap = np.abs(((x - fit["center"][g]) * normal).sum(axis=1))
            scores[rows] = np.where(gap > (np.abs(normal) * slack).sum(), np.inf, 0)
        return scores

    def explain(self, row: Row, estimates: dict[str, Any]) -> Account:
        if not _is_exact(estimates):
            return super().explain(row, estimates)
        normal = estimates["normal"]
        with np.errstate(all="ignore"):
            on_plane = row.x - ((row.x - estimates["center"]) * normal).sum() / normal
        expected = row.untransformed(np.where(normal == 0, np.nan, on_plane))
        place = "off" if row.score else "on"
        return Account(f"it lies {place} {_plane(row.names, estimates)}", {"expected": expected})

    def notes(self, sample: Sample, fit: Fit, done: Assessment) -> dict[int, str]:
        on_plane = sample.count(done.score == 0)
        raw = dict.fromkeys(
            np.flatnonzero(fit["reweighted"] == 0).tolist(),
            "So many values are tied that the reweighted covariance is singular. As in R, the "
            "distances are those of the raw estimate, which flags many ordinary rows.",
        )
        return raw | {
            g: f"An exact fit: {counted(int(on_plane[g]), 'row')} lie on "
            f"{_plane(sample.names, {name: fit[name][g] for name in ('normal', 'center')})}. "
            "The rows off it are flagged; those on it are judged by nothing else."
            for g in np.flatnonzero(_is_exact(fit.estimates)).tolist()
        }

    def check_fit(self, fit: Fit, names: Sequence[Hashable]) -> None:
        exact = dict.fromkeys(np.flatnonzero(_is_exact(fit.estimates)).tolist(), "an exact fit")
        super().check_fit(replace(fit, problems=fit.problems | exact), names)

    def _fit_group(self, x: Floats, sample: Sample, progress: Report) -> dict[str, Any]:
        n, p = x.shape
        if n < p + 2:
            raise OddpointError(too_few(n, p, p + 2))
        try:
            mcd = r.cov_mcd(
                x,
                alpha=self.alpha,
                nsamp=self.nsamp,
                rng=r.Rng(self.seed),
                robustbase=self.robustbase,
                progress=progress,
                warn=False,
            )
        except OddpointError:
            _refuse_if_singular(x, sample)
            raise
        estimates = {"center": mcd.center, "cov": mcd.cov, "reweighted": 1.0}
        if mcd.singularity is None:
            return estimates
        if mcd.singularity.kind == "reweighted.MCD":
            return {"center": mcd.raw_center, "cov": mcd.raw_cov, "reweighted": 0.0}
        on_plane = mcd.mcd_wt == 1
        if on_plane.all():
            _refuse_if_singular(x, sample)
        normal = np.asarray(mcd.singularity.coeff)
        return estimates | {"normal": normal, "slack": _slack(x, mcd.center, normal, on_plane)}


def _refuse_if_singular(x: Floats, sample: Sample) -> None:
    """A plane through every row is a constant or dependent column, to be named as such."""
    for problem in fit_blocks(
        lambda: [(x, None)], 1, sample.names, sample.precision
    ).problems.values():
        raise OddpointError(problem)


def _is_exact(estimates: dict[str, Any]) -> Bools:
    return np.asarray(~np.isnan(estimates["normal"][..., 0]))


def _slack(x: Floats, center: Floats, normal: Floats, on_plane: Bools) -> Floats:
    """A tolerance in each column's own units that separates the rows on a plane from the rest."""
    spread = np.abs(x - center)[on_plane].max(axis=0) + 1e-8 * np.abs(center) + 1e-300
    gaps = np.abs(((x - center) * normal).sum(axis=1)) / (np.abs(normal) * spread).sum()
    nearest_off = gaps[~on_plane].min(initial=np.inf)
    return np.asarray(
        spread * max(min(_ON_PLANE, nearest_off / 2), gaps[on_plane].max() * 1.000001)
    )


def _plane(names: Sequence[Hashable], estimates: dict[str, Any]) -> str:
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

"""The local outlier factor."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.moments.groups import scale_groups
from oddpoint.numerics.neighbours.lof import fit_lof, neighbours_of, score_new
from oddpoint.progress import Report, part_of
from oddpoint.rules.base import Assessment, Fit, Origin, Rule, stacked
from oddpoint.rules.explanation import Account, Row
from oddpoint.rules.sample import Sample
from oddpoint.rules.singular import is_constant, is_out_of_range, too_few
from oddpoint.wording import counted, number, quoted

_USUAL_MIN_PTS = 20
_FEWEST_ROWS = 4


@dataclass(frozen=True)
class Lof(Rule):
    """``dbscan::lof(scale(x), minPts)``, or of ``x`` itself for one column or ``scale=False``.

    Without ``min_pts`` it is 20, or half of a smaller group.
    """

    is_joint: ClassVar[bool] = True
    score_name: ClassVar[str] = "local outlier factor"
    simulated_cells: ClassVar[int] = 60_000

    threshold: float = 2.0
    min_pts: int | None = None
    scale: bool = True

    def __post_init__(self) -> None:
        self._set_number("threshold", 1)
        self._set_choice("scale", [True, False])
        if self.min_pts is not None:
            self._set_number("min_pts", 1, whole=True)

    @property
    def estimator(self) -> str:
        size = self.min_pts or f"{_USUAL_MIN_PTS}, or half of a smaller group"
        columns = "standardised columns" if self.scale else "the columns as given"
        return f"the density of the neighbours (minPts {size}; {columns})"

    @property
    def r_functions(self) -> tuple[str, ...]:
        return ("scale", "dbscan::lof") if self.scale else ("dbscan::lof",)

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("breunig2000", "dbscan")

    def criterion(self, p: int, origin: Origin) -> str:
        return f"its local outlier factor exceeded {number(self.threshold, 10)}"

    def shapes(self, p: int) -> dict[str, tuple[int, ...]]:
        by_row = dict.fromkeys(("k_distance", "density", "factor"), (-1,))
        return {"min_pts": (), "center": (p,), "scale": (p,), "points": (-1, p)} | by_row

    def fit(self, sample: Sample, progress: Report) -> Fit:
        groups, p = sample.groups, sample.p
        n, center, scale = scale_groups(sample.blocks, groups, p)
        constant, unscalable = is_constant(center, scale), is_out_of_range(center, scale)
        if not self.scale or p == 1:
            center, scale = np.zeros((groups, p)), np.ones((groups, p))
            constant &= (constant & ~unscalable).all(axis=1, keepdims=True)
            unscalable[:] = False
        min_pts = np.full(groups, self.min_pts or np.clip(n // 2, 2, _USUAL_MIN_PTS))
        by_row: dict[str, list[Floats]] = {
            name: [np.empty((0, *shape[1:]))] * groups
            for name, shape in self.shapes(p).items()
            if -1 in shape
        }
        problems = {}
        for g in range(groups):
            needed = max(int(min_pts[g]) + 1, _FEWEST_ROWS)
            try:
                if n[g] < needed:
                    raise OddpointError(too_few(int(n[g]), p, needed))
                _refuse_unscalable(sample, constant[g], unscalable[g])
                points = (sample.complete(g)[1] - center[g]) / scale[g]
                fit = fit_lof(points, int(min_pts[g]), part_of(progress, g, groups))
            except OddpointError as error:
                problems[g] = str(error).rstrip(".")
                continue
            for name, value in zip(
                by_row, (points, fit.k_distance, fit.density, fit.scores), strict=True
            ):
                by_row[name][g] = value
        estimates = {"min_pts": min_pts.astype(float), "center": center, "scale": scale}
        ragged = {name: stacked(values, ragged=True) for name, values in by_row.items()}
        return Fit(n, estimates | ragged, problems)

    def score(self, sample: Sample, fit: Fit, *, is_own: bool) -> Floats:
        scores = np.full(len(sample), np.nan)
        for g in np.flatnonzero(fit.usable).tolist():
            rows, x = sample.complete(g)
            if is_own:
                scores[rows] = fit["factor"][g]
            else:
                fitted = (fit[name][g] for name in ("points", "k_distance", "density"))
                new = (x - fit["center"][g]) / fit["scale"][g]
                scores[rows] = score_new(*fitted, int(fit["min_pts"][g]), new)  # type: ignore[call-arg]
        return scores

    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment:
        score = self.score(sample, fit, is_own=origin is Origin.OWN)
        cutoff = np.full(sample.groups, self.threshold)
        return Assessment(score, score > self.threshold, ~np.isnan(score), cutoff, fit.problems)

    def explain(self, row: Row, estimates: dict[str, Any]) -> Account:
        """The score is shared out as the squared distance to the neighbours is."""
        center, scale, points = estimates["center"], estimates["scale"], estimates["points"]
        point = (row.x - center) / scale
        near = neighbours_of(points, point, int(estimates["min_pts"]) - (not row.is_own))
        neighbours = points[near[row.is_own :]]
        gaps = ((neighbours - point) ** 2).mean(axis=0)
        weights = gaps / gaps.sum() if gaps.any() else np.full(len(gaps), 1 / len(gaps))
        expected = row.untransformed(center + scale * neighbours.mean(axis=0))
        source = f"its {counted(len(neighbours), 'nearest neighbour')} average"
        share = weights * np.where(weights > 0, row.score, 0)
        text = row.against(int(weights.argmax()), expected, source)
        return Account(text, {"expected": expected, "share": share})

    def notes(self, sample: Sample, fit: Fit, done: Assessment) -> dict[int, str]:
        infinite = sample.count(np.isinf(done.score))
        return {
            g: f"The factor of {counted(int(infinite[g]), 'row')} is infinite, as in R, only "
            "because a neighbour is one of many equal rows. Raise `min_pts` above their number."
            for g in np.flatnonzero(infinite).tolist()
        }

    def check_fit(self, fit: Fit, names: Any) -> None:
        for g in np.flatnonzero(fit.usable).tolist():
            sizes = {len(fit[name][g]) for name in ("points", "k_distance", "density")}
            if len(sizes) > 1 or not 2 <= fit["min_pts"][g] < min(sizes):
                raise OddpointError("its `points` do not fit its densities and `min_pts`")


def _refuse_unscalable(sample: Sample, constant: Bools, out_of_range: Bools) -> None:
    faults = {
        "too large or too small to square; change the units": out_of_range,
        "constant; leave it out": constant,
    }
    for fault, faulty in faults.items():
        if faulty.any():
            raise OddpointError(f"column {quoted([sample.names[faulty.argmax()]])} is {fault}")

"""The local outlier factor."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.groups import scale_groups
from oddpoint.numerics.neighbours.lof import fit_lof, neighbours_of, score_new
from oddpoint.progress import Report
from oddpoint.rules import register
from oddpoint.rules.explanation import Row, RowExplanation
from oddpoint.rules.joint import JointRule
from oddpoint.rules.loops import fit_each
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Kind, Problem, too_few
from oddpoint.rules.r_code import Code, KnownFault, RCall
from oddpoint.rules.results import Estimates, Fit, Origin, Run, Shapes, Verdicts
from oddpoint.rules.sample import Sample
from oddpoint.rules.singular import is_constant, is_out_of_range, unscalable
from oddpoint.wording import counted, number

_USUAL_MIN_PTS = 20
_FEWEST_ROWS = 4
#: R's search without a tree takes time that grows with the square of a group's size.
_MOST_FOR_LINEAR_SEARCH = 50_000


@register("lof")
@dataclass(frozen=True)
class Lof(JointRule):
    """The rows form clusters or follow a curve, so that no one ellipse describes them."""

    score_name = "local outlier factor"
    scores_new_rows = judges_in_parts = states_cutoff = takes_more_columns_than_rows = True
    fit_holds_scores = True
    simulated_cells = 60_000
    shape_note = "LOF judges by neighbours, so it has no ellipse."
    r_scripts = ("lof",)
    always_identical = ("cutoffs",)

    threshold: float = option(2.0, "The highest score to pass.", Number(1), decides=True)
    min_pts: int | None = option(
        None, "The size of a neighbourhood: 20, or half of a smaller group.", Number(1, whole=True)
    )
    scale: bool = option(True, "Standardise the columns first, if there are several.", True, False)

    @property
    def estimator(self) -> str:
        size = self.min_pts or f"{_USUAL_MIN_PTS}, or half of a smaller group"
        columns = "standardised columns" if self.scale else "the columns as given"
        return f"the density of the neighbours (minPts {size}; {columns})"

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        if origin is not Origin.OWN:
            return ()
        return ("scale", "dbscan::lof") if self.scale else ("dbscan::lof",)

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("breunig2000", "dbscan")

    def criterion(self, p: int, origin: Origin) -> str:
        return f"its local outlier factor exceeded {number(self.threshold, 10)}"

    def caveats(self, run: Run) -> list[str]:
        note = "R's dbscan::lof cannot score new rows; their factors follow its definition."
        return [note] * (run.origin is not Origin.OWN)

    def shapes(self, p: int) -> Shapes:
        by_row = dict.fromkeys(("k_distance", "density", "factor"), (-1,))
        return {"min_pts": (), "center": (p,), "scale": (p,), "points": (-1, p)} | by_row

    def fit(self, sample: Sample, progress: Report) -> Fit:
        """The groups are standardised in one pass, which is faster than one at a time."""
        scales = zip(*scale_groups(sample.blocks, sample.groups, sample.p)[1:], strict=True)
        fit_next = partial(self._fit_next, scales)
        return fit_each(fit_next, sample, sample.complete_members, self.shapes(sample.p), progress)

    def _fit_next(
        self, scales: Iterator[tuple[Floats, Floats]], part: Sample, progress: Report
    ) -> Estimates | Problem:
        center, scale = next(scales)
        n, p = len(part), part.p
        min_pts = self.min_pts or min(max(n // 2, 2), _USUAL_MIN_PTS)
        if n < (needed := max(min_pts + 1, _FEWEST_ROWS)):
            return replace(too_few(n, p, needed), kind=Kind.TOO_FEW_ROWS)
        constant, out_of_range = is_constant(center, scale), is_out_of_range(center, scale)
        if not self.scale or p == 1:
            center, scale = np.zeros(p), np.ones(p)
            constant &= (constant & ~out_of_range).all()
            out_of_range[:] = False
        if problem := unscalable(part.names, out_of_range, constant):
            return problem
        points = (part.x - center) / scale
        fit = fit_lof(points, min_pts, progress)
        by_row = {"k_distance": fit.k_distance, "density": fit.density, "factor": fit.scores}
        return {"min_pts": min_pts, "center": center, "scale": scale, "points": points} | by_row

    def judge_group(self, part: Sample, estimates: Estimates, origin: Origin) -> Verdicts:
        if origin is Origin.OWN:
            return Verdicts(estimates["factor"], self.threshold)
        fitted = estimates["points"], estimates["k_distance"], estimates["density"]
        new = (part.x - estimates["center"]) / estimates["scale"]
        return Verdicts(score_new(*fitted, int(estimates["min_pts"]), new), self.threshold)

    def explain(self, row: Row, estimates: Estimates) -> RowExplanation:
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
        top = int(weights.argmax())
        text = f"{row.stated(top)} {row.against(top, expected, source)}"
        return RowExplanation(text, {"expected": expected, "share": share})

    def center_and_sd(self, fit: Fit) -> tuple[Floats, Floats]:
        center, sd = fit["center"].copy(), fit["scale"].copy()
        for g in np.flatnonzero(fit.usable).tolist():
            center[g] += sd[g] * fit["points"][g].mean(axis=0)
            sd[g] *= fit["points"][g].std(axis=0, ddof=1)
        return center, sd

    def tally(self, run: Run) -> Ints:
        return run.sample.count(np.isinf(run.assessment.score))

    def notes(self, run: Run, tally: Ints) -> dict[int, str]:
        return {
            g: f"The factor of {counted(int(tally[g]), 'row')} is infinite, as in R, only "
            "because a neighbour is one of many equal rows. Raise `min_pts` above their number."
            for g in np.flatnonzero(tally).tolist()
        }

    def check_fit(self, fit: Fit, names: Sequence[Hashable]) -> None:
        for g in np.flatnonzero(fit.usable).tolist():
            sizes = {len(fit[name][g]) for name in ("points", "k_distance", "density")}
            if len(sizes) > 1 or not 2 <= fit["min_pts"][g] < min(sizes):
                raise OddpointError("its `points` do not fit its densities and `min_pts`")

    def r_call(self, run: Run) -> RCall:
        call = super().r_call(run)
        if run.origin is not Origin.OWN:
            call.packages.add("dbscan")
            call.arguments["new_rows"] = Code("lof_new_rows")
        for reference in call.references.values():
            del reference["k_distance"], reference["density"], reference["factor"]
        return call

    def estimate_sizes(self, fit: Fit, p: int) -> dict[str, Floats]:
        return dict.fromkeys(("center", "scale"), fit["scale"])

    def rounding(self, run: Run) -> Floats:
        offset = np.nan_to_num(np.abs(run.fit["center"]) / run.fit["scale"], posinf=0)
        return np.asarray(super().rounding(run) * (1 + offset.max(axis=1)))

    def known_faults(self, run: Run) -> list[KnownFault]:
        note = "dbscan's tree skips a tied neighbour here, so R searched without the tree."
        applies = run.origin is Origin.OWN and run.fit.n.max() <= _MOST_FOR_LINEAR_SEARCH
        return [KnownFault(note, {"search": "linear"})] * bool(applies)

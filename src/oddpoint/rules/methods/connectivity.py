"""Standardised connectivity in a network of samples (Oldham, Langfelder and Horvath 2012)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from oddpoint import wording
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.moments.double_double import add_rounded, two_sum
from oddpoint.numerics.moments.groups import one_block, scale_groups
from oddpoint.numerics.neighbours.dissimilarities import square
from oddpoint.rules import register
from oddpoint.rules.base import View
from oddpoint.rules.chance import Chance
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Estimates, Origin, Run, Verdicts
from oddpoint.rules.sample import Sample
from oddpoint.rules.wide import SPARSE, WideRule, by_row, distances_between
from oddpoint.wording import number

_SIMULATED_ROWS, _SEED = 200_000, 1977
#: Connectivities that vary by less than this share of the number of rows differ by rounding only.
_ROUNDING = 1e-12
#: So many multiples of 2⁻⁵³, none above 1, have a sum that 64 bits hold.
_EXACT_ROWS = 2047


@register("connectivity")
@dataclass(frozen=True)
class Connectivity(WideRule):
    """Samples have many columns, and one may be unlike the others in any direction."""

    score_name = "SDs below the mean connectivity"
    states_cutoff = True

    threshold: float = option(2.5, "Flag a Z.k below minus this.", Number(0, 70))

    def fewest_rows(self) -> tuple[int, str]:
        """No z-score among n values exceeds (n - 1)/√n."""
        root = (self.threshold + math.sqrt(self.threshold**2 + 4)) / 2
        remedy = f"lower {wording.option('threshold')}, or use method 'pca'"
        return max(math.floor(root**2) + 1, 3), remedy

    def fit_rows(self, x: Floats, used: Bools) -> Estimates | Problem:
        if isinstance(distances := distances_between(x), Problem):
            return distances
        adjacency = square((distances / distances.max()) ** 2, len(x))
        k = _column_sums(np.subtract(1, adjacency, out=adjacency)) - 1
        if np.ptp(k) <= _ROUNDING * len(x):
            return Problem("all rows are equally connected", "check the columns")
        _, center, sd = scale_groups(one_block(k[:, None]), 1, 1)
        return {"connectivity": k, "z_k": (k - center[0]) / sd[0]}

    def judge_group(self, part: Sample, estimates: Estimates, origin: Origin) -> Verdicts:
        details = {name: by_row(estimates, name) for name in ("connectivity", "z_k")}
        unassessed = {SPARSE: estimates["kept"] == 0}
        return Verdicts(-details["z_k"], self.threshold, unassessed=unassessed, details=details)

    @property
    def clean_data(self) -> str:
        return "clean normal data with independent, equally spread columns"

    def chance(self, run: Run, groups: Ints, rows: Ints) -> Chance:
        """Z.k is minus the z-score of the squared distance from the mean, a chi-square variable."""
        columns = np.isfinite(run.fit["center"][groups]).sum(axis=1)
        kinds, kind_of = np.unique(np.column_stack([rows, columns]), axis=0, return_inverse=True)
        random, found = np.random.RandomState(_SEED), []
        for n, p in kinds.tolist():
            squared = random.chisquare(p, (_SIMULATED_ROWS // min(len(kinds), 10) // n, n))
            limit = squared.mean(axis=1) + self.threshold * squared.std(axis=1, ddof=1)
            flags = (squared > limit[:, None]).sum(axis=1)
            found.append((flags.mean(), (flags == 0).mean()))
        expected, none = np.array(found)[kind_of.ravel()].T
        return Chance(expected, none, simulated=True)

    @property
    def estimator(self) -> str:
        return (
            "the network of adjacencies 1 - (d / max d)^2, where d is the Euclidean distance in "
            + self._columns_as
        )

    def criterion(self, p: int, origin: Origin) -> str:
        return f"its standardised connectivity (Z.k) was below -{number(self.threshold, 10)}"

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("oldham2012",)

    def views(self, p: int) -> list[View]:
        caption = "A sample with a low connectivity is far from the others as a whole."
        return [View("connectivity", "Connectivity", caption)]

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return ("dist", "colSums", "scale")


def _column_sums(adjacency: Floats) -> Floats:
    """R's ``colSums``, which rounds each partial sum to 64 bits.

    For t from 0 to 1, the double 1 − t is a multiple of 2⁻⁵³. So the first rows lose nothing, and
    are added as whole numbers. That makes a first screening of 1,500 × 20 twice as fast.
    """
    counts = np.add.reduce((adjacency[:_EXACT_ROWS] * 2.0**53).astype(np.uint64))
    top, rest = np.divmod(counts, np.uint64(2048))
    high, low = two_sum(top * 2.0**-42, rest * 2.0**-53)
    for row in adjacency[_EXACT_ROWS:]:
        high, low = add_rounded(high, low, row, np.zeros(1))
    return np.asarray(high)

"""Rows outside the largest cluster of a sample tree."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddpoint import wording
from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.neighbours.trees import agglomerate, cut, groups_at
from oddpoint.rules import register
from oddpoint.rules.base import View
from oddpoint.rules.explanation import Row, RowExplanation
from oddpoint.rules.options import Number, option
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Estimates, Origin, Run, Verdicts
from oddpoint.rules.sample import Sample
from oddpoint.rules.wide import SPARSE, WideRule, by_row, distances_between
from oddpoint.wording import counted, number

#: A flagged cluster with this share of the rows is more likely a batch than a set of faults.
_BATCH_SHARE = 0.2


@register("tree")
@dataclass(frozen=True)
class Tree(WideRule):
    """Samples have many columns, and you cut their dendrogram to set odd ones apart.

    Clusters that tie for the largest all pass, so that the order of the rows does not decide.
    """

    score_name = "height of joining the largest cluster"
    states_cutoff = True

    k: int | None = option(None, "How many clusters to cut the tree into.", Number(1, whole=True))
    height: float | None = option(None, "The height at which to cut the tree.", Number(0))
    linkage: str = option(
        "average", "As hclust's method.", "average", "complete", "single", "ward.D2", "ward.D"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.k is None) == (self.height is None):
            raise OddpointError(
                f"Method 'tree' needs either {wording.option('k')}, the number of clusters, or "
                f"{wording.option('height')}. Start with {wording.option('k', 2)}, and choose the "
                "cut from the plot; or use method 'connectivity', which needs none."
            )

    def fewest_rows(self) -> tuple[int, str]:
        return (self.k or 2) + 1, "add rows" + f", or lower {wording.option('k')}" * bool(self.k)

    def fit_rows(self, x: Floats, used: Bools) -> Estimates | Problem:
        if isinstance(distances := distances_between(x), Problem):
            return distances
        merge, heights = agglomerate(distances, len(x), self.linkage)
        k = self.k or groups_at(heights, self.height or 0)
        if k == len(x):
            return Problem(
                "the cut leaves every row on its own",
                f"raise {wording.option('height')}: the rows join between heights "
                f"{number(heights[0])} and {number(heights[-1])}",
            )
        cluster = cut(merge, k)
        size = np.bincount(cluster)[cluster]
        return {
            "merge": merge,
            "heights": heights,
            "cluster": cluster,
            "cluster_size": size,
            "joins": _joining_heights(merge, heights, size == size.max()),
            # A cut into k lies midway between the last merge that is made and the next.
            "cut": self.height or (heights[-k] + heights[-k + 1]) / 2,
        }

    def judge_group(self, part: Sample, estimates: Estimates, origin: Origin) -> Verdicts:
        details = {name: by_row(estimates, name) for name in ("cluster", "cluster_size")}
        return Verdicts(
            by_row(estimates, "joins"),
            estimates["cut"],
            details["cluster_size"] < estimates["cluster_size"].max(),
            {SPARSE: estimates["kept"] == 0},
            details,
        )

    def explain(self, row: Row, estimates: Estimates) -> RowExplanation:
        why, size = super().explain(row, estimates), int(row.detail("cluster_size"))
        place = f"in a cluster of {size:,}" if size > 1 else "alone on its branch"
        return RowExplanation(f"{place}, {why.text}", why.columns)

    @property
    def estimator(self) -> str:
        return f"the tree of Euclidean distances in {self._columns_as} ({self.linkage} linkage)"

    def criterion(self, p: int, origin: Origin) -> str:
        where = f"into {self.k} clusters" if self.k else f"at height {self.height:.10g}"
        return f"it lay outside the largest cluster when the tree was cut {where}"

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return ("lance1967",)

    def _notes(self, run: Run, g: int) -> list[str]:
        size, heights = run.fit["cluster_size"][g], run.fit["heights"][g]
        ties, runner_up = (size == size.max()).sum() // size.max(), size[size < size.max()]
        is_batch = len(runner_up) and runner_up.max() >= max(_BATCH_SHARE * len(size), 3)
        notes = {
            f"The cut lies above the whole tree, whose top is at {number(heights[-1])}.": (
                size.max() == len(size)
            ),
            f"{counted(int(ties), 'cluster')} tie for the largest, and none of them is flagged.": (
                ties > 1
            ),
            "So large a flagged cluster is more likely a batch or a condition than a set of "
            f"faults; if so, screen with {wording.option('by')}.": is_batch,
            "The cut falls between merges of equal height, so the order of the rows decides it.": (
                self.k and heights[-self.k] == heights[1 - self.k]
            ),
        }
        return [*(note for note, holds in notes.items() if holds), *super()._notes(run, g)]

    def caveats(self, run: Run) -> list[str]:
        sizes = run.fit["cluster_size"][run.fit.usable]
        is_tied = any((size == size.max()).sum() > size.max() for size in sizes)
        return [*super().caveats(run), "Clusters that tied for the largest all passed." * is_tied]

    def views(self, p: int) -> list[View]:
        caption = "A sample that joins far above the others is suspect. Choose the cut from here."
        return [View("dendrogram", "Sample tree", caption)]

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return (*("scale",) * self.scale, "dist", "hclust", "cutree")

    @property
    def cutoff_is_estimated(self) -> bool:
        return self.k is not None


def _joining_heights(merge: Ints, heights: Floats, is_main: Bools) -> Floats:
    """The lowest height at which each row shares a branch with another of the main rows."""
    # The lists are indexed by the entries of ``merge``, so the rows count back from their ends.
    n, steps = len(is_main), merge.tolist()
    holds_main, lowest = [False] * n + is_main[::-1].tolist(), [np.inf] * (2 * n)
    for step, (left, right) in enumerate(steps, start=1):
        holds_main[step] = holds_main[left] or holds_main[right]
    for step, height in zip(range(n - 1, 0, -1), heights[::-1].tolist(), strict=True):
        (left, right), above = steps[step - 1], lowest[step]
        here = min(above, height)
        lowest[left] = here if holds_main[right] else above
        lowest[right] = here if holds_main[left] else above
    return np.array(lowest[: n - 1 : -1])

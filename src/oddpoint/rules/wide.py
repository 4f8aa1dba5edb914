"""What the rules for sample QC have in common: rows are samples, and columns may be far more."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from oddpoint import wording
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.moments.column_sums import all_column_means, column_spreads
from oddpoint.numerics.neighbours.dissimilarities import row_distances
from oddpoint.progress import Report
from oddpoint.rules.base import Rule
from oddpoint.rules.explanation import Row, RowExplanation
from oddpoint.rules.options import option
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Estimates, Fit, Run, Shapes
from oddpoint.rules.sample import Sample
from oddpoint.wording import counted, number, quoted

#: The distances between this many rows take 200 MB as a matrix.
MOST_ROWS = 5000
#: With this many rows, and ten times as many as columns, the rows may well be genes.
_SUSPICIOUS_ROWS = 1000
_LARGEST, _SMALLEST = 1e140, 1e-140
_TRANSPOSE = "if the samples are in columns, transpose the table first (df.T in pandas, t() in R)"
SPARSE = Problem("half or more of its values are missing or infinite")


@dataclass(frozen=True)
class WideRule(Rule):
    """Compares the rows that have most of their values, in the columns that vary among them.

    Of the estimates, ``kept`` marks those rows, and ``center`` is NaN for every other column.
    ``far`` is each kept row's root mean square distance from the centre.
    """

    complete_rows = False
    most_columns = 100_000
    takes_more_columns_than_rows = skips_gaps = True
    r_scripts = ("samples",)
    #: Whether it needs every value of the rows and columns that it uses.
    needs_every_value: ClassVar[bool] = False

    scale: bool = option(False, "Standardise the columns first.", True, False)

    @abstractmethod
    def fewest_rows(self) -> tuple[int, str]:
        """How many rows it needs, and what to do with fewer."""

    @abstractmethod
    def fit_rows(self, x: Floats, used: Bools) -> Estimates | Problem:
        """The rule's own estimates, from the kept rows in the ``used`` columns."""

    @property
    def needs_whole_rows(self) -> bool:
        return False

    def shapes(self, p: int) -> Shapes:
        return {"center": (p,), "spread": (p,), "kept": (-1,), "far": (-1,)}

    def fit_group(self, part: Sample, progress: Report) -> Estimates | Problem:
        x = finite_or_nan(part.x)
        kept, used = self._usable(x)
        x, (needed, remedy) = x[kept][:, used], self.fewest_rows()
        if len(x) < needed:
            fact = f"too few rows: {counted(len(x), 'usable row')}, where {needed} are needed"
            return Problem(fact, remedy)
        if not used.any():
            fact = "no column both varies and has enough values"
            return Problem(fact, "check the columns, or fill in the missing values")
        sizes = np.fmax.reduce(np.abs(x))
        if sizes.max() > _LARGEST or (sizes.min() if self.scale else sizes.max()) < _SMALLEST:
            return Problem("the values are too large or too small to square", "change the units")
        center, spread = np.full((2, part.p), np.nan)
        center[used] = all_column_means(x, skip_missing=True) if self.scale else _means(x)
        y = x - center[used]
        spread[used] = column_spreads(y) if self.scale else 1.0
        y /= spread[used]
        found = self.fit_rows(y if self.scale or self.needs_every_value else x, used)
        if isinstance(found, Problem):
            return found
        far = np.sqrt(np.nansum(y * y, axis=1) / np.isfinite(y).sum(axis=1).clip(1))
        shared = {"center": center, "spread": spread, "kept": kept * 1.0, "far": far}
        return shared | found | {"n": len(x)}

    def _usable(self, x: Floats) -> tuple[Bools, Bools]:
        """The rows and the columns to compare. Gaps cost whichever of the two there are more of."""
        present = ~np.isnan(x)
        filled = present[:, 2 * present.sum(axis=0) > present.any(axis=1).sum()]
        kept = 2 * filled.sum(axis=1) > filled.shape[1]
        if self.needs_every_value and filled.shape[1] <= len(x):
            kept &= filled.all(axis=1)
        rows, counts = x[kept], present[kept].sum(axis=0)
        has_enough = counts == len(rows) if self.needs_every_value else 2 * counts > len(rows)
        varies = np.fmax.reduce(rows, initial=-np.inf) > np.fmin.reduce(rows, initial=np.inf)
        return kept, has_enough & varies

    def explain(self, row: Row, estimates: Estimates) -> RowExplanation:
        """The score is shared out as the squared distance from the mean is."""
        gaps = ((finite_or_nan(row.x) - estimates["center"]) / estimates["spread"]) ** 2
        times = np.sqrt(np.nanmean(gaps)) / np.median(estimates["far"])
        lead = f"it is {number(times, 3)} times as far from the mean as the median row"
        return self._shared_out(row, estimates, lead * bool(times < np.inf), np.nan_to_num(gaps))

    def _shared_out(
        self, row: Row, estimates: Estimates, lead: str, parts: Floats
    ) -> RowExplanation:
        """Name the column with the largest part, beside the mean of the other rows."""
        center, top = estimates["center"], int(parts.argmax())
        others = center + (center - row.x) / (row.n - 1) if row.is_own else center
        others[np.abs(others) < 1e-12 * np.abs(row.x)] = 0
        expected, weights = row.untransformed(others), parts / (parts.sum() or 1)
        text = [lead]
        if weights[top] > 0:
            percent = "under 1%" if weights[top] < 0.01 else f"{weights[top]:.0%}"
            against = row.against(top, expected, "the others average")
            text.append(f"{row.stated(top)} {against} (the largest share, {percent})")
        text = list(filter(None, text)) or ["it lies at the mean"]
        return RowExplanation("; ".join(text), {"expected": expected, "share": weights * row.score})

    def shown_estimates(self, fit: Fit, p: int) -> dict[str, Floats]:
        return {}

    def estimate_sizes(self, fit: Fit, p: int) -> dict[str, Floats]:
        return {}

    @property
    def _columns_as(self) -> str:
        return "the standardised columns" if self.scale else "the unscaled columns"

    def _unused(self, run: Run, groups: list[int]) -> str:
        """``120 columns were constant or ...``, or nothing."""
        counts = np.isnan(run.fit["center"][groups]).sum(axis=1)
        if not counts.any():
            return ""
        gaps = "a missing value" if self.needs_every_value else "half or more of the values missing"
        return (
            f"{'Up to ' * bool(np.ptp(counts))}{counts.max():,} of the {run.sample.p:,} columns "
            f"played no part{' in a group' * (len(groups) > 1)}, being constant or having {gaps}."
        )

    def caveats(self, run: Run) -> list[str]:
        return [self._unused(run, np.flatnonzero(run.fit.usable).tolist())]

    def notes(self, run: Run, tally: object) -> dict[int, str]:
        groups = np.flatnonzero(run.fit.usable).tolist()
        found = {g: " ".join(filter(None, self._notes(run, g))) for g in groups}
        return {g: note for g, note in found.items() if note}

    def _notes(self, run: Run, g: int) -> list[str]:
        rows, p = run.sample.members(g), run.sample.p
        notes = [self._unused(run, [g])]
        if len(rows) >= max(_SUSPICIOUS_ROWS, 10 * p):
            notes.insert(0, f"Each of the {len(rows):,} rows was taken for a sample; {_TRANSPOSE}.")
        rows = rows[run.assessment.assessed[rows] & ~run.assessment.flagged[rows]]
        if not self.scale and len(rows) > 2:
            gaps = finite_or_nan(run.sample.take(rows)) - run.fit["center"][g]
            squares = np.nan_to_num(gaps * gaps).sum(axis=0)
            heaviest = np.argsort(-squares)[: max(p // 100, 1)]
            if (share := squares[heaviest].sum() / (squares.sum() or 1)) > 0.6 + 1 / p:
                names = quoted((run.sample.names[j] for j in heaviest), 3)
                notes.append(
                    f"Of the variance, {share:.0%} is in {names}, so the other columns count for "
                    f"little. Use {wording.option('scale', True)} if the units differ, or "
                    f"{wording.option('transform', 'log1p')} for counts."
                )
        return notes


def _means(x: Floats) -> Floats:
    """Column means in two passes, where R's last bit is not worth compiling for."""
    mean = np.nanmean if np.isnan(x).any() else np.mean
    first = mean(x, axis=0)
    return np.asarray(first + mean(x - first, axis=0))


def finite_or_nan(x: Floats) -> Floats:
    """Infinite values as missing. R's NA becomes a plain NaN too, which ``np.fmax`` skips."""
    return np.where(np.isfinite(x), x, np.nan)


def distances_between(x: Floats) -> Floats | Problem:
    """R's ``dist``, which scales a pair's sum up for the columns that either row lacks."""
    if len(x) > MOST_ROWS:
        fact = f"{len(x):,} rows are more than the limit of {MOST_ROWS:,} samples"
        return Problem(fact, f"{_TRANSPOSE}, and otherwise use method 'lof'")
    distances = row_distances(x)
    if np.isnan(distances).any():
        return Problem("two rows have no varying column in common", "leave out the emptier one")
    return distances


def by_row(estimates: Estimates, name: str) -> Floats:
    """An estimate that has a value for each kept row, with NaN for the group's other rows."""
    values = np.full(len(estimates["kept"]), np.nan)
    values[estimates["kept"] == 1] = estimates[name]
    return values

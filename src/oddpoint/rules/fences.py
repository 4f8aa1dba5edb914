"""What the rules that judge each column alone have in common."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.jit.threads import split_range
from oddpoint.progress import Report
from oddpoint.rules.base import Assessment, Fit, Origin, Rule
from oddpoint.rules.chance import Chance
from oddpoint.rules.explanation import Account, Row, beside
from oddpoint.rules.sample import Sample
from oddpoint.wording import as_given, counted, listed, number

#: Rows are scored in runs that fit the processor's cache.
_RUN = 1 << 15


@dataclass(frozen=True)
class FenceRule(Rule):
    """Flags a row if any of its cells is out. It is fine only if all its cells are in."""

    is_joint: ClassVar[bool] = False

    @property
    @abstractmethod
    def limit(self) -> float:
        """The score above which a cell is out."""

    @abstractmethod
    def fit_column(self, x: Floats, sample: Sample) -> dict[str, Any]:
        """One column's estimates by group, among them the ``count`` of values and a ``center``."""

    @abstractmethod
    def fences(self, estimates: dict[str, Any]) -> tuple[Floats, Floats]:
        """The lowest and highest values that are in."""

    @abstractmethod
    def cell_scores(self, x: Floats, estimate: Any) -> Floats:
        """The scores of values, where ``estimate(name)`` gives that estimate for each of them."""

    @abstractmethod
    def obstacles(self, estimates: dict[str, Any], flags: Any, *, is_own: bool) -> dict[str, Bools]:
        """Why one column cannot be judged, with the groups that each reason holds for.

        A reason may use ``{column}`` and ``{values}``; ``flags()`` counts each group's flags.
        """

    def severity(self, x: Floats, estimate: Any) -> Bools | None:
        """Which of these out values are extreme, for rules that tell mild from extreme."""
        return None

    def fit(self, sample: Sample, progress: Report) -> Fit:
        columns = [self.fit_column(x, sample) for x in sample.columns]
        estimates = {
            name: np.stack([column[name] for column in columns], axis=1, dtype=float)
            for name in columns[0]
        }
        return Fit(estimates["count"].max(axis=1).astype(np.int64), estimates)

    def score(self, sample: Sample, fit: Fit, *, is_own: bool) -> Floats:
        return np.asarray(np.fmax.reduce([self._scores(sample, fit, j) for j in range(sample.p)]))

    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment:
        obstacles: dict[int, str] = {}
        out_cells = []
        for j in range(sample.p):
            scores, out, judged = self.judge_column(sample, fit, j, origin, obstacles)
            out_cells.append((rows := np.flatnonzero(out), scores[rows]))
            if j == 0:
                score, flagged, complete = scores, out, judged
            else:
                np.fmax(score, scores, out=score)
                flagged |= out
                complete &= judged
        # A flagged row has the score of its worst out cell, not of one that could not be judged.
        for rows, _ in out_cells:
            score[rows] = 0
        for rows, scores in out_cells:
            score[rows] = np.maximum(score[rows], scores)
        return Assessment(
            score,
            flagged,
            flagged | complete,
            np.full(sample.groups, self.limit),
            obstacles | fit.problems,
            partial(self._details, sample, fit, out_cells),
        )

    def _details(self, sample: Sample, fit: Fit, out: list[tuple[Ints, Floats]]) -> dict[str, Any]:
        return _cell_columns(self.cells(sample, fit, out), sample)

    def cells(self, sample: Sample, fit: Fit, out: list[tuple[Ints, Floats]]) -> dict[str, Any]:
        """Every cell that is out, by row and then from the highest score down."""
        rows, scores = map(np.concatenate, zip(*out, strict=True))
        column = np.repeat(np.arange(sample.p), [len(found) for found, _ in out])
        x = np.concatenate([sample.columns[j][found] for j, (found, _) in enumerate(out)])
        group = sample.group_of(rows)
        cells = {"row": rows, "column": column, "score": scores}
        cells["high"] = x > fit["center"][group, column]
        with np.errstate(all="ignore"):
            extreme = self.severity(x, lambda name: fit[name][group, column])
        if extreme is not None:
            cells["extreme"] = extreme
        order = np.lexsort((-scores, rows)) if sample.p > 1 else slice(None)
        return {name: values[order] for name, values in cells.items()}

    def chance(self, p: int, cutoff: Floats, n: Ints, rows: Ints, origin: Origin) -> Chance:
        """Columns are taken as independent, which gives the most flags."""
        one = self.column_chance(cutoff, n, rows, origin)
        expected = rows * (1 - (1 - one.expected_by_group / rows) ** p)
        return Chance(expected, one.none_by_group**p, one.simulated)

    def column_chance(self, cutoff: Floats, n: Ints, rows: Ints, origin: Origin) -> Chance:
        """The same for a single column."""
        return super().chance(1, cutoff, n, rows, origin)

    def explain(self, row: Row, estimates: dict[str, Any]) -> Account:
        with np.errstate(all="ignore"):
            scores = self.cell_scores(row.x, estimates.__getitem__)
            lower, upper = map(row.untransformed, self.fences(estimates))
            extreme = self.severity(row.x, estimates.__getitem__)
        blocked = self.obstacles(estimates, lambda: scores > self.limit, is_own=row.is_own)
        out = (scores > self.limit) & ~np.any(list(blocked.values()), axis=0)
        side = np.where(out, np.where(row.x > estimates["center"], "high", "low"), "")
        phrases = [
            f"{row.names[j]} is {as_given(row.values[j])}, "
            + (
                f"above the upper limit {beside(upper[j], row.values[j])}"
                if side[j] == "high"
                else f"below the lower limit {beside(lower[j], row.values[j])}"
            )
            + ("" if extreme is None else " (extreme)" if extreme[j] else " (mild)")
            for j in np.argsort(-scores)
            if out[j]
        ]
        text = "; ".join(phrases[:3]) + (f"; and {len(phrases) - 3} more" if phrases[3:] else "")
        columns = {"lower": lower, "upper": upper, "score": scores, "side": side}
        return Account(text or "every value is within its limits", columns)

    def _scores(self, sample: Sample, fit: Fit, j: int) -> Floats:
        x, scores = sample.columns[j], np.empty(len(sample))
        # The NaN at the end serves the rows without a group, whose code is -1.
        tables = {name: np.append(value[:, j], np.nan) for name, value in fit.estimates.items()}

        def fill(start: int, stop: int) -> None:
            with np.errstate(all="ignore"):
                for first in range(start, stop, _RUN):
                    run = slice(first, min(first + _RUN, stop))
                    codes = 0 if sample.codes is None else sample.codes[run]
                    scores[run] = self.cell_scores(
                        x[run], lambda name, g=codes: tables[name].take(g)
                    )

        split_range(fill, len(x), 4 * _RUN)
        return scores

    def judge_column(
        self, sample: Sample, fit: Fit, j: int, origin: Origin, obstacles: dict[int, str]
    ) -> tuple[Floats, Bools, Bools]:
        """Scores, which are out, and which were judged. Adds the column's obstacles."""
        scores = self._scores(sample, fit, j)
        out, judged = scores > self.limit, ~np.isnan(scores)
        estimates = {name: value[:, j] for name, value in fit.estimates.items()}
        found = {"column {column} has no values to compare with": estimates["count"] == 0}
        found |= self.obstacles(estimates, lambda: sample.count(out), is_own=origin is Origin.OWN)
        for reason, groups in found.items():
            for g in np.flatnonzero(groups).tolist():
                values = counted(int(np.nan_to_num(estimates["count"][g])), "value")
                obstacles.setdefault(
                    g, reason.format(column=repr(str(sample.names[j])), values=values)
                )
        if (blocked := np.any(list(found.values()), axis=0)).any():
            judged &= ~sample.per_row(blocked, True)
            out &= judged
        return scores, out, judged


@dataclass(frozen=True)
class SpreadRule(FenceRule):
    """Flags values more than ``threshold`` times a ``scale`` away from a ``center``."""

    threshold: float = 3.0

    def __post_init__(self) -> None:
        self._set_number("threshold", 0)

    @property
    def limit(self) -> float:
        return self.threshold

    def shapes(self, p: int) -> dict[str, tuple[int, ...]]:
        return dict.fromkeys(("count", "center", "scale"), (p,))

    def fences(self, estimates: dict[str, Any]) -> tuple[Floats, Floats]:
        reach = self.threshold * estimates["scale"]
        return estimates["center"] - reach, estimates["center"] + reach

    def cell_scores(self, x: Floats, estimate: Any) -> Floats:
        return np.asarray(np.abs(x - estimate("center")) / estimate("scale"))

    def _criterion(self, units: str, center: str) -> str:
        return (
            f"a value lay more than {number(self.threshold, 10)} {units} from its column's {center}"
        )


def _cell_columns(cells: dict[str, Any], sample: Sample) -> dict[str, Any]:
    """For the result table: each flagged row's worst cell, and all its out cells in words."""
    rows = cells["row"]
    worst = np.flatnonzero(np.diff(rows, prepend=-1))

    def spread(codes: Any, categories: list[Any]) -> pd.Categorical:
        full = np.full(len(sample), -1, dtype=np.min_scalar_type(-len(categories) - 1))
        full[rows[worst]] = codes
        return pd.Categorical.from_codes(
            full, pd.Index(categories, tupleize_cols=False), validate=False
        )

    columns = {
        "column": spread(cells["column"][worst], list(sample.names)),
        "side": spread(cells["high"][worst], ["low", "high"]),
    }
    if "extreme" in cells:
        columns["severity"] = spread(
            np.logical_or.reduceat(cells["extreme"], worst), ["mild", "extreme"]
        )
    if sample.p > 1:
        words = [f"{name} {side}" for name in sample.names for side in ("low", "high")]
        parts = [words[code] for code in (2 * cells["column"] + cells["high"]).tolist()]
        ends = [*worst[1:].tolist(), len(rows)]
        texts = [listed(parts[a:b], sample.p) for a, b in zip(worst.tolist(), ends, strict=False)]
        codes, distinct = pd.factorize(np.array(texts, dtype=object))
        columns["outside"] = spread(codes, list(distinct))
    return columns

"""What the rules that judge each column alone have in common."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Bools, Ints
from oddpoint.progress import Report, silent
from oddpoint.rules.base import SCORES, Rule, View
from oddpoint.rules.chance import Chance
from oddpoint.rules.explanation import Row, RowExplanation, beside
from oddpoint.rules.loops import fit_each
from oddpoint.rules.options import option
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Assessment, Columns, Estimates, Fit, Once, Origin, Run, Shapes
from oddpoint.rules.sample import Sample
from oddpoint.wording import listed, number


@dataclass(frozen=True)
class ColumnRule(Rule):
    """Flags a row if any of its cells is out. It is fine only if all its cells are in.

    ``fit_group`` and ``judge_group`` get one column at a time. The ``details`` of the verdicts
    say which values are ``high``, and may give their ``lower`` and ``upper`` limits.
    """

    is_joint = False
    takes_more_columns_than_rows = True
    #: The numbers that ``fit_group`` estimates of a column.
    estimated: ClassVar[tuple[str, ...]] = ()
    #: Whether each column's verdicts are kept, to explain rows and to give their ``details``.
    keeps_columns: ClassVar[bool] = True
    #: Whether ``criterion`` names the side that is judged, which ``flags_if`` otherwise adds.
    states_side: ClassVar[bool] = False

    side: str = option("both", "Which values to flag.", "both", "low", "high", decides=True)

    @property
    def share_of_sides(self) -> float:
        """The share of a symmetric rule's chance flags that ``side`` keeps."""
        return 1.0 if self.side == "both" else 0.5

    def shapes(self, p: int) -> Shapes:
        return dict.fromkeys(("count", *self.estimated), (p,))

    def fit_group(self, part: Sample, progress: Report) -> Estimates | Problem:
        return {"n": np.count_nonzero(~np.isnan(part.columns[0]))}

    def fit_column(self, one: Sample) -> Fit:
        """A column's fit in every group."""
        shapes: Shapes = dict.fromkeys(self.estimated, ())
        return fit_each(self.fit_group, one, self._rows(one), shapes, silent)

    def assess_column(self, one: Sample, fit: Fit, origin: Origin) -> Assessment:
        """A column's verdicts in every group, on both sides."""
        return super().assess(one, fit, origin)

    def cell_details(self, one: Sample, fit: Fit, done: Assessment, rows: Ints) -> Columns:
        """Whether those values are ``high``, and for some rules whether they are ``extreme``."""
        return {"high": done.details().get("high", done.flagged)[rows] == 1}

    def fit(self, sample: Sample, progress: Report) -> Fit:
        fits = [self.fit_column(sample.column(j)) for j in range(sample.p)]
        counts = np.stack([fit.n for fit in fits], axis=1, dtype=float)
        estimates = {"count": counts} | {
            name: np.stack([fit[name] for fit in fits], axis=1, dtype=float)
            for name in self.estimated
        }
        problems = {g: problem for fit in fits[::-1] for g, problem in fit.problems.items()}
        return Fit(counts.max(axis=1).astype(np.int64), estimates, problems)

    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment:
        kept, out_cells = [], []
        for j in range(sample.p):
            done, cells = self._judged(sample, fit, j, origin)
            out_cells.append(cells)
            kept += [done] * self.keeps_columns
            if j == 0:
                score = done.score.copy() if self.keeps_columns else done.score
                flagged, complete, obstacles = done.flagged, done.assessed, done.obstacles
            else:
                np.fmax(score, done.score, out=score)
                flagged, complete = flagged | done.flagged, complete & done.assessed
                obstacles = done.obstacles | obstacles
        # A flagged row has the score of its worst out cell, not of one that could not be judged.
        score[flagged] = -np.inf
        for cells in out_cells:
            score[cells["row"]] = np.maximum(score[cells["row"]], cells["score"])
        details = partial(_cell_columns, out_cells, sample)
        merged = Assessment(score, flagged, flagged | complete, done.cutoff, obstacles, details)
        return _with_columns(merged, kept, sample) if kept else merged

    def flagged_in(self, run: Run, column: int) -> Bools:
        return self._judged(run.sample, run.fit, column, run.origin)[0].flagged

    def limits(self, run: Run, group: int, column: int) -> Sequence[float]:
        details, rows = run.assessment.by_column[column].details(), run.sample.members(group)
        ends = [pd.Series(details[n][rows]).dropna() for n in ("lower", "upper") if n in details]
        return [values.iloc[0] for values in ends if values.nunique() == 1]

    def chance(self, run: Run, groups: Ints, rows: Ints) -> Chance | None:
        """Columns are taken as independent, which gives the most flags."""
        if run.assessment.by_column and not self.judges_in_parts:
            return self._chance_by_column(run, groups)
        first, p = Run(run.origin, run.sample.column(0), run.fit, run.assessment), run.sample.p
        one = self.column_chance(first, groups, rows)
        if one is None:
            return None
        expected = rows * (1 - (1 - one.expected_by_group / rows) ** p)
        return Chance(expected, one.none_by_group**p, one.simulated)

    def column_chance(self, run: Run, groups: Ints, rows: Ints) -> Chance | None:
        """The same for a single column."""
        return super().chance(run, groups, rows)

    def row_cells(self, row: Row, estimates: Estimates) -> Columns:
        """Each cell's ``score``, ``lower`` and ``upper`` limit, and if it is ``out``, ``high``."""
        i, columns = row.position, row.assessment.by_column
        details = [done.details() for done in columns]
        return {
            "score": np.array([done.score[i] for done in columns]),
            "out": np.array([done.flagged[i] for done in columns]),
        } | {
            name: np.array([found[name][i] if name in found else np.nan for found in details])
            for name in {"high", "lower", "upper"}.union(*details)
        }

    def how_out(self, row: Row, cells: Columns, j: int) -> str:
        """What follows "mass is 95," for a cell that is out. ``cells`` is from ``row_cells``."""
        is_high = cells["high"][j] == 1
        limit = row.untransformed(cells["upper" if is_high else "lower"])[j]
        if np.isnan(limit):
            score = number(cells["score"][j])
            return f"which is {'high' if is_high else 'low'} ({self.score_name}: {score})"
        how = "above the upper" if is_high else "below the lower"
        how += f" limit {beside(limit, row.values[j])}"
        if "extreme" in cells:
            how += " (extreme)" if cells["extreme"][j] else " (mild)"
        return how

    def explain(self, row: Row, estimates: Estimates) -> RowExplanation:
        cells = self.row_cells(row, estimates)
        lower, upper = row.untransformed(cells["lower"]), row.untransformed(cells["upper"])
        scores, side = cells["score"], np.where(cells["high"] == 1, "high", "low")
        out = [j for j in np.argsort(-scores, kind="stable").tolist() if cells["out"][j]]
        phrases = [f"{row.stated(j)}, {self.how_out(row, cells, j)}" for j in out[:3]]
        phrases += [f"and {len(out) - 3} more"] * (len(out) > 3)
        return RowExplanation(
            "; ".join(phrases) or "every value is within its limits",
            {
                "lower": lower,
                "upper": upper,
                "score": scores,
                "side": np.where(cells["out"], side, ""),
            },
        )

    def flags_if(self, p: int, origin: Origin) -> str:
        only = f", on the {self.side} side only" * (self.side != "both" and not self.states_side)
        return self.criterion(p, origin) + only

    def views(self, p: int) -> list[View]:
        alone = View("histogram", "Each column alone", "Each column's values, with any limits.")
        together = "This rule judges each column alone, so it does not flag an odd combination."
        scatter = [View("joint" if p == 2 else "pairs", "Columns together", together)] * (p > 1)
        return [alone, *scatter, SCORES]

    def _chance_by_column(self, run: Run, groups: Ints) -> Chance | None:
        """Each column can flag the rows that it assesses, whatever the others lack."""
        columns = run.assessment.by_column
        rows = run.sample.count(np.any([done.assessed for done in columns], axis=0))[groups]
        (passing, none), simulated = np.ones((2, len(groups))), False
        for j, done in enumerate(columns):
            own = run.sample.count(done.assessed)[groups]
            if not (some := own > 0).any():
                continue
            n = np.nan_to_num(run.fit["count"][:, j]).astype(np.int64)
            alone = Run(
                run.origin, run.sample.column(j), Fit(n, run.fit.at((slice(None), j))), done
            )
            if (one := self.column_chance(alone, groups[some], own[some])) is None:
                return None
            passing[some] *= 1 - one.expected_by_group / rows[some]
            none[some] *= one.none_by_group
            simulated |= one.simulated
        return Chance(rows * (1 - passing), none, simulated)

    def _judged(
        self, sample: Sample, fit: Fit, j: int, origin: Origin
    ) -> tuple[Assessment, Columns]:
        """A column's verdicts on the chosen side, and its cells that are out."""
        one, estimates = sample.column(j), fit.at((slice(None), j))
        fit = Fit(fit.n, estimates, fit.problems)
        done = self.assess_column(one, fit, origin)
        if self.side != "both":
            high = self.cell_details(one, fit, done, np.arange(len(one)))["high"]
            other = (high != (self.side == "high")) & ~np.isnan(done.score)
            details = dict(done.details())
            name, no_limit = ("lower", -np.inf) if self.side == "high" else ("upper", np.inf)
            if name in details:
                details[name] = np.where(np.isnan(details[name]), np.nan, no_limit)
            score, flagged = np.where(other, 0, done.score), done.flagged & ~other
            done = replace(done, score=score, flagged=flagged, details=partial(dict, details))
        rows = np.flatnonzero(done.flagged)
        cells = {"row": rows, "column": np.full(len(rows), j), "score": done.score[rows]}
        return done, cells | self.cell_details(one, fit, done, rows)


def its_values(p: int) -> str:
    """The subject of a criterion for a row of ``p`` columns."""
    return "its value" if p == 1 else "any of its values"


def _with_columns(merged: Assessment, columns: list[Assessment], sample: Sample) -> Assessment:
    """Give each row the cutoff and the details of the cell whose score it has."""
    is_shared, row_cutoff = np.all([c.cutoff == merged.cutoff for c in columns], axis=0), None
    if (merged.assessed & ~sample.per_row(is_shared, True)).any():
        rows = np.arange(len(sample))
        row_cutoff = np.array([c.cutoffs(sample, rows) for c in columns])[_worst(merged, columns)]
    reasons = None
    tables: dict[str, list[pd.DataFrame]] = {}
    for name, done in zip(sample.names, columns, strict=True):
        if (own := done.row_reason) is not None:
            reasons = own if reasons is None else np.where(pd.isna(reasons), own, reasons)
        for title, table in done.tables.items():
            tables.setdefault(title, []).append(table.assign(column=str(name)))
    return replace(
        merged,
        cutoff=np.where(is_shared, merged.cutoff, np.nan),
        details=Once(_worst_details, merged, columns),
        row_cutoff=row_cutoff,
        row_reason=reasons,
        tables={title: pd.concat(parts, ignore_index=True) for title, parts in tables.items()},
        by_column=tuple(columns),
    )


def _worst(merged: Assessment, columns: list[Assessment]) -> tuple[Ints, Ints]:
    """The column and the row of each cell that gives a row its score."""
    gives_it = [(c.score == merged.score) & (c.flagged == merged.flagged) for c in columns]
    return np.argmax(gives_it, axis=0), np.arange(len(merged.score))


def _worst_details(merged: Assessment, columns: list[Assessment]) -> Columns:
    found, gap = [c.details() for c in columns], np.full(len(merged.score), np.nan)
    names = dict.fromkeys(name for details in found for name in details if name != "high")
    worst = _worst(merged, columns)
    return merged.details() | {
        name: np.array([one.get(name, gap) for one in found])[worst] for name in names
    }


def _cell_columns(out_cells: list[Columns], sample: Sample) -> Columns:
    """For the result table: each flagged row's worst cell, and all its out cells in words."""
    cells = {name: np.concatenate([one[name] for one in out_cells]) for name in out_cells[0]}
    if sample.p > 1:
        order = np.lexsort((-cells["score"], cells["row"]))
        cells = {name: values[order] for name, values in cells.items()}
    rows = cells["row"]
    worst = np.flatnonzero(np.diff(rows, prepend=-1))

    def spread(codes: Ints, categories: list[Any]) -> Any:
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

"""Fit and judge a sample one group at a time."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError, SingularError
from oddpoint.numerics.arrays import Ints
from oddpoint.numerics.jit.threads import in_order
from oddpoint.progress import Report, part_of, silent
from oddpoint.rules.problems import Kind, Problem
from oddpoint.rules.results import Assessment, Columns, Estimates, Fit, Shapes, Verdicts
from oddpoint.rules.sample import Sample


def fit_each(
    fit_group: Callable[[Sample, Report], Estimates | Problem],
    sample: Sample,
    members: Callable[[int], Ints],
    shapes: Shapes,
    progress: Report,
    threads: int = 1,
) -> Fit:
    """A group that is refused, by a problem or an error, does not stop the others."""

    def fit_one(g: int) -> tuple[Estimates | Problem, int]:
        rows, report = members(g), part_of(progress, g, sample.groups) if threads == 1 else silent
        try:
            return fit_group(sample.part(rows), report), len(rows)
        except OddpointError as error:
            kind = Kind.SINGULAR if isinstance(error, SingularError) else Kind.OTHER
            return Problem(str(error).rstrip("."), kind=kind), len(rows)

    n, found, problems = [], [], {}
    for g, (one, size) in enumerate(in_order(fit_one, sample.groups, threads)):
        if isinstance(one, Problem):
            problems[g], one = one, {}
        n.append(one.pop("n", size))
        found.append(one)
        progress(g + 1, sample.groups)
    return Fit.of_groups(n, found, shapes, problems)


def judge_each(
    judge_group: Callable[[Sample, Estimates], Verdicts | Problem],
    sample: Sample,
    members: Callable[[int], Ints],
    fit: Fit,
) -> Assessment:
    """Every group's verdicts, with each row back in its place."""
    n = len(sample)
    score, row_cutoff = np.full((2, n), np.nan)
    flagged, assessed = np.zeros((2, n), dtype=bool)
    cutoff, obstacles, by_row = np.full(sample.groups, np.nan), dict(fit.problems), False
    reasons = None
    details: Columns = {}
    tables: dict[str, list[Columns]] = {}
    for g in np.flatnonzero(fit.usable).tolist():
        if not len(rows := members(g)):
            continue
        one = judge_group(sample.part(rows), fit.at(g))
        if isinstance(one, Problem):
            obstacles[g] = one
            continue
        place = slice(None) if len(rows) == n else rows
        score[place], row_cutoff[place] = one.score, one.cutoff
        if np.ndim(one.cutoff):
            by_row = True
        else:
            cutoff[g] = one.cutoff
        flagged[place] = one.score > one.cutoff if one.flagged is None else one.flagged
        assessed[place] = ~(np.isnan(one.score) | np.isnan(one.cutoff))
        for problem, chosen in reversed(list(one.unassessed.items())):
            reasons = np.full(n, None) if reasons is None else reasons
            reasons[rows[chosen]], assessed[rows[chosen]] = problem, False
        for name, values in one.details.items():
            if name not in details:
                details[name] = np.full(
                    n, np.nan if np.asarray(values).dtype.kind in "biuf" else None
                )
            details[name][place] = values
        for name, table in one.tables.items():
            columns = {str(key): np.asarray(values) for key, values in table.items()}
            if "row" in columns:
                columns["row"] = rows[columns["row"].astype(int)]
            columns["group"] = np.full(len(next(iter(columns.values()))), g)
            tables.setdefault(name, []).append(columns)
    return Assessment(
        score,
        flagged & assessed,
        assessed,
        cutoff,
        obstacles,
        partial(dict, details),
        row_cutoff if by_row else None,
        reasons,
        {name: _stacked(parts) for name, parts in tables.items()},
    )


def _stacked(parts: list[Columns]) -> pd.DataFrame:
    return pd.DataFrame({key: np.concatenate([part[key] for part in parts]) for key in parts[0]})

"""Carry out a plan on a table in memory: fit the rows that reach it, and judge them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools
from oddpoint.progress import progress_bar
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Fit
from oddpoint.rules.sample import Sample
from oddpoint.screening import guards
from oddpoint.screening.plan import Plan, not_among, require_usable
from oddpoint.screening.result import Screening
from oddpoint.tables.groups import Groups, find_groups


def run_plan(
    plan: Plan, frame: pd.DataFrame, skipped: Mapping[Problem, Bools], *, is_needed: bool = True
) -> Screening:
    """Screen a table. The ``skipped`` rows are neither fitted nor assessed, for those reasons.

    If the step ``is_needed``, it is an error that no group can be fitted.
    """
    groups = find_groups(frame, plan.by, plan.na)
    for problem, rows in plan.where.skipped.items() if plan.where else ():
        skipped = {**skipped, problem: rows}
    reached = not_among(skipped, len(frame)) if skipped else None
    if reached is not None:
        if is_needed and not reached.any():
            hints = plan.where.notes if plan.where else []
            fault = "No row is left to screen; check `where` and the earlier steps."
            raise OddpointError(" ".join([fault, *hints]))
        plan, groups = replace(plan, reached=reached), _with_rows(groups, reached, is_needed)
    sample = plan.sample(frame, groups)
    suspects = guards.suspects(plan, frame, sample)
    if reached is not None:
        codes = sample.group_of(np.arange(len(frame)))
        sample = replace(sample, codes=np.where(reached, codes, -1))
    guards.check_codes(suspects, frame, flagged=None)
    if plan.given is not None:
        fit = plan.given.fit_for(groups)
    else:
        with progress_bar("Fitting") as progress:
            fit = plan.rule.fit(sample, progress)
        if is_needed:
            require_usable(fit, groups, [] if plan.rule.skips_gaps else [sample])
    result = assess(plan, frame, groups, sample, fit, skipped)
    guards.check_codes(suspects, frame, result.assessment.flagged)
    return result


def assess(
    plan: Plan,
    frame: pd.DataFrame,
    groups: Groups,
    sample: Sample,
    fit: Fit,
    skipped: Mapping[Problem, Bools] | None = None,
) -> Screening:
    """Judge those rows by a fit that is in the order of ``groups``."""
    done, reference = plan.rule.assess(sample, fit, plan.origin), plan.reference(groups, fit)
    for problem, rows in reversed(list((skipped or {}).items())):
        done = replace(
            done, row_reason=np.where(rows, np.array(problem), np.array(done.row_reason))
        )
    if path := frame.attrs.get("source", {}).get("path"):
        inputs = dict.fromkeys([*reference.inputs, os.path.realpath(path)])
        reference = replace(reference, inputs=tuple(inputs))
    return Screening(
        plan.origin, sample, fit, done, frame, reference, groups, plan, skipped=skipped or {}
    )


def _with_rows(groups: Groups, reached: Bools, is_needed: bool) -> Groups:
    """The groups that have some of those rows, or all if none has."""
    if groups.codes is None:
        return groups
    used = np.setdiff1d(groups.codes[reached], [-1])
    if not len(used):
        if is_needed:
            raise OddpointError("No row that is left has a value in every column of `by`.")
        return groups
    values, coded = (tuple(v[used] for v in levels) for levels in (groups.values, groups.coded))
    return Groups(groups.by, pd.Index(used).get_indexer(pd.Index(groups.codes)), values, coded)

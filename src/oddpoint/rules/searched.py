"""Fit a rule that searches each group on its own, and then finishes them all at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from oddpoint.numerics.jit.blas import one_blas_thread
from oddpoint.numerics.jit.threads import thread_count
from oddpoint.numerics.linalg.lu import invert_each
from oddpoint.progress import Report
from oddpoint.rules.loops import fit_each
from oddpoint.rules.problems import Problem
from oddpoint.rules.results import Estimates, Fit, Shapes
from oddpoint.rules.sample import Sample
from oddpoint.rules.singular import covariance_problems

Found = TypeVar("Found")
#: From so many columns on, a search is mostly long steps of NumPy's, which threads take at once.
_WIDE, _MOST_THREADS = 8, 4
#: A search on a thread shows no progress and cannot be interrupted, so its group must be small.
_MOST_ROWS = 500


def fit_searched(
    search: Callable[[Sample, Report], Found | Problem],
    finish: Callable[[list[Sample], list[Found]], list[Estimates | Problem]],
    sample: Sample,
    shapes: Shapes,
    progress: Report,
    *,
    is_exhaustive: bool = False,
) -> Fit:
    """``finish`` gives each a ``center`` and ``cov``. These are checked, but for an exact fit's."""

    def search_group(part: Sample, progress: Report) -> Estimates | Problem:
        found = search(part, progress)
        return found if isinstance(found, Problem) else {"part": part, "found": found}

    threads, sizes = 1, sample.count(np.ones(len(sample), bool))
    if sample.p >= _WIDE and sizes.max() <= _MOST_ROWS and not is_exhaustive:
        threads = min(thread_count(), sample.groups, _MOST_THREADS)
    with one_blas_thread():
        searches = fit_each(search_group, sample, sample.complete_members, {}, progress, threads)
    n, groups, problems = searches.n, np.flatnonzero(searches.usable), dict(searches.problems)
    estimates: list[Estimates] = [{}] * len(n)
    if len(groups):
        ends = finish(list(searches["part"][groups]), list(searches["found"][groups]))
        for g, end in zip(groups.tolist(), ends, strict=True):
            if isinstance(end, Problem):
                problems[g] = end
            else:
                estimates[g] = end
    if checked := [g for g, end in enumerate(estimates) if end and "normal" not in end]:
        center, cov = (
            np.array([estimates[g][name] for g in checked]) for name in ("center", "cov")
        )
        for i, problem in covariance_problems(
            sample.names, n[checked], center, cov, invert_each(cov), sample.precision
        ).items():
            problems[checked[i]], estimates[checked[i]] = problem, {}
    return Fit.of_groups(n.tolist(), estimates, shapes, dict(sorted(problems.items())))

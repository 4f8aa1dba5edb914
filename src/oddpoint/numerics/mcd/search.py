"""FAST-MCD, stage by stage, visiting the subsets that robustbase visits.

The starts of a stage are drawn first, then stepped side by side, and ranked in the order drawn.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, groupby, islice
from typing import NamedTuple

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.mcd.estimates import estimate_subsets, invert
from oddpoint.numerics.mcd.planes import Plane, plane_of
from oddpoint.numerics.mcd.starts import batch_size, draw_rows, listed_starts, random_starts
from oddpoint.numerics.mcd.steps import concentrate, nearest_rows
from oddpoint.numerics.random.twister import uniforms

_GROUP_ROWS = 300
_MOST_GROUPS = 5
_FIRST_STEPS = 2
_KEPT = 10
#: With more rows than this, only the leading candidate goes to the final stage.
_MANY_ROWS = 5000
#: With more values than this, the final stage gets fewer steps.
_MANY_VALUES = 100_000
_SCRATCH_VALUES = 1 << 21


class Candidate(NamedTuple):
    """An estimate. Its log-determinant is -inf if it stands for a hyperplane."""

    log_det: float
    estimate: Floats


class ExactFit(Exception):
    """The search met a hyperplane that holds h rows, and has nothing left to look for."""

    def __init__(self, plane: Plane) -> None:
        self.plane = plane


def group_count(n: int) -> int:
    """The number of groups that the starts are shared among."""
    return max(1, min(n // _GROUP_ROWS, _MOST_GROUPS))


def draw_groups(n: int, state: Ints) -> list[Ints]:
    """The rows of each group, ascending. With few rows there are no groups."""
    count = group_count(n)
    if count == 1:
        return []
    drawn = draw_rows(state, n, min(n, _GROUP_ROWS * _MOST_GROUPS))
    size, larger = divmod(len(drawn), count)
    sizes = [size] * (count - larger) + [size + 1] * larger
    return [np.sort(rows) for rows in np.split(drawn, np.cumsum(sizes[:-1]))]


class Search:
    """One search of standardised ``columns`` for h rows. It advances the random ``state``."""

    def __init__(
        self,
        columns: Floats,
        h: int,
        state: Ints,
        starts: int,
        progress: Callable[[int, int], object],
    ) -> None:
        self._columns, self._h, self._state, self._progress = columns, h, state, progress
        self._p, self._n = columns.shape
        self._starts = starts // group_count(self._n)
        self._done, self._total = 0, self._starts * group_count(self._n) + _KEPT

    def run(self, groups: list[Ints], *, enumerate_starts: bool) -> tuple[Candidate, Ints] | None:
        """The winner and its h rows, or None if rounding spoilt all. Raises :class:`ExactFit`."""
        # Once glibc has freed a block this large, it stops handing each step's arrays back to the
        # system (see mallopt(3)). Fetching them again would take a third of a large search.
        np.empty(_SCRATCH_VALUES)
        if groups:
            finalists = self._from_groups(groups)
        else:
            subsets = combinations(range(self._n), self._p + 1) if enumerate_starts else None
            finalists = self._from_starts(self._columns, self._h, subsets)
        values = self._n * self._p
        steps = 100 if values <= _MANY_VALUES else max(1, 12 - math.ceil(values / _MANY_VALUES))
        finalists = finalists[: 1 if self._n > _MANY_ROWS else _KEPT]
        ends = self._refine(finalists, self._columns, self._h, steps, keep_lowest=True)
        if not ends:
            return None
        winner = min(ends, key=lambda end: end.log_det)
        inverse = invert(winner.estimate[None])[0]
        rows = nearest_rows(self._columns, winner.estimate[:1], inverse, self._h)[0]
        self._progress(self._total, self._total)
        return winner, rows

    def _from_groups(self, groups: list[Ints]) -> list[Candidate]:
        """The best candidates of each group, stepped on the union of the groups."""
        share = self._h / self._n
        k = int(share * len(groups[0]))
        candidates = []
        for rows in groups:
            candidates += self._from_starts(self._columns.take(rows, axis=1), k, None)
        union = self._columns.take(np.sort(np.concatenate(groups)), axis=1)
        k = int(share * union.shape[1])
        stepped = []
        for are_planes, run in groupby(candidates, lambda c: c.log_det == -np.inf):
            if are_planes:
                stepped += [end for plane in run for end in self._carry(plane, union, k)]
            else:
                stepped += self._refine(list(run), union, k, _FIRST_STEPS)
        return _ranked([], stepped)

    def _carry(self, plane: Candidate, union: Floats, k: int) -> list[Candidate]:
        """What becomes of a group's hyperplane in the union.

        It stays if it holds k rows there too. If not, R forgets it: the first step takes the
        first k rows, wherever they lie.
        """
        if plane_of(plane.estimate, union, k):
            return [plane]
        restart = plane._replace(estimate=estimate_subsets(union, np.arange(k)[None])[0])
        return self._refine([restart], union, k, _FIRST_STEPS - 1)

    def _from_starts(
        self, columns: Floats, k: int, subsets: Iterator[tuple[int, ...]] | None
    ) -> list[Candidate]:
        """The best candidates from this group's share of the starts: ``subsets``, or random."""
        kept: list[Candidate] = []
        waiting: list[tuple[int, ...]] = []
        remaining = self._starts
        while remaining:
            count = min(batch_size(self._p), remaining)
            waiting += islice(subsets or (), count - len(waiting))
            estimates, used, on_plane = (
                listed_starts(columns, np.array(waiting), self._state, k)
                if waiting
                else random_starts(columns, count, self._state, k)
            )
            drawn, log_dets = len(estimates), np.full(len(estimates), -np.inf)
            regular = slice(drawn - on_plane)
            log_dets[regular] = concentrate(columns, estimates[regular], k, _FIRST_STEPS)
            is_usable = log_dets < np.inf
            for start in np.flatnonzero(log_dets == -np.inf):
                try:
                    is_usable[start] = self._is_plane(estimates[start], columns, k)
                except ExactFit:
                    uniforms(self._state, int(used[start]))  # R draws no later start.
                    raise
            uniforms(self._state, int(used[-1]))
            is_usable &= log_dets <= np.unique(log_dets[is_usable])[:_KEPT].max(initial=-np.inf)
            kept = _ranked(kept, map(Candidate, log_dets[is_usable].tolist(), estimates[is_usable]))
            del waiting[:drawn]
            remaining -= drawn
            self._done += drawn
            self._progress(self._done, self._total)
        return kept

    def _refine(
        self,
        candidates: list[Candidate],
        columns: Floats,
        k: int,
        steps: int,
        *,
        keep_lowest: bool = False,
    ) -> list[Candidate]:
        estimates = np.array([c.estimate for c in candidates]).reshape(-1, self._p + 1, self._p)
        log_dets = concentrate(columns, estimates, k, steps, keep_lowest=keep_lowest)
        ends = map(Candidate, log_dets.tolist(), estimates)
        return [c for c in ends if c.log_det > -np.inf or self._is_plane(c.estimate, columns, k)]

    def _is_plane(self, estimate: Floats, columns: Floats, k: int) -> bool:
        """Whether k of these rows are on a hyperplane; wild values can make an estimate singular.

        Raises :class:`ExactFit` if h of all the rows are.
        """
        if plane := plane_of(estimate, self._columns, self._h):
            raise ExactFit(plane)
        return columns is not self._columns and plane_of(estimate, columns, k) is not None


def _ranked(kept: list[Candidate], newcomers: Iterable[Candidate]) -> list[Candidate]:
    """The best few. A newcomer goes ahead of its equals, unless it is a copy of them all."""
    for new in newcomers:
        content = new.estimate.tobytes()
        are_copies = [c.estimate.tobytes() == content for c in kept if c.log_det == new.log_det]
        if not (are_copies and (all(are_copies) or new.log_det == -np.inf)):
            kept = sorted([new, *kept], key=lambda c: c.log_det)[:_KEPT]
    return kept

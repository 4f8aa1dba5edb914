"""The MCD of one column: the run of h consecutive sorted values with the least sum of squares."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats

#: R adds up every run afresh. Its rounding decides between runs that tie, so it is repeated for
#: as many values as that quadratic work allows.
_MOST_FOR_R_ROUNDING = 30_000
#: R's sums are about zero. Past this relative error, cancellation has spoilt them.
_SPOILT = 1e-6
#: Accurate sums of squares this close count as tied.
_TIED = 1e-12


class Run(NamedTuple):
    """Where a run starts among the sorted values, its mean and its sum of squares."""

    start: int
    mean: float
    squares: float


def tightest_run(values: Floats, h: int) -> Run:
    """The best run of the sorted ``values``; of several that tie, the middle one."""
    accurate = _accurate_squares(values, h)
    least = accurate.min()
    if len(values) <= _MOST_FOR_R_ROUNDING:
        sums, squares = _running_squares(values, h)
        start = _middle(squares == squares.min())
        if max(abs(squares[start] - least), accurate[start] - least) <= _SPOILT * least:
            return Run(start, sums[start] / h, squares[start])
    start = _middle(accurate <= least * (1 + _TIED))
    run = values[start : start + h]
    return Run(start, float(run.cumsum()[-1] / h), float(run.var() * h))


def _middle(tied: Bools) -> int:
    starts = np.flatnonzero(tied)
    return int(starts[(len(starts) - 1) // 2]) if len(starts) else 0


def _accurate_squares(values: Floats, h: int) -> Floats:
    """Sums run outwards from a value that every run holds, so no outsider's size matters."""
    last_start = len(values) - h
    deviations = values - values[last_start]

    def of_each_run(terms: Floats) -> Floats:
        below = np.append(terms[:last_start][::-1].cumsum()[::-1], 0.0)
        return np.asarray(below + terms[last_start:].cumsum()[h - last_start - 1 :])

    return np.asarray(of_each_run(deviations**2) - of_each_run(deviations) ** 2 / h)


def _running_squares(values: Floats, h: int) -> tuple[Floats, Floats]:
    """Each run's sum, and its sum of squares as updated from that of the run before."""
    runs = len(values) - h + 1
    sums = np.zeros(runs)
    for offset in range(h):
        sums += values[offset : offset + runs]
    squares, corrections = values * values, sums * sums / h
    updates = np.column_stack(
        [-squares[: runs - 1], squares[h:], -corrections[1:], corrections[:-1]]
    )
    running = np.concatenate([squares[:h], -corrections[:1], updates.ravel()]).cumsum()
    return sums, running[h::4]

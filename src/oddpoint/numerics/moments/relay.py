"""The moments of one group as a chain of pure steps, for blocks that lie on different machines.

R's sums run over the rows in order, so each block's step hands the running sums to the next.
:func:`relay_moments` gives the bits of :func:`oddpoint.numerics.moments.groups.fit_groups`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import select
from oddpoint.numerics.moments.groups import GroupMoments, symmetric
from oddpoint.numerics.moments.sum_kernels import PRODUCTS, RESIDUALS, VALUES, add_extreme_rows
from oddpoint.numerics.moments.sums import _RunningSums, column_pairs, divide_sums, row_codes, widen


@dataclass(frozen=True)
class _Sums:
    """80-bit ``totals`` so far, of a term about ``centers``. ``extreme`` ones get a second pass."""

    term: int
    centers: Floats
    pairs: tuple[Ints, Ints]
    n: Ints
    totals: Floats
    extreme: Ints


def relay_moments(p: int, defer: Callable[..., Any], fold: Callable[..., Any]) -> Any:
    """The deferred ``GroupMoments`` of blocks with ``p`` columns.

    ``defer`` is such as ``dask.delayed``. ``fold(step, start)`` defers the calls
    ``state = step(state, block)`` over the blocks in order.
    """

    def summed(start: Any) -> Any:
        return fold(_add_extreme, defer(_reset_extreme)(fold(_add, start)))

    values = summed(defer(_start)(VALUES, np.zeros((3, 1, p))))
    residuals = summed(defer(_about_plain_means)(values))
    return defer(_moments)(values, summed(defer(_about_refined_means)(residuals)))


def _start(term: int, centers: Floats) -> _Sums:
    p = centers.shape[2]
    pairs = column_pairs(p) if term == PRODUCTS else (np.arange(p), np.arange(p))
    totals, extreme = np.zeros((3, 1, len(pairs[0]))), np.zeros(len(pairs[0]), np.int64)
    return _Sums(term, centers, pairs, np.zeros(1, np.int64), totals, extreme)


def _add(sums: _Sums, x: Floats) -> _Sums:
    running = _RunningSums(sums.term, sums.centers, *map(np.array, sums.pairs))
    running.sums[0][:, running.lanes] = sums.totals[:2, 0]
    running.add(x, row_codes(None, len(x)))
    totals = np.zeros_like(sums.totals)
    totals[:2, 0] = running.sums[0][:, running.lanes]
    return replace(sums, n=sums.n + running.counts, totals=totals)


def _reset_extreme(sums: _Sums) -> _Sums:
    extreme = ~(np.isfinite(sums.totals[0, 0]) & np.isfinite(sums.totals[1, 0]))
    return replace(sums, totals=np.where(extreme, 0, sums.totals), extreme=extreme.astype(np.int64))


def _add_extreme(sums: _Sums, x: Floats) -> _Sums:
    if not sums.extreme.any():
        return sums
    centers, totals = sums.centers[:, 0].copy(), sums.totals[:, 0].copy()
    run = select(add_extreme_rows, len(x) * (1 + sums.extreme.sum()) * 2e-5)
    wanted, left, right = map(np.array, (sums.extreme, *sums.pairs))
    run(x, row_codes(None, len(x)), sums.term, centers, wanted, left, right, totals)
    return replace(sums, totals=totals[:, None])


def _about_plain_means(values: _Sums) -> _Sums:
    means = values.totals.copy()
    divide_sums(means, values.n)
    return _start(RESIDUALS, means)


def _about_refined_means(residuals: _Sums) -> _Sums:
    means = divide_sums(residuals.totals.copy(), residuals.n, residuals.centers.copy())
    return _start(PRODUCTS, widen(means))


def _moments(values: _Sums, products: _Sums) -> GroupMoments:
    center = divide_sums(values.totals.copy(), values.n)
    entries = divide_sums(products.totals.copy(), products.n - 1)
    return GroupMoments(values.n, center, symmetric(entries, center.shape[1]))

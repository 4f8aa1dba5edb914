"""The medcouple as robustbase's ``mc`` takes it, and the fences of the adjusted boxplot."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.jit.kernels import is_compiled, kernel, select
from oddpoint.numerics.jit.threads import split_range
from oddpoint.numerics.moments.sums import row_codes
from oddpoint.numerics.order.grouping import GroupOrderStatistics
from oddpoint.numerics.order.huber import huberize, is_beyond_clipping, steps_rule_out_clipping
from oddpoint.numerics.order.medcouple_search import listed_medcouples, lower_medcouple
from oddpoint.numerics.special import libm_arrays

#: robustbase's defaults.
C_HUBERIZE, EPS1, EPS2, MAXIT = 1e11, 1e-14, 1e-15, 100
#: By default a sample up to this size is averaged with its mirror image.
_REFLECTED_SIZE = 100
#: Until the search is compiled, samples up to this size have all their ratios listed, in batches.
_LISTED_SIZE = 1000
_BATCH_RATIOS = 1 << 16
_SECONDS_PER_VALUE, _SECONDS_PER_SEARCH = 1e-6, 1e-3
_THREAD_VALUES = 4096


def group_medcouple(x: Floats, codes: Ints | None, groups: int) -> Floats:
    """Each group's medcouple as ``adjboxStats`` takes it, or NaN for an empty group.

    ``codes`` is None for one group. Rows with a negative code or a NaN are left out.
    """
    ranked = GroupOrderStatistics(x, row_codes(codes, len(x)), groups)
    return np.where(ranked.n > 0, medcouples(*ranked.sorted(), ranked.n), np.nan)


def medcouples(
    values: Floats,
    starts: Ints,
    n: Ints,
    *,
    reflect: bool | None = None,
    scaled: bool = False,
    c_huberize: float = C_HUBERIZE,
    eps1: float = EPS1,
    eps2: float = EPS2,
    maxit: int = MAXIT,
) -> Floats:
    """``mc`` of each sorted run ``values[starts[g]:][:n[g]]``, which may be overwritten.

    It is NaN where ``maxit`` rounds are too few.
    """
    reflected = n <= _REFLECTED_SIZE if reflect is None else np.full(len(n), reflect)
    result = np.full(len(n), np.nan)
    total = int(n.sum())
    fill = select(_fill, _SECONDS_PER_VALUE * total)
    if not is_compiled(fill):
        if not scaled and maxit >= MAXIT:
            _list_short_runs(values, starts, n, reflected, c_huberize, eps1, result)
        fill = select(_fill, _SECONDS_PER_SEARCH * int(np.isnan(result).sum()))
    pending = np.isnan(result)

    def sweep(clip: float) -> None:
        def run(first: int, stop: int) -> None:
            part = slice(first, stop)
            runs = (values, starts[part], n[part], reflected[part])
            fill(*runs, scaled, clip, eps1, eps2, maxit, result[part], pending[part])

        threaded = is_compiled(fill) and total > 2 * _THREAD_VALUES
        split_range(run, len(n), 1 if threaded else len(n))

    sweep(c_huberize)
    if pending.any():
        for group in np.flatnonzero(pending):
            huberize(values[starts[group] :][: n[group]], c_huberize)
        sweep(math.inf)
    return result


def _list_short_runs(
    values: Floats,
    starts: Ints,
    n: Ints,
    reflected: Bools,
    clip: float,
    eps1: float,
    result: Floats,
) -> None:
    """Settle the short runs that have no ties, nothing near one, and nothing to clip."""
    for size in set(n[(n > 2) & (n <= _LISTED_SIZE)].tolist()):
        members = np.flatnonzero(n == size)
        samples = values[starts[members, None] + np.arange(size)]
        with np.errstate(all="ignore"):
            step = (samples[:, 1:] - samples[:, :-1]).min(axis=1)
            plain = steps_rule_out_clipping(samples[:, -1] - samples[:, 0], step, size, clip)
            plain &= step > eps1 * (4 * np.abs(samples).max(axis=1))
        members, samples = members[plain], samples[plain]
        rows = 4 * _BATCH_RATIOS // size**2 + 1
        for first in range(0, len(members), rows):
            batch = slice(first, first + rows)
            result[members[batch]] = listed_medcouples(samples[batch], reflected[members[0]], eps1)


@kernel
def _fill(
    values: Floats,
    starts: Ints,
    n: Ints,
    reflected: Bools,
    scaled: bool,
    clip: float,
    eps1: float,
    eps2: float,
    maxit: int,
    result: Floats,
    pending: Bools,
) -> None:
    """Settle each pending run, but for those that ``huberize`` at ``clip`` might change."""
    for group in range(len(n)):
        x = values[starts[group] : starts[group] + n[group]]
        if not (pending[group] and is_beyond_clipping(x, clip)):
            continue
        pending[group], result[group] = False, 0.0
        if len(x) > 2:
            result[group] = lower_medcouple(x[::-1].copy(), scaled, eps1, eps2, maxit)
            if reflected[group]:
                result[group] = (result[group] - lower_medcouple(-x, scaled, eps1, eps2, maxit)) / 2


def adjusted_fences(
    lower: Any, upper: Any, mc: Any, coef: float, a: float = -4.0, b: float = 3.0
) -> tuple[Any, Any]:
    """The fences of Hubert and Vandervieren (2008), stretched towards the longer tail."""
    with np.errstate(all="ignore"):
        powers = np.where(mc >= 0, [a * mc, b * mc], [-b * mc, -a * mc])
        stretch = libm_arrays.exp(powers)
        below, above = coef * stretch * (upper - lower)
        return lower - below, upper + above

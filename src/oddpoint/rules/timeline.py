"""The order of each series' readings, and where it is broken or unknown."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.order.counting_sort import group_sizes
from oddpoint.numerics.order.quantiles import group_order, rank

#: By default, a gap is over so many median steps: one lost reading, or a rare wait at random times.
EVEN_GAP, UNEVEN_GAP = 1.5, 10.0


@dataclass(frozen=True, eq=False)
class Timeline:
    """The ``rows`` that have a time, in order, with the groups' series laid end to end.

    Series g has ``sizes[g]`` of them. Some are ``tied``, or come ``after_gap``. A series
    ``is_even`` if long steps are the exception: at most two, or a sixth. Weekends are not.
    """

    rows: Ints
    sizes: Ints
    tied: Bools
    after_gap: Bools
    is_even: Bools

    @classmethod
    def of(cls, times: Floats, codes: Ints | None, groups: int, gap: float | str) -> Timeline:
        """From the times and groups in the table's order. ``gap`` is the option of that name."""
        rows = turns = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
        sizes = np.array([len(rows)])
        if codes is not None:
            order, starts = group_order(codes[rows], groups)
            rows, sizes = rows[order], np.diff(starts)
            grouped, turns = group_order(codes, groups)[0], np.empty(len(times), np.int64)
            turns[grouped] = np.arange(len(grouped))
            turns = turns[rows]
        series, ends = np.arange(groups).repeat(sizes), sizes.cumsum()[sizes > 0]
        firsts = ends - sizes[sizes > 0]
        steps = np.diff(times[rows], prepend=np.nan)
        steps[firsts] = np.nan
        moving = np.where(steps > 0, steps, np.nan)
        moves: Any = rank(moving, None if codes is None else series, groups)
        usual = np.atleast_1d(moves.at(np.maximum(moves.n - 1, 0) // 2)).repeat(sizes)
        long_steps = group_sizes(series[steps > EVEN_GAP * usual], groups)
        is_even = long_steps <= np.maximum(2, moves.n / 6)
        most: Floats | float = np.where(is_even, EVEN_GAP, UNEVEN_GAP).repeat(sizes)
        if gap != "auto":
            most = np.inf if gap == "ignore" else float(gap)
        # After a clock goes back, readings fall between earlier ones without quite sharing a time.
        shared, close = steps == 0, np.flatnonzero(steps < usual / 2)
        direction = np.sign(turns[ends - 1] - turns[firsts])[ends.searchsorted(close, "right")]
        out_of_turn = turns[close] - turns[close - 1] != direction
        shared[close[out_of_turn & is_even[series[close]]]] = True
        return cls(rows, sizes, shared | np.roll(shared, -1), steps > most * usual, is_even)

"""The order of a series' readings, and where it is broken or unknown."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints

#: By default, a gap is over so many median steps: one lost reading, or a rare wait at random times.
EVEN_GAP, UNEVEN_GAP = 1.5, 10.0


@dataclass(frozen=True, eq=False)
class Timeline:
    """A group's ``rows`` that have a time, in order. Some are ``tied``, or come ``after_gap``.

    It ``is_even`` if long steps are the exception: at most two, or a sixth. Weekends are not.
    """

    rows: Ints
    tied: Bools
    after_gap: Bools
    is_even: bool

    @classmethod
    def of(cls, times: Floats, gap: float | str) -> Timeline:
        """From the times in the table's order. ``gap`` is the option of that name."""
        rows = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
        steps = np.diff(times[rows], prepend=np.nan)
        if not len(moves := np.sort(steps[steps > 0])):
            return cls(rows, np.full(len(rows), len(rows) > 1), steps > 0, is_even=True)
        usual = moves[(len(moves) - 1) // 2]
        is_even = np.count_nonzero(moves > EVEN_GAP * usual) <= max(2, len(moves) / 6)
        if isinstance(gap, str):
            gap = np.inf if gap == "ignore" else EVEN_GAP if is_even else UNEVEN_GAP
        # After a clock goes back, readings fall between earlier ones without quite sharing a time.
        out_of_turn = np.diff(rows, prepend=0) != np.sign(rows[-1] - rows[0])
        shared = (steps == 0) | (is_even & out_of_turn & (steps < usual / 2))
        return cls(rows, shared | np.roll(shared, -1), steps > gap * usual, bool(is_even))

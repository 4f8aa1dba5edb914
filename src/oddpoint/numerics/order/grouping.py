"""Order statistics of many groups at once.

Groups of about one size become the rows of one matrix, a shelf, padded with infinity. NumPy sorts
all its rows in one call with vector instructions, and the padding ends up past the real values.
That makes Tukey's rule in 1e4 groups of 100 over three times as fast as sorting each on its own.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.threads import split_range
from oddpoint.numerics.order.counting_sort import group_sizes, move_to_groups

#: A thread is worth starting for this many values.
_THREAD_VALUES = 1 << 17


class GroupOrderStatistics:
    """The values of each group that are not NaN. Rows with a negative code are left out."""

    def __init__(self, x: Floats, codes: Ints, groups: int) -> None:
        self.n = group_sizes(codes, groups)
        widths = _padded(self.n)
        self._shelved = np.argsort(
            widths.astype(np.min_scalar_type(widths.max(initial=0))), kind="stable"
        )
        self._widths = widths[self._shelved]
        self._offsets = np.cumsum(self._widths) - self._widths
        self._starts = np.empty(groups, np.int64)
        self._starts[self._shelved] = self._offsets
        self._values = np.full(widths.sum(), np.inf)
        move_to_groups(x, codes, self._starts, self._values)
        self._each_shelf(self._sort_and_discount_missing)

    def at(self, ranks: Ints) -> Floats:
        """The order statistics at ``ranks``, from 0, with a group per column. NaN if empty."""
        found: Floats = self._values.take(self._starts + ranks)
        found[..., self.n == 0] = np.nan
        return found

    take = at

    def sorted(self) -> tuple[Floats, Ints]:
        """``values`` and ``starts``: group g rises along ``values[starts[g]:][:n[g]]``."""
        return self._values, self._starts

    def deviations(self, centers: Floats) -> GroupOrderStatistics:
        """The absolute deviations from each group's finite centre. These groups are used up."""

        def fold(members: Ints, shelf: Floats) -> None:
            with np.errstate(all="ignore"):
                shelf -= centers[members, None]
            np.abs(shelf, out=shelf).sort()

        self._each_shelf(fold)
        return self

    def _sort_and_discount_missing(self, members: Ints, shelf: Floats) -> None:
        shelf.sort()
        incomplete = np.flatnonzero(np.isnan(shelf[:, -1]))
        if len(incomplete):
            self.n[members[incomplete]] -= np.isnan(shelf)[incomplete].sum(axis=1, dtype=np.int32)

    def _each_shelf(self, task: Callable[[Ints, Floats], None]) -> None:
        """Call ``task(groups, matrix)`` on all shelves, an equal share of values per thread."""
        offsets, widths = self._offsets, self._widths

        def run(start: int, stop: int) -> None:
            first, last = offsets.searchsorted([start, stop]).tolist()
            changes = first + 1 + np.flatnonzero(np.diff(widths[first:last]))
            for top, end in pairwise([first, *changes.tolist(), last] if first < last else []):
                cells = self._values[offsets[top] :][: (end - top) * widths[top]]
                task(self._shelved[top:end], cells.reshape(end - top, -1))

        split_range(run, int(widths.sum()), _THREAD_VALUES)


def _padded(counts: Ints) -> Ints:
    """Each count rounded up to four binary digits: few shelves, and an eighth wasted at most."""
    spare_bits = np.maximum(np.frexp(counts)[1] - 4, 0)
    widths: Ints = np.maximum((((counts - 1) >> spare_bits) + 1) << spare_bits, 1)
    return widths

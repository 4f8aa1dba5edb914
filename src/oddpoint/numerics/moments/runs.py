"""Add a run of terms to a sum that stays between two powers of two, as a long sum mostly does.

There the 64-bit numbers are evenly spaced. So a low part that is offset to have the same spacing
is rounded by the processor's own addition, ties included, and a step waits for one addition.
Each function returns the new sum and True, or else the old sum and False.
"""

from __future__ import annotations

from oddpoint.numerics.arrays import Buffer
from oddpoint.numerics.jit.kernels import inline_kernel
from oddpoint.numerics.jit.simd import (
    Lanes,
    binade,
    cell,
    every,
    lane_count,
    lane_sum,
    load,
    same_binade,
    spread,
    store,
    where,
)
from oddpoint.numerics.moments.double_double import GRID, two_sum

#: The low parts of up to 1,000 terms from ``quick`` stay below this share of the sum's binade.
_MARGIN = 2.0**-20


@inline_kernel
def add_run_across(
    total: Lanes, total_low: Lanes, terms: Buffer, start: int, count: int, stride: int
) -> tuple[Lanes, Lanes, bool]:
    """A register of sums plus ``count`` registers of doubles."""
    total, total_low = two_sum(total, total_low)
    offset = binade(total) * GRID
    coarse, fine, least, greatest = total, total_low + offset, total, total
    for row in range(count):
        coarse, rest, least, greatest = _step(
            coarse, load(terms, start + row * stride), least, greatest
        )
        fine = fine + rest
    if _stays(total, least, greatest):
        return coarse, fine - offset, True
    return total, total_low, False


@inline_kernel
def add_run_down(
    total: float, total_low: float, terms: Buffer, highs: int, lows: int, count: int, spare: int
) -> tuple[float, float, bool]:
    """One sum plus ``count`` pairs, with as many places of ``terms`` to ``spare``.

    What the high part takes of each term is exact in any order, so the lanes share that out.
    """
    total, total_low = two_sum(total, total_low)
    if count % lane_count():
        return total, total_low, False
    coarse = least = greatest = spread(total)
    is_exact = coarse == total
    for row in range(0, count, lane_count()):
        coarse, carry, least, greatest = _step(coarse, load(terms, highs + row), least, greatest)
        low = load(terms, lows + row)
        rest = carry + low
        is_exact = is_exact & (rest - carry == low)
        store(terms, spare + row, rest)
    fall, rise = lane_sum(least - total), lane_sum(greatest - total)
    if not (every(is_exact) and _stays(total, total + fall, total + rise)):
        return total, total_low, False
    offset = binade(total) * GRID
    fine = total_low + offset
    for row in range(count):
        fine += cell(terms, spare + row)
    return total + lane_sum(coarse - total), fine - offset, True


@inline_kernel
def _step(
    coarse: Lanes, term: Lanes, least: Lanes, greatest: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The next high part, what it left of the term, and its extremes so far."""
    new = coarse + term
    least, greatest = where(least < new, least, new), where(greatest > new, greatest, new)
    return new, term - (new - coarse), least, greatest


@inline_kernel
def _stays(total: Lanes, least: Lanes, greatest: Lanes) -> bool:
    margin = binade(total) * _MARGIN
    return every(same_binade(least - margin, total) & same_binade(greatest + margin, total))

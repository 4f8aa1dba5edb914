"""Normal deviates and samples from the twister's stream, using as many uniforms as R uses."""

from __future__ import annotations

from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import inline_kernel, kernel, select
from oddpoint.numerics.random.twister import next_uniform, next_word, uniforms
from oddpoint.numerics.special import libm_arrays
from oddpoint.numerics.special.libm import LN_2
from oddpoint.numerics.special.normal import (
    CENTRAL_WIDTH,
    central_quantile,
    normal_quantile,
    shoulder_quantile,
)

#: A normal's probability takes 27 bits from one uniform and the rest from the next.
_NORMAL_CELLS = 2.0**27
#: With Rounding, a population past R's integers takes 25 bits from an extra uniform.
_LARGEST_INTEGER = 2**31 - 1
_WIDE_CELLS = 2.0**25
#: From this population on, R draws up to half of it by redrawing repeats.
_SPARSE_POPULATION = 1e7
#: R uses Walker's aliases once more weights than this exceed a tenth of the mean weight.
_ALIAS_WEIGHTS = 200
_BLOCK = 32768


def normals(state: Ints, count: int) -> Floats:
    """``rnorm(count)``."""
    out = np.empty(count)
    for start in range(0, count, _BLOCK):
        part = out[start : start + _BLOCK]
        draws = uniforms(state, 2 * part.size)
        part[:] = normal_quantiles(_probability(draws[::2], draws[1::2]))
    return out


@kernel
def next_normal(state: Ints) -> float:
    """One draw of ``rnorm(1)``."""
    coarse = next_uniform(state)
    return normal_quantile(_probability(coarse, next_uniform(state)), True, False)


@kernel
def _probability(coarse: Any, fine: Any) -> Any:
    return (np.floor(_NORMAL_CELLS * coarse) + fine) / _NORMAL_CELLS


def normal_quantiles(p: Floats) -> Floats:
    """:func:`normal_quantile` by whole arrays."""
    offsets = p - 0.5
    outer = np.flatnonzero(np.abs(offsets) > CENTRAL_WIDTH)
    r = np.sqrt(-libm_arrays.log(np.minimum(p[outer], 0.5 - p[outer] + 0.5)))
    deviates: Floats = central_quantile(offsets)
    deviates[outer] = np.copysign(shoulder_quantile(r), offsets[outer])
    for i in outer[r > 5]:
        deviates[i] = normal_quantile(p[i], True, False)
    return deviates


def sample(state: Ints, n: int, size: int, replace: bool, rounding: bool) -> Ints:
    """``sample.int(n, size, replace) - 1``."""
    if replace or size < 2:
        return _slots(state, n, size, 0, rounding)
    if n > _SPARSE_POPULATION and size <= n / 2:
        drawn = np.empty(0, dtype=np.int64)
        while drawn.size < size:
            drawn = np.append(drawn, _slots(state, n, size - drawn.size, 0, rounding))
            drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
        return drawn
    drawn = _slots(state, n, size, 1, rounding)
    select(_take_from_pool, size * 3e-7)(np.arange(n), drawn)
    return drawn


def _slots(state: Ints, n: int, size: int, shrink: int, rounding: bool) -> Ints:
    out = np.empty(size, dtype=np.int64)
    select(_fill_slots, size * 2e-6)(state, n, shrink, rounding, out)
    return out


@kernel
def _fill_slots(state: Ints, n: int, shrink: int, rounding: bool, out: Ints) -> None:
    """Whole numbers from 0 to below ``n``, which falls by ``shrink`` after each."""
    if rounding:
        for i in range(out.size):
            u = next_uniform(state)
            if n > _LARGEST_INTEGER:
                u = (int(_WIDE_CELLS * u) + next_uniform(state)) / _WIDE_CELLS
            out[i] = int((n - shrink * i) * u)
        return
    i = 0
    while i < out.size:
        bits = _bits(n)
        fewer_bits = (1 << bits) >> 1
        while i < out.size:
            # Writing over a rejected draw is quicker than a branch that cannot be foreseen.
            out[i] = candidate = _candidate(state, bits)
            accepted = int(candidate < n)
            i += accepted
            n -= shrink * accepted
            if n <= fewer_bits:
                break


@kernel
def _bits(n: int) -> int:
    """⌈log₂ n⌉ as R finds it: the logarithm of a huge n just above 2ᵏ rounds down to k."""
    bits = 0
    while (1 << bits) < n:
        bits += 1
    below = (1 << bits) >> 1
    return bits - 1 if bits > 1 and bits - 1 + (n - below) / below / LN_2 == bits - 1 else bits


@inline_kernel
def _candidate(state: Ints, bits: int) -> int:
    """The low ``bits`` of a number made from the top 16 bits of one uniform after another."""
    candidate = 0
    for _ in range(bits // 16 + 1):
        candidate = (candidate << 16) | (next_word(state) >> 16)
    return candidate & ((1 << bits) - 1)


@kernel
def _take_from_pool(pool: Ints, slots: Ints) -> None:
    """Replace each slot by its item. The last item that is left takes the drawn one's place."""
    for i in range(slots.size):
        slot = slots[i]
        slots[i] = pool[slot]
        pool[slot] = pool[pool.size - 1 - i]


def weighted_sample(state: Ints, weights: Floats, size: int, replace: bool, rounding: bool) -> Ints:
    """``sample.int(length(weights), size, replace, weights) - 1``."""
    n = weights.size
    p = weights / np.cumsum(weights)[-1]
    out = np.empty(size, dtype=np.int64)
    if replace and np.count_nonzero(n * p > 0.1) > _ALIAS_WEIGHTS:
        select(_fill_by_alias, (n + 4 * size) * 1e-6)(state, n * p, rounding, out)
        return out
    items = np.arange(n)
    select(_heapsort_descending, n * n.bit_length() * 6e-7)(p, items)
    if replace:
        return items[np.searchsorted(np.cumsum(p)[:-1], uniforms(state, size))]
    select(_fill_by_removal, n * size * 1e-7)(uniforms(state, size), p, items, out)
    return out


@kernel
def _fill_by_alias(state: Ints, shares: Floats, rounding: bool, out: Ints) -> None:
    """Walker's method (Ripley 1987): each short cell is topped up from a tall one, its alias."""
    n = shares.size
    cells = np.empty(n, np.int64)
    short, tall = 0, n
    for cell in range(n):
        if shares[cell] < 1:
            cells[short] = cell
            short += 1
        else:
            tall -= 1
            cells[tall] = cell
    alias, bits = np.zeros(n, np.int64), _bits(n)
    for position in range(n - 1 if short else 0):
        if tall == n:
            break
        cell, donor = cells[position], cells[tall]
        alias[cell] = donor
        shares[donor] += shares[cell] - 1
        if shares[donor] < 1:
            tall += 1
    for i in range(out.size):
        if rounding:
            point = next_uniform(state) * n
            cell = int(point)
        else:
            cell = n
            while cell >= n:
                cell = _candidate(state, bits)
            point = next_uniform(state) + cell
        out[i] = cell if point < shares[cell] + cell else alias[cell]


@kernel
def _fill_by_removal(draws: Floats, p: Floats, items: Ints, out: Ints) -> None:
    """Invert the running total of the weights that are left, then take the drawn one out."""
    remaining = 1.0
    for first in range(out.size):
        target = remaining * draws[first]
        slot, total = first, p[first]
        while total < target and slot < p.size - 1:
            slot += 1
            total += p[slot]
        out[first] = items[slot]
        remaining -= p[slot]
        for i in range(slot, first, -1):
            p[i], items[i] = p[i - 1], items[i - 1]


@kernel
def _heapsort_descending(p: Floats, items: Ints) -> None:
    """Williams's heapsort. No other sort leaves equal weights in the order that R draws them."""
    for root in range(p.size // 2 - 1, -1, -1):
        _sift_down(p, items, root, p.size)
    for end in range(p.size - 1, 0, -1):
        p[0], p[end] = p[end], p[0]
        items[0], items[end] = items[end], items[0]
        _sift_down(p, items, 0, end)


@kernel
def _sift_down(p: Floats, items: Ints, parent: int, end: int) -> None:
    weight, item = p[parent], items[parent]
    while 2 * parent + 1 < end:
        child = 2 * parent + 1
        if child + 1 < end and p[child + 1] < p[child]:
            child += 1
        if weight <= p[child]:
            break
        p[parent], items[parent] = p[child], items[child]
        parent = child
    p[parent], items[parent] = weight, item

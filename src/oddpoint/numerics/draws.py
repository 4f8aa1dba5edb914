"""Normal deviates and samples from the twister's stream, using as many uniforms as R uses."""

from __future__ import annotations

import math

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.kernels import kernel, select
from oddpoint.numerics.normal import normal_quantile
from oddpoint.numerics.twister import next_uniform, uniforms

#: A normal's probability takes 27 bits from one uniform and the rest from the next.
_NORMAL_CELLS = 2.0**27
#: With Rounding, a population past R's integers takes 25 bits from an extra uniform.
_LARGEST_INTEGER = 2**31 - 1
_WIDE_CELLS = 2.0**25
#: From this population on, R draws up to half of it by redrawing repeats.
_SPARSE_POPULATION = 1e7
#: R uses Walker's aliases once more weights than this exceed a tenth of the mean weight.
_ALIAS_WEIGHTS = 200


def normals(state: Ints, count: int) -> Floats:
    """``rnorm(count)``."""
    out = np.empty(count)
    select(_fill_normals, count * 3e-6)(uniforms(state, 2 * count), out)
    return out


@kernel
def _fill_normals(draws: Floats, out: Floats) -> None:
    for i in range(out.size):
        p = (int(_NORMAL_CELLS * draws[2 * i]) + float(draws[2 * i + 1])) / _NORMAL_CELLS
        out[i] = normal_quantile(p, True, False)


def sample(state: Ints, n: int, size: int, replace: bool, rounding: bool) -> Ints:
    """``sample.int(n, size, replace) - 1``."""
    out = np.empty(size, dtype=np.int64)
    if replace or size < 2:
        select(_fill_independent, size * 3e-6)(state, n, rounding, out)
    elif n > _SPARSE_POPULATION and size <= n / 2:
        select(_fill_distinct, size * 4e-6)(state, n, rounding, out)
    else:
        select(_fill_from_pool, size * 4e-6)(state, np.arange(n), rounding, out)
    return out


@kernel
def next_index(state: Ints, n: int, rounding: bool) -> int:
    """A whole number from 0 to below ``n``."""
    if rounding:
        u = next_uniform(state)
        if n > _LARGEST_INTEGER:
            u = (int(_WIDE_CELLS * u) + next_uniform(state)) / _WIDE_CELLS
        return int(n * u)
    bits = math.ceil(math.log2(n))
    while True:
        index = 0
        for _ in range(bits // 16 + 1):
            index = ((index << 16) | int(next_uniform(state) * 65536)) & ((1 << bits) - 1)
        if index < n:
            return index


@kernel
def _fill_independent(state: Ints, n: int, rounding: bool, out: Ints) -> None:
    for i in range(out.size):
        out[i] = next_index(state, n, rounding)


@kernel
def _fill_distinct(state: Ints, n: int, rounding: bool, out: Ints) -> None:
    seen = {-1}
    for i in range(out.size):
        index = -1
        while index in seen:
            index = next_index(state, n, rounding)
        seen.add(index)
        out[i] = index


@kernel
def _fill_from_pool(state: Ints, pool: Ints, rounding: bool, out: Ints) -> None:
    for i in range(out.size):
        left = pool.size - i
        slot = next_index(state, left, rounding)
        out[i] = pool[slot]
        pool[slot] = pool[left - 1]


def weighted_sample(state: Ints, weights: Floats, size: int, replace: bool, rounding: bool) -> Ints:
    """``sample.int(length(weights), size, replace, weights) - 1``."""
    n = weights.size
    p = weights / np.cumsum(weights)[-1]
    out = np.empty(size, dtype=np.int64)
    if replace and np.count_nonzero(n * p > 0.1) > _ALIAS_WEIGHTS:
        select(_fill_by_alias, (n + 4 * size) * 1e-6)(state, n * p, rounding, out)
        return out
    items = np.arange(n)
    select(_heapsort_descending, n * math.log2(n) * 6e-7)(p, items)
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
    alias = np.zeros(n, np.int64)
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
            cell = next_index(state, n, False)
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

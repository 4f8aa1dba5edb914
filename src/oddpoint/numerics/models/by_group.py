"""The diagnostics of one linear model fitted to each of many groups, in one pass."""

from __future__ import annotations

import dataclasses

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import kernel, select
from oddpoint.numerics.models.influence import (
    CANCELLED,
    NEGLIGIBLE,
    Influence,
    free_share,
    influence_of,
)
from oddpoint.numerics.models.linear import fit_linear
from oddpoint.numerics.models.qr import (
    TOLERANCE,
    decompose,
    fill_basis,
    multiply,
    seconds_to_reflect,
)
from oddpoint.numerics.models.reflections import add_multiple, add_squares, dot
from oddpoint.numerics.moments.vectors import sum_in_order

#: A fit that leaves less than this share of Σwy² may be exact.
_NEARLY_EXACT = 1e-8


@np.errstate(all="ignore")
def influence_by_group(
    x: Floats, y: Floats, starts: Ints, weights: Floats | None = None
) -> Influence:
    """The same as ``influence_of(fit_linear(...))`` for each group, joined.

    Group g is the rows from ``starts[g]`` up to ``starts[g + 1]``, and has at least one. Weights
    are above 0, and any offset has been taken from ``y``.
    """
    sizes, firsts, p = np.diff(starts), starts[:-1], x.shape[1]
    root = np.ones(len(y)) if weights is None else np.sqrt(weights)
    e, h, sums = np.zeros(len(y)), np.zeros(len(y)), np.zeros((2, len(sizes)))
    seconds = 3 * len(sizes) * seconds_to_reflect(p, len(y) // len(sizes))
    columns = np.require(x.T, requirements=("C", "W"))
    select(_fit_groups, seconds)(columns, y * root, root, starts, e, h, sums)

    n, s = np.repeat(sizes, sizes), np.repeat(np.sqrt(sums[0] / (sizes - p)), sizes)
    g, total = free_share(h, n), np.repeat(sums[1], sizes)
    rest = total - e * e / g
    s_without = np.sqrt(rest / (n - p - 1))
    joined = Influence(n, np.full(len(y), p), s, e, e.copy(), h, g, s_without)

    # A group that needs any special treatment is fitted again by itself.
    size = abs(e)
    is_plain = np.logical_and.reduceat(rest * g >= CANCELLED * total, firsts)
    is_plain &= np.minimum.reduceat(size, firsts) >= NEGLIGIBLE * np.maximum.reduceat(size, firsts)
    is_plain &= sums[0] > _NEARLY_EXACT * np.add.reduceat(np.square(y * root), firsts)
    for group in np.flatnonzero(~is_plain):
        rows = slice(starts[group], starts[group + 1])
        own = influence_of(fit_linear(x[rows], y[rows], None if weights is None else weights[rows]))
        for field in dataclasses.fields(own):
            getattr(joined, field.name)[rows] = getattr(own, field.name)
    return joined


@kernel
def _fit_groups(
    columns: Floats, target: Floats, root: Floats, starts: Ints, e: Floats, h: Floats, sums: Floats
) -> None:
    """Fill in e, h and Σe² (in 80 bits, and in doubles) of each group that has full rank."""
    p = len(columns)
    for group in range(len(starts) - 1):
        start, stop = starts[group], starts[group + 1]
        own, scales = np.empty((p, stop - start)), root[start:stop]
        for j in range(p):
            np.multiply(columns[j, start:stop], scales, own[j])
        if stop - start < p + 2 or decompose(own, TOLERANCE, np.zeros(p), np.arange(p)) < p:
            continue
        effects, basis = np.zeros((1, stop - start)), np.zeros((p, stop - start))
        add_multiple(effects[0], 1.0, target[start:stop])
        multiply(own, p, True, effects)
        effects[0, :p] = 0
        multiply(own, p, False, effects)
        residuals = effects[0] / scales * scales
        add_multiple(e[start:stop], 1.0, residuals)
        sums[0, group] = sum_in_order(residuals * residuals)
        sums[1, group] = dot(residuals, residuals)
        fill_basis(own, basis)
        add_squares(h[start:stop], basis)

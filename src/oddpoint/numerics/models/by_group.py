"""One linear model fitted to each of many groups, in one pass."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.jit.kernels import kernel, select
from oddpoint.numerics.models.influence import CANCELLED, NEGLIGIBLE, Influence, free_share
from oddpoint.numerics.models.linear import SCALES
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


@dataclass(frozen=True, eq=False)
class GroupFits:
    """The bits of ``fit_linear`` and ``influence_of`` for each group that ``is_plain``.

    Any other group needs those functions' special cases, and its values here mean nothing.
    ``residuals``, ``influence`` and each row of ``basis`` go by row, and the rest by group.
    """

    is_plain: Bools
    coefficients: Floats
    r: Floats
    sigma: Floats
    residuals: Floats
    influence: Influence
    basis: Floats
    sizes: Ints

    @np.errstate(all="ignore")
    def dfbetas(self) -> Floats:
        """Rows by coefficients. The operations are those of ``QR`` for one group."""
        p, r, measures = len(self.basis), self.r, self.influence
        d, s = self.basis.copy(), np.zeros_like(r)
        for j in reversed(range(p)):
            column = np.repeat(r[:, : j + 1, j].T, self.sizes, axis=1)
            d[j] /= column[j]
            d[:j] -= column[:j] * d[j]
        s[:, range(p), range(p)] = 1 / r.diagonal(axis1=1, axis2=2)
        for j in range(1, p):
            products = s[:, :j, :j] * r[:, None, :j, j]
            s[:, :j, j] = np.add.accumulate(products, axis=2)[..., -1] * -s[:, j, j, None]
        errors = np.repeat(np.sqrt(np.add.accumulate(s * s, axis=2)[..., -1]), self.sizes, axis=0)
        changes: Floats = (d * (measures.e / measures.g)).T
        return changes / np.asarray(measures.s_without[:, None] * errors, np.float64)


@np.errstate(all="ignore")
def fit_by_group(x: Floats, y: Floats, starts: Ints, weights: Floats | None = None) -> GroupFits:
    """Group g is the rows from ``starts[g]`` up to ``starts[g + 1]``, and has at least one.

    Weights are above 0, and any offset has been taken from ``y``.
    """
    sizes, firsts, p = np.diff(starts), starts[:-1], x.shape[1]
    root = np.ones(len(y)) if weights is None else np.sqrt(weights)
    by_row, sums = np.zeros((2 + p, len(y))), np.zeros((2, len(sizes)))
    tops = np.zeros((len(sizes), p + 2, p))
    seconds = 3 * len(sizes) * seconds_to_reflect(p, len(y) // len(sizes))
    columns, target = np.require(x.T, requirements=("C", "W")), y * root
    select(_fit_groups, seconds)(columns, target, root, starts, by_row, sums, tops)

    r, b = np.triu(tops[:, :p].transpose(0, 2, 1), 1), tops[:, p + 1]
    r[:, range(p), range(p)] = tops[:, p]
    for j in reversed(range(p)):
        b[:, j] /= r[:, j, j]
        b[:, :j] -= r[:, :j, j] * b[:, j, None]

    (residuals, h), sigma = by_row[:2], np.sqrt(sums[0] / (sizes - p))
    e, n, total = residuals * root, np.repeat(sizes, sizes), np.repeat(sums[1], sizes)
    g = free_share(h, n)
    rest = total - e * e / g
    influence = Influence(n, p, np.repeat(sigma, sizes), e, e, h, g, np.sqrt(rest / (n - p - 1)))

    size = abs(e)
    is_plain = np.logical_and.reduceat(rest * g >= CANCELLED * total, firsts)
    is_plain &= np.minimum.reduceat(size, firsts) >= NEGLIGIBLE * np.maximum.reduceat(size, firsts)
    is_plain &= sums[0] > _NEARLY_EXACT * np.add.reduceat(np.square(target), firsts)
    is_plain &= (SCALES[0] < sigma) & (sigma < SCALES[1])
    return GroupFits(is_plain, b, r, sigma, residuals, influence, by_row[2:], sizes)


@kernel
def _fit_groups(
    columns: Floats,
    target: Floats,
    root: Floats,
    starts: Ints,
    by_row: Floats,
    sums: Floats,
    tops: Floats,
) -> None:
    """Fit each group that has full rank.

    ``by_row`` gets the residuals, h and Q's first columns, and ``sums`` gets Σe² in 80 bits and in
    doubles. ``tops`` gets the first p entries of each factored column, R's diagonal, and Qᵀy's.
    """
    p = len(columns)
    for group in range(len(starts) - 1):
        start, stop = starts[group], starts[group + 1]
        own, scales, top = np.empty((p, stop - start)), root[start:stop], tops[group]
        for j in range(p):
            np.multiply(columns[j, start:stop], scales, own[j])
        if stop - start < p + 2 or decompose(own, TOLERANCE, top[p], np.arange(p)) < p:
            continue
        effects, basis = np.zeros((1, stop - start)), np.zeros((p, stop - start))
        add_multiple(effects[0], 1.0, target[start:stop])
        multiply(own, p, True, effects)
        for j in range(p):
            add_multiple(top[j], 1.0, own[j, :p])
            top[p + 1, j], effects[0, j] = effects[0, j], 0.0
        multiply(own, p, False, effects)
        add_multiple(by_row[0, start:stop], 1.0, effects[0] / scales)
        e = by_row[0, start:stop] * scales
        sums[0, group] = sum_in_order(e * e)
        sums[1, group] = dot(e, e)
        fill_basis(own, basis)
        add_squares(by_row[1, start:stop], basis)
        for j in range(p):
            add_multiple(by_row[2 + j, start:stop], 1.0, basis[j])

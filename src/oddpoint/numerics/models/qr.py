"""X = QR by Householder reflections, with the last bits of R's ``qr``, for one group or many.

The method is LINPACK's (Dongarra, Bunch, Moler and Stewart 1979) with the limited pivoting of R:
a column that adds nothing to those before it moves to the end, and the others keep their order.
Every sum runs from the first row to the last, so no BLAS is used, and the zeros that pad a group to
the length of the longest change no sum.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.models.reflections import reflector, sums_of_squares
from oddpoint.numerics.models.segments import Segments

#: A column is aliased if less than this share of its length is left by the columns before it.
TOLERANCE = 1e-7

#: The thresholds and scales of Blue's norm, from ACM Algorithm 978 (Anderson 2017).
_SMALL, _BIG = math.ldexp(1, -511), math.ldexp(1, 486)
_SCALE_UP, _SCALE_DOWN = math.ldexp(1, 537), math.ldexp(1, -538)


@dataclass(frozen=True, eq=False)
class QR:
    """The factors of each group's matrix, whose columns were taken in the order ``pivot``.

    ``columns[j, ..., :j]`` is column j of R above ``diagonal[j]``, and ``columns[j, ..., j:]`` is
    the vector of reflection j. Only the first ``rank`` columns belong to Q and R. The methods take
    and give vectors as ``groups.padded`` lays them out.
    """

    groups: Segments
    columns: Floats
    diagonal: Floats
    pivot: Ints
    rank: Any

    def at(self, group: int) -> QR:
        """The factors of one among many groups."""
        n = int(self.groups.sizes[group])
        own = self.columns[:, group, :n].copy(), self.diagonal[:, group], self.pivot[:, group]
        return QR(Segments(n), *own, int(self.rank[group]))

    @cached_property
    def is_kept(self) -> Bools:
        """Whether each place up to the highest rank is within the group's own."""
        return np.asarray(np.less.outer(np.arange(np.max(self.rank)), self.rank))

    @property
    def kept(self) -> Ints:
        """The columns at those places: of a lone group, the ones that are not aliased."""
        return self.pivot[: len(self.is_kept)]

    @cached_property
    def r(self) -> Floats:
        """R. Beyond a group's rank it goes on as the identity."""
        k = len(self.is_kept)
        r = np.moveaxis(self.columns[:k, ..., :k], -1, 0).copy()
        r[np.tri(k, dtype=bool)] = r[:, ~self.is_kept] = 0
        r[range(k), range(k)] = np.where(self.is_kept, self.diagonal[:k], 1)
        return r

    def qy(self, vectors: Floats) -> Floats:
        """Q times a vector, or times each of several."""
        return self._multiplied(vectors, range(len(self.is_kept))[::-1])

    def qty(self, vectors: Floats) -> Floats:
        """Qᵀ times a vector, or times each of several."""
        return self._multiplied(vectors, range(len(self.is_kept)))

    def basis(self) -> Floats:
        """The first ``rank`` columns of Q, then zeros. Reflection j leaves those before j alone."""
        basis = np.zeros((len(self.is_kept), *self.columns.shape[1:]))
        reflect = reflector(len(basis) * basis.size // 2)
        for j in reversed(range(len(basis))):
            basis[j, ..., j] = self.is_kept[j]
            reflect(self.columns[j], j, self._has_reflection(j), basis[j:])
        return basis

    def solve(self, c: Floats) -> Floats:
        """The b of Rb = c, for a vector or for each of those along a further last axis."""
        b, r = np.array(c[: len(self.r)]), self.r if c.ndim < self.r.ndim else self.r[..., None]
        for j in reversed(range(len(b))):
            b[j] /= r[j, j]
            b[:j] -= r[:j, j] * b[j]
        return b

    def coefficients(self, effects: Floats) -> Floats:
        """The least squares solution, given Qᵀy, with 0 for each aliased column."""
        b, leading = np.zeros(self.pivot.shape), effects.T[: len(self.r)]
        np.put_along_axis(b, self.kept, self.solve(np.where(self.is_kept, leading, 0)), axis=0)
        return b

    def unexplained(self, effects: Floats) -> Floats:
        """A copy of Qᵀy with zeros for its first ``rank`` entries."""
        return np.where(np.greater.outer(self.rank, np.arange(effects.shape[-1])), 0, effects)

    def column_of_r(self, place: int) -> Floats:
        """A column of R down to the diagonal, also of an aliased column."""
        return np.append(self.columns[place, ..., :place], self.diagonal[place, ..., None], axis=-1)

    def unscaled_variances(self) -> Floats:
        """The diagonal of (XᵀX)⁻¹ = SSᵀ, where S = R⁻¹, in the order of R's ``chol2inv``."""
        s, k = np.zeros_like(self.r), len(self.r)
        s[range(k), range(k)] = 1 / self.r[range(k), range(k)]
        for j in range(1, k):
            s[:j, j] = np.add.accumulate(s[:j, :j] * self.r[:j, j], axis=1)[:, -1] * -s[j, j]
        return np.asarray(sums_of_squares(s.swapaxes(1, -1)))

    def _has_reflection(self, j: int) -> Any:
        return self.is_kept[j] & (j < self.groups.sizes - 1)

    def _multiplied(self, vectors: Floats, order: range) -> Floats:
        block = np.array(vectors, np.float64, order="C", ndmin=self.columns.ndim)
        reflect = reflector(len(order) * block.size)
        for j in order:
            reflect(self.columns[j], j, self._has_reflection(j), block)
        return block.reshape(vectors.shape)


@np.errstate(all="ignore")
def qr(
    x: Floats,
    tolerance: Any = TOLERANCE,
    row_scales: Floats | None = None,
    groups: Segments | None = None,
) -> QR:
    """R's ``qr(x * row_scales, tol)`` of each group of a finite matrix, rows by columns."""
    groups, p = groups or Segments(len(x)), x.shape[1]
    columns = groups.padded(x.T)
    if row_scales is not None:
        columns *= groups.padded(row_scales)
    lengths = norm(columns)
    least, diagonal = tolerance * np.where(lengths == 0, 1, lengths), np.zeros(lengths.shape)
    pivot, candidates = np.indices(lengths.shape, np.int64)[0], np.full(groups.shape, p)
    reflect = reflector(p * columns.size // 2)
    for j in range(min(groups.longest, p)):
        length = norm(columns[j], j)
        while (moves := (length < least[j]) & (j < np.minimum(candidates, groups.sizes))).any():
            for part in (columns[j:], least[j:], pivot[j:]):
                part[:, moves] = np.roll(part[:, moves], -1, axis=0)
            candidates, length = candidates - moves, norm(columns[j], j)
        u, is_reflected = columns[j, ..., j:], (length != 0) & (j < groups.sizes - 1)
        signed_length = np.where(u[..., 0] < 0, -length, length)
        diagonal[j] = np.where(is_reflected, -signed_length, u[..., 0])
        u *= np.where(is_reflected, 1 / signed_length, 1)[..., None]
        u[..., 0] += is_reflected
        reflect(columns[j], j, is_reflected, columns[j + 1 :])
    rank = np.minimum(candidates, groups.sizes)
    return QR(groups, columns, diagonal, pivot, rank if groups.shape else int(rank))


def norm(x: Floats, start: int = 0) -> Any:
    """√Σx² along the last axis from ``start`` on, such that no square is lost."""
    totals = sums_of_squares(x, start)
    is_extreme = ~((totals > 1e-240) & (totals < 1e290))
    lengths = np.sqrt(totals, out=totals)
    if is_extreme.any() and (values := x[..., start:][is_extreme]).any():
        lengths[is_extreme] = _scaled_norm(values)
    return lengths


@np.errstate(all="ignore")
def _scaled_norm(x: Floats) -> Any:
    """The very large values and the very small ones are scaled, and have sums of their own."""
    is_big, is_small = abs(x) > _BIG, abs(x) < _SMALL
    big = sums_of_squares(np.where(is_big, x * _SCALE_DOWN, 0))
    small = sums_of_squares(np.where(is_small, x * _SCALE_UP, 0))
    medium = sums_of_squares(np.where(is_big | is_small, 0, x))
    lesser, greater = np.sort([np.sqrt(small) / _SCALE_UP, np.sqrt(medium)], axis=0)
    both = np.sqrt(greater * greater * (1 + np.square(lesser / greater)))
    with_big = np.sqrt(big + medium * _SCALE_DOWN * _SCALE_DOWN) / _SCALE_DOWN
    return np.where(big > 0, with_big, np.where(lesser == 0, greater, both))

"""X = QR by Householder reflections, with the last bits of R's ``qr``.

The method is LINPACK's (Dongarra, Bunch, Moler and Stewart 1979) with the limited pivoting of R:
a column that adds nothing to those before it moves to the end, and the others keep their order.
Every sum runs from the first row to the last, so no BLAS is used.

Kernels hold a matrix as ``columns``, with one column in each row of the array.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.jit.kernels import kernel, select
from oddpoint.numerics.models.reflections import dot, reflect, swap

#: A column is aliased if less than this share of its length is left by the columns before it.
TOLERANCE = 1e-7

#: The thresholds and scales of Blue's norm, from ACM Algorithm 978 (Anderson 2017).
_SMALL, _BIG = math.ldexp(1, -511), math.ldexp(1, 486)
_SCALE_UP, _SCALE_DOWN = math.ldexp(1, 537), math.ldexp(1, -538)


@dataclass(frozen=True, eq=False)
class QR:
    """The factors of a matrix whose columns were taken in the order ``pivot``.

    ``columns[j, :j]`` is column j of R above ``diagonal[j]``, and ``columns[j, j:]`` is the
    vector of reflection j. Only the first ``rank`` columns belong to Q and R.
    """

    columns: Floats
    diagonal: Floats
    pivot: Ints
    rank: int

    @property
    def kept(self) -> Ints:
        """The columns that are not aliased."""
        return self.pivot[: self.rank]

    @cached_property
    def r(self) -> Floats:
        """R, of shape (rank, rank)."""
        k = self.rank
        return np.triu(self.columns[:k, :k].T, 1) + np.diag(self.diagonal[:k])

    def qy(self, vectors: Floats) -> Floats:
        """Q times a vector, or times each row of a matrix."""
        return self._multiplied(vectors, transposed=False)

    def qty(self, vectors: Floats) -> Floats:
        """Qᵀ times a vector, or times each row of a matrix."""
        return self._multiplied(vectors, transposed=True)

    def basis(self) -> Floats:
        """The first ``rank`` columns of Q, one in each row."""
        basis = np.zeros((self.rank, self.columns.shape[1]))
        select(fill_basis, seconds_to_reflect(*basis.shape))(self.columns, basis)
        return basis

    def solve(self, c: Floats) -> Floats:
        """The b of Rb = c, for a vector or for each column of a matrix."""
        b = np.array(c[: self.rank])
        for j in reversed(range(self.rank)):
            b[j] /= self.r[j, j]
            b[:j] -= np.multiply.outer(self.r[:j, j], b[j])
        return b

    def coefficients(self, effects: Floats) -> Floats:
        """The least squares solution, given Qᵀy, with 0 for each aliased column."""
        b = np.zeros(len(self.pivot))
        b[self.kept] = self.solve(effects)
        return b

    def column_of_r(self, place: int) -> Floats:
        """A column of R down to the diagonal, also of an aliased column."""
        return np.append(self.columns[place, :place], self.diagonal[place])

    def unscaled_variances(self) -> Floats:
        """The diagonal of (XᵀX)⁻¹ = SSᵀ, where S = R⁻¹, in the order of R's ``chol2inv``."""
        s = np.diag(1 / self.diagonal[: self.rank])
        for j in range(1, self.rank):
            s[:j, j] = np.add.accumulate(s[:j, :j] * self.r[:j, j], axis=1)[:, -1] * -s[j, j]
        return np.add.accumulate(s * s, axis=1)[:, -1:].ravel()

    def _multiplied(self, vectors: Floats, *, transposed: bool) -> Floats:
        block = np.array(vectors, np.float64, order="C", ndmin=2)
        run = select(multiply, len(block) * seconds_to_reflect(1, block.shape[1]) * self.rank)
        run(self.columns, self.rank, transposed, block)
        return block.reshape(vectors.shape)


def qr(x: Floats, tolerance: float = TOLERANCE, row_scales: Floats | None = None) -> QR:
    """R's ``qr(x * row_scales, tol)`` of a finite matrix, rows by columns."""
    n, p = x.shape
    columns = (
        np.array(x.T, order="C") if row_scales is None else np.multiply(x.T, row_scales, order="C")
    )
    diagonal, pivot = np.zeros(p), np.arange(p, dtype=np.int64)
    rank = select(decompose, seconds_to_reflect(p, n))(columns, tolerance, diagonal, pivot)
    return QR(columns, diagonal, pivot, rank)


def seconds_to_reflect(p: int, n: int) -> float:
    """Roughly how long NumPy takes to reflect each of p columns by those before it."""
    return p * (2e-5 + p * n * 3e-9)


@kernel
def decompose(columns: Floats, tolerance: float, diagonal: Floats, pivot: Ints) -> int:
    """Overwrite ``columns`` with the factors that :class:`QR` describes, and return the rank."""
    p, n = columns.shape
    least = np.empty(p)
    for j in range(p):
        least[j] = tolerance * (norm(columns[j]) or 1.0)
    candidates = p
    for j in range(min(n, p)):
        length = norm(columns[j, j:])
        while j < candidates and length < least[pivot[j]]:
            _move_to_end(columns, pivot, j)
            candidates -= 1
            length = norm(columns[j, j:])
        u = columns[j, j:]
        if j == n - 1 or length == 0:
            diagonal[j] = u[0]
            continue
        signed_length = -length if u[0] < 0 else length
        u *= 1 / signed_length
        u[0] += 1
        diagonal[j] = -signed_length
        reflect(u, columns[j + 1 :])
    return int(min(candidates, n))


@kernel
def multiply(columns: Floats, rank: int, transposed: bool, block: Floats) -> None:
    """Multiply each row of ``block`` by Qᵀ, whose reflections go first to last, or else by Q."""
    count = min(rank, columns.shape[1] - 1)
    for step in range(count):
        j = step if transposed else count - 1 - step
        reflect(columns[j, j:], block)


@kernel
def fill_basis(columns: Floats, basis: Floats) -> None:
    """Turn rows of zeros into Q's first columns. Reflection j leaves the first j as they are."""
    rank, n = basis.shape
    for j in range(rank - 1, -1, -1):
        basis[j, j] = 1.0
        if j < n - 1:
            reflect(columns[j, j:], basis[j:])


@kernel
def norm(x: Floats) -> float:
    """√Σx², with the very large and the very small values scaled so that no square is lost."""
    total = dot(x, x)
    if 1e-240 < total < 1e290:
        return math.sqrt(total)
    small = medium = big = 0.0
    for value in x:
        if abs(value) > _BIG:
            big += (value * _SCALE_DOWN) * (value * _SCALE_DOWN)
        elif abs(value) < _SMALL:
            small += (value * _SCALE_UP) * (value * _SCALE_UP)
        else:
            medium += value * value
    if big > 0:
        return math.sqrt(big + medium * _SCALE_DOWN * _SCALE_DOWN) / _SCALE_DOWN
    lesser, greater = math.sqrt(small) / _SCALE_UP, math.sqrt(medium)
    lesser, greater = min(lesser, greater), max(lesser, greater)
    if lesser == 0:
        return greater
    return math.sqrt(greater * greater * (1 + (lesser / greater) * (lesser / greater)))


@kernel
def _move_to_end(columns: Floats, pivot: Ints, j: int) -> None:
    for place in range(j, len(pivot) - 1):
        pivot[place], pivot[place + 1] = pivot[place + 1], pivot[place]
        swap(columns[place], columns[place + 1])

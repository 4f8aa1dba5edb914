"""The profiled criterion of a linear mixed model (Bates, Mächler, Bolker and Walker 2015).

In y = Xβ + ZΛu + ε, the vector θ fills Λ. Given θ, β and u minimise ρ = ‖y − Xβ − ZΛu‖² + ‖u‖².
All that is needed is in the Cholesky factor of the cross-products of [ZΛ X y], with 1 added to
the diagonal for each u. So the time that one θ takes does not depend on the number of rows.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, solve_triangular

from oddpoint.errors import OddpointError, SingularError
from oddpoint.numerics.arrays import Floats, Ints

#: Up to this many columns, dense arithmetic is quicker than making use of the zeros.
_FEW_COLUMNS = 80
#: The limits on the effects outside the largest factor, and on their product with those within.
_MOST_OTHER_EFFECTS, _MOST_CELLS = 3000, 50_000_000
_CELLS_AT_ONCE = 1 << 20
EXACT = (
    "The model fits exactly or nearly so, which leaves no residuals to judge rows by. Check "
    "that the response varies within groups, or use fewer terms."
)


class Term(NamedTuple):
    """A random term: each row's ``effects``, of shape (n, k), and its group among ``levels``."""

    effects: Floats
    groups: Ints
    levels: int

    @property
    def size(self) -> int:
        """The number of random effects."""
        return int(self.levels * self.effects.shape[1])


class Solution(NamedTuple):
    """The fit at one θ. β has the variance σ²(FFᵀ)⁻¹, where F is ``information_root``."""

    beta: Floats
    information_root: Floats
    residuals: Floats
    sigma: float

    @property
    def standard_errors(self) -> Floats:
        """Those of β."""
        return np.asarray(self.sigma * np.linalg.norm(np.linalg.inv(self.information_root), axis=0))


@dataclass(frozen=True, eq=False)
class _Pattern:
    """A matrix that holds ``theta[sources]`` at some cells, and then ends as the identity."""

    rows: Ints
    columns: Ints
    sources: Ints
    size: int

    @classmethod
    def of(cls, blocks: Sequence[tuple[int, int, int]], ones: int = 0) -> _Pattern:
        """Each block is a triangle's order, its first place in θ, and how often it repeats."""
        cells, start = [], 0
        for k, first, repeats in blocks:
            triangle = [(i, j) for j in range(k) for i in range(j, k)]
            for corner in range(start, start + k * repeats, k):
                cells += [(corner + i, corner + j, s) for s, (i, j) in enumerate(triangle, first)]
            start += k * repeats
        cells += [(i, i, -1) for i in range(start, start + ones)]
        rows, columns, sources = np.array(cells, np.int64).reshape(-1, 3).T.copy()
        return cls(rows, columns, sources, start + ones)

    def dense(self, theta_and_one: Floats) -> Floats:
        matrix = np.zeros((self.size, self.size))
        matrix[self.rows, self.columns] = theta_and_one[self.sources]
        return matrix

    def at(self, theta_and_one: Floats) -> Any:
        if self.size <= _FEW_COLUMNS:
            return self.dense(theta_and_one)
        return sparse.csr_array((theta_and_one[self.sources], (self.rows, self.columns)))


class Criterion:
    """−2 log likelihood, or its restricted form, as a function of θ, for rows of weight 1.

    The effects of one factor meet only within a level, so those of the largest factor are
    eliminated level by level. The rest, which ends with X and y, is factored as a dense matrix.
    """

    def __init__(self, x: Floats, y: Floats, terms: Sequence[Term], *, reml: bool) -> None:
        n, self.p = x.shape
        self.reml, self.df = reml, n - self.p * reml
        # An orthonormal X, and a y without its part in X, keep the cross-products accurate.
        q, self.r = np.linalg.qr(x)
        self.qty = q.T @ y
        self.fixed = fixed = np.column_stack([q, y - q @ self.qty])

        widths = [term.effects.shape[1] for term in terms]
        firsts = np.cumsum([0, *(k * (k + 1) // 2 for k in widths)]).tolist()
        leading = _leading(terms)
        others = [j for j in range(len(terms)) if j not in leading]
        self.lambda_1 = _Pattern.of([(widths[j], firsts[j], 1) for j in leading])
        blocks = [(widths[j], firsts[j], terms[j].levels) for j in others]
        self.lambda_2 = _Pattern.of(blocks, self.p + 1)
        self.q_2 = self.lambda_2.size - self.p - 1
        self.theta_and_one = np.ones(firsts[-1] + 1)

        # The "rest" is [Z₂ X y], of which only Z₂ is sparse.
        self.z_2 = z_2 = _side_by_side([terms[j] for j in others]) if others else np.zeros((n, 0))
        across = z_2.T @ fixed
        self.rest_by_rest = np.block([[_dense(z_2.T @ z_2), across], [across.T, fixed.T @ fixed]])
        self.penalty = np.diag((np.arange(self.lambda_2.size) < self.q_2).astype(np.float64))
        self.first: Term | None = None
        if leading:
            _, groups, levels = terms[leading[0]]
            effects = np.column_stack([terms[j].effects for j in leading])
            self.first, k = Term(effects, groups, levels), effects.shape[1]
            z = _side_by_side([self.first]).T
            self.first_by_first = (z @ effects).reshape(levels, k, k)
            self.first_by_rest = np.hstack([_dense(z @ z_2), z @ fixed]).reshape(levels, k, -1)

        # log|A| + log|B| + ν log ρ is a weighted sum of the logarithms of the factor's diagonal.
        self.powers = 2.0 * np.array([1] * self.q_2 + [reml] * self.p + [self.df])
        self.constant = self.df * (1 + float(_log(2 * math.pi / self.df)))
        with np.errstate(divide="ignore"):
            self.constant += 2 * float(_log(abs(self.r.diagonal())).sum()) if reml else 0

    def __call__(self, theta: Floats) -> float:
        """log|A| + log|B| + ν(1 + log(2πρ/ν)); maximum likelihood leaves out log|B|."""
        log_det, root, _, _ = self._factored(theta)
        return float(log_det + self.powers.dot(_log(root.diagonal())) + self.constant)

    def solve(self, theta: Floats) -> Solution:
        """β, the residuals and σ at ``theta``."""
        _, root, h, e = self._factored(theta)
        u = solve_triangular(root[:-1, :-1], root[-1, :-1], lower=True, trans="T")
        minus_b = self.lambda_2.at(self.theta_and_one) @ np.append(-u, 1)
        residuals = self.z_2 @ minus_b[: self.q_2] + self.fixed @ minus_b[self.q_2 :]
        if self.first is not None:
            b = np.einsum("gji,gj->gi", h, e @ minus_b)
            residuals -= (self.first.effects * b[self.first.groups]).sum(axis=1)
        beta = np.linalg.solve(self.r, self.qty + u[self.q_2 :])
        information_root = self.r.T @ root[self.q_2 : -1, self.q_2 : -1]
        return Solution(beta, information_root, residuals, root[-1, -1] / math.sqrt(self.df))

    def leverages(self, theta: Floats) -> Floats:
        """hᵢ = ‖L⁻¹wᵢ‖², where wᵢ is a row of [ZΛ X] and L is their Cholesky factor."""
        _, root, h, e = self._factored(theta)
        lambda_2 = self.lambda_2.at(self.theta_and_one)
        leverages, step = np.zeros(len(self.fixed)), _CELLS_AT_ONCE // len(root)
        for start in range(0, len(leverages), step):
            rows = slice(start, start + step)
            w = np.hstack([_dense(self.z_2[rows]), self.fixed[rows]])
            if self.first is not None:
                groups = self.first.groups[rows]
                a = np.einsum("nij,nj->ni", h[groups], self.first.effects[rows])
                leverages[rows] = (a * a).sum(axis=1)
                w -= np.einsum("ni,nir->nr", a, e[groups])
            v = solve_triangular(root[:-1, :-1], (lambda_2.T @ w.T)[:-1], lower=True)
            leverages[rows] += (v * v).sum(axis=0)
        return leverages

    def _factored(self, theta: Floats) -> tuple[float, Floats, Any, Any]:
        """The first factor's log|A|, the root of the rest, and by level H = L⁻¹Λᵀ and HZᵀ·rest."""
        self.theta_and_one[:-1] = theta
        log_det, left, h, e = 0.0, self.rest_by_rest, None, None
        if self.first is not None:
            block = self.lambda_1.dense(self.theta_and_one)
            try:
                roots = np.linalg.cholesky(
                    block.T @ self.first_by_first @ block + np.eye(len(block))
                )
            except np.linalg.LinAlgError:
                raise SingularError(EXACT) from None
            log_det = 2 * float(_log(roots.diagonal(axis1=1, axis2=2)).sum())
            h = np.empty_like(roots)
            for i in range(len(block)):
                known = np.einsum("gj,gjk->gk", roots[:, i, :i], h[:, :i])
                h[:, i] = (block[:, i] - known) / roots[:, i, i, None]
            e = h @ self.first_by_rest if len(block) > 1 else h * self.first_by_rest
            flat = e.reshape(-1, len(left))
            left = left - flat.T @ flat
        transposed = self.lambda_2.at(self.theta_and_one).T
        matrix = transposed.dot(transposed.dot(left).T)
        matrix += self.penalty
        root, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        if failed:
            raise SingularError(EXACT)
        return log_det, root, h, e


_log = np.log  # No bits promised.


def _leading(terms: Sequence[Term]) -> list[int]:
    """The terms of the factor with the most effects, unless the whole model is small."""
    total = sum(term.size for term in terms)
    if total <= _FEW_COLUMNS:
        return []
    factors = [
        [j for j, b in enumerate(terms) if np.array_equal(a.groups, b.groups)] for a in terms
    ]
    size, leading = max((sum(terms[j].size for j in factor), factor) for factor in factors)
    if total - size > _MOST_OTHER_EFFECTS or size * (total - size) > _MOST_CELLS:
        raise OddpointError(
            f"The model has {size:,} random effects for its largest factor and {total - size:,} "
            f"for the others. The limits are {_MOST_OTHER_EFFECTS:,} for the others and "
            f"{_MOST_CELLS:,} for the product; use fewer random terms, or fit the table in parts."
        )
    return leading


def _side_by_side(terms: Sequence[Term]) -> Any:
    """The sparse matrix with a column for each effect of each level of each term."""
    columns, start = [], 0
    for term in terms:
        k = term.effects.shape[1]
        columns.append(start + k * term.groups[:, None] + np.arange(k))
        start += term.size
    values = np.hstack([term.effects for term in terms])
    row_starts = np.arange(0, values.size + 1, values.shape[1])
    entries = values.ravel(), np.hstack(columns).ravel(), row_starts
    return sparse.csr_array(entries, shape=(len(values), start))


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())

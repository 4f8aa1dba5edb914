"""The estimates of ``MASS::cov.rob``: its search on scaled data, then one reweighting.

Unlike robustbase's, they carry no consistency or small-sample factor.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from oddpoint.errors import SingularError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.linalg.condition import is_clearly_regular, one_norm, reciprocal_condition
from oddpoint.numerics.linalg.distances import squared_distances
from oddpoint.numerics.linalg.lu import solve_each
from oddpoint.numerics.mcd.factors import chi_square_quantile, cutoff
from oddpoint.numerics.mcd.resampling import Found, all_starts, random_starts, search
from oddpoint.numerics.mcd.shortlist import Shortlist, can_shortlist
from oddpoint.numerics.moments.groups import fit_groups
from oddpoint.numerics.moments.vectors import vector_sum
from oddpoint.numerics.order.quantiles import quantiles, rank
from oddpoint.numerics.special import libm, libm_arrays

#: By default, every start is tried if there are fewer than this.
_FEW_STARTS = 5000


@dataclass(frozen=True)
class Searched:
    """A table divided by its IQRs, what was asked of the search, and what that found."""

    scaled: Floats
    iqrs: Floats
    coverage: float
    method: str
    found: Found

    @property
    def criterion(self) -> float:
        """The lowest score, in the table's own units."""
        criterion = self.found.score + 2 * vector_sum(libm_arrays.log(self.iqrs))
        if self.method == "mcd":
            criterion -= len(self.iqrs) * libm.log(self.coverage - 1)
        return criterion


def sampled_starts(p: int) -> int:
    """How many random starts MASS takes."""
    return min(500 * (p + 1), 3000)


def default_starts(n: int, p: int) -> int | None:
    """The same, or None where MASS tries them all."""
    return None if math.comb(n, p + 1) < _FEW_STARTS else sampled_starts(p)


def column_iqrs(x: Floats) -> Floats:
    """R's ``IQR`` of each column."""
    with np.errstate(all="ignore"):
        quartiles = [quantiles(rank(column, None, 1), np.array([0.25, 0.75]), 7) for column in x.T]
        return np.array([upper - lower for lower, upper in quartiles])


def resistant_search(
    x: Floats, iqrs: Floats, coverage: float, method: str, starts: int | None, state: Ints
) -> Searched:
    """The "mve" or "mcd" search of finite data, from ``starts`` random starts, or all for None.

    ``iqrs`` must be positive. ``coverage`` is from p + 1 to n − 1 rows; the search rounds it down,
    but the reweighting does not.
    """
    (n, p), scaled = x.shape, x / iqrs
    batches: Iterator[Ints] = (
        all_starts(n, p + 1) if starts is None else random_starts(state, n, p + 1, starts)
    )
    if can_shortlist(scaled):
        batches = map(Shortlist(scaled, int(coverage), method), batches)
    return Searched(scaled, iqrs, coverage, method, search(scaled, int(coverage), method, batches))


def reweighted(tables: Sequence[Searched]) -> tuple[Floats, Floats, Bools]:
    """Each table's centre and covariance, and whether its central rows are off any one plane.

    They are those of the rows below the chi-square cutoff, once the distances from the best rows
    are made to fit that law at the share covered.
    """
    x, n = np.concatenate([t.scaled for t in tables]), np.array([len(t.scaled) for t in tables])
    groups, p, iqrs = len(tables), x.shape[1], np.array([t.iqrs for t in tables])
    codes, shares = (
        np.arange(groups, dtype=np.int64).repeat(n),
        np.array([t.coverage for t in tables]) / n,
    )
    best = np.concatenate([t.found.best + i for t, i in zip(tables, n.cumsum() - n, strict=True)])
    raw, inflation = fit_groups(lambda: [(x[best], codes[best])], groups, p), 1 + 15 / (n - p)
    with np.errstate(all="ignore"):
        inverses = _inverses(raw.cov * (inflation * inflation)[:, None, None])
        distances = squared_distances(x, codes, raw.center, inverses)
        observed = quantiles(rank(distances, codes, groups), shares[None], 7)[0]
        limits = cutoff(p) * observed / [chi_square_quantile(share, p) for share in shares.tolist()]
        kept = fit_groups(lambda: [(x, np.where(distances < limits[codes], codes, -1))], groups, p)
        # Scaling back in this order leaves the covariance asymmetric in its last bits, as R's is.
        return kept.center * iqrs, iqrs[:, :, None] * kept.cov * iqrs[:, None], kept.n >= 2


def _inverses(covs: Floats) -> Floats:
    """R's ``solve`` of each, or NaN where that fails its test of the condition number."""
    inverses, factors, zero_pivots = solve_each(covs, np.eye(covs.shape[1]))
    for cov, inverse, lu, zero_pivot in zip(covs, inverses, factors, zero_pivots, strict=True):
        is_solved = zero_pivot < 0 and np.isfinite(cov).all()
        if not is_solved or not (
            is_clearly_regular(cov, inverse, libm.EPSILON)
            or reciprocal_condition(lu, one_norm(cov)) >= libm.EPSILON
        ):
            inverse[:] = np.nan
    return inverses


def on_a_plane() -> SingularError:
    """The error for a table whose central rows are."""
    return SingularError(
        "The central rows lie on a plane, so their covariance is singular. Leave out a column "
        "that depends on the others or has few distinct values, or cover more of the rows."
    )

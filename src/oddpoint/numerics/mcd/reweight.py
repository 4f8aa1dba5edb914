"""From a raw MCD to R's result: correct it, weight the rows by it, and estimate again."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.linalg.distances import squared_distances
from oddpoint.numerics.linalg.lu import invert_each
from oddpoint.numerics.mcd.estimates import cross_products
from oddpoint.numerics.mcd.exact import RawFit, exact_fit, singularity
from oddpoint.numerics.mcd.factors import (
    LEVEL,
    consistency_factor,
    cutoff,
    small_sample_factor,
    subset_size,
)
from oddpoint.numerics.mcd.planes import plane_through
from oddpoint.numerics.mcd.raw import singular_by_rounding
from oddpoint.numerics.mcd.scaling import standardise
from oddpoint.numerics.moments.sums import Sums

#: R's ``tolSolve``. It is applied to correlations here, so that units do not matter.
_LEAST_RECIPROCAL_CONDITION = 1e-14
_UNCORRECTED = (1.0, 1.0)


class _Reweighted(NamedTuple):
    """Distances are NaN if their covariance is singular."""

    raw_mah: Floats
    center: Floats
    cov: Floats
    mah: Floats


def finish_each(fits: Sequence[Reweighting]) -> list[dict[str, Any] | OddpointError]:
    """The fields of R's result for each, with ``mcd_wt`` for the complete rows only; or its error.

    They have the same columns and options. The arithmetic is done for all at once, and then judged.
    """
    x = np.hstack([fit.columns for fit in fits]).T
    sizes = np.array([fit.columns.shape[1] for fit in fits])
    codes = np.arange(len(fits), dtype=np.int64).repeat(sizes)
    is_searched = np.array([fit.h for fit in fits]) < sizes
    ends: list[dict[str, Any] | OddpointError] = []
    with np.errstate(all="ignore"):
        centers = np.array([fit.raw.center for fit in fits])
        raw_mah = _distances(
            x, codes, centers, np.array([fit.raw_cov for fit in fits]), is_searched
        )
        is_kept = raw_mah < cutoff(x.shape[1])
        counts = np.bincount(codes[is_kept], minlength=len(fits))
        centers, covs = _weighted_moments(x.T.compress(is_kept, axis=1), counts)
        for fit, cov, count in zip(fits, covs, counts.tolist(), strict=True):
            cov *= math.prod(fit.cnp2(count))
        mah = _distances(x, codes, centers, covs, is_searched)
        for g, (fit, stop) in enumerate(zip(fits, sizes.cumsum().tolist(), strict=True)):
            rows = slice(stop - sizes[g], stop)
            try:
                ends.append(fit.fields(_Reweighted(raw_mah[rows], centers[g], covs[g], mah[rows])))
            except OddpointError as error:
                ends.append(error)
    return ends


@dataclass(frozen=True)
class Reweighting:
    """The complete rows, as ``columns``, their raw fit, and the options that decide the factors."""

    columns: Floats
    h: int
    raw: RawFit
    alpha: float
    use_correction: bool
    by_share_kept: bool

    @property
    def raw_cnp2(self) -> tuple[float, float]:
        """The consistency and small-sample factors of the raw covariance."""
        n = self.columns.shape[1]
        return self._factors(self.h / n, reweighted=False) if self.h < n else _UNCORRECTED

    @property
    def raw_cov(self) -> Floats:
        """With those factors."""
        p, n = self.columns.shape
        if p == 1 and self.h < n:  # R corrects the standard deviation, and squares it.
            return np.asarray((np.sqrt(self.raw.cov) * np.sqrt(math.prod(self.raw_cnp2))) ** 2)
        return self.raw.cov * math.prod(self.raw_cnp2)

    def cnp2(self, kept: int) -> tuple[float, float]:
        """The factors of the covariance of so many ``kept`` rows."""
        n = self.columns.shape[1]
        share = kept / n if self.by_share_kept or self.h == n else LEVEL
        return self._factors(share, reweighted=True) if 0 < kept < n else _UNCORRECTED

    def fields(self, found: _Reweighted) -> dict[str, Any]:
        """R's result, if there is one."""
        raw, raw_cov = self.raw, self.raw_cov
        fields: dict[str, Any] = {
            **dict.fromkeys(("mah", "raw_mah", "raw_weights")),
            **{name: getattr(raw, name) for name in ("best", "crit", "i_best", "n_csteps")},
            **{"raw_center": raw.center, "raw_cov": raw_cov},
            **{"raw_cnp2": self._positive(self.raw_cnp2), "singularity": raw.singularity},
            **{"center": raw.center.copy(), "cov": raw_cov.copy(), "cnp2": _UNCORRECTED},
            **{"quan": self.h, "alpha": self.alpha, "n_obs": self.columns.shape[1]},
        }
        if raw.on_plane is not None:
            return fields | {"mcd_wt": raw.on_plane.astype(float)}
        if np.isnan(found.raw_mah).all():
            return replace(self, raw=self._overlooked_exact_fit(raw)).fields(found)
        return fields | self._reweighted(*found)

    def _reweighted(
        self, raw_mah: Floats, center: Floats, cov: Floats, mah: Floats
    ) -> dict[str, Any]:
        p, n = self.columns.shape
        kept = raw_mah < cutoff(p)
        count = int(np.count_nonzero(kept))
        if count < 2:
            raise _too_few(n, p, "the raw estimate fits almost none of them")
        cnp2, found = self._positive(self.cnp2(count)), None
        ranges = np.ptp(self.columns.compress(kept, axis=1), axis=1)
        if np.isnan(mah).all() or not (ranges > 4 * np.spacing(np.abs(center))).all():
            found, mah = self._singularity("reweighted.MCD", kept)[0], raw_mah.copy()
        return {
            **{"center": center, "cov": cov, "cnp2": cnp2, "singularity": found},
            **{"mah": mah, "mcd_wt": (mah < cutoff(p)).astype(float)},
            **{"raw_mah": raw_mah, "raw_weights": kept.astype(float)},
        }

    def _factors(self, share: float, *, reweighted: bool) -> tuple[float, float]:
        p, n = self.columns.shape
        corrects = self.use_correction and self.h < n
        factor = small_sample_factor(p, n, self.alpha, reweighted=reweighted) if corrects else 1.0
        return consistency_factor(p, share), factor

    def _positive(self, factors: tuple[float, float]) -> tuple[float, float]:
        if factors[1] <= 0:
            p, n = self.columns.shape
            raise _too_few(n, p, f"its small-sample factor would be negative ({factors[1]:.3g})")
        return factors

    def _overlooked_exact_fit(self, raw: RawFit) -> RawFit:
        """The fit for a subset that passed for regular, though it cannot be inverted."""
        n = self.columns.shape[1]
        subset = np.zeros(n, dtype=bool)
        subset[raw.best] = True
        if self.h == n:
            found, holds = self._singularity("classical", subset)
            return RawFit(raw.center, raw.cov, singularity=found, on_plane=holds)
        scaling = standardise(self.columns, self.h)
        if plane := plane_through(subset, scaling.columns):
            return exact_fit(self.columns, scaling, plane)
        raise singular_by_rounding()

    def _singularity(self, kind: str, rows: Bools) -> tuple[Any, Bools]:
        p, n = self.columns.shape
        scaling = standardise(self.columns, subset_size(n, p, 0.5))
        if plane := plane_through(rows, scaling.columns):
            return singularity(kind, plane, scaling), plane.holds
        raise singular_by_rounding()


def _distances(x: Floats, codes: Ints, centers: Floats, covs: Floats, is_searched: Bools) -> Floats:
    """Squared distances, or NaN for a group whose covariance is singular in any units."""
    spreads, inverses = np.sqrt(covs.diagonal(axis1=1, axis2=2)), invert_each(covs)
    units = spreads[:, None] * spreads[:, :, None]
    norms = np.abs([covs / units, inverses * units]).sum(axis=2).max(axis=2)
    inverses[~(norms.prod(axis=0) * _LEAST_RECIPROCAL_CONDITION < 1)] = np.nan
    distances = squared_distances(x, codes, centers, inverses)
    if x.shape[1] == 1:
        by_spread = ((x - centers[codes]) / np.where(spreads > 0, spreads, np.nan)[codes]) ** 2
        return np.where(is_searched[codes], by_spread[:, 0], distances)
    return distances


def _weighted_moments(chosen: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """R's ``cov.wt`` with equal weights on each group's ``chosen`` rows; others add nothing."""
    p, groups = len(chosen), len(counts)
    codes = np.arange(groups, dtype=np.int64).repeat(counts)
    weights = (1 / counts)[codes]
    terms = np.vstack([chosen * weights, weights * weights])
    sums = Sums.of_values(groups, p + 1).add(terms.T, codes).divided(1)[0]
    deviations = (chosen - sums[:, :p].T.repeat(counts, axis=1)) * np.sqrt(weights)
    covs = np.full((groups, p, p), np.nan)
    for g, own in enumerate(np.split(deviations, counts.cumsum()[:-1], axis=1)):
        if own.size:
            covs[g] = cross_products(own, np.arange(counts[g])[None])[0] / (1 - sums[g, p])
    return sums[:, :p], covs


def _too_few(n: int, p: int, reason: str) -> OddpointError:
    return OddpointError(
        f"{n} complete rows are too few for the MCD of {p} columns: {reason}. "
        "Use more rows, fewer columns or a larger `alpha`."
    )

"""From a raw MCD to R's result: correct it, weight the rows by it, and estimate again."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.linalg.distances import squared_distances
from oddpoint.numerics.linalg.lu import invert_each, solve_each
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
from oddpoint.numerics.moments.groups import column_means, covariance
from oddpoint.numerics.moments.sums import Sums
from oddpoint.numerics.special import libm

#: R's ``tolSolve``. It is applied to correlations here, so that units do not matter.
_LEAST_RECIPROCAL_CONDITION = 1e-14
_UNCORRECTED = (1.0, 1.0)


@dataclass(frozen=True)
class Reweighting:
    """The complete rows, as ``columns``, and the options that decide the factors."""

    columns: Floats
    h: int
    alpha: float
    use_correction: bool
    by_share_kept: bool

    def classical(self) -> RawFit:
        """The raw fit when h = n."""
        cov = covariance(self.columns.T)
        crit = 0.0
        for pivot in solve_each(cov[None], np.empty((len(cov), 0)))[1][0].diagonal():
            crit += libm.log(abs(pivot))
        return RawFit(column_means(self.columns.T), cov, crit, np.arange(self.h))

    def finish(self, raw: RawFit) -> dict[str, Any]:
        """The fields of R's result, with ``mcd_wt`` for the complete rows only."""
        p, n = self.columns.shape
        raw_cnp2 = self._factors(self.h / n, reweighted=False) if self.h < n else _UNCORRECTED
        raw_cov = raw.cov * math.prod(raw_cnp2)
        if p == 1 and self.h < n:  # R corrects the standard deviation, and squares it.
            raw_cov = (np.sqrt(raw.cov) * math.sqrt(math.prod(raw_cnp2))) ** 2
        fields: dict[str, Any] = {
            **dict.fromkeys(("mah", "raw_mah", "raw_weights")),
            **{name: getattr(raw, name) for name in ("best", "crit", "i_best", "n_csteps")},
            **{"raw_center": raw.center, "raw_cov": raw_cov, "raw_cnp2": raw_cnp2},
            **{"center": raw.center.copy(), "cov": raw_cov.copy(), "cnp2": _UNCORRECTED},
            **{"quan": self.h, "alpha": self.alpha, "n_obs": n, "singularity": raw.singularity},
        }
        if raw.on_plane is not None:
            return fields | {"mcd_wt": raw.on_plane.astype(float)}
        raw_mah = self._distances(raw.center, raw_cov)
        if raw_mah is None:
            return self.finish(self._overlooked_exact_fit(raw))
        return fields | self._reweighted(raw_mah)

    def _reweighted(self, raw_mah: Floats) -> dict[str, Any]:
        p, n = self.columns.shape
        kept = raw_mah < cutoff(p)
        count = int(np.count_nonzero(kept))
        if count < 2:
            raise _too_few(n, p, "the raw estimate fits almost none of them")
        share = count / n if self.by_share_kept or self.h == n else LEVEL
        cnp2 = self._factors(share, reweighted=True) if count < n else _UNCORRECTED
        chosen = self.columns.compress(kept, axis=1)
        center, cov = _weighted_moments(chosen)
        cov = cov * math.prod(cnp2)
        varies = (np.ptp(chosen, axis=1) > 4 * np.spacing(np.abs(center))).all()
        mah = self._distances(center, cov) if varies else None
        found = None
        if mah is None:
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
        if factor <= 0:
            raise _too_few(n, p, f"its small-sample factor would be negative ({factor:.3g})")
        return consistency_factor(p, share), factor

    def _distances(self, center: Floats, cov: Floats) -> Floats | None:
        """Squared distances, or None if ``cov`` is singular in any units."""
        variances = cov.diagonal()
        if not variances.min() > 0:
            return None
        spreads = np.sqrt(variances)
        if len(cov) == 1 and self.h < self.columns.shape[1]:
            return np.asarray(((self.columns[0] - center) / spreads) ** 2)
        inverse, units = invert_each(cov[None])[0], spreads * spreads[:, None]
        condition = np.abs(cov / units).sum(0).max() * np.abs(inverse * units).sum(0).max()
        if not condition * _LEAST_RECIPROCAL_CONDITION < 1:
            return None
        return squared_distances(self.columns.T, None, center[None], inverse[None])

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


def _weighted_moments(chosen: Floats) -> tuple[Floats, Floats]:
    """R's ``cov.wt`` with equal weights on the ``chosen`` rows; rows of weight 0 add nothing."""
    p, count = chosen.shape
    weight = 1 / count
    terms = np.empty((p + 1, count))
    np.multiply(chosen, weight, out=terms[:p])
    terms[p] = weight * weight
    sums = Sums.of_values(1, p + 1).add(terms.T).divided(1)[0][0]
    center, squared_weights = sums[:p], sums[p]
    deviations = np.subtract(chosen, center[:, None], out=terms[:p])
    deviations *= math.sqrt(weight)
    products = cross_products(deviations, np.arange(count, dtype=np.int64)[None])[0]
    return center, products / (1 - squared_weights)


def _too_few(n: int, p: int, reason: str) -> OddpointError:
    return OddpointError(
        f"{n} complete rows are too few for the MCD of {p} columns: {reason}. "
        "Use more rows, fewer columns or a larger `alpha`."
    )

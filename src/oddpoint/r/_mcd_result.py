"""What :func:`oddpoint.r.cov_mcd` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from oddpoint.numerics.arrays import Ints
from oddpoint.numerics.mcd.exact import Singularity


@dataclass(frozen=True)
class CovMcd:
    """A minimum covariance determinant fit, with the fields of R's ``"mcd"`` object.

    As in R, only ``mcd_wt`` covers every input row. The other fields by row cover, and count
    among, the ``n_obs`` complete ones. A DataFrame's labels are kept.

    Attributes
    ----------
    center, cov : shapes (p,) and (p, p)
        The reweighted estimates.
    mah : shape (n_obs,), or None for an exact fit
        Squared distances from ``center`` and ``cov``.
    mcd_wt : shape (n,)
        0 where ``mah`` reaches the 0.975 chi-square quantile, NaN for incomplete rows, else 1.
    raw_center, raw_cov, raw_mah, raw_weights
        The same for the best subset. ``raw_weights`` picks the rows behind ``center`` and ``cov``.
        The last two are None for an exact fit.
    best : ndarray of h integers, or None for an exact fit
        The best subset, ascending and counted from 0.
    crit : float
        The log-determinant of its covariance, before any correction.
    quan, alpha, n_obs
        h, the ``alpha`` that set it, and the number of complete rows.
    cnp2, raw_cnp2 : tuple of two floats
        The consistency and small-sample factors that ``cov`` and ``raw_cov`` include.
    singularity : Singularity or None
        The hyperplane that ``cov`` is confined to, if any.
    i_best, n_csteps : ndarray of integers, or None
        For the deterministic MCD: which of its six starts reached the best subset, counted from
        0, and how many steps each took.
    """

    center: Any
    cov: Any
    mah: Any = field(repr=False)
    mcd_wt: Any = field(repr=False)
    raw_center: Any = field(repr=False)
    raw_cov: Any = field(repr=False)
    raw_mah: Any = field(repr=False)
    raw_weights: Any = field(repr=False)
    best: Ints | None = field(repr=False)
    crit: float
    quan: int
    alpha: float
    n_obs: int
    cnp2: tuple[float, float] = field(repr=False)
    raw_cnp2: tuple[float, float] = field(repr=False)
    singularity: Singularity | None
    i_best: Ints | None = field(repr=False)
    n_csteps: Ints | None = field(repr=False)

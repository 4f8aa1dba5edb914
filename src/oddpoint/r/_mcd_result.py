"""What :func:`oddpoint.r.cov_mcd` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from oddpoint.numerics.arrays import Ints


@dataclass(frozen=True)
class Singularity:
    """A hyperplane, ``coeff · (x − center) = 0``, that makes the covariance singular.

    Attributes
    ----------
    kind : str
        R's name for the case. "on.hyperplane" and, for one column, "identicalObs" are exact fits:
        at least h rows lie on the plane. "classical" is the same with h = n. "reweighted.MCD"
        is no exact fit: fewer rows lie on the plane, but they include all that the reweighting
        kept. Only ``cov`` is singular then, and ``mah`` and ``mcd_wt`` repeat the raw ones.
    count : int
        The rows on the plane. In an exact fit, ``mcd_wt`` is 1 for these and 0 for the others.
    coeff : ndarray or Series, shape (p,)
        The unit normal in the data's own units. Its first non-zero entry is positive, and it is
        exactly 0 for columns that take no part.
    exact_code : int or None
        For "on.hyperplane": 1 if all rows were seen to lie on it before the search, 2 if the
        search met it, 3 if a column has h equal values.
    """

    kind: Literal["on.hyperplane", "identicalObs", "classical", "reweighted.MCD"]
    count: int
    coeff: Any
    exact_code: int | None = None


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

"""robustbase's ``Qn``."""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.order.qn import (
    QN_CONSTANT,
    consistency_factor,
    corrected,
    default_rank,
    pairwise_distance,
)
from oddpoint.numerics.order.selection import OrderStatistics
from oddpoint.r._inputs import as_series, as_vector


def qn(
    x: Any,
    constant: float | None = None,
    *,
    finite_corr: bool | None = None,
    na_rm: bool = False,
    k: Any = None,
    warn_finite_corr: bool = True,
) -> Any:
    """The Qn scale of Rousseeuw and Croux (1993), as ``robustbase::Qn`` 0.99-7, in O(n log n).

    Parameters
    ----------
    x : array_like
    constant : float, optional
        Multiplies the distance. The default estimates the standard deviation of normal data.
    finite_corr : bool, optional
        Correct the bias in small samples. On unless ``constant`` or another ``k`` is given.
    na_rm : bool
        Leave out missing values, which otherwise make the result NaN.
    k : int or sequence of int, optional
        Which of the pairwise distances to take, 1 being the smallest. The default is
        ``choose(n // 2 + 1, 2)``.
    warn_finite_corr : bool
        Warn when the correction, which is made for the default ``k``, is applied to another.

    Returns
    -------
    float, or an array for a sequence ``k``

    Notes
    -----
    R at times rounds the distance to single precision, and miscounts when several values are
    infinite. This is always the exact distance.

    Examples
    --------
    >>> from oddpoint import r
    >>> r.qn([1, 2, 4, 8, 16, 32, 64, 128])
    22.300026903
    """
    values = as_series(x, "qn")
    ordered = OrderStatistics(values).sorted()
    n = len(ordered)
    if n == 0 or (n < len(values) and not na_rm):
        return math.nan
    if n == 1:
        return 0.0
    ranks = [default_rank(n)] if k is None else _checked_ranks(k, n)
    # R treats the default rank, when spelt out, as the default only if `finite_corr` is left alone.
    usual = k is None or (finite_corr is None and ranks == [default_rank(n)])
    if finite_corr is None:
        finite_corr = constant is None and usual
    if finite_corr and warn_finite_corr and not usual:
        message = "The small-sample correction of Qn holds for the default `k` only."
        warnings.warn(message, OddpointWarning, stacklevel=2)

    def scale(rank: int) -> float:
        factor = constant
        if factor is None:
            factor = QN_CONSTANT if usual else consistency_factor(rank, n)
        raw = float(factor) * pairwise_distance(ordered, rank)
        return corrected(raw, n) if finite_corr else raw

    return scale(ranks[0]) if k is None or np.ndim(k) == 0 else np.array([*map(scale, ranks)])


def _checked_ranks(k: Any, n: int) -> list[int]:
    ranks, pairs = as_vector(k, "k").tolist(), math.comb(n, 2)
    for rank in ranks:
        if not (1 <= rank <= pairs and rank.is_integer()):
            raise OddpointError(f"`k` holds {rank:g}; use whole numbers from 1 to {pairs}.")
    return [int(rank) for rank in ranks]

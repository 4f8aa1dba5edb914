"""The minimum covariance determinant estimator, as ``robustbase::covMcd``."""

from __future__ import annotations

import dataclasses
import math
import warnings
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.jit.blas import one_blas_thread
from oddpoint.numerics.mcd.deterministic import TAU_FROM, deterministic_mcd
from oddpoint.numerics.mcd.factors import subset_size
from oddpoint.numerics.mcd.raw import classical, fast_mcd, univariate_mcd
from oddpoint.numerics.mcd.reweight import Reweighting, finish_each
from oddpoint.numerics.mcd.search import group_count
from oddpoint.r._inputs import as_matrix, column_labels, labelled, match_arg, row_labels
from oddpoint.r._mcd_result import CovMcd
from oddpoint.r._random import Rng

_DEFAULT_STARTS, _DEFAULT_SCALE, _DEFAULT_STEPS = 500, "hrv2012", 200
#: By p, the most rows for which R starts from every subset, whatever the number asked for.
_ENUMERATED_UP_TO = {2: 22, 3: 17, 4: 15, 5: 14}
_MOST_FOR_BEST = 100_000
_MOST_STARTS = 1_000_000_000
#: Beyond these, squares and products of the values would leave the range of a double.
_LARGEST_VALUE = 1e150
_SMALLEST_RANGE = 1e-140


def cov_mcd(
    x: Any,
    *,
    alpha: float = 0.5,
    nsamp: int | str = _DEFAULT_STARTS,
    rng: Rng | None = None,
    robustbase: str = "0.99",
    use_correction: bool = True,
    scalefn: str = _DEFAULT_SCALE,
    maxcsteps: int = _DEFAULT_STEPS,
    progress: Callable[[int, int], object] | None = None,
    warn: bool = True,
) -> CovMcd:
    """A centre and covariance that outliers cannot distort, as ``robustbase::covMcd`` 0.99-7.

    It looks for the h rows whose covariance has the least determinant, then estimates again from
    all the rows near them. ``cov_mcd(x, rng=Rng(s))`` finds the subset and flags the rows that
    ``set.seed(s); covMcd(x)`` does, and leaves the random stream at the same place.

    Parameters
    ----------
    x : array_like or DataFrame, shape (n, p) or (n,)
        Rows with a missing or infinite value are left out. At least p + 2 must remain.
    alpha : float
        Roughly the share of rows in the subset, from 0.5 to 1.
    nsamp : int or {"best", "exact", "deterministic"}
        The number of random starts. "exact" starts from every subset of p + 1 rows, up to a
        billion, and "best" does so up to 100,000; both need fewer than 600 rows.
        "deterministic" is DetMCD, which draws no random numbers.
    rng : Rng, optional
        The stream to draw from. The default is a new ``Rng(1)``, so that results repeat.
    robustbase : {"0.99", "0.95"}
        Versions before 0.99 scaled the reweighted covariance by another factor, which is larger
        when there are outliers, so they flag fewer rows. "0.95" repeats them.
    use_correction : bool
        Whether to apply the small-sample factors.
    scalefn : {"hrv2012", "v2014"}
        For DetMCD: whether the tau scale replaces Qn from 1,000 rows or from 5,000.
    maxcsteps : int
        For DetMCD: the most steps from each start.
    progress : callable, optional
        Called now and then as ``progress(done, total)``, on the caller's thread.
    warn : bool
        False silences the warnings below. Unlike a warning filter, that is safe in threads.

    Returns
    -------
    CovMcd
        ``mcd_wt == 0`` marks the outliers.

    Warns
    -----
    OddpointWarning
        For an exact fit, which ``singularity`` describes, and for fewer than 2p rows.

    Notes
    -----
    Unlike R, it does not take data in very small or very unequal units for singular; it reports
    every exact fit, where R may give a NaN centre or stop; its DetMCD of one column is the exact
    MCD; and it refuses a sample so small that a correction factor would be negative.

    Two kinds of heavily tied data can end on another subset than R's, or at another place in the
    stream, because rounding noise in R's eigenvectors decides: 600 rows or more with just under
    half of a column equal, and a few whole-number levels under DetMCD.

    References
    ----------
    Rousseeuw and Van Driessen (1999), Technometrics 41, 212-223. Pison, Van Aelst and Willems
    (2002), Metrika 55, 111-123. Hubert, Rousseeuw and Verdonck (2012), Journal of Computational
    and Graphical Statistics 21, 618-637.

    Examples
    --------
    >>> x = [[1, 2.1], [2, 3.9], [3, 6.2], [4, 7.8], [5, 10.1], [6, 12.2], [7, 13.8], [2, 12]]
    >>> fit = cov_mcd(x, rng=Rng(1))
    >>> fit.mcd_wt
    array([1., 1., 1., 1., 1., 1., 1., 0.])
    >>> fit.center.round(3)
    array([4.   , 8.014])
    """
    report = progress or (lambda done, total: None)
    raw, complete, doubts = raw_mcd(
        x, alpha, nsamp, rng, robustbase, report, use_correction, scalefn, maxcsteps
    )
    if isinstance(fields := finish_each([raw])[0], OddpointError):
        raise fields
    fit, (p, n) = CovMcd(**fields), raw.columns.shape
    if fit.singularity:
        where = "are equal" if p == 1 else "lie on one line" if p == 2 else "lie on one plane"
        message = f"{fit.singularity.count} of {n} rows {where}, so the MCD covariance is singular"
        doubts.append(f"{message}; see `singularity`.")
    for doubt in doubts if warn else ():
        warnings.warn(doubt, OddpointWarning, stacklevel=2)
    return _as_given(fit, x, complete)


def raw_mcd(
    x: Any,
    alpha: float,
    nsamp: int | str,
    rng: Rng | None,
    robustbase: str,
    report: Callable[[int, int], object],
    use_correction: bool = True,
    scalefn: str = _DEFAULT_SCALE,
    maxcsteps: int = _DEFAULT_STEPS,
) -> tuple[Reweighting, Bools, list[str]]:
    """:func:`cov_mcd` up to its reweighting, with the rows that are complete and any warnings."""
    if not (isinstance(alpha, Real) and 0.5 <= alpha <= 1):
        raise OddpointError(f"`alpha` is {alpha!r}; use a number from 0.5 to 1.")
    if not isinstance(rng, Rng | None):
        raise OddpointError(f"`rng` is {rng!r}; pass `Rng(seed)`, R's random number generator.")
    if robustbase not in ("0.99", "0.95"):
        raise OddpointError(f"`robustbase` is {robustbase!r}; use the text '0.99' or '0.95'.")
    if nsamp not in ("best", "exact", "deterministic") if isinstance(nsamp, str) else True:
        nsamp = _count(nsamp, "nsamp", ", 'best', 'exact' or 'deterministic'")
    scalefn, maxcsteps = match_arg(scalefn, [*TAU_FROM], "scalefn"), _count(maxcsteps, "maxcsteps")

    columns, complete = _complete_columns(x)
    p, n = columns.shape
    doubts = []
    if n < 2 * p:
        doubts.append(
            f"{n} complete rows may be too few for the MCD of {p} columns; {2 * p} is safer."
        )
    h = subset_size(n, p, alpha)
    # The products are small, and further BLAS threads would only spin between them.
    with np.errstate(all="ignore"), one_blas_thread():
        if h == n:
            raw = classical(columns)
        elif p == 1:
            raw = univariate_mcd(columns[0], h)
        elif nsamp == "deterministic":
            raw = deterministic_mcd(columns, h, scalefn, maxcsteps, report)
        else:
            if isinstance(nsamp, str) and group_count(n) > 1:
                doubts.append(
                    f"`nsamp={nsamp!r}` needs under 600 rows; {_DEFAULT_STARTS} starts are used."
                )
                nsamp = _DEFAULT_STARTS
            raw = fast_mcd(columns, h, *_starts(nsamp, n, p), (rng or Rng(1)).state, report)
    by_share_kept = robustbase == "0.95"
    return (
        Reweighting(columns, h, raw, float(alpha), use_correction, by_share_kept),
        complete,
        doubts,
    )


def _count(value: Any, name: str, alternatives: str = "") -> int:
    if not (isinstance(value, Real) and 1 <= float(value) <= _MOST_STARTS):
        raise OddpointError(
            f"`{name}` is {value!r}; use a number from 1 to {_MOST_STARTS:,}{alternatives}."
        )
    return int(float(value))


def _complete_columns(x: Any) -> tuple[Floats, Bools]:
    """A copy of the complete rows, p by n, and which rows those are."""
    columns = np.array(as_matrix(x).T, order="C")
    complete = np.asarray(np.isfinite(columns).all(axis=0))
    if not complete.all():
        columns = columns.compress(complete, axis=1)
    p, n = columns.shape
    if p == 0:
        raise OddpointError("`x` has no columns; pass at least one.")
    if n < p + 2:
        raise OddpointError(
            f"`x` has {n} complete rows, and the MCD of {p} columns needs {p + 2}; "
            "use more rows or fewer columns."
        )
    ranges = zip(columns.min(axis=1).tolist(), columns.max(axis=1).tolist(), strict=True)
    for j, (low, high) in enumerate(ranges):
        if max(-low, high) > _LARGEST_VALUE or 0 < high - low < _SMALLEST_RANGE:
            name = j if column_labels(x) is None else column_labels(x)[j]
            raise OddpointError(
                f"Column {name!r} of `x` runs from {low:g} to {high:g}, so its variance is out of "
                "a double's range; change its units."
            )
    return columns, complete


def _starts(nsamp: int | str, n: int, p: int) -> tuple[int, bool]:
    """How many subsets to start from, and whether those are all that there are."""
    groups = group_count(n)
    if groups > 1 and isinstance(nsamp, int):
        if nsamp < groups:
            raise OddpointError(f"`nsamp` is {nsamp}; with {n} rows use at least {groups}.")
        return nsamp, False
    if isinstance(nsamp, int) and n > _ENUMERATED_UP_TO.get(p, 0):
        return nsamp, False
    subsets = math.comb(n, p + 1)
    if nsamp == "best" and subsets > _MOST_FOR_BEST:
        return _MOST_FOR_BEST, False
    if subsets > _MOST_STARTS:
        raise OddpointError(
            f"`nsamp='exact'` would try more than {_MOST_STARTS:,} subsets of {n} rows; "
            "use 'best' or a number."
        )
    return subsets, True


def _as_given(fit: CovMcd, x: Any, complete: Bools) -> CovMcd:
    """Give the incomplete rows back their places in ``mcd_wt``, and everything its labels."""
    rows, names = row_labels(x), column_labels(x)
    weights = np.full(len(complete), np.nan)
    weights[complete] = fit.mcd_wt
    changes = {"mcd_wt": labelled(weights, rows)}
    if rows is not None:
        for name in ("mah", "raw_mah", "raw_weights"):
            if (values := getattr(fit, name)) is not None:
                changes[name] = labelled(values, rows[complete])
    if names is not None:
        for name in ("center", "raw_center", "cov", "raw_cov"):
            changes[name] = labelled(getattr(fit, name), names, names)
        if found := fit.singularity:
            changes["singularity"] = dataclasses.replace(found, coeff=labelled(found.coeff, names))
    return dataclasses.replace(fit, **changes)

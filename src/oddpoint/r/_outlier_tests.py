"""Formal tests of a normal sample: ``outliers::grubbs.test`` and ``EnvStats::rosnerTest``."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.moments.deviates import grubbs_suspects, rosner_steps
from oddpoint.numerics.special import grubbs
from oddpoint.r._inputs import as_series, labelled
from oddpoint.r._options import number_between, switch, whole_number

_GRUBBS_TYPES = {10: "one outlier", 11: "two opposite outliers", 20: "two outliers"}
#: Beyond these, the squares in a variance would leave the range of a double.
_LARGEST_VALUE, _SMALLEST_RANGE = 1e150, 1e-140


@dataclass(frozen=True, eq=False)
class GrubbsTest:
    """The result of Grubbs's test.

    Attributes
    ----------
    statistic : Series
        G, the suspect's distance from the mean (type 11: the range) in standard deviations; and
        U, the share of the sum of squares that is left without the suspects. Type 20 has U only.
    p_value : float
    alternative, method : str
    positions : ndarray
        The suspects' positions in ``x``, from 0. R gives only their values.
    """

    statistic: Any
    p_value: float
    alternative: str
    method: str
    positions: Ints


@dataclass(frozen=True, eq=False)
class RosnerTest:
    """The result of Rosner's test.

    Attributes
    ----------
    n_outliers : int
    all_stats : DataFrame
        A row for each step ``i``: ``mean_i`` and ``sd_i`` of the values left; the farthest
        ``value`` and its position ``obs_num`` in ``x``, from 0; its ``statistic`` and
        ``crit_value``, which are R's ``R.i+1`` and ``lambda.i+1``; and ``outlier``. Once the
        values left are all equal, no more can be tested, and the cells are missing.
    statistic, crit_value : ndarray, shape (k,)
    sample_size, bad_obs : int
        How many values were used, and how many were missing or infinite.
    alpha : float
    """

    n_outliers: int
    all_stats: Any
    statistic: Floats = field(repr=False)
    crit_value: Floats = field(repr=False)
    sample_size: int
    bad_obs: int
    alpha: float


def grubbs_test(
    x: Any, type: int = 10, *, opposite: bool = False, two_sided: bool = False
) -> GrubbsTest:
    """Grubbs's (1950) test, as ``outliers::grubbs.test(x, type, opposite, two.sided)``.

    Parameters
    ----------
    x : array_like
        At least 3 values, not all equal and none infinite. Missing ones are left out.
    type : {10, 11, 20}
        Test one value; the lowest and the highest; or two at one end, among 4 to 30 values.
    opposite : bool
        Test the end that is nearer to the mean.
    two_sided : bool
        Double the p-value, up to 1. R's default picks the end from the data without doing so, and
        so rejects about 10% of clean samples at the 5% level.

    Notes
    -----
    R folds a doubled p-value back from 1, as far as 0, and gives 0 for constant data. For type 11
    it finds the p-value by a coarse search. None of that is repeated here.

    Examples
    --------
    >>> test = grubbs_test([4.9, 5.1, 5.0, 5.3, 4.8, 7.2], two_sided=True)
    >>> test.alternative, round(test.p_value, 4)
    ('highest value 7.2 is an outlier', 0.003)
    """
    if not (np.isscalar(type) and type in _GRUBBS_TYPES):
        raise OddpointError(f"`type` is {type!r}; use 10, 11 or 20.")
    end = "nearer" if switch(opposite, "opposite") else "farther"
    sides, given = 1 + switch(two_sided, "two_sided"), as_series(x, "grubbs_test")
    values, places = _sample(given, ~np.isnan(given))
    n = len(values)
    if type == 20 and n not in grubbs.PAIR_SIZES:
        raise OddpointError(f"Type 20 needs 4 to 30 values, and `x` has {n}; use `rosner_test`.")
    found = grubbs_suspects(values, 2 if type == 20 else 1, "both" if type == 11 else end)
    if found.u == 0:
        message = "The other values are all equal, so ties alone make the p-value so small."
        warnings.warn(message, OddpointWarning, stacklevel=2)
    shown = [_as_r_writes(value) for value in values[found.positions]]
    side = "lowest" if found.is_low else "highest"
    if type == 10:
        p, claim = grubbs.one_end_tail(found.g, n), f"{side} value {shown[0]} is an outlier"
    elif type == 11:
        p, claim = grubbs.both_ends_tail(found.g, n), f"{' and '.join(shown)} are outliers"
    else:
        p, claim = grubbs.pair_tail(found.u, n), f"{side} values {' , '.join(shown)} are outliers"
    named = {"U": found.u} if type == 20 else {"G": found.g, "U": found.u}
    statistic = labelled(np.array(list(named.values())), list(named))
    method = f"Grubbs test for {_GRUBBS_TYPES[type]}"
    return GrubbsTest(statistic, min(1.0, sides * p), claim, method, places[found.positions])


def rosner_test(x: Any, k: int = 3, alpha: float = 0.05, *, warn: bool = True) -> RosnerTest:
    """Rosner's (1983) test for up to k outliers, as ``EnvStats::rosnerTest(x, k, alpha, warn)``.

    It takes out the value farthest from the mean k times. All that were taken out up to the last
    step whose statistic exceeds its critical value are outliers, so they cannot mask each other.

    Parameters
    ----------
    x : array_like
        At least 3 values, not all equal. Missing and infinite ones are left out, with a warning.
    k : int
        The most outliers to look for, up to n − 2.
    alpha : float
        The two-sided level.
    warn : bool
        Warn where ``k`` is so large for the sample that the true level may be higher.

    Examples
    --------
    >>> test = rosner_test([*range(23), 70, 72], k=3)
    >>> test.n_outliers, test.all_stats.obs_num[: test.n_outliers].tolist()
    (2, [24, 23])
    """
    import pandas as pd

    given = as_series(x, "rosner_test")
    values, places = _sample(given, np.isfinite(given))
    n, bad = len(values), len(given) - len(values)
    k, alpha = whole_number(k, "k", 1, n - 2), number_between(alpha, "alpha", 0, 1)
    if bad:
        message = f"Missing or infinite values of `x` are left out: {bad} of {len(given)}."
        warnings.warn(message, OddpointWarning, stacklevel=2)
    is_liberal = k > min(10, n // 2) or (n < 15 and k > 1) or (alpha > 0.01 and n < 25 and k > 2)
    if switch(warn, "warn") and is_liberal:
        message = f"With {n} values and k = {k}, the true level may exceed {alpha}; lower `k`."
        warnings.warn(message, OddpointWarning, stacklevel=2)
    steps = rosner_steps(values, np.zeros(n, np.int64), 1, k, alpha)
    position, statistic, critical = steps.position[0], steps.statistic[0], steps.critical[0]
    is_untested, outliers = position < 0, int(steps.outliers[0])
    table = {
        "i": np.arange(k),
        "mean_i": steps.mean[0],
        "sd_i": steps.sd[0],
        "value": np.where(is_untested, np.nan, values[position]),
        "obs_num": pd.arrays.IntegerArray(places[position], is_untested.copy()),
        "statistic": statistic,
        "crit_value": critical,
        "outlier": pd.arrays.BooleanArray(np.arange(k) < outliers, is_untested),
    }
    return RosnerTest(outliers, pd.DataFrame(table), statistic, critical, n, bad, alpha)


def _sample(given: Floats, is_used: Bools) -> tuple[Floats, Ints]:
    """The values to test and their positions, if they can be tested."""
    values, places = given[is_used], np.flatnonzero(is_used)
    if len(values) < 3:
        raise OddpointError(f"`x` has {len(values)} usable values; the test needs at least 3.")
    if abs(values[largest := np.abs(values).argmax()]) > _LARGEST_VALUE:
        raise OddpointError(
            f"`x` is {values[largest]} at position {places[largest]} (from 0), which is too "
            "large to square; leave it out."
        )
    if (spread := np.ptp(values)) == 0:
        raise OddpointError(f"Every value of `x` is {values[0]}, so there is none to test.")
    if spread < _SMALLEST_RANGE:
        raise OddpointError("The values of `x` differ too little to square; change the units.")
    return values, places


def _as_r_writes(value: float) -> str:
    """15 significant digits, in the shorter notation."""
    rounded = float(f"{value:.15g}") + 0.0
    fixed = np.format_float_positional(rounded, trim="-")
    return min(fixed, np.format_float_scientific(rounded, trim="-"), key=len)

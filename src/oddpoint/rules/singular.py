"""Tell a covariance that supports distances from one that does not, whatever the units."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.linalg.lu import invert_each
from oddpoint.rules.problems import Kind, Problem, too_few
from oddpoint.wording import option, quoted

#: Rounding error in a distance is about 1e-16 times the largest variance inflation factor, so at
#: this limit a distance still has four good digits.
_MOST_INFLATION = 1e12
#: Variation within this many units in the last place of a column's values is rounding, not data.
_ROUNDING_ULPS = 2
_SMALLEST_VARIANCE = 1e-290
#: A value this many spreads from its column's median is wild, as an instrument's fill value is.
_WILD = 1e4


def covariance_problems(
    names: Sequence[Hashable],
    n: Ints,
    center: Floats,
    cov: Floats,
    inverse: Floats,
    precision: Floats | float,
) -> dict[int, Problem]:
    """For each group whose distances would be undefined or mere noise, the columns at fault."""
    variance = np.diagonal(cov, axis1=1, axis2=2)
    with np.errstate(all="ignore"):
        rounding = (_ROUNDING_ULPS * precision * center) ** 2
        # The variance that a column has left once the others are known.
        unexplained = 1 / np.diagonal(inverse, axis1=1, axis2=2)
        floor = np.maximum(np.maximum(variance / _MOST_INFLATION, rounding), _SMALLEST_VARIANCE)
        sound = (unexplained > floor) & (unexplained < np.inf)
    p = len(names)
    return {
        int(g): too_few(int(n[g]), p, p + 1)
        if n[g] <= p
        else _fault(names, center[g], cov[g], rounding[g])
        for g in np.flatnonzero(~sound.all(axis=1) | (n <= p))
    }


def check_covariance(names: Sequence[Hashable], center: Floats, cov: Floats) -> None:
    """Refuse a centre and covariance that no data could have, or that give no distances."""
    if not (np.isfinite(center).all() and np.isfinite(cov).all()):
        raise OddpointError("`center` and `cov` must be finite; fill in the missing values.")
    if flat := [name for name, variance in zip(names, np.diag(cov), strict=True) if variance <= 0]:
        raise OddpointError(f"In `cov`, the variance of {quoted(flat)} must be positive.")
    _, cor = correlation(cov)
    if abs(cor - cor.T).max() > 1e-8:
        raise OddpointError("`cov` is not symmetric; check the entries off its diagonal.")
    if np.linalg.eigvalsh(cor)[0] < -1e-12:
        raise OddpointError(
            "`cov` is not positive definite, so it would give negative distances; "
            "check the entries off its diagonal."
        )
    plenty = np.array([len(names) + 1])
    inverse = invert_each(cov[None])
    for problem in covariance_problems(names, plenty, center[None], cov[None], inverse, 0).values():
        raise OddpointError(f"In `cov`, {problem}.")


def is_constant(center: Floats, sd: Floats) -> Bools:
    """Whether a column varies by no more than the rounding of its mean."""
    return np.asarray(
        sd <= _ROUNDING_ULPS * np.spacing(np.abs(np.nan_to_num(center, posinf=0, neginf=0)))
    )


def is_out_of_range(center: Floats, sd: Floats) -> Bools:
    """Whether the squares of a column's deviations overflow or underflow."""
    tiny = (sd > 0) | ((center != 0) & (abs(center) < 1e-140))
    return np.asarray((tiny & (sd <= _SMALLEST_VARIANCE**0.5)) | ~np.isfinite(sd))


def correlation(cov: Floats) -> tuple[Floats, Floats]:
    """The standard deviations and the correlation matrix."""
    sd = np.sqrt(np.diag(cov))
    return sd, cov / sd / sd[:, None]


def wild_cells(x: Floats, beyond: float = _WILD) -> Bools:
    """The finite values of rows ``x`` that lie so far out that they swamp a covariance."""
    wild = np.zeros(x.shape, dtype=bool)
    for j, values in enumerate(x.T):
        if (finite := np.isfinite(values)).any():
            gaps = np.abs(values[finite] - np.median(values[finite]))
            wild[finite, j] = gaps.any() and gaps / beyond > np.median(gaps[gaps > 0])
    return wild


def unscalable(names: Sequence[Hashable], out_of_range: Bools, constant: Bools) -> Problem | None:
    """The problem of columns that have no usable standard deviation, if there are any."""
    if out_of_range.any():
        fact = f"{_columns(names, out_of_range)} too large or too small to square"
        return Problem(fact, "change the units", Kind.SINGULAR)
    if constant.any():
        remedy = f"leave {'it' if constant.sum() == 1 else 'them'} out"
        return Problem(f"{_columns(names, constant)} constant", remedy, Kind.SINGULAR)
    return None


def _columns(names: Sequence[Hashable], chosen: Bools) -> str:
    found = [name for name, is_chosen in zip(names, chosen, strict=True) if is_chosen]
    return f"column {quoted(found)} is" if len(found) == 1 else f"columns {quoted(found)} are"


def _fault(names: Sequence[Hashable], center: Floats, cov: Floats, rounding: Floats) -> Problem:
    variance = np.diag(cov)
    out_of_range = is_out_of_range(center, np.sqrt(variance.clip(0)))
    if problem := unscalable(names, out_of_range, variance <= rounding):
        return problem
    sizes, axes = np.linalg.eigh(correlation(cov)[1])
    flat = np.linalg.norm(axes[:, sizes <= max(sizes[0], len(names) / _MOST_INFLATION)], axis=1)
    dependent = flat > 1e-4 * flat.max()
    last = names[np.flatnonzero(dependent)[-1]]
    return Problem(
        f"{_columns(names, dependent)} linearly dependent, or so nearly that "
        "distances would be rounding noise",
        f"look for a wild value that swamps them, or leave one out: {option('exclude', [last])}",
        Kind.SINGULAR,
    )

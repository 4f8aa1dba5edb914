"""How many flags clean data would give: normal rows with nothing wrong in them."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import ClassVar, Protocol, runtime_checkable

import numpy as np

from oddpoint import r
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.progress import Report, progress_bar
from oddpoint.rules.results import Assessment, Fit, Origin
from oddpoint.rules.sample import Sample

_SEED = 1977
#: Groups up to this size are simulated as they are, and larger ones on a grid 10% apart.
_EXACT_SIZES = 50
#: Medians and hinges depend on the remainder of n by 4, which is kept up to this size.
_PHASED_SIZES = 200
_LARGEST_SIZE = 20_000
#: With fewer samples than this, the chance of any flag is derived from the rate.
_SAMPLES_FOR_ANY = 50
#: A search is costly, so the sizes of its groups share one size's samples, or else up to this many:
#: fewer in many columns, which cost more and vary less.
_SEARCHED_SAMPLES, _SEARCHED_SQUARES = 300, 12_000


class Simulable(Protocol):
    """What a simulation needs of a rule."""

    simulated_cells: ClassVar[int]

    def fit(self, sample: Sample, progress: Report) -> Fit: ...
    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment: ...
    def __hash__(self) -> int: ...


@runtime_checkable
class Batched(Protocol):
    """A rule with a quicker way to the scores of clean samples than fitting them one by one."""

    def batch_scores(self, fitted: Floats, judged: Floats) -> Floats | None:
        """From arrays of samples by rows by columns; None if there is no such way for these."""


@dataclass(frozen=True, eq=False)
class Chance:
    """Flags that clean data would give, in each group and overall."""

    expected_by_group: Floats
    none_by_group: Floats
    simulated: bool = False

    @property
    def expected(self) -> float:
        """The mean number of flags."""
        return float(self.expected_by_group.sum())

    @property
    def at_least_one(self) -> float:
        """The chance of at least one flag."""
        return float(1 - self.none_by_group.prod())


def independent_chance(rate: Floats, rows: Ints) -> Chance:
    """Rows judged against a known reference are flagged independently."""
    return Chance(rate * rows, (1 - rate) ** rows)


def clean_normals(*shape: int) -> Floats:
    """Standard normal values for a rule's own simulation, the same on every call."""
    return np.random.RandomState(_SEED).standard_normal(shape)


def own_distance_chance(cutoff: Floats, n: Ints, p: int) -> Chance:
    """Squared distances from the rows' own mean and covariance, which follow a scaled Beta law.

    The mean count is exact. The distances have a fixed sum, so one large one makes another less
    likely: the count is taken as binomial with the variance left once that sum is known.
    """
    a, b = p / 2, (n - p - 1) / 2
    share = cutoff * n / (n - 1.0) ** 2
    rate = r.pbeta(share, a, b, lower_tail=False)
    covariance = a / (a + b) * (r.pbeta(share, a + 1, b, lower_tail=False) - rate)
    explained = covariance**2 * (a + b) ** 2 * (a + b + 1) / (a * b)
    with np.errstate(all="ignore"):
        success = np.minimum(rate + explained / rate, 1)
        none = np.exp(n * rate * np.log1p(-success) / success)
    return Chance(n * rate, np.where(rate > 0, np.maximum(none, 1 - n * rate), 1))


def simulated_chance(
    rule: Simulable, p: int, n: Ints, rows: Ints, origin: Origin, cutoff: Floats | None = None
) -> Chance:
    """Fit the rule to ``n`` clean rows many times, and judge those or ``rows`` new ones.

    The rule's own flags are counted, or else the scores above each group's ``cutoff``.
    """
    is_own, by_flags = origin is Origin.OWN, cutoff is None
    cutoff = np.zeros(len(n)) if cutoff is None else cutoff
    sizes = np.column_stack([simulated_size(n), 0 * n if is_own else simulated_size(rows)])
    kinds, kind_of = np.unique(sizes, axis=0, return_inverse=True)
    expected, none = np.zeros(len(n)), np.ones(len(n))
    for kind, (fitted, new) in enumerate(kinds.tolist()):
        members = np.flatnonzero(kind_of.ravel() == kind)
        shared = rule.simulated_cells // p // min(max(1, len(kinds) // 3), 10)
        budget = max(shared, min(int(rows[members].sum()), 5 * _LARGEST_SIZE))
        samples = budget // max(fitted, new)
        if isinstance(rule, Batched):
            least = min(_SEARCHED_SAMPLES, _SEARCHED_SQUARES // (p * p))
            in_all = max(rule.simulated_cells // p // max(fitted, new), least)
            samples = min(samples, int(in_all * max(1 / len(kinds), len(members) / len(n))))
        scores = clean_scores(rule, fitted, p, new, samples, by_flags)
        if not len(scores):
            continue
        ordered, peaks = np.sort(scores, axis=None), np.sort(scores.max(axis=1))
        rate = 1 - np.searchsorted(ordered, cutoff[members], "right") / ordered.size
        expected[members] = rate * rows[members]
        if len(peaks) < _SAMPLES_FOR_ANY:
            none[members] = (1 - rate) ** rows[members]
        else:
            quiet = np.searchsorted(peaks, cutoff[members], "right") / len(peaks)
            none[members] = quiet ** (rows[members] / scores.shape[1])
    return Chance(expected, none, simulated=True)


def simulated_size(n: Ints) -> Ints:
    """The size that stands in for each ``n``."""
    steps = np.round(np.log(np.clip(n, 1, _LARGEST_SIZE) / _EXACT_SIZES) / np.log(1.1))
    grid = np.round(_EXACT_SIZES * 1.1**steps).astype(np.int64)
    in_phase = grid + (n - grid + 2) % 4 - 2
    return np.where(n <= _EXACT_SIZES, n, np.where(n <= _PHASED_SIZES, in_phase, grid))


@functools.lru_cache(maxsize=64)
def clean_scores(rule: Simulable, n: int, p: int, new: int, samples: int, flags: bool) -> Floats:
    """Scores or flags of clean samples, one a row: of the ``n`` fitted rows, or ``new`` others."""
    # NumPy promises that this generator's stream never changes.
    random = np.random.RandomState(_SEED)
    samples = max(samples, 2)

    def draw(rows: int) -> Sample:
        columns = tuple(random.standard_normal((p, samples * rows)))
        return Sample(tuple(range(p)), columns, np.repeat(np.arange(samples), rows), samples)

    fitted = draw(n)
    judged = draw(new) if new else fitted
    if isinstance(rule, Batched) and not flags:
        own = fitted.x.reshape(samples, -1, p)
        others = judged.x.reshape(samples, -1, p) if new else own
        if (scores := rule.batch_scores(own, others)) is not None:
            return scores
    with progress_bar("Simulating clean data") as progress:
        fit = rule.fit(fitted, progress)
    done = rule.assess(judged, fit, Origin.EARLIER if new else Origin.OWN)
    scores = done.flagged.astype(float) if flags else done.score
    # A sample that the rule refuses would have been refused for the user too.
    return scores.reshape(samples, -1)[fit.usable]

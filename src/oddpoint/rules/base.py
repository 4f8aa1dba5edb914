"""What every screening rule provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.progress import Report
from oddpoint.rules.chance import Chance, simulated_chance
from oddpoint.rules.explanation import Account, Row
from oddpoint.rules.sample import Sample

#: Options that judge scores, and so may change when a saved reference is used again.
DECISION_OPTIONS = frozenset({"level", "cutoff", "adjust", "threshold"})


class Origin(Enum):
    """Where the reference comes from."""

    OWN = "estimated from these rows"
    EARLIER = "estimated from other rows"
    KNOWN = "given"


@dataclass(frozen=True, eq=False)
class Fit:
    """A rule's estimates, with the groups along the first axis of every array.

    ``problems`` says, by group, why an estimate could not be made.
    """

    n: Ints
    estimates: dict[str, Any]
    problems: dict[int, str] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        return self.estimates[name]

    @property
    def usable(self) -> Bools:
        """Which groups have no problem."""
        usable = np.ones(len(self.n), dtype=bool)
        usable[list(self.problems)] = False
        return usable

    def take(self, groups: Ints) -> Fit:
        """The fit of those groups, where -1 stands for a group that it lacks."""
        lacking = groups < 0
        estimates = {name: value[groups] for name, value in self.estimates.items()}
        for value in estimates.values():
            if value.dtype.kind == "f":
                value[lacking] = np.nan
        reasons = self.problems | {-1: "the reference has no such group"}
        problems = {new: reasons[old] for new, old in enumerate(groups.tolist()) if old in reasons}
        return Fit(np.where(lacking, 0, self.n[groups]), estimates, problems)


def stacked(values: Sequence[Any], *, ragged: bool) -> Any:
    """One estimate of each group in one array; an array of arrays if their sizes differ."""
    return np.fromiter(values, dtype=object, count=len(values)) if ragged else np.array(values)


@dataclass(frozen=True, eq=False)
class Assessment:
    """A verdict on every row. ``cutoff`` and ``obstacles`` go by group.

    An obstacle is the reason that rows of a group which have their values were not assessed.
    ``details`` makes the rule's own columns of the result table, when that is asked for.
    """

    score: Floats
    flagged: Bools
    assessed: Bools
    cutoff: Floats
    obstacles: dict[int, str]
    details: Callable[[], dict[str, Any]] = dict


@dataclass(frozen=True)
class Rule(ABC):
    """A way to score rows. The fields of a rule are its options in ``screen``."""

    #: Whether it judges a row's columns together, and so needs all of them.
    is_joint: ClassVar[bool]
    #: What the score is, in a few words.
    score_name: ClassVar[str]
    #: How many clean values to draw for a simulated false-alarm rate.
    simulated_cells: ClassVar[int] = 200_000

    @property
    def name(self) -> str:
        """The rule's name as ``method``."""
        return type(self).__name__.lower()

    @property
    @abstractmethod
    def estimator(self) -> str:
        """How the reference is estimated, as a noun phrase."""

    @property
    @abstractmethod
    def r_functions(self) -> tuple[str, ...]:
        """The R functions whose results it matches."""

    @abstractmethod
    def citations(self, origin: Origin) -> tuple[str, ...]:
        """The keys of its sources in ``present/references.bib``."""

    @abstractmethod
    def criterion(self, p: int, origin: Origin) -> str:
        """The methods sentence: what completes "A row was flagged if"."""

    @abstractmethod
    def shapes(self, p: int) -> dict[str, tuple[int, ...]]:
        """The shape of each of a group's estimates, with -1 for its number of rows."""

    @abstractmethod
    def fit(self, sample: Sample, progress: Report) -> Fit:
        """Estimate each group's reference."""

    @abstractmethod
    def score(self, sample: Sample, fit: Fit, *, is_own: bool) -> Floats:
        """Each row's score, or NaN. ``is_own`` says that ``fit`` was made from ``sample``."""

    @abstractmethod
    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment:
        """Score each row and judge the score."""

    @abstractmethod
    def explain(self, row: Row, estimates: dict[str, Any]) -> Account:
        """Why a row got its score from its group's estimates."""

    def chance(self, p: int, cutoff: Floats, n: Ints, rows: Ints, origin: Origin) -> Chance:
        """The flags among each group's ``rows`` clean rows, by a reference of size ``n``."""
        return simulated_chance(self, p, cutoff, n, rows, is_own=origin is Origin.OWN)

    def first_cutoff(self, sample: Sample, fit: Fit, done: Assessment, origin: Origin) -> Floats:
        """The cutoff that a row has to pass when no other row is flagged."""
        return done.cutoff

    def notes(self, sample: Sample, fit: Fit, done: Assessment) -> dict[int, str]:
        """What the reader of a group's flags must know, by group."""
        return {}

    def check_fit(self, fit: Fit, names: Sequence[Hashable]) -> None:  # noqa: B027
        """Refuse estimates, read from a file, that the rule cannot have made."""

    def _set_number(
        self, name: str, low: float, high: float = np.inf, *, whole: bool = False
    ) -> None:
        """Check that an option lies strictly between two bounds, and make it a plain number."""
        value = getattr(self, name)
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if not (is_number and low < value < high):
            bounds = f"above {low:g}" if high == np.inf else f"between {low:g} and {high:g}"
            kind = "whole number" if whole else "number"
            raise OddpointError(f"`{name}` is {value!r}; give a {kind} {bounds}.")
        object.__setattr__(self, name, int(value) if whole else float(value))

    def _set_choice(self, name: str, choices: Sequence[Any]) -> None:
        """Check that an option is one of its choices, whatever its case or type."""
        value = getattr(self, name)
        spellings = {str(choice).lower(): choice for choice in choices}
        if str(value).lower() not in spellings:
            raise OddpointError(
                f"`{name}` is {value!r}; use one of {', '.join(map(repr, choices))}."
            )
        object.__setattr__(self, name, spellings[str(value).lower()])

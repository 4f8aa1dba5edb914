"""What a rule makes of a sample: estimates, and verdicts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.rules.problems import Problem
from oddpoint.rules.sample import Sample

#: Estimates by name: mostly numbers and arrays, but factor levels or a fitted model too.
Estimates: TypeAlias = dict[str, Any]
#: A table's columns by name.
Columns: TypeAlias = dict[str, Any]
#: The shape of each of a group's numeric estimates, with -1 for a length that varies.
Shapes: TypeAlias = dict[str, tuple[int, ...]]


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
    estimates: Estimates
    problems: dict[int, Problem] = field(default_factory=dict)

    @classmethod
    def of_groups(
        cls, n: list[int], found: list[Estimates], shapes: Shapes, problems: dict[int, Problem]
    ) -> Fit:
        """From each group's estimates. Those of no fixed shape are held as objects."""
        estimates = {}
        for name in dict.fromkeys([*shapes, *(name for one in found for name in one)]):
            shape = shapes.get(name)
            lacking = None if shape is None else np.full([max(size, 0) for size in shape], np.nan)
            values = [one.get(name, lacking) for one in found]
            is_even = shape is not None and -1 not in shape
            estimates[name] = np.array(values, float) if is_even else np.fromiter(values, object)
        return cls(np.array(n, dtype=np.int64), estimates, problems)

    def __getitem__(self, name: str) -> Any:
        return self.estimates[name]

    @property
    def usable(self) -> Bools:
        """Which groups have no problem."""
        usable = np.ones(len(self.n), dtype=bool)
        usable[list(self.problems)] = False
        return usable

    def at(self, index: int | tuple[int | slice, int]) -> Estimates:
        """The estimates of a group, or of a group and a column."""
        return {name: value[index] for name, value in self.estimates.items()}

    def take(self, groups: Ints) -> Fit:
        """The fit of those groups, where -1 stands for a group that it lacks."""
        lacking = groups < 0
        estimates = {name: value[groups] for name, value in self.estimates.items()}
        for value in estimates.values():
            if value.dtype.kind == "f":
                value[lacking] = np.nan
        reasons = self.problems | {-1: Problem("the reference has no such group")}
        problems = {new: reasons[old] for new, old in enumerate(groups.tolist()) if old in reasons}
        return Fit(np.where(lacking, 0, self.n[groups]), estimates, problems)


@dataclass(frozen=True, eq=False)
class Verdicts:
    """What a rule finds in one group's rows. A row whose score is NaN is not assessed.

    Attributes
    ----------
    cutoff
        One for the group, or one for each row.
    flagged
        By default, ``score > cutoff``.
    unassessed
        Which rows cannot be judged, for each reason. The first that holds is given.
    details
        The rule's own columns of the result table.
    tables
        Further tables by name, such as a test's steps. A column ``row`` holds rows' positions.
    """

    score: Floats
    cutoff: float | Floats
    flagged: Bools | None = None
    unassessed: Mapping[Problem, Bools] = field(default_factory=dict)
    details: Columns = field(default_factory=dict)
    tables: Mapping[str, Columns | pd.DataFrame] = field(default_factory=dict)


class Once:
    """Columns that ``make(*arguments)`` gives when they are first asked for. It can be pickled."""

    def __init__(self, make: Callable[..., Columns], *arguments: Any) -> None:
        self._make = partial(make, *arguments)

    def __call__(self) -> Columns:
        self._make = partial(dict, columns := self._make())
        return dict(columns)


@dataclass(frozen=True, eq=False)
class Assessment:
    """The verdicts of all groups. ``cutoff`` and ``obstacles`` go by group.

    An obstacle is the reason that rows of a group which have their values were not assessed.
    Where a cutoff or a reason goes by row, it is in ``row_cutoff`` or ``row_reason``.
    ``details`` makes the rule's own columns of the result table, when that is asked for.
    """

    score: Floats
    flagged: Bools
    assessed: Bools
    cutoff: Floats
    obstacles: dict[int, Problem]
    details: Callable[[], Columns] = dict
    row_cutoff: Floats | None = None
    row_reason: NDArray[np.object_] | None = None
    #: Each has the number of its ``group`` in a column.
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    #: Of a rule that judges each column alone, if it needs them to explain a row.
    by_column: tuple[Assessment, ...] = ()
    #: Of a series, each row's date and time, if it has them.
    dates: pd.Series[Any] | None = None

    def cutoffs(self, sample: Sample, rows: Ints) -> Floats:
        """The cutoff of each of those rows."""
        if self.row_cutoff is not None:
            return self.row_cutoff[rows]
        return np.asarray(np.append(self.cutoff, np.nan)[sample.group_of(rows)])


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A rule's whole work on a sample. ``fit`` is in the order of the sample's groups."""

    origin: Origin
    sample: Sample
    fit: Fit
    assessment: Assessment

"""References: what rows are measured against."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.rules import TOGETHER, make_rule
from oddpoint.rules.results import Fit
from oddpoint.screening import reference_file
from oddpoint.screening.known import known_fit
from oddpoint.tables.groups import Groups, key_text
from oddpoint.tables.matching import match_groups
from oddpoint.wording import for_output, quoted


@dataclass(frozen=True, eq=False)
class GroupReference:
    """The reference of one group. Each of its ``estimates`` is an attribute too.

    Attributes
    ----------
    group
        The group's value, a tuple of values for several ``by`` columns, or None.
    n : int or None
        The rows that it was estimated from; None for a known reference.
    estimates : dict
        ``center`` and ``cov``, or ``lower`` and ``upper`` fences with their quartiles, and so on,
        in the order of ``columns`` and on the transformed scale.
    problem : str or None
        Why no row of this group can be assessed.
    """

    group: Any
    n: int | None
    columns: tuple[Hashable, ...]
    estimator: str
    estimates: dict[str, Any]
    problem: str | None

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["estimates"][name]
        except KeyError:
            raise AttributeError(f"this reference has no {name!r}") from None


@dataclass(frozen=True, eq=False, repr=False)
class Reference(reference_file.Content):
    """A rule fitted to each group: pass it to ``screen(reference=...)`` to score other rows.

    Iterate over it, or index it by group, for each :class:`GroupReference`.

    Examples
    --------
    >>> import oddpoint as op
    >>> known = op.Reference.known({"a": 0, "b": 0}, [[1, 0.9], [0.9, 1]])
    >>> op.screen({"b": [-1, 2], "a": [1, 2]}, reference=known).table.score.tolist()
    [20.000000000000007, 4.210526315789473]
    """

    @classmethod
    def known(cls, center: Any, cov: Any, columns: Any = None) -> Reference:
        """A centre and covariance that are given, not estimated.

        A labelled ``center`` or ``cov`` is matched by name; a plain one follows the other's
        names, or else ``columns``.
        """
        names, fit = known_fit(center, cov, columns)
        return cls(make_rule(TOGETHER, {}), tuple(names), {}, Groups(), fit, is_known=True)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Reference:
        """Read a file that :meth:`save` wrote, with the same bits."""
        return cls(**vars(reference_file.load(path)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, atomically, and never over a table."""
        reference_file.save(self, path)

    def at(self, position: int) -> GroupReference:
        """The reference of the group at that position."""
        key = self.groups.keys[position]
        return GroupReference(
            group=key if len(key) > 1 else next(iter(key), None),
            n=None if self.is_known else int(self.fit.n[position]),
            columns=self.columns,
            estimator=self.estimator,
            estimates=deepcopy(self.fit.at(position)),
            problem=str(self.fit.problems.get(position, "")) or None,
        )

    def fit_for(self, groups: Groups) -> Fit:
        """The estimates in the order of another table's groups."""
        if not self.groups.by:
            return self.fit.take(np.zeros(len(groups), dtype=np.int64))
        found = np.array(match_groups(groups.keys, self.groups.keys))
        if groups.coded:
            codes = Groups(groups.by, None, groups.coded)
            by_code = np.array(match_groups(codes.keys, self.groups.keys))
            found = max(found, by_code, key=lambda at: int((at >= 0).sum()))
        return self.fit.take(found)

    def __len__(self) -> int:
        return len(self.groups)

    def __iter__(self) -> Iterator[GroupReference]:
        return map(self.at, range(len(self)))

    def __getitem__(self, group: Any) -> GroupReference:
        key = group if isinstance(group, tuple) else () if group is None else (group,)
        if (position := self._position(key)) < 0:
            raise OddpointError(f"There is no group {group!r}, only {quoted(self.groups.labels)}.")
        return self.at(position)

    @for_output
    def __repr__(self) -> str:
        groups = f" for {quoted(self.groups.labels)}" if self.groups.by else ""
        return f"<Reference: {self.estimator or self.rule.name} of {quoted(self.columns)}{groups}>"

    def _position(self, key: tuple[Any, ...]) -> int:
        exact = self._positions.get(key_text(key))
        return match_groups([key], self.groups.keys)[0] if exact is None else exact

    @cached_property
    def _positions(self) -> dict[tuple[str, ...], int]:
        return {key_text(key): position for position, key in enumerate(self.groups.keys)}

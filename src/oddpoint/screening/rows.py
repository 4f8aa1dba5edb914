"""Find one row of a screening, and explain its verdict."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Ints
from oddpoint.rules.explanation import Explanation, Row, RowExplanation
from oddpoint.rules.results import Origin
from oddpoint.wording import listed

if TYPE_CHECKING:
    from oddpoint.screening.result import Screening


class SingleRows:
    """The methods of :class:`Screening` that concern one row."""

    @property
    def _result(self) -> Screening:
        return cast("Screening", self)

    def positions_of(self, label: Hashable, *, by_id: bool = True) -> Ints:
        """The positions of the rows with that id, or else with that index label."""
        result = self._result
        known = [result.labels, result.data.index] if by_id else [result.data.index]
        for labels in known:
            with suppress(KeyError, TypeError, pd.errors.InvalidIndexError):
                return np.atleast_1d(np.arange(len(labels))[labels.get_loc(label)])
        raise OddpointError(
            f"No row has the label {label!r}; labels look like "
            f"{listed(map(repr, known[0][:3].tolist()))}."
        )

    def position_of(
        self, label: Hashable = None, position: int | None = None, *, by_id: bool = True
    ) -> int:
        """The position of a row. Of rows that share a label, the only flagged one is meant."""
        result = self._result
        if position is not None:
            if not (isinstance(position, Integral) and 0 <= position < len(result.data)):
                raise OddpointError(
                    f"`position` is {position!r}; give 0 to {len(result.data) - 1}."
                )
            return int(position)
        rows = self.positions_of(label, by_id=by_id)
        meant = rows if len(rows) == 1 else rows[result.assessment.flagged[rows]]
        if len(meant) != 1:
            raise OddpointError(
                f"The rows at positions {listed(rows)} share the label {label!r}; "
                "choose one with `position=`."
            )
        return int(meant[0])

    def row_explanation(self, position: int) -> RowExplanation:
        """The rule's explanation of an assessed row, without the cost of making tables of it."""
        result = self._result
        rows, done = np.array([position]), result.assessment
        group = int(result.sample.group_of(rows)[0])
        row = Row(
            result.sample.names,
            result.sample.take(rows)[0],
            result.values(rows)[0],
            result.reference.transforms,
            float(done.score[position]),
            is_own=result.origin is Origin.OWN,
            n=int(result.fit.n[group]),
            position=position,
            assessment=done,
        )
        with np.errstate(all="ignore"):
            why = result.rule.explain(row, result.fit.at(group))
        if why.only_jointly and done.flagged[position]:
            return replace(why, text=f"{why.text}; unusual only jointly")
        return replace(why, only_jointly=why.only_jointly and False)

    def explain(self, label: Hashable = None, *, position: int | None = None) -> Explanation:
        """Why the row with that id or index ``label``, or at that ``position``, got its score."""
        result = self._result
        position = self.position_of(label, position)
        rows, done = np.array([position]), result.assessment
        group, assessed = int(result.sample.group_of(rows)[0]), done.assessed[position]
        why = (
            self.row_explanation(position)
            if assessed
            else RowExplanation(str(result._reasons(rows)[1][0]))
        )
        axes = why.axes and pd.DataFrame(why.axes).rename(lambda i: f"axis {i + 1}")
        return Explanation(
            label=result.labels[rows].tolist()[0],
            position=position,
            group=result.groups.labels[group] if result.groups.by and group >= 0 else None,
            flagged=bool(done.flagged[position]) if assessed else None,
            score=float(done.score[position]),
            cutoff=float(done.cutoffs(result.sample, rows)[0]),
            text=why.text,
            columns=pd.DataFrame({"value": result.values(rows)[0], **why.columns}, result.columns),
            axes=axes if isinstance(axes, pd.DataFrame) else None,
            only_jointly=why.only_jointly,
        )

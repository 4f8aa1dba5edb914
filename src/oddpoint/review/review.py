"""``result.review``."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

import pandas as pd

from oddpoint.atomic import FilePath, check_target
from oddpoint.errors import OddpointError
from oddpoint.review import decisions, matching
from oddpoint.review import log as log_file
from oddpoint.review.decisions import Decision
from oddpoint.review.matching import RowHistory, Yield
from oddpoint.review.rows import Cell, RowFinder, as_cell, digest
from oddpoint.screening.result import Screening
from oddpoint.tables.frames import as_list, find_columns
from oddpoint.wording import listed

#: None is a value here: that of a cell which should be empty.
_NOT_GIVEN: Any = object()
_SAID = ["verdict", "reason", "correction", "reviewer", "time"]


class Review:
    """The verdicts on a screening's flags, kept in a log. The table itself is never changed.

    Parameters
    ----------
    result : Screening
    log : str or path
        A file of JSON lines, which the first verdict creates.
    id : optional
        A column that names the rows, by default the screening's. Rows are found by their values;
        an id also finds a row whose values have changed.

    Examples
    --------
    >>> import tempfile
    >>> import oddpoint as op
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     review = op.screen(op.sample_data("seeded")).review(f"{folder}/log.jsonl")
    ...     review.record(121, "valid", "Matches the field notes.")
    ...     review.yield_
    1 flag examined: 0 real problems (0%), 1 valid, 0 unresolved; 0 still to examine.
    """

    def __init__(self, result: Screening, log: FilePath, id: Hashable = None) -> None:
        if not isinstance(result, Screening):
            raise OddpointError(f"`result` is a {type(result).__name__}; pass a screening.")
        self.result, self.log = result, Path(os.path.realpath(Path(log).expanduser()))
        self._rows = RowFinder(result)
        self.id: str | None = None
        id = result.plan.id if id is None else id
        if id is not None and (id in result.data.columns or id not in result.data.index.names):
            self.id = str(find_columns([id], list(result.data.columns), "`id`")[0])
        self._entries = log_file.read(self.log)
        self._cases: list[RowHistory] = []
        # Each reviewed row's key, and all keys, while the log has the stamp of our last writing.
        self._keys: tuple[dict[int | None, str], set[str]] = {}, set()
        self._stamp: object = None

    def record(
        self,
        label: Hashable = None,
        verdict: str = "",
        reason: str = "",
        *,
        column: Any = None,
        old: Any = _NOT_GIVEN,
        new: Any = _NOT_GIVEN,
        reviewer: str | None = None,
        id: Any = None,
        position: int | None = None,
    ) -> None:
        """Add a verdict to the log. It takes the place of any earlier one on that row.

        Parameters
        ----------
        label, id, position
            The row: by its index label, its value in the id column, or its position from 0.
        verdict : {"valid", "error corrected", "unresolved"}
        reason : str
            What was found.
        column, new, old
            For a correction: the column and its right value (None for a missing one), or lists
            of them. ``old`` is read from the table, and checked against it if it is given.
        reviewer : str, optional
        """
        if (column is None) != (new is _NOT_GIVEN):
            raise OddpointError("A correction needs its `column` and its `new` value; give both.")
        decision = Decision(
            self._position(label, id, position),
            decisions.verdict_named(verdict),
            reason,
            None if reviewer is None else str(reviewer),
            self._by_column(column, new, "new"),
            self._by_column(column, old, "old"),
        )
        decisions.check(decision, self._rows)
        self._append(lambda: [decision])

    def write_sheet(self, path: FilePath) -> Path:
        """Write the flagged rows as an xlsx or CSV sheet to fill in, never over a filled one."""
        from oddpoint.review.sheet_output import write_sheet

        cases = self.cases()
        return write_sheet(self.result, self._rows, cases, self.id, path, self.log)

    def load_sheet(self, path: FilePath) -> int:
        """Record all of a sheet's verdicts, or none if one is faulty. Returns how many were new."""
        from oddpoint.review.sheet_input import SheetReader

        self._stamp = None  # The sheet is compared with the whole log, so that is read again.
        return self._append(lambda: SheetReader(self.result, self._rows, self._entries).read(path))

    @property
    def verdicts(self) -> pd.DataFrame:
        """The latest verdict on each reviewed row, under today's label, with its ``status``.

        That is "unchanged", "correction not applied", "correction applied", "changed since
        review" (``changed`` names the columns) or "not found" (the label is then missing).
        """
        cases, labels = self.cases(), self.result.data.index
        table = self._table([case.latest for case in cases], _SAID)
        table.insert(1, "status", [case.status for case in cases])
        table["changed"] = [listed(case.changed) for case in cases]
        found = [None if case.position is None else labels[case.position] for case in cases]
        return table.set_axis(pd.Index(found, dtype=object, name="row", tupleize_cols=False))

    @property
    def history(self) -> pd.DataFrame:
        """Every verdict in the log, oldest first, with the label and score that its row had."""
        fields = ["label", *_SAID, "group", "score", "cutoff", "key"]
        return self._table(log_file.read(self.log), fields)

    @property
    def yield_(self) -> Yield:
        """How many flags were examined, and how many of them were real problems."""
        return matching.tally(self.cases(), self.result.assessment.flagged)

    def cases(self) -> list[RowHistory]:
        """Each reviewed row's verdicts and its place in the table, as the log now has them."""
        if (entries := log_file.read(self.log)) != self._entries or not self._cases:
            self._cases = matching.match(entries, self._rows, self.result.data.index, self.id)
            self._entries = entries
        return self._cases

    def ids(self, positions: list[int]) -> list[Cell]:
        """The id of each of those rows, or None if the review has no id column."""
        return [self._rows.values(position).get(str(self.id)) for position in positions]

    def __repr__(self) -> str:
        # Redirected output on Windows cannot hold every letter.
        name = self.log.name.encode("ascii", "backslashreplace").decode()
        return f"<Review in {name}: {self.yield_}>"

    def _append(self, decide: Callable[[], list[Decision]]) -> int:
        if self.log.is_file() and not os.access(self.log, os.W_OK):
            raise OddpointError(
                f"Cannot write the review log {self.log}: it is read-only for you. "
                "Ask its owner to let you write to it."
            )
        check_target(self.log, self.result.input_files)
        with log_file.locked(self.log):
            if self._stamp is None or self._stamp != log_file.stamp(self.log):
                cases = self.cases()
                self._keys = (
                    {c.position: c.latest.key for c in cases},
                    {c.latest.key for c in cases},
                )
            (keys, used), self._stamp, entries = self._keys, None, []
            for decision in decide():
                key = keys.get(decision.position)
                if key is None:
                    key = digest(self._rows.values(decision.position))
                    while key in used:
                        key = digest({"after": key})
                    used.add(key)
                entries.append(decisions.as_entry(decision, key, self.result, self._rows, self.id))
            if entries:
                screening = decisions.described(self.result, [e.position for e in entries])
                log_file.append(self.log, entries, screening)
                if len(entries) == 1 and matching.keeps_its_row(entries[0], self._rows):
                    keys[entries[0].position] = entries[0].key
                    self._stamp = log_file.stamp(self.log)
        return len(entries)

    def _position(self, label: Hashable, id: Any, position: int | None) -> int:
        if sum(given is not None for given in (label, id, position)) != 1:
            raise OddpointError("Name the row by one of `label`, `id` and `position`.")
        if id is not None and self.id is None:
            raise OddpointError("`id` needs an id column; open the review with `id=`.")
        if self.id is None or position is not None:
            return self.result.position_of(label, position, by_id=False)
        named = self._rows.find({self.id: as_cell(label if id is None else id)}).tolist()
        if id is None and (not named or label in self.result.data.index):
            labelled = self.result.position_of(label, by_id=False)
            if named and labelled not in named:
                raise OddpointError(
                    f"{label!r} is the label of one row and the {self.id} of another; "
                    f"write id={label!r} or position={labelled}."
                )
            return labelled
        if not named:
            raise OddpointError(f"No row has {id!r} in {self.id!r}; check the id.")
        if len(named) > 1:
            raise OddpointError(
                f"The rows at positions {listed(named)} share that id; choose one with `position=`."
            )
        return int(named[0])

    def _by_column(self, column: Any, given: Any, argument: str) -> dict[str, Cell]:
        if column is None or given is _NOT_GIVEN:
            return {}
        columns, values = as_list(column), as_list(given)
        if len(columns) != len(values):
            raise OddpointError(f"Give as many values in `{argument}` as names in `column`.")
        names = [decisions.column_named(name, self._rows) for name in columns]
        return dict(zip(names, map(as_cell, values), strict=True))

    def _table(self, entries: list[log_file.Entry], fields: list[str]) -> pd.DataFrame:
        table = pd.DataFrame([[getattr(e, name) for name in fields] for e in entries], None, fields)
        if self.id is not None:
            table["id"] = [entry.values.get(self.id) for entry in entries]
        return table

"""Turning a filled-in sheet into decisions: all of them, or a message on each faulty row."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from oddpoint.atomic import FilePath
from oddpoint.errors import OddpointError
from oddpoint.review.decisions import Decision, check, column_named, verdict_named
from oddpoint.review.log import Entry
from oddpoint.review.rows import ROW_NAMES, Cell, RowFinder, as_cell, digest, spelled
from oddpoint.review.sheet_cells import KEY, Line, is_filled, read_lines, value_headings
from oddpoint.screening.result import Screening
from oddpoint.tables.frames import folded
from oddpoint.tables.numbers import MISSING, looks_numeric, readings, shows

_KEY = re.compile(r"k([0-9a-f]{16})-(\d+)-[0-9a-f]{8}")
_MOST_FAULTS = 10
#: How many rows below the cutoff are searched for one that was flagged when the sheet was written.
_FORMER_FLAGS = 20_000


class SheetReader:
    """Reads a sheet against a screening and the log's entries so far."""

    def __init__(self, result: Screening, rows: RowFinder, entries: list[Entry]) -> None:
        self._result, self._rows = result, rows
        self._loaded = {entry.sheet_key: entry for entry in entries}
        self._headings = value_headings([name for name in rows.cells if name != ROW_NAMES])
        self._seen: dict[str, int] = {}
        self._unseen = self._likeliest_first()
        self._mark = ""

    def read(self, path: FilePath) -> list[Decision]:
        """The sheet's decisions, but for those that an earlier load of it recorded."""
        lines = read_lines(Path(path).expanduser())
        scores = "".join(_text(row.get(n)) for row in lines.values() for n in ("score", "cutoff"))
        self._mark = "," if "," in scores else "." if "." in scores else ""
        by_row: dict[str, list[int]] = {}
        for number, line in lines.items():
            if is_filled(line):
                key = folded(line.get(KEY, ""))
                by_row.setdefault(key.rpartition("-")[0] or str(number), []).append(number)
        decisions, faults = [], []
        for numbers in by_row.values():
            try:
                decisions += self._decide([lines[number] for number in numbers])
            except OddpointError as error:
                label = _text(lines[numbers[0]].get("row"))
                where = f"Sheet row {' and '.join(map(str, numbers))}"
                faults.append(f"{where}{f' (data row {label})' if label else ''}: {error}")
        if len(faults) > _MOST_FAULTS:
            faults[_MOST_FAULTS:] = [f"{len(faults) - _MOST_FAULTS:,} more rows have faults."]
        if faults:
            raise OddpointError("\n".join([f"Nothing was loaded from {path}.", *faults]))
        return decisions

    def _decide(self, lines: list[Line]) -> list[Decision]:
        """The decision on one row, which has a line for each corrected column."""
        key = folded(lines[0].get(KEY, ""))
        if not (parts := _KEY.fullmatch(key)):
            raise OddpointError("Its key is missing or altered; copy it from a new sheet.")
        decision = self._merged(lines, key)
        before = self._loaded.get(key)
        if before and _says_the_same(before, decision):
            return []
        decision = replace(decision, position=self._position(parts[1], int(parts[2])))
        self._check_values(lines[0], decision)
        check(decision, self._rows)
        return [decision]

    def _merged(self, lines: list[Line], key: str) -> Decision:
        verdicts = {verdict_named(line["verdict"]) for line in lines if _text(line.get("verdict"))}
        if len(verdicts) != 1:
            raise OddpointError(
                "The row has two verdicts; keep one."
                if verdicts
                else "The verdict is missing; choose one, or clear the row's other answers."
            )
        new: dict[str, Cell] = {}
        old: dict[str, Cell] = {}
        for line in lines:
            if not any(_text(line.get(name)) for name in ("column", "old", "new")):
                continue
            if not (_text(line.get("column")) and _text(line.get("new"))):
                raise OddpointError(
                    "A correction needs its `column` and its `new` value; write NA for none."
                )
            column = column_named(_text(line["column"]), self._rows)
            value = self._value(line["new"], column)
            if new.setdefault(column, value) != value:
                raise OddpointError(f"{column!r} has two new values; keep one.")
            if _text(line.get("old")):
                old[column] = self._value(line["old"], column)
        reason, reviewer = (
            "; ".join(filter(None, dict.fromkeys(_text(line.get(name)) for line in lines)))
            for name in ("reason", "reviewer")
        )
        return Decision(-1, verdicts.pop(), reason, reviewer or None, new, old, key)

    def _value(self, cell: Any, column: str) -> Cell:
        if cell in MISSING or folded(cell) == "na":
            return None
        if self._rows.cells[column].dtype.kind not in "iuf" or not isinstance(cell, str):
            return as_cell(cell)
        meanings = readings(cell)
        # "1,250" is a decimal where the sheet's own numbers have commas, and in doubt elsewhere.
        if len(set(meanings.values())) > 1 and not (self._mark and self._mark in cell):
            raise OddpointError(
                f"{cell!r} may be {meanings['.']} or {meanings[',']}; write it with no thousands "
                "separator, or with one more decimal."
            )
        number = meanings.get(self._mark) or next(iter(meanings.values()), None)
        return cell if number is None else as_cell(float(number))

    def _position(self, wanted: str, copy: int) -> int:
        while wanted not in self._seen and (position := next(self._unseen, None)) is not None:
            self._seen[digest(self._rows.values(position))] = position
        if wanted in self._seen:
            alike = self._rows.find(self._rows.values(self._seen[wanted]))
            if copy < len(alike):
                return int(alike[copy])
        raise OddpointError(
            "The table no longer has this row with the values that it had. Load the sheet against "
            "the table that it was written from, and correct the table afterwards."
        )

    def _likeliest_first(self) -> Iterator[int]:
        done = self._result.assessment
        yield from self._result.ranked().tolist()
        others = np.flatnonzero(~done.flagged)
        yield from others[np.argsort(-done.score[others])[:_FORMER_FLAGS]].tolist()

    def _check_values(self, line: Line, decision: Decision) -> None:
        """Notice a sheet of which only some columns were sorted, or whose data were typed over."""
        values = self._rows.values(decision.position)
        for name in map(str, self._result.columns):
            shown, held = _text(line.get(folded(self._headings.get(name)))), values.get(name)
            # Where the value is missing, the sheet shows the code that was typed for it.
            if held is None or not looks_numeric(shown):
                continue
            allowed = (value for value in (held, decision.new.get(name)) if value is not None)
            if not any(shows(shown, float(value)) for value in allowed):
                raise OddpointError(
                    f"It shows {name} as {shown}, but its key is that of a row with {held}. "
                    "Sort all columns together, and put corrections under `new`."
                )


def _text(cell: Any) -> str:
    return spelled(as_cell(cell)) or ""


def _says_the_same(entry: Entry, decision: Decision) -> bool:
    before = entry.verdict, entry.reason.split(), entry.reviewer, digest(entry.new_values)
    return before == (
        decision.verdict,
        decision.reason.split(),
        decision.reviewer,
        digest(decision.new),
    )

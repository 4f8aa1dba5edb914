"""What a caller asked to have read, and the limits and choices that all formats share."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.tables.frames import folded
from oddpoint.wording import option, quoted

#: The most that is read into memory at once, after decompression.
MAX_BYTES = 2 * 2**30
#: The widest table.
MAX_COLUMNS = 110_000
EMPTY = "it is empty. Check that it was saved or exported in full."
CHANGED = "it changed while it was being read. Try again when it is complete."

#: Called with the work done so far and the whole of it.
Progress = Callable[[int, int], object]
#: The cells as they were typed, in Arrow arrays by column name, with "" for the row names.
#: In a format that has types, only text cells and those that were read as missing have a text.
Texts = Mapping[str, Any]
#: What each format's `read` yields: the table or its batches, each with a way to get its texts.
Parts = Iterator[tuple[pd.DataFrame, Callable[[], Texts]]]


@dataclass(frozen=True)
class Request:
    """The arguments of `read_table` or `read_batches`, checked."""

    path: Path
    sheet: str | int | None = None
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None
    na: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    #: Lines to leave out, from 1.
    skip: frozenset[int] = frozenset()
    streamed: bool = False
    #: Whether the file is read again, for its texts.
    is_repeat: bool = field(default=False, compare=False)
    columns: Sequence[str] | None = field(default=None, compare=False)
    progress: Progress = field(default=lambda *_: None, compare=False)

    @property
    def keeps_all(self) -> bool:
        """Whether `skip` holds 0: no row is to be taken for units or a summary."""
        return 0 in self.skip

    def is_label(self, name: object) -> bool:
        """Whether `text` names this column."""
        return bool(self.text) and folded(name) in map(folded, self.text)


class Unreadable(OddpointError):
    """A reason, worded to follow "Cannot read FILE:"."""


def check_size(size: int) -> None:
    """Refuse a table of `size` bytes if it is too large to read at once."""
    if size > MAX_BYTES:
        raise Unreadable(
            f"it holds more than {MAX_BYTES / 2**30:g} GiB, the limit for reading into memory. "
            "Split it, or stream it as CSV or Parquet."
        )


def check_width(width: int) -> None:
    """Refuse a table that is too wide."""
    if width > MAX_COLUMNS:
        raise Unreadable(
            f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Put observations in rows, or save only the columns that you need."
        )


def find_names(wanted: Iterable[str], names: Sequence[str], kind: str) -> list[str]:
    """Each wanted name as the file spells it, ignoring case and space if that leaves one."""
    found, exact = [], set(names)
    for name in wanted:
        matches = [name] if name in exact else [n for n in names if folded(n) == folded(name)]
        if len(matches) != 1:
            raise Unreadable(f"it has no {kind} {name!r}. Choose from {quoted(names, 12)}.")
        found += matches
    return found


def choose_part(
    wanted: str | int | None, names: Sequence[str], is_table: Callable[[str], bool], kind: str
) -> str:
    """The sheet or object that `wanted` names or numbers, or else the only table among them."""
    if wanted is None:
        tables = [name for name in names if is_table(name)]
        if len(tables) > 1:
            raise Unreadable(
                f"it has several {kind}s with a table: {quoted(tables, 12)}. "
                f"Choose one with {option('sheet')}."
            )
        if not tables:
            raise Unreadable(f"it has no {kind} with a table. Check that it is the right file.")
        return tables[0]
    is_number = isinstance(wanted, int) or (wanted.isdecimal() and wanted not in names)
    if is_number and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    return find_names([str(wanted)], names, kind)[0]


def read_within_limit(stream: IO[bytes] | io.BufferedIOBase) -> bytes:
    """The content of a compressed stream, refused as soon as it has grown too large."""
    content = io.BytesIO()
    while chunk := stream.read(2**24):
        check_size(content.tell() + len(chunk))
        content.write(chunk)
    return content.getvalue()

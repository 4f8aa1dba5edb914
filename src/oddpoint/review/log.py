"""The log file: JSON lines, only ever appended to. One line is one whole act of recording."""

from __future__ import annotations

import codecs
import json
import os
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from oddpoint import __version__
from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.review.rows import Cell

FORMAT = "oddpoint review"
VERSION = 1
VALID, CORRECTED, UNRESOLVED = VERDICTS = ("valid", "error corrected", "unresolved")

_LINE_START = json.dumps({"format": FORMAT})[:-1].encode()
_LOCK_SECONDS = 60


@dataclass(frozen=True)
class Entry:
    """A verdict on a row as it then was. ``docs/review.md`` describes the fields."""

    key: str
    verdict: str
    reason: str
    corrections: dict[str, dict[str, Cell]]
    reviewer: str | None
    sheet_key: str | None
    label: str
    position: int
    id: str | None
    copies: int
    values: dict[str, Cell]
    group: str | None
    flagged: bool | None
    score: Cell
    cutoff: Cell
    time: str

    @property
    def new_values(self) -> dict[str, Cell]:
        """What the corrected cells should hold."""
        return {column: change["new"] for column, change in self.corrections.items()}

    @property
    def correction(self) -> str:
        """``depth: 95 -> 9.5``."""
        return "; ".join(
            f"{column}: {_shown(change['old'])} -> {_shown(change['new'])}"
            for column, change in self.corrections.items()
        )


def _shown(value: Cell) -> str:
    return "NA" if value is None else str(value)


def now() -> str:
    """The time, as the log writes it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def read(path: Path) -> list[Entry]:
    """Every verdict, oldest first. A line that was cut short is passed over with a warning."""
    entries = []
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                # A power cut can leave zeros in place of the last bytes.
                if text := line.removeprefix(codecs.BOM_UTF8).strip(b" \t\r\n\0"):
                    entries += _parse(text, path, number)
    except FileNotFoundError:
        return []
    except OSError as error:
        raise OddpointError(f"Cannot read the review log {path}: {error.strerror}.") from None
    return entries


def stamp(path: Path) -> tuple[int, int, int] | None:
    """What changes when a log does. It is opened, so that a network drive answers afresh."""
    with suppress(OSError), path.open("rb") as file:
        status = os.fstat(file.fileno())
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def _parse(line: bytes, path: Path, number: int) -> list[Entry]:
    try:
        record = json.loads(line)
    except ValueError:
        record = None
        if _LINE_START.startswith(line[: len(_LINE_START)]) and (number > 1 or line != b"{"):
            message = f"Line {number} of {path.name} was cut short, and holds no verdict."
            warnings.warn(message, OddpointWarning, stacklevel=2)
            return []
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise OddpointError(
            f"{path} is not a review log: line {number} is not a record. "
            "Name another file, or remove that line."
        )
    if record.get("version") != VERSION:
        raise OddpointError(
            f"Line {number} of {path} has format version {record.get('version')}, and this "
            f"oddpoint reads version {VERSION}; upgrade oddpoint."
        )
    try:
        entries = [Entry(**fields) for fields in record["verdicts"]]
        if all(map(_is_sound, entries)):
            return entries
    except (KeyError, TypeError, AttributeError):
        pass
    raise OddpointError(f"Line {number} of {path} is damaged; restore it, or remove that line.")


def _is_sound(entry: Entry) -> bool:
    return (
        entry.verdict in VERDICTS
        and isinstance(entry.key, str)
        and isinstance(entry.copies, int)
        and all(isinstance(value, Cell) for value in entry.values.values())
        and all(change.keys() == {"old", "new"} for change in entry.corrections.values())
    )


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other writers waiting, so that what was read still holds when a line is added."""
    from filelock import FileLock

    path = path.resolve()
    try:
        # The lock holds no data, so it is open to all: the log's own permissions say who may write.
        with FileLock(path.with_name(f".{path.name}.turn"), timeout=_LOCK_SECONDS, mode=0o666):
            yield
    except OSError as error:
        raise OddpointError(
            f"Cannot write the review log {path}: {error.strerror or error}. Check that the disk "
            "has room and that no other program is writing to it."
        ) from error


def append(path: Path, entries: list[Entry], screening: dict[str, Any]) -> None:
    """Add the verdicts as one line, so that an interrupted write keeps all of them or none."""
    record = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"oddpoint {__version__}",
        "verdicts": [asdict(entry) for entry in entries],
        "screening": screening,
    }
    line = json.dumps(record, ensure_ascii=False, allow_nan=False) + "\n"
    is_new = not path.exists()
    with path.open("ab+") as file:
        if is_new:
            _share_as_its_folder(path.resolve())
        file.seek(max(file.tell() - 1, 0))
        is_torn = file.read(1) not in (b"", b"\n")
        file.write(b"\n" * is_torn + line.encode(errors="backslashreplace"))
        file.flush()
        os.fsync(file.fileno())


def _share_as_its_folder(path: Path) -> None:
    """Let those add to a new log who can read it, and could replace it in its folder anyway."""
    folder, log = path.parent.stat(), path.stat()
    if folder.st_mode & stat.S_ISVTX:
        return
    same_group = folder.st_gid == log.st_gid
    writers = 0o022 if folder.st_mode & 0o002 else folder.st_mode & 0o020 * same_group
    readers = log.st_mode & 0o044
    # Some network drives have no permissions to set.
    with suppress(OSError):
        path.chmod(stat.S_IMODE(log.st_mode) | (writers & readers >> 1))

"""Why rows cannot be assessed."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from oddpoint.wording import counted


class Kind(Enum):
    """What code may want to know of a problem. Its wording is for people only."""

    OTHER = auto()
    TOO_FEW_ROWS = auto()
    MORE_COLUMNS_THAN_ROWS = auto()
    SINGULAR = auto()
    END_OF_SERIES = auto()


@dataclass(frozen=True)
class Problem:
    """A ``fact``, which a methods paragraph may state, and a ``remedy`` for the user alone."""

    fact: str
    remedy: str = ""
    kind: Kind = Kind.OTHER

    def __str__(self) -> str:
        return f"{self.fact}; {self.remedy}" if self.remedy else self.fact


def too_few(n: int, p: int, needed: int) -> Problem:
    """The problem of a group that is too small."""
    return Problem(
        f"too few rows: {counted(n, 'complete row')} for {counted(p, 'column')}, "
        f"where at least {needed} are needed",
        kind=Kind.MORE_COLUMNS_THAN_ROWS if 2 < n <= p + 1 else Kind.TOO_FEW_ROWS,
    )

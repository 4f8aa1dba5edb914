"""Find one table's groups among another's, whichever formats the two were read from."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time
from decimal import Decimal
from typing import Any

import numpy as np

from oddpoint.tables.groups import key_text

Key = tuple[Any, ...]

#: "1,000" may be 1 or 1000, and "1E2" a well on a plate, so neither counts as a number.
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+|\d+,(?!\d{3}$)\d+)([eE][-+]\d{1,3})?", re.ASCII)
_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d([ T].+)?")
_TIME = re.compile(r"\d\d:\d\d(:[\d.]+)?")


def match_groups(wanted: Sequence[Key], known: Sequence[Key]) -> list[int]:
    """The position among ``known`` of each wanted group, or -1.

    Text must be the same, letter case included. A number or a date may be spelt in another way,
    unless one of the tables tells two such spellings apart, as with plots 1.1 and 1.10.
    """
    exact = {key_text(key): position for position, key in enumerate(known)}
    found = [exact.get(key_text(key), -1) for key in wanted]
    if -1 not in found:
        return found
    ours, theirs = ([tuple(map(_meaning, key)) for key in keys] for keys in (wanted, known))
    shared = {m for meanings in (ours, theirs) for m, n in Counter(meanings).items() if n > 1}
    loose = {meaning: position for position, meaning in enumerate(theirs) if meaning not in shared}
    return [loose.get(m, -1) if at < 0 else at for at, m in zip(found, ours, strict=True)]


def _meaning(value: Any) -> Hashable:
    """The number, moment or text that a group's value stands for."""
    if isinstance(value, float) and abs(value) < 1e7 and float(np.float32(value)) == value:
        value = str(np.float32(value))  # 0.1 in single precision is 0.10000000149 as a double.
    text = unicodedata.normalize("NFC", str(value)).strip()
    if _NUMBER.fullmatch(text):
        return Decimal(text.replace(",", "."))
    with suppress(ValueError, OverflowError):
        if _DATE.fullmatch(text):
            moment = datetime.fromisoformat(text.replace("/", "-"))
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        if _TIME.fullmatch(text):
            return time.fromisoformat(text)
    return text.upper() if text in ("True", "False", "true", "false") else text

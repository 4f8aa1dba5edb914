"""Names, counts and numbers as they are written in messages."""

import csv
import io
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Any

_MOST_LISTED = 8
_ON_COMMAND_LINE = ContextVar("on_command_line", default=False)
#: What a POSIX shell, PowerShell and cmd all take bare, and what one acts on within double quotes.
_BARE = re.compile(r"(?!=)[\w.,:/+=-]+").fullmatch
_ACTIVE = re.compile(r"""["“”„`\x00-\x1f]|\$[^ ),/]|![^ ]|\\(?!\w)|%\w+[%:]|!$""").search


def listed(items: Iterable[object], most: int = _MOST_LISTED) -> str:
    """``a, b and c``, with the rest counted if there are more than ``most``."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(names: Iterable[object], most: int = _MOST_LISTED) -> str:
    """``'a', 'b' and 'c'``."""
    return listed((repr(str(name)) for name in names), most)


def counted(count: int, noun: str) -> str:
    """``1 row`` or ``1,200 rows``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, digits: int = 4) -> str:
    """``value`` to a few significant digits, with whole numbers of everyday size in full."""
    return f"{value:.0f}" if 10**digits - 1 <= abs(value) < 1e15 else f"{value:.{digits}g}"


def as_given(value: float) -> str:
    """A user's value as they typed it, unless it has more digits than anyone types."""
    return number(value, 10) if float(f"{value:.10g}") == value else number(value, 6)


def row_name(label: object) -> str:
    """A row's label, with a date as a date."""
    return str(label).removesuffix(" 00:00:00") if isinstance(label, datetime) else str(label)


@contextmanager
def command_line() -> Iterator[None]:
    """Have :func:`option` spell options as the command takes them."""
    token = _ON_COMMAND_LINE.set(True)
    try:
        yield
    finally:
        _ON_COMMAND_LINE.reset(token)


def option(name: str, value: Any = None) -> str:
    """An option to paste: ``--na -999`` on the command line, and ``na=[-999]`` in Python."""
    if not _ON_COMMAND_LINE.get():
        return f"`{name}`" if value is None else f"{name}={value!r}"
    flag = f"--{name.replace('_', '-')}"
    if value is None or value is True:
        return flag
    if isinstance(value, list) and name != "na":
        # The command rejoins "Temp, C" unless both parts are columns, and inner quotes vex shells.
        texts = list(map(str, value))
        pieces = {piece.strip() for text in texts if "," in text for piece in text.split(",")}
        is_plain = pieces.isdisjoint([*texts, ""]) and not any(t[:1] in '" ' for t in texts)
        value = ",".join(texts) if is_plain else comma_list(value)
    values = value if isinstance(value, list) else [value]
    return " ".join(f"{flag} {shell_word(str(item))}" for item in values)


def comma_list(items: Iterable[object]) -> str:
    """A list as the command line reads it."""
    texts, line = list(map(str, items)), io.StringIO()
    is_padded = any(text.startswith(" ") for text in texts)
    csv.writer(line, quoting=csv.QUOTE_ALL if is_padded else csv.QUOTE_MINIMAL).writerow(texts)
    return line.getvalue().removesuffix("\r\n")


def shell_word(text: str) -> str:
    """``text`` as one argument in any shell if that can be, or else in PowerShell on Windows."""
    if not _ACTIVE(text):
        return text if _BARE(text) else f'"{text}"'
    if sys.platform == "win32":
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"
    return shlex.quote(text)


def for_output(describe: Callable[[Any], str]) -> Callable[[Any], str]:
    """Have a ``__repr__`` spell out the letters that redirected output on Windows cannot hold."""

    def described(value: Any) -> str:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        return describe(value).encode(encoding, "backslashreplace").decode(encoding)

    return described


def printable(text: str, keep: str = "") -> str:
    """Users' text with its control characters spelt out, so that a terminal cannot obey them."""
    return "".join(c if c.isprintable() or c in keep else repr(c)[1:-1] for c in text)

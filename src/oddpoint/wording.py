"""Names, counts and numbers as they are written in messages."""

from collections.abc import Iterable

_MOST_LISTED = 8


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


def printable(text: str, keep: str = "") -> str:
    """Users' text with its control characters spelt out, so that a terminal cannot obey them."""
    return "".join(c if c.isprintable() or c in keep else repr(c)[1:-1] for c in text)

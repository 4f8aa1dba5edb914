"""Factors, with R's labels for their levels and R's order for text."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from oddpoint.numerics.arrays import Ints

#: The default order of the Unicode Collation Algorithm, which the reference R takes from ICU.
_SIGNS = "\t\n\r _-–—,;:!?.'\"()[]{}§@*/\\&#%`^°+±×<=>|~−$£€"
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304"
_SPELT_OUT = {"ø": "o\u0338", "ł": "l\u0335", "đ": "d\u0335", "ð": "d\u036f"}
_SPELT_OUT |= {"ß": "s\u036fs", "æ": "a\u036fe", "œ": "o\u036fe"}


@dataclass(frozen=True, eq=False)
class Factor:
    """Each row's place among ``levels``, or -1. ``is_text`` marks text that is not yet a factor."""

    codes: Ints
    levels: tuple[str, ...]
    ordered: bool = False
    is_text: bool = False

    def with_levels(self, levels: Iterable[str]) -> Factor:
        """The same labels among other levels. A label that is not among them becomes missing."""
        places = {level: place for place, level in enumerate(dict.fromkeys(levels))}
        recoded = np.array([*(places.get(level, -1) for level in self.levels), -1], np.int64)
        return replace(self, codes=recoded[self.codes], levels=tuple(places))

    def without_unused(self) -> Factor:
        """R's ``droplevels``."""
        counts = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]
        return self.with_levels(self.levels[place] for place in np.flatnonzero(counts))


def text_factor(codes: Ints, labels: Sequence[str]) -> Factor:
    """Text as R sorts it: by letter first, then by accent, and then with lower case first."""
    return Factor(codes, tuple(labels), is_text=True).with_levels(sorted(labels, key=_collation))


def number_label(value: float) -> str:
    """R's ``as.character``: 15 digits, in scientific notation only where that is shorter."""
    if math.isinf(value):
        return "Inf" if value > 0 else "-Inf"
    digits, exponent = f"{value + 0.0:.14e}".split("e")
    digits = digits.rstrip("0").rstrip(".")
    decimals = max(len(digits.partition(".")[2]) - int(exponent), 0)
    return min(f"{value + 0.0:.{decimals}f}", f"{digits}e{exponent}", key=len)


def label_number(label: str) -> float:
    """R's ``as.numeric`` of text, which is NaN if it is no plain number."""
    try:
        return float(label.replace("_", "?"))
    except ValueError:
        return math.nan


def a_word_of(factor: Factor) -> str:
    """For a message, a label that is no number, if there is one."""
    words = (level for level in factor.levels if math.isnan(label_number(level)))
    return next((f" (it holds {word[:40]!r})" for word in words), "")


def _collation(text: str) -> tuple[list[tuple[bool, int]], list[int], list[bool], str]:
    letters, accents, capitals = [], [], []
    for typed in unicodedata.normalize("NFKD", text):
        for c in _SPELT_OUT.get(typed.lower(), typed.lower()):
            if unicodedata.combining(c):
                accents.append(_ACCENTS.find(c) + 1 or ord(c))
            else:
                letters.append((c.isalnum(), _SIGNS.find(c) + 1 or ord(c)))
                accents.append(0)
                capitals.append(typed.isupper())
    return letters, accents, capitals, text

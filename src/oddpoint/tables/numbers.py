"""The one grammar of numbers: how people and programs spell a number, or its absence, in a cell.

The patterns are valid both for Python's `re` and for Arrow's RE2.
"""

from __future__ import annotations

import math
import re
import string
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

#: Missing in any column, unless the file marks the cell as text.
MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N")
#: Missing among numbers, in any letter case. Among words, "None" or "Na" is a label.
MISSING_NUMBER = frozenset(
    {spelling.lower() for spelling in MISSING}
    | {"", "none", "nil", "missing", "n.a.", "n.a", "k.a.", "#na", "#nv", "#n/d", "#null!"}
    | {".", "..", "...", "?", "-", "--", "---", "–", "—"}
    # Excel's errors in English, German, French, Spanish, Italian and Dutch.
    | {"#div/0!", "#value!", "#num!", "#ref!", "#wert!", "#zahl!", "#bezug!", "#valeur!"}
    | {"#nombre!", "#¡div/0!", "#¡valor!", "#¡num!", "#¡ref!", "#valore!", "#rif!"}
    | {"#deel/0!", "#waarde!", "#getal!", "#verw!", "#n/b"}
    | {f".{letter}" for letter in string.ascii_lowercase}  # Stata's
)

MINUS_SIGNS = "−–\u2010\u2011\uff0d"
#: Spaces and apostrophes only ever separate thousands.
GROUP_MARKS = " \u00a0\u2009\u202f'’"
#: Trimmed from both ends of a cell: spaces, and invisible characters left by exports.
PADDING = " \t\r\n\0\x1a\u00a0\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
OTHER_MARK = {".": ",", ",": "."}


def number_pattern(mark: str) -> str:
    """A number whose decimal mark is `mark`, with or without thousands separators and a % sign."""
    thousands = f"[1-9][0-9]{{0,2}}(?:[{OTHER_MARK[mark]}{GROUP_MARKS}][0-9]{{3}})+"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    digits = f"(?:[0-9]+|{thousands}{lakhs})(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    finite = f"(?:{digits})(?:[eE][-+−]?[0-9]+)?(?:[ \u00a0\u202f]?%)?"
    return f"[-+{MINUS_SIGNS}]?(?:{finite}|(?i:inf|infinity))"


_EITHER = f"(?:{number_pattern('.')}|{number_pattern(',')})"
#: Whether a cell is a number under either decimal mark.
looks_numeric = re.compile(_EITHER).fullmatch
#: A reading beyond the limits of an instrument, such as <0.1.
_CENSORED = f"^[<>≤≥]=? ?{_EITHER}$"

#: A spreadsheet would run text that starts so. Written with a leading apostrophe, it stays text.
FORMULA_START = r"'*[\s]*[-=+@]"


def unguarded(cell: str) -> str:
    """The text without the apostrophe that kept it from being a formula."""
    return re.sub(f"^'(?={FORMULA_START})", "", cell)


def plain(label: str) -> str:
    """One spelling for text that looks the same: composed accents and ordinary spaces."""
    return unicodedata.normalize("NFC", label).replace("\u00a0", " ")


def is_word(cell: str) -> bool:
    """Whether a cell could name a column: it is neither a number nor a missing value."""
    return any(map(str.isalpha, cell)) and cell not in MISSING and not looks_numeric(cell)


@dataclass(frozen=True)
class ParsedCells:
    """A column of text, read as numbers. Each cell is a number, missing, censored or faulty."""

    #: NaN wherever the cell is not a number. "45,9 %" is 45.9, and "052" is 52.
    values: NDArray[np.float64]
    missing: NDArray[np.bool_]
    censored: NDArray[np.bool_]
    faulty: NDArray[np.bool_]
    #: The numbers that are whole and have leading zeros, as codes often do.
    padded: NDArray[np.bool_]


def parse_numbers(cells: Iterable[Any], decimal: str | None = None) -> ParsedCells:
    """Read text cells as numbers, with the mark `decimal`, or else the one that most of them show.

    Without `decimal`, a cell such as "1,204" is faulty unless another cell settles it. So are the
    fewer of percentages and bare numbers, since beside "45 %" a cell of "0.5" may mean a half.

    Examples
    --------
    >>> found = parse_numbers(["1,204.5", "−3", "-", "<0.1", "052", "dry"])
    >>> found.values.tolist()
    [1204.5, -3.0, nan, nan, 52.0, nan]
    >>> [mask.nonzero()[0].tolist() for mask in (found.missing, found.censored, found.faulty)]
    [[2], [3], [5]]
    """
    column = cells if isinstance(cells, pd.Series) else pd.Series(list(cells), dtype=object)
    text = pa.array(column.astype("string"), pa.string(), from_pandas=True)
    text = pc.utf8_trim(pc.fill_null(text, ""), PADDING)

    def matches(pattern: str) -> NDArray[np.bool_]:
        return np.asarray(pc.match_substring_regex(text, pattern), dtype=bool)

    reads = {mark: np.asarray(is_number(text, mark), dtype=bool) for mark in ".,"}
    either = reads["."] & reads[","]
    mark = decimal or max(".,", key=lambda mark: reads[mark].sum())
    good = reads[mark]
    grouped = good & matches(f"[{OTHER_MARK[mark]}]")
    if not decimal and not (grouped & ~either).any():
        good = good & ~grouped
    values = np.full(len(text), np.nan)
    values[good] = np.asarray(plain_digits(text.filter(good), mark).cast(pa.float64()))
    percent = good & matches("%")
    bare = good & ~percent & (values != 0)
    good = good & ~(bare if percent.sum() > bare.sum() else percent)
    values[~good] = np.nan
    missing, censored = np.asarray(is_missing(text), dtype=bool), matches(_CENSORED)
    faulty = ~(good | missing | censored)
    return ParsedCells(values, missing, censored, faulty, matches("^0[0-9]+$"))


def readings(cell: str) -> dict[str, str]:
    """The number that one cell is under each decimal mark that fits, spelled as Python does."""
    cells = pa.array([cell], pa.string())
    marks = [mark for mark in ".," if re.fullmatch(number_pattern(mark), cell)]
    return {mark: plain_digits(cells, mark)[0].as_py() for mark in marks}


def shows(cell: str, value: float) -> bool:
    """Whether a cell is `value` to the digits that it has, under either decimal mark."""
    for text in readings(cell).values():
        place = Decimal(text).as_tuple().exponent
        rounding = float(f"0.51e{min(place, 300)}") if isinstance(place, int) else 0
        if math.isclose(float(text), value, rel_tol=1e-12, abs_tol=rounding):
            return True
    return False


def is_missing(cells: pa.Array) -> pa.Array:
    """Which trimmed cells, in a column of numbers, say that there is no value."""
    return pc.is_in(pc.ascii_lower(cells), pa.array(sorted(MISSING_NUMBER)))


def is_number(cells: pa.Array, mark: str) -> pa.Array:
    """Which trimmed cells are numbers under this decimal mark."""
    return pc.match_substring_regex(cells, f"^{number_pattern(mark)}$")


def plain_digits(cells: pa.Array, mark: str) -> pa.Array:
    """Cells that pass `is_number`, spelled so that Arrow can cast them, which rounds correctly."""
    cells = pc.replace_substring_regex(cells, f"[{MINUS_SIGNS}]", "-")
    cells = pc.replace_substring_regex(cells, f"[{OTHER_MARK[mark]}{GROUP_MARKS}+%]", "")
    return pc.replace_substring(cells, ",", ".")

"""How people and programs spell numbers and missing values in a cell.

The patterns are valid both for Python's `re` and for Arrow's RE2.
"""

import re
import unicodedata

#: Missing in any column, unless the file marks the cell as text.
MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N")
#: Missing among numbers, in any letter case. Among words, "None" or "Na" is a label.
MISSING_NUMBER = frozenset(
    {spelling.lower() for spelling in MISSING}
    | {"", "none", "nil", "missing", "n.a.", "n.a", "k.a.", "#na", "#nv", "#n/d", "#null!"}
    | {"#div/0!", "#value!", "#num!", "#ref!", ".", "..", "...", "?", "-", "--", "---", "–", "—"}
)

MINUS_SIGNS = "−–\u2010\u2011\uff0d"
#: Spaces and apostrophes only ever separate thousands.
GROUP_MARKS = " \u00a0\u2009\u202f'’"
#: Trimmed from both ends of a cell: spaces, and invisible characters left by exports.
PADDING = " \t\r\n\0\x1a\u00a0\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
OTHER_MARK = {".": ",", ",": "."}


def number_pattern(mark: str) -> str:
    """A number whose decimal mark is `mark`, with or without thousands separators."""
    thousands = f"[1-9][0-9]{{0,2}}(?:[{OTHER_MARK[mark]}{GROUP_MARKS}][0-9]{{3}})+"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    digits = f"(?:[0-9]+|{thousands}{lakhs})(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return f"[-+{MINUS_SIGNS}]?(?:(?:{digits})(?:[eE][-+−]?[0-9]+)?|(?i:inf|infinity))"


#: Enough to tell a row of numbers from a row of names; `number_pattern` decides the values.
looks_numeric = re.compile(
    r"[-+−]?(?:[.,]?\d+(?:[.,]\d+|[ \xa0\u202f'’]\d{3})*\.?(?:[eE][-+]?\d+)?|[Ii]nf)"
).fullmatch

#: A spreadsheet would run text that starts so. Written with a leading apostrophe, it stays text.
FORMULA_START = r"'*[\s]*[-=+@]"


def plain(label: str) -> str:
    """One spelling for text that looks the same: composed accents and ordinary spaces."""
    return unicodedata.normalize("NFC", label).replace("\u00a0", " ")


def is_word(cell: str) -> bool:
    """Whether a cell could name a column: it is neither a number nor a missing value."""
    return any(map(str.isalpha, cell)) and cell not in MISSING and not looks_numeric(cell)

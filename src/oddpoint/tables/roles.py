"""Tell measurements from ids, counters, dates and codes, by name and values together.

A name leaves a column out only if the values fit it, and values alone do so only where no
measurement looks like them. In doubt a column is screened: a flag on an id is seen, and a missed
outlier is not.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.tables.profiles import Profile

SPARSE = "too many missing values"
MOSTLY_TEXT = "numbers, but mostly text"
WITH_UNITS = "numbers with units"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: What a study numbers. A column of whole numbers with such a name labels them.
_UNITS = _words(
    "subject subj participant ppt respondent patient person individual animal specimen plot "
    "subplot site station location region district county country province stratum strata cluster "
    "batch lot trial replicate repl session visit cohort inst institution center centre clinic "
    "transect quadrat cage tank experiment expt study record observer rater operator group grp "
    "proband sujet sujeto"
)
#: The same, but the name may also stand for a size, a count, a score or a reading.
_MAYBE_UNITS = _words(
    "sample case row run order wave period round block rep item pair family household school class "
    "hospital lab laboratory judge state herd litter brood nest colony tree plant seed mouse rat "
    "chick fish bird cow dog male female sire dam mother father child student pupil worker well "
    "tube plate pot pen field farm device sensor probe channel unit area zone ring band tag event "
    "pig sheep goat horse mare rabbit trip vp set sub pp ind loc obs observation no nr num number "
    "nummer numero"
)
_NOUNS = _UNITS | _MAYBE_UNITS
_IDS = _words(
    "id ids uid uuid pid sid identifier key idx seq seqno serial barcode phone telephone zip "
    "zipcode postcode fips ssn mrn rownames rowname enum code"
)
_NUMBER = _words("no nr num number")
_CODES = _words("code flag flags qc qa qf status type category group grp class")
#: Codes as endings only: alone, these are cadmium and catalase.
_CODE_ENDINGS = _words("cd cat")
_CATEGORIES = _words(
    "sex gender race ethnicity ethnic marital religion occupation species treatment treat trt rx "
    "arm condition cond event etype cause version diet genotype variety cultivar"
)
_EDUCATION = _words("education educ edu")
#: With one of these in its name, a column holds measurements unless it is constant.
_QUANTITIES = _words(
    "height weight mass length width depth diameter size volume age temp temperature pressure "
    "speed conc concentration dose score rating count total mean rate ratio percent pct duration "
    "rt per mm cm km mg kg ml ms ppm ppb"
)
_STAMPS = _words("timestamp datetime date epoch unixtime posix")
_YEARS = _words("year yr yyyy jahr annee année ano año anno")
#: The greatest value of each part of a date.
_DATE_PARTS = (
    dict.fromkeys(_words("year yr yy"), 99)
    | dict.fromkeys(_words("month monat mois mes"), 12)
    | dict.fromkeys(_words("day doy yday jour día"), 366)
    | {"hour": 24, "minute": 59}
    | dict.fromkeys(_words("weekday wday dow"), 7)
    | dict.fromkeys(_words("quarter qtr season"), 4)
    | dict.fromkeys(_words("julday jday julian"), np.inf)
)
#: These are durations unless they advance as a clock does.
_CLOCK = _words("time t elapsed week wk hr min second sec days weeks hours minutes seconds")
#: So are these, which also stand for monocytes, and for a diameter or diastolic pressure.
_CLOCK |= _words("mon dia")
#: Words that say which one is meant, and leave a name's meaning as it is.
_QUALIFIERS = _words(
    "of the this in at birth start end begin first last sample sampling collection survey study "
    "calendar obs visit utc local s level highest pooled"
)
_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[^\W\d_][^\W\dA-Z_]*")
_ROW_NAMES = re.compile(r"|Unnamed: 0|\.\.\.1")
#: Fewer values than this may form a pattern by chance.
_FEWEST_FOR_PATTERN = 8


def why_not(name: Hashable, column: Profile, *, is_first: bool, by_type: bool = False) -> str:
    """Why a column is no measurement, or "". ``by_type`` lets every column of numbers pass.

    Numbers with a few faulty cells count as a measurement, so that those cells get a message.
    """
    if is_first and _ROW_NAMES.fullmatch(str(name).strip()):
        return "row names"
    if column.kind:
        return column.kind
    # A few such texts are the levels of a design, as in "10 mg" and "20 mg".
    is_varied = column.spellings is None and column.with_unit >= 0.9 * column.words
    if is_varied and column.with_unit > column.numbers:
        return WITH_UNITS
    if not column.numbers:
        return "text" if column.words or column.censored else "no values"
    if by_type and not (column.words or column.padded):
        return ""
    words = [word.lower() for word in _WORD.findall(str(name))]
    is_quantity = not _QUANTITIES.isdisjoint(words)
    if column.padded and column.is_whole and not is_quantity:
        return "text"
    if column.is_whole and column.words == column.choices > 0 and column.levels is not None:
        return "lists of choices"
    # A variable of a model may count up, but R's "X" is a row number. "T" is a temperature.
    is_quantity |= name in ("x", "y", "z", "T")
    role = "" if by_type else _role(words, column, is_quantity=is_quantity)
    if column.words > column.numbers + column.censored:
        has_readings = column.spellings is not None and max(column.spellings.values()) > 1
        return MOSTLY_TEXT if has_readings and not role else "text"
    return role


def _role(words: list[str], column: Profile, *, is_quantity: bool) -> str:
    levels = column.levels
    if levels is not None and not column.censored:
        if len(levels) == 1 and column.numbers > 1:
            return "constant"
        if len(levels) == 2 and _is_two_valued_code(column, is_quantity=is_quantity):
            return "only two values"
    if is_quantity and words[-1] not in ("id", "flag", "qc", "code", "group", "class", "cat"):
        return ""
    core = [word for word in words if word not in _QUALIFIERS] or words[-1:]
    if _is_date(words, core, column):
        return "date or time"
    if not column.is_whole:
        return ""
    if words and _is_id(words, core, column.head):
        return "id"
    # In a short table any column has few values, but only codes repeat them.
    if (
        words
        and levels
        and 2 * len(levels) <= column.numbers
        and _is_code(words, core, len(levels))
    ):
        return "code"
    if _counts(column.head):
        return "counter"
    return "code" if levels is not None and _is_balanced(levels) else ""


def _is_two_valued_code(column: Profile, *, is_quantity: bool) -> bool:
    """A steady reading with one spike has two values too, and so may a handful of ratings."""
    assert column.levels is not None
    low, high = sorted(column.levels)
    if (low, high) in ((0, 1), (1, 2), (-1, 1)):
        return column.numbers >= (_FEWEST_FOR_PATTERN if is_quantity else 4)
    rarer = min(column.levels.values())
    return column.numbers >= _FEWEST_FOR_PATTERN and rarer >= max(2, column.numbers / 5)


def _is_date(words: list[str], core: list[str], column: Profile) -> bool:
    x = column.head
    has_year = any(word in _YEARS or word.endswith(("yr", "year")) for word in words)
    if has_year and np.mean((x >= 1700) & (x <= 2100)) >= 0.9:
        return True
    if core and (core[-1] in _STAMPS or core[0] in ("date", "timestamp")):
        return bool(np.median(x) > 1000 or _ticks(x))
    if core and _CLOCK.issuperset(core):
        return _ticks(x)
    if core and column.is_whole and all(word in _DATE_PARTS for word in core):
        return bool(x.min() >= 0 and np.median(x) <= max(_DATE_PARTS[word] for word in core))
    return False


def _is_id(words: list[str], core: list[str], x: Floats) -> bool:
    # The name may be run together, as in "subjid" or "plotno".
    if len(core) == 1 and (joined := re.fullmatch(r"(.+?)(id|no|nr|num|number)", core[0])):
        core = list(joined.groups()) if joined[1] in _NOUNS else core
    if core[-1] in _IDS or core[0] == "id" or core == ["index"] or _UNITS.issuperset(core):
        return True
    if core[-1] in _NUMBER and (nouns_before := core[:-1] or words[:-1]):
        return nouns_before[-1] in _UNITS | _IDS | {"sample"} or _labels(x)
    return _NOUNS.issuperset(word for word in core if word != "index") and _labels(x)


def _is_code(words: list[str], core: list[str], distinct: int) -> bool:
    if words[-1] in _CODES or words[0] in ("flag", "qc", "qa", "qf"):
        return True
    if (len(words) > 1 and words[-1] in _CODE_ENDINGS) or (core == ["outcome"] and distinct <= 4):
        return True
    # Education in more steps than this is years of schooling.
    return _CATEGORIES.issuperset(core) or (_EDUCATION.issuperset(core) and distinct <= 8)


def _is_balanced(levels: Counter[float]) -> bool:
    """Whether 1, 2, ..., k occur equally often, as in a design, and too exactly for chance."""
    k, n = len(levels), levels.total()
    if min(levels) not in (0, 1) or max(levels) - min(levels) >= k or len(set(levels.values())) > 1:
        return False
    # Stirling's formula for the chance of equal counts among n ratings of k equally likely values.
    if n < 3 * k:
        return False
    return bool(k ** (k / 2) / (2 * np.pi * n) ** ((k - 1) / 2) < 0.005)  # No bits promised.


def _ticks(x: Floats) -> bool:
    """Whether values mostly stand still or advance by one step, as a clock's readings do."""
    steps = np.diff(x[np.isfinite(x)])
    moves = steps[steps != 0]
    if len(moves) < _FEWEST_FOR_PATTERN - 1 or (step := np.median(moves)) <= 0:
        return False
    # Sorted durations advance by single days too, but tie unevenly and never start again.
    stays = _block_sizes(x)
    is_even = stays.max() <= 2 * np.median(stays) or (moves < 0).any()
    return bool(is_even and np.mean(abs(moves - step) <= 0.05 * step) >= 0.75)


def _block_sizes(x: Floats) -> Ints:
    """The length of each run of equal values."""
    return np.diff(np.flatnonzero(np.r_[True, x[1:] != x[:-1], True]))


def _labels(x: Floats) -> bool:
    """Whether values are laid out as labels are: rising, in blocks, or equally often."""
    if len(x) < 4:
        return False
    values, counts = np.unique(x, return_counts=True)
    in_blocks = len(_block_sizes(x)) <= min(len(x) / 2, 2 * len(counts))
    are_dense = values[0] in (0, 1) and values[-1] <= len(values)
    are_even = counts.min() > 1 and counts.max() <= (2 if are_dense else 1) * counts.min()
    return bool(np.mean(x[1:] >= x[:-1]) >= 0.9 or in_blocks or are_even)


def _counts(x: Floats) -> bool:
    """Whether values number the rows, or blocks of rows, perhaps starting again in each group."""
    if len(x) < _FEWEST_FOR_PATTERN or not (x[0] in (0, 1) or x[1] == x[0] + 1):
        return False
    if not np.isfinite(x).all():
        return False
    steps = np.diff(x)
    if (steps == 1).all():
        return bool(x[0] in (0, 1) or len(x) >= 20)
    restarts = (steps < 0) & (x[1:] == x[0])
    moves = np.count_nonzero(steps)
    rises = np.count_nonzero(steps == 1)
    # A sorted measurement rises by one too, but has a tail, or blocks of unequal length.
    if x[0] not in (0, 1) or rises < 4 or x.max() > 2 * len(x):
        return False
    if ((steps == 1) | (x[1:] == x[0])).all():
        return bool(moves == len(steps) or (rises >= 10 and x.max() - x[0] >= 3))
    if moves == len(steps) and rises >= 0.6 * moves:
        skips = np.count_nonzero((steps > 1) & (steps <= 5))
        return bool(rises + np.count_nonzero(restarts) + skips == moves)
    sizes = _block_sizes(x)[:-1]
    is_regular = sizes.min() == sizes.max() or rises == moves >= 20
    return bool(is_regular and rises + np.count_nonzero(restarts) == moves)

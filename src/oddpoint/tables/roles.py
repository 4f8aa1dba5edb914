"""Tell measurements from ids, counters, dates and codes, by name and values together.

A name alone never leaves a column out, and values alone do so only where no measurement looks like
them. In doubt a column is screened: a flag on an id is seen, and a missed outlier is not.
"""

from __future__ import annotations

import re
from collections.abc import Hashable

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.tables.profiles import Profile

SPARSE = "too many missing values"
MOSTLY_TEXT = "numbers, but mostly text"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: What a study numbers. A column of whole numbers with such a name labels them.
_UNITS = _words(
    "subject subj sub participant ppt pp respondent patient person individual ind animal specimen "
    "plot subplot block site station location loc region district county country state province "
    "stratum strata cluster batch lot trial rep replicate repl session visit cohort inst "
    "institution hospital clinic transect quadrat plate cage tank experiment expt study "
    "record obs observation "
    "observer rater judge operator lab laboratory household pair item group grp"
)
#: The same, but the name may also stand for a size, a count or a reading of the thing.
_MAYBE_UNITS = _words(
    "sample case row run order wave period round family school class herd litter brood nest colony "
    "tree plant seed mouse rat chick fish bird cow dog child student pupil worker well tube pot "
    "pen field farm device sensor channel unit center centre area zone ring band tag event set"
)
_IDS = _words(
    "id ids uid uuid pid sid identifier key idx seq seqno serial barcode phone telephone zip "
    "zipcode postcode fips ssn mrn rownames rowname enum"
)
_NUMBER = _words("no nr num number n index")
_CODES = _words("code cd flag flags qc qa qf status type category cat group grp class")
_CATEGORIES = _words(
    "sex gender race ethnicity ethnic marital religion occupation species treatment treat trt rx "
    "arm condition cond event etype cause outcome version"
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
    | dict.fromkeys(_words("month mon mo monat mois mes"), 12)
    | dict.fromkeys(_words("day doy yday jour dia día"), 366)
    | dict.fromkeys(_words("weekday wday dow"), 7)
    | dict.fromkeys(_words("quarter qtr season"), 4)
    | dict.fromkeys(_words("julday jday julian"), np.inf)
)
#: These are durations unless they advance as a clock does.
_CLOCK = _words("time t elapsed week wk hour hr minute min second sec days weeks hours seconds")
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
    readings = column.numbers + column.censored
    if not readings:
        return "text" if column.words else "no values"
    words = [word.lower() for word in _WORD.findall(str(name))]
    is_quantity = not _QUANTITIES.isdisjoint(words)
    if column.padded and column.is_whole and not is_quantity:
        return "text"
    if column.is_whole and column.words == column.choices > 0 and column.levels is not None:
        return "lists of choices"
    # A variable of a model may count up, but R's "X" is a row number.
    is_quantity |= name in ("x", "y", "z")
    role = "" if by_type or not column.numbers else _role(words, column, is_quantity=is_quantity)
    if column.words > readings:
        has_readings = column.spellings is not None and max(column.spellings.values()) > 1
        return MOSTLY_TEXT if has_readings and not role and column.numbers else "text"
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
    if words and levels is not None and _is_code(words, core, len(levels)):
        return "code"
    return "counter" if _counts(column.head) else ""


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
    middle = np.median(x) if words else 0
    if not _YEARS.isdisjoint(words) and 1500 <= middle <= 2200:
        return True
    if core and (core[-1] in _STAMPS or core[0] in _STAMPS):
        return bool(middle > 1000 or _ticks(x))
    if core and _CLOCK.issuperset(core):
        return _ticks(x)
    if core and column.is_whole and all(word in _DATE_PARTS for word in core):
        return bool(x.min() >= 0 and middle <= max(_DATE_PARTS[word] for word in core))
    return False


def _is_id(words: list[str], core: list[str], x: Floats) -> bool:
    nouns = _UNITS | _MAYBE_UNITS
    # The name may be run together, as in "subjid" or "plotno".
    if len(core) == 1 and (joined := re.fullmatch(r"(.+?)(id|no|nr|num|number)", core[0])):
        core = list(joined.groups()) if joined[1] in nouns else core
    if core[-1] in _IDS or core[0] in ("id", "phone", "serial") or core == ["index"]:
        return True
    if core[-1] in _NUMBER - {"n"} and len(words) + len(core) > 2:
        noun = core[-2] if len(core) > 1 else words[0]
        return noun in _UNITS or noun == "sample" or _labels(x)
    if core[-1] == "code" or _UNITS.issuperset(core):
        return True
    return (nouns.issuperset(core) or core in (["no"], ["nr"])) and _labels(x)


def _is_code(words: list[str], core: list[str], distinct: int) -> bool:
    if words[-1] in _CODES or words[0] in ("flag", "qc", "qa", "qf"):
        return True
    # Education in more steps than this is years of schooling.
    return _CATEGORIES.issuperset(core) or (_EDUCATION.issuperset(core) and distinct <= 8)


def _ticks(x: Floats) -> bool:
    """Whether values mostly stand still or advance by one step, as a clock's readings do."""
    steps = np.diff(x[np.isfinite(x)])
    moves = steps[steps != 0]
    if len(moves) < _FEWEST_FOR_PATTERN - 1 or (step := np.median(moves)) <= 0:
        return False
    return bool(np.mean(abs(moves - step) <= 0.05 * step) >= 0.75)


def _labels(x: Floats) -> bool:
    """Whether values are laid out as labels are: rising, in blocks, or equally often."""
    if len(x) < 4:
        return False
    counts = np.unique(x, return_counts=True)[1]
    blocks = 1 + np.count_nonzero(x[1:] != x[:-1])
    in_blocks = blocks <= len(x) / 2 and blocks <= 2 * len(counts)
    return bool(np.mean(x[1:] >= x[:-1]) >= 0.9 or in_blocks or counts.min() == counts.max() > 1)


def _counts(x: Floats) -> bool:
    """Whether values number the rows, or blocks of rows, perhaps starting again in each group."""
    if len(x) < _FEWEST_FOR_PATTERN or not np.isfinite(x).all():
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
    if moves == len(steps) and rises >= 0.6 * moves:
        skips = np.count_nonzero((steps > 1) & (steps <= 5))
        return bool(rises + np.count_nonzero(restarts) + skips == moves)
    sizes = np.diff(np.flatnonzero(np.r_[True, steps != 0]))
    return bool(rises + np.count_nonzero(restarts) == moves and sizes.min() == sizes.max())

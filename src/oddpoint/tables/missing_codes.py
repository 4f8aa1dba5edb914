"""Notice numbers that stand for a missing value, such as -999, before they pass as measurements.

Codes that repeat widen the reference, and so hide both themselves and the real outliers.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.tables.values import as_stored
from oddpoint.wording import counted, listed, option

_NINES = [int("9" * digits) for digits in range(2, 10)]
_EITHER_SIGN = [*_NINES, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 6999, 7999, 7777, 8888]
#: Loggers, well logs, short integers, netCDF, climate models and rasters have their own.
_FILLS = [-999.25, -32768, -32767, 32767, 65535, 2**31 - 1, -(2**31), 9.96921e36]
_FILLS += [sign * fill for fill in (1e20, 1e30, 1e34, 1e35, 1e36, 3.4028235e38) for sign in (1, -1)]
_STRONG = frozenset([*_EITHER_SIGN, *(-code for code in _EITHER_SIGN), *_FILLS])
#: Surveys' codes, which are everyday numbers too: they count only if they repeat.
_SURVEYS = [9, 77, 88, 97, 98, 777, 888, 997, 998, 9997, 9998]
_WEAK = frozenset([-1, -7, -8, *_SURVEYS, *(-code for code in _SURVEYS)])
#: Each code as it may be stored, in double or in single precision.
_STORED = {value: code for code in _STRONG | _WEAK for value in as_stored(code)}
_NO_ANSWER = re.compile(
    r"(?i)no (answer|response|data)|not (answered|applicable|asked|available|stated|ascertained)"
    r"|(don.?t|do not) know|refus|declin|prefer not|missing|unknown|skipped|inapplicable"
    r"|^(n/?a|dk|iap)$|keine angabe|wei(ß|ss) nicht|ne sait pas|no sabe|no contesta"
)
#: A column's value labels, by code.
Labels = Mapping[float, str]


@dataclass(frozen=True, eq=False)
class Tally:
    """A column's possible codes, and the range of its other values. Those of parts add up."""

    counts: Counter[float] = field(default_factory=Counter)
    #: The codes that occur in a row with no flag.
    escaped: frozenset[float] = frozenset()
    low: float = np.inf
    high: float = -np.inf

    def __add__(self, later: Tally) -> Tally:
        return Tally(
            self.counts + later.counts,
            self.escaped | later.escaped,
            min(self.low, later.low),
            max(self.high, later.high),
        )


def may_be_code(extremes: Floats) -> Bools:
    """Which of these least or greatest values of columns call for a closer look."""
    return np.isin(extremes, list(_STORED)) | np.isinf(extremes)


def tally(x: Floats, flagged: Bools | None, labels: Labels) -> Tally:
    """Count a column's possible codes. Before there are flags, none has escaped one."""
    is_code = np.isin(x, [*_STORED, *labels])
    rest = x[~is_code & np.isfinite(x)]
    codes, counts = np.unique(x[is_code], return_counts=True)
    return Tally(
        Counter(dict(zip(codes.tolist(), counts.tolist(), strict=True))),
        frozenset(() if flagged is None else np.unique(x[is_code & ~flagged]).tolist()),
        float(rest.min(initial=np.inf)),
        float(rest.max(initial=-np.inf)),
    )


def refuse_codes(columns: Iterable[tuple[Hashable, Tally, Labels]]) -> None:
    """Stop at codes far outside the rest of their column, if one repeats or escapes a flag."""
    found, codes, must_stop = [], dict[object, None](), False
    for name, seen, labels in columns:
        for value in _far_codes(seen, labels):
            code = _STORED.get(value, value)
            code = int(code) if float(code).is_integer() and abs(code) < 1e15 else code
            meaning = f" ({labels[value]!r})" if value in labels else ""
            found.append(
                f"{str(name)!r} has {counted(seen.counts[value], 'cell')} of {code}{meaning}"
            )
            # In another column 9 or 99 may be an age or a site, so the advice names this one.
            codes[f"{name}={code}" if -77 < code < 1000 else code] = None
            must_stop |= seen.counts[value] > 1 or value in seen.escaped
    if must_stop:
        raise OddpointError(
            f"Column {listed(found)}, far outside the other values: this looks like a code for a "
            f"missing value. If it is, add {option('na', list(codes))}. To screen it as a "
            f"value, add {option('keep_codes', True)}."
        )


def _far_codes(seen: Tally, labels: Labels) -> list[float]:
    """Take possible codes in among the other values, nearest first, until only far ones remain."""
    declared = {value for value in seen.counts if _NO_ANSWER.search(labels.get(value, ""))}
    doubtful = [
        value
        for value, count in seen.counts.items()
        if value in declared or _STORED.get(value) in _STRONG or (value in _STORED and count > 1)
    ]
    plain = [value for value in seen.counts if value not in doubtful]
    low, high = min([seen.low, *plain]), max([seen.high, *plain])
    while doubtful and low <= high:
        near = [
            value
            for value in doubtful
            if low <= value <= high
            or not (value in declared or _is_far(value, seen.counts[value], low, high))
        ]
        if not near:
            return sorted(doubtful)
        low, high = min(low, *near), max(high, *near)
        doubtful = [value for value in doubtful if value not in near]
    return []


def _is_far(code: float, count: int, low: float, high: float) -> bool:
    """Farther from the other values than they are wide, or well below zero where none is.

    Half as far will do for a code in three cells or more, as a long tail does not pile up.
    """
    gap = max(low - code, code - high)
    if _STORED.get(code) not in _STRONG and low == high:
        return False
    width = (high - low) / (2 if count >= 3 else 1)
    return gap >= max(width, abs(code) / 5, 3) or (code < 0 <= low and gap >= 7)

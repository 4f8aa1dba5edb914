"""One column of text cells: what it could be read as, and reading it so, at Arrow's speed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oddpoint.tables import numbers as spelling

#: A reading is tried on this many cells first, because a failing cast is slow.
_TRIAL = 64
_BOTH = frozenset(".,")
#: Two choices from a list, in their order.
_PAIR = "^(?:" + "|".join(f"{n},[{n + 1}-9]" for n in range(1, 9)) + "|[1-9],1[0-9])$"


@dataclass(frozen=True)
class Evidence:
    """What the cells of a column allow. The default describes a column with no values."""

    filled: bool = False
    missing: bool = False
    logical: bool = True
    #: The decimal marks under which every cell is a number, and those under which it is whole.
    marks: frozenset[str] = _BOTH
    whole: frozenset[str] = _BOTH
    #: A whole number has leading zeros or exceeds 64 bits, so it would not survive as a number.
    code: bool = False
    #: A cell such as 1.234, which is a different number under each mark, and its row.
    doubt: tuple[str, int] | None = None
    #: A cell such as 1.234,5 shows that the other mark separates thousands.
    grouped: bool = False
    #: Three-digit numbers stand beside the doubtful ones, as they would beside thousands.
    hundreds: bool = False
    #: In a column that is not all numbers, the mark that its numbers use.
    leaning: str | None = None
    #: For a column named in `text`: its labels, if they are all numbers.
    labels: frozenset[str] = frozenset()
    #: Where a comma could be a decimal mark: whether there are cells like 2, "1,3" or others.
    shapes: frozenset[str] = frozenset()
    #: The sum of the numbers under each mark, and their count.
    sums: tuple[float, float] = (0.0, 0.0)
    count: int = 0

    @property
    def is_sure(self) -> bool:
        """Whether the cells show their decimal mark. Among 1.234 and 2.500, 1,5 may be a slip."""
        return len(self.marks) == 1 and (self.grouped or not self.doubt)

    @property
    def is_choices(self) -> bool:
        """Whether the cells look like answers of 2 or "1,3" to a question with several choices."""
        return self.shapes == {"whole", "pair"}

    def __and__(self, later: "Evidence") -> "Evidence":
        return Evidence(
            filled=self.filled or later.filled,
            missing=self.missing or later.missing,
            logical=self.logical and later.logical,
            marks=self.marks & later.marks,
            whole=self.whole & later.whole,
            code=self.code or later.code,
            doubt=self.doubt or later.doubt,
            grouped=self.grouped or later.grouped,
            hundreds=self.hundreds or later.hundreds,
            leaning=self.leaning or later.leaning,
            labels=self.labels | later.labels,
            shapes=self.shapes | later.shapes,
            sums=(self.sums[0] + later.sums[0], self.sums[1] + later.sums[1]),
            count=self.count + later.count,
        )


class Cells:
    """A column of strings, in which null stands for a cell that the file marks as missing.

    If it is `guarded`, an apostrophe before a formula only shields it, and is taken off.
    """

    def __init__(
        self, raw: pa.ChunkedArray, na: tuple[str, ...] = (), *, guarded: bool = False
    ) -> None:
        self._guarded = guarded
        self._raw = raw
        self._na = na
        self._found: dict[str, bool] = {}
        self._numbers: dict[str, pa.ChunkedArray | None] = {}

    @cached_property
    def text(self) -> pa.ChunkedArray:
        """The cells as labels: trimmed, with one spelling of each accent, and empty as null."""
        cells = self._trimmed
        if self._guarded and self._has("'"):
            cells = pc.replace_substring_regex(cells, f"^'({spelling.FORMULA_START})", r"\1")
        if _any(pc.invert(pc.string_is_ascii(cells))):
            distinct = pc.unique(cells).drop_null()
            composed = list(map(spelling.plain, distinct.to_pylist()))
            cells = pa.chunked_array([composed]).take(pc.index_in(cells, distinct))
        return cells

    @cached_property
    def logical(self) -> pa.ChunkedArray | None:
        """The cells as booleans, if each is TRUE or FALSE."""
        words = pa.array(["true", "false"])
        for cells in (self._trimmed[:_TRIAL], self._trimmed):
            place = pc.index_in(pc.ascii_lower(cells), words)
            if place.null_count > cells.null_count:
                return None
        return pc.equal(place, 0)

    def numbers(self, mark: str) -> pa.ChunkedArray | None:
        """The cells as int64 or else float64, if each is a number with this decimal mark."""
        if mark not in self._numbers:
            fits = len(self._raw) <= _TRIAL or self._trial.numbers(mark) is not None
            self._numbers[mark] = self._parse(mark) if fits else None
        return self._numbers[mark]

    def evidence(self, first_row: int, *, is_label: bool) -> Evidence:
        """The readings that these cells allow."""
        point = self.numbers(".")
        if point is None or is_label or point.null_count == len(point):
            missing = self._trimmed.null_count
            if missing == len(self._raw):
                return Evidence(missing=missing > 0)
        if point is not None and point.type == pa.int64() and not self._has(","):
            self._numbers[","] = point
        readings = {mark: found for mark in ".," if (found := self.numbers(mark)) is not None}
        if is_label and any(found.null_count > missing for found in readings.values()):
            readings = {}  # "-" or "None" among numeric labels is a label.
        if not readings:
            return Evidence(
                filled=True,
                missing=self._trimmed.null_count > 0,
                logical=self.logical is not None,
                marks=frozenset(),
                whole=frozenset(),
                leaning=self._leaning(),
            )
        values = next(iter(readings.values()))
        overflows = self._overflows(values)
        whole = {mark for mark, found in readings.items() if found.type == pa.int64() or overflows}
        evidence = Evidence(
            filled=True,
            missing=values.null_count > 0,
            logical=False,
            marks=frozenset(readings),
            whole=frozenset(whole),
            code=overflows or (bool(whole) and self._has_leading_zeros()),
            labels=frozenset(pc.unique(self.text).drop_null().to_pylist() if is_label else ()),
            shapes=self._shapes() if "," in readings else frozenset(),
            sums=(_sum(readings.get(".")), _sum(readings.get(","))),
            count=len(values) - values.null_count,
        )
        if len(readings) == 2 and readings["."] is readings[","]:
            return evidence
        marks = ".," if len(readings) == 2 else spelling.OTHER_MARK[next(iter(readings))]
        if not self._has(*marks):
            return evidence
        doubtful = pc.and_(pc.match_substring_regex(self._trimmed, f"[{marks}]"), values.is_valid())
        if (row := pc.index(doubtful, True).as_py()) < 0:
            return evidence
        cells = self._trimmed.filter(doubtful)
        return replace(
            evidence,
            doubt=(cells[0].as_py(), first_row + row),
            hundreds=_any(pc.match_substring_regex(self._trimmed, "^-?[0-9]{3}$")),
            grouped=len(marks) == 1 and _any(pc.invert(spelling.is_number(cells, marks))),
        )

    @cached_property
    def _trial(self) -> "Cells":
        return Cells(self._raw[:_TRIAL], self._na)

    @cached_property
    def _trimmed(self) -> pa.ChunkedArray:
        cells = pc.utf8_trim(self._raw, spelling.PADDING)
        return _without(cells, pc.is_in(cells, pa.array(["", *self._na])))

    def _has(self, *marks: str) -> bool:
        """Whether a mark may occur in a cell."""
        if unknown := set(marks) - self._found.keys():
            contents = [bytes_of(chunk).to_pybytes() for chunk in self._raw.chunks]
            self._found |= {m: any(m.encode() in content for content in contents) for m in unknown}
        return any(self._found[mark] for mark in marks)

    def _parse(self, mark: str) -> pa.ChunkedArray | None:
        other = spelling.OTHER_MARK[mark]
        if not self._na and not self._has(other, "x", "X", "(", " "):  # Arrow would take 0x1A.
            cells = _without(self._raw, pc.equal(pc.binary_length(self._raw), 0))
            plain = _cast(cells if mark == "." else pc.replace_substring(cells, ",", "."))
            # A whole number with a plus sign, or beside "nan", would have become a double.
            if plain is not None and (not self._has("n", "N", "+") or _has_fraction(plain)):
                return plain
        cells = self._trimmed
        cells = _without(cells, spelling.is_missing(cells))
        # Percentages stay as they were typed, with their sign, until they are screened.
        if _any(pc.invert(spelling.is_number(cells, mark))) or _any(pc.ends_with(cells, "%")):
            return None
        if self._has("+", *spelling.MINUS_SIGNS, *spelling.GROUP_MARKS):
            cells = spelling.plain_digits(cells, mark)
        elif self._has(",", other):  # The same without patterns, which are slow.
            cells = pc.replace_substring(pc.replace_substring(cells, other, ""), ",", ".")
        numbers = _cast(cells)
        codes = [
            float(n) for c in self._na if (n := spelling.readings(c.replace(",", ".")).get("."))
        ]
        if numbers is not None and codes:
            as_float = numbers.cast(pa.float64(), safe=False)
            return _without(numbers, pc.is_in(as_float, pa.array(codes)))
        return numbers

    def _shapes(self) -> frozenset[str]:
        if not self._has(","):
            return frozenset({"whole"})
        cells = self._trimmed.drop_null()
        comma = pc.match_substring(cells, ",")
        split = cells.filter(comma)
        for some in (split[:_TRIAL], split):
            if _any(pc.invert(pc.match_substring_regex(some, _PAIR))):
                return frozenset({"other"})
        return frozenset({"pair", "whole"} if len(split) < len(cells) else {"pair"})

    def _has_leading_zeros(self) -> bool:
        cells = self._trimmed if self._has(" ") else self._raw
        zeros = cells.filter(pc.starts_with(cells, "0"))
        return _any(pc.greater(pc.binary_length(zeros), 1))

    def _overflows(self, values: pa.ChunkedArray) -> bool:
        if values.type != pa.float64() or self._has("."):
            return False
        large = _any(pc.greater_equal(pc.abs(values), 2.0**63))
        return large and not _any(pc.match_substring_regex(self._trimmed, "[^-0-9]"))

    def _leaning(self) -> str | None:
        if not self._has(".", ","):
            return None
        cells = self._trimmed[:1000]
        sure = "^[-<>]?[0-9]+[.](?:[0-9]{1,2}|[0-9]{4,}) ?%?$"
        point, comma = (_sum(pc.match_substring_regex(cells, sure.replace(".", m))) for m in ".,")
        return None if point == comma else "." if point > comma else ","


def bytes_of(cells: pa.Array) -> pa.Buffer:
    """The bytes of strings, end to end. Searching them is far quicker than a kernel."""
    _, offsets, content = cells.buffers()
    if not (len(cells) and content):
        return pa.py_buffer(b"")
    width = np.int64 if pa.types.is_large_string(cells.type) else np.int32
    ends = np.frombuffer(offsets, width, cells.offset + len(cells) + 1)
    return content[int(ends[cells.offset]) : int(ends[-1])]


def may_hold(cells: pa.Array, marks: str) -> bool:
    """Whether any of these characters may occur in a cell."""
    content = bytes_of(cells).to_pybytes()
    return any(mark.encode() in content for mark in marks)


def _sum(values: pa.ChunkedArray | None) -> float:
    return 0.0 if values is None else float(pc.sum(values).as_py() or 0)


def _any(mask: pa.ChunkedArray) -> bool:
    return bool(pc.any(mask).as_py())


def _without(cells: pa.ChunkedArray, mask: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(mask, pa.scalar(None, cells.type), cells) if _any(mask) else cells


def _has_fraction(values: pa.ChunkedArray) -> bool:
    first = values[:1000].cast(pa.float64(), safe=False)
    return _any(pc.greater(first, pc.floor(first)))


def _cast(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Arrow's casts round correctly, and fail on any cell that is not wholly a number."""
    for kind in (pa.int64(), pa.float64()):
        try:
            cells[:_TRIAL].cast(kind)
            return cells.cast(kind)
        except pa.ArrowInvalid:
            continue
    return None

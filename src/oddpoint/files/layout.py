"""Where the table lies among the rows of a text file or sheet: its header, names and notes."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from oddpoint.files.request import Request, Unreadable, listed
from oddpoint.tables.numbers import (
    FORMULA_START,
    MISSING_NUMBER,
    PADDING,
    is_word,
    looks_numeric,
    plain,
)

#: How many rows from the top are searched for the header, and from the bottom for notes.
HEAD_ROWS = 200
TAIL_ROWS = 30

_SUMMARY_WORDS = frozenset(
    {"total", "totals", "grand total", "sum", "mean", "average", "median", "stdev"}
    | {"summe", "gesamt", "mittelwert", "moyenne", "totaal", "totale"}
)


class Row(NamedTuple):
    """One record, with its cells trimmed and unquoted."""

    line: int
    cells: list[str]
    #: For each cell, whether the file marks it as text.
    marked: list[bool]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(("#", "```"))

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""

    def note(self) -> str:
        """The row as it is listed among the skipped lines."""
        return f"line {self.line}: {' '.join(self.filled)[:200]}"


def find_header(rows: Sequence[Row], request: Request) -> Row | None:
    """The row of column names, or None if the request says that there is none.

    It is the row above the data that names most of the numeric columns.
    """
    line = request.header
    filled = [row for row in rows if any(row.cells)]
    if not filled:
        raise Unreadable("it is empty. Check that it was saved or exported in full.")
    if line == 0:
        return None
    if line is not None:
        for row in filled:
            if row.line == line:
                return row
        raise Unreadable(f"line {line} holds no column names. Correct `header`.")

    body = filled[len(filled) // 2 :][-TAIL_ROWS:]
    used = Counter(j for row in body for j, cell in enumerate(row.cells) if cell)
    numeric = [j for j in used if _mostly_numbers([row.cell(j) for row in body])]
    start = _first_data_row(filled, numeric, len(used))
    if start is None:
        widest = max(len(row.filled) for row in filled)
        return next(row for row in filled if 2 * len(row.filled) > widest)

    after_gap = {below.line for above, below in pairwise(rows) if not any(above.cells)}

    def merit(row: Row) -> tuple[int, ...]:
        # write.table leaves out the name of the first column, so the names stand one to the left.
        shift = len(row.cells) == len(filled[start].cells) - 1 and row.marked[0]
        words = sum(is_word(row.cell(j - shift)) for j in numeric if j >= shift)
        return words, len(set(row.filled)), not row.is_comment, row.line * (row.line in after_gap)

    best = max(filled[:start], key=merit, default=None)
    if best and merit(best)[0] and 2 * len(best.filled) >= len(used) + (len(used) == 2):
        place = filled.index(best)
        above, below = filled[place - 1], filled[place + 1]
        adjoins = place and best.line not in after_gap and not above.is_comment
        if adjoins and merit(above)[0] == merit(best)[0] and 2 * len(above.filled) > len(used):
            raise _two_headers(above, best)
        if len(numeric) > 1 and all(_is_name(below.cell(j), request) for j in numeric):
            raise _two_headers(best, below)
        return best
    if _numbers_as_names(filled[start], filled[start + 1 :], numeric):
        return filled[start]
    if best and len(best.cells) + 1 >= len(filled[start].cells) > 1 and len(used) <= 2:
        return best
    first = filled[start]
    raise Unreadable(
        f"line {first.line} ({listed(first.filled[:4])}) looks like data, with no row of column "
        f"names above it. Set `header` to 0 if there are no names, or to the line that has them."
    )


def _is_name(cell: str, request: Request) -> bool:
    return is_word(cell) and cell.lower() not in MISSING_NUMBER and cell not in request.na


def _two_headers(upper: Row, lower: Row) -> Unreadable:
    return Unreadable(
        f"lines {upper.line} and {lower.line} ({listed(lower.filled[:4])}) both look like column "
        f"names. Set `header` to the line with the names; if line {lower.line} holds units, "
        "delete it."
    )


def _mostly_numbers(cells: list[str]) -> bool:
    present = [cell for cell in cells if cell.lower() not in MISSING_NUMBER]
    return 2 * sum(map(bool, map(looks_numeric, present))) > len(present)


def _first_data_row(rows: Sequence[Row], numeric: list[int], width: int) -> int | None:
    """The first row with numbers, other than a setting such as "Year: 2024" above the names."""

    def has_numbers(row: Row) -> bool:
        cells = [row.cell(j) for j in numeric]
        return sum(map(bool, map(looks_numeric, cells))) >= max(1, sum(map(is_word, cells)))

    def is_names(row: Row) -> bool:
        words = all(is_word(row.cell(j)) for j in numeric)
        return words and len(row.filled) >= width

    for i, row in enumerate(rows):
        if has_numbers(row):
            is_setting = len(row.filled) <= 2 and is_word(row.filled[0])
            if width <= 2:  # Here a setting has the shape of the data, so it needs a sign.
                is_setting &= i == 0 or row.filled[0][0] == "#" or row.filled[0][-1] in ":="
            else:
                is_setting &= not any(is_names(r) and not r.is_comment for r in rows[:i])
            if not (is_setting and any(map(is_names, rows[i + 1 : i + TAIL_ROWS]))):
                return i
    return None


def _numbers_as_names(row: Row, below: Sequence[Row], numeric: list[int]) -> bool:
    """Whether a row of numbers is a header: years, wavelengths, or numbers marked as text."""
    places = [j for j in numeric if looks_numeric(row.cell(j))]
    if not below:
        return False
    marked_below = {j for j, marked in enumerate(below[0].marked) if marked}
    if all(row.marked[j] for j in places) and not marked_below.issuperset(places):
        return True

    def is_scale(cells: list[str]) -> bool:
        if not all(cell.isdecimal() for cell in cells):
            return False
        values = list(map(int, cells))
        steps = {after - before for before, after in pairwise(values)}
        years = 1800 <= values[0] <= values[-1] <= 2200
        return min(steps, default=0) > 0 and (years or (len(steps) == 1 and len(values) >= 5))

    return is_scale([row.cell(j) for j in places]) and not is_scale(
        [below[0].cell(j) for j in places]
    )


def count_notes(tail: Sequence[Row], width: int) -> int:
    """How many of the last rows are notes or empty.

    A note starts with text and is either one field long, or sparse and below an empty row.
    """
    notes = 0
    for seen, row in enumerate(reversed(tail), start=1):
        filled = row.filled
        if not filled:
            notes = seen
        elif looks_numeric(filled[0]) or filled[0].lower() in MISSING_NUMBER - {"---"}:
            break
        elif width == 1:
            if not _is_sentence(filled[0]) and filled[0] != "```":
                break
            notes += filled[0] == "```"
        elif len(row.cells) == 1:
            notes += notes == seen - 1
        elif not _is_sparse_text(row, width):
            break
    return notes


def _is_sparse_text(row: Row, width: int) -> bool:
    """A sentence that a separator split, or one that a spreadsheet padded to the full width."""
    if len(row.cells) < width:
        return 2 * len(row.filled) <= width + 1
    return len(row.filled) == 1 and _is_sentence(row.filled[0])


def _is_sentence(cell: str) -> bool:
    """Longer than a label such as "New York"."""
    return cell.count(" ") > 1 or ": " in cell


def check_no_summary(rows: Sequence[Row], names: Sequence[str], request: Request) -> None:
    """Refuse a last row of totals or means, which would be screened as an observation."""
    rows = [row for row in rows if any(row.cells)]
    if len(rows) < 3:
        return
    last = rows[-1]
    label = last.filled[0]
    position = last.cells.index(label)
    if (
        label.lower().rstrip(":") in _SUMMARY_WORDS
        and position < len(names)
        and not request.is_label(names[position])
        and all(row.cell(position) != label for row in rows[:-1])
    ):
        raise Unreadable(
            f"line {last.line} starts with {label!r} and looks like a summary of the rows above. "
            f"Delete it or, if it is an observation, name column {names[position]!r} in `text`."
        )


def column_names(header: Row | None, width: int) -> list[str]:
    """The names in a header, with "" for a column that has none."""
    if header is None:
        return [f"V{j + 1}" for j in range(width)]
    names = [header.cell(j).strip(PADDING) for j in range(width)]
    names = [name[1:] if re.match("'" + FORMULA_START, name) else name for name in names]
    names = list(map(plain, names))
    check_distinct([name for name in names if name])
    return names


def check_distinct(names: Sequence[object]) -> None:
    """Refuse two columns of one name: a request for it could mean either."""
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise Unreadable(
            f"more than one column is named {listed(repeated)}. Give each its own name."
        )

"""Where the table lies among the rows of a text file or sheet: its names, and what is not data.

A line that is not data is known afterwards by its number and kind only. Its text may be private.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import dropwhile, groupby, pairwise
from typing import NamedTuple

from oddpoint.files.closing import TAIL_ROWS
from oddpoint.files.records import Row
from oddpoint.files.request import EMPTY, Request, Unreadable
from oddpoint.tables.numbers import MISSING_NUMBER, is_word, looks_numeric, plain, unguarded
from oddpoint.wording import option, quoted

#: How many rows from the top are searched for the names. Comments and empty rows do not count.
HEAD_ROWS = 200

_UNIT = (
    r"(?:[kcdmµμunp]?(?:m|g|[lL]|s|mol|M|Pa|V|A|W|J|Hz|S|N|eq)|[°º] ?[CF]?|deg(?:rees| ?[CF])?"
    r"|[%‰CK]|ha|h|hr|min|sec|d|dy|days?|mo|yr|years?|pp[mbt]|[mh]?bar|hPa|mmHg|dB|psu|PSU|NTU|bpm"
    r"|degrees?_\w+)"
    r"(?:(?:\^-?|[-⁻])[1-3¹²³]|[²³]|(?<=m)[23])?"  # A1 and V2 are names.
)
_is_unit = re.compile(rf"[(\[].*[)\]]|{_UNIT}(?:[ /·*.]{_UNIT})*").fullmatch
_is_dated = re.compile(r"\d+[-/.:]\d+[-/.:]\d").match
#: What instruments write in place of a reading.
_NO_READING = frozenset({"undetermined", "undet", "no ct", "nd", "n.d.", "bdl", "bql", "overflow"})
#: The line below the names in the US Geological Survey's RDB files: 5s, 10d, 14n.
_is_field_width = re.compile(r"\d+[sdn]").fullmatch


class Top(NamedTuple):
    """The start of a table."""

    header: Row | None
    #: The rows of data among those that were searched.
    data: list[Row]
    #: The kind of each other line above the data.
    skipped: dict[int, str]
    #: Whether lines that start with "# " are comments.
    has_comments: bool


def without_comments(rows: Sequence[Row]) -> list[Row]:
    """The rows that hold something other than a comment, unless all the data start with #."""
    filled = [row for row in rows if row.filled]
    others = [row for row in filled if not row.is_comment]
    return others if len(others) > 1 or (others and others[0] is filled[-1]) else filled


def later_half(rows: Sequence[Row]) -> Sequence[Row]:
    """Rows that are far enough down to be data, whatever stands above the table."""
    return rows[len(rows) // 2 :][-TAIL_ROWS:]


def find_top(rows: Sequence[Row], request: Request) -> Top:
    """The names and the first rows of data, among the first rows of a file."""
    table = without_comments(rows)
    if not table:
        raise Unreadable(EMPTY)
    body = later_half(table)
    used = sorted({j for row in body for j, cell in enumerate(row.cells) if cell})
    numeric = [j for j in used if _mostly_numbers([row.cell(j) for row in body])]
    if numeric and not body[0].cells[0].startswith("#"):  # Above such data, any # is a comment.
        table = list(dropwhile(lambda row: re.match("#(?!N/A)", row.cells[0]), table))
    header, described = _known_export(table) or (None, ())
    if request.header is not None:
        header = next((row for row in rows if row.filled and row.line == request.header), None)
        if request.header and not header:
            raise Unreadable(
                f"line {request.header} holds no column names. Correct {option('header')}."
            )
    elif not header:
        header = _find_header(rows, table, numeric, len(used), request)

    data = [row for row in table if not header or row.line > header.line]
    kinds = {}
    while header and data and not request.keeps_all:
        kind = "header" if data[0].line in described else _annotation(data[0], numeric, body)
        if not kind:
            break
        kinds[data.pop(0).line] = kind
    is_guessed = request.header is None and len(numeric) > 1
    if is_guessed and header and data and all(_names_in(data[0], numeric, request)):
        raise _two_headers(header, data[0])
    above = [row for row in rows if row.filled and (not data or row.line < data[0].line)]
    skipped = {
        row.line: "comment" if row.cells[0][:1] == "#" else "title"
        for row in above
        if row != header
    }
    return Top(header, data, skipped | kinds, not any(row.is_comment for row in data))


def _known_export(rows: Sequence[Row]) -> tuple[Row, Sequence[int]] | None:
    """The names of a Campbell TOA5 or a Qualtrics file, and the further lines of its header."""
    first, *below = rows[:3]
    if first.cells[0] == "TOA5" and below:
        return below[0], (first.line + 2, first.line + 3)
    ids = [row.line for row in below if row.cells[0].startswith('{"ImportId"')]
    if ids or (below and (first.cells[0], below[0].cells[0]) == ("StartDate", "Start Date")):
        return first, [below[0].line, *ids]
    return None


def _annotation(row: Row, numeric: Sequence[int], body: Sequence[Row]) -> str:
    """What a line below the names is, if it is not data."""
    if row.is_rule:
        return "rule"
    if all(map(_is_field_width, row.filled)) and numeric:
        return "field widths"
    cells = [row.cell(j) for j in numeric if row.cell(j).lower() not in MISSING_NUMBER]
    if any(looks_numeric(cell.strip("()<>")) for cell in cells):
        return ""
    others = {j for j, cell in enumerate(body[-1].cells) if cell}.difference(numeric)
    labels = [row.cell(j) for j in others]
    if any(map(_is_dated, labels)) or _NO_READING & set(map(str.lower, cells)):
        return ""
    if labels and not any(labels) and (cells or set(row.filled) == {"-"}):
        return "units"
    units = [cell for cell in cells if _is_unit(cell)]
    # Beside a word, single letters such as C and N may as well be names.
    are_letters = all(len(unit) == 1 and unit.isalpha() for unit in units)
    is_clear = not (are_letters and any(map(is_word, {*labels, *cells} - {*units})))
    return "units" if units and 2 * len(units) >= len(cells) and is_clear else ""


def _find_header(
    rows: Sequence[Row], table: Sequence[Row], numeric: list[int], width: int, request: Request
) -> Row:
    """The row above the data that names the most columns of numbers."""
    start = _first_data_row(table, numeric, width)
    if start is None:
        widest = max(len(row.filled) for row in table)
        return next(row for row in table if 2 * len(row.filled) > widest)
    first = table[start]

    def names_given(row: Row) -> int:
        # write.table leaves out the name of the first column, so the names stand one to the left.
        shift = len(row.cells) == len(first.cells) - 1 and row.marked[0]
        return sum(is_word(row.cell(j - shift)) for j in numeric if j >= shift)

    wide = [row for row in table[:start] if 2 * len(row.filled) >= width + (width == 2)]
    # Names such as "m" and "s" are units only if there are other names right above them.
    above = [row for row in rows if row.filled and row.line < first.line]
    while len(above) > 1 and _annotation(above[-1], numeric, later_half(table)):
        if above[-2].line + 1 < above[-1].line or not (above[-1].is_rule or names_given(above[-2])):
            break
        above.pop()
    named = [row for row in wide if names_given(row) and row.line <= above[-1].line]
    named[1:] = [row for row in named[1:] if any(_names_in(row, numeric, request))]
    if named:
        most = max(map(names_given, named))
        best = [row for row in named if names_given(row) == most]
        fullest = max(best, key=lambda row: len(set(row.filled)))
        below_gap = {row.line for above, row in pairwise(rows) if not above.filled}
        header = next((row for row in reversed(best) if row.line in below_gap), fullest)
        for upper, lower in pairwise(best):
            if header in (upper, lower) and lower.line == upper.line + 1:
                raise _two_headers(upper, lower)
        return header
    # Settings with numbers may stand above names that are numbers, as in a plate reader's grid.
    full = next((i for i in range(start, len(table)) if 2 * len(table[i].filled) > width), start)
    for i in (start, full):
        if _numbers_as_names(table[i], table[i + 1 :], numeric):
            return table[i]
    # Without other names, the last line above the data may have them, even as a comment.
    for row in above[-1:]:
        if row.cells[0].startswith("#"):
            if width in (len(row.filled), len(row.uncommented().filled)):
                return row
        elif len(row.cells) + 1 >= len(first.cells) > 1 and width <= 2:
            return row
    raise Unreadable(
        f"line {first.line} ({quoted(first.filled, 4)}) looks like data, with no row of column "
        f"names above it. Give {option('header')}: {option('header', 0)} if there are no names, "
        f"{option('header', first.line)} if these are the names, or else the line that has them."
    )


def _names_in(row: Row, numeric: Sequence[int], request: Request) -> list[bool]:
    """For each column of numbers, whether the row has a name there, and not a word for a gap."""
    gaps = MISSING_NUMBER | _NO_READING | set(map(str.lower, request.na))
    cells = [row.cell(j) for j in numeric]
    is_dated = _is_dated(row.cells[0])
    return [not is_dated and is_word(cell) and cell.lower() not in gaps for cell in cells]


def _two_headers(upper: Row, lower: Row) -> Unreadable:
    return Unreadable(
        f"lines {upper.line} and {lower.line} ({quoted(lower.filled, 4)}) both look like column "
        f"names. Use {option('skip', lower.line)} if the names are on line {upper.line}, "
        f"{option('header', lower.line)} if they are on line {lower.line}, or "
        f"{option('header', upper.line)} if line {lower.line} is an observation."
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
        return all(is_word(row.cell(j)) for j in numeric) and len(row.filled) >= width

    for i, row in enumerate(rows):
        if has_numbers(row):
            is_setting = len(row.filled) <= 2 and is_word(row.filled[0])
            if width <= 2:  # Here a setting has the shape of the data, so it needs a sign.
                is_setting &= i == 0 or row.filled[0][0] == "#" or row.filled[0][-1] in ":="
            else:
                is_setting &= not any(map(is_names, rows[:i]))
            if not (is_setting and any(map(is_names, rows[i + 1 : i + TAIL_ROWS]))):
                return i
    return None


def _numbers_as_names(row: Row, below: Sequence[Row], numeric: list[int]) -> bool:
    """Whether a row of numbers is a header: years, wavelengths, or numbers marked as text."""
    places = [j for j in numeric if looks_numeric(row.cell(j))]
    if not below or not places:
        return False
    marked_below = {j for j, marked in enumerate(below[0].marked) if marked}
    if all(row.marked[j] for j in places) and not marked_below.issuperset(places):
        return True

    def is_scale(row: Row) -> bool:
        if not all(row.cell(j).isdecimal() for j in places):
            return False
        values = [int(row.cell(j)) for j in places]
        steps = {after - before for before, after in pairwise(values)}
        years = 1800 <= values[0] <= values[-1] <= 2200
        return min(steps, default=0) > 0 and (years or (len(steps) == 1 and len(values) >= 5))

    return is_scale(row) and not is_scale(below[0])


def column_names(header: Row | None, width: int) -> list[str]:
    """The names in a header, with "" for none. A repeated name gets its position, as in readr."""
    if header is None:
        return [f"V{j + 1}" for j in range(width)]
    names = [plain(unguarded(header.cell(j))) for j in range(width)]
    count = Counter(names)
    names = [f"{n}...{j}" if n and count[n] > 1 else n for j, n in enumerate(names, start=1)]
    check_distinct([name for name in names if name])
    return names


def check_distinct(names: Sequence[object]) -> None:
    """Refuse two columns of one name: a request for it could mean either."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise Unreadable(
            f"more than one column is named {quoted(repeated)}. Give each its own name."
        )


def listed_lines(kinds: Mapping[int, str]) -> list[str]:
    """Skipped lines for a reader: ``["line 1: title", "lines 22-23: summary"]``."""
    runs = groupby(enumerate(sorted(kinds)), lambda at: (at[1] - at[0], kinds[at[1]]))
    found = []
    for (_, kind), run in runs:
        first, *rest = (line for _, line in run)
        found.append(f"lines {first}-{rest[-1]}: {kind}" if rest else f"line {first}: {kind}")
    return found

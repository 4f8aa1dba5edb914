"""Working out how a text file is laid out from its first lines."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import pairwise

from oddpoint.files.layout import (
    HEAD_ROWS,
    Top,
    column_names,
    find_top,
    later_half,
    without_comments,
)
from oddpoint.files.records import Row, as_row, split_records
from oddpoint.files.request import Request, Unreadable, check_width
from oddpoint.tables.numbers import is_word, looks_numeric
from oddpoint.wording import option

#: In order of preference, when two fit equally well.
_SEPARATORS = "\t;|,"


@dataclass(frozen=True)
class Dialect:
    """What Arrow needs to be told to parse the body of a file."""

    sep: str
    #: One name per field; "" where the header has none.
    names: list[str]
    #: The number of fields that every row must have. Later ones are empty if they are left out.
    needed: int
    top: Top
    #: The number of lines before the first row of data.
    offset: int
    #: Numbers are quoted too, so quotes do not mark a cell as text.
    quotes_all: bool
    #: A quote within quotes is written \", as write.table does.
    backslashes: bool
    #: Fields are lined up with spaces, which Arrow would take for content.
    aligned: bool


def sniff(head: str, request: Request) -> Dialect:
    """The dialect of a file whose first whole lines are `head`."""
    _check_is_table(head)
    declared = re.match(r'"?sep=(.)"?[^\w\n]*\n', head, re.IGNORECASE)
    if declared:
        head = head[declared.end() - 1 :]
    backslashes = '\\"' in head and bool(re.search(r'\\"\w', head))
    if backslashes:
        head = head.replace('\\"', '""')
    split = cache(partial(_rows, head))
    sep = request.sep or (declared[1] if declared else _find_separator(head, split, request))
    rows = split(sep)
    check_width(max((len(row.cells) for row in rows), default=0))
    top = find_top(rows, request)
    header, body = top.header, top.data
    if header and sep == " " and body and len(header.cells) > len(body[0].cells):
        header = header.uncommented()

    width = _usual_width(body) if body else 0
    names = column_names(header, len(header.cells) if header else width)
    if width == len(names) + 1 and _has_row_names(body, width, sep):
        names.insert(0, "")
    while len(names) > max(width, 1) and not names[-1]:
        names.pop()
    if width > len(names) and not any(any(row.cells[len(names) :]) for row in body):
        names += [""] * (width - len(names))
    named = max((j + 1 for j, name in enumerate(names) if name), default=len(names))
    above = max([header.line if header else 0, *top.skipped])  # That record may have more lines.
    lines = head.removesuffix("\n").count("\n") + 1
    return Dialect(
        sep=sep,
        names=names,
        # HOBO loggers write their columns of events only in the rows that have one.
        needed=min(width, named) if "(LGR S/N: " in names[-1] else named,
        top=top,
        offset=next((row.line - 1 for row in rows if row.line > above), lines),
        quotes_all=_quotes_numbers_too(body, first=int(not names[0])),
        backslashes=backslashes,
        aligned=bool(re.search("(?m)^ |  | $|\t", head)) if sep == " " else f'{sep} "' in head,
    )


def _check_is_table(head: str) -> None:
    start = head.lstrip()[:200].lower()
    if start.startswith(("<!doctype", "<html", "<?xml", "<table", '{"', "[{", "{\n", "[\n")):
        raise Unreadable("it holds HTML, XML or JSON, not delimited text. Export it as CSV.")
    if head.count("\0") * 5 > len(head):
        raise Unreadable(
            f"it is full of zero bytes. If it is UTF-16 text, give {option('encoding')}: "
            f"{option('encoding', 'utf-16-le')}; otherwise export it again."
        )


def _rows(head: str, sep: str) -> list[Row]:
    rows, counted = [], 0
    for record in split_records(head, sep):
        rows.append(row := as_row(*record))
        counted += any(row.cells) and not row.is_comment
        if counted == HEAD_ROWS:
            break
    return rows


def _usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(
        len(row.cells) for row in rows if len(row.cells) > 1 or not is_word(row.cells[0])
    )
    return widths.most_common(1)[0][0] if widths else 1


def _find_separator(head: str, split: Callable[[str], list[Row]], request: Request) -> str:
    """The separator that splits the rows. Spaces are one only where nothing else is."""
    tables = {sep: without_comments(split(sep)) for sep in _SEPARATORS if sep in head}
    fitting = [sep for sep, rows in tables.items() if _splits(rows)]
    has_decimal_commas = "," in tables and request.header != 0 and _are_decimal_commas(tables[","])
    fitting = [sep for sep in fitting if sep != "," or not has_decimal_commas]
    if fitting:
        return reduce(lambda a, b: b if _is_better(tables[b], tables[a]) else a, fitting)
    spaced = without_comments(split(" "))
    body = later_half(spaced)
    # A single column needs a separator that occurs in none of its cells.
    lines = ["".join(row.cells) for row in spaced] or [""]
    is_ragged = "," in lines[0] and "," in "".join(lines[1:]) and not has_decimal_commas
    single = next((sep for sep in ",;|" if is_ragged or sep not in head), "\t")
    if not _splits(spaced) or not (_count_numbers(body) or spaced[0].marked[0]):
        return single
    width = _usual_width(body)
    if not any(len(row.cells) >= width - row.marked[0] for row in spaced[: len(spaced) // 2]):
        return single
    if all(looks_numeric(" ".join(row.cells)) for row in body):
        if len(spaced[0].cells) != width:
            return single
        raise Unreadable(
            f"{' '.join(body[0].cells)!r} on line {body[0].line} may be one number or several. "
            f"Give {option('sep')}: {option('sep', 'space')} for several columns, or "
            f"{option('sep', 'tab')} for one."
        )
    if found := re.search(r'(?m)^[^#"\n]*\S([,;])\S', head):
        raise Unreadable(
            f"both spaces and {found[1]!r} may separate its fields. Give {option('sep')}: "
            f"{option('sep', found[1])} or {option('sep', 'space')}."
        )
    return " "


def _splits(rows: Sequence[Row]) -> bool:
    """Whether the rows of data, as opposed to notes, mostly have several fields."""
    body = later_half(rows)
    return _usual_width(body) > 1 and any(len(row.cells) > 1 for row in rows[: len(rows) // 2 + 1])


def _are_decimal_commas(rows: Sequence[Row]) -> bool:
    """Whether the commas all stand between digits, below names that have none."""

    def is_in_numbers(row: Row) -> bool:
        return all(a[-1:].isdecimal() and b[:1].isdecimal() for a, b in pairwise(row.cells))

    # The names are the first line without a comma. Any line above them is a title.
    upper = rows[: len(rows) // 2 + 1]
    names = next((i for i, row in enumerate(upper) if len(row.cells) == 1), None)
    if names is None or not is_word(upper[names].cells[0]) or _count_numbers(upper[:names]):
        return False
    below = upper[names + 1 :]
    is_named = any(is_word(cell) for row in below[:1] for cell in row.cells if " " not in cell)
    return all(map(is_in_numbers, below)) and not is_named and upper[names].cells[0][0] != "#"


def _is_better(rival: Sequence[Row], preferred: Sequence[Row]) -> bool:
    """Whether the preferred separator only stands within cells, such as lists of choices.

    Then the other one splits the names too, or splits as many rows and more numbers off.
    """

    def regular(rows: Sequence[Row]) -> set[int]:
        width = _usual_width(later_half(rows))
        return {row.line for row in rows if len(row.cells) == width}

    theirs, ours = regular(rival), regular(preferred)
    if {min(ours) - 1, min(ours)} <= theirs and len(theirs) > len(ours):
        return True
    return len(theirs) >= len(ours) and _count_numbers(rival) > _count_numbers(preferred)


def _count_numbers(rows: Sequence[Row]) -> int:
    return sum(bool(looks_numeric(cell)) for row in rows for cell in row.cells[:50])


def _has_row_names(body: list[Row], width: int, sep: str) -> bool:
    """Whether rows that are one field longer than the header start with write.table's names."""
    labels = [row.cells[0] for row in body]
    if len(set(labels)) < len(labels) or not any(row.cell(width - 1) for row in body):
        return False
    if all(row.marked[0] for row in body):
        return True
    if sep == ",":  # The extra field may be the second half of a decimal comma.
        return len(labels) > 2 and labels == [str(n + 1) for n in range(len(labels))] and width > 2
    if all(label.isdecimal() for label in labels):
        return all(int(a) < int(b) for a, b in pairwise(labels))
    return not any(map(looks_numeric, labels))


def _quotes_numbers_too(body: list[Row], first: int) -> bool:
    fields = [
        field
        for row in body[:30]
        for field in zip(row.cells[first:], row.marked[first:], strict=True)
    ]
    return all(marked for cell, marked in fields if cell) and any(
        looks_numeric(cell) and not re.match(r"0\d", cell) for cell, _ in fields
    )

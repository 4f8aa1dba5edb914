"""Working out how a text file is laid out from its first lines."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise

from oddpoint.files.layout import HEAD_ROWS, TAIL_ROWS, Row, column_names, find_header
from oddpoint.files.records import as_row, split_records
from oddpoint.files.request import Request, Unreadable, check_width
from oddpoint.tables.numbers import is_word, looks_numeric

#: In order of preference, when two fit equally well.
_SEPARATORS = "\t;|, "


@dataclass(frozen=True)
class Dialect:
    """What Arrow needs to be told to parse the body of a file."""

    sep: str
    #: One name per field; "" where the header has none.
    names: list[str]
    header_line: int
    #: The number of lines before the first row of data.
    offset: int
    #: The title lines above the header.
    skipped: list[str]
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
    sep = request.sep or (declared[1] if declared else _find_separator(head))
    rows = _rows(head, sep)
    check_width(max((len(row.cells) for row in rows), default=0))
    header = find_header(rows, request)
    above = [row for row in rows if header and row.line < header.line and any(row.cells)]
    below = [row for row in rows if not header or row.line > header.line]
    body = [row for row in below if any(row.cells)]

    width = _usual_width(body) if body else 0
    names = column_names(header, len(header.cells) if header else width)
    if width == len(names) + 1 and _has_row_names(body, width, sep):
        names.insert(0, "")
    while len(names) > max(width, 1) and not names[-1]:
        names.pop()
    if width > len(names) and not any(any(row.cells[len(names) :]) for row in body):
        names += [""] * (width - len(names))
    return Dialect(
        sep=sep,
        names=names,
        header_line=header.line if header else 0,
        offset=below[0].line - 1 if below else head.count("\n") + 1,
        skipped=[row.note() for row in above],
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
            "it is full of zero bytes. If it is UTF-16 text, set `encoding` to 'utf-16-le'; "
            "otherwise export it again."
        )


def _rows(head: str, sep: str) -> list[Row]:
    return [as_row(*record) for record in islice(split_records(head, sep), HEAD_ROWS)]


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(
        len(row.cells) for row in rows if len(row.cells) > 1 or not is_word(row.cells[0])
    )
    return widths.most_common(1)[0][0] if widths else 1


def _find_separator(head: str) -> str:
    """The separator that splits names and data alike and leaves most digits in whole numbers."""
    present = [sep for sep in _SEPARATORS if sep in head]
    merits = {sep: _merit(head, sep) for sep in present}
    best = max(present, key=merits.__getitem__, default=",")
    if present and (merits[best][0] or (best not in ", " and merits[best][1])):
        return best
    lines = [line.strip() for line in head.split("\n", HEAD_ROWS)[:HEAD_ROWS] if line.strip()]
    data = lines[max(1, len(lines) // 2) :]
    numbers = [line for line in data if looks_numeric(line.strip('"'))]
    # In a single column of numbers, any comma is a part of a number.
    if 2 * len(numbers) > len(data) and ("," not in lines[0] or "," not in "".join(data)):
        return ";" if "," in head else ","
    return next((sep for sep in ",;\t|" if sep in "".join(data)), ",")


def _merit(head: str, sep: str) -> tuple[bool, int, int]:
    records = islice(split_records(head, sep), HEAD_ROWS)
    filled = [(line, fields) for line, fields in records if any(fields)]
    if not filled:
        return False, 0, 0
    half = filled[len(filled) // 2 :]
    body = [as_row(*record) for record in half[-TAIL_ROWS:]]
    width = _usual_width(body)
    regular = sum(len(row.cells) == width for row in body)
    # The first row with several fields should be the names or a title, not half of "1,5".
    first = next((as_row(*record) for record in filled if len(record[1]) > 1), None)
    lone_name = len(filled[0][1]) == 1 and width == 2
    if first is None or width == 1:
        return False, 0, 0
    if lone_name and not any(map(is_word, first.cells[1:])) and sep in ", ":
        fits = _has_row_names([as_row(*record) for record in filled[1:]], width, sep)
    else:
        names = max(len(fields) for _, fields in filled[: len(filled) // 2 + 1])
        is_split = sep != " " and all(len(row.cells) > 1 for row in (first, *body))
        fits = is_split or (2 * regular > len(body) and names >= width - 1)
    digits = sum(len(cell) for row in body for cell in row.cells[:50] if looks_numeric(cell))
    return fits and (sep != " " or digits > 0 or first.marked[0]), digits, regular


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
        for row in body[:TAIL_ROWS]
        for field in zip(row.cells[first:], row.marked[first:], strict=True)
    ]
    return all(marked for cell, marked in fields if cell) and any(
        looks_numeric(cell) and not re.match(r"0\d", cell) for cell, _ in fields
    )

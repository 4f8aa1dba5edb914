"""Splitting delimited text into records and fields, for sniffing and for untidy files.

Tidy data never pass through here: Arrow parses them.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from oddpoint.tables.numbers import PADDING

_QUOTED = '"(?:[^"]++|"")*+"'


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
        """Whether it starts with # and a space, unlike the labels #12 and #N/A."""
        return not self.marked[0] and self.cells[0][:2] in ("#", "# ", "##", "``")

    def uncommented(self) -> "Row":
        """Names between spaces, without the # that made them a comment."""
        is_apart = self.cells[0] == "#" and len(self.cells) > 1
        return Row(self.line, self.cells[1:], self.marked[1:]) if is_apart else self

    @property
    def is_rule(self) -> bool:
        return bool(self.filled) and all(re.fullmatch("[-=_:+ ]{3,}", c) for c in self.filled)

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""


def split_records(text: str, sep: str, line: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line number and its fields, with their quotes still on.

    `text` has "\\n" line ends. A space as `sep` stands for any run of spaces and tabs.
    """
    gap = "[ \t]+" if sep == " " else re.escape(sep)
    field = None
    position = 0
    while position < len(text):
        end = text.find("\n", position)
        end = len(text) if end < 0 else end
        record = text[position:end]
        if '"' not in record:
            spaced = sep == " " and (re.findall("[^ \t]+", record) or [""])
            yield line, spaced or record.split(sep)
        else:
            field = field or re.compile(
                f" *+((?:{_QUOTED})?[^\n{re.escape(sep)}]*)({gap}(?!$)|{gap}|)", re.MULTILINE
            )
            fields, end = [], position
            while match := field.match(text, end):
                fields.append(match[1])
                end = match.end()
                if not match[2] or (sep == " " and text[end : end + 1] in "\n"):
                    break
            yield line, fields
            line += text.count("\n", position, end)
        line += 1
        position = end + 1


def as_row(line: int, fields: list[str]) -> Row:
    """A record with its quotes taken off."""
    cells = [field.strip(PADDING) for field in fields]
    marked = [len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells]
    if any(marked):
        cells = [
            cell[1:-1].replace('""', '"').strip(PADDING) if quoted else cell
            for cell, quoted in zip(cells, marked, strict=True)
        ]
    return Row(line, cells, marked)


def open_quote(block: bytes, sep: str) -> int | None:
    """The position of a quote that starts a field and is not closed within `block`."""
    if b'"' not in block or block.count(b'"') % 2 == 0:
        return None
    within_field = f"[^\n{re.escape(sep)}]"
    closed = re.match(f'(?:[^"]++|(?<={within_field})"|{_QUOTED})*+'.encode(), block)
    return closed.end() if closed and closed.end() < len(block) else None

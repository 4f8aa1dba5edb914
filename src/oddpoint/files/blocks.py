"""The body of a delimited file as Arrow tables of strings, a block of whole records at a time."""

import re
from collections.abc import Iterable, Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from oddpoint.files.closing import TAIL_ROWS, closing_lines
from oddpoint.files.dialect import Dialect
from oddpoint.files.records import Row, as_row, open_quote, split_records
from oddpoint.files.request import Request, Unreadable
from oddpoint.tables import numbers as spelling
from oddpoint.wording import option

#: Held back from each block, so that the last one has all the notes below the table.
_TAIL_BYTES = 2**16
_MAX_RECORD_BYTES = 2**26
#: Each block costs some work for each column, so a wide table is parsed in larger ones.
BYTES_PER_COLUMN = 4096


class Body:
    """One pass over the rows below the header. It lists what it skips.

    Spellings of a missing value become null, unless the cells are wanted `as_typed`.
    """

    def __init__(self, dialect: Dialect, request: Request, *, as_typed: bool = False) -> None:
        self._dialect = dialect
        self._request = request
        self._nulls = [] if as_typed else [pad + w for w in spelling.MISSING for pad in ("", " ")]
        self.skipped = dict(dialect.top.skipped)
        #: The last rows of data.
        self.tail: list[Row] = []
        self.empty_rows = 0

    def tables(self, text: IO[str], size: int) -> Iterator[pa.Table]:
        """Parse the file, about `size` characters at a time. Yields at least one table."""
        line, block, skip = self._dialect.offset + 1, b"", self._request.skip
        for above in range(1, line):
            if text.readline() != "\n" and above in skip:
                self.skipped[above] = "as asked"
        chunks = iter(lambda: text.read(size).encode(), b"")
        for chunk in without_lines(chunks, line, skip, self.skipped):
            cut = block.rfind(b"\n", 0, max(0, len(block) - _TAIL_BYTES)) + 1
            whole = self._unescaped(block[:cut])
            if (quote := open_quote(whole, self._dialect.sep)) is not None:
                whole = whole[: whole.rfind(b"\n", 0, quote) + 1]
            if whole:
                yield self._parse(whole, line)
                line += whole.count(b"\n")
            elif len(block) > _MAX_RECORD_BYTES:
                raise _unclosed(line)
            block = block[len(whole) :] + chunk
        block = self._unescaped(block + b"\n")
        if (quote := open_quote(block, self._dialect.sep)) is not None:
            raise _unclosed(line + block.count(b"\n", 0, quote))
        yield self._parse(self._without_notes(block, line), line)

    def _unescaped(self, block: bytes) -> bytes:
        return block.replace(b'\\"', b'""') if self._dialect.backslashes else block

    def _without_notes(self, block: bytes, line: int) -> bytes:
        dialect = self._dialect
        end = len(block.rstrip(b"\n \t\x1a" + dialect.sep.encode()))
        block = block[: block.find(b"\n", end) + 1] if end else b""
        above, *tail = block.rsplit(b"\n", TAIL_ROWS + 1)
        tail = [above, *tail][len(tail) > TAIL_ROWS : -1]
        first = line + block.count(b"\n") - len(tail)
        # A line with an odd quote may be a part of a longer cell, so nothing above it is a note.
        start = max((i + 1 for i, text in enumerate(tail) if text.count(b'"') % 2), default=0)
        text = b"".join(text + b"\n" for text in tail[start:]).decode()
        rows = [as_row(*record) for record in split_records(text, dialect.sep, first + start)]
        if dialect.top.has_comments:
            rows = [row for row in rows if not row.is_comment]
        closing = closing_lines(rows, dialect.top.data, len(dialect.names), self._request)
        self.skipped |= closing
        self.tail = [row for row in rows if row.filled and row.line not in closing]
        dropped = tail[min(closing) - first :] if closing else []
        return block[: len(block) - sum(len(text) + 1 for text in dropped)]

    def _parse(self, block: bytes, line: int) -> pa.Table:
        has_comment = (b"#" in block or b"`" in block) and re.search(
            rb"(?m)^ *(#[ #\t\n]|```)", block
        )
        try:
            is_untidy = self._dialect.aligned or has_comment
            table = self._arrow(self._tidied(block, line) if is_untidy else block)
        except pa.ArrowInvalid:  # Arrow also stops at a record that is longer than its blocks.
            table = self._arrow(tidy := self._tidied(block, line), min(len(tidy) + 1, 2**30))
        if b'"' in block and block.count(b"\n") > table.num_rows:
            self._check_no_rows_in_cells(table, block, line)
        return self._without_empty_rows(table)

    def _arrow(self, block: bytes, at_once: int = 2**20) -> pa.Table:
        names = [str(position) for position in range(len(self._dialect.names))]
        return csv.read_csv(
            pa.BufferReader(block or b"\n"),
            # With threads, Arrow 17 can wait for ever once a block has failed to parse.
            csv.ReadOptions(
                column_names=names,
                block_size=max(at_once, BYTES_PER_COLUMN * len(names)),
                use_threads=False,
            ),
            csv.ParseOptions(delimiter=self._dialect.sep, newlines_in_values=b'"' in block),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=self._nulls,
                strings_can_be_null=True,
                check_utf8=False,
                quoted_strings_can_be_null=self._dialect.quotes_all,
            ),
        )

    def _tidied(self, block: bytes, line: int) -> bytes:
        """The block with one field per column in each record, where that takes no guess."""
        sep, width = self._dialect.sep, len(self._dialect.names)
        records = []
        for number, fields in split_records(block.decode(), sep, line):
            if fields[0].lstrip(" ").startswith(("#", "```")) and (
                len(fields) != width
                or (self._dialect.top.has_comments and as_row(number, fields).is_comment)
            ):
                self.skipped[number] = "comment"
                continue
            if any(field.lstrip(" ")[:1] == '"' and field.count('"') == 1 for field in fields):
                raise _unclosed(number)
            if len(fields) != width:
                row = as_row(number, fields)
                if not any(row.cells):
                    continue
                if len(fields) < self._dialect.needed or any(row.cells[width:]):
                    raise _ragged(number, fields, sep, width)
                fields = (fields + [""] * width)[:width]
            records.append(sep.join(fields) + "\n")
        return "".join(records).encode()

    def _check_no_rows_in_cells(self, table: pa.Table, block: bytes, line: int) -> None:
        """Two stray quotes, such as ditto marks, make one cell of the rows between them."""
        sep = self._dialect.sep
        if sep == " ":
            return
        for column in table.columns:
            for cell in column.filter(pc.match_substring(column, "\n")).to_pylist():
                parts = re.split(f"[\n{re.escape(sep)}]", cell)
                swallowed = len(re.findall("\n+", cell)) * (table.num_columns - 1)
                if cell.count(sep) == swallowed and any(map(spelling.looks_numeric, parts)):
                    start = block.find(cell.partition('"')[0].encode())
                    raise _unclosed(line + block.count(b"\n", 0, start))

    def _without_empty_rows(self, table: pa.Table) -> pa.Table:
        empty = None
        for column in table.columns:
            blank = pc.or_(pc.equal(pc.binary_length(column), 0), pc.ascii_is_space(column))
            empty = blank if empty is None else pc.and_(empty, blank)
            if not pc.any(empty).as_py():
                return table
        if table.num_columns == 1:  # Here "" is how programs write a missing value.
            empty = pc.ascii_is_space(table.column(0))
        kept = table.filter(pc.invert(pc.fill_null(empty, False)))
        self.empty_rows += table.num_rows - kept.num_rows
        return kept


def without_lines(
    chunks: Iterable[bytes], line: int, lines: frozenset[int], skipped: dict[int, str]
) -> Iterator[bytes]:
    """The text from `line` on with those `lines` emptied, so that others keep their numbers."""
    last = max(lines, default=0)
    for chunk in chunks:
        if line <= last:
            parts = chunk.split(b"\n")
            for found in lines.intersection(range(line, line + len(parts))):
                if parts[found - line]:
                    parts[found - line], skipped[found] = b"", "as asked"
            chunk, line = b"\n".join(parts), line + len(parts) - 1
        yield chunk


def _unclosed(line: int) -> Unreadable:
    return Unreadable(
        f'a quote (") opened on line {line} is not closed there, and swallows the rows below. '
        f"Close it, or leave the line out with {option('skip', line)}."
    )


def _ragged(line: int, fields: list[str], sep: str, width: int) -> Unreadable:
    advice = (
        f"Put quotes around values that contain {sep!r}, or name the extra column"
        if len(fields) > width
        else f"Add a {sep!r} for each empty cell"
    )
    return Unreadable(
        f"line {line} has {len(fields)} field{'s' * (len(fields) != 1)} where the header has "
        f"{width}: {sep.join(fields)[:80]!r}. {advice}. If the line is not data, use "
        f"{option('skip', line)}; if the separator is not {sep!r}, give {option('sep')}."
    )

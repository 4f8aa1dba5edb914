"""Reading CSV and its relatives. A table that is read whole is a stream of one block."""

import codecs
import gzip
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import IO, Any

import charset_normalizer
import pyarrow as pa

from oddpoint.files.blocks import BYTES_PER_COLUMN, Body, without_lines
from oddpoint.files.cells import Cells, Evidence
from oddpoint.files.columns import Column, Schema, evidence_of, infer_schema
from oddpoint.files.dialect import Dialect, sniff
from oddpoint.files.layout import listed_lines
from oddpoint.files.records import open_quote
from oddpoint.files.request import Parts, Request, Unreadable, check_size, read_within_limit
from oddpoint.files.wide import plain_columns

BLOCK_BYTES = 2**23
_HEAD_BYTES = 2**20
#: The layout is judged from more than that if it takes more to get this many lines.
_HEAD_LINES = 6
#: Cells, the same as columns to be read, and the numbers of their rows.
Block = tuple[pa.Table, list[Column], range]


def read(request: Request) -> Parts:
    """The table, whole or a block at a time, after a pass that infers the column types."""
    if not (request.streamed or request.is_repeat):
        _remembered.cache_clear()
    size, time = (status := request.path.stat()).st_size, status.st_mtime_ns
    file = _remembered(replace(request, path=request.path.resolve()), size, time)
    total = size if file.schema else 2 * size
    body = Body(file.dialect, request)
    blocks: Iterable[Block] = file.blocks(body, lambda done: request.progress(done, total))
    if not request.streamed:
        blocks = list(blocks)
    if file.schema is None:
        file.schema = file.infer(blocks, body)
        if request.streamed:
            blocks = file.blocks(body, lambda done: request.progress(size + done, total))
    schema = file.schema.select(request.columns)
    as_typed = file.tables(Body(file.dialect, request, as_typed=True), lambda _: None)

    def texts(cells: pa.Table | None) -> dict[str, pa.ChunkedArray]:
        # Only a cell that was read as missing has lost its text.
        if cells is None or any(column.null_count for column in cells.columns):
            cells = next(as_typed)
        return {name: cells.column(j) for j, (name, _) in schema.columns.items()}

    for table, columns, rows in blocks:
        yield schema.frame(columns, rows), partial(texts, None if request.streamed else table)


def as_text(file: io.BufferedReader, encoding: str) -> io.TextIOWrapper:
    """The file's text, with "\\n" for every kind of line end, and past any byte-order mark."""
    text = io.TextIOWrapper(_decompressed(file), encoding)
    if text.read(1) != "\ufeff":
        text.seek(0)
    return text


def encoding_of(request: Request) -> str:
    """The encoding of the whole file, or of the start of one that is streamed."""
    with request.path.open("rb") as file:
        if request.streamed:
            content = _decompressed(file).read(_HEAD_BYTES)
            if len(content) == _HEAD_BYTES:  # It must not end within a UTF-8 or UTF-16 character.
                content = content.rstrip(bytes(range(0x80, 0x100)))
                content = content[: len(content) // 2 * 2]
        else:
            check_size(request.path.stat().st_size)
            content = read_within_limit(_decompressed(file))
    if request.encoding:
        return request.encoding
    # Judging by one character leaves validity to decide, in the order UTF-8, Windows-1252.
    # Statistics over a few accented labels pick wrongly.
    match = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=10,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise Unreadable(
            "it is not text in UTF-8, UTF-16 or Windows-1252. Name its `encoding`, such as "
            "'cp1250' or 'shift_jis', or check that it is not damaged."
        )
    return codecs.lookup(match.encoding).name


class _TextFile:
    """What is known of a file: its encoding and dialect, and after one pass its column types."""

    def __init__(self, request: Request) -> None:
        self._request, self._encoding = request, encoding_of(request)
        with self._request.path.open("rb") as file, as_text(file, self._encoding) as text:
            self.dialect = _dialect(text, request)
        self.schema: Schema | None = None

    def tables(self, body: Body, report: Callable[[int], object]) -> Iterator[pa.Table]:
        """One pass over the cells. It reports the bytes that are done."""
        with self._request.path.open("rb") as file, as_text(file, self._encoding) as text:
            least = 0 if self._request.streamed else BYTES_PER_COLUMN * len(self.dialect.names)
            tables = body.tables(text, max(BLOCK_BYTES, least))
            for table in tables if self._request.streamed else [pa.concat_tables(tables)]:
                yield table
                report(file.tell())

    def blocks(self, body: Body, report: Callable[[int], object]) -> Iterator[Block]:
        """One pass over the columns."""
        request, rows = self._request, range(1)
        for table in self.tables(body, report):
            plain = {} if request.streamed else plain_columns(table, self.dialect.names, request)
            rows = range(rows.stop, rows.stop + table.num_rows)
            yield (
                table,
                [
                    plain.get(j) or Cells(c, request.na, guarded=True)
                    for j, c in enumerate(table.columns)
                ],
                rows,
            )

    def infer(self, blocks: Iterable[Block], body: Body) -> Schema:
        """The column types that suit every block."""
        request, names, header = self._request, self.dialect.names, self.dialect.top.header
        evidence: list[Evidence] = []
        for _, columns, rows in blocks:
            found = evidence_of(columns, rows, names, request)
            evidence = list(map(Evidence.__and__, evidence, found)) or found
        source = {
            "sep": self.dialect.sep,
            "encoding": self._encoding,
            "header": header.line if header else 0,
            "skipped": listed_lines(body.skipped),
            "empty_rows": body.empty_rows,
        }
        return infer_schema(names, evidence, body.tail, source, request)


@lru_cache(maxsize=8)
def _remembered(request: Request, *_version: object) -> _TextFile:
    """Later passes over this version of a file need not infer its types again."""
    return _TextFile(request)


def _decompressed(file: io.BufferedReader) -> Any:
    return gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file


def _dialect(text: IO[str], request: Request) -> Dialect:
    head = text.read(_HEAD_BYTES)
    head += "".join(text.readline(2 * _HEAD_BYTES) for _ in range(head.count("\n"), _HEAD_LINES))
    content = b"".join(without_lines([head.encode()], 1, request.skip, {}))
    if text.read(1) and b"\n" in content:  # It ends within a record.
        end = open_quote(content, request.sep or ",") or len(content)
        content = content[: content.rfind(b"\n", 0, end) + 1]
    return sniff(content.decode(), request)

"""Reading CSV and its relatives, whole or in batches."""

import codecs
import gzip
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import IO, Any, cast

import charset_normalizer
import pandas as pd
import pyarrow as pa

from oddpoint.files.blocks import Body, without_lines
from oddpoint.files.cells import Cells, Evidence
from oddpoint.files.closing import check_no_totals
from oddpoint.files.columns import (
    Reading,
    assemble,
    choose_reading,
    file_mark,
    kept_columns,
    map_columns,
)
from oddpoint.files.dialect import Dialect, sniff
from oddpoint.files.layout import listed_lines
from oddpoint.files.records import open_quote
from oddpoint.files.request import (
    CHANGED,
    Progress,
    Request,
    Unreadable,
    check_size,
    find_names,
    read_within_limit,
)
from oddpoint.files.wide import Plain, plain_columns

BLOCK_BYTES = 2**23
_HEAD_BYTES = 2**20
#: The layout is judged from more than that if it takes more to get this many lines.
_HEAD_LINES = 6
_Columns = Mapping[int, Cells | Plain]


@dataclass(frozen=True)
class _Plan:
    """Everything that must be known of the whole file before any row of it can be typed."""

    #: By position: the name and reading of each column to return.
    columns: dict[int, tuple[str, Reading]]
    source: dict[str, Any]
    #: The decimal mark, if it was stated or the numbers agree on it.
    decimal: str | None

    def frame(self, cells: _Columns, rows: int, first_row: int = 1) -> pd.DataFrame:
        def read(j: int) -> Any:
            column = cells[j]
            return column.values if isinstance(column, Plain) else self.columns[j][1].apply(column)

        values = map_columns(read, self.columns, rows)
        names = [name for name, _ in self.columns.values()]
        frame = assemble(dict(zip(names, values, strict=True)), rows, first_row)
        frame.attrs = {"source": dict(self.source), "decimal": self.decimal}
        return frame

    def texts(self, table: pa.Table) -> dict[str, pa.ChunkedArray]:
        return {name: table.column(j) for j, (name, _) in self.columns.items()}


def read(request: Request) -> pd.DataFrame:
    """The whole table."""
    content = _content(request)
    encoding = request.encoding or _encoding(content)
    dialect = _dialect(*_head(io.BytesIO(content)), encoding, request)
    body = Body(dialect, request)
    table = _whole(body, content, encoding)
    del content
    cells = _all_cells(table, dialect, request)
    evidence = _survey(cells, table.num_rows, 1, dialect, request)
    plan = _plan(evidence, dialect, encoding, body, request)
    _memory(request)["whole"] = plan, dialect
    return plan.frame(cells, table.num_rows)


def _whole(body: Body, content: bytes, encoding: str) -> pa.Table:
    return pa.concat_tables(body.tables(_utf8_chunks(io.BytesIO(content), encoding)))


def read_text(request: Request) -> str:
    """The whole file, with "\\n" after every line."""
    content = _content(request)
    encoding = request.encoding or _encoding(content)
    return b"".join(_utf8_chunks(io.BytesIO(content), encoding)).decode()


def with_text(
    request: Request, *, streamed: bool
) -> Iterator[tuple[pd.DataFrame, dict[str, pa.ChunkedArray]]]:
    """The table, whole or in batches, beside its cells as they were typed."""
    if streamed:
        yield from _stream(request).with_text()
        return
    memory = _memory(request)
    if "whole" not in memory:
        read(request)
    if "whole" not in memory:
        raise Unreadable(CHANGED)
    (plan, dialect), content = memory["whole"], _content(request)
    table, typed = (
        _whole(Body(dialect, request, as_typed=as_typed), content, plan.source["encoding"])
        for as_typed in (False, True)
    )
    yield plan.frame(_all_cells(table, dialect, request), table.num_rows), plan.texts(typed)


def batches(
    request: Request, columns: Sequence[str] | None, progress: Progress | None
) -> Iterator[pd.DataFrame]:
    """The table a block at a time, after a pass that settles the column types."""
    return _stream(request).batches(columns, progress)


class _Stream:
    """A file that is read in passes. It remembers the first, which surveys every cell."""

    def __init__(self, request: Request) -> None:
        self._request = request
        with request.path.open("rb") as file:
            head, is_cut = _head(_decompressed(file))
        self._encoding = request.encoding or _encoding(_whole_characters(head) if is_cut else head)
        self._dialect = _dialect(head, is_cut, self._encoding, request)
        self._plan: _Plan | None = None

    def batches(
        self, columns: Sequence[str] | None, progress: Progress | None
    ) -> Iterator[pd.DataFrame]:
        size = self._request.path.stat().st_size
        before = 0 if self._plan else size

        def report(done: int) -> None:
            if progress:
                progress(done, before + size)

        plan = self._plan = self._plan or self._settle(report)
        if columns is not None:
            places = {name: j for j, (name, _) in plan.columns.items()}
            names = find_names(columns, [name for name in places if name], "column")
            chosen = [places[name] for name in ["", *names] if name in places]
            plan = replace(plan, columns={j: plan.columns[j] for j in chosen})
        for table, first_row, done in self._pass(Body(self._dialect, self._request)):
            yield plan.frame(_cells(table, plan.columns, self._request), table.num_rows, first_row)
            report(before + done)

    def with_text(self) -> Iterator[tuple[pd.DataFrame, dict[str, pa.ChunkedArray]]]:
        plan = self._plan = self._plan or self._settle(lambda _: None)
        typed = self._pass(Body(self._dialect, self._request, as_typed=True))
        for frame, (table, _, _) in zip(self.batches(None, None), typed, strict=True):
            if len(frame):
                yield frame, plan.texts(table)

    def _settle(self, report: Callable[[int], None]) -> _Plan:
        body = Body(self._dialect, self._request)
        evidence = [Evidence()] * len(self._dialect.names)
        for table, first_row, done in self._pass(body):
            cells = _cells(table, range(table.num_columns), self._request)
            found = _survey(cells, table.num_rows, first_row, self._dialect, self._request)
            evidence = [earlier & later for earlier, later in zip(evidence, found, strict=True)]
            report(done)
        return _plan(evidence, self._dialect, self._encoding, body, self._request)

    def _pass(self, body: Body) -> Iterator[tuple[pa.Table, int, int]]:
        """Each block's cells, the number of its first row, and the bytes read so far."""
        first_row = 1
        with self._request.path.open("rb") as file:
            for table in body.tables(_utf8_chunks(_decompressed(file), self._encoding)):
                yield table, first_row, file.tell()
                first_row += table.num_rows


def _stream(request: Request) -> _Stream:
    memory = _memory(request)
    if "stream" not in memory:
        memory["stream"] = _Stream(replace(request, path=request.path.resolve()))
    return cast(_Stream, memory["stream"])


def _memory(request: Request) -> dict[str, Any]:
    """What surveys found in this version of the file, so that a later pass need not repeat them."""
    path, status = request.path.resolve(), request.path.stat()
    return _memory_of(replace(request, path=path), status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=8)
def _memory_of(*_version: object) -> dict[str, Any]:
    return {}


def _decompressed(file: io.BufferedReader) -> IO[bytes] | gzip.GzipFile:
    return gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file


def _content(request: Request) -> bytes:
    check_size(request.path.stat().st_size)
    with request.path.open("rb") as file:
        stream = _decompressed(file)
        return file.read() if stream is file else read_within_limit(stream)


def _head(stream: IO[bytes] | gzip.GzipFile) -> tuple[bytes, bool]:
    """The start of a file, and whether more follows."""
    head = stream.read(_HEAD_BYTES)
    while max(map(head.count, b"\r\n")) < _HEAD_LINES and len(head) < BLOCK_BYTES:
        if not (more := stream.read(_HEAD_BYTES)):
            break
        head += more
    return head, bool(stream.read(1))


def _whole_characters(head: bytes) -> bytes:
    """The start of a file, cut where no UTF-8 or UTF-16 character is split."""
    end = len(head)
    while end and (end % 2 or head[end - 1] >= 0x80):
        end -= 1
    return head[:end]


def _encoding(content: bytes) -> str:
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


def _dialect(head: bytes, is_cut: bool, encoding: str, request: Request) -> Dialect:
    text = codecs.getincrementaldecoder(encoding)().decode(head).removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    content = b"".join(without_lines([text.encode()], request.skip, {}))
    if is_cut and b"\n" in content:  # It ends within a record.
        end = open_quote(content, request.sep or ",") or len(content)
        content = content[: content.rfind(b"\n", 0, end) + 1]
    return sniff(content.decode(), request)


def _utf8_chunks(stream: IO[bytes] | gzip.GzipFile, encoding: str) -> Iterator[bytes]:
    """The file as UTF-8 with "\\n" after every line."""
    chunks: Iterator[bytes] = iter(lambda: stream.read(BLOCK_BYTES), b"")
    if codecs.lookup(encoding).name != "utf-8":
        chunks = map(str.encode, codecs.iterdecode(chunks, encoding))
    previous = b""
    for chunk in chunks:
        ending = chunk[-1:]
        if previous in (b"", b"\r"):
            chunk = chunk.removeprefix(b"\n" if previous else codecs.BOM_UTF8)
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk
        previous = ending
    if previous not in (b"\n", b"\r"):
        yield b"\n"


def _cells(table: pa.Table, positions: Iterable[int], request: Request) -> dict[int, Cells]:
    return {j: Cells(table.column(j), request.na, guarded=True) for j in positions}


def _all_cells(table: pa.Table, dialect: Dialect, request: Request) -> _Columns:
    plain, positions = plain_columns(table, dialect.names, request), range(table.num_columns)
    others = _cells(table, (j for j in positions if j not in plain), request)
    return {j: plain.get(j) or others[j] for j in positions}


def _survey(
    cells: _Columns, rows: int, first_row: int, dialect: Dialect, request: Request
) -> list[Evidence]:
    def survey(j: int) -> Evidence:
        if isinstance(column := cells[j], Plain):
            return column.evidence
        return column.survey(first_row, is_label=request.is_label(dialect.names[j]))

    return map_columns(survey, cells, rows)


def _plan(
    evidence: list[Evidence], dialect: Dialect, encoding: str, body: Body, request: Request
) -> _Plan:
    names = kept_columns(dialect.names, [column.filled for column in evidence])
    measured = {j for j, name in names.items() if name and not request.is_label(name)}
    agreed = file_mark(evidence[j] for j in measured)
    columns = {}
    for j, name in names.items():
        reading = choose_reading(
            name,
            evidence[j],
            is_label=request.is_label(dialect.names[j]),
            decimal=request.decimal,
            agreed=agreed,
            sep=dialect.sep if len(dialect.names) > 1 else ",",
        )
        # Row names such as "1.1" and "1.10" are different labels.
        columns[j] = name, Reading("text") if not name and reading.kind == "real" else reading

    def totals(j: int) -> tuple[float, int, str] | None:
        if j not in measured or columns[j][1].kind not in ("whole", "real"):
            return None
        mark = columns[j][1].mark
        return evidence[j].sums[mark == ","], evidence[j].count, mark

    check_no_totals(body.tail, totals, request)
    used = [r.mark for j, (_, r) in columns.items() if evidence[j].doubt and r.kind != "text"]
    decimal = request.decimal or agreed or next(iter(used), None)
    source = {
        "sep": dialect.sep,
        "decimal": decimal or ".",
        "encoding": encoding,
        "header": dialect.top.header.line if dialect.top.header else 0,
        "skipped": listed_lines(body.skipped),
        "empty_rows": body.empty_rows,
    }
    return _Plan(columns, source, decimal)

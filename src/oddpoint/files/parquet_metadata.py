"""What must be known of a Parquet file before it is read: its size, index and categories."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import compute, parquet

from oddpoint.files.columns import masked_type
from oddpoint.files.layout import check_distinct
from oddpoint.files.request import Request, check_width

_TEXT_TYPES = ("string", "binary", "string_view", "binary_view")
#: Without a buffer, Arrow loads a whole row group, which may be the whole file.
_BUFFERED = {"buffer_size": 2**16, "pre_buffer": False}


def opened(request: Request) -> parquet.ParquetFile:
    """The file, once its width and names are checked."""
    file = parquet.ParquetFile(request.path, **_BUFFERED)
    check_width(file.metadata.num_columns)
    check_distinct(file.schema_arrow.names)
    return file


def tables_of(file: parquet.ParquetFile, names: list[str], rows: int = 2**20) -> Iterator[pa.Table]:
    """These columns, some rows at a time, and at least once."""
    if not file.metadata.num_rows:
        yield file.schema_arrow.empty_table().select(names)
    for group in range(file.num_row_groups):
        for batch in file.iter_batches(rows, row_groups=[group], columns=names):
            yield pa.Table.from_batches([batch]).select(names)


def column_chunks(file: parquet.ParquetFile) -> Iterator[parquet.ColumnChunkMetaData]:
    """The description of each column in each group of rows."""
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        yield from map(group.column, range(group.num_columns))


def text_sizes(
    request: Request, file: parquet.ParquetFile, names: list[str]
) -> Iterator[tuple[int, int]]:
    """Rows and their bytes of text, a block at a time. The file holds a repeated text only once."""
    schema = file.schema_arrow
    texts = [name for name in names if _holds_text(schema.field(name).type)]
    if not texts:
        return
    # Arrow cannot keep text that is stored by its differences in a dictionary.
    deltas = {
        c.path_in_schema for c in column_chunks(file) if any("DELTA" in e for e in c.encodings)
    }
    paths = [column.path for column in file.schema if column.path not in deltas]
    with parquet.ParquetFile(request.path, read_dictionary=paths, **_BUFFERED) as packed:
        for table in tables_of(packed, texts, 2**10 if deltas else 2**16):
            if table.num_rows:
                yield table.num_rows, sum(_unpacked_size(c.chunk(0)) for c in table.columns)


def _holds_text(kind: pa.DataType) -> bool:
    """Whether a column has text that is spelled out in memory, as a category's is not."""
    inner = (kind.field(j).type for j in range(kind.num_fields))
    is_text = str(kind).removeprefix("large_") in _TEXT_TYPES
    return is_text or any(map(_holds_text, inner))


def _unpacked_size(values: pa.Array) -> int:
    if pa.types.is_dictionary(values.type):
        lengths = compute.binary_length(values.dictionary).take(values.indices)
        return int(compute.sum(lengths, min_count=0).as_py())
    if pa.types.is_struct(values.type):
        return sum(map(_unpacked_size, values.flatten()))
    return _unpacked_size(values.values) if pa.types.is_nested(values.type) else int(values.nbytes)


def index_parts(file: parquet.ParquetFile) -> list[Any]:
    """What labels the rows: names of columns, or the description of one of pandas's ranges."""
    names = (schema := file.schema_arrow).names

    def labels_rows(part: Any) -> bool:
        if isinstance(part, str):
            return part in names
        # Another program may have kept the description while it dropped rows.
        rows = range(part["start"], part["stop"], part["step"])
        plain = range(file.metadata.num_rows)
        return len(rows) == len(plain) and (rows != plain or part["name"] is not None)

    described = (schema.pandas_metadata or {}).get("index_columns", [])
    unnamed = [name for name in ("", "__index_level_0__") if name in names]
    return list(filter(labels_rows, described)) or unnamed[:1]


def nullable(file: parquet.ParquetFile) -> set[str]:
    """The columns of integers or booleans that have a missing value anywhere."""
    names = {field.name for field in file.schema_arrow if masked_type(field.type)}
    found, uncounted = set(), set()
    for chunk in column_chunks(file) if names else ():
        if (name := chunk.path_in_schema) in names:
            if not (chunk.is_stats_set and chunk.statistics.has_null_count):
                uncounted.add(name)
            elif chunk.statistics.null_count:
                found.add(name)
    return found | {n for n in uncounted if any(t[n].null_count for t in tables_of(file, [n]))}


def categories(file: parquet.ParquetFile, names: list[str]) -> dict[str, pd.CategoricalDtype]:
    """The type of each such column of categories. Only pandas's notes tell of numeric ones."""
    schema, wanted = file.schema_arrow, set(names)
    ordered = {
        column["field_name"]: column["metadata"]["ordered"]
        for column in (schema.pandas_metadata or {}).get("columns", [])
        if column["pandas_type"] == "categorical"
    } | {field.name: field.type.ordered for field in schema if pa.types.is_dictionary(field.type)}
    return {n: pd.CategoricalDtype(_levels(file, n), ordered[n]) for n in wanted & ordered.keys()}


def _levels(file: parquet.ParquetFile, name: str) -> list[Any]:
    """The categories in their stored order, or else in rising order."""
    stored: dict[Any, None] = {}
    found = set()
    for chunk in (table[name].chunk(0) for table in tables_of(file, [name]) if table.num_rows):
        if pa.types.is_dictionary(chunk.type):
            stored |= dict.fromkeys(chunk.dictionary.to_pylist())
        else:
            found.update(chunk.unique().drop_null().to_pylist())
    return list(stored) or sorted(found)

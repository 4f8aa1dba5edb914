"""Reading and writing Parquet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from oddpoint.errors import OddpointError
from oddpoint.files.columns import assemble, masked_type, to_pandas
from oddpoint.files.layout import check_distinct
from oddpoint.files.request import Progress, Request, check_size, check_width, find_names
from oddpoint.files.typed import without_codes

BATCH_CELLS = 2**22
_CELL_BYTES = 8


def read(request: Request) -> pd.DataFrame:
    """The whole table."""
    with _opened(request) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        stored = sum(group.total_byte_size for group in groups)
        check_size(max(stored, _CELL_BYTES * file.metadata.num_rows * file.metadata.num_columns))
        table = file.read()
        nullable = {name for name in table.column_names if table[name].null_count}
        return without_codes(_frame(table, _index_name(file), nullable, 1), request)


def batches(
    request: Request, columns: Sequence[str] | None, progress: Progress | None
) -> Iterator[pd.DataFrame]:
    """The table a few million cells at a time."""
    with _opened(request) as file:
        schema, index = file.schema_arrow, _index_name(file)
        names = [name for name in schema.names if name != index]
        names = names if columns is None else find_names(columns, names, "column")
        names += [] if index is None else [index]
        nullable = {n for n in names if masked_type(schema.field(n).type) and _has_nulls(file, n)}
        levels = {
            n: _levels(file, n) for n in names if pa.types.is_dictionary(schema.field(n).type)
        }
        done = 0
        for table in _tables(file, names):
            frame = _frame(table, index, nullable, done + 1)
            for name in levels.keys() - {index}:
                frame[name] = frame[name].cat.set_categories(levels[name])
            yield without_codes(frame, request)
            done += table.num_rows
            if progress:
                progress(done, file.metadata.num_rows)


def write(tables: Iterator[pa.Table], path: Path) -> None:
    """The first table sets the column types; a column with no value there is taken for text."""
    first = next(tables)
    schema = pa.schema([field.with_type(_roomy(field.type)) for field in first.schema])
    # Measurements rarely repeat, and trying a dictionary on them doubles the time.
    repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with parquet.ParquetWriter(path, schema, use_dictionary=repeating) as writer:
        writer.write_table(first.cast(schema))
        del first
        for table in tables:
            try:
                writer.write_table(table.cast(schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise OddpointError(
                    f"A batch does not fit the column types of the first ({error})."
                ) from error


def _roomy(kind: pa.DataType) -> pa.DataType:
    """A type that later batches fit too, though they hold more categories or the first text."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _roomy(kind.value_type), kind.ordered)
    return pa.string() if pa.types.is_null(kind) else kind


def _opened(request: Request) -> parquet.ParquetFile:
    # Without a buffer, Arrow loads a whole row group, which may be the whole file.
    file = parquet.ParquetFile(request.path, buffer_size=2**16, pre_buffer=False)
    check_width(file.metadata.num_columns)
    check_distinct(file.schema_arrow.names)
    return file


def _tables(file: parquet.ParquetFile, names: list[str]) -> Iterator[pa.Table]:
    if not file.metadata.num_rows:
        yield file.schema_arrow.empty_table().select(names)
    rows = max(1, BATCH_CELLS // max(4, len(names)))
    for group in range(file.num_row_groups):
        for batch in file.iter_batches(rows, row_groups=[group], columns=names):
            yield pa.Table.from_batches([batch]).select(names)


def _index_name(file: parquet.ParquetFile) -> str | None:
    """The column of row names: pandas's unnamed index, or one with no name."""
    return next((n for n in ("", "__index_level_0__") if n in file.schema_arrow.names), None)


def _has_nulls(file: parquet.ParquetFile, name: str) -> bool:
    place = [file.schema.column(j).path for j in range(len(file.schema))].index(name)
    counts = [
        file.metadata.row_group(g).column(place).statistics for g in range(file.num_row_groups)
    ]
    if all(count is not None and count.has_null_count for count in counts):
        return any(count.null_count for count in counts)
    return any(table[name].null_count for table in _tables(file, [name]))


def _levels(file: parquet.ParquetFile, name: str) -> list[Any]:
    levels: dict[Any, None] = {}
    for table in _tables(file, [name]):
        for chunk in table[name].chunks:
            levels |= dict.fromkeys(chunk.dictionary.to_pylist())
    return list(levels)


def _frame(table: pa.Table, index: str | None, nullable: set[str], first_row: int) -> pd.DataFrame:
    columns = {}
    for name, values in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_decimal(values.type):  # By way of text, to be correctly rounded.
            values = values.cast(pa.string()).cast(pa.float64())
        # As Python objects, dates would lose their type in a batch that happens to have none.
        is_date = pa.types.is_date(values.type)
        columns["" if name == index else name] = (
            pd.arrays.ArrowExtensionArray(values)
            if is_date
            else to_pandas(values, nullable=name in nullable)
        )
    return assemble(columns, table.num_rows, first_row)

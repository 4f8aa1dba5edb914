"""Reading and writing Parquet."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from oddpoint.errors import OddpointError
from oddpoint.files.columns import assemble, masked_type, to_pandas
from oddpoint.files.parquet_survey import (
    categorical,
    column_chunks,
    has_nulls,
    index_parts,
    levels_of,
    opened,
    tables_of,
    text_sizes,
)
from oddpoint.files.request import Progress, Request, check_size, find_names
from oddpoint.files.typed import text_of_gaps, without_codes

BATCH_CELLS = 2**22
#: The most text in a batch, in bytes.
_BATCH_TEXT = 2**26
_CELL_BYTES = 8


def read(request: Request) -> pd.DataFrame:
    """The whole table."""
    with opened(request) as file:
        chunks = list(column_chunks(file))
        size = _CELL_BYTES * sum(chunk.num_values for chunk in chunks)
        check_size(max(size, sum(chunk.total_uncompressed_size for chunk in chunks)))
        for _, text in text_sizes(request, file, file.schema_arrow.names):
            check_size(size := size + text)
        table = file.read()
        nullable = {
            n for n, c in zip(table.column_names, table.columns, strict=True) if c.null_count
        }
        levels = {name: levels_of([table], name) for name in categorical(file)}
        return without_codes(_frame(file, table, nullable, levels, 0), request)


def batches(
    request: Request, columns: Sequence[str] | None, progress: Progress | None
) -> Iterator[pd.DataFrame]:
    """The table a few million cells at a time."""
    with opened(request) as file:
        schema, index = file.schema_arrow, index_parts(file)
        names = schema.names
        if columns is not None:
            ranges = [part["name"] for part in index if isinstance(part, dict) and part["name"]]
            names = find_names(columns, [*names, *ranges], "column")
        stored = set(schema.names)
        names = [n for n in names if n in stored and n not in index]
        names += [part for part in index if isinstance(part, str)]
        widest = max((text / rows for rows, text in text_sizes(request, file, names)), default=0)
        rows = max(1, min(BATCH_CELLS // max(4, len(names)), int(_BATCH_TEXT / (widest + 1))))
        nullable = {n for n in names if masked_type(schema.field(n).type) and has_nulls(file, n)}
        levels = {n: levels_of(tables_of(file, [n]), n) for n in categorical(file) if n in names}
        done = 0
        for table in tables_of(file, names, rows):
            yield without_codes(_frame(file, table, nullable, levels, done), request)
            done += table.num_rows
            if progress:
                progress(done, file.metadata.num_rows)


def with_text(request: Request, *, streamed: bool) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """The table, whole or in batches, beside the codes that `na` made missing."""
    if request.na:
        plain = replace(request, na=())
        for stored in batches(plain, None, None) if streamed else [read(plain)]:
            frame = without_codes(stored.copy(), request)
            if len(frame):
                yield frame, text_of_gaps(frame, stored)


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


def _frame(
    file: parquet.ParquetFile,
    table: pa.Table,
    nullable: set[str],
    levels: "dict[str, pd.Index[Any]]",
    done: int,
) -> pd.DataFrame:
    """The table for pandas, given that `done` rows of the file came before it."""
    columns = {}
    for name, values in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_decimal(values.type):  # By way of text, to be correctly rounded.
            values = values.cast(pa.string()).cast(pa.float64())
        # As Python objects, dates would lose their type in a batch that happens to have none.
        is_date = pa.types.is_date(values.type)
        columns[name] = (
            pd.arrays.ArrowExtensionArray(values)
            if is_date
            else to_pandas(values, nullable=name in nullable)
        )
    for name, is_ordered in categorical(file).items():
        if name in columns:
            columns[name] = pd.Categorical(columns[name], levels[name], is_ordered)
    labels: list[pd.Index[Any]] = []
    for part in index_parts(file):
        if isinstance(part, dict):
            whole = pd.RangeIndex(part["start"], part["stop"], part["step"], name=part["name"])
            labels.append(whole[done : done + table.num_rows])
        else:
            is_named = part and not part.startswith("__index_level_")
            labels.append(pd.Index(columns.pop(part), name=part if is_named else None))
    frame = assemble(columns, table.num_rows, done + 1)
    if len(labels) > 1:
        frame.index = pd.MultiIndex.from_arrays(labels)
    elif labels and (labels[0].name is not None or not labels[0].equals(frame.index)):
        frame.index = labels[0]
    return frame

"""Reading and writing Parquet."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from oddpoint.errors import OddpointError
from oddpoint.files import parquet_metadata as metadata
from oddpoint.files.columns import assemble, to_pandas
from oddpoint.files.request import Parts, Request, check_size, find_names
from oddpoint.files.typed import text_of_gaps, without_na

BATCH_CELLS = 2**22
#: The most text in a batch, in bytes.
_BATCH_TEXT = 2**26
_CELL_BYTES = 8


def read(request: Request) -> Parts:
    """The table, whole or a few million cells at a time."""
    if request.is_repeat and not request.na:  # No cell has a text.
        return
    with metadata.opened(request) as file:
        names, index, done = file.schema_arrow.names, metadata.index_parts(file), 0
        if request.columns is not None:
            ranges = [part["name"] for part in index if isinstance(part, dict) and part["name"]]
            wanted, stored = find_names(request.columns, [*names, *ranges], "column"), set(names)
            names = [n for n in wanted if n in stored and n not in index]
            names += [part for part in index if isinstance(part, str)]
        tables = _tables(request, file, names)
        nullable, categories = metadata.nullable(file), metadata.categories(file, names)
        for table in tables:
            coded = _frame(table, index, nullable, categories, done)
            frame = without_na(coded, request)
            yield frame, partial(text_of_gaps, frame, coded)
            request.progress(done := done + table.num_rows, file.metadata.num_rows)


def _tables(request: Request, file: parquet.ParquetFile, names: list[str]) -> Iterator[pa.Table]:
    """Batches of bounded size, or the whole table if that is within the limit."""
    sizes = metadata.text_sizes(request, file, names)
    if request.streamed:
        widest = max((text / rows for rows, text in sizes), default=0)
        rows = min(BATCH_CELLS // max(4, len(names)), int(_BATCH_TEXT / (widest + 1)))
        return metadata.tables_of(file, names, max(1, rows))
    chunks = list(metadata.column_chunks(file))
    size = _CELL_BYTES * sum(chunk.num_values for chunk in chunks)
    check_size(max(size, sum(chunk.total_uncompressed_size for chunk in chunks)))
    for _, text in sizes:
        check_size(size := size + text)
    return iter([file.read()])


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
    table: pa.Table, index: list[Any], nullable: set[str], categories: dict[str, Any], done: int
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
    columns |= {
        name: pd.Categorical(columns[name], dtype=kind) for name, kind in categories.items()
    }
    labels: list[pd.Index[Any]] = []
    for part in index:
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

"""Writing CSV, TSV and JSON. Arrow's kernels spell the cells and join them into lines."""

import json
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from oddpoint.files.cells import bytes_of, may_hold
from oddpoint.files.columns import map_columns
from oddpoint.tables import numbers as spelling

#: Cells spelled by one thread at a time.
_SLICE_CELLS = 2**18
#: Each slice costs some calls for each column, which would be most of the work on a wide table.
_FEWEST_ROWS = 300
#: Text that starts like a formula but that a spreadsheet cannot run: a lone sign, or a number.
_HARMLESS = r"^ *(?:[-+]+|[-+][0-9., ]*[0-9](?:[eE][-+]?[0-9]+)? ?%?)$"


def write_csv(tables: Iterable[pa.Table], path: Path, sep: str = ",") -> None:
    """Text is quoted and numbers are not, as in R's write.csv. A missing value is left empty."""

    def lines(batch: pa.RecordBatch) -> pa.Array:
        cells = list(map(_csv_cells, batch.columns))
        joined = pc.binary_join_element_wise(*cells, sep, null_handling="replace")
        # A row of bare separators would be skipped when it is read again.
        joined = _replaced(joined, sep * (len(cells) - 1), sep.join(["NA"] * len(cells)))
        return pc.binary_join_element_wise(joined, "\n", "")

    with path.open("wb") as file:
        for table in tables:
            if not file.tell():
                names = _csv_cells(pa.array(table.column_names, pa.string())).to_pylist()
                file.write(f"{sep.join(names)}\n".encode())
            file.writelines(spelled_lines(table, lines))


write_tsv = partial(write_csv, sep="\t")


def write_json(tables: Iterable[pa.Table], path: Path) -> None:
    """An array with one object per row. JSON has no infinity, so that is the text "Inf"."""

    def objects(batch: pa.RecordBatch) -> pa.Array:
        parts: list[object] = []
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            key = json.dumps(name or "_row", ensure_ascii=False)  # As jsonlite names row names.
            parts += [f", {key}: " if parts else f",\n{{{key}: ", _json_cells(column)]
        return pc.binary_join_element_wise(*parts, "}", "")

    with path.open("wb") as file:
        file.write(b"[")
        for table in tables:
            for text in spelled_lines(table, objects):
                file.write(text[1:] if file.tell() == 1 else text)
        file.write(b"\n]\n")


def spelled_lines(
    table: pa.Table, spell: Callable[[pa.RecordBatch], pa.Array]
) -> Iterator[pa.Buffer]:
    """The bytes of the table's lines, in order."""
    rows = max(_FEWEST_ROWS, _SLICE_CELLS // max(1, table.num_columns))
    batches = [batch for batch in table.to_batches(rows) if batch.num_rows]
    step = 4 * pa.cpu_count()
    for start in range(0, len(batches), step):
        yield from map(bytes_of, map_columns(spell, batches[start : start + step], table.num_rows))


def clock(span: timedelta) -> str:
    """A duration as hours, minutes and seconds: 25:00:00."""
    minutes, rest = divmod(abs(span), timedelta(minutes=1))
    seconds = f"{rest.total_seconds():012.9f}".rstrip("0").rstrip(".")
    return f"{'-' * (span < timedelta())}{minutes // 60:02}:{minutes % 60:02}:{seconds}"


def _replaced(cells: pa.Array, old: str, new: str) -> pa.Array:
    found = pc.equal(cells, old)
    return pc.if_else(found, new, cells) if pc.any(found).as_py() else cells


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _as_text(values: pa.Array) -> pa.Array:
    """Each value's shortest spelling that reads back as the same value."""
    kind = values.type
    if pa.types.is_floating(kind):
        values = values.cast(pa.float64())
        cells = values.cast(pa.string())
        if pc.any(pc.or_(pc.is_inf(values), pc.equal(values, 0.0))).as_py():
            for old, new in (("inf", "Inf"), ("-inf", "-Inf"), ("-0", "-0.0")):
                cells = _replaced(cells, old, new)
        return cells
    if pa.types.is_timestamp(kind) and kind.tz is None:
        cells = values.cast(pa.string())
        return pc.replace_substring_regex(
            cells, r"(?: 00:00:00)?(?:\.0+)?$", "", max_replacements=1
        )
    if pa.types.is_duration(kind):
        return pa.array([v if v is None else clock(v) for v in values.to_pylist()], pa.string())
    if pa.types.is_binary(kind) or pa.types.is_timestamp(kind):
        spelled = [None if value is None else str(value) for value in values.to_pylist()]
        return pa.array(spelled, pa.string())
    return values.cast(pa.string())


def _typed_cells(values: pa.Array, text: pa.Array) -> pa.Array:
    """Cells as they were typed, where that is known. Numbers and missing values go unquoted."""
    if _is_number(values.type) or pa.types.is_boolean(values.type):
        if not (text.null_count or values.null_count or may_hold(text, '",\t\n')):
            return text
        bare = pc.invert(pc.match_substring_regex(text, '[",\t\n]'))
    else:  # The value has lost the apostrophe that shields a formula, and will get it again.
        text = pc.if_else(pc.starts_with(text, "'"), None, text)
        bare = pc.is_null(values)
    if values.null_count:
        unsafe = pc.match_substring_regex(text, f'[",\t\n]|^{spelling.FORMULA_START}')
        safe = pc.or_(pc.invert(unsafe), pc.match_substring_regex(text, "^-[-0-9.]*$"))
        bare = pc.if_else(pc.is_null(values), safe, bare)
    cells = text if pc.all(bare).as_py() else pc.if_else(bare, text, _csv_cells(text))
    return pc.coalesce(cells, _csv_cells(values)) if cells.null_count else cells


def _csv_cells(values: pa.Array) -> pa.Array:
    if pa.types.is_struct(values.type):
        return _typed_cells(*values.flatten())
    if pa.types.is_dictionary(values.type):
        return _csv_cells(values.dictionary).take(values.indices)
    if pa.types.is_boolean(values.type):
        return pc.if_else(values, "TRUE", "FALSE")
    if _is_number(values.type):
        return _as_text(values)
    encoded = _as_text(values).dictionary_encode()  # Labels repeat, so each is examined once.
    cells = encoded.dictionary
    risky = pc.match_substring_regex(cells, f"^{spelling.FORMULA_START}")
    if pc.any(risky).as_py():
        risky = pc.and_not(risky, pc.match_substring_regex(cells, _HARMLESS))
        cells = pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)
    return _quoted(pc.replace_substring(cells, '"', '""')).take(encoded.indices)


def _json_cells(values: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    cells = _as_text(values)
    if _is_number(values.type):
        cells = _replaced(_replaced(cells, "Inf", '"Inf"'), "-Inf", '"-Inf"')
        cells = _replaced(cells, "nan", "null")
    elif pc.any(pc.match_substring_regex(cells, r'["\\\x00-\x1f]')).as_py():
        cells = pa.array([json.dumps(cell, ensure_ascii=False) for cell in cells.to_pylist()])
    elif not pa.types.is_boolean(values.type):
        cells = _quoted(cells)
    return pc.fill_null(cells, "null")


def _quoted(cells: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise('"', cells, '"', "")

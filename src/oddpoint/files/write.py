"""The entry points for writing: check the target, and hand Arrow tables to its format."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from oddpoint.atomic import FilePath, atomic_path, check_target
from oddpoint.errors import OddpointError
from oddpoint.files.originals import paired, restored, with_texts
from oddpoint.files.request import Texts
from oddpoint.wording import quoted

#: The module and function that write each extension.
_WRITERS = {
    ".csv": ("text_output", "write_csv"),
    ".tsv": ("text_output", "write_tsv"),
    ".json": ("text_output", "write_json"),
    ".xlsx": ("xlsx_output", "write"),
    ".parquet": ("parquet", "write"),
}


def check_output(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Raise, before any work is done, what `write_table` would raise about `path`.

    Examples
    --------
    >>> check_output("flags.doc")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    oddpoint.errors.OddpointError: Cannot write flags.doc: its extension ...
    """
    check_target(path, inputs)
    if Path(path).suffix.lower() not in _WRITERS:
        raise OddpointError(
            f"Cannot write {path}: its extension must be one of {', '.join(_WRITERS)}."
        )


def write_table(
    frame: pd.DataFrame, path: FilePath, *, inputs: Iterable[FilePath] = (), as_typed: bool = False
) -> None:
    """Write a table with its values unchanged, so that it appears whole or not at all.

    Parameters
    ----------
    frame : pandas.DataFrame
        Its index becomes the first column, unless it only counts the rows from 0 or 1.
    path : str or path
        The extension gives the format: .csv, .tsv, .xlsx, .parquet or .json.
    inputs : iterable of paths
        Files that must not be replaced, under any name or link.
    as_typed : bool
        For a frame that came from `read_table`, write each unchanged cell as the file has it:
        ``1.10``, ``NA`` or ``-999``, and not 1.1 or an empty cell.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_table(pd.DataFrame({"id": ["007"], "x": [0.1 + 0.2]}), Path(folder, "t.csv"))
    ...     print(Path(folder, "t.csv").read_text())
    "id","x"
    "007",0.30000000000000004
    <BLANKLINE>
    """
    _write(with_texts([frame], streamed=False) if as_typed else [(frame, {})], path, inputs)


def write_batches(
    frames: Iterable[pd.DataFrame],
    path: FilePath,
    *,
    inputs: Iterable[FilePath] = (),
    as_typed: bool = False,
) -> None:
    """Write frames with the same columns as one table, holding one at a time in memory.

    The arguments are those of `write_table`. If `frames` raises, `path` is left as it was.
    """
    parts = with_texts(frames, streamed=True) if as_typed else ((frame, {}) for frame in frames)
    _write(parts, path, inputs)


def _write(
    parts: Iterable[tuple[pd.DataFrame, Texts]], path: FilePath, inputs: Iterable[FilePath]
) -> None:
    check_output(path, inputs)
    suffix = Path(path).suffix.lower()
    module, function = _WRITERS[suffix]
    write = getattr(import_module(f"{__package__}.{module}"), function)
    with atomic_path(path) as draft:
        write(_tables(parts, restored if suffix in (".json", ".parquet") else paired), draft)


def _tables(
    parts: Iterable[tuple[pd.DataFrame, Texts]], combine: Callable[[pa.Array, pa.Array], pa.Array]
) -> Iterator[pa.Table]:
    """The frames in Arrow form. The first decides whether the index is written."""
    names: list[str] | None = None
    next_row = None
    for frame, texts in parts:
        index = frame.index
        if names is None and (_counts_from(index, 0) or _counts_from(index, 1)):
            next_row = index[0] if len(index) else 1
        if next_row is None:
            labels = [index.get_level_values(level) for level in range(index.nlevels)]
        elif _counts_from(index, next_row) or _counts_from(index, 0):
            labels, next_row = [], next_row + len(index)
        else:
            raise OddpointError(
                "The first batch has plain row numbers, but a later one has row labels. "
                "Give the index a name, so that it is written for every batch."
            )
        found = _names(labels, frame)
        if names not in (None, found):
            raise OddpointError(f"A batch has the columns {quoted(found)}, unlike the first.")
        names = found
        bare = pd.DataFrame(frame, copy=False)  # Each column would get a deep copy of the attrs.
        columns: list[Any] = [*labels, *(column for _, column in bare.items())]
        arrays = zip(names, map(_arrow, columns), strict=True)
        yield pa.table({n: combine(a, texts[n]) if n in texts else a for n, a in arrays})
    if not names:
        raise OddpointError("There is nothing to write: the table has no columns.")


def _counts_from(index: "pd.Index[Any]", start: int) -> bool:
    counter = pd.RangeIndex(start, start + len(index))
    return isinstance(index, pd.RangeIndex) and index.name is None and index.equals(counter)


def _names(labels: "list[pd.Index[Any]]", frame: pd.DataFrame) -> list[str]:
    names = [str(name) for name in frame.columns]
    if repeated := frame.columns[pd.Index(names).duplicated()].tolist():
        raise OddpointError(f"More than one column is named {quoted(repeated)}. Rename them.")
    for level in reversed(labels):
        # R's row names have an empty header, and read_table makes such a column the index again.
        name = str(level.name) if level.name is not None else "" if len(labels) == 1 else "row"
        while name in names:
            name += "_"
        names.insert(0, name)
    return names


def _arrow(column: "pd.Series[Any] | pd.Index[Any]") -> pa.Array:
    """A column in Arrow form, as text if its values have no one type there."""
    try:
        is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"
        values = pa.array(column.to_numpy() if is_plain else column, from_pandas=True)
        kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
        if not isinstance(kind, pa.BaseExtensionType) and not pa.types.is_nested(kind):
            return values
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    pairs = zip(column, column.isna(), strict=True)
    return pa.array([None if missing else str(value) for value, missing in pairs], pa.string())

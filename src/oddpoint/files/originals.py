"""A table's cells as they were typed in its file, so that output does not respell them.

Unless the cells were kept, the file is read again for this, which costs a plain run nothing. A
cell's text is used only if the table still holds the value that the text gives.
"""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.files.read import read_again
from oddpoint.files.request import Texts
from oddpoint.tables.numbers import parse_numbers


def with_texts(
    frames: Iterable[pd.DataFrame], *, streamed: bool
) -> Iterator[tuple[pd.DataFrame, Texts]]:
    """Each frame with its cells' text. The frames are a whole table, or `read_batches`'s."""
    parts = None
    for frame in frames:
        source = frame.attrs.get("source", {})
        texts: Texts = {}
        if "call" in source and len(frame):
            parts = parts or read_again(source["call"], streamed=streamed)
            try:
                if part := next(parts, None):
                    texts = _still_true(frame, *part)
            except OddpointError as error:
                message = f"The values are written, but not as they were typed. {error}"
                warnings.warn(message, OddpointWarning, stacklevel=2)
        yield frame, texts


def _still_true(frame: pd.DataFrame, fresh: pd.DataFrame, texts: Texts) -> Texts:
    """The texts of the frame's rows, without those of cells that were changed after reading."""
    if not frame.index.equals(fresh.index):
        if not fresh.index.is_unique or frame.index.nlevels != fresh.index.nlevels:
            return {}
        rows = fresh.index.get_indexer(frame.index)
        if (rows < 0).any():
            return {}
        fresh, texts = fresh.iloc[rows], {name: text.take(rows) for name, text in texts.items()}
    if frame.iloc[:, : fresh.shape[1]].equals(fresh):
        return texts
    shared = [name for name in fresh if name in frame and isinstance(frame[name], pd.Series)]
    same = {name: _same(frame[name], fresh[name]) for name in shared}
    # Rows that were sorted and numbered afresh agree with the file only by chance.
    intact = [name for name in shared if same[name].all()]
    if 2 * len(intact) < len(shared) - 1 and not any(fresh[name].is_unique for name in intact):
        return {}
    same[""] = np.ones(len(frame), dtype=bool)
    return {name: pc.if_else(same[name], texts[name], None) for name in texts if name in same}


def _same(now: "pd.Series[Any]", read: "pd.Series[Any]") -> Any:
    if now.equals(read):
        return np.ones(len(now), dtype=bool)
    ours, theirs = (
        np.where(cells.isna(), np.array(None), cells.astype(object)) for cells in (now, read)
    )
    return np.array([np.ndim(a) == 0 and a == b for a, b in zip(ours, theirs, strict=True)])


def paired(values: pa.Array, text: pa.Array) -> pa.Array:
    """One column that holds both, for a writer to choose from."""
    return pc.make_struct(values, text, field_names=["value", "text"])


def restored(values: pa.Array, text: pa.Array) -> pa.Array:
    """Values for a format with types: what was read as missing returns if the type can hold it."""
    kind = values.type
    if not values.null_count or text.null_count == len(text):
        return values
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return pc.coalesce(values, pc.if_else(pc.equal(text, ""), None, text).cast(kind))
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        is_gap = np.asarray(pc.is_null(values))
        codes = np.full(len(values), np.nan)
        codes[is_gap] = parse_numbers(text.filter(is_gap).to_pandas()).values
        return pc.coalesce(values, pa.array(codes, from_pandas=True).cast(kind, safe=False))
    return values

"""Accept any kind of table, and find its columns by name."""

from __future__ import annotations

import difflib
import os
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.wording import quoted

_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


def as_frame(data: Any) -> pd.DataFrame:
    """``data`` as a DataFrame of its own, sharing the values where that is safe."""
    if isinstance(data, pd.Series):
        data = data.to_frame("x" if data.name is None else data.name)
    if isinstance(data, pd.DataFrame):
        return data.copy(deep=not _COPIES_ON_WRITE)
    if isinstance(data, str | os.PathLike):
        raise OddpointError(f"`data` is a file name; pass op.read_table({os.fspath(data)!r}).")
    if isinstance(data, np.ndarray | Mapping | list | tuple):
        try:
            return pd.DataFrame(data, copy=False)
        except ValueError as error:
            raise OddpointError(f"`data` is not rows by columns: {error}.") from None

    import narwhals as nw

    table = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(table, nw.Series):
        table = table.to_frame()
    if isinstance(table, nw.LazyFrame):
        table = table.collect()
    if not isinstance(table, nw.DataFrame):
        raise OddpointError(
            f"`data` is a {type(data).__name__}; pass a pandas, Polars or Arrow table or an array."
        )
    return table.to_pandas()


def as_list(names: Any) -> list[Any]:
    """One name or several, as a list."""
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def find_columns(wanted: Any, present: Sequence[Hashable], argument: str) -> list[Hashable]:
    """The columns that ``wanted`` names. Case and outer spaces matter only to break a tie."""
    exact: dict[Hashable, list[Hashable]] = {}
    loose: dict[str, list[Hashable]] = {}
    for column in present:
        exact.setdefault(column, []).append(column)
        loose.setdefault(folded(column), []).append(column)
    found = []
    for name in as_list(wanted):
        matches = isinstance(name, Hashable) and (exact.get(name) or loose.get(folded(name)))
        if not matches:
            close = difflib.get_close_matches(str(name), list(map(str, present)), n=1)
            raise OddpointError(
                f"There is no column {str(name)!r} (named in {argument}). "
                + (f"Did you mean {close[0]!r}? " if close else "")
                + f"The columns are {quoted(present, 30)}."
            )
        if len(matches) > 1:
            raise OddpointError(f"{len(matches)} columns are named {name!r}; rename them.")
        if matches[0] in found:
            raise OddpointError(f"Column {name!r} is named twice in {argument}; name it once.")
        found.append(matches[0])
    return found


def folded(name: object) -> str:
    """A name without regard to case, letter width and outer spaces."""
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()

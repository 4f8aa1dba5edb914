"""Accept any kind of table, and find its columns by name."""

from __future__ import annotations

import difflib
import os
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.wording import quoted

_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


def as_frame(data: Any) -> pd.DataFrame:
    """``data`` as a DataFrame of its own, which no later edit of ``data`` can change."""
    if isinstance(data, pd.Series):
        data = data.to_frame("x" if data.name is None else data.name)
    if isinstance(data, pd.DataFrame):
        return data.copy(deep=not _COPIES_ON_WRITE)
    if isinstance(data, str | os.PathLike):
        raise OddpointError(f"`data` is a file name; pass op.read_table({os.fspath(data)!r}).")
    if isinstance(data, np.ndarray | Mapping | list | tuple):
        try:
            if isinstance(data, np.ndarray):
                return pd.DataFrame(data.copy(order="K"), copy=False)
            return pd.DataFrame(data, copy=True)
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
    frame = table.to_pandas()
    for name, kind in table.schema.items():
        # As floats, 1 would be labelled 1.0, and large ids would merge.
        if kind.is_integer() and name in frame and frame[name].dtype.kind == "f":
            whole = table[name].fill_null(0).to_numpy()
            frame[name] = pd.arrays.IntegerArray(whole.copy(), table[name].is_null().to_numpy())
    return frame


class CommaList(list[str]):
    """Names from a command line, split at commas, of which some may belong to a name."""


def as_list(names: Any) -> list[Any]:
    """One name or several, as a list."""
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def find_columns(
    wanted: Any,
    present: Sequence[Hashable],
    argument: str,
    *,
    ranges: bool = False,
    passing: Sequence[Hashable] = (),
) -> list[Hashable]:
    """The columns that ``wanted`` names. Case and outer spaces matter only to break a tie.

    With ``ranges``, ``"a:d"`` stands for the columns from a to d but those in ``passing``, unless
    a column has that name.
    """
    exact = cache(lambda: _positions(present))
    loose = cache(lambda: _positions(map(folded, present)))

    def matches(name: Any) -> list[int]:
        return (exact().get(name) or loose().get(folded(name), [])) if name.__hash__ else []

    def position_of(name: Any) -> int:
        if not (positions := matches(name)):
            close = difflib.get_close_matches(str(name), list(map(str, present)), n=1)
            raise OddpointError(
                f"There is no column {str(name)!r} (named in {argument}). "
                + (f"Did you mean {close[0]!r}? " if close else "")
                + f"The columns are {quoted(present, 30)}."
            )
        if len(positions) > 1:
            raise OddpointError(f"{len(positions)} columns are named {name!r}; rename them.")
        return positions[0]

    def span(text: str) -> list[Hashable]:
        cuts = [(text[:at], text[at + 1 :]) for at, mark in enumerate(text) if mark == ":"]
        ends = max(cuts, key=lambda cut: sum(bool(matches(end)) for end in cut))
        first, last = map(position_of, ends if any(map(matches, ends)) else (text, text))
        step = 1 if first <= last else -1
        between = (present[j] for j in range(first, last + step, step))
        return [present[position_of(name)] for name in between if name not in passing]

    found: dict[Hashable, None] = {}
    names = _rejoined(wanted, present, matches) if isinstance(wanted, CommaList) else wanted
    for name in as_list(names):
        is_range = ranges and isinstance(name, str) and ":" in name and not matches(name)
        for column in span(name) if is_range else [present[position_of(name)]]:
            if column in found:
                raise OddpointError(
                    f"Column {column!r} is named twice in {argument}; name it once."
                )
            found[column] = None
    return list(found)


def _positions(names: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    found: dict[Hashable, list[int]] = {}
    for position, name in enumerate(names):
        found.setdefault(name, []).append(position)
    return found


def _rejoined(
    pieces: list[str], present: Sequence[Hashable], matches: Callable[[str], list[int]]
) -> list[Hashable]:
    """``Temp`` and ``C`` as the column ``Temp, C``, unless both are columns themselves."""
    split = {tuple(map(folded, str(n).split(","))): n for n in present if "," in str(n)}
    names, start, longest = list[Hashable](), 0, max(map(len, split), default=1)
    while start < len(pieces):
        runs = (tuple(pieces[start : start + size]) for size in range(longest, 1, -1))
        whole = (r for r in runs if tuple(map(folded, r)) in split and not all(map(matches, r)))
        run = next(whole, ())
        names.append(split[tuple(map(folded, run))] if run else pieces[start])
        start += len(run) or 1
    return names


def folded(name: object) -> str:
    """A name without regard to case, letter width and outer spaces."""
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()

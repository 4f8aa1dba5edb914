"""Take the numbers of a wide table at once. Pandas spends longer on a column than a rule does."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.tables.values import is_code, numbers_of

#: A table of more columns is taken as a block.
WIDE = 1000


def plain_block(frame: pd.DataFrame, na: Sequence[str] = ()) -> tuple[Ints, Floats]:
    """The positions of the columns that have NumPy's numbers, and a row of values for each.

    The codes ``na`` are missing in it. A column that has a code of its own is left out.
    """
    own = {code.rpartition("=")[0] for code in na if "=" in code}
    kinds = frame.dtypes.tolist()
    plain = {d for d in set(kinds) if isinstance(d, np.dtype) and d.kind in "iuf"}
    pairs = enumerate(zip(frame.columns.tolist(), kinds, strict=True))
    at = np.array([j for j, (name, kind) in pairs if kind in plain and str(name) not in own], int)
    block = np.array(pd.DataFrame(frame, copy=False).iloc[:, at].to_numpy(np.float64).T, order="C")
    for kind in plain if na else ():
        rows = np.flatnonzero([kinds[j] == kind for j in at.tolist()])
        part = block[rows]
        cells = pd.Series(part.ravel(), dtype=kind if kind.kind == "f" else float)
        block[rows] = np.where(is_code(cells, na).reshape(part.shape), np.nan, part)
    return at, block


def wide_numbers(frame: pd.DataFrame, na: Sequence[str] = ()) -> dict[Hashable, Floats]:
    """The columns of :func:`plain_block` by name, or none if the table is not wide."""
    if frame.shape[1] <= WIDE:
        return {}
    at, block = plain_block(frame, na)
    return dict(zip(frame.columns[at].tolist(), block, strict=True))


def columns_of(
    frame: pd.DataFrame, names: Collection[Hashable], na: Sequence[str]
) -> dict[Hashable, Floats]:
    """``numbers_of`` each of those columns."""
    plain = wide_numbers(frame, na) if len(names) > WIDE else {}
    return {name: plain[name] if name in plain else numbers_of(frame, name, na) for name in names}

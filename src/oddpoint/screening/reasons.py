"""Why each row that was not assessed was not."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from oddpoint.numerics.arrays import Ints
from oddpoint.tables.columns import as_numbers
from oddpoint.tables.transforms import TRANSFORMS
from oddpoint.wording import quoted

if TYPE_CHECKING:
    from oddpoint.screening.result import Screening

_FINE, _MISSING, _EXCLUDED, _INFINITE = range(4)


def reasons(result: Screening, rows: Ints) -> tuple[Ints, list[str]]:
    """The distinct reasons of those unassessed rows, and which one each has.

    A fault in the row itself comes before a fault of its group.
    """
    if not len(rows):
        return np.empty(0, dtype=np.int64), []
    sample, transforms = result.sample, result.reference.transforms
    x = sample.take(rows)
    states = np.where(np.isnan(x), np.int8(_MISSING), np.int8(_FINE))
    if result.rule.is_joint:
        states[np.isinf(x)] = _INFINITE
    for j, name in enumerate(sample.names):
        if name in transforms:
            given = as_numbers(result.data[name].iloc[rows], result.data.attrs.get("decimal", "."))
            states[np.isnan(x[:, j]) & ~np.isnan(given), j] = _EXCLUDED
    group = sample.group_of(rows)
    group[(group >= 0) & states.any(axis=1)] = sample.groups
    patterns = np.ascontiguousarray(states).view(f"V{sample.p}").ravel()
    kinds = np.unique(patterns, return_inverse=True)[1] * (sample.groups + 2) + group
    _, first, kind_of = np.unique(kinds, return_index=True, return_inverse=True)
    texts = [_reason(result, int(group[i]), states[i]) for i in first]
    text_of, distinct = pd.factorize(np.array(texts, dtype=object))
    return text_of[kind_of], list(distinct)


def reason_column(result: Screening, rows: Ints) -> pd.arrays.ArrowStringArray:
    """A reason for each of those rows, and a missing value for every other."""
    column = pa.nulls(len(result.sample), pa.large_string())
    if len(rows):
        reason_of, texts = reasons(result, rows)
        codes = np.full(len(column), -1, dtype=np.int32)
        codes[rows] = reason_of
        column = pa.array(texts, column.type).take(pa.array(codes, mask=codes < 0))
    return pd.arrays.ArrowStringArray(column)


def _reason(result: Screening, group: int, states: Ints) -> str:
    if group < 0:
        return f"no group: missing {' or '.join(quoted([name]) for name in result.groups.by)}"
    if not states.any():
        return result.assessment.obstacles.get(group, "its values are too large to score")
    names = np.fromiter(result.columns, dtype=object)
    if len(names) > 1 and (states == _MISSING).all():
        return "missing values in every column"
    parts = [
        f"{fault} in {quoted(names[states == state])}"
        for state, fault in ((_MISSING, "missing value"), (_INFINITE, "infinite value"))
        if (states == state).any()
    ]
    for name in names[states == _EXCLUDED]:
        transform = TRANSFORMS[result.reference.transforms[name]]
        parts.append(f"{quoted([name])} is {transform.excludes}, so it has no {transform.name}")
    return "; ".join(parts)

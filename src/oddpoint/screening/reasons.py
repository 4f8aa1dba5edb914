"""Why each row that was not assessed was not."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.tables.transforms import TRANSFORMS
from oddpoint.wording import quoted

if TYPE_CHECKING:
    from oddpoint.screening.result import Screening

_FINE, _MISSING, _EXCLUDED, _INFINITE, _WILD = range(5)
_WILD_SD = 4
#: A group with no reference may be of another kind than the rest, so it is allowed more.
_STRANGER_SD = 12
#: How the reason of a row ends if one of the values that it does have deserves a look.
WILD = f"more than {_WILD_SD} SD from the reference's centre"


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
            states[np.isnan(x[:, j]) & ~np.isnan(result.numbers(name)[rows]), j] = _EXCLUDED
    own = sample.group_of(rows)
    group = np.where((own >= 0) & states.any(axis=1), sample.groups, own)
    if result.rule.is_joint:
        states[_is_wild(result, x, own)] = _WILD
    patterns = np.ascontiguousarray(states).view(f"V{sample.p}").ravel()
    kinds = np.unique(patterns, return_inverse=True)[1] * (sample.groups + 2) + group
    _, first, kind_of = np.unique(kinds, return_index=True, return_inverse=True)
    texts = [_reason(result, int(group[i]), states[i]) + _wild(result, states[i]) for i in first]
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


def _is_wild(result: Screening, x: Floats, group: Ints) -> Bools:
    """Which values lie far out for their group or, if it has no reference, for every group."""
    fit = result.fit
    center, sd = np.full((2, len(fit.n) + 1, x.shape[1]), np.nan)
    usable = np.flatnonzero(fit.usable)
    with np.errstate(all="ignore"):
        if "cov" in fit.estimates:
            center[usable] = fit["center"][usable]
            sd[usable] = np.sqrt(np.diagonal(fit["cov"], axis1=1, axis2=2)[usable])
        elif "points" in fit.estimates:
            for g in usable.tolist():
                points = fit["points"][g] * fit["scale"][g] + fit["center"][g]
                center[g], sd[g] = points.mean(axis=0), points.std(axis=0, ddof=1)
        is_stranger = np.isnan(sd)
        low = np.where(
            is_stranger, np.fmin.reduce(center - _STRANGER_SD * sd), center - _WILD_SD * sd
        )
        high = np.where(
            is_stranger, np.fmax.reduce(center + _STRANGER_SD * sd), center + _WILD_SD * sd
        )
    return np.asarray(np.isfinite(x) & ((x < low[group]) | (x > high[group])))


def _wild(result: Screening, states: Ints) -> str:
    names = [result.sample.names[j] for j in np.flatnonzero(states == _WILD)]
    return f"; yet {quoted(names)} {'lies' if len(names) == 1 else 'lie'} {WILD}" if names else ""


def _reason(result: Screening, group: int, states: Ints) -> str:
    if group < 0:
        return f"no group: missing {' or '.join(quoted([name]) for name in result.groups.by)}"
    if np.isin(states, (_FINE, _WILD)).all():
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

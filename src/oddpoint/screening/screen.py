"""``op.screen``."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.rules.problems import Problem
from oddpoint.screening import guards
from oddpoint.screening.known import own_names
from oddpoint.screening.plan import as_reference, make_plan, not_among
from oddpoint.screening.protocol import Protocol, as_protocol, in_step
from oddpoint.screening.reference import Reference
from oddpoint.screening.result import Screening
from oddpoint.screening.running import run_plan
from oddpoint.tables.columns import NO_ROWS
from oddpoint.tables.frames import as_frame, as_list, folded


def screen(
    data: Any,
    columns: Any = None,
    *,
    method: str | None = None,
    by: Any = None,
    where: str | None = None,
    exclude: Any = None,
    id: Hashable = None,
    na: Any = None,
    keep_codes: bool = False,
    transform: str | Mapping[Any, str] | None = None,
    reference: Reference | str | os.PathLike[str] | None = None,
    center: Any = None,
    cov: Any = None,
    protocol: Protocol | str | os.PathLike[str] | None = None,
    **options: Any,
) -> Screening:
    """Give every row of a table a score and a flag, or the reason that it was not assessed.

    Parameters
    ----------
    data
        A pandas, Polars or Arrow table, a NumPy array or a dict of columns. It is never changed.
        One reading may be a dict or a Series of its values.
        A Dask DataFrame gives a lazy result; see ``docs/large-data.md``.
    columns
        The names of the measurements, or ranges of them such as ``"A1:O5"``. By default, the
        columns of numbers but for ids, counters, dates, codes, constants and nearly empty ones;
        ``result.left_out`` gives the reasons. An array keeps all its columns.
    method
        ``"mahalanobis"`` (the default for several columns), ``"mcd"`` or ``"lof"``, which judge
        columns together; or ``"tukey"`` (the default for one), ``"adjbox"``, ``"zscore"`` or
        ``"mad"``, which judge each alone. ``docs/methods.md`` lists them all.
    by
        One or several columns, or an array. Each group gets a reference of its own.
    where
        A condition such as ``"acc == 1"``. The other rows stay in the table, as not assessed.
    exclude
        Columns, or ranges of them, to leave out.
    id
        The column that labels the rows in the summary, explanations, plots, report and review.
    na
        Values that stand for a missing one, such as ``[-999, "Undetermined"]``, or a dict of them
        by column or range, such as ``{"q1:q5": [9]}``.
    keep_codes
        Screen values such as -999 as they are. By default they stop the screening if they lie far
        outside their column, and repeat or escape a flag.
    transform
        ``"log"``, ``"log10"``, ``"log1p"`` or ``"sqrt"`` for all columns, or a dict by column.
    reference
        A :class:`Reference`, or the path of a saved one, to score these rows against. It brings
        its method, columns, groups and transform.
    center, cov
        A known centre and covariance, in place of estimated ones.
    protocol
        A :class:`Protocol`, or the path of its TOML file, whose steps are run. Beside it, give only
        ``id``, ``na`` or ``keep_codes``.
    **options
        The method's own, such as ``level=0.975``, ``cutoff="exact"``, ``adjust="holm"``,
        ``quartiles=7``, ``threshold=3`` or ``seed=1``. See ``docs/screening.md``.

    Examples
    --------
    >>> import oddpoint as op
    >>> result = op.screen(op.sample_data("seeded"), ["x", "y"])
    >>> result.table.score[result.flagged.index].to_dict()
    {121: 86.88954054991876}
    """
    options |= {"columns": columns, "method": method, "by": by, "transform": transform}
    options |= {"reference": reference, "center": center, "cov": cov, "where": where}
    options |= {"exclude": exclude, "id": id, "na": na, "keep_codes": keep_codes}
    return run_steps(data, [options] if protocol is None else as_protocol(protocol).calls(options))


def run_steps(data: Any, calls: list[dict[str, Any]]) -> Screening:
    """:func:`screen` with the first of those arguments, and ``then`` with each of the others."""
    first, *later = calls
    with in_step(1) if later else nullcontext():
        result = _first_step(data, first)
    for arguments in later:
        result = result.then(**arguments)
    return result


def _first_step(data: Any, options: dict[str, Any]) -> Screening:
    if hasattr(type(data), "map_partitions"):
        from oddpoint.screening.chunked.dask_screen import screen_lazily

        return screen_lazily(data, options)  # type: ignore[return-value]
    result = judge(data, **options)
    guards.require_assessed(result)
    return result


def judge(data: Any, **options: Any) -> Screening:
    """:func:`screen` of a table in memory, with its scores even if no row has a verdict."""
    frame = as_frame(_as_rows(data, options))
    if not len(frame):
        raise OddpointError(NO_ROWS)
    return run_plan(make_plan(frame, is_array=isinstance(data, np.ndarray), **options), frame, {})


def _as_rows(data: Any, options: Mapping[str, Any]) -> Any:
    """One reading as a table of one row. A Series is one if its index names a wanted column."""
    if isinstance(data, Mapping) and data and all(map(pd.api.types.is_scalar, data.values())):
        return pd.DataFrame([dict(data)])
    if not isinstance(data, pd.Series) or data.index.dtype.kind != "O":
        return data
    wanted = [*as_list(options.get("columns")), *(own_names(options.get("center"), None) or ())]
    wanted += [name for value in options.values() if isinstance(value, dict) for name in value]
    if options.get("reference") is not None:
        wanted += as_reference(options["reference"]).columns
    names = {folded(name) for name in wanted if name is not None}
    is_column = folded(data.name) in names or names.isdisjoint(map(folded, data.index))
    return data if is_column else data.to_frame().T.infer_objects()


def next_step(result: Screening, arguments: Mapping[str, Any]) -> Screening:
    """One more screening of the same table, without the rows that are flagged or left behind."""
    last = result.steps[-1]
    skipped = {**last.skipped, Problem(f"flagged in step {last.number}"): last.assessment.flagged}
    kept = {name: getattr(last.plan, name) for name in ("id", "na", "keep_codes")}
    if again := [name for name in kept if name in arguments]:
        raise OddpointError(f"`{again[0]}` holds for all steps; give it in the first.")
    left = not_among(skipped, len(last.data))
    plan = make_plan(last.data, earlier_columns=last.columns, left=left, **kept, **arguments)
    # Flags are never lost because they left the next step too few rows, as a failed probe would.
    is_needed = not result.is_flagged.any()
    new = replace(run_plan(plan, last.data, skipped, is_needed=is_needed), number=last.number + 1)
    if is_needed:
        guards.require_assessed(new)
    return new

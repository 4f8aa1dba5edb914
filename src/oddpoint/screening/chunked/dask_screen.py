"""``op.screen`` for a Dask DataFrame: the same verdicts, as a graph for Dask to schedule."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import chain, pairwise
from operator import add, call
from typing import Any, NoReturn

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.utils import clear_known_categories
from dask.delayed import delayed

from oddpoint.errors import NeedsAllRowsError, OddpointError
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.moments.groups import Moments
from oddpoint.progress import silent
from oddpoint.rules.results import Fit
from oddpoint.rules.sample import Sample
from oddpoint.screening.chunked import parts as chunks
from oddpoint.screening.chunked.dask_groups import portable, screen_groups
from oddpoint.screening.chunked.dask_tasks import each, fold, together
from oddpoint.screening.guards import Findings
from oddpoint.screening.plan import Plan, group_names, make_plan, require_usable
from oddpoint.screening.reference import Reference
from oddpoint.screening.running import assess
from oddpoint.screening.verdicts import joined
from oddpoint.tables.groups import Groups
from oddpoint.wording import for_output, quoted


@dataclass(frozen=True, eq=False, repr=False)
class LazyScreening:
    """A screening of a Dask DataFrame. Its tables are Dask DataFrames, partitioned as ``data`` is.

    Attributes
    ----------
    data : dask.dataframe.DataFrame
        The input, unchanged.
    """

    data: Any
    _plan: Plan
    #: Delayed: the input's partitions, their result tables, the reference, and the judge.
    _parts: Sequence[Any]
    _tables: Sequence[Any]
    _reference: Any
    _judge: Any
    _empty_table: pd.DataFrame

    @property
    def method(self) -> str:
        """The method's name."""
        return self._plan.rule.name

    @property
    def columns(self) -> list[Hashable]:
        """The columns that are screened."""
        return list(self._plan.columns)

    @property
    def left_out(self) -> dict[Hashable, str]:
        """The other columns, with the reason for each."""
        return self._plan.selection.left_out

    @cached_property
    def reference(self) -> Reference:
        """What the rows are measured against. A fitted one is computed on first use."""
        return self._plan.given or self._reference.compute()

    @property
    def table(self) -> Any:
        """One row per input row, as :attr:`Screening.table`."""
        if self.data.known_divisions:
            return self._frame(self._tables, self._empty_table)
        # Dask pairs the rows of two frames by their index, which may repeat, unless it can see
        # that one was made from the other's partitions.
        if self._plan.given or not self._plan.rule.fit_holds_scores:
            meta = clear_known_categories(self._empty_table)  # type: ignore[no-untyped-call]
            return self.data.map_partitions(_table, self._judge, meta=meta, enforce_metadata=False)
        # A fit with an estimate for each row cannot judge one partition.
        distinct = together(_require_distinct, each(_index_span, [], self._parts))
        return self._frame(each(_after, [distinct], self._tables), self._empty_table)

    @property
    def flagged(self) -> Any:
        """The flagged input rows."""
        return self._combined(_flagged)

    @property
    def unflagged(self) -> Any:
        """The input rows that are not flagged, whether they were assessed or not."""
        return self._combined(_unflagged)

    @property
    def not_assessed(self) -> Any:
        """The input rows that could not be judged."""
        return self._combined(_not_assessed)

    def to_frame(self) -> Any:
        """The input's columns, then those of :attr:`table`."""
        return self._combined(joined)

    def then(self, *_: Any, **__: Any) -> NoReturn:
        """Refuse a further step."""
        raise NeedsAllRowsError(chunks.NO_STEPS)

    @for_output
    def __repr__(self) -> str:
        return (
            f"<LazyScreening: {self.method} of {quoted(self.columns)}; "
            "compute `.table`, `.flagged` or `.to_frame()`>"
        )

    def _combined(self, combine: Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]) -> Any:
        parts = each(combine, [], self._parts, self._tables)
        return self._frame(parts, combine(self.data._meta, self._empty_table))

    def _frame(self, parts: Sequence[Any], like: pd.DataFrame) -> Any:
        divisions = self.data.divisions if self.data.known_divisions else None
        meta = clear_known_categories(like)  # type: ignore[no-untyped-call]
        return dd.from_delayed(parts, meta=meta, divisions=divisions, verify_meta=False)


def screen_lazily(data: Any, arguments: Mapping[str, Any]) -> LazyScreening:
    """Build the graph. The data are read now only if the choice of columns depends on them."""
    chunks.check_arguments(arguments)
    data = data if data.ndim == 2 else data.to_frame("x" if data.name is None else data.name)
    if hasattr(arguments.get("by"), "shape"):
        raise OddpointError("With a Dask DataFrame, `by` must name columns; add it as one first.")
    # Optimising may merge partitions, and the result's must line up with the input's.
    parts, like = data.to_delayed(optimize_graph=False), data._meta
    plan = make_plan(like, sum_over_parts=partial(_sum_over_parts, parts), **arguments)
    by = group_names(like, plan.by)
    chunks.check_rule(plan.rule, is_fitted_in_parts=plan.given is None and not by)
    empty, groups = _empty_table(plan, like, by), _groups(plan, parts, by)
    shared = delayed(plan, traverse=False)
    if plan.given is None and by:
        tables, fit = screen_groups(plan, shared, parts, groups, like, empty)
        judge = delayed(chunks.Judge)(shared, groups, fit)
    else:
        if plan.given is None:
            blocks = each(_matrix, [shared], parts)
            moments = delayed(Moments.start)(1, len(plan.columns))
            for _ in range(Moments.PASSES):
                moments = delayed(Moments.end_pass)(fold(blocks, Moments.add, moments))
            no_rows = delayed(plan.sample(like, Groups()), traverse=False)
            looked = together(len, each(_look_for_cause, [shared, moments, no_rows], parts))
            fit = delayed(_usable_fit)(shared, delayed(_after)(looked, moments), no_rows)
        else:
            fit = shared.given.fit_for(groups)
        judge = delayed(chunks.Judge)(shared, groups, fit)
        tables = each(_verdicts, [judge], parts)
    checked = together(_total, each(Findings.of, [shared], parts, tables)).check(shared)
    tables, judge = each(_after, [checked], tables), delayed(_after)(checked, judge)
    reference = shared.reference(groups, delayed(_after)(checked, fit))
    return LazyScreening(data, plan, parts, tables, reference, judge, empty)


def _sum_over_parts(parts: Sequence[Any], look: Callable[[pd.DataFrame], Any]) -> Any:
    return together(_total, each(call, [delayed(look)], parts)).compute()


def _total(values: list[Any]) -> Any:
    return reduce(add, values)


def _after(_check: None, value: Any) -> Any:
    """``value``, in a task that waits until a check has passed."""
    return value


def _index_span(part: pd.DataFrame) -> list[tuple[Any, Any]]:
    return [(part.index.min(), part.index.max())] if len(part) else []


def _require_distinct(spans: list[list[tuple[Any, Any]]]) -> None:
    if any(later[0] <= earlier[1] for earlier, later in pairwise(sorted(chain(*spans)))):
        raise OddpointError(
            "The partitions' indexes overlap, so Dask would pair this method's `table` with other "
            "rows. Use `to_frame()`, which has your columns beside the verdicts."
        )


def _groups(plan: Plan, parts: Sequence[Any], by: list[Hashable]) -> Any:
    if not by:
        return delayed(Groups)()
    keys = each(chunks.group_keys, [], parts, [delayed(by)] * len(parts))
    return delayed(chunks.groups_of)(together(chunks.merged_keys, keys), plan.na)


def _empty_table(plan: Plan, like: pd.DataFrame, by: list[Hashable]) -> pd.DataFrame:
    """The columns of the result, learnt from a row with no values."""
    values = (pd.Index([""]),) * len(by)
    groups = Groups(tuple(by), np.zeros(1, np.int64) if by else None, values)
    frame = pd.DataFrame(np.nan, [0], list(plan.columns))
    sample = plan.sample(frame, groups)
    fit = plan.given.fit_for(groups) if plan.given else plan.rule.fit(sample, silent)
    return portable(assess(plan, frame, groups, sample, fit).table).iloc[:0].set_axis(like.index)


def _matrix(plan: Plan, part: pd.DataFrame) -> Floats:
    return plan.sample(part, Groups()).x


def _look_for_cause(plan: Plan, moments: Moments, like: Sample, part: pd.DataFrame) -> None:
    """The rule reads the part only if the fit fails, and stops if it finds the cause there."""
    plan.rule.fit_moments(like, moments, (plan.sample(rows, Groups()) for rows in [part]))


def _usable_fit(plan: Plan, moments: Moments, like: Sample) -> Fit:
    fit = plan.rule.fit_moments(like, moments, ())
    require_usable(fit, Groups())
    return fit


def _verdicts(judge: chunks.Judge, part: pd.DataFrame) -> pd.DataFrame:
    return portable(judge.assess(part).table)


def _table(part: pd.DataFrame, judge: chunks.Judge) -> pd.DataFrame:
    return _verdicts(judge, part)


def _flagged(part: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    return part[table["flagged"].to_numpy(dtype=bool, na_value=False)]


def _unflagged(part: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    return part[~table["flagged"].to_numpy(dtype=bool, na_value=False)]


def _not_assessed(part: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    return part[table["flagged"].isna().to_numpy()]

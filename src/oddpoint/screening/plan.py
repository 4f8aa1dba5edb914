"""What to screen and how: everything that is settled before a row is fitted or scored.

A table in memory, a stream of batches and a Dask DataFrame all go through one :class:`Plan`.
"""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError, SingularError
from oddpoint.numerics.arrays import Bools
from oddpoint.rules import ALONE, TOGETHER, implied_method, make_rule, method_names, rule_class
from oddpoint.rules.base import Rule
from oddpoint.rules.problems import Kind, Problem
from oddpoint.rules.results import Fit, Origin
from oddpoint.rules.sample import Sample
from oddpoint.screening.condition import Condition, condition, without_words
from oddpoint.screening.known import own_names
from oddpoint.screening.reference import Reference
from oddpoint.tables.blocks import WIDE, wide_numbers
from oddpoint.tables.columns import Selection, SumOverParts, choose_columns
from oddpoint.tables.frames import find_columns, folded
from oddpoint.tables.groups import Groups, group_columns
from oddpoint.tables.transforms import TRANSFORMS, choose_transforms
from oddpoint.tables.values import Codes, as_codes, is_single
from oddpoint.wording import quoted


@dataclass(frozen=True, eq=False)
class Plan:
    """The arguments of ``screen``, checked. Without a ``given`` reference, one is to be fitted."""

    rule: Rule
    selection: Selection
    transforms: Mapping[Hashable, str]
    by: Any
    given: Reference | None = None
    #: The column or index level that labels the rows.
    id: Hashable = None
    na: Codes = ()
    keep_codes: bool = False
    where: Condition | None = None
    #: The file of the protocol whose first step this is.
    protocol_file: str | None = None
    #: The rows that are screened, unless all are.
    reached: Bools | None = None

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The columns to screen."""
        return self.selection.columns

    @property
    def origin(self) -> Origin:
        """Where the reference comes from."""
        if self.given is None:
            return Origin.OWN
        return Origin.KNOWN if self.given.is_known else Origin.EARLIER

    def readable(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The table as the rule reads it: text in a row that is not screened stops nothing."""
        if self.reached is None:
            return frame
        used, table = {*self.columns, *_further(frame, self.rule).values()}, frame.copy(deep=False)
        for j, (name, kind) in enumerate(frame.dtypes.items()):
            if kind.kind == "O" and name in used:
                cells = without_words(frame.iloc[:, j], self.reached, frame.attrs.get("decimal"))
                table.isetitem(j, cells.array)
        return table

    def sample(self, frame: pd.DataFrame, groups: Groups) -> Sample:
        """The numbers of those rows."""
        frame = self.readable(frame)
        plain = wide_numbers(frame, self.na) if len(self.columns) > WIDE else {}
        found = {
            n: plain[n] if n in plain else self.rule.numbers(frame, n, self.na)
            for n in self.columns
        }
        for kind in set(self.transforms.values()):
            names = [name for name, its in self.transforms.items() if its == kind]
            forward, given = TRANSFORMS[kind].forward, [found[name] for name in names]
            turned = np.split(forward(np.concatenate(given)), len(names)) if plain else None
            found.update(zip(names, turned or map(forward, given), strict=True))
        columns = tuple(found.values())
        kinds = dict[Hashable, Any](zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
        singles = [kinds[n] == "f4" if n in plain else is_single(frame[n]) for n in self.columns]
        precision = np.where(singles, np.finfo("f4").eps, np.finfo("f8").eps)
        sample = Sample(self.columns, columns, groups.codes, len(groups), precision)
        if not (further := _further(frame, self.rule)):
            return sample
        cells = {n: self.rule.cells(frame, spelt, self.na).array for n, spelt in further.items()}
        return replace(sample, further=pd.DataFrame(cells, copy=False))

    def reference(self, groups: Groups, fit: Fit) -> Reference:
        """The given reference, or else that fit as one."""
        if self.given is not None:
            return self.given
        return Reference(self.rule, self.columns, self.transforms, replace(groups, codes=None), fit)


def make_plan(
    frame: pd.DataFrame,
    columns: Any = None,
    *,
    method: str | None = None,
    by: Any = None,
    transform: Any = None,
    reference: Any = None,
    center: Any = None,
    cov: Any = None,
    exclude: Any = None,
    id: Hashable = None,
    na: Any = None,
    keep_codes: bool = False,
    where: str | None = None,
    sum_over_parts: SumOverParts | None = None,
    is_array: bool = False,
    earlier_columns: Any = None,
    left: Bools | None = None,
    protocol_file: str | None = None,
    **options: Any,
) -> Plan:
    """Check the arguments of ``screen``.

    The rows matter only to choose columns: those of ``frame``, or that ``sum_over_parts`` sees.
    ``earlier_columns``, those of the step before, are screened if nothing names any, and
    ``left`` are the rows that it left.
    """
    options = {name: value for name, value in options.items() if value is not None}
    if not isinstance(keep_codes, bool | np.bool_):
        raise OddpointError(f"`keep_codes` is {keep_codes!r}; give True or False.")
    if id is not None:
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        id = find_columns([id], [*frame.columns, *levels], "`id`")[0]
    na = as_codes(na, frame.columns.tolist())
    picked = None if where is None else condition(where, frame, na, left)
    rows = frame if picked is None else frame[picked.holds]
    choose = partial(
        choose_columns, rows, exclude=exclude, id=id, na=na, sum_over_parts=sum_over_parts
    )
    plan = partial(
        Plan, id=id, na=na, keep_codes=bool(keep_codes), where=picked, protocol_file=protocol_file
    )
    if center is not None or cov is not None:
        if reference is not None:
            raise OddpointError("Give either `reference` or `center` and `cov`, not both.")
        if columns is not None or own_names(center, cov) is None:
            columns = choose(columns, group_names(frame, by), by_type=True).columns
        known = Reference.known(center, cov, columns)
        reference = replace(known, transforms=choose_transforms(transform, known.columns))
        transform = None
    if reference is not None:
        reference = as_reference(reference)
        if columns is not None:
            columns = choose(columns, group_names(frame, by)).columns
        reference = with_options(reference, columns, method, transform, options)
        by = _grouping(frame, reference, by)
        most = reference.rule.most_columns
        selection = choose(
            reference.columns, group_names(frame, by), argument="the reference", most=most
        )
        reference = _renamed(reference, selection)
        return plan(reference.rule, selection, reference.transforms, by, reference)
    # Without a method, the number of columns decides on one.
    method = method or implied_method(options)
    rule = make_rule(method, options) if method else usual_rule(options)
    if transform is not None and not rule.takes_transforms:
        is_model = "model" in rule.options()
        remedy = "write it in the model, as in log(y) ~ x" if is_model else "leave it out"
        raise OddpointError(f"`transform` does not apply to method {rule.name!r}; {remedy}.")
    excluded = (
        find_columns(exclude, frame.columns.tolist(), "`exclude`", ranges=True)
        if exclude is not None
        else []
    )
    rule = rule.for_table(frame, [*group_names(frame, by), *excluded, id])
    further = _further(frame, rule).values()
    named = rule.columns(frame, columns)
    selection = choose(
        earlier_columns if named is None else named,
        group_names(frame, by),
        by_type=is_array or frame.shape[1] == 1 or isinstance(frame.columns, pd.RangeIndex),
        needs_complete_rows=rule.needs_whole_rows,
        most=rule.most_columns,
        further=further,
    )
    if not method:
        rule = make_rule(TOGETHER if len(selection.columns) > 1 else ALONE, options)
    find_columns(dict.fromkeys(rule.columns_in_options()), selection.columns, "an option")
    return plan(rule, selection, choose_transforms(transform, selection.columns), by)


def not_among(skipped: Mapping[Problem, Bools], n: int) -> Bools:
    """Which of ``n`` rows are skipped for no reason."""
    return np.asarray(~np.any([np.zeros(n, dtype=bool), *skipped.values()], axis=0))


def group_names(frame: pd.DataFrame, by: Any) -> list[Hashable]:
    """The columns of ``by``, as the table spells them."""
    return [column.name for column in group_columns(frame, by)]


def usual_rule(options: Mapping[str, Any], method: str = TOGETHER) -> Rule:
    """A stand-in for a rule that is not settled yet, with those of the options that it takes."""
    return make_rule(method, {n: options[n] for n in options.keys() & rule_class(method).options()})


def _further(frame: pd.DataFrame, rule: Rule) -> dict[Hashable, Hashable]:
    """The rule's further columns, each with the table's spelling."""
    names = list(dict.fromkeys(rule.further_columns(frame)))
    present = [*frame.columns.tolist(), *rule.index_columns(frame)]
    spelt = names and find_columns(names, present, f"the options of {rule.name!r}")
    return dict(zip(names, spelt, strict=True))


def _grouping(frame: pd.DataFrame, reference: Reference, by: Any) -> Any:
    grouping = reference.groups.by
    if by is None and grouping:
        by = find_columns(grouping, [*frame.columns, *frame.index.names], "the reference")
    if grouping and len(group_names(frame, by)) != len(grouping):
        raise OddpointError(f"The reference is grouped by {quoted(grouping)}; leave `by` out.")
    return by


def _renamed(reference: Reference, selection: Selection) -> Reference:
    """The reference with its columns as the table spells them."""
    if len(selection.columns) < len(reference.columns):
        raise OddpointError(
            f"The reference needs all of {quoted(reference.columns)}; leave them out of `exclude`, "
            "or fit a new reference."
        )
    renamed = dict(zip(reference.columns, selection.columns, strict=True))
    transforms = {renamed[name]: kind for name, kind in reference.transforms.items()}
    return replace(reference, columns=selection.columns, transforms=transforms)


def with_options(
    reference: Reference, columns: Any, method: Any, transform: Any, options: dict[str, Any]
) -> Reference:
    """The reference with other cutoffs. Whatever else is given must agree with it."""
    saved = asdict(reference.rule.for_new_rows())
    rule = make_rule(reference.rule.name, saved | options)
    changed = [
        n for n, one in rule.options().items() if getattr(rule, n) != saved[n] and not one.decides
    ]
    if method is not None and folded(method) != rule.name:
        changed.append("method")
    if columns is not None and set(map(folded, columns)) != set(map(folded, reference.columns)):
        changed.append("columns")
    if (
        transform is not None
        and choose_transforms(transform, reference.columns) != reference.transforms
    ):
        changed.append("transform")
    if changed:
        raise OddpointError(
            f"`{changed[0]}` differs from that of the reference, which holds {reference.estimator} "
            f"of {quoted(reference.columns)}; leave `{changed[0]}` out, or fit a new reference."
        )
    return replace(reference, rule=rule)


def require_usable(fit: Fit, groups: Groups, samples: Iterable[Sample] = ()) -> None:
    """Stop if no group at all could be fitted, naming an empty column or else the cause."""
    if fit.usable.any() and fit.n.any():
        return
    largest = int(fit.n.argmax())
    problem = fit.problems.get(largest, Problem("no row has a value"))
    filled: dict[Hashable, bool] = {}
    for sample in samples:
        for name, x in zip(sample.names, sample.columns, strict=True):
            filled[name] = filled.get(name) or not np.isnan(x).all()
    if empty := [name for name in filled if not filled[name]]:
        raise OddpointError(
            f"No row has a usable value of {quoted(empty)}; leave it out of `columns`."
        )
    fewer = "add rows, or use fewer columns" + " or groups" * bool(groups.by)
    if problem.kind is Kind.MORE_COLUMNS_THAN_ROWS:
        rules = map(rule_class, method_names())
        wide = [rule.name for rule in rules if rule.is_joint and rule.takes_more_columns_than_rows]
        fewer += (
            f". The methods {quoted(wide, 99)} take more columns than rows, as do those that "
            "judge each column alone"
        )
    is_small = problem.kind in (Kind.TOO_FEW_ROWS, Kind.MORE_COLUMNS_THAN_ROWS)
    text = str(replace(problem, remedy=fewer) if is_small else problem)
    where = f"No group can be screened. In {groups.labels[largest]!r}: " if groups.by else ""
    kind = SingularError if problem.kind is Kind.SINGULAR else OddpointError
    raise kind(f"{where}{text}." if where else f"{text[0].upper()}{text[1:]}.")


def as_reference(path: Any) -> Reference:
    """The argument ``reference``."""
    if isinstance(path, Reference):
        return path
    if not isinstance(path, str | os.PathLike):
        raise OddpointError(
            f"`reference` is a {type(path).__name__}; pass `result.reference` or its file's path."
        )
    return Reference.load(path)

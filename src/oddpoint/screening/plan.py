"""What to screen and how: everything that is settled before a row is fitted or scored.

A table in memory, a stream of batches and a Dask DataFrame all go through one :class:`Plan`.
"""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError, SingularError
from oddpoint.rules import make_rule
from oddpoint.rules.base import DECISION_OPTIONS, Fit, Origin, Rule
from oddpoint.rules.sample import Sample
from oddpoint.screening.known import own_names
from oddpoint.screening.reference import Reference
from oddpoint.screening.result import Screening
from oddpoint.tables.columns import choose_columns
from oddpoint.tables.frames import as_list, find_columns, folded
from oddpoint.tables.groups import Groups, group_columns
from oddpoint.tables.transforms import choose_transforms
from oddpoint.wording import quoted

NO_ROWS = "The table has no rows to screen; check the file or the filter."


@dataclass(frozen=True, eq=False)
class Plan:
    """The arguments of ``screen``, checked. Without a ``given`` reference, one is to be fitted."""

    rule: Rule
    columns: tuple[Hashable, ...]
    transforms: Mapping[Hashable, str]
    by: Any
    left_out: dict[Hashable, str]
    given: Reference | None = None

    @property
    def origin(self) -> Origin:
        """Where the reference comes from."""
        if self.given is None:
            return Origin.OWN
        return Origin.KNOWN if self.given.is_known else Origin.EARLIER

    def sample(self, frame: pd.DataFrame, groups: Groups) -> Sample:
        """The numbers of those rows."""
        return Sample.from_frame(frame, self.columns, self.transforms, groups)

    def reference(self, groups: Groups, fit: Fit) -> Reference:
        """The given reference, or else that fit as one."""
        if self.given is not None:
            return self.given
        return Reference(self.rule, self.columns, self.transforms, replace(groups, codes=None), fit)

    def assess(self, frame: pd.DataFrame, groups: Groups, sample: Sample, fit: Fit) -> Screening:
        """Judge those rows by a fit that is in the order of ``groups``."""
        done, reference = self.rule.assess(sample, fit, self.origin), self.reference(groups, fit)
        return Screening(frame, reference, self.origin, groups, sample, fit, done, self.left_out)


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
    **options: Any,
) -> Plan:
    """Check the arguments of ``screen``. The rows of ``frame`` matter only to choose columns."""
    options = {name: value for name, value in options.items() if value is not None}
    if center is not None or cov is not None:
        if reference is not None:
            raise OddpointError("Give either `reference` or `center` and `cov`, not both.")
        reference, transform = _known(frame, columns, by, transform, center, cov), None
    if reference is not None:
        return _against(
            frame, with_options(_load(reference), columns, method, transform, options), by
        )
    names, left_out = choose_columns(frame, columns, group_names(frame, by))
    rule = make_rule(method or ("mahalanobis" if len(names) > 1 else "tukey"), options)
    return Plan(rule, tuple(names), choose_transforms(transform, names), by, left_out)


def chooses_columns(arguments: Mapping[str, Any]) -> bool:
    """Whether these arguments of ``screen`` leave it to the values which columns are screened."""
    labels = own_names(arguments.get("center"), arguments.get("cov"))
    return arguments.get("columns") is None and arguments.get("reference") is None and not labels


def group_names(frame: pd.DataFrame, by: Any) -> list[Hashable]:
    """The columns of ``by``, as the table spells them."""
    return [column.name for column in group_columns(frame, by)]


def _against(frame: pd.DataFrame, reference: Reference, by: Any) -> Plan:
    grouping = reference.groups.by
    if by is None and grouping:
        by = find_columns(grouping, [*frame.columns, *frame.index.names], "the reference")
    grouped = group_names(frame, by)
    if grouping and len(grouped) != len(grouping):
        raise OddpointError(f"The reference is grouped by {quoted(grouping)}; leave `by` out.")
    names, left_out = choose_columns(frame, reference.columns, grouped, "the reference")
    renamed = dict(zip(reference.columns, names, strict=True))
    transforms = {renamed[name]: kind for name, kind in reference.transforms.items()}
    reference = replace(reference, columns=tuple(names), transforms=transforms)
    return Plan(reference.rule, reference.columns, transforms, by, left_out, reference)


def with_options(
    reference: Reference, columns: Any, method: Any, transform: Any, options: dict[str, Any]
) -> Reference:
    """The reference with other cutoffs. Whatever else is given must agree with it."""
    saved = asdict(reference.rule)
    if saved.get("cutoff") in ("beta", "f"):
        saved["cutoff"] = "exact"
    rule = make_rule(reference.rule.name, saved | options)
    changed = [n for n in saved if getattr(rule, n) != saved[n] and n not in DECISION_OPTIONS]
    if method is not None and folded(method) != rule.name:
        changed.append("method")
    if columns is not None and set(map(folded, as_list(columns))) != set(
        map(folded, reference.columns)
    ):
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
    problem = fit.problems.get(largest, "no row has a value")
    filled: dict[Hashable, bool] = {}
    for sample in samples:
        for name, x in zip(sample.names, sample.columns, strict=True):
            filled[name] = filled.get(name) or not np.isnan(x).all()
    if empty := [name for name in filled if not filled[name]]:
        raise OddpointError(
            f"No row has a usable value of {quoted(empty)}; leave it out of `columns`."
        )
    if problem.startswith("too few"):
        problem += "; add rows, or use fewer columns" + (" or groups" if groups.by else "")
    where = f"No group can be screened. In {groups.labels[largest]!r}: " if groups.by else ""
    kind = SingularError if problem.startswith("column") else OddpointError
    raise kind(f"{where}{problem}." if where else f"{problem[0].upper()}{problem[1:]}.")


def _known(
    frame: pd.DataFrame, columns: Any, by: Any, transform: Any, center: Any, cov: Any
) -> Reference:
    names: Sequence[Hashable] | None = None
    if columns is not None or own_names(center, cov) is None:
        names, _ = choose_columns(frame, columns, group_names(frame, by))
    known = Reference.known(center, cov, names)
    return replace(known, transforms=choose_transforms(transform, known.columns))


def _load(path: Any) -> Reference:
    if isinstance(path, Reference):
        return path
    if not isinstance(path, str | os.PathLike):
        raise OddpointError(
            f"`reference` is a {type(path).__name__}; pass `result.reference` or its file's path."
        )
    return Reference.load(path)

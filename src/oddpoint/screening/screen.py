"""``op.screen``."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError, SingularError
from oddpoint.progress import progress_bar
from oddpoint.screening.columns import choose_columns
from oddpoint.screening.groups import Groups, find_groups
from oddpoint.screening.known import own_names
from oddpoint.screening.reference import Reference
from oddpoint.screening.result import Screening
from oddpoint.screening.rules import make_rule
from oddpoint.screening.rules.base import DECISION_OPTIONS, Fit, Origin
from oddpoint.screening.sample import Sample
from oddpoint.screening.tables import as_frame, as_list, find_columns, folded
from oddpoint.screening.transforms import choose_transforms
from oddpoint.wording import quoted


def screen(
    data: Any,
    columns: Any = None,
    *,
    method: str | None = None,
    by: Any = None,
    transform: str | Mapping[Any, str] | None = None,
    reference: Reference | str | os.PathLike[str] | None = None,
    center: Any = None,
    cov: Any = None,
    **options: Any,
) -> Screening:
    """Give every row of a table a score and a flag, or the reason that it was not assessed.

    Parameters
    ----------
    data
        A pandas, Polars or Arrow table, a NumPy array or a dict of columns. It is never changed.
    columns
        The names of the measurements. By default, every column of numbers.
    method
        ``"mahalanobis"`` (the default for several columns), ``"mcd"`` or ``"lof"``, which judge
        columns together; or ``"tukey"`` (the default for one), ``"adjbox"``, ``"zscore"`` or
        ``"mad"``, which judge each alone.
    by
        One or several columns, or an array. Each group gets a reference of its own.
    transform
        ``"log"``, ``"log10"`` or ``"sqrt"`` for all columns, or a dict of them by column.
    reference
        A :class:`Reference`, or the path of a saved one, to score these rows against. It brings
        its method, columns, groups and transform.
    center, cov
        A known centre and covariance, in place of estimated ones.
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
    frame = as_frame(data)
    if not len(frame):
        raise OddpointError("The table has no rows to screen; check the file or the filter.")
    options = {name: value for name, value in options.items() if value is not None}
    if center is not None or cov is not None:
        if reference is not None:
            raise OddpointError("Give either `reference` or `center` and `cov`, not both.")
        reference, transform = _known(frame, columns, by, transform, center, cov), None
    if reference is None:
        return _fit_and_assess(frame, columns, method, by, transform, options)
    if not isinstance(reference, Reference):
        reference = _load(reference)
    return _assess_new(frame, reference, columns, method, by, transform, options)


def _fit_and_assess(
    frame: pd.DataFrame, columns: Any, method: Any, by: Any, transform: Any, options: dict[str, Any]
) -> Screening:
    groups = find_groups(frame, by)
    names, left_out = choose_columns(frame, columns, groups.by)
    rule = make_rule(method or ("mahalanobis" if len(names) > 1 else "tukey"), options)
    transforms = choose_transforms(transform, names)
    sample = Sample.from_frame(frame, names, transforms, groups)
    with progress_bar("Fitting") as progress:
        fit = rule.fit(sample, progress)
    require_usable(fit, groups, sample)
    reference = Reference(rule, sample.names, transforms, replace(groups, codes=None), fit)
    done = rule.assess(sample, fit, Origin.OWN)
    return Screening(frame, reference, Origin.OWN, groups, sample, fit, done, left_out)


def _assess_new(
    frame: pd.DataFrame,
    reference: Reference,
    columns: Any,
    method: Any,
    by: Any,
    transform: Any,
    options: dict[str, Any],
) -> Screening:
    reference = with_options(reference, columns, method, transform, options)
    if by is None and reference.groups.by:
        by = find_columns(
            reference.groups.by, [*frame.columns, *frame.index.names], "the reference"
        )
    groups = find_groups(frame, by)
    if reference.groups.by and len(groups.by) != len(reference.groups.by):
        raise OddpointError(
            f"The reference is grouped by {quoted(reference.groups.by)}; leave `by` out."
        )
    names, left_out = choose_columns(frame, reference.columns, groups.by, "the reference")
    renamed = dict(zip(reference.columns, names, strict=True))
    transforms = {renamed[name]: kind for name, kind in reference.transforms.items()}
    reference = replace(reference, columns=tuple(names), transforms=transforms)
    sample = Sample.from_frame(frame, names, transforms, groups)
    fit = reference.fit_for(groups)
    origin = Origin.KNOWN if reference.is_known else Origin.EARLIER
    done = reference.rule.assess(sample, fit, origin)
    return Screening(frame, reference, origin, groups, sample, fit, done, left_out)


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


def require_usable(fit: Fit, groups: Groups, sample: Sample | None = None) -> None:
    """Stop if no group at all could be fitted, naming the cause in the largest."""
    if fit.usable.any() and fit.n.any():
        return
    largest = int(fit.n.argmax())
    problem = fit.problems.get(largest, "no row has a value")
    if sample is not None and (
        empty := [n for n, x in zip(sample.names, sample.columns, strict=True) if np.isnan(x).all()]
    ):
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
        names, _ = choose_columns(frame, columns, find_groups(frame, by).by)
    known = Reference.known(center, cov, names)
    return replace(known, transforms=choose_transforms(transform, known.columns))


def _load(path: Any) -> Reference:
    if not isinstance(path, str | os.PathLike):
        raise OddpointError(
            f"`reference` is a {type(path).__name__}; pass `result.reference` or a saved one's path."
        )
    return Reference.load(path)

"""``result.sensitivity``."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from oddpoint import r
from oddpoint.atomic import FilePath
from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.review import Review
from oddpoint.review.lookup import review_of
from oddpoint.review.matching import APPLIED
from oddpoint.screening.result import Screening
from oddpoint.sensitivity import tables
from oddpoint.sensitivity.estimates import estimates_of
from oddpoint.sensitivity.models import Model, differences, incomparable
from oddpoint.sensitivity.result import ALL, CORRECTED, UNFLAGGED, Sensitivity
from oddpoint.tables.formula import parse_formula
from oddpoint.tables.frames import find_columns
from oddpoint.wording import counted, listed, quoted


def sensitivity(
    result: Screening,
    analysis: str | Callable[[pd.DataFrame], Any] | None = None,
    *,
    family: str | None = None,
    weights: str | None = None,
    review: Review | FilePath | None = None,
    alpha: float = 0.05,
) -> Sensitivity:
    """See :meth:`Screening.sensitivity`."""
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise OddpointError(f"`alpha` is {alpha!r}; give a number between 0 and 1, such as 0.05.")
    if result.number > len(result.steps):
        raise OddpointError("This is one step of a sequence; ask the whole sequence.")
    table, review = tables.as_screened(result), review_of(result, review)
    if callable(analysis):
        if family is not None or weights is not None:
            raise OddpointError("`family` and `weights` go with a formula; leave them out.")
        name = getattr(analysis, "__name__", "")
        run, title = analysis, f"the analysis {name}" if name.isidentifier() else "the analysis"
    else:
        named = [name for name in table.index.names if name is not None and name not in table]
        table = table.assign(**{str(name): table.index.get_level_values(name) for name in named})
        run = _model(result, table, analysis, family, weights)
        title = str(run)
    read = run.variables if isinstance(run, Model) else pd.DataFrame.copy
    whole, notes = read(table[result.within]), list[str]()
    parts = {ALL: whole, UNFLAGGED: whole[~result.assessment.flagged[result.within]]}
    cases = review.cases() if review else []
    if pending := tables.pending(cases):
        table = tables.corrected(table, pending)
        parts[CORRECTED] = read(table[tables.within(result, table)])
    if applied := sum(case.status == APPLIED for case in cases):
        notes.append(f"The table already holds the corrections of {counted(applied, 'row')}.")
    fits, found = dict[str, Any](), dict[str, pd.DataFrame]()
    for name, part in parts.items():
        said: list[str] = []
        fits[name] = fit = _attempt(run, part.copy(), said, is_needed=name == ALL)
        found[name] = found[ALL][:0] if fit is None else estimates_of(fit, alpha)
        is_model = isinstance(fit, r.Lm | r.Glm | r.Lmer | r.Coxph)
        if name != ALL and is_model and isinstance(run, Model):
            said += differences(fits[ALL], fit)
            if lost := incomparable(fits[ALL], fit, part):
                found[name] = found[name].drop(lost, errors="ignore")
                said.append(f"These rows cannot estimate {listed(lost)} as defined for all rows.")
        elif name == UNFLAGGED:
            said += _emptied_groups(result)
        found[name] = found[name].assign(n=fit.rows.used.sum() if is_model else len(part))
        notes += [f"{name.capitalize()}: {sentence}" for sentence in said]
    terms = list(dict.fromkeys(term for one in found.values() for term in one.index))
    lines = pd.MultiIndex.from_product([terms, list(found)], names=["term", "rows"])
    together = pd.concat(found).swaplevel().reindex(lines).astype({"n": "Int64"})
    return Sensitivity(title, together, fits, notes, float(alpha), result)


def sensitivity_of(result: Screening, given: Any, review: Review | None) -> Sensitivity | None:
    """The argument ``sensitivity`` of a report or a methods paragraph."""
    if not isinstance(given, Sensitivity):
        return None if given is None else sensitivity(result, given, review=review)
    if given.result is not result:
        raise OddpointError("`sensitivity` is of another screening; make it from this one.")
    return given


def _model(
    result: Screening, table: pd.DataFrame, formula: object, family: str | None, weights: Any
) -> Model:
    """The formula's model, or without one that of the last step which screened by a model."""
    own = [step.options for step in result.steps if "model" in step.options]
    if formula is None and own:
        formula = own[-1]["model"]
        family, weights = family or own[-1].get("family"), weights or own[-1].get("weights")
    if not isinstance(formula, str):
        raise OddpointError(
            "Give the analysis to repeat: a formula such as 'y ~ x', or a function of a table."
        )
    columns = list(table.columns)
    if weights is not None:
        if not isinstance(weights, str):
            raise OddpointError("`weights` is not a column's name; add them as a column first.")
        weights = str(find_columns([weights], columns, "`weights`")[0])
    return Model(parse_formula(formula, columns, [weights, result.plan.id]), family, weights)


def _attempt(
    run: Callable[[pd.DataFrame], Any], table: pd.DataFrame, said: list[str], *, is_needed: bool
) -> Any:
    """The fit, or None if these rows allow none. What went amiss is added to ``said``."""
    if not len(table):
        said.append("No row is left.")
        return None
    if not isinstance(run, Model):
        if (found := run(table)) is None:
            raise OddpointError("The function returned nothing; have it return its estimates.")
        return found
    with warnings.catch_warnings(record=True, action="always", category=OddpointWarning) as caught:
        try:
            fit = run(table)
        except OddpointError as error:
            if is_needed:
                raise
            said.append(f"The model cannot be fitted, as {str(error).partition('; ')[0]}.")
            return None
    said += [str(warning.message) for warning in caught or ()]
    if isinstance(fit, r.Lmer) and fit.is_singular:
        said.append("The fit is singular: a variance is 0, or a correlation is perfect.")
    return fit


def _emptied_groups(result: Screening) -> Iterator[str]:
    groups = result.flow_groups
    if groups.codes is not None:
        before, after = (
            groups.codes[rows]
            for rows in (result.within, result.within & ~result.assessment.flagged)
        )
        if lost := [groups.labels[g] for g in np.setdiff1d(before, after) if g >= 0]:
            yield f"No row is left in {counted(len(lost), 'group')}: {quoted(lost)}."

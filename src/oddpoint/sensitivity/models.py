"""Fit a formula to each table, and find the coefficients that do not mean the same in two fits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from oddpoint import r
from oddpoint.errors import OddpointError
from oddpoint.rules.models.columns import labels_in, variable_cells
from oddpoint.tables.expressions import write
from oddpoint.tables.factors import Factor
from oddpoint.tables.formula import Formula
from oddpoint.tables.frames import find_columns
from oddpoint.tables.responses import parse_family
from oddpoint.tables.vectors import as_factor
from oddpoint.wording import counted, listed, quoted

Fitted: TypeAlias = "r.Lm | r.Glm | r.Lmer | r.Coxph"
INTERCEPT = "(Intercept)"
#: A singular value below this share of the largest counts as 0.
_NULL = 1e-11


@dataclass(frozen=True)
class Model:
    """A formula, which decides between ``lm``, ``glm``, ``lmer`` and ``coxph``."""

    formula: Formula
    family: str | None
    weights: str | None

    def __post_init__(self) -> None:
        if self.family is not None and (self._is_cox or self.formula.random):
            raise OddpointError("`family` is not supported for a mixed or Cox model; leave it out.")
        if self.weights is not None and self._is_cox:
            raise OddpointError("`weights` is not supported for a Cox model; leave it out.")

    @property
    def _is_cox(self) -> bool:
        return getattr(self.formula.response, "function", "") == "Surv"

    def __str__(self) -> str:
        kind, how = "linear model", []
        if self._is_cox:
            kind = "Cox model"
        elif self.formula.random:
            kind, how = "linear mixed model", ["REML"]
        elif self.family is not None:
            family = parse_family(self.family)
            kind = "generalised linear model"
            how = [f"{family.name} family", f"{family.link.name} link"]
        how += [f"weighted by {self.weights}"] * (self.weights is not None)
        return f"the {kind} {self.formula}" + f" ({', '.join(how)})" * bool(how)

    def variables(self, table: pd.DataFrame) -> pd.DataFrame:
        """The columns that it uses, read as a model rule reads them."""
        used, labels = self.formula.columns, labels_in(self.formula)
        names = [*used, *[self.weights] * (self.weights is not None)]
        cells = {}
        for name in names:
            (column,) = find_columns([name], list(table.columns), "the model")
            cells[name] = (
                table[column]
                if name in labels
                else variable_cells(table, column, (), is_response=name == used[0])
            ).array
        return pd.DataFrame(cells, table.index)

    def __call__(self, table: pd.DataFrame) -> Fitted:
        text = str(self.formula)
        if self._is_cox:
            return r.coxph(text, table)
        if self.formula.random:
            return r.lmer(text, table, weights=self.weights)
        if self.family is not None:
            return r.glm(text, self.family, table, weights=self.weights)
        return r.lm(text, table, weights=self.weights)


def differences(first: Fitted, other: Fitted) -> Iterator[str]:
    """Sentences on the levels that the ``other`` fit lacks, and on variables that it rescaled."""
    formula = first.design.formula
    grouping = {*formula.strata, *(node for term in formula.random for node in term.factors)}
    for node, vector in first.rows.variables.items():
        if node in grouping or isinstance(vector, Factor):
            before, after = (
                as_factor(fit.rows.variables[node]).without_unused().levels
                for fit in (first, other)
            )
            if lost := sorted(set(before) - set(after), key=before.index):
                yield (
                    f"No row is left for {len(lost):,} of the {counted(len(before), 'level')} of "
                    f"{write(node)}: {quoted(lost)}."
                )
    learned = first.design.learned
    if rescaled := [name for name in learned if other.design.learned.get(name) != learned[name]]:
        yield f"The constants of {listed(rescaled)} come from these rows, so the units differ."


def incomparable(first: Fitted, other: Fitted, table: pd.DataFrame) -> list[str]:
    """The coefficients of the ``first`` fit that the ``other``, made on ``table``, cannot give.

    A refit may have one of the same name and another meaning, as when the baseline level is gone.
    A coefficient is estimable only if it is 0 in every null vector of the first fit's model matrix
    on the other's rows.
    """
    ours, theirs = (list(fit.coefficients.dropna().index) for fit in (first, other))
    lost = set(ours) - set(theirs)
    for label, levels in first.design.levels.items():
        now = other.design.levels.get(label, levels)
        if now[0] not in levels or (label in first.design.ordered and now != levels):
            lost |= _resting_on(first, label)
    if ours != theirs:
        rows = first.design.apply(table[other.rows.used])
        names = list(dict.fromkeys([*[INTERCEPT] * (INTERCEPT in rows.names), *ours]))
        x = rows.x[:, [rows.names.index(name) for name in names]]
        x = x / np.maximum(np.linalg.norm(x, axis=0), np.finfo(float).tiny)
        _, sizes, directions = np.linalg.svd(np.linalg.qr(x, mode="r"))
        null = directions[int((sizes > _NULL * sizes.max(initial=0)).sum()) :]
        lost |= {names[j] for j in np.flatnonzero((abs(null) > 1e-6).any(axis=0))}
    return [name for name in ours if name in lost]


def _resting_on(fit: Fitted, label: str) -> set[str]:
    """The coefficients of the terms that hold a factor, and of those that it is crossed with."""
    terms = [frozenset(map(write, term)) for term in ((), *fit.design.formula.terms)]
    rows = fit.rows
    return {
        name for name, k in zip(rows.names, rows.assign, strict=True) if terms[k] | {label} in terms
    }

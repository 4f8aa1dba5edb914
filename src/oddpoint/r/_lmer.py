"""Linear mixed models, for their diagnostics."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.models.mixed import Deletion, MixedFit, fit_mixed, refit_without
from oddpoint.numerics.models.mixed_criterion import Term
from oddpoint.progress import Report, silent
from oddpoint.r._fitted import complete_rows, model_formula, spread
from oddpoint.r._influence import cooks_distance, hatvalues, rstudent
from oddpoint.r._inputs import match_arg
from oddpoint.r._model_rows import RowModel, crossed, estimates
from oddpoint.r._predict import residuals
from oddpoint.tables.design import Design, ModelRows, learn_design
from oddpoint.tables.expressions import write
from oddpoint.tables.formula import Formula
from oddpoint.tables.frames import as_frame, find_columns
from oddpoint.tables.responses import numeric_response

#: The search takes time that grows with a high power of the number of variances and covariances.
_MOST_PARAMETERS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Lmer(RowModel):
    """The result of :func:`lmer`. ``coefficients`` holds the fixed effects."""

    fit: MixedFit
    data: pd.DataFrame

    @property
    def theta(self) -> pd.Series[float]:
        """The random terms' relative Cholesky factors, as ``getME(model, "theta")``."""
        return pd.Series(self.fit.theta)

    @property
    def sigma(self) -> float:
        """The residual standard deviation."""
        return float(self.fit.solution.sigma)

    @property
    def criterion(self) -> float:
        """The REML criterion, or with ``reml=False`` the deviance."""
        return self.fit.deviance

    @property
    def df_residual(self) -> int:
        """The rows less the coefficients, the entries of θ and σ."""
        return len(self.rows.x) - len(self.fit.kept) - len(self.fit.theta) - 1

    @property
    def fitted_values(self) -> pd.Series[float]:
        """Each row's fitted value, with its random effects."""
        left = self.fit.solution.residuals / self.fit.root_weights
        return self.by_row(numeric_response(self.design, self.rows) - left)

    @property
    def is_singular(self) -> bool:
        """Whether a variance is 0 or a correlation is perfect, which is a valid result."""
        return self.fit.is_singular

    @property
    def is_steady(self) -> bool:
        """Whether other searches agree within 0.001 in every scaled residual."""
        return self.fit.is_steady

    @property
    def disagreement(self) -> pd.Series[float]:
        """The furthest that another search moves each row's scaled residual."""
        return self.by_row(self.fit.disagreement)


@dataclass(frozen=True, eq=False)
class LmerInfluence:
    """The result of :func:`influence`, with an entry for each row or group that was left out.

    ``dfbeta`` is the new fixed effects less the old, and ``dfbetas`` the same in the refit's
    standard errors. ``unit_of_row`` is the position of each row's entry, or -1 if it is incomplete.
    """

    cooks_distance: pd.Series[float]
    dfbeta: pd.DataFrame
    dfbetas: pd.DataFrame
    unit_of_row: Ints


def lmer(formula: str, data: Any, *, reml: bool = True, weights: Any = None) -> Lmer:
    """Fit a linear mixed model, as ``lme4::lmer(formula, data, REML, weights)``.

    ``r.residuals`` (with ``scaled=True``), ``r.hatvalues``, ``r.rstudent``, ``r.cooks_distance``
    and ``r.influence`` take the result. A row with a missing value is NaN in each of them.

    The search is lme4's, and other searches check it. If they disagree, the fit is not steady:
    there is a warning, ``is_steady`` is false, and agreement with R is not promised.

    Examples
    --------
    >>> data = {"y": [1, 2, 3, 5, 6, 9, 2, 4, 4], "id": list("aaabbbccc")}
    >>> model = lmer("y ~ 1 + (1 | id)", data)
    >>> round(model.sigma, 2), model.is_steady
    (1.49, True)
    """
    frame = as_frame(data)
    parsed = model_formula(formula, frame)
    if not parsed.random or parsed.strata:
        raise OddpointError(
            f"The formula {parsed} is not for `lmer`, which needs a random term such as (1 | id) "
            "and takes no strata."
        )
    design, rows, index, w = complete_rows(parsed, frame, weights)
    if w is not None and not w.all():
        raise OddpointError(
            f"`weights` is 0 in row {index[rows.used][w == 0][0]}, which a mixed model cannot "
            "use; mark that weight as missing to leave the row out."
        )
    model = lmer_of_rows(design, rows, frame, w, reml=bool(reml))
    if not model.is_steady:
        warnings.warn(
            f"The fit of {parsed} is not steady: other searches move a scaled residual by up to "
            f"{model.disagreement.max():.2g}, so R may flag other rows. Centre and scale the "
            "variables that have random slopes, or use fewer slopes.",
            OddpointWarning,
            stacklevel=2,
        )
    return model


def lmer_of_rows(
    design: Design, rows: ModelRows, frame: pd.DataFrame, w: Floats | None, *, reml: bool = True
) -> Lmer:
    """The fit of those rows of ``frame``, whose weights ``w`` are above 0."""
    y, terms = numeric_response(design, rows), list(_terms(design.formula, frame, rows))
    if (count := sum(sum(range(z.shape[1] + 1)) for z, _, _ in terms)) > _MOST_PARAMETERS:
        raise OddpointError(
            f"The random terms have {count:,} variances and covariances, more than the limit of "
            f"{_MOST_PARAMETERS}; check that each slope was read as numbers, or use fewer."
        )
    fit = fit_mixed(rows.x, y, terms, w, rows.offset, reml=reml)
    table = estimates(rows.names, fit.kept, fit.solution.beta, fit.solution.standard_errors)
    return Lmer(design, rows, frame.index, table, fit, frame.copy())


def influence(
    model: Lmer, groups: str | Sequence[str] | None = None, *, progress: Report = silent
) -> LmerInfluence:
    """Refit a mixed model without each row or each group, as lme4's ``influence(model, groups)``.

    Parameters
    ----------
    groups : str or list of str, optional
        The columns whose levels are left out in turn, in the order in which they first appear.
    progress : callable, optional
        It is called after each refit with the number done and the total.

    Notes
    -----
    The distance is NaN if the other rows do not determine every coefficient. Unlike in R it is
    never negative, and incomplete rows do not count.
    """
    if not isinstance(model, Lmer):
        raise OddpointError(f"`model` is a {type(model).__name__}; pass the result of `r.lmer`.")
    used = model.rows.used
    labels, units = model.index[used], np.arange(used.sum())
    if groups is not None:
        keys = model.data[find_columns(groups, list(model.data.columns), "`groups`")][used]
        if (missing := keys.isna().to_numpy().any(axis=1)).any():
            raise OddpointError(
                f"`groups` is missing in row {labels[int(missing.argmax())]}; fill it in."
            )
        of_rows = keys.set_index(list(keys.columns)).index
        labels = of_rows.unique()
        units = labels.get_indexer(of_rows)
    found = refit_without(model.fit, units, progress)
    names = [model.rows.names[column] for column in model.fit.kept]
    unit_of_row = np.full(len(used), -1)
    unit_of_row[used] = units
    if groups is None:
        found = Deletion(*(spread(values, used) for values in found))
        labels, unit_of_row[used] = model.index, np.flatnonzero(used)
    dfbeta, dfbetas = (pd.DataFrame(values, labels, names) for values in found[:2])
    return LmerInfluence(pd.Series(found.cooks_distance, labels), dfbeta, dfbetas, unit_of_row)


def _terms(formula: Formula, frame: pd.DataFrame, rows: ModelRows) -> Iterator[Term]:
    for random in formula.random:
        groups, name = crossed(rows, random.factors), ":".join(map(write, random.factors))
        levels, whole = int(groups.max()) + 1, random.effects
        if levels < 2:
            raise OddpointError(f"{name} has one level in the complete rows; remove its term.")
        if not (whole.intercept or whole.terms):
            raise OddpointError(f"The random term of {name} is empty; write (1 | {name}).")
        parts = [whole]
        if not random.correlated:
            parts = [replace(whole, terms=())] * whole.intercept
            parts += [replace(whole, terms=(term,), intercept=False) for term in whole.terms]
        for part in parts:
            term = Term(learn_design(part, frame, rows.used)[1].x, groups, levels)
            if term.size >= len(groups):
                raise OddpointError(
                    f"{name} has {term.size:,} random effects for {len(groups):,} rows, so they "
                    "cannot be told from the residuals; use fewer slopes or larger groups."
                )
            yield term


@residuals.register(Lmer)
def _residuals(model: Lmer, type: str | None = None, *, scaled: bool = False) -> pd.Series[float]:
    kind = match_arg(type or "response", ("response", "working", "deviance", "pearson"), "type")
    values = model.fit.solution.residuals / (model.sigma if scaled else 1)
    is_weighted = kind in ("deviance", "pearson")
    return model.by_row(values if is_weighted else values / model.fit.root_weights)


hatvalues.register(Lmer, lambda model: model.by_row(model.fit.h))
rstudent.register(Lmer, lambda model: model.by_row(model.fit.rstudent()))
cooks_distance.register(Lmer, lambda model: model.by_row(model.fit.cooks_distance()))
cooks_distance.register(LmerInfluence, lambda model: model.cooks_distance)

"""What the results of ``lm`` and ``glm`` share: their inputs, their labels and their tables."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.models.influence import Influence, influence_of
from oddpoint.numerics.models.linear import Fit
from oddpoint.r._distributions import pnorm, pt
from oddpoint.r._inputs import as_floats
from oddpoint.tables.design import Design, ModelRows, learn_design
from oddpoint.tables.formula import Formula, parse_formula
from oddpoint.tables.frames import as_frame, find_columns
from oddpoint.wording import for_output

F = TypeVar("F", bound=Fit)


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel(Generic[F]):
    """A model fitted to a table. Each Series by row has the table's index, and all of its rows."""

    design: Design
    rows: ModelRows
    index: pd.Index[Any]
    fit: F

    @property
    def coefficients(self) -> pd.Series[float]:
        """The estimates by name, with NaN for an aliased column."""
        return pd.Series(self.fit.coefficients, list(self.rows.names))

    @property
    def aliased(self) -> pd.Series[bool]:
        """Whether each column of the model adds nothing to those before it."""
        return pd.Series(self.fit.aliased, list(self.rows.names))

    @property
    def fitted_values(self) -> pd.Series[float]:
        """The fitted mean of each row."""
        return self.by_row(self.fit.fitted)

    @property
    def residuals(self) -> pd.Series[float]:
        """R's field of this name: for ``glm``, the working residuals. See ``r.residuals``."""
        return self.by_row(self.fit.residuals)

    @property
    def rank(self) -> int:
        """The number of coefficients that were estimated."""
        return int(self.fit.qr.rank)

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom."""
        return int(self.fit.df_residual)

    @cached_property
    def influence(self) -> Influence:
        """The diagnostics of the rows with a positive weight."""
        if self.fit.is_exact:
            warnings.warn(
                f"{self.design.formula} fits exactly, so its residuals are rounding error and no "
                "row can be judged by them.",
                OddpointWarning,
                stacklevel=2,
            )
        return influence_of(self.fit)

    def by_row(self, values: Floats) -> pd.Series[float]:
        """Values of the complete rows, or of those with a positive weight, among all rows."""
        return pd.Series(self.in_place(values), self.index)

    def in_place(self, values: Floats) -> Floats:
        """The same as an array, also for a matrix."""
        if len(values) < len(self.fit.active):
            values = spread(values, self.fit.active)
        return spread(values, self.rows.used)

    def coefficient_table(self, *, by_t: bool) -> pd.DataFrame:
        """Each estimate with its standard error, its t or z, and the two-sided p-value."""
        estimates, errors = self.fit.coefficients, self.fit.standard_errors
        with np.errstate(all="ignore"):
            statistics = estimates / errors
        p_values = two_sided(statistics, self.df_residual if by_t else None)
        columns = {"estimate": estimates, "std_error": errors, "statistic": statistics}
        return pd.DataFrame(columns | {"p_value": p_values}, list(self.rows.names))

    @for_output
    def __repr__(self) -> str:
        counts = f"{self.fit.active.sum():,} of {len(self.index):,} rows"
        title = f"{type(self).__name__.lower()}({self.design.formula}) on {counts}"
        return f"{title}\n{self.coefficients.to_string()}"


def spread(values: Floats, rows: Bools) -> Floats:
    """``values`` at the marked ``rows``, and NaN at the others."""
    if len(values) == len(rows):
        return values.copy()
    everywhere = np.full((len(rows), *values.shape[1:]), np.nan)
    everywhere[rows] = values
    return everywhere


def two_sided(statistics: Floats, df: int | None) -> Floats:
    """P-values from Student's t, or without ``df`` from the normal distribution."""
    if df is not None and df < 1:
        return np.full(len(statistics), np.nan)
    tails = pnorm(-abs(statistics)) if df is None else pt(-abs(statistics), df)
    return 2 * np.asarray(tails, np.float64)


def model_formula(formula: str, frame: pd.DataFrame) -> Formula:
    """The parsed formula, which must have a response."""
    parsed = parse_formula(formula, list(frame.columns))
    if parsed.response is None:
        raise OddpointError(f"The formula {parsed} has no response; name one before the ~.")
    return parsed


def model_inputs(
    formula: str, data: Any, weights: Any
) -> tuple[Design, ModelRows, pd.Index[Any], Floats | None]:
    """:func:`complete_rows` for ``lm`` and ``glm``."""
    frame = as_frame(data)
    parsed = model_formula(formula, frame)
    if parsed.random or parsed.strata or getattr(parsed.response, "function", "") == "Surv":
        raise OddpointError(
            f"The formula {parsed} is for a mixed or a survival model; use `lmer` or `coxph`."
        )
    return complete_rows(parsed, frame, weights)


def complete_rows(
    parsed: Formula, frame: pd.DataFrame, weights: Any
) -> tuple[Design, ModelRows, pd.Index[Any], Floats | None]:
    """The design, the complete rows, the table's index, and the complete rows' weights."""
    w = None if weights is None else _weights(weights, frame)
    design, rows = learn_design(parsed, frame, None if w is None else ~np.isnan(w))
    # As in R, an infinite value matters only in a row that would otherwise be fitted.
    fitted = np.ones(len(frame), bool) if w is None else ~np.isnan(w)
    for fault in rows.faults:
        fitted &= (fault.kind == "infinite") | ~fault.rows
    for kind, name, marked in rows.faults:
        if (marked & fitted).any():
            raise OddpointError(
                f"{name} is {kind} in row {frame.index[marked & fitted][0]}; "
                "correct the value, or mark it as missing."
            )
    if not rows.names:
        raise OddpointError(f"The formula {parsed} has no coefficient; add a term or an intercept.")
    if w is not None and not w[rows.used].any():
        raise OddpointError("Every complete row has a weight of 0; check `weights`.")
    return design, rows, frame.index, None if w is None else w[rows.used]


def _weights(weights: Any, frame: pd.DataFrame) -> Floats:
    if isinstance(weights, str):
        weights = frame[find_columns(weights, list(frame.columns), "`weights`")[0]]
    if isinstance(weights, pd.Series) and not weights.index.equals(frame.index):
        raise OddpointError("`weights` has another index than the table; add it as a column first.")
    w = as_floats(weights, "weights")
    if w.shape != (len(frame),):
        raise OddpointError(f"`weights` has shape {w.shape}; give one value for each of the rows.")
    if (bad := (w < 0) | np.isinf(w)).any():
        raise OddpointError(
            f"`weights` is {w[bad][0]} in row {frame.index[bad][0]}; use finite weights of "
            "0 or more."
        )
    return w


def checked(model: object) -> FittedModel[Fit]:
    """``model``, if it came from ``lm`` or ``glm``."""
    if not isinstance(model, FittedModel):
        raise OddpointError(
            f"`model` is a {type(model).__name__}, which this function does not take; pass the "
            "result of `r.lm` or `r.glm`."
        )
    return model

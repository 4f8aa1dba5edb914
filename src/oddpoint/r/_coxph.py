"""Cox's proportional hazards model, for its residuals."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.models.cox import CoxFit, fit_cox
from oddpoint.numerics.models.segments import Segments
from oddpoint.r._fitted import complete_rows, model_formula, spread, two_sided
from oddpoint.r._inputs import match_arg
from oddpoint.r._model_rows import RowModel, crossed, estimates
from oddpoint.r._predict import residuals
from oddpoint.tables.design import Design, ModelRows
from oddpoint.tables.evaluation import Scope
from oddpoint.tables.expressions import Call
from oddpoint.tables.formula import Formula
from oddpoint.tables.frames import as_frame
from oddpoint.tables.vectors import Numbers


@dataclass(frozen=True, eq=False, repr=False)
class Coxph(RowModel):
    """The result of :func:`coxph`."""

    fit: CoxFit

    @property
    def iter(self) -> int:
        """The number of Newton iterations, or as in R 21 if 20 were not enough."""
        return self.fit.iterations + (not self.fit.converged)

    @property
    def unbounded(self) -> list[str]:
        """The coefficients that may be infinite."""
        return self.coefficient_table.index[self.fit.kept[self.fit.unbounded]].tolist()


def coxph(formula: str, data: Any) -> Coxph:
    """Fit right-censored times with Efron's ties, as ``survival::coxph(formula, data)``.

    The response is ``Surv(time, status)``, where an event is true, 1 beside 0, or 2 beside 1.
    ``r.residuals(model, type)`` gives the "martingale", "deviance", "dfbeta" and "dfbetas"
    residuals, with NaN for a row that has a missing value.

    Examples
    --------
    >>> data = {"t": [4, 3, 1, 1, 2, 2, 3], "s": [1, 1, 1, 0, 1, 1, 0], "x": [0, 2, 1, 1, 1, 0, 0]}
    >>> coxph("Surv(t, s) ~ x", data).coefficients.round(3).to_dict()
    {'x': 0.461}
    """
    frame = as_frame(data)
    # The baseline hazard stands for an intercept, so factors are always coded as beside one.
    parsed = replace(model_formula(formula, frame), intercept=True)
    design, rows, index, _ = complete_rows(parsed, frame, None)
    fit = cox_fit_of_rows(design, rows, frame)
    table = estimates(rows.names[1:], fit.kept, fit.beta, fit.standard_errors)
    table["p_value"] = two_sided(table["statistic"].to_numpy(), None)
    model = Coxph(design, rows, index, table, fit)
    if not model.fit.converged or model.fit.unbounded.any():
        growing = ", ".join(model.unbounded) or "a term"
        warnings.warn(
            f"The coefficient of {growing} did not settle and may be infinite, as for a level "
            "without events; merge such levels, or use fewer terms.",
            OddpointWarning,
            stacklevel=2,
        )
    return model


def cox_fit_of_rows(design: Design, rows: ModelRows, frame: pd.DataFrame) -> CoxFit:
    """The fit of those rows of ``frame``, by a design that has an intercept."""
    time, died, _ = survival(design.formula, frame)
    if not died[rows.used].any():
        raise OddpointError(f"No complete row has an event; check the status in {design.formula}.")
    strata = crossed(rows, design.formula.strata)
    return fit_cox(rows.x[:, 1:], time[rows.used], died[rows.used], strata, rows.offset)


def survival(
    formula: Formula, frame: pd.DataFrame, groups: Segments | None = None
) -> tuple[Floats, Bools, bool]:
    """Each row's time, whether it ends in an event, and whether that is coded as 1.

    As in R, all rows decide the coding.
    """
    match formula.response:
        case Call("Surv", (_, _), ()) as node if not formula.random:
            response = Scope(frame, groups=groups).variable(node)
        case _:
            raise OddpointError(
                f"The formula {formula} is not for `coxph`, which needs the response "
                "Surv(time, status) and takes no random terms."
            )
    assert isinstance(response, Numbers)
    time, status = response.values.T
    codes = set(status[~np.isnan(status)].tolist())
    if not (codes <= {0, 1} or codes <= {1, 2}):
        raise OddpointError(
            f"The status {response.names[1]} has {len(codes):,} values from {min(codes):g} to "
            f"{max(codes):g}, not 0 and 1 or 1 and 2; say which is the event, as in "
            f"Surv({response.names[0]}, {response.names[1]} == {max(codes):g})."
        )
    return time, status == (2 if 2 in codes else 1), 2 not in codes


@residuals.register(Coxph)
def _residuals(model: Coxph, type: str | None = None) -> Any:
    fit, kinds = model.fit, ("martingale", "deviance", "dfbeta", "dfbetas")
    kind = match_arg(type or "martingale", kinds, "type")
    if kind in ("martingale", "deviance"):
        return model.by_row(fit.martingale() if kind == "martingale" else fit.deviance())
    changes = fit.dfbeta() / (fit.standard_errors if kind == "dfbetas" else 1)
    names = model.coefficient_table.index[fit.kept]
    return pd.DataFrame(spread(changes, model.rows.used), model.index, names)

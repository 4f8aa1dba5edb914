"""Estimates with their errors, from one of our models or from what a user's function returns."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from oddpoint import r
from oddpoint.errors import OddpointError

COLUMNS = ["estimate", "std_error", "statistic", "p_value", "lower", "upper"]


def estimates_of(found: Any, alpha: float) -> pd.DataFrame:
    """A line for each term. ``lower`` and ``upper`` bound its Wald interval, if that is known."""
    df = None
    if isinstance(found, r.Lm | r.Glm):
        table = found.summary().coefficients
        by_t = isinstance(found, r.Lm) or found.fit.family.has_dispersion
        df = found.df_residual if by_t else np.inf
    elif isinstance(found, r.Lmer | r.Coxph):
        table, df = found.coefficient_table, np.inf
    else:
        table = _as_table(found, alpha)
    try:
        table = table.reindex(columns=COLUMNS).astype(float).rename(index=str)
    except (TypeError, ValueError):
        raise _unknown(found) from None
    if table.index.has_duplicates or table.empty:
        raise OddpointError("The function must return at least one estimate, and name each once.")
    if df:
        quantile = r.qnorm(1 - alpha / 2) if df == np.inf else r.qt(1 - alpha / 2, df)
        half = quantile * table["std_error"]
        table["lower"], table["upper"] = table["estimate"] - half, table["estimate"] + half
    return table


def _as_table(found: Any, alpha: float) -> pd.DataFrame:
    if isinstance(found, Real):
        found = {"value": found}
    if isinstance(found, np.ndarray) and found.ndim == 1:
        found = {f"value {k}": x for k, x in enumerate(found, 1)}
    if isinstance(found, Mapping | pd.Series):
        values = pd.Series(found)
        is_one_term = "estimate" in values.index
        return values.to_frame("value").T if is_one_term else values.to_frame("estimate")
    if isinstance(found, pd.DataFrame) and "estimate" in found:
        return found.set_index("term") if "term" in found else found
    if hasattr(found, "params") and hasattr(found, "pvalues"):  # A fit of statsmodels.
        lower, upper = np.asarray(found.conf_int(alpha)).T
        parts = (found.params, found.bse, found.tvalues, found.pvalues, lower, upper)
        return pd.DataFrame(dict(zip(COLUMNS, parts, strict=True)))
    if hasattr(found, "statistic") and hasattr(found, "pvalue"):  # A test of SciPy.
        test = pd.DataFrame({"estimate": np.ravel(found.statistic)})
        test["p_value"] = np.ravel(found.pvalue)
        return test.rename(lambda k: "statistic" if len(test) == 1 else f"statistic {k + 1}")
    raise _unknown(found)


def _unknown(found: object) -> OddpointError:
    return OddpointError(
        f"The function returned a {type(found).__name__} that holds no estimates. Return a number, "
        "numbers by name, a table with the column 'estimate', a fitted model or a test of SciPy."
    )

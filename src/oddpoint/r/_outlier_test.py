"""The Bonferroni test of studentised residuals."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Ints
from oddpoint.numerics.models.generalised import GeneralisedFit
from oddpoint.r._distributions import qnorm
from oddpoint.r._fitted import two_sided
from oddpoint.r._influence import rstudent
from oddpoint.wording import for_output


@dataclass(frozen=True, eq=False)
class OutlierTest:
    """The outlying rows, smallest p first, or if ``signif`` is false the most extreme row.

    Each Series has the table's labels; ``rows`` gives the positions. ``bonf_p`` can exceed 1.
    """

    rows: Ints
    rstudent: pd.Series[float]
    p: pd.Series[float]
    bonf_p: pd.Series[float]
    signif: bool
    cutoff: float

    @for_output
    def __repr__(self) -> str:
        columns = {name: getattr(self, name).to_numpy() for name in ("rstudent", "p", "bonf_p")}
        title = f"Rows with a Bonferroni p of at most {self.cutoff:g}"
        title += "" if self.signif else ": none. The most extreme row is"
        return f"{title}\n{pd.DataFrame(columns, self.p.index)}"


def outlier_test(model: Any, cutoff: float = 0.05, n_max: int | None = None) -> OutlierTest:
    """Test each row's ``rstudent``, as ``car::outlierTest(model, cutoff, n.max)``.

    The two-sided p-value comes from t with n − k − 1 degrees of freedom for ``lm``, likewise for
    ``lmer``, and from the normal distribution for ``glm``. It is multiplied by the number of rows
    tested. Unlike R, which stops at ten without saying so, it returns every outlying row unless
    ``n_max`` is given.

    Examples
    --------
    >>> from oddpoint import r
    >>> model = r.lm("y ~ x", {"y": [1.1, 1.9, 9, 4.2, 4.8, 6.1], "x": [1, 2, 3, 4, 5, 6]})
    >>> outlier_test(model).rows
    array([2])
    """
    if not (isinstance(cutoff, Real) and cutoff > 0):
        raise OddpointError(f"`cutoff` is {cutoff!r}; use a p-value such as 0.05.")
    if not (n_max is None or (isinstance(n_max, Integral) and n_max > 0)):
        raise OddpointError(f"`n_max` is {n_max!r}; use a whole number from 1, or None for all.")
    t = rstudent(model).to_numpy()
    if np.isnan(t).all():
        raise OddpointError(
            "No row can be tested: the fit is exact, or has too few rows for its coefficients. "
            "Use fewer terms."
        )
    # The tails of t are heavier than the normal's, so only the rows beyond that need a p-value.
    tested, p = np.count_nonzero(~np.isnan(t)), np.full(len(t), np.nan)
    far = abs(t) >= min(-0.99 * qnorm(min(cutoff / tested, 1) / 2), np.nanmax(abs(t)))
    p[far] = two_sided(
        t[far], None if isinstance(model.fit, GeneralisedFit) else model.df_residual - 1
    )
    bonferroni = tested * p
    outlying = np.flatnonzero(bonferroni <= cutoff)
    rows = outlying[np.argsort(bonferroni[outlying], kind="stable")][:n_max]
    rows = rows if outlying.size else np.array([np.nanargmax(abs(t))])
    columns = t, p, bonferroni
    t_values, p_values, adjusted = (pd.Series(v[rows], model.index[rows]) for v in columns)
    return OutlierTest(rows, t_values, p_values, adjusted, bool(outlying.size), float(cutoff))

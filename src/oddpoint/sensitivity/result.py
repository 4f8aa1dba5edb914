"""The result of a sensitivity analysis, and the conclusion that follows from it."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from oddpoint import r
from oddpoint.sensitivity.models import INTERCEPT
from oddpoint.wording import for_output, listed, number

if TYPE_CHECKING:
    from pathlib import Path

    from oddpoint.screening.result import Screening

ALL, UNFLAGGED, CORRECTED = "all rows", "without flagged rows", "with corrections"
GAINED, LOST = "becomes significant", "is no longer significant"
REVERSED, GONE = "changes sign", "cannot be estimated"
_LEAD = {UNFLAGGED: "without the flagged {}", CORRECTED: "with all {} and the corrections"}
_MOST_TERMS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity:
    """An analysis on all rows, without the flagged ones, and with a review's corrections.

    Attributes
    ----------
    table : DataFrame
        By ``term`` and ``rows``: the ``estimate``, ``std_error``, ``statistic`` and ``p_value``,
        the interval from ``lower`` to ``upper``, and the ``n`` rows used.
    fits : dict
        Each fitted model, or what the function returned; None where there is none.
    notes : list of str
        Levels that vanished, and the warnings of the fits.
    """

    title: str
    table: pd.DataFrame
    fits: dict[str, Any]
    notes: list[str]
    alpha: float
    result: Screening

    @property
    def lacks_p_values(self) -> bool:
        """Whether it is of a mixed model, for which lme4 gives none."""
        return isinstance(self.fits[ALL], r.Lmer)

    @cached_property
    def significant(self) -> pd.Series[Any]:
        """By line of the table: whether p is below ``alpha``, or else the interval excludes 0."""
        table = self.table
        by_interval = ((table["lower"] > 0) | (table["upper"] < 0)).astype("boolean")
        by_p = (table["p_value"] < self.alpha).astype("boolean")
        return by_p.where(table["p_value"].notna(), by_interval.where(table["lower"].notna()))

    @cached_property
    def changed(self) -> dict[tuple[str, str], str]:
        """What happens to each term whose conclusion differs from that on all rows."""
        found, estimate = {}, self.table["estimate"]
        for term, rows in self._compared:
            before, after = self.significant[term, ALL], self.significant[term, rows]
            if np.isnan(estimate[term, rows]) or (pd.isna(after) and pd.notna(before)):
                found[term, rows] = GONE
            elif pd.isna(before):
                continue
            elif before != after:
                found[term, rows] = GAINED if after else LOST
            elif before and estimate[term, ALL] * estimate[term, rows] < 0:
                found[term, rows] = REVERSED
        return found

    @property
    def conclusion_changes(self) -> bool | None:
        """Whether any term has ``changed``. It is None if there is no test to judge by."""
        is_tested = any(pd.notna(self.significant[term, ALL]) for term, _ in self._compared)
        return True if self.changed else False if is_tested else None

    @property
    def conclusion(self) -> str:
        """The answer in plain sentences."""
        head = {
            True: "The conclusion changes. ",
            False: "The conclusion does not change. ",
            None: "The analysis gives no p-values, so compare the estimates yourself. ",
        }
        if not self._compared:
            return "The analysis gives no estimate on all rows, so there is nothing to compare."
        return head[self.conclusion_changes] + " ".join(self.findings("rows"))

    def findings(self, units: str) -> list[str]:
        """A sentence on each repeat of the analysis, in which the rows are called ``units``."""
        sentences = []
        for rows in list(self.fits)[1:]:
            lead = _LEAD[rows].format(units).capitalize()
            terms = [term for term, its in self._compared if its == rows]
            if changed := [term for term in terms if (term, rows) in self.changed]:
                parts = [self._change(term, rows) for term in changed]
                if len(parts) > _MOST_TERMS:
                    parts[_MOST_TERMS:] = [f"{len(parts) - _MOST_TERMS:,} more terms change"]
                found = "the analysis cannot be run" if self.fits[rows] is None else listed(parts)
                sentences.append(f"{lead}, {found}.")
            elif terms:
                is_tested = self.conclusion_changes is not None
                same = f"no term changes in significance at the {self.alpha:g} level, and "
                sentences.append(f"{lead}, {same * is_tested}{self._largest_shift(terms, rows)}.")
        return sentences

    @cached_property
    def _compared(self) -> list[tuple[str, str]]:
        """The intercept counts only if it is the one term."""
        terms = list(self.table["estimate"].xs(ALL, level="rows").dropna().index)
        terms = [term for term in terms if term not in (INTERCEPT, "Intercept")] or terms
        return [(term, rows) for rows in list(self.fits)[1:] for term in terms]

    def _pair(self, column: str, term: str, rows: str) -> tuple[float, float]:
        return self.table[column][term, ALL], self.table[column][term, rows]

    def _moved(self, term: str, rows: str) -> str:
        before, after = self._pair("estimate", term, rows)
        digits = next((d for d in range(4, 9) if number(before, d) != number(after, d)), 4)
        return f"from {number(before, digits)} to {number(after, digits)}"

    def _change(self, term: str, rows: str) -> str:
        if (change := self.changed[term, rows]) == GONE:
            return f"{term} {change}"
        details = [f"estimate {self._moved(term, rows)}"]
        if self.lacks_p_values:
            details.append("t from {:.2f} to {:.2f}".format(*self._pair("statistic", term, rows)))
        elif not np.isnan(p := self._pair("p_value", term, rows)).any():
            details.append("p from {} to {}".format(*(p_text(x, self.alpha) for x in p)))
        level = f" at the {self.alpha:g} level" * (change != REVERSED)
        return f"{term} {change}{level} ({'; '.join(details)})"

    def _largest_shift(self, terms: list[str], rows: str) -> str:
        before, after = (self.table.xs(its, level="rows").loc[terms] for its in (ALL, rows))
        shift = abs(after["estimate"] - before["estimate"])
        if not shift.any():
            return "every estimate stays the same"
        in_errors = shift / before["std_error"]
        if in_errors.isna().any():
            term = str((shift / abs(before["estimate"])).idxmax())
            return f"the estimate of {term} moves {self._moved(term, rows)}"
        term = str(in_errors.idxmax())
        which = f"the estimate of {term}{', which changes most,' * (len(terms) > 1)}"
        return (
            f"{which} moves {self._moved(term, rows)} "
            f"({number(in_errors[term], 2)} standard errors)"
        )

    def as_json(self) -> dict[str, Any]:
        """The conclusion, the notes and the table as plain values, with None for a gap."""
        table = self.table.replace([np.inf, -np.inf], np.nan).reset_index().astype(object)
        return {
            "conclusion_changes": self.conclusion_changes,
            "conclusion": self.conclusion,
            "notes": self.notes,
            "table": table.where(table.notna(), None).to_dict("records"),
        }

    def plot(self, **options: Any) -> Any:
        """Each term's estimates with their intervals. ``terms`` chooses some, and ``fig`` where."""
        from oddpoint.present.plots.sensitivity import plot_sensitivity

        return plot_sensitivity(self, **options)

    def save_plot(self, path: str | os.PathLike[str], **options: Any) -> Path:
        """Write :meth:`plot` as PNG, PDF or SVG."""
        from oddpoint.present.plots.sensitivity import save_sensitivity_plot

        return save_sensitivity_plot(self, path, **options)

    @for_output
    def __repr__(self) -> str:
        from oddpoint.present.sensitivity import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from oddpoint.present.sensitivity import as_html

        return as_html(self)


def p_text(p: float, alpha: float) -> str:
    """A p-value to two digits, or as many as show on which side of ``alpha`` it lies."""
    texts = (f"{p:.{digits}g}" for digits in range(2, 18))
    return next(text for text in texts if (float(text) < alpha) == (p < alpha))

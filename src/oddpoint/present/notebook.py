"""The summary as Jupyter shows it."""

from __future__ import annotations

from oddpoint.present import facts
from oddpoint.present.gaps import unassessed_lines
from oddpoint.present.pages import render
from oddpoint.screening.result import Screening

_MOST_ROWS = 20
_MOST_REASONS = 8


def notebook_html(result: Screening) -> str:
    """A fragment of HTML with no script, which takes the colours of the notebook's theme."""
    return render(
        "notebook.html",
        result=result,
        facts=facts,
        most=_MOST_ROWS,
        tables={name: facts.table_rows(table, _MOST_ROWS) for name, table in result.tables.items()},
        unassessed=unassessed_lines(result, _MOST_REASONS),
    )

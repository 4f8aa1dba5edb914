"""The summary as Jupyter shows it."""

from __future__ import annotations

from oddpoint.present import facts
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
        groups=facts.group_rows(result, _MOST_ROWS),
        flagged=facts.flagged_rows(result, _MOST_ROWS),
        tables={name: facts.table_rows(table, _MOST_ROWS) for name, table in result.tables.items()},
        unassessed=facts.unassessed_lines(result, _MOST_REASONS),
    )

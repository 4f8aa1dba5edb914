"""A sensitivity analysis as text and as HTML."""

from __future__ import annotations

import textwrap

import numpy as np

from oddpoint import r
from oddpoint.present.facts import TextTable
from oddpoint.sensitivity.result import Sensitivity, p_text
from oddpoint.wording import number, printable

_MOST_LINES = 120
_WORDS = ("term", "fitted to", "change")


def caution(found: Sensitivity) -> str:
    """How a mixed model is judged, or "" for any other analysis."""
    return found.lacks_p_values * (
        "As lme4 gives no p-values, a term counts as significant if |t| exceeds "
        f"{r.qnorm(1 - found.alpha / 2):.2f}. That normal approximation is too liberal with few "
        "groups."
    )


def table_rows(found: Sensitivity) -> tuple[TextTable, int]:
    """The table without its empty columns, and how many lines are left out."""
    table = found.table.head(_MOST_LINES)

    def shown(name: str) -> list[str]:
        return ["" if np.isnan(x) else number(x) for x in table[name]]

    terms, rows = (list(table.index.get_level_values(level)) for level in (0, 1))
    bounds = zip(shown("lower"), shown("upper"), strict=True)
    columns = {
        "term": [term * (its == rows[0]) for term, its in zip(terms, rows, strict=True)],
        "fitted to": rows,
        "n": [f"{n:,}" * bool(n) for n in table["n"].fillna(0)],
        "estimate": shown("estimate"),
        "SE": shown("std_error"),
        f"{100 * (1 - found.alpha):g}% interval": [f"{a} to {b}" * bool(a) for a, b in bounds],
        "t": shown("statistic") * found.lacks_p_values,
        "p": ["" if np.isnan(p) else p_text(p, found.alpha) for p in table["p_value"]],
        "change": [found.changed.get(line, "") for line in table.index],
    }
    columns = {heading: cells for heading, cells in columns.items() if any(cells)}
    lines = map(list, zip(*columns.values(), strict=True))
    return [list(columns), *lines], len(found.table) - len(table)


def as_text(found: Sensitivity) -> str:
    """The conclusion, the table and the notes."""
    rows, more = table_rows(found)
    columns = [list(map(printable, column)) for column in zip(*rows, strict=True)]
    padded = [
        [(str.ljust if its[0] in _WORDS else str.rjust)(cell, max(map(len, its))) for cell in its]
        for its in columns
    ]
    lines = [f"  {'  '.join(line)}".rstrip() for line in zip(*padded, strict=True)]
    lines += [f"... and {more:,} more lines"] * bool(more)
    notes = [f"Note: {note}" for note in (caution(found), *found.notes) if note]
    head, conclusion, *notes = (
        textwrap.fill(printable(text), 100, break_on_hyphens=False, break_long_words=False)
        for text in (f"Sensitivity of {found.title}", found.conclusion, *notes)
    )
    return "\n\n".join([head, conclusion, "\n".join(lines), *notes])


def as_html(found: Sensitivity) -> str:
    """The same for Jupyter."""
    from oddpoint.present.pages import render

    return render("sensitivity.html", found=found, table=table_rows(found), caution=caution(found))

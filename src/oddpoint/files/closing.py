"""The lines that close a table and are not observations: notes, and rows of totals or means."""

import re
from collections.abc import Mapping, Sequence

from oddpoint.files.records import Row
from oddpoint.files.request import Request, Unreadable
from oddpoint.tables.numbers import MISSING_NUMBER, is_word, looks_numeric, readings, shows
from oddpoint.wording import option

#: How many rows from the bottom are searched for notes, and how many for summaries.
TAIL_ROWS = 30
_SUMMARY_ROWS = 10
#: In fewer rows, the last may well be the sum of the others by chance.
_FEWEST_SUMMED = 5

_SUMMARY = frozenset(
    {"total", "totals", "sum", "mean", "means", "average", "avg", "median", "sem"}
    | {"stdev", "stddev", "standarddeviation", "stderr", "stderror", "standarderror", "variance"}
    | {"summe", "gesamt", "mittelwert", "moyenne", "totaal", "totale"}
    | {"durchschnitt", "somme", "promedio", "gemiddelde"}
)
#: These may as well be South Dakota, Sweden or a person, so they need the company of the above.
_STATISTIC = _SUMMARY | {"n", "count", "sd", "std", "se", "cv", "rsd", "var", "range", "iqr"}
_STATISTIC |= {"min", "max", "minimum", "maximum", "95ci", "anzahl", "stabw"}
_STATISTIC |= {"standardabweichung", "écarttype", "ecarttype", "desviaciónestándar"}
#: These start the closing notes of Applied Biosystems's qPCR software and of Gorilla.
_TRAILERS = ("Analysis Type", "END OF FILE")


def closing_lines(
    tail: Sequence[Row], head: Sequence[Row], width: int, request: Request
) -> dict[int, str]:
    """The kind of each of the last lines that is not data. `head` holds the first rows of data."""
    kept = len(tail) - _count_notes(tail, width)
    trailers = [i for i, row in enumerate(tail[:kept]) if row.cells[0] in _TRAILERS]
    if len(trailers) == 1 and len(tail[trailers[0]].filled) <= 2:
        kept = trailers[0]
    kinds = {row.line: "note" for row in tail[kept:] if row.filled}
    rows = [row for row in tail[:kept] if row.filled]
    if not request.keeps_all and (start := _first_summary(rows, head)):
        start -= rows[start - 1].is_rule
        kinds |= {row.line: "summary" for row in rows[start:]}
    return kinds


def _count_notes(tail: Sequence[Row], width: int) -> int:
    """How many of the last rows are notes or empty.

    A note starts with text and is either one field long, or sparse and below an empty row.
    """
    notes = 0
    for seen, row in enumerate(reversed(tail), start=1):
        filled = row.filled
        if not filled:
            notes = seen
        elif row.is_rule:
            notes += notes == seen - 1
        elif looks_numeric(filled[0]) or filled[0].lower() in MISSING_NUMBER:
            break
        elif len(row.cells) == 1 < width:
            notes += notes == seen - 1
        elif not _is_sparse_text(row, width):
            break
    return notes


def _is_sparse_text(row: Row, width: int) -> bool:
    """A sentence that a separator split, or one that a spreadsheet padded to the full width."""
    if len(row.cells) < width:
        return 2 * len(row.filled) <= width + 1
    text = row.filled[0]  # A sentence is longer than a label such as "New York".
    return len(row.filled) == 1 and (text.count(" ") > 1 or ": " in text)


def _label(row: Row) -> str:
    """The letters of the word that starts a row, past a row number and without its brackets."""
    word = next(filter(is_word, row.filled[:2]), "")
    return re.sub(r"^(?:overall|grand|column) ?|\(.*\)|[\W_]", "", word.lower())


def _first_summary(rows: Sequence[Row], head: Sequence[Row]) -> int | None:
    """Where the closing summaries start. A label that the observations use too is not one."""
    labels = [_label(row) for row in rows]
    last = range(max(2, len(rows) - _SUMMARY_ROWS), len(rows))
    for start in (i for i in last if labels[i] in _STATISTIC):
        above = {*labels[:start], *(_label(row) for row in head if row.line < rows[start].line)}
        rest = labels[start:]
        is_run = _STATISTIC.issuperset(rest)
        if rest[0] in above or not (rest[0] in _SUMMARY or (is_run and len(rest) > 1)):
            continue
        if is_run and rest[0] in _SUMMARY and is_word(rows[start].filled[0]):
            return start
        raise _summary(rows[start], rows[-1], f"is labelled {rest[0]!r}")
    return None


def check_no_totals(
    tail: Sequence[Row], totals: Mapping[int, tuple[float, int, str]], request: Request
) -> None:
    """Refuse closing rows that start with the sums of the rest, or with their means and no label.

    `totals` has the sum, count and decimal mark of each column of numbers, by position.
    """
    labelled = [i for i, row in enumerate(tail) if row.cells[0]]
    lacks_label = _FEWEST_SUMMED <= len(labelled) == labelled[-1] + 1 < len(tail)
    start = len(labelled) if lacks_label else len(tail) - 1
    if request.keeps_all or start < _FEWEST_SUMMED:
        return
    sums, is_labelled = "", False
    for j, cell in enumerate(tail[start].cells):
        if not cell:
            continue
        if j not in totals:
            is_labelled = True
            continue
        total, count, mark = totals[j]
        texts = [readings(row.cell(j)) for row in tail]
        values = [float(text.get(mark) or next(iter(text.values()), 0)) for text in texts]
        total, count = total - sum(values[start:]), count - sum(map(bool, texts[start:]))
        if count < _FEWEST_SUMMED:
            return
        if shows(cell, total) and abs(total) > max(map(abs, values[:start])):
            sums += cell
        elif not shows(cell, total / count):
            return
    # A small count may be the sum of the others by chance.
    if len(sums) > 2 if is_labelled else sums or lacks_label:
        sign = f"holds the {'sums' if sums else 'means'} of its columns"
        raise _summary(tail[start], tail[-1], sign)


def _summary(first: Row, last: Row, sign: str) -> Unreadable:
    lines = f"{first.line}-{last.line}" if last.line > first.line else first.line
    return Unreadable(
        f"line {first.line} {sign}, so it looks like a summary of the rows above. Use "
        f"{option('skip', lines)} to leave it out, or {option('skip', 0)} if it is an observation."
    )

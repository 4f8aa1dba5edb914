"""The screening as one HTML file."""

from __future__ import annotations

import base64
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from oddpoint.atomic import FilePath, atomic_path
from oddpoint.errors import OddpointError
from oddpoint.present import facts, plots
from oddpoint.present.pages import render
from oddpoint.present.provenance import provenance
from oddpoint.review import Review
from oddpoint.review.matching import RowHistory
from oddpoint.rules.base import View
from oddpoint.screening.result import Screening
from oddpoint.wording import as_given, number

MOST_ROWS = 1000
_MOST_GROUPS = 100
_MOST_REASONS = 30
#: With more screened columns than this, the table leaves their values to the explanations.
_MOST_VALUES = 5
_MOST_ESTIMATES = 200
_LONGEST_TEXT = 600
_DOTS_PER_INCH, _CSS_PIXELS_PER_INCH = 160, 115
_NOT_EXAMINED = "not examined"


@dataclass(frozen=True)
class _Cell:
    """A cell of a sortable table. One with a ``key`` is sorted as that number."""

    text: str
    key: float | None = None
    detail: str = ""


@dataclass(frozen=True)
class _Picture:
    title: str
    caption: str
    png: str
    width: int


def write_report(
    result: Screening, path: FilePath, *, review: Review | FilePath | None = None
) -> Path:
    """Write a report that works offline: whole or not at all, and never over an input or the log.

    Parameters
    ----------
    result : Screening
    path : str or path
    review : Review or path, optional
        A review, or its log, whose verdicts and yield are shown.

    Examples
    --------
    >>> import tempfile
    >>> import oddpoint as op
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     page = write_report(op.screen(op.sample_data("seeded")), f"{folder}/report.html")
    ...     "1 of 121 rows flagged" in page.read_text(encoding="utf-8")
    True
    """
    review = _review_of(result, review)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise OddpointError(f"Cannot write a report to {path}; end the name in .html.")
    with atomic_path(
        path, inputs=result.input_files + ([str(review.log)] if review else [])
    ) as draft:
        draft.write_text(
            _page(result, review), encoding="utf-8", errors="backslashreplace", newline="\n"
        )
    return Path(path)


def _review_of(result: Screening, review: Review | FilePath | None) -> Review | None:
    if isinstance(review, Review):
        # It may have been opened before the table was corrected and screened again.
        return review if review.result is result else Review(result, review.log, review.id)
    if review is not None and not Path(review).expanduser().is_file():
        raise OddpointError(f"There is no review log {review}; check the name.")
    return None if review is None else Review(result, review)


def _page(result: Screening, review: Review | None) -> str:
    cases = review.cases() if review else []
    origin, flags = provenance(result), int(result.counts["flagged"].sum())
    source = Path(result.data.attrs.get("source", {}).get("path", "")).name
    return render(
        "report.html",
        title=f"Outlier screening of {source}" if source else "Outlier screening",
        result=result,
        facts=facts,
        flags=flags,
        groups=facts.group_rows(result, _MOST_GROUPS),
        estimates=_estimates(result),
        tables={name: facts.table_rows(table, MOST_ROWS) for name, table in result.tables.items()},
        pictures=_pictures(result),
        flagged=_flagged(result, review, cases),
        values_are_shown=result.sample.p <= _MOST_VALUES,
        unassessed=facts.unassessed_lines(result, _MOST_REASONS),
        review=review,
        # The verdicts that need attention come first, in case the list is cut.
        cases=sorted(cases, key=lambda case: (case.stands, not case.latest.corrections)),
        most=MOST_ROWS,
        longest=_LONGEST_TEXT,
        methods=result.methods_text(),
        origin=origin,
    )


def _flagged(
    result: Screening, review: Review | None, cases: list[RowHistory]
) -> dict[str, list[_Cell]]:
    """The columns of the table of flagged rows, by heading."""
    positions, done = result.ranked(MOST_ROWS), result.assessment
    rows, groups = positions.tolist(), result.sample.group_of(positions)
    is_counted = result.labels.dtype.kind in "iuf"
    columns = {
        "row": [_Cell(str(x), float(x) if is_counted else None) for x in result.labels[rows]]
    }

    def add(heading: str, cells: list[_Cell]) -> None:
        while heading in (*columns, "why", "verdict"):
            heading += " (data)"
        columns[heading] = cells

    if result.groups.by:
        columns["group"] = [_Cell(result.groups.labels[group]) for group in groups]
    columns["score"] = [_Cell(number(score), score) for score in done.score[rows].tolist()]
    columns["cutoff"] = [
        _Cell(number(cutoff), cutoff) for cutoff in done.cutoffs(result.sample, positions).tolist()
    ]
    if review and review.id:
        add(review.id, [_Cell(str(name)) for name in review.ids(rows)])
    if result.sample.p <= _MOST_VALUES:
        for name, values in zip(result.columns, result.values(positions).T.tolist(), strict=True):
            add(str(name), [_Cell("NA" if np.isnan(x) else as_given(x), x) for x in values])
    columns["why"] = [_Cell(result.row_explanation(position).text) for position in rows]
    if review:
        by_row = {case.position: case for case in cases}
        columns["verdict"] = [_verdict(by_row.get(position)) for position in rows]
    return columns


def _verdict(case: RowHistory | None) -> _Cell:
    if case is None:
        return _Cell(_NOT_EXAMINED)
    if not case.stands:
        return _Cell(_NOT_EXAMINED, detail=f"Lapsed: {case.described}")
    return _Cell(case.latest.verdict, detail=case.latest.reason)


def _estimates(result: Screening) -> tuple[facts.TextTable, int]:
    """The reference's estimates for each group and column, and how many lines are left out."""
    fit, p = result.fit, result.sample.p
    estimates = result.rule.shown_estimates(fit, p)
    names, usable = facts.column_names(result), np.flatnonzero(fit.usable)
    lines = [(g, j) for g in usable[:_MOST_ESTIMATES] for j in range(p)][:_MOST_ESTIMATES]
    rows = [["group", "column", *(name.replace("_", " ") for name in estimates)]] + [
        [result.groups.labels[g], names[j], *(number(x[g, j], 6) for x in estimates.values())]
        for g, j in lines
    ]
    return rows if result.groups.by else [row[1:] for row in rows], len(usable) * p - len(lines)


def _pictures(result: Screening) -> list[_Picture]:
    return [_picture(result, view) for view in result.rule.views(result.sample.p)]


def _picture(result: Screening, view: View) -> _Picture:
    figure, png = Figure(), io.BytesIO()
    plots.plot(result, view.kind, fig=figure)
    figure.suptitle("")  # The page's head has the counts.
    figure.savefig(png, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
    width = round(figure.get_figwidth() * _CSS_PIXELS_PER_INCH)
    return _Picture(view.title, view.caption, base64.b64encode(png.getvalue()).decode(), width)

"""The screening as one HTML file."""

from __future__ import annotations

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from oddpoint.atomic import FilePath, atomic_path
from oddpoint.errors import OddpointError
from oddpoint.present import facts, plots
from oddpoint.present.gaps import unassessed_lines
from oddpoint.present.pages import render
from oddpoint.present.plots.rulers import use_rulers
from oddpoint.present.provenance import provenance
from oddpoint.present.sensitivity import caution, table_rows
from oddpoint.review import Review
from oddpoint.review.lookup import review_of
from oddpoint.review.matching import RowHistory
from oddpoint.screening.result import Screening
from oddpoint.sensitivity import Sensitivity, sensitivity_of
from oddpoint.wording import as_given, number, row_name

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
    result: Screening,
    path: FilePath,
    *,
    review: Review | FilePath | None = None,
    sensitivity: Any = None,
    unit: str = "row",
) -> Path:
    """Write a report that works offline: whole or not at all, and never over an input or the log.

    Parameters
    ----------
    result : Screening
    path : str or path
    review : Review or path, optional
        A review, or its log, whose verdicts and yield are shown.
    sensitivity : Sensitivity, str or callable, optional
        A sensitivity analysis to show, or the formula or function for one.
    unit : str
        What the methods paragraph calls a row.

    Examples
    --------
    >>> import tempfile
    >>> import oddpoint as op
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     page = write_report(op.screen(op.sample_data("seeded")), f"{folder}/report.html")
    ...     "1 of 121 rows flagged" in page.read_text(encoding="utf-8")
    True
    """
    review = review_of(result, review)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise OddpointError(f"Cannot write a report to {path}; end the name in .html.")
    with atomic_path(
        path, inputs=result.input_files + ([str(review.log)] if review else [])
    ) as draft:
        page = _page(result, review, sensitivity_of(result, sensitivity, review), unit)
        draft.write_text(page, encoding="utf-8", errors="backslashreplace", newline="\n")
    return Path(path)


def _page(result: Screening, review: Review | None, found: Sensitivity | None, unit: str) -> str:
    cases = review.cases() if review else []
    origin, flags = provenance(result), int(result.counts["flagged"].sum())
    source = Path(result.data.attrs.get("source", {}).get("path", "")).name
    return render(
        "report.html",
        title=f"Outlier screening of {source}" if source else "Outlier screening",
        result=result,
        facts=facts,
        flags=flags,
        has_flow=facts.has_flow(result),
        outside=facts.outside_count(result),
        most_groups=_MOST_GROUPS,
        estimates=[_estimates(step) for step in result.steps],
        sensitivity=found and _sensitivity(found),
        tables={name: facts.table_rows(table, MOST_ROWS) for name, table in result.tables.items()},
        pictures=_pictures(result),
        flagged=_flagged(result, review, cases),
        values_are_shown=len(result.columns) <= _MOST_VALUES,
        unassessed=unassessed_lines(result, _MOST_REASONS),
        review=review,
        # The verdicts that need attention come first, in case the list is cut.
        cases=sorted(cases, key=lambda case: (case.stands, not case.latest.corrections)),
        most=MOST_ROWS,
        longest=_LONGEST_TEXT,
        methods=result.methods_text(unit=unit, review=review, sensitivity=found),
        origin=origin,
    )


def _flagged(
    result: Screening, review: Review | None, cases: list[RowHistory]
) -> dict[str, list[_Cell]]:
    """The columns of the table of flagged rows, by heading."""
    steps, done = result.steps, result.assessment
    ranked = [step.ranked(MOST_ROWS) for step in steps]
    # The steps take turns at the places, so that a long list does not crowd out a later step.
    places = np.concatenate([np.arange(len(its)) for its in ranked])
    positions = np.concatenate(ranked)[np.sort(np.argsort(places, kind="stable")[:MOST_ROWS])]
    rows, labels = positions.tolist(), result.labels[positions]
    is_counted = labels.dtype.kind in "iuf"
    columns = {
        "row": [
            _Cell(row_name(x), float(x) if is_counted and pd.notna(x) else None) for x in labels
        ]
    }

    def add(heading: str, cells: list[_Cell]) -> None:
        while heading in (*columns, "why", "verdict"):
            heading += " (data)"
        columns[heading] = cells

    if len(steps) > 1:
        columns["step"] = [_Cell(str(result.step_of(row).number)) for row in rows]
    groups = result.flow_groups if len(steps) > 1 else result.groups
    if groups.codes is not None:
        columns["group"] = [_Cell(groups.labels[g] * (g >= 0)) for g in groups.codes[rows].tolist()]
    for order in dict.fromkeys(step.options.get("order") for step in steps):
        if order in result.data.columns and order != result.plan.id:
            add(str(order), [_Cell(row_name(x)) for x in result.data[order].iloc[rows]])
    columns["score"] = [_Cell(number(score), score) for score in done.score[rows].tolist()]
    columns["cutoff"] = [
        _Cell(number(cutoff), cutoff) for cutoff in done.cutoffs(result.sample, positions).tolist()
    ]
    if review and review.id and review.id != result.plan.id:
        add(review.id, [_Cell(str(name).removesuffix(" 00:00:00")) for name in review.ids(rows)])
    if len(result.columns) <= _MOST_VALUES:
        for name, values in zip(result.columns, result.values(positions).T.tolist(), strict=True):
            add(str(name), [_Cell("NA" if np.isnan(x) else as_given(x), x) for x in values])
    columns["why"] = [_Cell(result.step_of(row).row_explanation(row).text) for row in rows]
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


def _sensitivity(found: Sensitivity) -> dict[str, Any]:
    figure = found.plot(fig=Figure())
    picture = _picture(figure, "Sensitivity", "Each term's estimate in each run, on its own scale.")
    return {
        "found": found,
        "table": table_rows(found),
        "caution": caution(found),
        "picture": picture,
    }


def _pictures(result: Screening) -> list[_Picture]:
    pictures = []
    for step in result.steps:
        lead = f"Step {step.number}: " * (len(result.steps) > 1)
        for view in step.rule.views(step.sample.p) if step.assessment.assessed.any() else ():
            if view.kind == "scores" and not np.nan_to_num(step.assessment.score).any():
                continue
            figure = Figure()
            plots.plot(step, view.kind, fig=figure)
            pictures.append(_picture(figure, lead + view.title, view.caption))
    return pictures


def _picture(figure: Figure, title: str, caption: str) -> _Picture:
    figure.suptitle("")  # The page has the counts and the conclusion.
    png = io.BytesIO()
    use_rulers(figure)
    figure.set_dpi(_DOTS_PER_INCH)
    # This lays the figure out and draws it once, where savefig would draw it twice.
    canvas: Any = FigureCanvasAgg(figure)
    canvas.print_png(png, metadata={"Software": None}, pil_kwargs={"compress_level": 3})
    width = round(figure.get_figwidth() * _CSS_PIXELS_PER_INCH)
    return _Picture(title, caption, base64.b64encode(png.getvalue()).decode(), width)

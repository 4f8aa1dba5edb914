"""The facts of a screening in words, for the terminal, the notebook and the report alike."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from oddpoint.rules.results import Origin
from oddpoint.screening.result import Screening
from oddpoint.wording import counted, listed, number, option, row_name

#: A table as text: the headings, then the rows.
TextTable = list[list[str]]
_MOST_COLUMNS = 40


def headline(result: Screening) -> str:
    """``7 of 344 rows flagged, 2 not assessed``."""
    rows, flagged = result.row_count, result.counts["flagged"].sum()
    unassessed = rows - result.counts["assessed"].sum()
    text = f"{flagged:,} of {counted(rows, 'row')} flagged"
    if result.number > len(result.steps):  # A later step, on its own.
        rows = int(result.reached.sum())
        unassessed = rows - result.counts["assessed"].sum()
        text = f"Step {result.number}: {flagged:,} of {counted(rows, 'row')} flagged"
    outside = outside_count(result) if has_flow(result) else 0
    others = {"outside the condition": outside, "not assessed": unassessed - outside}
    return text + "".join(f", {count:,} {which}" for which, count in others.items() if count)


def outside_count(result: Screening) -> int:
    """How many rows were left out on purpose. One that lacks a value for a condition was not."""
    conditions = [step.plan.where.outside for step in result.steps if step.plan.where]
    return int(np.count_nonzero(np.any(conditions, axis=0) & ~result.assessment.flagged))


def has_flow(result: Screening) -> bool:
    """Whether there are several steps or a condition, so that the flow tells something."""
    return len(result.steps) > 1 or (result.where is not None and result.number == 1)


def step_name(step: Screening) -> str:
    """``Step 2: zscore of rt``."""
    names = column_names(step)
    columns = listed(names) if len(names) < 3 else counted(len(names), "column")
    return f"Step {step.number}: {step.method} of {columns}"


def share(count: int, rows: int) -> str:
    """``12 (3.4%)``, with enough digits to tell a few rows from none."""
    percent = 100 * count / max(rows, 1)
    return f"{count:,} ({percent:.1f}%)" if not 0 < percent < 0.1 else f"{count:,} ({percent:.1g}%)"


def flow_rows(result: Screening) -> TextTable:
    """A line for each condition and step. A percentage is of the line's rows."""
    rows = [["step", "rows in", "outside", "flagged", "not assessed", "left"]]
    for step, line in zip(result.steps, result.flow.to_dict("records"), strict=True):
        arrived, screened = line["rows"], line["screened"]
        if step.where is not None:
            outside, left = share(line["outside"], arrived), share(screened, arrived)
            rows.append([f"Where {step.where}", f"{arrived:,}", outside, "", "", left])
        flagged, left = share(line["flagged"], screened), share(line["left"], screened)
        rows.append(
            [step_name(step), f"{screened:,}", "", flagged, f"{line['unassessed']:,}", left]
        )
    has_where = any(row[2] for row in rows[1:])
    return rows if has_where else [[*row[:2], *row[3:]] for row in rows]


def group_flow_rows(result: Screening, most: int) -> tuple[TextTable, int]:
    """The flow in up to ``most`` groups, chosen by their share of flags, and how many remain."""
    flow, steps = result.flow_by(), len(result.steps)
    rows, outside, screened, flagged, left = (
        flow[name].to_numpy().reshape(-1, steps)
        for name in ("rows", "outside", "screened", "flagged", "left")
    )
    worst = np.argsort(-flagged.sum(axis=1) / screened[:, 0].clip(1), kind="stable")
    labels, shown = flow.index.get_level_values("group")[::steps], np.sort(worst[:most])
    columns = {"group": list(labels[shown]), "rows in": [f"{n:,}" for n in rows[shown, 0]]}
    if outside.any():
        columns["outside"] = list(map(share, outside[shown].sum(axis=1), rows[shown, 0]))
    for k in range(steps):
        heading = f"flagged in {k + 1}" if steps > 1 else "flagged"
        columns[heading] = list(map(share, flagged[shown, k], screened[shown, k]))
    columns["left"] = list(map(share, left[shown, -1], rows[shown, 0]))
    return [list(columns), *map(list, zip(*columns.values(), strict=True))], len(rows) - len(shown)


def column_names(result: Screening) -> list[str]:
    """The screened columns with their transforms: ``log(mass)``."""
    transforms = result.reference.transforms
    return [f"{transforms[n]}({n})" if n in transforms else str(n) for n in result.sample.names]


def columns_in_brief(result: Screening) -> str:
    """The screened columns by name, or ``20,000 columns, from A to Z``."""
    names = column_names(result)
    if len(names) <= _MOST_COLUMNS:
        return listed(names, _MOST_COLUMNS)
    return f"{len(names):,} columns, from {names[0]} to {names[-1]}"


def setup(result: Screening) -> dict[str, str]:
    """What was screened, by which rule and against what."""
    criterion = result.rule.flags_if(result.sample.p, result.origin)
    reference = result.reference.estimator
    if reference and result.origin is not Origin.KNOWN:
        within = " in each group" if result.reference.groups.by else ""
        reference += f", {result.origin.value}{within}"
    left_out: dict[str, list[object]] = {}
    further = [name for name in result.sample.further if name not in result.sample.names]
    used = result.other_columns
    for name, reason in result.left_out.items() if result.number == 1 else ():
        if name not in used:
            left_out.setdefault(reason, []).append(name)
    facts = {
        "Rule": f"{result.method}: a row was flagged if {criterion}",
        "Reference": reference,
        "Columns": columns_in_brief(result) + f"; also uses {listed(further)}" * bool(further),
        "Left out": "; ".join(
            f"{listed(names, 20 if len(names) <= _MOST_COLUMNS else 3)} ({why})"
            for why, names in left_out.items()
        ),
        "Where": result.where or "",
        "Groups": listed(result.groups.by),
        "Protocol": Path(result.plan.protocol_file or "").name,
        "Skipped": _skipped(result) * (result.number == 1),
    }
    return {name: text for name, text in facts.items() if text}


def repeat_option(result: Screening) -> str:
    """The option that repeats a choice of columns that was made by their roles, or ""."""
    names = result.plan.selection.repeat
    return option("columns", list(names)) if 0 < len(names) <= 5 * _MOST_COLUMNS else ""


def _skipped(result: Screening) -> str:
    """The lines of the file that were not read as rows, by number: their text may be private."""
    source = result.data.attrs.get("source", {})
    empty = [counted(source["empty_rows"], "empty row")] if source.get("empty_rows") else []
    return listed([*empty, *source.get("skipped", [])], 20)


def chance_sentence(result: Screening) -> str:
    """How many flags clean data would give, if that has a meaning."""
    if (chance := result.chance) is None:
        return ""
    percent = 100 * chance.at_least_one
    odds = (
        "over 99%" if percent > 99 else "under 0.1%" if percent < 0.1 else f"about {percent:.2g}%"
    )
    return (
        f"{result.rule.clean_data.capitalize()} would give {expected_count(chance.expected)} flags "
        f"on average{' (simulated)' * chance.simulated}; the chance of at least one is {odds}."
    )


def expected_count(count: float) -> str:
    """An expected count, to the digits that it deserves."""
    return f"{count:,.0f}" if count >= 20 else f"{count:.1f}" if count >= 1 else f"{count:.2f}"


def group_rows(result: Screening, most: int) -> tuple[TextTable, int]:
    """The counts of up to ``most`` groups, chosen by their flags, and how many remain."""
    counts, cutoff = result.counts.to_numpy(), result.assessment.cutoff
    chance = result.chance
    shown = np.sort(np.argsort(-counts[:, 2], kind="stable")[:most])
    rows = [
        [
            result.groups.labels[g],
            *(f"{count:,}" for count in counts[g]),
            *([expected_count(chance.expected_by_group[g])] if chance else []),
            "" if np.isnan(cutoff[g]) else number(cutoff[g]),
        ]
        for g in shown
    ]
    headings = ["group", "rows", "assessed", "flagged", *["by chance"] * bool(chance), "cutoff"]
    return [headings, *rows], len(counts) - len(shown)


def flagged_rows(result: Screening, most: int) -> tuple[TextTable, int]:
    """Up to ``most`` flagged rows with their explanations, worst first, and how many remain."""
    positions = result.ranked(most)
    labels, groups = result.data.index[positions], result.sample.group_of(positions)
    rows = [["row", "group", "score", "why"]] + [
        [
            row_name(label),
            result.groups.labels[group],
            number(result.assessment.score[position]),
            result.row_explanation(position).text,
        ]
        for position, label, group in zip(positions.tolist(), labels, groups, strict=True)
    ]
    if not result.groups.by:
        rows = [[row[0], *row[2:]] for row in rows]
    if result.plan.id is not None and result.plan.id != result.data.index.name:
        ids = [result.plan.id, *result.labels[positions]]
        rows = [[row[0], row_name(id), *row[1:]] for id, row in zip(ids, rows, strict=True)]
    return rows, int(result.counts["flagged"].sum()) - len(positions)


def table_rows(table: pd.DataFrame, most: int) -> tuple[TextTable, int]:
    """Up to ``most`` lines of one of the method's own tables, and how many remain."""
    lines = table.head(most).itertuples(index=False)
    rows = [[number(x) if isinstance(x, float) else str(x) for x in line] for line in lines]
    return [list(map(str, table.columns)), *rows], len(table) - len(rows)

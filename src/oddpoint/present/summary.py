"""The summary as plain text."""

from __future__ import annotations

import re
import shutil
import textwrap
from collections.abc import Callable

from oddpoint.present import facts, gaps
from oddpoint.screening.result import Screening
from oddpoint.wording import printable

_IS_OF_NUMBERS = re.compile(
    r"rows( in)?|outside|(not )?assessed|flagged( in \d+)?|left|by chance|cutoff|score"
).fullmatch
_OPTION = re.compile(r"""--[a-z-]+ ("[^"]*"|'[^']*'|\S)""")
_MOST_GROUPS = 20
_MOST_REASONS = 8


def summary(result: Screening, most: int, spelt: Callable[[str], str] = str) -> str:
    """See :meth:`Screening.summary`. ``spelt`` rewords the names of options in advice."""
    width = min(shutil.get_terminal_size((120, 24)).columns, 120)
    parts, is_sequence = [[facts.headline(result)]], len(result.steps) > 1
    if facts.has_flow(result):
        parts.append(_table(facts.flow_rows(result), width))
        if result.flow_groups.by:
            groups, more = facts.group_flow_rows(result, _MOST_GROUPS)
            rest = f"... and {more:,} more groups, none with a larger share of flags"
            parts.append(_table(groups, width) + [rest] * bool(more))
    for step in result.steps:
        first, *others = _step(step, most, width, with_groups=not facts.has_flow(result))
        parts += [[facts.step_name(step)] * is_sequence + first, *others]
    if unassessed := gaps.in_brief(result, _MOST_REASONS):
        parts.append(["Not assessed", *(_wrapped("  ", spelt(line), width) for line in unassessed)])
    parts += [[_wrapped("Note: ", spelt(note), width)] for note in result.notes]
    return "\n\n".join("\n".join(part) for part in parts if any(part))


def _step(result: Screening, most: int, width: int, *, with_groups: bool) -> list[list[str]]:
    """The paragraphs on one rule: what it is, its counts and its flags."""
    setup = [_wrapped(f"{name:<11}", text, width) for name, text in facts.setup(result).items()]
    if repeat := facts.repeat_option(result):
        # It stays on one line, to be pasted.
        after = list(facts.setup(result)).index("Left out") + 1
        setup.insert(after, f"{'Repeat':<11}{printable(repeat)}")
    groups, more_groups = facts.group_rows(result, _MOST_GROUPS)
    parts = [
        setup,
        (_table(groups, width) + [f"... and {more_groups:,} more groups"] * bool(more_groups))
        * with_groups,
        [_wrapped("", facts.chance_sentence(result), width)],
    ]
    flagged, more = facts.flagged_rows(result, most)
    if len(flagged) > 1:
        heading = f"Flagged rows (score: {result.rule.score_name})"
        parts.append([heading, *_table(flagged, width)] + [f"... and {more:,} more"] * bool(more))
    for name, table in result.tables.items():
        rows, more = facts.table_rows(table, _MOST_GROUPS)
        parts.append(
            [name.capitalize(), *_table(rows, width)] + [f"... and {more:,} more"] * bool(more)
        )
    return parts


def _wrapped(lead: str, text: str, width: int) -> str:
    # An option stays on one line with its value, to be pasted.
    glued = _OPTION.sub(lambda option: option[0].replace(" ", "\0"), printable(text))
    lines = textwrap.wrap(
        glued, max(width - len(lead), 40), break_long_words=False, break_on_hyphens=False
    )
    return lead + f"\n{' ' * len(lead)}".join(lines).replace("\0", " ")


def _table(rows: facts.TextTable, width: int) -> list[str]:
    cells = [[printable(cell) for cell in row] for row in rows]
    sizes = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        *lead, last = (
            cell.rjust(size) if _IS_OF_NUMBERS(heading) else cell.ljust(size)
            for cell, size, heading in zip(row, sizes, rows[0], strict=True)
        )
        start = "  " + "  ".join(lead) + "  "
        is_text = not _IS_OF_NUMBERS(rows[0][-1])
        lines.append((_wrapped(start, last, width) if is_text else start + last).rstrip())
    return lines

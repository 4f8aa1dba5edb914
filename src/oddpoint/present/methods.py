"""The paragraph for a methods section, from what was really run."""

from __future__ import annotations

import inspect
import re
from collections import Counter
from pathlib import Path

import numpy as np

from oddpoint import __version__, rules
from oddpoint.present import facts
from oddpoint.rules.results import Origin
from oddpoint.screening.result import Screening
from oddpoint.wording import counted, listed, number

_MOST_GROUPS = 12
_MOST_REASONS = 4


class MethodsText(str):
    """A paragraph whose ``bibtex`` holds an entry for each source that it cites."""

    bibtex: str


def methods_text(result: Screening, validation: tuple[str, str] | None) -> MethodsText:
    """Describe a screening for a paper. What was done with flagged rows is left to the authors.

    ``validation`` holds what the rule is validated against and how closely, if it is at all.

    Examples
    --------
    >>> import oddpoint as op
    >>> text = op.screen(op.sample_data("seeded"), ["x", "y"]).methods_text()
    >>> text.split(". ")[0]
    'We screened 121 rows for outliers in x and y, taken together'
    >>> "@article{mahalanobis1936," in text.bibtex
    True
    """
    entries, no_parity = _bibliography(result), result.rule.no_parity(result)
    validation = None if no_parity else validation
    keys = result.rule.citations(result.origin)
    sources = "; ".join(_author_year(entries[key]) for key in keys)
    sentences = [
        _what(result),
        _reference(result),
        f"A row was flagged if {result.rule.flags_if(result.sample.p, result.origin)}"
        f"{_cutoffs(result)}{f' ({sources})' if sources else ''}.",
        *result.rule.caveats(result),
        _unassessed(result),
        _counts(result),
        _software(validation, _author_year(entries["rcore"])),
        no_parity,
        "[State what was done with the flagged rows.]" if result.assessment.flagged.any() else "",
    ]
    text = MethodsText(" ".join(filter(None, sentences)))
    text.bibtex = "\n\n".join(
        entries[key] for key in (*keys, *["rcore"] * bool(validation), "oddpoint")
    )
    return text


def _what(result: Screening) -> str:
    how = ", taken together" if result.rule.is_joint else ", each on its own"
    transforms = result.reference.transforms.values()
    return (
        f"We screened {counted(len(result.data), 'row')} for outliers in "
        f"{listed(facts.column_names(result), result.sample.p)}{how * (result.sample.p > 1)}"
        f"{' (log is the natural logarithm)' * ('log' in transforms)}."
    )


def _reference(result: Screening) -> str:
    if not result.reference.estimator:
        return ""
    text = f"The reference was {result.reference.estimator}"
    if result.origin is Origin.KNOWN:
        return f"{text}, not estimated from these rows."
    groups, sizes = result.reference.groups, result.reference.fit.n
    rows = "earlier rows" if result.origin is Origin.EARLIER else "rows with usable values"
    if not groups.by:
        return f"{text}, estimated from {sizes[0]:,} {rows}."
    each = f"{sizes.min():,} to {sizes.max():,}"
    if len(groups) <= _MOST_GROUPS:
        each = "; ".join(f"{name}, {n:,}" for name, n in zip(groups.labels, sizes, strict=True))
    return (
        f"{text}, estimated separately in {counted(len(groups), 'group')} of "
        f"{listed(groups.by)} ({rows}: {each})."
    )


def _cutoffs(result: Screening) -> str:
    """The values of the cutoff, unless the criterion gives them."""
    done = result.assessment
    cutoffs = done.cutoffs(result.sample, np.flatnonzero(done.assessed))
    if result.rule.states_cutoff or not len(cutoffs):
        return ""
    low, high = number(cutoffs.min()), number(cutoffs.max())
    by = "group" if done.row_cutoff is None else "row"
    return f", a cutoff of {low}" + (f" to {high} by {by}" if low != high else "")


def _unassessed(result: Screening) -> str:
    by_fact = Counter[str]()
    for reason, rows in result.unassessed.items():
        by_fact[reason.problem.fact] += rows.count
    if not (counts := by_fact.most_common()):
        return "Every row could be assessed."
    parts = [f"{why} ({count:,})" for why, count in counts[:_MOST_REASONS]]
    if others := sum(count for _, count in counts[_MOST_REASONS:]):
        parts.append(f"other reasons ({others:,})")
    return f"We could not assess {counted(by_fact.total(), 'row')}: {'; '.join(parts)}."


def _counts(result: Screening) -> str:
    counts = result.counts
    assessed, flagged = int(counts["assessed"].sum()), int(counts["flagged"].sum())
    if not assessed:
        return ""
    text = (
        f"Of {counted(assessed, 'row')} assessed, {flagged:,} "
        f"{'was' if flagged == 1 else 'were'} flagged"
    )
    if flagged and 1 < len(counts) <= _MOST_GROUPS:
        text += f" ({'; '.join(f'{name}, {n:,}' for name, n in counts['flagged'].items())})"
    if (chance := result.chance) is None:
        return f"{text}."
    return (
        f"{text}; {result.rule.clean_data} would give {facts.expected_count(chance.expected)} "
        f"flags on average{' (by simulation)' * chance.simulated}."
    )


def _software(validation: tuple[str, str] | None, r_source: str) -> str:
    """It claims no check of these very data."""
    if validation is None:
        return f"We used oddpoint {__version__}."
    return (
        f"We used oddpoint {__version__}, which is validated against {validation[0]} ({r_source}): "
        f"its test cases give {validation[1]}, apart from documented defects in R."
    )


def _bibliography(result: Screening) -> dict[str, str]:
    """The entries beside the rule's own module, and those beside every other."""
    own = Path(inspect.getfile(type(result.rule))).with_suffix(".bib")
    files = [
        Path(__file__).with_name("references.bib"),
        *Path(rules.__path__[0]).rglob("*.bib"),
        own,
    ]
    text = "\n".join(file.read_text(encoding="utf-8") for file in files if file.exists())
    entries = re.split(
        r"\s+(?=^@)", text.replace("VERSION", __version__).strip(), flags=re.MULTILINE
    )
    return {entry[entry.index("{") + 1 : entry.index(",")]: entry for entry in entries}


def _author_year(entry: str) -> str:
    """``Hubert and Vandervieren, 2008``."""
    field = dict(re.findall(r"^  (\w+) = \{(.*)\},$", entry, flags=re.MULTILINE))
    names = [author.split(",")[0].strip("{}") for author in field["author"].split(" and ")]
    return f"{listed(names) if len(names) < 3 else f'{names[0]} et al.'}, {field['year']}"

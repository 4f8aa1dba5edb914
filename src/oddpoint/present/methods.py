"""The paragraph for a methods section, from what was really run."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from oddpoint import __version__
from oddpoint.present import facts
from oddpoint.rules.base import Origin
from oddpoint.screening.reasons import reasons
from oddpoint.wording import counted, listed, number

if TYPE_CHECKING:
    from oddpoint.screening.result import Screening

#: The builds that the parity cases are recorded from, by the `robustbase` option.
_R_VERSIONS = {"0.99": "4.5.3", "0.95": "4.2"}
_PACKAGE_VERSIONS = {"robustbase": "0.99-7", "dbscan": "1.2.4"}
_MOST_GROUPS = 12
_MOST_REASONS = 4


class MethodsText(str):
    """A paragraph whose ``bibtex`` holds an entry for each source that it cites."""

    bibtex: str


def methods_text(result: Screening) -> MethodsText:
    """Describe a screening for a paper. What was done with flagged rows is left to the authors.

    Examples
    --------
    >>> import oddpoint as op
    >>> text = methods_text(op.screen(op.sample_data("seeded"), ["x", "y"]))
    >>> text.split(". ")[0]
    'We screened 121 rows for outliers in x and y, taken together'
    >>> "@article{mahalanobis1936," in text.bibtex
    True
    """
    entries = _bibliography()
    keys = result.rule.citations(result.origin)
    sources = "; ".join(_author_year(entries[key]) for key in keys)
    sentences = [
        _what(result),
        _reference(result),
        f"A row was flagged if {result.rule.criterion(result.sample.p, result.origin)}"
        f"{_cutoffs(result)}{f' ({sources})' if sources else ''}.",
        _exact_fits(result),
        _unassessed(result),
        _counts(result),
        _software(result, _author_year(entries["rcore"])),
        "[State what was done with the flagged rows.]" if result.assessment.flagged.any() else "",
    ]
    text = MethodsText(" ".join(filter(None, sentences)))
    text.bibtex = "\n\n".join(entries[key] for key in (*keys, "rcore", "oddpoint"))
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
    restart = " The seed was set anew in each group." * (", seed" in text and len(groups) > 1)
    return (
        f"{text}, estimated separately in {counted(len(groups), 'group')} of "
        f"{listed(groups.by)} ({rows}: {each}).{restart}"
    )


def _cutoffs(result: Screening) -> str:
    """The values of a cutoff that the criterion gives as a level."""
    cutoffs = result.assessment.cutoff[result.counts["assessed"].to_numpy() > 0]
    if "level" not in result.options or not len(cutoffs):
        return ""
    low, high = number(cutoffs.min()), number(cutoffs.max())
    return f", a cutoff of {low}" + (f" to {high} by group" if low != high else "")


def _exact_fits(result: Screening) -> str:
    normal = result.fit.estimates.get("normal")
    if normal is None or not (count := int(np.count_nonzero(~np.isnan(normal[:, 0])))):
        return ""
    where = f"In {counted(count, 'group')}, the" if result.groups.by else "The"
    return f"{where} fit was exact, with most rows on one hyperplane; the rows off it were flagged."


def _unassessed(result: Screening) -> str:
    rows = np.flatnonzero(~result.assessment.assessed)
    if not len(rows):
        return "Every row could be assessed."
    reason_of, texts = reasons(result, rows)
    # What follows a semicolon in these reasons is advice to the user.
    facts_only = [re.sub(r"; (try|use|leave|change) .*", "", text) for text in texts]
    counts = Counter(facts_only[reason] for reason in reason_of.tolist()).most_common()
    parts = [f"{why} ({count:,})" for why, count in counts[:_MOST_REASONS]]
    if others := sum(count for _, count in counts[_MOST_REASONS:]):
        parts.append(f"other reasons ({others:,})")
    return f"We could not assess {counted(len(rows), 'row')}: {'; '.join(parts)}."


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
    chance = result.chance
    return (
        f"{text}; clean normal data would give {facts.expected_count(chance.expected)} flags on "
        f"average{' (by simulation)' * chance.simulated}."
    )


def _software(result: Screening, r_source: str) -> str:
    """Names the weakest tier among the functions used. It claims no check of these very data."""
    options, used = result.options, f"We used oddpoint {__version__}"
    if result.method == "lof" and result.origin is not Origin.OWN:
        return (
            f"{used}. R's dbscan::lof cannot score new rows; their factors follow its definition."
        )
    functions = list(result.rule.r_functions)
    if result.origin is Origin.KNOWN:
        functions = [name for name in functions if name not in ("colMeans", "cov")]
    law = options.get("cutoff")
    if result.method == "mahalanobis":
        law = result.rule.law_name(result.origin)  # type: ignore[attr-defined]
    if law in ("chisq", "beta", "f"):
        functions.append(("q" if options["adjust"] == "none" else "p") + law)

    reweighting = options.get("robustbase", "0.99")
    packages = _PACKAGE_VERSIONS | ({"robustbase": "0.95"} if reweighting == "0.95" else {})
    build = f"R {_R_VERSIONS[reweighting]}" + "".join(
        f" with {name} {version}"
        for name, version in packages.items()
        if any(function.startswith(f"{name}::") for function in functions)
    )
    takes_logs = {"log", "log10"} & set(result.reference.transforms.values())
    if result.method in ("mcd", "lof") or law in ("beta", "f"):
        claim = "the same flags, with numbers that agree to a relative 1e-12"
    elif law or takes_logs or result.method == "adjbox":
        claim = "results identical to the last bit, given the same C mathematics library"
    else:
        claim = "results identical to the last bit"
    return (
        f"{used}, which is validated against {listed(functions)} in {build} ({r_source}): "
        f"its test cases give {claim}, apart from documented defects in R."
        + " The simulated cutoff is oddpoint's own."
        * (law == "calibrated")
    )


def _bibliography() -> dict[str, str]:
    text = Path(__file__).with_name("references.bib").read_text(encoding="utf-8")
    entries = text.replace("VERSION", __version__).strip().split("\n\n")
    return {entry[entry.index("{") + 1 : entry.index(",")]: entry for entry in entries}


def _author_year(entry: str) -> str:
    """``Hubert and Vandervieren, 2008``."""
    field = dict(re.findall(r"^  (\w+) = \{(.*)\},$", entry, flags=re.MULTILINE))
    names = [author.split(",")[0].strip("{}") for author in field["author"].split(" and ")]
    return f"{listed(names) if len(names) < 3 else f'{names[0]} et al.'}, {field['year']}"

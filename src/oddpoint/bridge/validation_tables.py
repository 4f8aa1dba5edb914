"""A validation as rows and sentences, shared by the terminal, the report and the manual."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from oddpoint.bridge import registry
from oddpoint.bridge.case import Case, Tier
from oddpoint.bridge.compare import SAME_DECISIONS_BOUND, SAME_OPTIMUM_BOUND
from oddpoint.bridge.judge import Outcome
from oddpoint.bridge.validation import NOISE_BOUND, Run

#: Cells of text; the first row holds the headings.
TextTable: TypeAlias = list[list[str]]

_TIERS = {
    Tier.IDENTICAL: (
        "identical",
        "Every value has the reference R's bits, whatever the operating system, C library, BLAS, "
        "thread count, memory layout or processor.",
    ),
    Tier.SAME_DECISIONS: (
        "same decisions",
        "Subsets, weights and flags are identical, and each estimate is within "
        f"{SAME_DECISIONS_BOUND:g} of R's, relative. There are three exceptions. A Cox model's "
        "dfbeta or dfbetas is allowed 1e-12 of its size plus 1e-13 of its column's largest. The "
        "coefficients of an exact MCD fit's plane are compared to six decimals. Components are "
        "compared up to their sign, and one score of prcomp, which is 1.7e-12 from R's, is "
        "counted as a departure.",
    ),
    Tier.SAME_OPTIMUM: (
        "same optimum",
        "For a mixed model whose fit is steady, the flags are identical, and each score is within "
        f"{SAME_OPTIMUM_BOUND:g} of R's. This bound and the worst error are absolute up to 1, and "
        "relative above. Leverages and Cook's distances are first multiplied by their number; "
        "estimates are compared in standard errors, and those and sigma as logarithms.",
    ),
    Tier.DEPARTURE: (
        "departure",
        "R is silently wrong, and oddpoint refuses or gives the right answer. The case passes "
        "only while both hold. Its values are compared with an R call that gets it right, by "
        "one of the bounds above.",
    ),
}
_HEADINGS = ["function", "tier", "cases", "values", "identical", "worst error", "flags differ"]


def tier_rows() -> TextTable:
    """What each tier promises."""
    return [["Tier", "Promise"], *map(list, _TIERS.values())]


def result_rows(run: Run) -> TextTable:
    """A row for each function and tier, and then the totals. Errors are relative."""
    cases = [outcome.case for outcome in run.outcomes] + [case for case, _ in run.not_run]
    # A refusal has no values for a tier to apply to, so it joins the function's usual one.
    tiers = Counter((case.function, case.tier) for case in cases if not case.error)
    usual = {function: tier for (function, tier), _ in reversed(tiers.most_common())}

    def row_of(case: Case) -> tuple[str, Tier]:
        tier = usual.get(case.function, case.tier) if case.error else case.tier
        return case.function, Tier.DEPARTURE if case.departure else tier

    judged: dict[tuple[str, Tier], list[Outcome]] = defaultdict(list)
    for outcome in run.outcomes:
        judged[row_of(outcome.case)].append(outcome)
    order = sorted(set(map(row_of, cases)), key=lambda r: (r[0].lower(), [*Tier].index(r[1])))
    rows = [
        _HEADINGS,
        *([name, _TIERS[tier][0], *_counts(judged[name, tier])] for name, tier in order),
        ["all", "", *_counts(run.outcomes)],
    ]
    for heading, some in [
        ("failed", [outcome.case for outcome in run.failed]),
        ("noise", [outcome.case for outcome in run.noise]),
        ("larger", [outcome.case for outcome in run.larger]),
        ("not run", [case for case, _ in run.not_run]),
    ]:
        if counts := Counter(map(row_of, some)):
            column = [heading, *(f"{counts[key]:,}" for key in order), f"{len(some):,}"]
            rows = [[*row, cell] for row, cell in zip(rows, column, strict=True)]
    return rows


def departure_rows(topics: Iterable[str]) -> TextTable:
    """Each place where oddpoint differs from R on purpose, with the number of its cases."""
    found = Counter(case.departure for topic in topics for case in registry.cases_of(topic))
    rows = [
        [d.situation, _sentence(d.r_does), _sentence(d.oddpoint_does), str(count)]
        for d, count in found.items()
        if d
    ]
    return [["Situation", "R", "oddpoint", "Cases"], *rows]


def verdict(run: Run, source: str) -> list[str]:
    """Sentences that account for every case."""
    total = len(run.outcomes) + len(run.not_run)
    lines = [f"{len(run.passed):,} of {total:,} cases pass against {source}."]
    if run.unlike:
        lines.append(f"This is not the reference R: it has {'; '.join(run.unlike)}.")
    if run.noise:
        lines.append(
            f"{len(run.noise):,} differ by last-bit noise at most: the same flags, and values "
            f"within {NOISE_BOUND:g}, relative."
        )
    if run.larger:
        lines.append(f"{len(run.larger):,} differ from this R by more than noise.")
    reasons = Counter(reason for _, reason in run.not_run)
    lines += [f"{count:,} NOT run: {reason}." for reason, count in reasons.items()]
    return [*lines, *[f"{len(run.failed):,} FAILED."] * bool(run.failed), *run.problems]


def described(versions: Mapping[str, str]) -> str:
    """An R and its packages, on one line."""
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def _counts(outcomes: list[Outcome]) -> list[str]:
    found = [outcome.comparison for outcome in outcomes]
    values = sum(c.values for c in found)
    if not values:
        return [f"{len(found):,}", "0", "-", "-", "-"]
    # Rounded down, so that only all of them is 100%.
    share = 1000 * sum(c.identical for c in found) // values / 10
    worst = max(
        o.comparison.worst_scaled
        if o.case.tier is Tier.SAME_OPTIMUM
        else o.comparison.worst_relative
        for o in outcomes
    )
    differ = sum(c.decisions_differ for c in found)
    return [f"{len(found):,}", f"{values:,}", f"{share:g}%", f"{worst:.2g}", f"{differ:,}"]


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:].removesuffix('.')}."

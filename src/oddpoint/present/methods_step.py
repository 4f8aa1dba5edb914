"""The sentences of the methods paragraph on one rule."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np

from oddpoint.present import facts
from oddpoint.present.bibliography import Bibliography
from oddpoint.present.gaps import gaps_of
from oddpoint.present.units import Unit
from oddpoint.rules.problems import Kind
from oddpoint.rules.results import Origin
from oddpoint.screening.advice import advice
from oddpoint.screening.result import Screening
from oddpoint.wording import counted, listed, number

_MOST_GROUPS = 6
_MOST_COLUMNS = 5
_MOST_REASONS = 4
_SMALL_GROUP = (Kind.TOO_FEW_ROWS, Kind.MORE_COLUMNS_THAN_ROWS)


def percent(count: float, total: float) -> str:
    """``3.4%``, which is 0% or 100% only if it is so."""
    share = 100 * count / max(total, 1)
    if count in (0, total):
        return f"{share:.0f}%"
    return f"{share:.1g}%" if share < 0.1 else "over 99.9%" if share > 99.9 else f"{share:.1f}%"


def were(count: int, total: int) -> str:
    """``12 (3.4%) were``."""
    return f"{count:,} ({percent(count, total)}) {'was' if count == 1 else 'were'}"


@dataclass(frozen=True)
class StepText:
    """One step in words. It is among ``steps``."""

    step: Screening
    steps: tuple[Screening, ...]
    unit: Unit
    sources: Bibliography

    def sentences(self) -> Iterator[str]:
        """What was screened, against what, by which criterion, and with what outcome."""
        if not self.step.reached.any():
            yield f"No {self.unit.one} was left for step {self.step.number} ({self.step.method})."
            return
        yield from self._what()
        yield self._reference()
        yield self._criterion()
        if not self.step.assessment.assessed.any():
            yield self._unassessed()
            return
        yield from map(self._reworded, self.step.rule.caveats(self.step))
        yield self._unassessed()
        yield from self._counts()
        yield from self._warnings()

    def _reworded(self, text: str) -> str:
        step = self.step
        typed = [step.options.get("model") or "", *step.sample.further, *step.groups.by]
        return self.unit.reworded(text, [*step.columns, *typed])

    def _what(self) -> Iterator[str]:
        step, unit = self.step, self.unit
        screened = int(step.reached.sum())
        rows = unit.counted(screened)
        the, lead = f"the {'remaining ' * (step.number > 1)}", "We"
        if len(self.steps) > 1:
            rows, lead = the + rows, f"In step {step.number}, we"
        if where := step.plan.where:
            arrived = np.ones_like(where.holds) if where.arrived is None else where.arrived
            total, unknown = int(arrived.sum()), int((arrived & where.unknown).sum())
            met = (
                f"had {where} = TRUE" if str(where).isidentifier() else f"met the criterion {where}"
            )
            lacking = f" (for {unknown:,}, a value needed to tell was missing)" * bool(unknown)
            yield (
                f"Of {the}{unit.counted(total)}, {screened:,} "
                f"({percent(screened, total)}) {met}{lacking}."
            )
            rows = "only these"
        how = ", taken together" if step.rule.is_joint else ", each on its own"
        apart = ""
        if step.groups.by and not step.reference.estimator and "order" in step.options:
            kind = "level" if len(step.groups.by) == 1 else "combination"
            apart = f", separately for each {kind} of {listed(step.groups.by)}"
        is_log = "log" in step.reference.transforms.values()
        yield (
            f"{lead} screened {rows} for outliers in {facts.columns_in_brief(step)}"
            f"{how * (step.sample.p > 1)}{' (log is the natural logarithm)' * is_log}{apart}."
        )

    def _group_names(self, labels: Iterable[str], keys: list[tuple[object, ...]]) -> list[str]:
        """``Adelie``, or ``site 3`` for a number."""
        is_number = len(keys[0]) == 1 and (
            isinstance(keys[0][0], Real) or str(keys[0][0]).isdigit()
        )
        return [f"{self.step.groups.by[0]} " * is_number + label for label in labels]

    def _reference(self) -> str:
        step, unit = self.step, self.unit
        if not step.reference.estimator:
            return ""
        text = f"The reference was {self._reworded(step.reference.estimator)}"
        if step.origin is Origin.KNOWN:
            return f"{text}, not estimated from these {unit.many}."
        groups, sizes = step.reference.groups, step.reference.fit.n
        if not step.reference.fit.usable.any():
            return f"{text}, but it could not be estimated."
        text += ", estimated" if step.origin is Origin.OWN else ", saved from a previous fit"
        # A rule of single columns fits each to the rows that have a value in it.
        is_uneven = not step.rule.is_joint and step.origin is Origin.OWN and step.sample.p > 1
        up_to = "up to " * (is_uneven and bool(np.isnan(step.sample.x[step.reached]).any()))
        if not groups.by:
            link = "from" if step.origin is Origin.OWN else "to"
            return f"{text} {link} {up_to}{unit.counted(int(sizes[0]))}."
        text += " separately" if step.origin is Origin.OWN else " made separately"
        usable = step.reference.fit.usable
        if len(groups.by) == 1 and len(groups) <= _MOST_GROUPS and usable.all():
            names = self._group_names(groups.labels, groups.keys)
            each = "; ".join(
                f"{name}, n {up_to or '= '}{n:,}" for name, n in zip(names, sizes, strict=True)
            )
            return f"{text} for each level of {groups.by[0]} ({each})."
        kind = "levels" if len(groups.by) == 1 else "combinations"
        which, sizes = "each" if usable.all() else f"{usable.sum():,}", sizes[usable]
        least = f"{sizes.min():,} to " if sizes.min() < sizes.max() else ""
        return (
            f"{text} for {which} of the {len(groups):,} {kind} of {listed(groups.by)} "
            f"({up_to or least}{unit.counted(int(sizes.max()))} each)."
        )

    def _criterion(self) -> str:
        step, done = self.step, self.step.assessment
        text = self._reworded(
            f"A row was flagged if {step.rule.flags_if(step.sample.p, step.origin)}"
        )
        cutoffs = done.cutoffs(step.sample, np.flatnonzero(done.assessed))
        asides = []
        if len(cutoffs) and not step.rule.states_cutoff:
            low, high = number(cutoffs.min()), number(cutoffs.max())
            by = "group" if done.row_cutoff is None else self.unit.one
            span = low + f" to {high} by {by}" * (low != high)
            # A criterion on p-values has its own number, so the score's is named.
            asides.append(
                f"{'equivalent to a score above' if 'p-value' in text else 'cutoff'} {span}"
            )
        if keys := step.rule.citations(step.origin):
            asides.append(self.sources.cite(*keys))
        if not asides:
            return f"{text}."
        # An aside in words that ends the criterion shares the brackets; a formula's stay its own.
        opened = (
            f"{text[:-1]}; " if re.search(r" \([^()]*[a-z]{4} [^()]*\)$", text) else f"{text} ("
        )
        return f"{opened}{'; '.join(asides)})."

    def _unassessed(self) -> str:
        step, gaps = self.step, gaps_of(self.step)
        causes = Counter[str]()
        for reason, rows in gaps.other.items():
            fact = reason.problem.fact
            if reason.problem.kind in _SMALL_GROUP:
                fact = f"too few {self.unit.many}{' in the group' * bool(step.groups.by)}"
            elif fact.startswith("no group"):
                fact = f"a missing value of {' or '.join(map(str, step.groups.by))}"
            else:
                fact = _unquoted(self._reworded(fact))
            causes[fact] += rows.count
        if len(names := list(gaps.by_column)) == 1:
            causes[f"a missing value of {names[0]}"] += len(gaps.rows)
        elif names and min(gaps.by_column.values()) == len(gaps.rows):
            causes[f"missing values of {listed(names, _MOST_COLUMNS)}"] += len(gaps.rows)
        elif names:
            most = listed(f"{name} in {gaps.by_column[name]:,}" for name in names[:_MOST_COLUMNS])
            often = "most often " * (len(names) > _MOST_COLUMNS)
            causes[f"missing values ({often}{most})"] += len(gaps.rows)
        if not causes:
            return ""
        total, commonest = causes.total(), causes.most_common()
        which = f"{self.unit.counted(total)} ({percent(total, step.reached.sum())})"
        two = self.steps[max(step.number - 2, 0) : step.number]
        lacking = [one.reached & ~one.assessment.assessed for one in two]
        if len(two) == 2 and np.array_equal(lacking[0], lacking[1]):
            which = f"the same {self.unit.counted(total)}"
        text = f"We could not assess {which}"
        most_listed = _MOST_REASONS + (len(commonest) == _MOST_REASONS + 1)
        parts = [
            f"{f'{count:,} ' * (len(causes) > 1)}{_because(fact, count)}"
            for fact, count in commonest[:most_listed]
        ]
        if rarer := commonest[most_listed:]:
            parts.append(f"{sum(count for _, count in rarer):,} for {len(rarer):,} rarer reasons")
        return f"{text}{':' * (len(parts) > 1)} {listed(parts)}."

    def _counts(self) -> Iterator[str]:
        step, counts = self.step, self.step.counts
        assessed, flagged = int(counts["assessed"].sum()), int(counts["flagged"].sum())
        found = were(flagged, assessed) if flagged else "none was"
        text = f"Of the {self.unit.counted(assessed)} assessed, {found} flagged"
        if flagged and len(counts) > 1:
            if len(step.groups.by) == 1 and len(counts) <= _MOST_GROUPS:
                names = self._group_names(step.groups.labels, step.groups.keys)
                each = zip(counts["flagged"], names, strict=True)
                text += f": {listed(f'{n:,} in {name}' for n, name in each)}"
            else:
                shares = (counts["flagged"] / counts["assessed"]).dropna()
                low, high = percent(shares.min(), 1), percent(shares.max(), 1)
                text += (
                    f", {low} in each group"
                    if low == high
                    else f", ranging from {low} to {high} across groups"
                )
        yield f"{text}."
        if chance := step.chance:
            yield (
                f"By chance alone, {self._reworded(step.rule.clean_data)} would give "
                f"{facts.expected_count(chance.expected)} flags on average"
                f"{' (by simulation)' * chance.simulated}."
            )

    def _warnings(self) -> Iterator[str]:
        """The first sentence of each note on the reference, which has its finding but no remedy."""
        step, rule = self.step, self.step.rule
        found = advice(
            rule, step, step.groups, step.counts["assessed"].to_numpy(), step.plan.transforms
        )
        by_group = rule.notes(step, rule.tally(step))
        if by_group and not any(len(_shared(c, by_group)) > 2 for c in rule.caveats(step)):
            (group, note), more = next(iter(by_group.items())), len(by_group) - 1
            if step.groups.by:
                name = self._group_names(step.groups.labels, step.groups.keys)[group]
                others = f" (and likewise in {counted(more, 'other group')})" * bool(more)
                note = f"In '{name}'{others}, {_lowered(note)}"
            found.insert(0, note)
        findings = [re.split(r"\.(?: |$)|; ", note)[0] for note in found]
        for place, finding in enumerate(map(self._reworded, findings)):
            lead = "It also warned" if place else "The software gave a warning"
            yield f"{lead}: {_unquoted(_lowered(finding))}."


def _unquoted(text: str) -> str:
    return re.sub(r"(?<!\w)'([^']*)'(?!\w)", r"\1", text)


def _shared(caveat: str, notes: dict[int, str]) -> set[str]:
    """The longer words that a caveat shares with the notes. With several, it has told of them."""
    words = (set(re.findall(r"[a-z]{4,}", text)) for text in (caveat, " ".join(notes.values())))
    return set.intersection(*words) - {"group", "each", "that", "with", "were", "they"}


def _lowered(sentence: str) -> str:
    return sentence if re.match(r"R\b|[A-Z]{2}", sentence) else sentence[0].lower() + sentence[1:]


def _because(fact: str, count: int) -> str:
    """A reason is a clause on one row, or else a noun phrase."""
    if count > 1:
        fact = re.sub(r"\bit\b", "each", fact, count=1)
        fact = fact if "each" in fact else re.sub(r"\bits\b", "their", fact)
    is_clause = re.search(r"\b(is|are|was|were|has|have|can|cannot|did|passes)\b", fact)
    return f"because {fact}" if is_clause else f"because of {fact}"

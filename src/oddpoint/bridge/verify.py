"""Run a screening in live R, and say how the two answers relate."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.bridge import c_library, environments
from oddpoint.bridge.agreement import Agreement, BothSides, agreement
from oddpoint.bridge.case import Tier
from oddpoint.bridge.claims import tier_of
from oddpoint.bridge.find_r import start_r
from oddpoint.bridge.live import LiveR, RCallError, RUnavailableError
from oddpoint.bridge.r_side import RSide, needed, r_inputs, r_side, rule_scripts
from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools
from oddpoint.rules.r_code import Compared
from oddpoint.screening.result import Screening
from oddpoint.wording import counted, for_output, listed

_MOST_SHOWN = 10


class Verdict(StrEnum):
    """How R's answer relates to ours. Only a mismatch is a failure."""

    IDENTICAL = "identical"
    SAME_DECISIONS = "same decisions"
    NOISE = "last-bit noise"
    VERSION = "known version difference"
    DEPARTURE = "known departure"
    NOT_PROMISED = "not promised"
    MISMATCH = "mismatch"


@dataclass(frozen=True, eq=False, repr=False)
class Verification:
    """The outcome of :func:`verify`. It prints its verdict, and is true unless that is a mismatch.

    Attributes
    ----------
    verdict : Verdict
        Equal to its text, such as ``"identical"``.
    versions : dict
        Of the R that answered: its version, platform, BLAS, LAPACK and packages.
    table : DataFrame
        A row per input row: ``flagged``, ``score`` and ``cutoff``, each followed by R's under the
        prefix ``r_``, and whether the row ``agrees``. A sequence adds the ``step`` that is shown.
    findings : tuple of str
        For each quantity compared, how many values are identical, and the worst difference.
    notes : tuple of str
        The cause of any known difference, and whatever R took from oddpoint as given.
    """

    verdict: Verdict
    r: str
    versions: dict[str, str]
    table: pd.DataFrame
    findings: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def ok(self) -> bool:
        """Whether every difference, if there is any, has a known and harmless cause."""
        return self.verdict is not Verdict.MISMATCH

    def __bool__(self) -> bool:
        return self.ok

    @for_output
    def __repr__(self) -> str:
        parts = [
            f"Verdict: {self.verdict}\nAgainst {self.r}",
            "\n".join(self.findings),
            *self.notes,
        ]
        if len(wrong := self.table[~self.table["agrees"].to_numpy()]):
            shown = wrong.head(_MOST_SHOWN).drop(columns="agrees").rename(index=repr)
            parts.append(
                f"R disagrees on {counted(len(wrong), 'row')}:\n"
                + shown.to_string(float_format=lambda value: f"{value:.17g}")
            )
        return "\n\n".join(parts)


def verify(result: Screening, *, r: LiveR | str | os.PathLike[str] | None = None) -> Verification:
    """Repeat a screening in live R, through rpy2, and compare it row by row.

    Parameters
    ----------
    r
        ``"reference"``, ``"system"``, the path of an R, or a running :class:`LiveR`. By default
        it is the reference R if ``oddpoint install-r`` has installed it, and otherwise your own.
    """
    if not isinstance(r, LiveR):
        with start_r(r) as started:
            return verify(result, r=started)
    first, found = result.steps[0], []
    left = first.reached if first.number > 1 else np.ones(len(result.data), dtype=bool)
    for step in result.steps:
        one, left = _verify_step(step, r, left)
        found.append(one)
    return found[0] if len(found) == 1 else _together(result, found)


def _verify_step(result: Screening, r: LiveR, left: Bools) -> tuple[Verification, Bools]:
    """One step on the rows that R has ``left``, and the rows that it leaves for the next."""
    side, versions = r_side(result), r.versions()
    packages = sorted(side.call.packages)
    for package in packages:
        if package not in versions:
            raise RUnavailableError(
                f"Method {result.method!r} needs the package {package} in R {versions['R']}. "
                f'Run install.packages("{package}") in that R{environments.or_reference()}.'
            )
    ask = partial(_ask, r, result, left)
    found = ask(side)
    agreed, departures = agreement(result, found), _departures(found)
    other_bits = c_library.differences(r)
    is_reference = environments.is_reference(versions, packages) and not other_bits
    # The reference R has no excuse for other bits, except where the tier promises less.
    strict = _promised(result, agreed) if is_reference else []
    for fault in result.rule.known_faults(result):
        if any(
            (p.differs if n in strict else p.beyond_noise).any() for n, p in agreed.numbers.items()
        ):
            again = ask(r_side(result, fault.arguments)) if fault.arguments else found
            steered = agreement(result, again, fault.slack)
            if not any(pair.beyond_noise.any() for pair in steered.numbers.values()) and (
                not fault.arguments or agreed.numbers["scores"].beyond_noise.any()
            ):
                agreed, departures = steered, [*departures, fault.note]

    def is_before(name: str, version: str) -> bool:
        have, limit = (list(map(int, re.split("[.-]", v))) for v in (versions[name], version))
        return have < limit

    def compare(**arguments: object) -> Compared:
        other = agreement(result, ask(r_side(result, arguments))) if arguments else agreed
        return Compared(
            any(pair.differs.any() for pair in other.numbers.values()),
            bool(other.numbers["scores"].beyond_noise.any()),
            int(other.flags.differs.sum()),
        )

    changes = result.rule.version_notes(result, is_before, compare)
    strict = [] if departures or changes else strict
    wrong = {n: p.differs if n in strict else p.beyond_noise for n, p in agreed.numbers.items()}
    bad_rows = _bad_rows(agreed, wrong)
    if excuse := result.rule.no_parity(result):
        verdict, changes = Verdict.NOT_PROMISED, [excuse, *changes]
    elif bad_rows.any() or any(where.any() for where in wrong.values()):
        verdict = Verdict.MISMATCH
    elif changes or departures:
        verdict = Verdict.VERSION if changes else Verdict.DEPARTURE
    elif not any(pair.differs.any() for pair in agreed.numbers.values()):
        verdict = Verdict.IDENTICAL
    else:
        same = is_reference and not agreed.flags.differs.any()
        verdict = Verdict.SAME_DECISIONS if same else Verdict.NOISE

    notes = [*changes, *departures]
    if verdict is not Verdict.MISMATCH and agreed.on_cutoff.any():
        labels = listed(map(repr, result.labels[agreed.on_cutoff].tolist()))
        notes.append(
            f"The flag differs where the score is within rounding of the cutoff: {labels}."
        )
    if other_bits and verdict is Verdict.NOISE:
        notes.append(f"This R's C library rounds {listed(other_bits)} unlike the reference's.")
    if side.call.given:
        notes.append(f"Taken from oddpoint as given: {'; '.join(side.call.given)}.")
    # Where a flag differs for a known cause, the next step would have other rows on the two sides.
    flags = agreed.flags.theirs if verdict is Verdict.MISMATCH else agreed.flags.ours
    package = "".join(f" with {name} {versions[name]}" for name in packages)
    return Verification(
        verdict,
        f"R {versions['R']}{package} and {versions['BLAS'] or 'its own BLAS'}, "
        f"{'the reference R' if is_reference else 'which is not the reference R'}",
        versions,
        _table(result, agreed, bad_rows),
        _findings(agreed, left),
        tuple(notes),
    ), np.asarray(found["left"], dtype=bool) & (flags != 1)


def _together(result: Screening, found: list[Verification]) -> Verification:
    """The steps' verifications as one, with the weakest verdict."""
    findings, notes = list[str](), list[str]()
    for step, one in zip(result.steps, found, strict=True):
        findings += [f"Step {step.number} ({step.method}): {one.verdict}"]
        findings += [f"  {line}" for line in one.findings]
        notes += [f"Step {step.number}: {note}" for note in one.notes]
        if step.number < result.number and one.ok and not _same_flags(one.table):
            notes.append(f"After step {step.number}, R went on from oddpoint's flags.")
    tables = [one.table for one in found]
    agrees = np.array([table["agrees"] for table in tables])
    # A row is shown in the first step that disagrees on it, or else in the step that decided it.
    deciding = [result.step_of(position).number - 1 for position in range(len(result.data))]
    shown = np.where(agrees.all(axis=0), deciding, agrees.argmin(axis=0))
    table = pd.concat(tables).iloc[shown * len(shown) + np.arange(len(shown))]
    table.insert(0, "step", shown + 1)
    weakest = max(found, key=lambda one: list(Verdict).index(one.verdict))
    r = max((one.r for one in found), key=len)
    return replace(weakest, r=r, table=table, findings=tuple(findings), notes=tuple(notes))


def _same_flags(table: pd.DataFrame) -> bool:
    return table["flagged"].fillna(False).equals(table["r_flagged"].fillna(False))


def _ask(r: LiveR, result: Screening, left: Bools, side: RSide) -> Any:
    functions = needed(side.code, [*rule_scripts(result.rule), "steps"])
    code = [
        functions,
        "left <- left == 1",
        side.references,
        side.code,
        "c(found, list(left = left))",
    ]
    try:
        return r("\n".join(code), left=left.astype(float), **r_inputs(result))
    except RCallError as error:
        raise OddpointError(
            f"R could not repeat the screening: {error}. Export it with `r_script` to see where."
        ) from None


def _departures(found: dict[str, Any]) -> list[str]:
    named = (reference.get("departure") for reference in found["references"] if reference)
    return sorted({name for names in named if names is not None for name in names.dropna()})


def _promised(result: Screening, agreed: Agreement) -> list[str]:
    """The quantities that must have the reference R's very bits."""
    is_identical = tier_of(result.rule, result.origin) is Tier.IDENTICAL
    return list(agreed.numbers if is_identical else result.rule.always_identical)


def _bad_rows(agreed: Agreement, wrong: dict[str, Bools]) -> Bools:
    bad = agreed.flags.differs & ~agreed.on_cutoff
    bad |= agreed.severities.differs & ~agreed.numbers["scores"].differs
    return np.asarray(np.any([bad, *(v for n, v in wrong.items() if n != "estimates")], axis=0))


def _table(result: Screening, agreed: Agreement, bad_rows: Bools) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for name, pair in (("score", agreed.numbers["scores"]), ("cutoff", agreed.numbers["cutoffs"])):
        columns |= {name: pair.ours, f"r_{name}": pair.theirs}
    flags = {
        name: pd.arrays.BooleanArray(values == 1, np.isnan(values))
        for name, values in (("flagged", agreed.flags.ours), ("r_flagged", agreed.flags.theirs))
    }
    return pd.DataFrame(flags | columns | {"agrees": ~bad_rows}, index=result.data.index)


def _findings(agreed: Agreement, left: Bools) -> tuple[str, ...]:
    """Flags are counted in the rows that came to the step on either side."""

    def line(name: str, pair: BothSides) -> str:
        count, differ = int(pair.present.sum()), int(pair.differs.sum())
        text = f"{name:<19}{count - differ:,} of {count:,} identical"
        if not differ or name == "severities":
            return text
        return f"{text}; the others differ by up to {pair.worst:.2g} (relative)"

    came = left | agreed.flags.present
    flags = BothSides(*(values[came] for values in vars(agreed.flags).values()))
    pairs = {"severities": agreed.severities} | agreed.numbers
    return (
        f"{'flags':<19}{np.count_nonzero(~flags.differs):,} of {len(flags.ours):,} identical "
        f"(R: {np.count_nonzero(flags.theirs == 1):,} flagged, "
        f"{np.count_nonzero(np.isnan(flags.theirs)):,} not assessed)",
        *(line(name, pair) for name, pair in pairs.items() if pair.present.any()),
    )

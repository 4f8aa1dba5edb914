"""Run a screening in live R, and say how the two answers relate."""

from __future__ import annotations

import os
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from oddpoint.bridge import environments
from oddpoint.bridge.agreement import Agreement, Pair, agreement, clipped_groups
from oddpoint.bridge.find_r import start_r
from oddpoint.bridge.live import LiveR, RCallError, RUnavailableError
from oddpoint.bridge.r_code import definitions, needed
from oddpoint.bridge.r_side import SCRIPTS, RSide, r_inputs, r_side
from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools
from oddpoint.rules.base import Origin
from oddpoint.wording import counted, listed

if TYPE_CHECKING:
    from oddpoint.screening.result import Screening

_MOST_SHOWN = 10
#: R's search without a tree takes time that grows with the square of a group's size.
_MOST_FOR_LINEAR_SEARCH = 50_000
_DEPARTURES = {
    "units": "covMcd takes these data for singular because of their units or their distance from "
    "zero, so R fitted them in other units.",
    "one_column": "covMcd goes wrong on one column with deterministic starts or with values far "
    "from zero, so R ran its exact search on centred values.",
    "near_ties": "robustbase's medcouple computes with the rounding noise of values that it counts "
    "as tied, so R was given them as equal.",
    "clipped": "robustbase pulls infinite values in to a bound that it rounds or miscounts, which "
    "moves its medcouple by about 1e-11.",
    "raw": "The reweighted covariance is singular, where covMcd usually stops, so R was asked for "
    "its raw fit.",
    "pruned_tie": "dbscan's tree skips a tied neighbour here, so R searched without the tree.",
}


class Verdict(StrEnum):
    """How R's answer relates to ours. Only a mismatch is a failure."""

    IDENTICAL = "identical"
    SAME_DECISIONS = "same decisions"
    NOISE = "last-bit noise"
    VERSION = "known version difference"
    DEPARTURE = "known departure"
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
        prefix ``r_``, and whether the row ``agrees``.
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
    side, versions = r_side(result), r.versions()
    if side.package and side.package not in versions:
        raise RUnavailableError(
            f"Method {result.method!r} needs the package {side.package} in R {versions['R']}. "
            f'Run install.packages("{side.package}") in that R, or use the reference R, which '
            "`oddpoint install-r` installs."
        )
    found = _ask(r, result, side)
    agreed, departures = agreement(result, found), _departures(found)
    if _may_be_pruned(result, agreed):
        linear = agreement(result, _ask(r, result, r_side(result, search="linear")))
        if not linear.numbers["scores"].beyond_noise.any():
            agreed, departures = linear, ["pruned_tie"]
    if clipped_groups(result).any() and agreed.numbers["estimates"].differs.any():
        departures.append("clipped")

    is_reference = _is_reference(versions, side.package)
    changes = _version_differences(r, result, versions, agreed)
    # The reference R has no excuse for other bits, except where the tier promises less.
    strict = _promised(result) if is_reference and not departures and not changes else ()
    wrong = {n: p.differs if n in strict else p.beyond_noise for n, p in agreed.numbers.items()}
    bad_rows = _bad_rows(agreed, wrong)
    if bad_rows.any() or any(where.any() for where in wrong.values()):
        verdict = Verdict.MISMATCH
    elif changes or departures:
        verdict = Verdict.VERSION if changes else Verdict.DEPARTURE
    elif not any(pair.differs.any() for pair in agreed.numbers.values()):
        verdict = Verdict.IDENTICAL
    else:
        same = is_reference and not agreed.flags.differs.any()
        verdict = Verdict.SAME_DECISIONS if same else Verdict.NOISE

    notes = [*changes, *(_DEPARTURES[name] for name in departures)]
    if verdict is not Verdict.MISMATCH and agreed.on_cutoff.any():
        labels = listed(map(repr, result.data.index[agreed.on_cutoff].tolist()))
        notes.append(
            f"The flag differs where the score is within rounding of the cutoff: {labels}."
        )
    if side.given:
        notes.append(f"Taken from oddpoint as given: {'; '.join(side.given)}.")
    package = f" with {side.package} {versions[side.package]}" if side.package else ""
    return Verification(
        verdict,
        f"R {versions['R']}{package} and {versions['BLAS'] or 'its own BLAS'}, "
        f"{'the reference R' if is_reference else 'which is not the reference R'}",
        versions,
        _table(result, agreed, bad_rows),
        _findings(agreed),
        tuple(notes),
    )


def _ask(r: LiveR, result: Screening, side: RSide) -> Any:
    functions = needed(side.code, definitions(SCRIPTS))
    try:
        return r(f"{functions}\n{side.references}\n{side.code}\nfound", **r_inputs(result))
    except RCallError as error:
        raise OddpointError(
            f"R could not repeat the screening: {error}. Export it with `r_script` to see where."
        ) from None


def _departures(found: dict[str, Any]) -> list[str]:
    named = (reference.get("departure") for reference in found["references"] if reference)
    return sorted({name for names in named if names is not None for name in names.dropna()})


def _may_be_pruned(result: Screening, agreed: Agreement) -> bool:
    return bool(
        result.method == "lof"
        and result.origin is Origin.OWN
        and result.fit.n.max() <= _MOST_FOR_LINEAR_SEARCH
        and agreed.numbers["scores"].beyond_noise.any()
    )


def _is_reference(versions: dict[str, str], package: str | None) -> bool:
    pins = environments.specs("reference")
    return (
        f"r-base={versions['R']}" in pins
        and versions["platform"].startswith("x86_64-conda-linux")
        and versions["BLAS"].startswith("libblas.")
        and (not package or f"r-{package}={versions[package].replace('-', '_')}" in pins)
    )


def _promised(result: Screening) -> tuple[str, ...]:
    """The quantities that must have the reference R's very bits."""
    if result.method in ("mcd", "lof"):
        return ("cutoffs",)
    if result.options.get("cutoff", "chisq") != "chisq" and result.origin is not Origin.KNOWN:
        return ("scores", "estimates")
    return ("scores", "estimates", "cutoffs", "p-values", "adjusted p-values")


def _version_differences(
    r: LiveR, result: Screening, versions: dict[str, str], agreed: Agreement
) -> list[str]:
    def is_before(name: str, version: tuple[int, int]) -> bool:
        return tuple(map(int, versions[name].replace("-", ".").split("."))) < version

    if result.method == "mcd" and result.origin is Origin.OWN:
        installed = "0.95" if is_before("robustbase", (0, 99)) else "0.99"
        if installed != result.options["robustbase"]:
            plain = agreement(result, _ask(r, result, r_side(result, robustbase=installed)))
            if plain.numbers["scores"].beyond_noise.any():
                return [
                    "robustbase changed its reweighting factor in 0.99. As it stands, version "
                    f"{versions['robustbase']} gives other scores, and another flag in "
                    f"{counted(int(plain.flags.differs.sum()), 'row')}; the comparison above is "
                    f"after R put in the factor of {result.options['robustbase']}. To match that "
                    f"R as it stands, screen with robustbase='{installed}'."
                ]
    has_fuzz = result.options.get("quartiles", "hinges") not in ("hinges", 7)
    if (
        has_fuzz
        and is_before("R", (4, 5))
        and any(p.differs.any() for p in agreed.numbers.values())
    ):
        return ["R 4.5 changed how quantile() rounds its positions, which moves the last bits."]
    return []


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


def _findings(agreed: Agreement) -> tuple[str, ...]:
    def line(name: str, pair: Pair) -> str:
        count, differ = int(pair.present.sum()), int(pair.differs.sum())
        text = f"{name:<19}{count - differ:,} of {count:,} identical"
        if not differ or name == "severities":
            return text
        return f"{text}; the others differ by up to {pair.worst:.2g} (relative)"

    flags = agreed.flags
    pairs = {"severities": agreed.severities} | agreed.numbers
    return (
        f"{'flags':<19}{np.count_nonzero(~flags.differs):,} of {len(flags.ours):,} identical "
        f"(R: {np.count_nonzero(flags.theirs == 1):,} flagged, "
        f"{np.count_nonzero(np.isnan(flags.theirs)):,} not assessed)",
        *(line(name, pair) for name, pair in pairs.items() if pair.present.any()),
    )

"""The paragraph for a methods section, from what was really run."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from oddpoint import __version__, r
from oddpoint.atomic import FilePath
from oddpoint.present.bibliography import Bibliography
from oddpoint.present.methods_step import StepText, percent, were
from oddpoint.present.units import Unit
from oddpoint.review import Review
from oddpoint.review.lookup import review_of
from oddpoint.review.matching import APPLIED
from oddpoint.screening.result import Screening
from oddpoint.sensitivity import Sensitivity, sensitivity_of
from oddpoint.sensitivity.result import ALL, CORRECTED, UNFLAGGED
from oddpoint.wording import counted, listed

if TYPE_CHECKING:
    from oddpoint.bridge.claims import Claim


_PAST = {
    "changes in": "changed in",
    "changes sign": "changed sign",
    "changes most": "changed most",
    "terms change": "terms changed",
    "becomes": "became",
    "moves from": "moved from",
    "stays": "stayed",
    "is": "was",
    "cannot": "could not",
}
_PRESENT = re.compile(f"(?<= )(?:{'|'.join(_PAST)})(?=[ ,.])")


class MethodsText(str):
    """A paragraph whose ``bibtex`` holds an entry for each source that it cites."""

    bibtex: str

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self)}</p>"


def methods_text(
    result: Screening,
    claims: Sequence[Claim | None],
    unit: str = "row",
    review: Review | FilePath | None = None,
    sensitivity: Any = None,
) -> MethodsText:
    """Describe a screening for a paper. What was done with flagged rows is left to the authors.

    ``claims`` holds what each step's rule is validated against and how closely, if it is at all.

    Examples
    --------
    >>> import oddpoint as op
    >>> text = op.screen(op.sample_data("seeded"), ["x", "y"]).methods_text(unit="participant")
    >>> text.split(". ")[0]
    'We screened 121 participants for outliers in x and y, taken together'
    >>> "@article{mahalanobis1936," in text.bibtex
    True
    """
    noun, steps = Unit.named(unit), result.steps
    review = review_of(result, review)
    sensitivity = sensitivity_of(result, sensitivity, review)
    sources, in_sequence = Bibliography(step.rule for step in steps), len(steps) > 1
    sentences = [
        in_sequence
        * (
            f"We screened the data in {len(steps)} steps, each applied to the {noun.many} that no "
            "earlier step had flagged."
        ),
        *(s for step in steps for s in StepText(step, steps, noun, sources).sentences()),
        _total(result, noun) * in_sequence,
        *(_review(review, noun) if review else ()),
        *(_sensitivity(sensitivity, noun) if sensitivity else ()),
        *_software(result, claims, sources),
        f"[State what was done with the flagged {noun.many}.]"
        * bool(result.assessment.flagged.any()),
    ]
    text = MethodsText(" ".join(filter(None, sentences)))
    text.bibtex = sources.bibtex
    return text


def _total(result: Screening, unit: Unit) -> str:
    flagged, screened = int(result.assessment.flagged.sum()), int(result.steps[0].reached.sum())
    left, rows = int(result.flow["left"].iloc[-1]), len(result.data)
    text = f"Of the {unit.counted(screened)} screened, {were(flagged, screened)} flagged in all"
    if later := screened - flagged - left:
        text += f" and {later:,} did not meet a later criterion"
    text += f", which left {left:,}"
    if left + flagged < rows:
        text += f" ({percent(left, rows)} of the original {rows:,})"
    unassessed = int((result.reached & ~result.assessment.assessed).sum())
    return (
        text
        + f", including {unassessed:,} that could not be fully assessed" * bool(unassessed)
        + "."
    )


def _review(review: Review, unit: Unit) -> Iterator[str]:
    found = review.yield_
    if found.examined:
        flags = found.examined + found.waiting
        which = f"{found.examined:,} of the" if found.waiting else "all" if flags > 1 else "the"
        verdicts = [
            f"{were(count, found.examined)} {one if count == 1 else many}"
            for count, one, many in (
                (found.errors, "found to hold an error", "found to hold errors"),
                (found.valid, "judged valid", "judged valid"),
                (found.unresolved, "left unresolved", "left unresolved"),
            )
            if count
        ]
        noun = unit.one if flags == 1 else unit.many
        yield f"We examined {which} {flags:,} flagged {noun}: {listed(verdicts)}."
        if earlier := flags - int(review.result.assessment.flagged.sum()):
            yield (
                f"Of these, {earlier:,} had been flagged in an earlier screening, but not in the "
                "one reported here."
            )
    elif found.waiting:
        yield f"No flagged {unit.one} was examined."
    corrected = [case for case in review.cases() if case.stands and case.latest.corrections]
    if columns := [column for case in corrected for column in case.latest.corrections]:
        names = list(dict.fromkeys(columns))
        each = [f"{columns.count(name):,} of {name}" for name in names]
        where = f" of {names[0]}" if len(names) == 1 else f" ({listed(each)})"
        done = sum(case.status == APPLIED for case in corrected)
        held = {0: "the uncorrected values", len(corrected): "the corrected values"}
        yield (
            f"We corrected {counted(len(columns), 'value')}{where} in "
            f"{unit.counted(len(corrected))}; the screening reported here used "
            f"{held.get(done, f'the corrected values for {done:,} of these')}."
        )


def _sensitivity(found: Sensitivity, unit: Unit) -> Iterator[str]:
    sizes = found.table["n"].groupby(level="rows").max().dropna()
    n = {rows: f" (n = {sizes[rows]:,})" if rows in sizes else "" for rows in found.fits}
    further = f", and with the corrections{n[CORRECTED]}" if CORRECTED in n else ""
    verb = "ran" if found.title.startswith("the analysis") else "fitted"
    yield (
        f"As a sensitivity analysis, we {verb} {found.title} with{n[ALL]} and "
        f"without{n[UNFLAGGED]} the flagged {unit.many}{further}."
    )
    if found.lacks_p_values:
        limit = r.qnorm(1 - found.alpha / 2)
        yield f"A term was taken as significant if |t| exceeded {limit:.2f} (Wald approximation)."
    said = [*found.findings(unit.many)]
    for note in found.notes:
        run, colon, text = note.partition(": ")
        lead = {ALL: "With all rows", UNFLAGGED: "Without the flagged rows"}.get(run.lower(), run)
        finding = re.split(r"\.(?: |$)|; ", text)[0]
        note = f"{lead}, {finding[:1].lower()}{finding[1:]}." if colon else note
        said.append(unit.reworded(note, found.result.data.columns))
    for sentence in said:
        yield _PRESENT.sub(lambda verb: _PAST[verb[0]], sentence)


def _software(
    result: Screening, claims: Sequence[Claim | None], sources: Bibliography
) -> Iterator[str]:
    """It claims no check of these very data, nor of anything but the rules."""
    yield f"We used the Python package oddpoint {__version__}."
    denials = [step.rule.no_parity(step) for step in result.steps]
    alike: dict[tuple[str, str], dict[int, Claim]] = {}
    for step, claim, denial in zip(result.steps, claims, denials, strict=True):
        if claim and not denial:
            alike.setdefault((claim.r_version, claim.promise), {})[step.number] = claim
    for (version, promise), its in alike.items():
        subject = "Its implementation of this rule is"
        if len(result.steps) > 1:
            which = (
                f"rules of steps {listed(its, 99)}" if len(its) > 1 else f"rule of step {min(its)}"
            )
            subject = f"Its implementation of the {which} is"
        functions = dict.fromkeys(name for claim in its.values() for name in claim.functions)
        calls = [f"{name}()" for name in functions if " " not in name]
        named = [f"the function{'s' * (len(calls) > 1)} {listed(calls, 99)}"] * bool(calls)
        against = listed([*(name for name in functions if " " in name), *named])
        packages = listed(dict.fromkeys(name for c in its.values() for name in c.packages), 99)
        yield (
            f"{subject} validated against {against} in R {version} ({sources.cite('rcore')})"
            f"{f' with {packages}' * bool(packages)}: the test cases give {promise}"
            f"{', apart from documented defects in R' * any(c.departs for c in its.values())}."
        )
    for step, denial in zip(result.steps, denials, strict=True):
        in_step = denial and len(result.steps) > 1
        yield f"In step {step.number}, {denial[0].lower()}{denial[1:]}" if in_step else denial

"""Judge the whole registry, against R's recorded answers or against a running R."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from oddpoint.bridge import answers, c_library, registry
from oddpoint.bridge.answers import Answers
from oddpoint.bridge.case import Case
from oddpoint.bridge.judge import Outcome, judge
from oddpoint.bridge.live import LiveR, RCallError
from oddpoint.errors import OddpointError
from oddpoint.progress import Report, silent

#: In an R that is not the reference, a relative difference up to this is last-bit noise.
NOISE_BOUND = 1e-9
_OLD_ROBUSTBASE = re.compile(r"0\.(?!99)")
_NO_PACKAGE = re.compile(r"there is no package called .([\w.]+)")


@dataclass
class Run:
    """The cases of some topics, judged against one source of R's answers.

    Attributes
    ----------
    versions
        What answered for each oracle.
    unlike
        How the R that stood in for the reference differs from it, if at all.
    not_run
        Each case that could not be put to R, with the reason.
    problems
        Recordings that are missing, stale, edited or orphaned.
    """

    outcomes: list[Outcome] = field(default_factory=list)
    versions: dict[str, dict[str, str]] = field(default_factory=dict)
    unlike: list[str] = field(default_factory=list)
    not_run: list[tuple[Case, str]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def passed(self) -> list[Outcome]:
        """The cases that kept their promise."""
        return [outcome for outcome in self.outcomes if not outcome.failure]

    @property
    def failed(self) -> list[Outcome]:
        """The cases that broke their promise against the R that it is made about."""
        return [o for o in self.outcomes if o.failure and not self._is_stood_in(o.case)]

    @property
    def is_sound(self) -> bool:
        """Whether no case failed and every recording is in order."""
        return not (self.failed or self.problems)

    @property
    def noise(self) -> list[Outcome]:
        """The cases in which another R decides alike, and differs in the last digits only."""
        return [outcome for outcome in self._unmatched() if _is_noise(outcome)]

    @property
    def larger(self) -> list[Outcome]:
        """The cases in which another R differs by more than noise."""
        return [outcome for outcome in self._unmatched() if not _is_noise(outcome)]

    def _unmatched(self) -> list[Outcome]:
        return [o for o in self.outcomes if o.failure and self._is_stood_in(o.case)]

    def _is_stood_in(self, case: Case) -> bool:
        return bool(self.unlike) and case.oracle == "reference"


def against_recordings(topics: Sequence[str], progress: Report = silent) -> Run:
    """Judge ``topics`` by R's recorded answers. It needs no R."""
    run = Run()
    run.problems += [f"The recording {name!r} belongs to no topic." for name in answers.orphans()]
    total = _count(topics)
    for topic in topics:
        cases = registry.cases_of(topic)
        try:
            said = answers.load(topic)
        except OddpointError as error:
            run.problems.append(str(error))
            run.not_run += [(case, "no usable recording") for case in cases]
            continue
        for oracle, versions in said.versions.items():
            run.versions.setdefault(oracle, {}).update(versions)
        for case in cases:
            run.outcomes.append(judge(case, said))
            progress(len(run.outcomes) + len(run.not_run), total)
    return run


def against_live(
    topics: Sequence[str],
    oracles: Mapping[str, LiveR],
    recorded: Run,
    progress: Report = silent,
) -> Run:
    """Judge ``topics`` by running Rs. That for ``"reference"`` may differ from the ``recorded``."""
    run = Run(versions={name: r.versions() for name, r in oracles.items()})
    run.unlike = _differences(run.versions["reference"], recorded.versions.get("reference", {}))
    if calls := c_library.differences(oracles["reference"]):
        run.unlike.append(f"a C library that gives other bits for {', '.join(calls)}")
    total = _count(topics)
    for topic in topics:
        said = Answers(run.versions, {}, {})
        for case in registry.cases_of(topic):
            _put(run, topic, case, oracles.get(case.oracle), said)
            progress(len(run.outcomes) + len(run.not_run), total)
    return run


def _put(run: Run, topic: str, case: Case, r: LiveR | None, said: Answers) -> None:
    if r is None:
        run.not_run.append((case, f"no {case.oracle} R (`oddpoint install-r {case.oracle}`)"))
        return
    if case.oracle == "reference" and "mcd" in case.function and _has_old_mcd(run):
        run.not_run.append((case, "R's robustbase is older than 0.99, and reweights otherwise"))
        return
    try:
        answers.add_answer(said, topic, case, r)
        errors = " ".join(answer.get("error", "") for answer in said.results[case.id].values())
    except RCallError as error:
        errors = str(error)
    if absent := _NO_PACKAGE.search(errors):
        run.not_run.append((case, f"R lacks the package {absent[1]}"))
    elif case.id in said.results:
        run.outcomes.append(judge(case, said))
    else:
        run.outcomes.append(Outcome(case, errors))


def _has_old_mcd(run: Run) -> bool:
    return bool(_OLD_ROBUSTBASE.match(run.versions["reference"].get("robustbase", "")))


def _differences(live: Mapping[str, str], recorded: Mapping[str, str]) -> list[str]:
    return [
        f"{name} {version}, not {recorded[name]}"
        for name, version in live.items()
        if recorded.get(name, version) != version
    ]


def _is_noise(outcome: Outcome) -> bool:
    found = outcome.comparison
    is_numeric = found.values > 0 and not (found.fault or found.decisions_differ)
    return is_numeric and found.worst_relative <= NOISE_BOUND


def _count(topics: Sequence[str]) -> int:
    return sum(len(registry.cases_of(topic)) for topic in topics)

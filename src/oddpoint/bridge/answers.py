"""R's answers to a topic's cases, asked live or read from a recording: one shape for both."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from oddpoint.bridge import c_library, registry
from oddpoint.bridge.case import Case
from oddpoint.bridge.live import LiveR, RCallError
from oddpoint.bridge.values import Encoded
from oddpoint.errors import OddpointError
from oddpoint.locations import FIXTURES, R_REFERENCE

RECORDED = FIXTURES / "recorded"
_FORMAT = 1


@dataclass(frozen=True)
class Answers:
    """What R said to one topic.

    ``inputs`` is keyed by each case's setup code, ``results`` by its id, ``versions`` by oracle.
    """

    versions: dict[str, dict[str, str]]
    inputs: dict[str, Encoded]
    results: dict[str, dict[str, Encoded]]


def ask(topic: str, oracles: Mapping[str, LiveR]) -> Answers:
    """Put to live R each case of a topic whose oracle is among ``oracles``."""
    answers = Answers({}, {}, {})
    for case in registry.cases_of(topic):
        if (r := oracles.get(case.oracle)) is not None:
            if case.oracle not in answers.versions:
                answers.versions[case.oracle] = r.versions()
            add_answer(answers, topic, case, r)
    return answers


def add_answer(answers: Answers, topic: str, case: Case, r: LiveR) -> None:
    """Put one case to live R. A setup that fails raises ``RCallError``."""
    scripts = registry.scripts_of(topic)
    if case.setup not in answers.inputs:
        made = r.ask(f"{case.setup}\nmget(ls())", scripts=scripts)
        if "error" in made:
            raise RCallError(f"The setup of case {case.id} failed: {made['error']}")
        answers.inputs[case.setup] = made["value"]
    calls = {"r": case.r} | ({"instead": case.instead} if case.instead else {})
    answers.results[case.id] = {
        name: r.ask(f"{case.setup}\n{call}", scripts=scripts) for name, call in calls.items()
    }


def record(topic: str, oracles: Mapping[str, LiveR]) -> Path:
    """Write a topic's recording from live R."""
    if any(map(c_library.differences, oracles.values())):
        raise OddpointError(
            "This machine's C library does not give the reference's bits; record on Debian 12, "
            "with an x86-64 processor that has FMA."
        )
    content = asdict(ask(topic, oracles))
    header = {"format": _FORMAT, "questions": _questions_hash(topic), "checksum": _hash(content)}
    path = path_of(topic)
    path.write_text(_one_line_per_entry(header | content), encoding="utf-8", newline="\n")
    return path


def path_of(topic: str) -> Path:
    """Where a topic's recording is kept."""
    return RECORDED / f"{topic}.json"


def load(topic: str) -> Answers:
    """A topic's recording, refused if it is missing, stale or edited."""
    path = path_of(topic)
    remedy = f"record it again with `oddpoint record {topic}`."
    if not path.exists():
        raise OddpointError(f"Topic {topic!r} has no recording; {remedy}")
    edited = OddpointError(f"The recording of {topic!r} was changed after R wrote it; {remedy}")
    try:
        content = dict(json.loads(path.read_text(encoding="utf-8")))
        version, questions, checksum = map(content.pop, ("format", "questions", "checksum"))
    except (ValueError, TypeError, KeyError):
        raise edited from None
    if version != _FORMAT or questions != _questions_hash(topic):
        raise OddpointError(f"The recording of {topic!r} is older than its cases; {remedy}")
    if checksum != _hash(content):
        raise edited
    return Answers(content["versions"], content["inputs"], content["results"])


def orphans() -> list[str]:
    """Recordings that belong to no topic."""
    return sorted({path.stem for path in RECORDED.glob("*.json")} - set(registry.topics()))


def _questions_hash(topic: str) -> str:
    """Covers all that decides R's answers: the calls, the scripts and the files that they read."""
    calls = [(c.id, c.setup, c.r, c.instead, c.oracle) for c in registry.cases_of(topic)]
    scripts = [R_REFERENCE / "values.R", *registry.scripts_of(topic)]
    texts = [repr(calls), *(script.read_text(encoding="utf-8") for script in scripts)]
    words = set(re.findall(r"\w+", " ".join(texts)))
    inputs = sorted(path for path in (FIXTURES / "inputs").iterdir() if path.stem in words)
    return _hash([texts, [path.read_bytes().hex() for path in inputs]])


def _hash(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _one_line_per_entry(content: Mapping[str, object], depth: int = 1) -> str:
    """JSON in which a change to one case is a change to one line."""
    lines = [
        f"{json.dumps(key)}: "
        + (
            _one_line_per_entry(value, 0)
            if depth and isinstance(value, dict)
            else json.dumps(value)
        )
        for key, value in content.items()
    ]
    return "{\n" + ",\n".join(lines) + "\n}" + "\n" * depth

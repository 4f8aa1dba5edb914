"""Every case of the registry, against R's recorded answers and against live R."""

import functools

import pytest

from oddpoint.bridge import answers, registry
from oddpoint.bridge.judge import judge

CASES = [(topic, case) for topic in registry.topics() for case in registry.cases_of(topic)]
every_case = pytest.mark.parametrize(
    ("topic", "case"), CASES, ids=[f"{topic}:{case.id}" for topic, case in CASES]
)
recorded = functools.cache(answers.load)


@functools.cache
def asked(topic, oracle, r):
    return answers.ask(topic, {oracle: r})


@every_case
def test_recorded(topic, case, monkeypatch):
    monkeypatch.setenv("ODDPOINT_KERNELS", "interpret")
    assert not judge(case, recorded(topic)).failure


@every_case
def test_recorded_with_compiled_kernels(topic, case, monkeypatch):
    monkeypatch.setenv("ODDPOINT_KERNELS", "compile")
    assert not judge(case, recorded(topic)).failure


@every_case
def test_live(topic, case, pinned_r, monkeypatch):
    monkeypatch.setenv("ODDPOINT_KERNELS", "compile")
    assert not judge(case, asked(topic, case.oracle, pinned_r(case.oracle))).failure


def test_ids_are_unique():
    assert len({case.id for _, case in CASES}) == len(CASES)


def test_no_recording_is_orphaned():
    assert answers.orphans() == []

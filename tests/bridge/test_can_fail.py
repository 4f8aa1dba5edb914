"""The suite can fail: faults planted in the code and in the recordings are caught."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from oddpoint.bridge import answers, registry
from oddpoint.bridge.case import Case, Departure, Tier
from oddpoint.bridge.compare import compare
from oddpoint.bridge.judge import judge
from oddpoint.bridge.validation import against_recordings
from oddpoint.bridge.values import encode
from oddpoint.cli import main
from oddpoint.errors import OddpointError
from oddpoint.numerics.order.quantiles import quantiles
from oddpoint.r import _boxplot, _covariance

ROOT = Path(__file__).parents[2]


def validate(*arguments):
    return CliRunner().invoke(main, ["validate", *arguments], catch_exceptions=False)


def spoil_covariances(monkeypatch, spoil):
    right = _covariance.by_rows

    def wrong(*arguments):
        n, values, is_flat = right(*arguments)
        return n, spoil(values.copy(), n), is_flat

    monkeypatch.setattr(_covariance, "by_rows", wrong)


def test_one_ulp_in_one_entry_is_caught(monkeypatch):
    def nudge(values, n):
        values[-1:, -1:] = np.nextafter(values[-1:, -1:], np.inf)
        return values

    spoil_covariances(monkeypatch, nudge)
    failed = against_recordings(["covariance", "mahalanobis"]).failed
    assert {"cov", "mahalanobis"} <= {outcome.case.function for outcome in failed}
    assert any(o.comparison.worst_ulps == 1 for o in failed if o.case.function == "cov")
    assert validate("covariance").exit_code == 1


def test_divisor_n_is_caught(monkeypatch):
    spoil_covariances(monkeypatch, lambda values, n: values * ((n - 1) / max(n, 1)))
    failed = against_recordings(["covariance", "means", "mahalanobis"]).failed
    assert {"cov", "var", "sd", "mahalanobis"} <= {outcome.case.function for outcome in failed}


def test_type_7_quartiles_in_place_of_hinges_are_caught(monkeypatch):
    def type_7(sample):
        return tuple(quantiles(sample, np.array([0.25, 0.5, 0.75]), 7))

    monkeypatch.setattr(_boxplot, "hinges", type_7)
    failed = {o.case.id: o.failure for o in against_recordings(["boxplot"]).failed}
    assert "values differ" in failed["fivenum-n6"]
    assert "boxplot_stats-n10" in failed
    # For an odd count the two rules agree, so it is the rule that was caught, and not the patch.
    assert "fivenum-n9" not in failed


def test_a_changed_question_makes_the_recording_stale(monkeypatch):
    first, *others = registry.cases_of("boxplot")
    monkeypatch.setattr(registry, "cases_of", lambda _: [replace(first, r="range(x)"), *others])
    result = validate("boxplot")
    assert result.exit_code == 1
    assert "older than its cases" in result.output
    assert f"0 of {len(others) + 1} cases pass" in result.output


@pytest.mark.parametrize("changed", ["r_reference/data.R", "fixtures/inputs/maha_basic.csv"])
def test_a_changed_script_or_input_makes_the_recording_stale(changed, tmp_path, monkeypatch):
    for folder in ("r_reference", "fixtures/inputs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.setattr(registry, "R_REFERENCE", tmp_path / "r_reference")
    monkeypatch.setattr(answers, "FIXTURES", tmp_path / "fixtures")
    answers.load("mahalanobis")
    with (tmp_path / changed).open("a") as file:
        file.write("1\n")
    with pytest.raises(OddpointError, match="older than its cases"):
        answers.load("mahalanobis")


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace('"data": "AAAA', '"data": "AQAA', 1),
        lambda text: text.replace('"R": "4.5.3"', '"R": "4.5.4"'),
        lambda text: text.replace('"checksum"', '"sum"'),
        lambda text: text[:5000],
        lambda text: "0",
    ],
    ids=["one bit", "version", "no checksum", "cut short", "no object"],
)
def test_an_edited_recording_is_caught(edit, recordings):
    path = recordings / "boxplot.json"
    path.write_text(edit(path.read_text()))
    result = validate("boxplot")
    assert result.exit_code == 1
    assert "changed after R wrote it" in result.output


def test_an_orphaned_and_a_missing_recording_are_caught(recordings):
    (recordings / "quantile.json").rename(recordings / "retired.json")
    orphaned, missing = validate("boxplot"), validate("quantile")
    assert (orphaned.exit_code, missing.exit_code) == (1, 1)
    assert "'retired' belongs to no topic" in orphaned.output
    assert "'quantile' has no recording" in missing.output


@pytest.mark.parametrize(
    ("ours", "theirs", "tiers"),
    [
        ([np.nan, -0.0], [np.nan, 0.0], "identical decisions"),
        ([1 + 2.0**-52], [1.0], "decisions"),
        ([1 + 9e-13], [1.0], "decisions"),
        ([1 + 2e-12], [1.0], ""),
        ([np.nan], [1.0], ""),
        ([1.0], [np.inf], ""),
        ([1e-300], [0.0], ""),
        ([1.0, 1.0], [1.0], ""),
        ([2**52 + 1], [2**52], ""),
        ([True], [False], ""),
    ],
)
def test_what_each_tier_lets_through(ours, theirs, tiers):
    found = compare(np.array(ours), np.array(theirs))
    assert found.meets(Tier.IDENTICAL) == ("identical" in tiers)
    assert found.meets(Tier.SAME_DECISIONS) == ("decisions" in tiers)


@pytest.mark.parametrize(
    ("ours", "theirs", "is_met"),
    [
        *[(0.0019, 0.0, True), (0.0021, 0.0, False), (100.19, 100.0, True), (100.21, 100.0, False)],
        *[(np.nan, 1.0, False), (1.0, np.inf, False), (1001, 1000, False)],
    ],
)
def test_what_the_same_optimum_lets_through(ours, theirs, is_met):
    assert compare(np.array([ours]), np.array([theirs])).meets(Tier.SAME_OPTIMUM) == is_met


def refuse():
    raise OddpointError("No.")


ONE = {"value": encode(1.0)}


@pytest.mark.parametrize(
    ("python", "options", "said", "failure"),
    [
        (refuse, {}, {"r": ONE}, "oddpoint refused"),
        (lambda: 1 / 0, {"error": "bad"}, {"r": {"error": "bad"}}, "oddpoint crashed"),
        (lambda: 1.0, {"error": "bad"}, {"r": {"error": "bad"}}, "should refuse"),
        (refuse, {"error": "bad"}, {"r": {"error": "other"}}, "R should stop"),
        (refuse, {}, {"r": {"error": "bad"}}, "R stopped"),
        (lambda: {"m": 1.0}, {}, {"r": {"value": encode({"n": 1.0})}}, "lacks R's field"),
        (
            lambda: 1.0,
            {"departure": Departure("", "", ""), "instead": "1"},
            {"r": ONE, "instead": ONE},
            "no departure",
        ),
    ],
)
def test_a_broken_promise_fails_its_case(python, options, said, failure):
    given = answers.Answers({}, {"": encode({})}, {"id": said})
    assert failure in judge(Case("id", "f", "", "1", python, **options), given).failure


@pytest.mark.parametrize(
    ("ci", "status", "counts"), [("", 0, "1 passed, 1 skipped"), ("1", 1, "1 failed, 1 passed")]
)
def test_without_r_pytest_says_so_and_ci_fails(ci, status, counts, tmp_path):
    tests = [
        f"tests/bridge/test_parity.py::test_{source}[boxplot:fivenum-n6]"
        for source in ("recorded", "live")
    ]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *tests],
        cwd=ROOT,
        env=os.environ | {"ODDPOINT_CACHE": str(tmp_path), "CI": ci},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status
    assert counts in done.stdout
    assert "Live R did NOT run" in done.stdout

"""``oddpoint validate``: its table, its account of live R and its report."""

import hashlib
import re

import numpy as np
import pytest
from click.testing import CliRunner

from oddpoint import __version__
from oddpoint.bridge import answers, c_library, environments, registry
from oddpoint.bridge.case import Case
from oddpoint.bridge.compare import Comparison
from oddpoint.bridge.judge import Outcome
from oddpoint.bridge.live import LiveR
from oddpoint.bridge.validation import Run, against_live, against_recordings
from oddpoint.bridge.validation_tables import result_rows
from oddpoint.cli import main
from oddpoint.errors import OddpointError
from oddpoint.r import _boxplot


def validate(*arguments):
    return CliRunner().invoke(main, ["validate", *map(str, arguments)], catch_exceptions=False)


def row(output, function):
    return re.split(r"  +", re.search(rf"^{function}  .*", output, re.MULTILINE)[0])


def spoil_hinges(monkeypatch):
    hinges = _boxplot.hinges
    monkeypatch.setattr(_boxplot, "hinges", lambda x: tuple(np.nextafter(hinges(x), np.inf)))


def test_the_whole_registry_passes_without_r(monkeypatch):
    monkeypatch.setattr("subprocess.Popen", None)
    total = sum(len(registry.cases_of(topic)) for topic in registry.topics())
    result = validate()
    assert result.exit_code == 0
    assert f"{total:,} of {total:,} cases pass against R's recorded answers." in result.output
    assert "Live R did not run" in result.output
    assert row(result.output, "solve")[1::3] == ["identical", "100%"]


def test_a_failure_is_counted_and_named(monkeypatch):
    spoil_hinges(monkeypatch)
    result = validate("boxplot")
    assert result.exit_code == 1
    assert row(result.output, "function")[-1] == "failed"
    assert row(result.output, "fivenum")[4] != "100%"
    assert re.search(r"FAILED fivenum-\S+: .* but R has", result.output)


def test_one_value_in_a_million_is_not_rounded_away():
    found = Comparison(values=10**6, identical=10**6 - 1, decisions_differ=1, worst_relative=2e-16)
    run = Run([Outcome(Case("id", "f", "", "", print), "differs", found)])
    assert result_rows(run)[1] == ["f", "identical", "1", "1,000,000", "99.9%", "2e-16", "1", "1"]


def test_the_reference_r_confirms_every_case(live_r):
    total = len(registry.cases_of("boxplot"))
    result = validate("boxplot", "--live")
    assert result.exit_code == 0
    assert f"{total} of {total} cases pass against live R." in result.output
    assert "not the reference" not in result.output


def test_one_ulp_is_a_failure_and_not_noise_in_the_reference_r(live_r, monkeypatch):
    spoil_hinges(monkeypatch)
    run = against_live(["boxplot"], {"reference": live_r}, against_recordings(["boxplot"]))
    assert run.failed
    assert not run.noise


def test_another_blas_is_named_and_its_noise_told_from_larger_differences(pinned_r):
    recorded = against_recordings(["mahalanobis"])
    run = against_live(["mahalanobis"], {"reference": pinned_r("openblas")}, recorded)
    assert "openblas" in run.unlike[0]
    assert run.noise
    assert not run.failed
    assert "solve-hilbert-11" in {outcome.case.id for outcome in run.larger}
    result = validate("mahalanobis", "--r", "openblas")
    assert result.exit_code == 3
    assert "This is not the reference R" in result.output
    assert "differs solve-hilbert-11" in result.output


def test_another_c_library_is_named_and_is_noise_but_cannot_record(live_r, recordings, monkeypatch):
    assert c_library.differences(live_r) == ()
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2")
    with LiveR.pinned() as other:
        run = against_live(["chi_square"], {"reference": other}, against_recordings(["chi_square"]))
        with pytest.raises(OddpointError, match="C library"):
            answers.record("chi_square", {"reference": other})
    assert "C library that gives other bits for exp(x)" in run.unlike[0]
    assert run.noise
    assert not run.failed + run.larger


def test_an_older_r_is_not_taken_for_another_c_library(live_r, pinned_r):
    assert set(c_library.differences(pinned_r("robustbase095"))) <= {*c_library.differences(live_r)}


def test_a_fault_of_ours_still_fails_beside_another_r(pinned_r, monkeypatch):
    pinned_r("openblas")
    spoil_hinges(monkeypatch)
    assert validate("boxplot", "--r", "openblas").exit_code == 1


@pytest.mark.parametrize(
    ("topic", "reason"), [("lof", "lacks the package dbscan"), ("mcd", "older than 0.99")]
)
def test_cases_that_r_cannot_answer_are_not_run_and_not_passed(topic, reason, pinned_r):
    run = against_live(
        [topic], {"reference": pinned_r("robustbase095")}, against_recordings([topic])
    )
    assert not run.outcomes
    assert len(run.not_run) == len(registry.cases_of(topic))
    assert any(reason in given for _, given in run.not_run)


def test_an_absent_oracle_is_not_run_and_not_passed(live_r, monkeypatch):
    monkeypatch.setattr(environments, "is_installed", lambda name: name == "reference")
    total = len(registry.cases_of("mcd_095"))
    output = validate("mcd_095", "--live").output
    assert f"0 of {total} cases pass against live R." in output
    assert f"{total} NOT run: no robustbase095 R" in output
    assert "not the reference" not in output


def test_live_without_any_r_says_what_to_install(tmp_path, monkeypatch):
    for name in ("ODDPOINT_CACHE", "PATH", "R_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    result = validate("--live")
    assert result.exit_code == 1
    assert "oddpoint install-r" in result.output


def test_the_report_stands_alone(tmp_path):
    assert validate("boxplot", "--report", tmp_path / "v.html").exit_code == 0
    page = (tmp_path / "v.html").read_text(encoding="utf-8")
    checksum = hashlib.sha256(answers.path_of("boxplot").read_bytes()).hexdigest()
    facts = [__version__, np.__version__, "R 4.5.3", "BLAS", checksum, "fivenum", "32-bit integers"]
    assert [fact for fact in facts if fact not in page] == []
    assert "Live R did not run" in page
    assert "Only these topics were run: boxplot" in page
    assert not re.search(r"""(src|href)=["'](?!#|data:)|@import|url\(""", page)


def test_the_report_of_a_failure_says_so_and_keeps_text_as_text(recordings, tmp_path, monkeypatch):
    spoil_hinges(monkeypatch)
    (recordings / "a&b.json").touch()
    assert validate("boxplot", "--report", tmp_path / "v.html").exit_code == 1
    page = (tmp_path / "v.html").read_text(encoding="utf-8")
    assert "Validation failed" in page
    assert "fivenum-n6" in page
    assert "a&amp;b" in page


def test_a_report_that_cannot_be_written_is_refused_before_the_run(tmp_path):
    result = validate("--report", tmp_path / "absent" / "v.html")
    assert result.exit_code == 1
    assert "cases pass" not in result.output

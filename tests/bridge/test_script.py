"""The exported script, run by Rscript from another folder."""

import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oddpoint as op
from oddpoint.bridge import environments
from oddpoint.rules.r_code import literal

METHODS = ["mahalanobis", "mcd", "lof", "tukey", "adjbox", "zscore", "mad"]
COLUMNS = ["bill_length_mm", "bill_depth_mm"]


@pytest.fixture
def rscript(pinned_r, tmp_path_factory):
    def run(*arguments, r="reference", locale="C.UTF-8"):
        pinned_r(r)
        return subprocess.run(
            [environments.prefix(r) / "bin" / "Rscript", "--vanilla", *arguments],
            cwd=tmp_path_factory.mktemp("elsewhere"),
            env=os.environ | {"LC_ALL": locale},
            capture_output=True,
            encoding="utf-8",
        )

    return run


def penguins(**options):
    return op.screen(op.sample_data("penguins"), COLUMNS, by="species", **options)


@pytest.mark.parametrize(
    "options",
    [
        *({"method": method} for method in METHODS),
        {"cutoff": "exact", "adjust": "BH", "level": 0.612345678, "transform": "log"},
        {"missing": "pairwise", "transform": {"bill_depth_mm": "sqrt"}},
        {"method": "tukey", "quartiles": 8},
        {"method": "mcd", "cutoff": "calibrated", "level": 0.7},
    ],
    ids=str,
)
def test_the_script_repeats_the_screening(options, rscript, tmp_path):
    result = penguins(**options)
    run = rscript(result.r_script(tmp_path / "check.R"))
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith(f"{len(result.flagged)} of 344 rows flagged, 2 not assessed")
    assert "342 of 342 scores are identical" in run.stdout


@pytest.mark.parametrize("method", ["mahalanobis", "mcd", "lof", "adjbox"])
def test_a_saved_reference_is_carried_along(method, rscript, tmp_path):
    data = op.sample_data("penguins")
    earlier = op.screen(data[:270], COLUMNS, by="species", method=method)
    script = op.screen(data, reference=earlier.reference).r_script(tmp_path / "check.R")
    run = rscript(script)
    assert run.returncode == 0, run.stderr
    assert "70 not assessed" in run.stdout
    assert "as given: the saved reference" in script.read_text()


def test_it_holds_only_what_it_needs(tmp_path):
    text = penguins().r_script(tmp_path / "check.R").read_text()
    assert "mahalanobis(" in text
    assert not [w for w in ("covMcd", "qbeta", "p.adjust", "pairwise", "boxplot") if w in text]
    assert "body_mass" not in (tmp_path / "check.oddpoint.csv").read_text()


def test_it_fails_if_a_flag_differs(rscript, tmp_path):
    script, data = penguins().r_script(tmp_path / "check.R"), tmp_path / "check.oddpoint.csv"
    data.write_text(data.read_text().replace(",39.1,", ",93.1,", 1))
    run = rscript(script)
    assert run.returncode == 1
    assert "differ from oddpoint's" in run.stderr


def test_other_versions_and_missing_packages(rscript, tmp_path):
    assert not rscript(
        penguins(method="mcd").r_script(tmp_path / "a.R"), r="robustbase095"
    ).returncode
    run = rscript(penguins(method="lof").r_script(tmp_path / "b.R"), r="robustbase095")
    assert 'install.packages("dbscan")' in run.stderr


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_text_stays_data(locale, rscript, tmp_path):
    names = ['a "b" `c`, é\\', '\n"); stop("ran") #', "row"]
    labels = ["=1+1", "-A1", "NA", "", "#x", "l\r\nm", "Müller 😀", "%41", "\0"]
    x = np.random.default_rng(0).normal(size=(90, 3))
    x[:9] += 50
    data = pd.DataFrame(x, labels * 10, names).assign(g=["NA", "é'\n"] * 45)
    folder = tmp_path / "my é folder"
    folder.mkdir()
    script = op.screen(data, names, by="g", method="mad").r_script(folder / "it's é 100%.R")
    run = rscript(script, locale=locale)
    assert run.returncode == 0, run.stderr
    assert all(label in run.stdout for label in ("=1+1", "-A1", "%41", "#x", "l\\r\\nm"))
    assert locale == "C" or "Müller 😀" in run.stdout
    lines = script.with_suffix(".oddpoint.csv").read_text().splitlines()
    assert len(lines) == 92
    assert not [line for line in lines if line[0] in "=+-@"]


def test_it_can_be_sourced(rscript, tmp_path):
    script = penguins().r_script(tmp_path / "check.R")
    assert "same as oddpoint's" in rscript("-e", f"source({literal(str(script))})").stdout


@given(st.lists(st.floats() | st.decimals(-999, 999, places=4).map(float), min_size=1))
def test_numbers_keep_their_bits(live_r, values):
    text = literal(values)
    for code in (text, f'scan(text = "{text[2:-1]}", sep = ",", quiet = TRUE)'):
        np.testing.assert_array_equal(live_r(code), values)


def test_no_file_of_the_user_is_replaced(tmp_path):
    source = tmp_path / "check.oddpoint.csv"
    op.sample_data("seeded").to_csv(source, index=False)
    before = source.read_bytes()
    for data, target in (
        (op.read_table(source), source),
        (op.read_table(source), tmp_path / "check.R"),
        (pd.read_csv(source), tmp_path / "check.R"),
    ):
        with pytest.raises(op.OddpointError, match="replace"):
            op.screen(data).r_script(target)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_its_own_files_are_replaced(tmp_path):
    penguins().r_script(tmp_path / "check.R")
    assert "zscore_rule" in penguins(method="zscore").r_script(tmp_path / "check.R").read_text()

"""The methods paragraph says what was run, and claims no more than holds."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddpoint as op
from oddpoint.bridge import environments

METHODS = ["mahalanobis", "mcd", "lof", "tukey", "adjbox", "zscore", "mad"]
MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def text_of(**options):
    return op.screen(op.sample_data("penguins"), MEASUREMENTS[:2], **options).methods_text()


def test_the_penguins():
    text = op.screen(op.sample_data("penguins"), MEASUREMENTS, by="species").methods_text()
    for fact in (
        *MEASUREMENTS,
        "344 rows",
        "Adelie, n = 151; Chinstrap, n = 68; Gentoo, n = 123",
        "0.975 quantile of the chi-square distribution with 4 degrees of freedom",
        "(cutoff 11.14; Mahalanobis, 1936)",
        "could not assess 2 rows",
        "7 (2.0%) were flagged: 3 in Adelie, 1 in Chinstrap and 3 in Gentoo",
        f"oddpoint {op.__version__}",
        "[State what was done with the flagged rows.]",
    ):
        assert fact in text
    assert not re.search("removed|excluded|deleted", text)


@pytest.mark.parametrize(
    ("options", "claim"),
    [
        ({"method": "tukey"}, "identical to the last bit"),
        ({"method": "tukey", "transform": "log"}, "identical to the last bit"),
        ({"method": "mahalanobis"}, "identical to the last bit"),
        ({"cutoff": "exact"}, "the same flags"),
        ({"method": "mcd", "seed": 7}, "seed 7.*the same flags"),
        ({"method": "mcd", "robustbase": "0.95"}, "R 4.2 .* with robustbase 0.95"),
    ],
)
def test_only_the_tier_that_holds_is_claimed(options, claim):
    text = text_of(**options)
    assert re.search(claim, text)
    assert ("identical" in text) != ("same flags" in text)


def test_other_rows_are_not_described_as_the_reference():
    data = op.sample_data("seeded")
    earlier = op.screen(data[:100], ["x", "y"], method="lof").reference
    text = op.screen(data[100:], reference=earlier).methods_text()
    assert "saved from a previous fit to 100 rows" in text
    assert "validated" not in text
    known = op.screen(data, ["x", "y"], center=[7, 78], cov=[[1, 0], [0, 150]]).methods_text()
    assert "a known centre and covariance" in known
    assert "colMeans" not in known


@pytest.mark.parametrize(
    "options",
    [
        *({"method": method} for method in METHODS),
        {"cutoff": "exact", "adjust": "holm"},
        {"missing": "pairwise", "adjust": "BH"},
        {"method": "tukey", "quartiles": 6},
    ],
    ids=str,
)
def test_every_source_in_the_text_has_an_entry(options):
    text = text_of(**options)
    cited = re.findall(r", ((?:19|20)\d\d)[;)]", text)
    assert sorted(cited) == sorted(re.findall(r"year = \{(\d+)\}", text.bibtex))
    assert text.bibtex.count("{") == text.bibtex.count("}")
    assert f"version {op.__version__}" in text.bibtex


@pytest.mark.parametrize("method", ["mcd", "lof"])
def test_versions_are_those_of_the_reference_r(method):
    r, package, version = re.search(
        r"in R (\S+) \(.*\) with (\w+) (\S+):", text_of(method=method)
    ).groups()
    pins = {f"r-base={r}", f"r-{package}={version.replace('-', '_')}"}
    assert pins <= set(environments.specs("reference"))


def test_the_citation_file_has_this_version():
    citation = Path(__file__).parents[2] / "CITATION.cff"
    assert f"\nversion: {op.__version__}\n" in citation.read_text()


@pytest.fixture
def trials():
    random = np.random.RandomState(1)
    table = pd.DataFrame({"id": np.arange(400) // 50, "cond": np.resize(["a", "b"], 400)})
    table = table.assign(acc=np.arange(400) % 10 > 0, rt=random.normal(600, 50, 400).round())
    table.loc[[1, 2, 3, 4], "rt"] = [90, 6100, 1500, np.nan]
    return table


def test_a_sequence_with_its_review(trials, tmp_path):
    first = op.screen(trials, "rt", method="limits", lower=200, upper=3000, where="acc")
    result = first.then(method="zscore", threshold=3.5, by=["id", "cond"])
    review = result.review(tmp_path / "log.jsonl")
    review.record(2, "error corrected", "An extra zero", column="rt", new=610)
    review.record(3, "valid", "Slow")
    text = result.methods_text(unit="trial", review=review)
    for fact in (
        "Of the 400 trials, 360 (90.0%) had acc = TRUE.",
        "Of the 359 trials assessed, 2 (0.6%) were flagged.",
        "In step 2, we screened the remaining 358 trials",
        "each of the 16 combinations of id and cond (18 to 25 trials each)",
        "could not assess the same 1 trial because of a missing value of rt",
        "Of the 360 trials screened, 3 (0.8%) were flagged in all, which left 357",
        "We examined 2 of the 3 flagged trials: 1 (50.0%) was found to hold an error",
        "We corrected 1 value of rt in 1 trial",
        "the function scale() in R",
    ):
        assert fact in text
    assert not re.search(r"\brows?\b", text)


def test_the_counts_of_a_sequence_add_up():
    table = {"x": [*range(9), 99, 5, 5], "ok": [1] * 10 + [0, 0], "y": [None, *range(11)]}
    first = op.screen(table, ["x", "y"], where="ok == 1", method="tukey", keep_codes=True)
    text = first.then("x", where="ok == 1").then(where="x > 1").methods_text()
    assert "hinges, estimated from up to 10 rows" in text
    assert "Of the remaining 9 rows, 9 (100%) met the criterion ok == 1" in text
    assert "1 (10.0%) was flagged in all and 2 did not meet a later criterion, which left 7" in text
    text = op.screen(table, "x", method="limits", upper=-1, keep_codes=True).then().methods_text()
    assert "No row was left for step 2 (tukey)." in text


def test_flags_that_a_correction_cleared_are_told_apart(tmp_path):
    before, after = ({"x": [*range(9), x, 70]} for x in (60, 6.5))
    review = op.screen(before).review(tmp_path / "log")
    review.record(9, "error corrected", "A slip.", column="x", new=6.5)
    review.record(10, "valid", "Checked.")
    text = op.screen(before).methods_text(review=review.log)
    assert "earlier screening" not in text
    text = op.screen(after).methods_text(review=review.log)
    assert "Of these, 1 had been flagged in an earlier screening, but not in the one" in text


def test_a_step_without_cases_is_not_claimed(trials):
    table = trials.assign(x=np.arange(400.0))
    result = op.screen(table, "rt", method="zscore").then(model="rt ~ sin(x)")
    assert "the rule of step 1 is validated" in result.methods_text()
    assert "lm()" not in result.methods_text()


def test_incomplete_rows_are_counted_by_column():
    table = pd.DataFrame(np.random.RandomState(1).normal(size=(200, 12))).add_prefix("q")
    table = table.mask(np.eye(200, 12, dtype=bool) | np.eye(200, 12, -5, dtype=bool))
    table.loc[100:102, "q7"] = np.nan
    result = op.screen(table)
    assert "20 rows (10.0%) because of missing values (most often q7 in 5," in result.methods_text()
    assert "missing values in q7 (5), q0 (2)" in result.summary()


def test_a_warning_on_the_reference_is_stated_without_its_remedy():
    text = op.screen(
        np.exp(np.random.RandomState(1).normal(size=300)), method="zscore"
    ).methods_text()
    assert "are skewed" in text
    assert "Try" not in text


@pytest.mark.parametrize(
    ("unit", "one", "many"),
    [
        ("participant", "A participant was flagged if their", "121 participants"),
        ("animal", "An animal was flagged if its", "121 animals"),
        ("unit", "A unit was", "121 units"),
        ("colony", "A colony was", "121 colonies"),
        ("louse/lice", "A louse was", "121 lice"),
    ],
)
def test_the_unit_names_the_rows_and_leaves_the_users_names(unit, one, many):
    table = op.sample_data("seeded").set_axis(["row width", "y"], axis=1)
    text = op.screen(table, model="y ~ `row width`").methods_text(unit=unit)
    assert one in text
    assert many in text
    assert "y ~ `row width`" in text

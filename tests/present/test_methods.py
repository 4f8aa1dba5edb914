"""The methods paragraph says what was run, and claims no more than holds."""

import re
from pathlib import Path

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
        "Adelie, 151; Chinstrap, 68; Gentoo, 123",
        "0.975 quantile of the chi-square distribution with 4 degrees of freedom",
        "a cutoff of 11.14 (Mahalanobis, 1936)",
        "could not assess 2 rows",
        "7 were flagged (Adelie, 3; Chinstrap, 1; Gentoo, 3)",
        f"oddpoint {op.__version__}",
        "[State what was done with the flagged rows.]",
    ):
        assert fact in text
    assert not re.search("removed|excluded|deleted", text)


@pytest.mark.parametrize(
    ("options", "claim"),
    [
        ({"method": "tukey"}, "identical to the last bit, apart"),
        ({"method": "tukey", "transform": "log"}, "identical to the last bit, apart"),
        ({"method": "mahalanobis"}, "identical to the last bit, apart"),
        ({"cutoff": "exact"}, "the same flags"),
        ({"method": "mcd", "seed": 7}, "seed 7.*the same flags"),
        ({"method": "mcd", "robustbase": "0.95"}, "R 4.2 with robustbase 0.95"),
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
    assert "100 earlier rows" in text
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
    r, package, version = re.search(r"in R (\S+) with (\w+) (\S+)", text_of(method=method)).groups()
    pins = {f"r-base={r}", f"r-{package}={version.replace('-', '_')}"}
    assert pins <= set(environments.specs("reference"))


def test_the_citation_file_has_this_version():
    citation = Path(__file__).parents[2] / "CITATION.cff"
    assert f"\nversion: {op.__version__}\n" in citation.read_text()

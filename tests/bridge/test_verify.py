"""``verify`` against the reference R and others, and proof that it can fail."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import oddpoint as op
from oddpoint.bridge.live import LiveR, RUnavailableError
from oddpoint.cli import main
from oddpoint.locations import FIXTURES, R_REFERENCE
from oddpoint.rules.methods.zscore import Zscore
from oddpoint.screening.screen import judge

METHODS = ["mahalanobis", "mcd", "lof", "tukey", "adjbox", "zscore", "mad"]
MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def penguins(**options):
    return op.screen(op.sample_data("penguins"), MEASUREMENTS, by="species", **options)


def altered(result, **changes):
    return replace(result, assessment=replace(result.assessment, **changes))


@pytest.mark.parametrize("method", METHODS)
def test_penguins_are_identical(method, live_r):
    result = penguins(method=method)
    checked = result.verify(r=live_r)
    assert checked.verdict == "identical"
    assert "342 of 342 identical" in repr(checked)
    assert checked.table["r_flagged"].equals(result.table["flagged"])


def test_another_c_library_is_noise_and_is_named_but_excuses_no_error(live_r, monkeypatch):
    values = np.random.default_rng(0).lognormal(0, 0.1, 30000)
    result = op.screen(values, method="zscore", transform="log")
    assert result.verify(r=live_r).verdict == "identical"
    # Without FMA, glibc's log takes another path, as it does on an older processor.
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2")
    with LiveR.pinned() as other:
        checked = result.verify(r=other)
        assert not altered(result, score=result.assessment.score * (1 + 1e-9)).verify(r=other)
    assert checked.verdict == "last-bit noise"
    assert "which is not the reference R" in checked.r
    assert "C library rounds exp(x)" in checked.notes[-1]


_ADJUST = st.sampled_from(["none", "bonferroni", "holm", "BH"])
_SIDE = st.sampled_from(["both", "low", "high"])
OPTIONS = {
    "mahalanobis": st.fixed_dictionaries({"adjust": _ADJUST, "level": st.floats(0.5, 0.999)})
    | st.fixed_dictionaries({"adjust": _ADJUST, "cutoff": st.just("exact")})
    | st.just({"missing": "pairwise"}),
    "mcd": st.fixed_dictionaries(
        {
            "seed": st.integers(-99, 99),
            "alpha": st.sampled_from([0.5, 0.75, 1]),
            "nsamp": st.sampled_from([30, "deterministic"]),
        }
    ),
    "lof": st.fixed_dictionaries(
        {"min_pts": st.none() | st.integers(2, 9), "scale": st.booleans()}
    ),
    "tukey": st.fixed_dictionaries(
        {"quartiles": st.sampled_from(["hinges", *range(1, 10)]), "coef": st.floats(0.3, 3)}
    ),
    "adjbox": st.fixed_dictionaries({"coef": st.floats(0.3, 3), "side": _SIDE}),
    "zscore": st.fixed_dictionaries({"threshold": st.floats(0.5, 4), "side": _SIDE}),
    "mad": st.fixed_dictionaries({"threshold": st.floats(0.5, 4), "side": _SIDE}),
}


@st.composite
def tables(draw, p):
    """Ties, mixed scales, missing and infinite values, a small group and rows without one."""
    rng, n = np.random.default_rng(draw(st.integers(0, 9999))), draw(st.sampled_from([40, 90, 9]))
    x = (5 + rng.standard_t(3, (n, p)) + rng.normal(size=(n, 1))).round(draw(st.integers(1, 9)))
    x *= draw(st.sampled_from([1, 10.0 ** np.array([-4, 4, 0])[:p]]))
    for value in draw(st.lists(st.sampled_from([np.nan, np.inf, -np.inf]), max_size=2)):
        x[rng.random((n, p)) < 0.04] = value
    groups = rng.choice(np.array(["u", "v", "w", None]), n, p=[0.6, 0.3, 0.07, 0.03])
    return pd.DataFrame(x, columns=list("abc")[:p]).assign(g=groups)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=25)
@given(data=st.data(), p=st.integers(1, 3), by=st.sampled_from([None, "g"]), new=st.booleans())
def test_generated_screenings_agree(method, live_r, data, p, by, new):
    options = data.draw(OPTIONS[method])
    transform = data.draw(st.sampled_from([None, "log", "log1p", "sqrt", {"a": "log10"}]))
    try:
        result = op.screen(
            data.draw(tables(p)), method=method, by=by, transform=transform, **options
        )
        if new:
            result = op.screen(data.draw(tables(p)), reference=result.reference)
    except op.OddpointError:
        assume(False)
    checked = result.verify(r=live_r)
    allowed = {"identical"}
    if method in ("mcd", "adjbox"):
        allowed.add("known departure")
    if "cutoff" in options:
        allowed.add("same decisions")
    assert checked.verdict in allowed, repr(checked)
    assert checked.table["flagged"].equals(checked.table["r_flagged"])


def test_exact_cutoffs_say_what_was_identical(live_r):
    checked = penguins(cutoff="exact").verify(r=live_r)
    lines = {line.split()[0]: line for line in checked.findings}
    assert checked.verdict == "same decisions"
    assert lines["scores"].endswith("342 of 342 identical")
    assert "the others differ by up to" in lines["p-values"]


def test_what_is_given_is_said(live_r):
    data = op.sample_data("seeded")
    known = op.screen(data, ["x", "y"], center=[7, 78], cov=[[0.7, 10], [10, 150]])
    calibrated = op.screen(data[:20], ["x", "y"], method="mcd", cutoff="calibrated", level=0.8)
    for result, words in ((known, "known centre"), (calibrated, "calibrated cutoffs")):
        checked = result.verify(r=live_r)
        assert checked.verdict == "identical"
        assert words in checked.notes[-1]


@pytest.mark.parametrize(
    ("method", "make", "words"),
    [
        ("mcd", "correlated(40, 3) * 1e-9", "units"),
        ("mcd", "correlated(40, 3) + 1e9", "distance from zero"),
        ("mcd", "c(rnorm(30), -1e12)", "one column"),
        ("mcd", "cbind(runif(100), c(rep(0, 50), 10 + rnorm(50)))", "raw fit"),
        ("mcd", "replace(correlated(50, 3), 7 + 50 * 0:2, 999999999)", "999999999"),
        ("mcd", "replace(correlated(200, 4), 7 + 200 * 0:3, 9.97e36)", "pulled in"),
        ("mahalanobis", "replace(correlated(50, 3), 7 + 50 * 0:2, 9.97e36)", "Wild values"),
        ("adjbox", "change_scores(85, 30, 0.2)", "tied"),
        ("lof", "pruned_tie()", "tree"),
    ],
)
def test_departures_are_named(method, make, words, live_r):
    sources = "; ".join(
        f'source("{R_REFERENCE / name}.R", TRUE)' for name in ("data", "adjbox", "lof")
    )
    options = {"min_pts": 3, "scale": False} if method == "lof" else {}
    checked = op.screen(live_r(f"{sources}; {make}"), method=method, **options).verify(r=live_r)
    assert checked.verdict == "known departure", repr(checked)
    assert words in checked.notes[0]


@pytest.mark.parametrize("n", [60, 620])
def test_exact_fits_agree(n, live_r):
    x = np.random.default_rng(0).normal(size=(n, 3))
    x[10:, 2] = x[10:, 0] + x[10:, 1]
    checked = op.screen(x, method="mcd").verify(r=live_r)
    assert checked.ok
    assert checked.table["r_flagged"].tolist() == [True] * 10 + [False] * (n - 10)


def test_one_ulp_is_a_mismatch_against_the_reference(live_r):
    result = penguins()
    score = result.assessment.score.copy()
    score[5] = np.nextafter(score[5], np.inf)
    checked = altered(result, score=score).verify(r=live_r)
    assert not checked
    assert np.flatnonzero(~checked.table["agrees"]).tolist() == [5]
    assert "R disagrees on 1 row" in repr(checked)


@pytest.mark.parametrize("name", ["reference", "openblas", "robustbase095"])
@pytest.mark.parametrize("method", ["mahalanobis", "mcd", "tukey"])
def test_real_faults_are_mismatches_against_any_r(method, name, pinned_r):
    result = penguins(method=method)
    done, first = result.assessment, np.arange(344) == 0
    faults = {
        "score": done.score * (1 + 1e-10),
        "cutoff": done.cutoff * (1 + 1e-10),
        "flagged": done.flagged ^ first,
        "assessed": done.assessed ^ first,
    }
    for field, value in faults.items():
        assert altered(result, **{field: value}).verify(r=pinned_r(name)).verdict == "mismatch"


def test_openblas_gives_noise_that_grows_with_the_conditioning(pinned_r):
    x = np.random.default_rng(1).normal(size=(200, 6))
    x[:, 5] = x[:, 0] + 1e-5 * x[:, 5]
    checked = op.screen(x).verify(r=pinned_r("openblas"))
    assert checked.verdict == "last-bit noise"
    assert (checked.table["score"] / checked.table["r_score"] - 1).abs().max() > 1e-10


def test_a_flag_on_its_cutoff_is_noise_only_in_another_r(pinned_r):
    x = np.array([-3.0, -1, 0, 1, 3, 0, 0, 0, 0, 9])
    result = op.screen(x, method="zscore", threshold=judge(x, method="zscore").table.score.max())
    last = np.arange(10) == 9
    score = np.where(last, np.nextafter(result.assessment.score, 9), result.assessment.score)
    tipped = altered(result, score=score, flagged=last)
    checked = tipped.verify(r=pinned_r("openblas"))
    assert checked.verdict == "last-bit noise"
    assert "within rounding of the cutoff" in checked.notes[0]
    assert not tipped.verify(r=pinned_r("reference"))


def test_old_robustbase_is_a_version_difference(pinned_r):
    data, old = op.read_table(FIXTURES / "inputs" / "mcd_clean.csv"), pinned_r("robustbase095")
    checked = op.screen(data, method="mcd").verify(r=old)
    assert checked.verdict == "known version difference"
    assert "another flag in 4 rows" in checked.notes[0]
    as_old = op.screen(data, method="mcd", robustbase="0.95").verify(r=old)
    assert as_old.verdict in ("identical", "last-bit noise")


def test_old_quantile_fuzz_is_a_version_difference(pinned_r):
    x = np.random.default_rng(0).normal(size=(33, 40)).round(1)
    checked = op.screen(x, method="tukey", quartiles=8).verify(r=pinned_r("robustbase095"))
    assert checked.verdict == "known version difference"
    assert "quantile()" in checked.notes[0]


def test_a_missing_package_is_named(pinned_r):
    with pytest.raises(RUnavailableError, match=r'install.packages\("dbscan"\)'):
        penguins(method="lof").verify(r=pinned_r("robustbase095"))


def test_command(live_r, monkeypatch):
    arguments = ["verify", str(op.sample_path("seeded")), "--method", "zscore", "--columns", "x,y"]
    passed = CliRunner().invoke(main, arguments)
    assert (passed.exit_code, passed.output.splitlines()[0]) == (0, "Verdict: identical")
    true_scores = Zscore.cell_scores
    monkeypatch.setattr(Zscore, "cell_scores", lambda *given: true_scores(*given) * 1.004)
    failed = CliRunner().invoke(main, arguments)
    assert (failed.exit_code, failed.output.splitlines()[0]) == (1, "Verdict: mismatch")

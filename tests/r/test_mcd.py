"""What ``cov_mcd`` promises beyond agreeing with R."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddpoint import r
from oddpoint.errors import OddpointError, OddpointWarning, SingularError

seeds = st.integers(0, 2**31 - 1)


@pytest.fixture(autouse=True)
def _compiled(monkeypatch):
    monkeypatch.setenv("ODDPOINT_KERNELS", "compile")


def sample(n, p, seed=0):
    """Correlated rows; the first tenth are far out."""
    draw = np.random.default_rng(seed).normal
    return draw(size=(n, p)) + draw(size=(n, 1)) + 30 * (np.arange(n) < n // 10)[:, None]


def assert_same_bits(fit, other):
    np.testing.assert_equal(dataclasses.asdict(fit), dataclasses.asdict(other))


@settings(max_examples=40)
@given(seeds, st.integers(30, 900), st.integers(1, 10), st.sampled_from([500, "deterministic"]))
def test_units_do_not_matter(seed, n, p, nsamp):
    x = sample(n, p, seed)
    units = 10.0 ** np.random.default_rng(seed).integers(-14, 14, p)
    plain, rescaled = (r.cov_mcd(data, nsamp=nsamp) for data in (x, x * units))
    assert rescaled.singularity is None
    np.testing.assert_array_equal(rescaled.best, plain.best)
    np.testing.assert_array_equal(rescaled.mcd_wt, plain.mcd_wt)
    np.testing.assert_allclose(rescaled.mah, plain.mah, rtol=1e-8)


@settings(max_examples=60)
@given(seeds, st.integers(60, 1600), st.integers(2, 11), st.floats(0.85, 1))
def test_an_exact_fit_gives_its_plane_and_rows_in_any_units(seed, n, p, share):
    generator = np.random.default_rng(seed)
    x, on = generator.normal(size=(n, p)), generator.random(n) < share
    x[on, -1] = 2 * x[on, 0] + 5
    units = 10.0 ** generator.integers(-10, 10, p)
    with pytest.warns(OddpointWarning, match=f"{on.sum()} of {n} rows lie on one"):
        fit = r.cov_mcd(x * units, rng=r.Rng(seed))
    np.testing.assert_array_equal(fit.mcd_wt, on)
    normal = np.array([2, *[0] * (p - 2), -1]) / units
    np.testing.assert_allclose(fit.singularity.coeff, normal / np.linalg.norm(normal), rtol=1e-9)
    np.testing.assert_allclose(fit.center / units, x[on].mean(axis=0), atol=1e-12)
    assert (fit.singularity.count, fit.crit, fit.best) == (on.sum(), -np.inf, None)


@pytest.mark.parametrize("p", [2, 3, 5])
@pytest.mark.parametrize("nsamp", [500, "deterministic"])
def test_a_constant_column_is_an_exact_fit(p, nsamp):
    x = sample(30, p)
    x[:, 1] = 3
    with pytest.warns(OddpointWarning, match="30 of 30"):
        assert r.cov_mcd(x, nsamp=nsamp).singularity.coeff.tolist() == np.eye(p)[1].tolist()


def test_of_two_relations_the_first_is_named():
    a, b = sample(50, 2).T
    with pytest.warns(OddpointWarning, match="50 of 50"):
        fit = r.cov_mcd(np.column_stack([a, -a, b, a + b]))
    np.testing.assert_allclose(fit.singularity.coeff, [0.5**0.5, 0.5**0.5, 0, 0])


def test_a_total_rounded_to_six_decimals_is_still_a_total():
    x = sample(200, 3)
    x[20:, 2] = (x[20:, 0] + x[20:, 1]).round(6)
    with pytest.warns(OddpointWarning):
        assert np.flatnonzero(r.cov_mcd(x).mcd_wt == 0).tolist() == list(range(20))


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_values_that_differ_by_rounding_are_identical(unit):
    x = np.array([0.3] * 4 + [0.1 + 0.2] * 4 + [0.300001, 5, 9]) * unit
    with pytest.warns(OddpointWarning, match="8 of 11 rows are equal"):
        fit = r.cov_mcd(x)
    assert fit.mcd_wt.tolist() == [1] * 8 + [0] * 3
    assert (fit.singularity.kind, fit.singularity.coeff.tolist()) == ("identicalObs", [1])


def test_a_singular_reweighted_fit_keeps_the_raw_flags():
    x = np.column_stack([np.linspace(0, 1, 100), np.r_[np.full(50, 0.3), sample(50, 1)[:, 0] + 20]])
    with pytest.warns(OddpointWarning, match="50 of 100 rows"):
        fit = r.cov_mcd(x)
    assert (fit.singularity.kind, fit.singularity.coeff.tolist()) == ("reweighted.MCD", [0, 1])
    np.testing.assert_array_equal(fit.mcd_wt, fit.raw_weights)
    np.testing.assert_array_equal(fit.mah, fit.raw_mah)


@pytest.mark.parametrize("placeholder", [-9999, 1e12, -1e17, 9.96921e36])
@pytest.mark.parametrize(("n", "p"), [(80, 1), (80, 3), (700, 4)])
@pytest.mark.parametrize("nsamp", [500, "deterministic"])
def test_huge_placeholders_are_flagged_and_are_no_exact_fit(placeholder, n, p, nsamp):
    x = sample(n, p)
    x[: n // 5, :2] = placeholder
    fit = r.cov_mcd(x, nsamp=nsamp)
    assert fit.singularity is None
    assert not fit.mcd_wt[: n // 5].any()
    assert fit.mcd_wt[n // 5 :].mean() > 0.85


def test_a_placeholder_that_cannot_be_left_out_is_refused():
    x = sample(50, 3)
    x[0] = 1e20
    with pytest.raises(SingularError, match="placeholder"):
        r.cov_mcd(x, alpha=1)


def test_one_long_column_gets_the_tightest_run():
    x = np.random.default_rng(3).exponential(size=40_001).round(3) + 1e8
    fit = r.cov_mcd(x)
    runs = np.lib.stride_tricks.sliding_window_view(np.sort(x) - 1e8, fit.quan)[:300]
    assert (x[fit.best] - 1e8).var() == pytest.approx(runs.var(axis=1).min(), rel=1e-12)
    assert fit.raw_center[0] == pytest.approx(x[fit.best].mean(), rel=1e-12)


def test_labels_are_kept_and_incomplete_rows_have_no_weight():
    frame = pd.DataFrame(sample(30, 2), columns=["a", "b"], index=list("xyz") * 10)
    frame = frame.astype("Float64")
    frame.iloc[4, 0], frame.iloc[8, 1] = pd.NA, np.inf
    fit = r.cov_mcd(frame)
    assert fit.mcd_wt.index.equals(frame.index)
    assert np.flatnonzero(fit.mcd_wt.isna()).tolist() == [4, 8]
    assert fit.mah.index.equals(frame.index.delete([4, 8]))
    assert list(fit.center.index) == list(fit.cov.index) == list(fit.raw_cov.columns) == ["a", "b"]
    with pytest.warns(OddpointWarning):
        assert r.cov_mcd(frame.assign(c=1.0)).singularity.coeff["c"] == 1


def test_any_layout_gives_the_same_bits_and_is_not_changed():
    x = sample(90, 3).round()
    expected = r.cov_mcd(x.tolist(), rng=r.Rng(1))
    for given_as in (x.copy(), np.asfortranarray(x), x.repeat(2, axis=1)[:, ::2], x.astype(int)):
        given_as.flags.writeable = False
        assert_same_bits(r.cov_mcd(given_as), expected)


@pytest.mark.parametrize(("n", "p"), [(12, 2), (40, 5), (610, 2)])
def test_interpreted_kernels_give_the_same_bits(n, p, monkeypatch):
    x = sample(n, p).round(1)
    compiled = r.cov_mcd(x, nsamp=30)
    monkeypatch.setenv("ODDPOINT_KERNELS", "interpret")
    assert_same_bits(r.cov_mcd(x, nsamp=30), compiled)


def test_threads_do_not_change_the_bits(monkeypatch):
    x = sample(500, 9).round()
    monkeypatch.setenv("ODDPOINT_THREADS", "1")
    alone = r.cov_mcd(x)
    monkeypatch.setenv("ODDPOINT_THREADS", "3")
    with ThreadPoolExecutor(3) as pool:
        for fit in pool.map(r.cov_mcd, [x] * 6):
            assert_same_bits(fit, alone)


@pytest.mark.parametrize(("n", "nsamp"), [(50, 5000), (2000, 500), (50, "deterministic")])
def test_progress_rises_to_its_total(n, nsamp):
    reports = []
    r.cov_mcd(sample(n, 2), nsamp=nsamp, progress=lambda *report: reports.append(report))
    done, totals = zip(*reports, strict=True)
    assert len(done) > 2
    assert list(done) == sorted(set(done))
    assert set(totals) == {done[-1]}


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (sample(30, 2), {"alpha": 0.3}, "`alpha` is 0.3"),
        (sample(30, 2), {"alpha": np.nan}, "`alpha` is nan"),
        (sample(30, 2), {"nsamp": "all"}, "`nsamp` is 'all'"),
        (sample(30, 2), {"nsamp": 10**12}, "`nsamp` is 1000000000000"),
        (sample(30, 2), {"rng": 1}, r"Rng\(seed\)"),
        (sample(30, 2), {"robustbase": 0.95}, "the text '0.99' or '0.95'"),
        (sample(30, 2), {"scalefn": "mad"}, "`scalefn` is 'mad'"),
        (sample(30, 2), {"maxcsteps": 0}, "`maxcsteps` is 0"),
        (sample(500, 5), {"nsamp": "exact"}, "more than 1,000,000,000 subsets"),
        (sample(1500, 2), {"nsamp": 4}, "at least 5"),
        (sample(3000, 310), {}, "310 columns are too many"),
        (np.empty((5, 0)), {}, "no columns"),
        (np.full((9, 2), np.nan), {}, "0 complete rows"),
        (sample(30, 2) * [1, 1e200], {}, "Column 1 .* change its units"),
        (pd.DataFrame({"dose": np.arange(9) * 1e-200}), {}, "Column 'dose'"),
    ],
)
def test_bad_input_is_named(x, options, message):
    with pytest.raises(OddpointError, match=message):
        r.cov_mcd(x, **options)


def test_doubtful_requests_warn():
    with pytest.warns(OddpointWarning, match="may be too few"):
        r.cov_mcd(sample(19, 10))
    with pytest.warns(OddpointWarning, match="500 starts are used"):
        r.cov_mcd(sample(600, 2), nsamp="exact")

import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from oddpoint import r
from oddpoint.errors import OddpointError, OddpointWarning

pytestmark = pytest.mark.filterwarnings("ignore::oddpoint.errors.OddpointWarning")

generators = st.integers(0, 2**32).map(np.random.default_rng)
#: Ranges of the decimal exponent of df.
df_ranges = st.sampled_from([(0, 1.5), (-2, 3), (2.5, 9), (9, 308), (-14, -2), (-323, -14)])


def magnitudes(rng, low, high, n=80):
    return 10 ** rng.uniform(low, high, n)


def mixed(rng, *options):
    return np.choose(rng.integers(len(options), size=len(options[0])), options)


def probabilities(rng, log_p, smallest=-323):
    if log_p:
        return -magnitudes(rng, -18, np.log10(-smallest) + 0.3)
    return mixed(rng, rng.random(80), magnitudes(rng, smallest, 0), 1 - magnitudes(rng, -15, 0))


def ours_and_rs(live_r, name, arguments, lower, log_p):
    inputs = dict(zip("abc", arguments, strict=False))
    call = f"suppressWarnings({name}({', '.join(inputs)}, lower.tail = lower, log.p = log))"
    ours = getattr(r, name)(*arguments, lower_tail=lower, log_p=log_p)
    return ours, live_r(call, **inputs, lower=lower, log=log_p)


@settings(max_examples=60)
@given(generators, df_ranges, st.booleans(), st.booleans(), st.booleans())
def test_chi_square_has_rs_bits(live_r, kernel_form, rng, df_range, whole, lower, log_p):
    df = magnitudes(rng, *df_range)
    df = np.ceil(df) if whole else df
    near = df + np.sqrt(df) * rng.normal(0, 9, 80)
    q = mixed(rng, near, df * magnitudes(rng, -1, 0.2), magnitudes(rng, -323, 308))
    assert_array_equal(*ours_and_rs(live_r, "pchisq", [q, df], lower, log_p))
    p = probabilities(rng, log_p)
    assert_array_equal(*ours_and_rs(live_r, "qchisq", [p, df], lower, log_p))
    assert_array_equal(*ours_and_rs(live_r, "qchisq", [p[:9], df[0]], lower, log_p))


@pytest.mark.parametrize("df", [0.02, 0.7, 1, 2, 3, 4, 7.3, 20, 101, 500, 1e-11, np.nan, -1])
def test_many_values_with_one_df_have_rs_bits(live_r, monkeypatch, df):
    monkeypatch.setenv("ODDPOINT_KERNELS", "interpret")
    monkeypatch.setattr("oddpoint.r._elementwise._BLOCK", 300)
    rng = np.random.default_rng(1)
    edges = [np.nan, np.inf, -1, 0, 2, df - 2, 1400, 1480, 5e-324, 1e300]
    q = np.concatenate([df * magnitudes(rng, -1, 1, 400), magnitudes(rng, -12, 12), edges])
    for lower in (True, False):
        assert_array_equal(*ours_and_rs(live_r, "pchisq", [q, df], lower, False))


@settings(max_examples=150)
@given(
    st.sampled_from(["pchisq", "qchisq"]), st.floats(), st.floats(), st.booleans(), st.booleans()
)
def test_any_two_floats_give_rs_answer(live_r, kernel_form, name, x, df, lower, log_p):
    assert_array_equal(*ours_and_rs(live_r, name, [np.array([x]), df], lower, log_p))


@settings(max_examples=15)
@given(generators, st.booleans(), st.booleans())
def test_t_agrees_with_r(live_r, kernel_form, rng, lower, log_p):
    df = mixed(rng, np.floor(magnitudes(rng, 0, 9)), magnitudes(rng, 0, 2))
    p = probabilities(rng, log_p, -30)
    t = r.qt(p, df, lower_tail=lower, log_p=log_p)
    ours, rs = ours_and_rs(live_r, "pt", [t, df], lower, log_p)
    assert_allclose(ours, rs, rtol=1e-12)
    assert_allclose(rs, p, rtol=1e-12)


@settings(max_examples=30)
@given(generators, st.floats(-9, 9), st.floats(0, 9), st.booleans(), st.booleans())
def test_normal_has_rs_bits(live_r, kernel_form, rng, mean, sd, lower, log_p):
    q = mixed(rng, rng.normal(0, 3, 80), rng.uniform(-40, 40, 80), -magnitudes(rng, -20, 200))
    assert_array_equal(*ours_and_rs(live_r, "pnorm", [q, mean, sd], lower, log_p))
    p = probabilities(rng, log_p, -1e19 if log_p else -323)
    assert_array_equal(*ours_and_rs(live_r, "qnorm", [p, mean, sd], lower, log_p))


@settings(max_examples=15)
@given(generators, st.booleans())
def test_exact_cutoffs_agree_with_r(live_r, kernel_form, rng, lower):
    df1, df2 = np.floor(magnitudes(rng, 0, 3)), np.floor(magnitudes(rng, 0, 8))
    p = probabilities(rng, False, -30)
    x, rs_x = ours_and_rs(live_r, "qbeta", [p, df1 / 2, df2 / 2], lower, False)
    assert_allclose(x, rs_x, rtol=1e-12)
    assert_allclose(*ours_and_rs(live_r, "pbeta", [x, df1 / 2, df2 / 2], lower, False), rtol=1e-12)
    f = r.qf(p, df1, df2, lower_tail=lower)
    ours, rs = ours_and_rs(live_r, "pf", [f, df1, df2], lower, False)
    assert_allclose(ours, rs, rtol=1e-12)
    assert_allclose(rs, p, rtol=1e-12)


@pytest.mark.parametrize("b", [0.5, 7, 1e3, 5e7, 1e200])
def test_far_tails_match_the_closed_form(kernel_form, b):
    p = 10.0 ** -np.arange(1, 150, 7)
    x = -np.expm1(np.log(p) / b)
    assert_allclose(r.qbeta(p, 1, b, lower_tail=False), x, rtol=1e-12)
    assert_allclose(r.qf(p, 2, 2 * b, lower_tail=False), b * np.expm1(-np.log(p) / b), rtol=1e-12)


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("shapes", [(0.5, 0.02), (2, 40), (10, 24990), (3, 1e40), (0, 1)])
def test_many_beta_values_at_once_have_the_bits_of_each_alone(monkeypatch, shapes, lower):
    monkeypatch.setenv("ODDPOINT_KERNELS", "interpret")
    rng, edges = np.random.default_rng(1), [0, 1, 1e-310, 1e-200, 1e200, np.inf, np.nan]
    x = np.r_[rng.random(100), 10 ** rng.uniform(-6, 3, 100), edges]
    calls = [(r.pbeta, x, shapes)]
    calls += [(r.pf, x, shapes), (r.pt, x * rng.choice([-1, 1], len(x)), shapes[1:])] * all(shapes)
    for (function, q, (*first, last)), factor in product(calls, [1, rng.integers(1, 4, len(x))]):
        each = np.array_split(np.stack(np.broadcast_arrays(q, last * factor)), 2, axis=1)
        alone = [function(part, *first, own, lower_tail=lower) for part, own in each]
        together = function(q, *first, last * factor, lower_tail=lower)
        assert_array_equal(together, np.concatenate(alone))


def test_threads_and_layout_leave_the_bits(monkeypatch):
    monkeypatch.setenv("ODDPOINT_KERNELS", "compile")
    q = np.random.default_rng(1).chisquare(5, (300, 200))
    monkeypatch.setenv("ODDPOINT_THREADS", "1")
    expected = r.pchisq(q, np.full(200, 5))
    monkeypatch.setenv("ODDPOINT_THREADS", "3")
    assert_array_equal(r.pchisq(q.T, 5).T, expected)
    assert_array_equal(r.pchisq(q, np.full((300, 1), 5)), expected)
    assert q.flags.writeable


def test_scalars_give_a_float_and_labels_are_kept():
    cutoff = r.qchisq(0.975, 2)
    assert type(cutoff) is float
    df = pd.Series([2, None], index=["a", "b"], dtype="Int64")
    pd.testing.assert_series_equal(r.qchisq(0.975, df), pd.Series([cutoff, np.nan], df.index))
    table = pd.DataFrame({"u": [0.0], "v": [np.inf]}, index=["row"])
    pd.testing.assert_frame_equal(r.pnorm(table), table.assign(u=0.5, v=1.0))


def test_labels_that_disagree_are_refused():
    q, df = pd.Series({"a": 1, "b": 9}), pd.Series({"b": 2, "a": 5})
    with pytest.raises(OddpointError, match="`q` and `df` have different labels"):
        r.pchisq(q, df)


def test_only_values_out_of_range_warn(recwarn):
    assert np.isnan(r.qchisq([np.nan, 0.5], [2, np.nan])).all()
    assert not recwarn
    with pytest.warns(OddpointWarning, match="`p` or `df`"):
        assert np.isnan(r.qchisq(1.5, 2))


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: r.pchisq([1, 2, 3], [1, 2]), r"`q` \(3,\), `df` \(2,\)"),
        (lambda: r.pchisq(1, "two"), "`df`"),
        (lambda: r.pchisq(1, 2, lower_tail="no"), "`lower_tail`"),
        (lambda: r.pbeta(0.5, 1e-5, 1), "`shape1` and `shape2` is 1e-05"),
        (lambda: r.qf(0.5, 1e13, 1e14), r"`df1` and `df2` is 1e\+13"),
        (lambda: r.pt(1, [3, 0.001]), "`df` is 0.001"),
        (lambda: r.pbeta(0.5, 1, 1e308), "`shape2` is above"),
    ],
)
def test_errors_name_the_argument(call, named):
    with pytest.raises(OddpointError, match=named):
        call()


def test_small_jobs_load_no_heavy_library(monkeypatch):
    monkeypatch.delenv("ODDPOINT_KERNELS", raising=False)
    script = """if True:
        import sys
        from oddpoint import r
        r.pchisq(r.Rng(1).rnorm(342) ** 2, 4), r.qchisq(0.975, 4.6), r.qbeta(0.9, 2, 70)
        print({"numba", "scipy", "pandas"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"

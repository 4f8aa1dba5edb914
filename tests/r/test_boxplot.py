import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddpoint import r
from oddpoint.bridge.case import Tier
from oddpoint.bridge.compare import compare
from oddpoint.errors import OddpointError

values = st.floats() | st.integers(-9, 9).map(lambda tenths: tenths / 10) | st.floats(-9, 9)
samples = st.lists(values, max_size=40).map(lambda x: np.array(x, float))


def assert_identical(ours, theirs):
    comparison = compare(ours, theirs)
    assert comparison.meets(Tier.IDENTICAL), str(comparison)


@settings(max_examples=400)
@given(samples, st.sampled_from([0.0, 0.1, 1.5, 1.5, 3.0, np.inf]), st.booleans())
def test_any_sample_has_rs_bits(live_r, x, coef, na_rm):
    assert_identical(
        [r.boxplot_stats(x, coef), r.fivenum(x, na_rm=na_rm)],
        live_r("list(boxplot.stats(x, coef), fivenum(x, na_rm))", x=x, coef=coef, na_rm=na_rm),
    )


@given(st.lists(st.integers(0, 99), min_size=6, max_size=30), st.sampled_from([-1, 0, 1]))
def test_values_at_a_fence_fall_as_in_r(live_r, tenths, ulps):
    x = np.sort(tenths) / 10
    _, lower, _, upper, _ = r.fivenum(x)
    x[[0, -1]] = lower - 1.5 * (upper - lower), upper + 1.5 * (upper - lower)
    x[[0, -1]] += ulps * np.spacing(x[[0, -1]])
    assert_identical(r.boxplot_stats(x), live_r("boxplot.stats(x)", x=x))


@pytest.mark.parametrize(
    "change",
    [
        "x",
        "sort(x)",
        "rev(sort(x))",
        "round(x)",
        "pmax(x, 0)",
        "replace(x, x > 1, NA)",
        "1 / (x > 1)",
    ],
)
@pytest.mark.parametrize("n", [4097, 70_002])
def test_large_samples_have_rs_bits(live_r, change, n):
    x = live_r(f"x <- rt({n}, 4); {change}")
    x.flags.writeable = False
    assert_identical(
        [r.boxplot_stats(x), r.fivenum(x), r.mad(x, na_rm=True), r.median(x, na_rm=True)],
        live_r("list(boxplot.stats(x), fivenum(x), mad(x, na.rm = TRUE), median(x, TRUE))", x=x),
    )
    for probs in ([0, 0.01, 0.25, 0.5, 0.75, 0.84, 1], np.linspace(0, 1, 101)):
        assert_identical(
            r.quantile(x, probs, na_rm=True), live_r("quantile(x, p, TRUE)", x=x, p=probs)
        )


def test_out_keeps_labels_name_and_input_order():
    x = pd.Series(
        [90, 1, 2, None, 3, 4, 5, -70], index=list("zabcdeaz"), name="mass", dtype="Int64"
    )
    out = r.boxplot_stats(x).out
    pd.testing.assert_series_equal(out, pd.Series([90.0, -70.0], index=["z", "z"], name="mass"))
    assert r.boxplot_stats(x, do_out=False).out.empty


def test_a_table_is_refused_and_not_pooled():
    with pytest.raises(OddpointError, match="one of its columns"):
        r.boxplot_stats(pd.DataFrame({"a": [1, 2], "b": [3, 4]}))


@pytest.mark.parametrize("n", [50, 5000])
@pytest.mark.parametrize("arrange", [np.sort, np.negative])
@pytest.mark.parametrize(
    "function",
    [r.boxplot_stats, r.fivenum, r.quantile, r.median, r.mad, r.qn, r.mc, r.adjbox_stats],
)
def test_input_is_left_alone(function, arrange, n):
    x = arrange(np.append(np.random.default_rng(1).normal(size=n), 1e30))
    before = x.copy()
    function(x)
    np.testing.assert_array_equal(x, before)

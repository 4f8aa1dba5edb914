import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from oddpoint import r
from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.order.windows import window_medians_and_mads

halves = st.integers(0, 8) | st.integers(63, 70)


@st.composite
def series(draw, missing=(0, 0.05, 0.5)):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    x = random.standard_t(2, draw(st.integers(1, 30) | st.integers(140, 200)))
    x = x.round(draw(st.sampled_from([0, 1, 15])))
    x[random.random(len(x)) < draw(st.sampled_from(missing))] = np.nan
    return x


@given(series(), halves, st.sampled_from(["median", "keep", "constant"]), st.sampled_from("+-"))
def test_runmed_is_rs(live_r, x, half, endrule, sign):
    k = 2 * min(half, (len(x) - 1) // 2) + 1
    expected = live_r(f"c(runmed(x, {k}, '{endrule}', na.action = '{sign}Big_alternate'))", x=x)
    assert_array_equal(r.runmed(x, k, endrule, na_action=sign), expected)


@given(series(missing=[0]), halves, st.sampled_from([0, 1, 2.5, 3]))
def test_hampel_is_pracmas(live_r, x, half, t0):
    k = min(half, (len(x) - 1) // 2)
    expected, ours = live_r(f"pracma::hampel(x, {k}, {t0})", x=x), r.hampel(x, k, t0)
    assert_array_equal(ours.y, expected["y"])
    assert_array_equal(ours.ind + 1, [] if expected["ind"] is None else expected["ind"])


@given(series(), st.integers(1, 14), st.sampled_from(["center", "left", "right"]))
def test_rollmean_is_zoos(live_r, x, k, align):
    expected = live_r(f"as.numeric(zoo::rollmean(x, {k}, NA, align = '{align}'))", x=x)
    assert_array_equal(r.rollmean(x, k, np.nan, align=align), expected)


@pytest.mark.parametrize("gap", [7.0, np.nan])
def test_long_running_means_are_zoos(live_r, kernel_form, gap):
    x = np.append(np.random.default_rng(1).normal(20, 3, 1500), gap)
    assert_array_equal(r.rollmean(x, 5), live_r("zoo::rollmean(x, 5)", x=x))


@pytest.mark.parametrize("k", [2, 5, 40])
@pytest.mark.parametrize("gap", [7.0, np.nan])
def test_running_means_are_zoos_where_rounding_shows(live_r, kernel_form, gap, k):
    random = np.random.default_rng(3)
    noise = random.normal(size=9000)
    cancelling = np.resize([1, -1], 3000) * noise[:1500].repeat(2) + noise[:3000] * 1e-7
    samples = [noise, cancelling, noise[:600] * 10.0 ** random.integers(-6, 6, 600)]
    samples += [noise[:300] * 1e-307, noise[:30].round().repeat(30)]
    samples += [np.append(noise[:2000], noise[:1000] * 1e-20)]
    samples += [np.sin(np.arange(3000) * np.pi / 20) + noise[:3000] / 100]
    if np.isnan(gap):
        samples += [np.append(1e22, noise[:300]), np.append([np.inf, 1, -np.inf], noise[:99])]
    for x in (np.append(x, gap * x[0]) for x in samples):
        assert_array_equal(r.rollmean(x, k), live_r(f"zoo::rollmean(x, {k})", x=x))


@pytest.mark.parametrize("half", [0, 1, 4, 70])
def test_each_window_has_its_own_median_and_mad(kernel_form, half):
    x = np.random.default_rng(4).normal(size=900).round(1)
    x[100:300:2], x[250:450], x[[500, 501]] = -np.inf, np.inf, np.nan
    x[600:750], x[750:] = -0.0, 0.0
    each = np.lib.stride_tricks.sliding_window_view(x, 2 * half + 1)
    medians, mads = window_medians_and_mads(x, half)
    assert_array_equal(medians, np.median(each, axis=1))
    assert not np.signbit(medians[medians == 0]).any()
    with np.errstate(invalid="ignore"):
        assert_array_equal(mads, 1.4826 * np.median(np.abs(each - medians[:, None]), axis=1))
    assert_array_equal(r.rollmedian(x, 2 * half + 1), medians)


@given(series(missing=[0, 0.005, 0.1]), halves, st.booleans())
def test_rollmedian_is_the_median_of_each_window(live_r, x, half, is_even):
    k = min(2 * half + 1 + is_even, len(x))
    expected = live_r(f"as.numeric(apply(embed(x, {k}), 1, median))", x=x)
    assert_array_equal(r.rollmedian(x, k), expected)


def test_a_gap_affects_only_its_own_windows_across_blocks():
    x = np.random.default_rng(2).normal(size=9000).round(1)
    x[[5, 3120, 8990]] = np.nan
    each = np.lib.stride_tricks.sliding_window_view(x, 21)
    medians, mads = window_medians_and_mads(x, 10)
    assert_array_equal(medians, np.median(each, axis=1))
    assert_array_equal(mads, 1.4826 * np.median(np.abs(each - medians[:, None]), axis=1))


def test_labels_are_kept_and_the_input_is_left_alone():
    x = pd.Series([1.0, 2, 30, 4, 5], index=list("abcde"))
    assert r.hampel(x, 1).y.to_dict() == {"a": 1, "b": 2, "c": 4, "d": 4, "e": 5}
    assert r.runmed(x, 3).index.equals(x.index)
    assert r.rollmedian(x, 3, align="right").to_dict() == {"c": 2, "d": 4, "e": 5}
    assert x.tolist() == [1, 2, 30, 4, 5]


def test_runmed_warns_only_when_it_changes_the_width():
    with pytest.warns(OddpointWarning, match="5 is used for 4"):
        r.runmed(range(9), 4)
    with warnings.catch_warnings(action="error"):
        r.runmed(range(9), 9)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: r.runmed([1, 2, 3], -1), "`k`"),
        (lambda: r.runmed([1, 2, 3], 3, "mean"), "`endrule`"),
        (lambda: r.runmed(np.eye(3), 3), "one series"),
        (lambda: r.runmed(pd.DataFrame([[1, 2, 3]]), 3), "one series"),
        (lambda: r.hampel([1, None, 3], 1), "position 1"),
        (lambda: r.hampel([1, 2, 3], 2), "smaller `k`"),
        (lambda: r.hampel([1, 2, 3], 1, -1), "`t0`"),
        (lambda: r.rollmean([1, 2, 3], 1.5), "`k`"),
        (lambda: r.rollmean([1, 2, 3], 2, "extend"), "`fill`"),
        (lambda: r.rollmedian([1, 2, 3], 3, align="top"), "`align`"),
    ],
)
def test_errors_name_the_cause(call, named):
    with pytest.raises(OddpointError, match=named):
        call()

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddpoint import r
from oddpoint.errors import OddpointWarning

seeds = st.integers(0, 2**32)


def distances(x):
    with np.errstate(all="ignore"):
        return np.sort(np.abs(x[:, None] - x)[np.tril_indices(len(x), -1)])


@given(st.lists(st.floats(allow_nan=False) | st.sampled_from([0.1, 0.3]), min_size=2, max_size=12))
def test_every_rank_is_that_distance(x):
    expected = distances(np.array(x))
    np.testing.assert_array_equal(r.qn(x, 1, k=range(1, len(expected) + 1)), expected)


@pytest.mark.parametrize("decimals", [-1, 1, 15])
@pytest.mark.parametrize("n", [49, 1002])
def test_the_search_finds_the_listed_distance(kernel_form, n, decimals):
    random = np.random.default_rng(n)
    x = random.standard_cauchy(n).round(decimals)
    x[:3] = 1.7e308, -1.7e308, np.inf
    expected = distances(x)
    k = np.array([1, len(expected) - n, len(expected), *random.integers(1, len(expected), 4)])
    np.testing.assert_array_equal(r.qn(x, 1, k=k), expected[k - 1])


# No infinite values: R's Qn can crash on them.
@given(seeds, st.integers(2, 2000) | st.integers(2, 20), st.sampled_from([0, 1, 2, 15]))
def test_r_gives_the_same_distance_or_its_single_precision(live_r, seed, n, decimals):
    x = np.random.default_rng(seed).gamma(2, size=n).round(decimals)
    distance, scale = live_r("c(robustbase::Qn(x, 1), robustbase::Qn(x))", x=x)
    ours = r.qn(x, 1)
    assert distance in (ours, float(np.float32(ours)))
    assert distance != ours or scale == r.qn(x)


def test_a_large_sample_has_rs_bits(live_r):
    x = np.random.default_rng(3).integers(0, 2**23, 100_000).astype(float)
    assert r.qn(x) == live_r("robustbase::Qn(x)", x=x)


def test_correcting_another_rank_warns():
    with pytest.warns(OddpointWarning, match="default `k`"):
        r.qn([1, 2, 4, 8], k=1, finite_corr=True)

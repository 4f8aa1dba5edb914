import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from oddpoint import r
from oddpoint.errors import OddpointError

METHODS = ["holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "none"]
p_values = st.floats(0, 1) | st.floats(0, 0.01) | st.sampled_from([0.01, 0.05, np.nan])


@settings(max_examples=200)
@given(st.lists(p_values, max_size=40), st.sampled_from(METHODS), st.sampled_from([0, 0, 1, 300]))
def test_has_rs_bits(live_r, values, method, more):
    p = np.array(values, dtype=float)
    n = int(np.count_nonzero(~np.isnan(p))) + more
    expected = live_r("p.adjust(p, method, n)", p=p, method=method, n=n)
    assert_array_equal(r.p_adjust(p, method, n if more else None), expected)
    assert_array_equal(p, values)


@pytest.mark.parametrize("method", ["holm", "BH", "BY"])
def test_a_large_screening_has_rs_bits(live_r, kernel_form, method):
    p = np.random.default_rng(1).random(20_000) ** np.repeat([1, 20], [19_000, 1_000])
    assert_array_equal(r.p_adjust(p, method), live_r("p.adjust(p, m)", p=p, m=method))


def test_labels_are_kept():
    p = pd.Series([0.01, None, 0.02], index=list("aab"), dtype="Float64")
    pd.testing.assert_series_equal(r.p_adjust(p, "bonf"), pd.Series([0.02, np.nan, 0.04], p.index))


def test_too_many_tests_for_hommel_are_refused():
    with pytest.raises(OddpointError, match="at most 50,000"):
        r.p_adjust(np.zeros(50_001), "hommel")

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from oddpoint import r
from oddpoint.errors import OddpointError, OddpointWarning

quietly = pytest.mark.filterwarnings("ignore::oddpoint.errors.OddpointWarning")


@st.composite
def samples(draw, most):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    x = random.standard_t(draw(st.sampled_from([1, 3, 50])), draw(st.integers(5, most)))
    x = x.round(draw(st.sampled_from([0, 1, 12])))
    assume(len(set(x)) > 3)
    return np.insert(x, random.integers(0, len(x), draw(st.integers(0, 2))), np.nan)


@quietly
@settings(max_examples=200)
@given(samples(30) | samples(200), st.sampled_from([10, 11, 20]), st.booleans())
def test_grubbs_is_rs(live_r, x, kind, opposite):
    n = np.count_nonzero(~np.isnan(x))
    kind = 10 if kind == 20 and n > 30 else kind
    ours = r.grubbs_test(x, kind, opposite=opposite)
    assume(not (kind == 11 and 0.999 <= ours.p_value < 1))  # R's search fails there.
    expected = live_r(f"unclass(outliers::grubbs.test(x, {kind}, o))", x=x, o=opposite)
    assert_array_equal(ours.statistic, expected["statistic"])
    assert ours.alternative == expected["alternative"][0]
    # R subtracts from 1, and for type 11 its search is coarse.
    assert_allclose(ours.p_value, expected["p.value"], 0, 1e-4 if kind == 11 else 1e-13)
    two_sided = r.grubbs_test(x, kind, opposite=opposite, two_sided=True)
    assert two_sided.p_value == min(1, 2 * ours.p_value)


@quietly
@given(samples(120), st.integers(1, 3), st.sampled_from([0.01, 0.05, 0.2]))
def test_rosner_is_rs(live_r, x, k, alpha):
    expected = live_r(f"EnvStats::rosnerTest(x, {k}, {alpha})$all.stats", x=x)
    ours = r.rosner_test(x, k, alpha).all_stats
    ours["obs_num"] += 1
    for name, in_r in zip(ours, expected, strict=True):
        bound = 1e-12 if name == "crit_value" else 0
        assert_allclose(ours[name].astype(float), expected[in_r].astype(float), bound)


def test_positions_count_the_missing_values():
    x = [None, 5, 1, 2, None, 40, 3]
    assert r.grubbs_test(x).positions.tolist() == [5]
    assert r.grubbs_test(x, 11).positions.tolist() == [2, 5]
    assert r.grubbs_test(x, 20, opposite=True).positions.tolist() == [2, 3]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: r.grubbs_test([1, 1, 1, 1.0001]), "ties"),
        (lambda: r.rosner_test(range(10), 3), "true level"),
        (lambda: r.rosner_test([*range(30), np.inf]), "1 of 31"),
    ],
)
def test_doubtful_results_warn(call, named):
    with pytest.warns(OddpointWarning, match=named):
        call()


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: r.grubbs_test([1, 2, None]), "2 usable"),
        (lambda: r.grubbs_test([0.1] * 5), "Every value"),
        (lambda: r.grubbs_test([1, 2, np.inf, 3]), "position 2"),
        (lambda: r.grubbs_test([0, 1e-200, 3e-200]), "units"),
        (lambda: r.grubbs_test(range(31), 20), "rosner_test"),
        (lambda: r.grubbs_test(range(9), [10]), "`type`"),
        (lambda: r.grubbs_test(range(9), two_sided="no"), "`two_sided`"),
        (lambda: r.rosner_test(range(9), 8), "from 1 to 7"),
        (lambda: r.rosner_test(range(9), 1, 5), "`alpha`"),
    ],
)
def test_errors_name_the_cause(call, named):
    with pytest.raises(OddpointError, match=named):
        call()

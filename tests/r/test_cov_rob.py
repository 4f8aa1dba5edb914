import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from oddpoint import r
from oddpoint.errors import OddpointError, OddpointWarning, SingularError


@st.composite
def tables(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    p = draw(st.integers(1, 6))
    x = random.standard_t(3, (p + draw(st.integers(8, 70)), p))
    x = x.round(draw(st.sampled_from([0, 1, 15])))
    if p > 1 and draw(st.integers(0, 4)) == 4:
        x[: len(x) // 2, 0] = 2 * x[: len(x) // 2, 1]
    return x * 10.0 ** random.integers(-4, 5, p)


def check(live_r, x, seed, method, nsamp, coverage):
    expected = live_r(
        f"""set.seed({seed})
        fit <- tryCatch(MASS::cov.rob(x, TRUE, q, "{method}", {nsamp!r}), error = function(e) NULL)
        list(fit = fit, after = runif(1))""",
        x=x,
        q=float(coverage),
    )
    rng = r.Rng(seed)
    options = {"quantile_used": coverage, "method": method, "nsamp": nsamp, "rng": rng}
    if expected["fit"] is None:
        with pytest.raises(OddpointError):
            r.cov_rob(x, **options)
    else:
        ours = r.cov_rob(x, cor=True, **options)
        for name in ("center", "cov", "cor", "crit"):
            assert_array_equal(getattr(ours, name), expected["fit"][name])
        assert_array_equal(ours.best + 1, expected["fit"]["best"])
        assert ours.msg == expected["fit"]["msg"][0]
    assert rng.runif(1) == expected["after"]


@settings(max_examples=80)
@given(tables(), st.integers(0, 999), st.sampled_from(["mve", "mcd"]), st.floats(0.5, 0.85))
def test_the_fit_and_the_stream_are_rs(live_r, x, seed, method, share):
    check(live_r, x, seed, method, 30, share * len(x))


@pytest.mark.parametrize(
    ("shape", "nsamp"), [((20, 3), "best"), ((40, 2), 3100), ((1500, 4), 300)], ids=str
)
def test_starts_in_several_batches_and_threads_give_rs_fit(live_r, shape, nsamp):
    x = np.random.default_rng(4).normal(size=shape).round(1)
    check(live_r, x, 5, "mcd", nsamp, 0.75 * len(x))


def test_labels_are_kept_and_surplus_starts_warn():
    x = pd.DataFrame({"u": [1, 2, 3, 5, 8, 9], "v": [2, 1, 7, 3, 4, 6]})
    with pytest.warns(OddpointWarning, match="only 20 sets"):
        fit = r.cov_rob(x, nsamp=21)
    assert list(fit.center.index) == list(fit.cov.index) == list(fit.cov) == ["u", "v"]
    assert fit.cor is None


def test_collinear_columns_are_singular():
    with pytest.raises(SingularError, match="plane"):
        r.cov_rob(np.outer(range(9), [1, 2]))


@pytest.mark.parametrize(
    ("x", "options", "named"),
    [
        (pd.DataFrame({"u": range(9), "v": [0] * 8 + [1]}), {}, "IQR of column 'v'"),
        ([1, 2, None, 4], {}, "row 2"),
        ([1, 2, 3, 4, 1e200], {}, "too large"),
        (range(9), {"quantile_used": 0.75}, "from 2 to 8"),
        (range(9), {"nsamp": 0}, "`nsamp`"),
        (range(9), {"method": "m"}, "`method`"),
        (range(9), {"rng": 123}, "Rng"),
        (range(9), {"cor": "FALSE"}, "`cor`"),
    ],
)
def test_errors_name_the_cause(x, options, named):
    with pytest.raises(OddpointError, match=named):
        r.cov_rob(x, **options)

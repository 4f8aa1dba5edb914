import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from oddpoint import r
from oddpoint.errors import OddpointError, OddpointWarning, SingularError
from oddpoint.numerics.mcd.resampling import fit_sets, nearest_rows, random_starts, search
from oddpoint.numerics.mcd.shortlist import Shortlist, can_shortlist
from oddpoint.numerics.special import libm_arrays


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


def awkward(kind, seed=0):
    """A table that strains one of the shortlist's guards."""
    x = np.random.default_rng(seed).normal(size=(340, 3))
    if kind == "ratings":
        x = x.round()
    elif kind == "mirrored":
        x = np.vstack([x[:170], -x[:170]]).round(1)
    elif kind == "copies":
        x = x[np.arange(340) % 23]
    elif kind == "offset":
        x += 1e7
    elif kind == "nearly collinear":
        x[:, 0] = x[:, 1] + 1e-4 * x[:, 0]
    elif kind == "plane":
        x[:200, 0] = x[:200, 1] + 1e-9 * x[:200, 0]
    elif kind == "tiny":
        x[:150, 0] *= 1e-160
    elif kind == "specks":
        x[30:] *= 1e-140
        x[:30] *= 1e5, 1e40, 1e40
    elif kind in ("wild", "huge"):
        x[:30, 0] *= 1e30 if kind == "wild" else 1e130
    return x


KINDS = ["plain", "ratings", "mirrored", "copies", "offset", "nearly collinear", "plane", "tiny"]


@pytest.mark.parametrize("method", ["mve", "mcd"])
@pytest.mark.parametrize("kind", [*KINDS, "wild", "huge"])
def test_a_shortlist_keeps_rs_fit(live_r, kind, method):
    check(live_r, awkward(kind), 2, method, 150, 172)


@pytest.mark.parametrize("method", ["mve", "mcd"])
@pytest.mark.parametrize("kind", [*KINDS, "wild", "specks"])
def test_each_starts_score_is_within_its_bounds(kind, method):
    x = awkward(kind)
    starts = next(random_starts(r.Rng(1).state, len(x), x.shape[1] + 1, 60))
    earlier = []
    for start, low, high in zip(starts, *Shortlist(x, 172, method).bounds(starts), strict=True):
        found = search(x, 172, method, iter([start[None]]))
        assert found.score in earlier if low == np.inf else low <= found.score <= high
        assert low == -np.inf or not found.singular
        earlier.append(found.score)


def test_the_bounds_cover_the_rounding_of_large_logarithms():
    """Pairs about the median have the narrowest margins."""
    starts = np.arange(1000).reshape(2, -1).T
    for seed, h in [(0, 900), (1, 1001)]:
        sizes = 10 ** np.random.default_rng(seed).uniform(-49, 49, 500)
        x = np.r_[sizes, -sizes, 0][:, None]
        log_dets, distances, _ = fit_sets(x.T, starts)
        scores = libm_arrays.log(nearest_rows(distances, h)[1]) + log_dets
        low, high = Shortlist(x, h, "mve").bounds(starts)
        assert ((low <= scores) & (scores <= high)).all()


def test_a_concentration_that_barely_counts_is_left_to_rs_arithmetic():
    x = awkward("plain")
    start = np.argsort((x * x).sum(axis=1))[None, :4]
    log_dets, rows = [], start
    for _ in range(3):
        log_det, distances, _ = fit_sets(x.T, rows)
        log_dets.append(log_det[0])
        rows = np.nonzero(nearest_rows(distances, 172)[0])[1][None]
    # In these units, the second refit's log determinant is 0.999 of the first's.
    x *= np.exp((0.999 * log_dets[1] - log_dets[2]) / (0.001 * 6))
    assert Shortlist(x, 172, "mcd").bounds(start)[1] == np.inf


@pytest.mark.parametrize("method", ["mve", "mcd"])
@pytest.mark.parametrize(("kind", "most"), [("plain", 15), ("ratings", 100)])
def test_a_shortlist_is_short(kind, most, method):
    starts = next(random_starts(r.Rng(1).state, 340, 4, 300))
    assert len(Shortlist(awkward(kind), 172, method)(starts)) < most


def test_a_nearly_singular_start_has_no_bounds():
    x = awkward("plain")
    x[:4, 0] = x[:4, 1] + 1e-5 * x[:4, 0]
    assert Shortlist(x, 172, "mve").bounds(np.array([[0, 1, 2, 3]]))[1] == np.inf


def test_the_starts_of_a_wide_table_are_fitted_a_few_at_a_time():
    x = np.random.default_rng(1).normal(size=(60, 40))
    starts = next(random_starts(r.Rng(1).state, 60, 41, 3000))
    tracemalloc.start()
    kept = Shortlist(x, 50, "mve")(starts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert search(x, 50, "mve", iter([kept])).score == search(x, 50, "mve", iter([starts])).score


def test_no_shortlist_is_made_of_huge_or_too_many_values():
    assert can_shortlist(awkward("plain"))
    assert not any(map(can_shortlist, [awkward("huge"), np.ones((2000, 250))]))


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

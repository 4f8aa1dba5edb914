import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from oddpoint import r
from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.random.twister import next_uniform

seeds = st.integers(1 - 2**31, 2**31 - 1)
kinds = st.sampled_from(["Rejection", "Rounding"])
counts = st.integers(0, 50) | st.integers(600, 1300)
parameters = st.lists(
    st.floats(0.01, 5) | st.floats(5, 60) | st.sampled_from([0.0, -1.0, np.inf, np.nan]),
    min_size=1,
    max_size=3,
)
populations = st.integers(1, 300) | st.integers(32_700, 70_000) | st.integers(10**7 + 1, 4 * 10**15)


@st.composite
def calls(draw):
    """A method and its positional arguments, which are the same in both languages."""
    skewed = ["rexp", "rgamma", "rchisq", "rt", "rlnorm"]
    method = draw(st.sampled_from(["runif", "rnorm", "sample", "weighted", *skewed]))
    count, replace = draw(counts), draw(st.booleans())
    if method in skewed:
        given = [draw(parameters) for _ in range(2 if method in ("rgamma", "rlnorm") else 1)]
        return method, [count, *map(np.array, given)]
    if method in ("runif", "rnorm"):
        first = draw(st.lists(st.floats(-9, 0), min_size=1, max_size=3))
        second = draw(st.lists(st.floats(0, 9), min_size=1, max_size=3))
        return method, [count, np.array(first), np.array(second)]
    if method == "sample":
        n = draw(populations)
        return method, [float(n), count if replace else min(count, n), replace]
    n = draw(st.integers(1, 20) | st.integers(190, 300))
    weights = np.random.default_rng(draw(st.integers(0, 999))).integers(1, 6, n) / 7
    return "sample", [n, count if replace else min(count, n), replace, weights]


def in_r(live_r, seed, kind, method_calls):
    inputs, code = {}, []
    for i, (method, arguments) in enumerate(method_calls):
        named = {f"a{i}_{j}": argument for j, argument in enumerate(arguments)}
        inputs |= named
        code.append(f"{method}({', '.join(named)})")
    return live_r(
        f"""local({{
          on.exit(RNGkind(sample.kind = "Rejection"))
          suppressWarnings(set.seed({seed}, sample.kind = "{kind}"))
          c({", ".join(code)}, runif(1))
        }})""",
        **inputs,
    )


@pytest.mark.filterwarnings("ignore::oddpoint.errors.OddpointWarning")
@settings(max_examples=80)
@given(seeds, kinds, st.lists(calls(), min_size=1, max_size=4))
def test_any_run_of_draws_is_rs(live_r, kernel_form, seed, kind, method_calls):
    rng = r.Rng(seed, kind)
    ours = [getattr(rng, method)(*arguments) for method, arguments in method_calls]
    expected = in_r(live_r, seed, kind, method_calls)
    assert_array_equal(np.concatenate([*ours, rng.runif(1)]), expected)


def test_long_runs_are_rs(live_r, kernel_form):
    rng = r.Rng(7)
    ours = np.concatenate([rng.rnorm(100_000), rng.sample(70_000), rng.runif(1)])
    expected = in_r(live_r, 7, "Rejection", [("rnorm", [100_000]), ("sample", [70_000])])
    assert_array_equal(ours, expected)


def test_rare_gamma_proposals_are_rs(live_r, kernel_form):
    rng, shapes = r.Rng(7), np.array([0.4, 1, 1.5, 3.686, 4, 13.022, 14])
    ours = np.concatenate([rng.rgamma(20_000, shapes, 3), rng.runif(1)])
    assert_array_equal(ours, in_r(live_r, 7, "Rejection", [("rgamma", [20_000, shapes, 3])]))


@pytest.mark.parametrize("method", ["runif", "rnorm", "rexp"])
@pytest.mark.parametrize("count", [1, 60])
def test_a_word_of_zero_gives_rs_extreme_draw(live_r, kernel_form, method, count):
    rng = r.Rng(1)
    rng.state[[1, 2, -1]] = 0, 0, 1
    expected = live_r(
        f"""set.seed(1); s <- .Random.seed; s[c(2, 4, 5)] <- c(1L, 0L, 0L)
        assign(".Random.seed", s, globalenv()); {method}({count})"""
    )
    assert_array_equal(getattr(rng, method)(count), expected)


def test_an_exponential_from_a_power_of_two_is_rs(live_r):
    rng = r.Rng(1)
    rng.state[[1, -1]] = -0x7FEFDDFC & 0xFFFFFFFF, 1  # The twister makes exactly 1/2 of this word.
    assert copy.deepcopy(rng).runif(1) == 0.5
    expected = live_r(
        """set.seed(1); s <- .Random.seed; s[c(2, 4)] <- c(1L, -0x7FEFDDFCL)
        assign(".Random.seed", s, globalenv()); rexp(3)"""
    )
    assert_array_equal(rng.rexp(3), expected)


def test_single_uniforms_and_runs_share_one_stream():
    rng = r.Rng(3)
    state = rng.state
    mixed = [*rng.runif(100), *(next_uniform(state) for _ in range(1300)), *rng.runif(700)]
    assert_array_equal(mixed, r.Rng(3).runif(2100))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng))])
def test_a_copy_continues_from_the_same_place(duplicate):
    rng = r.Rng(5)
    rng.rnorm(9)
    assert_array_equal(duplicate(rng).runif(99), rng.runif(99))


def test_streams_in_threads_do_not_mix():
    def draws(seed):
        rng = r.Rng(seed)
        return [rng.runif(2000) for _ in range(30)]

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(draws, range(8))), list(map(draws, range(8))))


def test_sample_keeps_labels_and_leaves_its_input():
    items, weights = pd.Series([5, 6, 7], index=list("abc")), np.array([1.0, 3.0, 2.0])
    order = r.Rng(1).sample(3, prob=weights) - 1
    pd.testing.assert_series_equal(r.Rng(1).sample(items, prob=weights), items.iloc[order])
    assert weights.tolist() == [1, 3, 2]


def test_parameters_out_of_range_warn():
    with pytest.warns(OddpointWarning, match="NaN"):
        assert np.isnan(r.Rng(1).rnorm(2, sd=[1, -1])).tolist() == [False, True]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: r.Rng(None), "`seed`"),
        (lambda: r.Rng(1, "other"), "`sample_kind`"),
        (lambda: r.Rng(1).runif(-1), "`n`"),
        (lambda: r.Rng(1).sample(3, 4), "replace=True"),
        (lambda: r.Rng(1).sample(3, 2, "yes"), "`replace`"),
        (lambda: r.Rng(1).sample(1e16, 1), "`x`"),
        (lambda: r.Rng(1).sample(2, prob=[1, -1]), "position 1"),
    ],
)
def test_errors_name_the_argument(call, named):
    with pytest.raises(OddpointError, match=named):
        call()

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from oddpoint import r
from oddpoint.errors import OddpointError

KINDS = {
    "continuous": lambda x: x,
    "integer": lambda x: np.round(2 * x),
    "binary": lambda x: x > 0,
    "rounded": lambda x: np.round(5 + x / 2, 1),
    "standardised": lambda x: (np.round(5 + x / 2, 1) - 5.03) / 0.47,
}


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, p = draw(st.integers(2, 300)), draw(st.sampled_from([1, 2, 3, 4, 5, 9, 20]))
    x = KINDS[draw(st.sampled_from(list(KINDS)))](rng.normal(size=(n, p)))
    return x.astype(float), draw(st.integers(2, min(n, 80)))


@settings(max_examples=150)
@given(problems())
def test_scores_have_rs_bits(live_r, kernel_form, problem):
    x, min_pts = problem
    assert_array_equal(r.lof(x, min_pts), live_r(f"dbscan::lof(x, {min_pts})", x=x))


@pytest.mark.parametrize("kind", ["continuous", "rounded", "standardised"])
def test_a_table_of_many_batches_has_rs_bits(live_r, kernel_form, kind):
    x = KINDS[kind](np.random.default_rng(1).normal(size=(5000, 3)))
    assert_array_equal(r.lof(x, 21), live_r("dbscan::lof(x, 21)", x=x))


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.round(1),
        lambda x: x > 0,
        lambda x: x + 1e9,
        lambda x: x * 1e-22,
        lambda x: x * 1e25,
        lambda x: x * np.logspace(-20, 20, x.shape[1]),
        lambda x: np.sign(x[:, :1]) * 1e4 + x * 1e-3,
    ],
    ids=["rounded", "binary", "offset", "tiny", "huge", "mixed", "far-clusters"],
)
def test_wide_tables_have_rs_bits_at_any_scale(live_r, kernel_form, change):
    x = change(np.random.default_rng(4).normal(size=(700, 30))).astype(float)
    assert_array_equal(r.lof(x, 6), live_r("dbscan::lof(x, 6)", x=x))


def test_ties_too_many_to_keep_have_rs_bits(live_r, kernel_form):
    levels = np.eye(40)
    x = np.array([[*a, *b] for a in levels for b in levels[:, :39]])[::2]
    x = np.vstack([x, np.full(79, 1e30)])
    assert_array_equal(r.lof(x, 3), live_r("dbscan::lof(x, 3)", x=x))


@settings(max_examples=50)
@given(problems())
def test_row_order_and_layout_do_not_matter(kernel_form, problem):
    x, min_pts = problem
    order = np.random.default_rng(0).permutation(len(x))
    assert_array_equal(r.lof(np.asfortranarray(x[order]), min_pts), r.lof(x, min_pts)[order])


def test_threads_do_not_matter(kernel_form, monkeypatch):
    x = np.random.default_rng(2).normal(size=(2500, 2)).round(2)
    monkeypatch.setenv("ODDPOINT_THREADS", "1")
    alone = r.lof(x)
    monkeypatch.setenv("ODDPOINT_THREADS", "3")
    with ThreadPoolExecutor(3) as pool:
        for scores in pool.map(r.lof, [x] * 3):
            assert_array_equal(scores, alone)


def test_copies_take_no_more_memory_than_other_rows():
    x = np.random.default_rng(3).integers(1, 4, (100_000, 2)).astype(float)
    x[0] = 9
    tracemalloc.start()
    scores = r.lof(x, 21)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * x.nbytes
    assert scores[0] == np.inf
    assert (scores[1:] == 1).all()


def test_labels_are_kept_and_the_input_is_not_changed():
    frame = pd.DataFrame({"a": [0, 1, 2, 9], "b": [-0.0, 1, 0, 9]}, index=list("wxxz"))
    frame = frame.astype({"a": "Int64"})
    before = frame.copy()
    scores = r.lof(frame, min_pts=3)
    assert list(scores.index) == list("wxxz")
    assert scores.idxmax() == "z"
    pd.testing.assert_frame_equal(frame, before)


def test_a_vector_is_one_column():
    assert_array_equal(r.lof([1, 2, 4, 9], 2), [1, 1, 2, 2.5])


@pytest.mark.parametrize(("value", "kind"), [(np.nan, "a missing"), (-np.inf, "an infinite")])
def test_a_value_that_is_not_finite_is_named(value, kind):
    frame = pd.DataFrame({"a": [1, 2, 3], "b": [1, value, 3]}, index=[10, 20, 30])
    with pytest.raises(OddpointError, match=f"{kind} value in row 20, column 'b'"):
        r.lof(frame, 2)


@pytest.mark.parametrize("min_pts", [1, 4, True, None, "3", [2, 3], np.nan, np.inf])
def test_a_bad_min_pts_is_refused(min_pts):
    with pytest.raises(OddpointError, match="from 2 to the number of rows, 3"):
        r.lof([1, 2, 4], min_pts)


def test_a_range_too_wide_to_square_is_refused():
    with pytest.raises(OddpointError, match="code for a missing value"):
        r.lof([0.1, 0.2, 0.4, 1.7e308], 2)

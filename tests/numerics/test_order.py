import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from oddpoint import r
from oddpoint.numerics.order.huber import huberize, is_beyond_clipping
from oddpoint.numerics.order.medcouple import adjusted_fences, group_medcouple
from oddpoint.numerics.order.medcouple_search import _solve, _walk
from oddpoint.numerics.order.quantiles import group_median_mad, group_order, group_quartiles

values = st.floats() | st.integers(-9, 9).map(lambda tenths: tenths / 10) | st.floats(-9, 9)
rows = st.lists(st.tuples(values, st.integers(-2, 3)), max_size=60)


def by_group(live_r, function, x, codes, groups):
    code = f"sapply(split(x, factor(codes, 1:{groups} - 1)), function(v) as.double({function}))"
    return live_r(code, x=x, codes=codes).reshape(-1, groups)


def check_against_r(live_r, x, codes, groups, kind):
    known = np.zeros(len(x), np.int64) if codes is None else codes
    box = "fivenum(v)[2:4]" if kind is None else f"quantile(v, 1:3 / 4, TRUE, type = {kind})"
    function = f"c(sum(!is.na(v)), {box}, sum(!is.na(v)), median(v, TRUE), mad(v, na.rm = TRUE))"
    assert_array_equal(
        [*group_quartiles(x, codes, groups, kind), *group_median_mad(x, codes, groups)],
        by_group(live_r, function, x, known, groups),
    )


@settings(max_examples=150)
@given(rows=rows, kind=st.none() | st.integers(1, 9))
def test_groups_have_rs_bits(live_r, kernel_form, rows, kind):
    x, codes = np.array([row[0] for row in rows]), np.array([row[1] for row in rows], np.int64)
    check_against_r(live_r, x, codes, 5, kind)
    check_against_r(live_r, x, None, 1, kind)


@pytest.mark.parametrize("kind", [None, 6])
def test_uneven_groups_over_several_threads_have_rs_bits(live_r, kernel_form, kind, monkeypatch):
    monkeypatch.setenv("ODDPOINT_THREADS", "3")
    random = np.random.default_rng(1)
    codes = random.zipf(1.3, 900_000) % 700 - 1
    x = random.normal(size=2 * len(codes))[::2]
    x[::11], x[::1001] = live_r("NA_real_"), np.inf
    x.flags.writeable = False
    check_against_r(live_r, x, codes, 700, kind)


def test_medians_of_unequal_pairs_are_rounded_twice_as_in_r(live_r):
    random = np.random.default_rng(2)
    small = (random.integers(1, 99, 2000) + 0.5 + random.normal(size=2000) / 2**10) * 2.0**-52
    pairs = np.column_stack([random.uniform(1, 2, 2000), small])
    expected = live_r("apply(x, 1, median)", x=pairs)
    assert (expected != pairs.sum(axis=1) / 2).any()
    assert_array_equal(group_median_mad(pairs.ravel(), np.arange(4000) // 2, 2000)[1], expected)


@pytest.mark.parametrize("decimals", [1, 15])
def test_adjusted_fences_have_rs_bits(live_r, kernel_form, decimals):
    random = np.random.default_rng(3)
    codes = random.zipf(1.4, 2500) % 60 - 1
    x = (random.gamma(2, size=2500) * (-1) ** (codes % 2)).round(decimals)
    x[::17], x[5] = np.nan, 1e30
    _, lower, _, upper = group_quartiles(x, codes, 61, None)
    assert_array_equal(
        adjusted_fences(lower, upper, group_medcouple(x, codes, 61), 1.5),
        by_group(live_r, "robustbase::adjboxStats(v)$fence", x, codes, 61),
    )


def awkward_samples(count):
    """Short samples with rounded, tied, nearly tied and distant values."""
    random = np.random.default_rng(5)
    for _ in range(count):
        n = random.integers(3, 40)
        x = random.choice(random.integers(n, 9 * n), n, replace=False) / 10
        kind = random.integers(5)
        if kind == 1:
            x[: n // 2] = np.median(x) * (1 + np.arange(n // 2) * 2.0**-50)
        if kind == 2:
            x[:-1] = random.integers(random.integers(1, 4), size=n - 1)
        if kind == 3:
            x = random.standard_cauchy(n) ** 3
        yield np.sort(x), random.choice([1, 3, 30, 1e3, 1e11, 1e30])


def test_the_shortcut_of_listing_all_ratios_finds_what_the_search_does(monkeypatch):
    monkeypatch.setenv("ODDPOINT_KERNELS", "interpret")
    for x, c in awkward_samples(600):
        # With fewer rounds than the default, only the search is used.
        options = {"c_huberize": c, "do_scale": len(x) % 3 == 0}
        assert r.mc(x, **options) == r.mc(x, **options, maxit=99)


def test_the_shortcut_past_clipping_is_taken_only_where_nothing_is_clipped():
    skipped = [(x, c) for x, c in awkward_samples(1500) if is_beyond_clipping(x, c)]
    assert skipped
    for x, c in skipped:
        huberize(clipped := x.copy(), c)
        assert_array_equal(clipped, x)


def test_the_shortcut_to_a_median_does_not_overflow():
    assert r.median([1.5e308, 1.7e308]) == 1.6e308


def test_infinite_values_are_never_beyond_clipping():
    with np.errstate(invalid="ignore"):
        assert not is_beyond_clipping(np.append(np.arange(11.0), [np.inf] * 9), 1e11)


def test_large_and_small_groups_get_their_own_medcouple():
    random = np.random.default_rng(4)
    x, codes = random.exponential(size=200_000), random.choice(3, 200_000, p=[0.1, 0.899, 0.001])
    assert_array_equal(
        group_medcouple(x, codes, 4), [*(r.mc(x[codes == g]) for g in range(3)), np.nan]
    )
    assert_array_equal(group_medcouple(x, None, 1), [r.mc(x)])


@pytest.mark.parametrize(("n", "groups"), [(0, 0), (0, 3), (5, 0), (50, 7), (600_000, 40_000)])
def test_group_order_is_a_stable_sort(kernel_form, n, groups):
    codes = np.random.default_rng(n).integers(-2, groups, n)
    order, starts = group_order(codes, groups)
    assert_array_equal(order, np.argsort(codes, kind="stable")[(codes < 0).sum() :])
    assert_array_equal(starts, codes[order].searchsorted(np.arange(groups + 1)))


def test_no_groups_give_no_estimates(kernel_form):
    x, codes = np.ones(3), np.full(3, -1)
    estimates = *group_quartiles(x, codes, 0, 7), *group_median_mad(x, codes, 0)
    assert {len(estimate) for estimate in (*estimates, group_medcouple(x, codes, 0))} == {0}


def test_small_tables_and_their_simulations_do_not_start_numba():
    script = """
import sys, numpy as np
from oddpoint.numerics.order.medcouple import group_medcouple
from oddpoint.numerics.order.quantiles import group_median_mad, group_quartiles
clean = np.random.default_rng(0).normal(size=100_000)
for x, size in [(clean[:344].round(1), 120), (clean, 100)]:
    codes = np.arange(len(x)) // size
    for estimate in (group_medcouple, group_median_mad, lambda *a: group_quartiles(*a, None)):
        estimate(x, codes, codes[-1] + 1)
sys.exit("numba" in sys.modules)
"""
    subprocess.run(
        [sys.executable, "-c", script], check=True, env=os.environ | {"ODDPOINT_KERNELS": ""}
    )


@pytest.mark.parametrize("strictly", [True, False])
def test_the_medcouples_border_is_where_the_walk_finds_it(strictly):
    random = np.random.default_rng(5)
    for _ in range(150):
        # Values a rounding apart leave the kernel out of order around the trial.
        z = random.integers(-4, 5, 24) * (1 + random.integers(0, 4, 24) * 2.0**-52)
        z = np.sort(z)[::-1]
        above, below = z[z >= 0], z[z <= 0]
        test = 0.0, random.choice([-1, -1 / 3, -0.2, 0, 1 / 7, 0.2, 0.6, 1]), 0.0, strictly
        with np.errstate(all="ignore"):
            walked = np.full(len(below), -1)
            _walk(above, below, test, walked, len(below) - 1 if strictly else 0)
            assert_array_equal(_solve(above, below, test), walked)

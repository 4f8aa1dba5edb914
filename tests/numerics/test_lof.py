import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from oddpoint.errors import OddpointError
from oddpoint.locations import R_REFERENCE
from oddpoint.numerics.neighbours import sieve
from oddpoint.numerics.neighbours.lof import fit_lof, neighbours_of, score_new
from oddpoint.numerics.neighbours.nearest import arrange, neighbourhoods

LINE = np.array([[0.0], [1], [2], [4], [8]])


def in_r(live_r, code, **inputs):
    return live_r(
        f"source(script, local = TRUE); {code}", script=str(R_REFERENCE / "lof.R"), **inputs
    )


def scores_against(x, min_pts, new):
    fit = fit_lof(x, min_pts)
    return score_new(x, fit.k_distance, fit.density, min_pts, new)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(0, 3), st.integers(2, 45))
def test_new_rows_have_rs_bits(live_r, kernel_form, seed, p, digits, min_pts):
    rng = np.random.default_rng(seed)
    x, new = rng.normal(size=(150, p)).round(digits), rng.normal(0, 2, (70, p)).round(digits)
    expected = in_r(live_r, f"lof_new_rows(x, new, {min_pts})", x=x, new=new)
    assert_array_equal(scores_against(x, min_pts, new), expected)


def test_a_new_rows_score_does_not_depend_on_the_others(kernel_form):
    rng = np.random.default_rng(1)
    x, new = rng.normal(size=(400, 2)), rng.normal(size=(1500, 2))
    new[[5, 6, 7], 0] = 1e30, 1e200, -1.7e308
    together = scores_against(x, 5, new)
    assert_array_equal(together[:12], [scores_against(x, 5, row[None])[0] for row in new[:12]])
    assert together[5] > 1e29
    assert_array_equal(together[6:8], np.inf)
    assert scores_against(x, 5, new[:0]).shape == (0,)


@pytest.mark.parametrize("unit", [2.0**-700, 2.0**700])
def test_a_reference_keeps_its_units(kernel_form, unit):
    plain, scaled = fit_lof(LINE, 3), fit_lof(LINE * unit, 3)
    assert_array_equal(scaled.k_distance, np.array([2, 1, 2, 3, 6]) * unit)
    assert_array_equal(scaled.density, plain.density / unit)
    new = LINE + 0.25
    assert_array_equal(scores_against(LINE * unit, 3, new * unit), scores_against(LINE, 3, new))
    assert neighbours_of(LINE * unit, LINE[4] * unit, 2).tolist() == [4, 3]


def test_sums_are_exact_however_densities_differ(kernel_form):
    x = np.exp(np.random.default_rng(2).normal(0, 4, (200, 1)))
    fit = fit_lof(x, 150)
    for i, point in enumerate(x):
        around = fit.density[np.setdiff1d(neighbours_of(x, point, 150), i)]
        assert fit.scores[i] == float(sum(map(Fraction, around))) / len(around) / fit.density[i]


def test_neighbours_come_nearest_first_with_ties():
    assert neighbours_of(LINE, LINE[2], 3).tolist() == [2, 1, 0, 3]
    assert neighbours_of(LINE, np.array([7.0]), 9).tolist() == [4, 3, 2, 1, 0]


def test_progress_rises_to_its_total_on_the_callers_thread(kernel_form):
    calls = []
    x = np.random.default_rng(3).normal(size=(3000, 2))
    fit_lof(x, 5, lambda done, total: calls.append((done, total, threading.get_ident())))
    assert calls == sorted(set(calls))
    assert calls[-1][:2] == (3000, 3000)
    assert {call[2] for call in calls} == {threading.get_ident()}


def test_the_blas_gets_its_threads_back_after_searches_that_overlap():
    x = np.random.default_rng(3).normal(size=(1100, 12))
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(3) as pool:
        before = threadpool_info()
        list(pool.map(fit_lof, [x] * 6, [5] * 6))
        assert threadpool_info() == before


def test_what_cannot_be_searched_is_refused(kernel_form):
    with pytest.raises(OddpointError, match="5 rows cannot supply 6 neighbours"):
        fit_lof(LINE, 6)
    with pytest.raises(OddpointError, match="finite"):
        scores_against(LINE, 3, np.array([[np.nan]]))


def awkward_tables():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(700, 3))
    apart = x / 100 + rng.choice([-1.0, 1.0], (700, 1)) * (rng.random((700, 1)) < 0.2) * 30
    wild, grid = x.copy(), np.argwhere(np.ones((9, 9, 9)))
    wild[:3] *= 1e25
    specks = np.vstack([x[:300], -x[:300], x[600:] * 3e-23])
    shell = np.pad([[3.0, 4, 12], [5, 12, 0]], [(0, 0), (0, 5)]).repeat(350, axis=0)
    shell = rng.permuted(shell, axis=1) * rng.choice([-1, 1], shell.shape)
    return {
        "plain": x,
        "a shell near the centre": np.vstack(
            [np.vstack([np.zeros(8), shell[::5]]) + 2**-10, 2 * shell]
        ),
        "tight clusters far apart": apart,
        "clusters too far for singles": x + rng.choice([0, 0, 1e4, -1e7], (700, 1)),
        "wild rows": wild,
        "many wild rows": x * np.where(np.arange(700) % 9, 1, 1e15)[:, None],
        "ties but for one bit": np.column_stack([grid, (rng.random(729) < 0.2) * 2.0**-26]),
        "specks at the centre": np.vstack([specks, -specks[600:]]),
        "squares that underflow": np.column_stack([np.ones(700), x * 1e-162]),
    }


@pytest.mark.parametrize("name", awkward_tables())
@pytest.mark.parametrize(("buckets", "most_pairs"), [(256, 1 << 23), (1, 1 << 23), (1, 5000)])
def test_the_sieve_and_the_tree_find_what_measuring_every_pair_does(
    kernel_form, monkeypatch, name, buckets, most_pairs
):
    monkeypatch.setattr(sieve, "_BUCKETS", buckets)
    monkeypatch.setattr(sieve, "_MOST_PAIRS", most_pairs)
    x = awkward_tables()[name]
    rows, _ = arrange(x, 5)
    assert rows.tree or rows.sieve

    def pairs(rows):
        pieces = list(neighbourhoods(rows, rows, 5, 0, len(rows)))
        owners = np.arange(len(rows)).repeat(np.concatenate([near.sizes for near in pieces]))
        members = np.concatenate([near.members for near in pieces])
        return np.sort(owners * len(rows) + members)

    with np.errstate(all="ignore"):
        assert_array_equal(pairs(rows), pairs(replace(rows, tree=None, sieve=None)))

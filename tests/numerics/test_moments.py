"""The grouped engine: R's bits per group, however the rows arrive and whatever runs them."""

import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from oddpoint import r
from oddpoint.numerics.linalg.distances import squared_distances
from oddpoint.numerics.linalg.lu import invert_each
from oddpoint.numerics.moments.groups import fit_groups, one_block, scale_groups


def table(n, p, groups, seed=0):
    g = np.random.default_rng(seed)
    x, codes = g.normal(size=(n, p)) + g.normal(size=(n, 1)), g.integers(-1, groups, n)
    x[g.integers(n, size=6), g.integers(p, size=6)] = [np.nan, np.inf, -np.inf] * 2
    return x, codes


def everything(x, codes, groups, cuts=()):
    def blocks():
        return zip(np.split(x, cuts), np.split(codes, cuts), strict=True)

    fit = fit_groups(blocks, groups, x.shape[1])
    distances = squared_distances(x, codes, fit.center, invert_each(fit.cov))
    return fit.n, fit.center, fit.cov, scale_groups(blocks, groups, x.shape[1])[2], distances


def assert_same(ours, theirs):
    for our_part, their_part in zip(ours, theirs, strict=True):
        assert_array_equal(our_part, their_part)


@pytest.mark.usefixtures("kernel_form")
@pytest.mark.parametrize(("p", "groups", "is_sorted"), [(1, 1, 0), (4, 17, 0), (9, 2, 1)])
def test_each_group_has_rs_bits(live_r, p, groups, is_sorted):
    x, codes = table(400, p, groups)
    codes = np.sort(codes) if is_sorted else codes
    x[codes == 1] *= 1e-130
    n, center, cov, scale, distances = everything(x, codes, groups)
    is_used = np.isfinite(x).all(axis=1) & (codes >= 0)
    assert np.isnan(distances[~is_used]).all()
    for group in range(groups):
        rows = is_used & (codes == group)
        code = """list(nrow(x), colMeans(x), cov(x), attr(scale(x), "scaled:scale"),
                       mahalanobis(x, colMeans(x), cov(x), tol = 0))"""
        ours = n[group], center[group], cov[group], scale[group], distances[rows]
        assert_same(ours, live_r(code, x=x[rows]))


@pytest.mark.usefixtures("kernel_form")
def test_undefined_groups_are_nan_and_spare_the_others():
    x = np.array([[1.0, 2], [1, 5], [2, 5], [3, 5], [0, 1], [1, 0], [2, 2]])
    n, center, cov, _, distances = everything(x, np.array([1, 2, 2, 2, 3, 3, 3]), 4)
    assert n.tolist() == [0, 1, 3, 3]
    assert np.isnan(center[0]).all()
    assert np.isnan(cov[:2]).all()
    assert np.isnan(distances[:4]).all()
    assert distances[4:] == pytest.approx(4 / 3)


@pytest.mark.parametrize(("p", "groups"), [(2, 1), (11, 1), (20, 3), (4, 3000)])
def test_blocks_layouts_and_threads_leave_the_bits_alone(monkeypatch, p, groups):
    monkeypatch.setenv("ODDPOINT_KERNELS", "compile")
    monkeypatch.setenv("ODDPOINT_THREADS", "1")
    x, codes = table(200_000, p, groups)
    expected = everything(x, codes, groups)
    x.flags.writeable = False
    for threads, rows, cuts in [
        (2, np.asfortranarray(x), []),
        (3, x, [0, 1, 70, 70, 150_001]),
        (7, np.repeat(x[::-1], 2, axis=1)[::-1, ::2], []),
    ]:
        monkeypatch.setenv("ODDPOINT_THREADS", str(threads))
        assert_same(everything(rows, codes, groups, cuts), expected)


def test_a_pass_may_change_form_between_blocks(monkeypatch):
    x, codes = table(300, 10, 1)

    def blocks():
        for part, form in enumerate(["interpret", "compile", "interpret"]):
            monkeypatch.setenv("ODDPOINT_KERNELS", form)
            yield x[100 * part : 100 * (part + 1)], codes[100 * part : 100 * (part + 1)]

    assert_array_equal(fit_groups(blocks, 1, 10).cov, everything(x, codes, 1)[2])


def test_the_data_is_not_copied(monkeypatch):
    monkeypatch.setenv("ODDPOINT_KERNELS", "compile")
    x, codes = table(200_000, 10, 3)
    everything(x[:99], codes[:99], 3)
    tracemalloc.start()
    everything(x, codes, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 5


def varied_results():
    """Of small groups, and of long sums about a distant mean, wide and narrow."""
    results = [everything(*table(5000, 11, groups), groups) for groups in (1, 5)]
    for p in (2, 11):
        fit = fit_groups(one_block(table(20_000, p, 1)[0] + 9), 1, p)
        results.append((fit.center, fit.cov))
    return [part for result in results for part in result]


def test_a_processor_without_fma_gives_the_same_bits(tmp_path):
    script = f"""
import runpy, numpy as np
np.savez({str(tmp_path / "generic")!r}, *runpy.run_path({__file__!r})["varied_results"]())
"""
    variables = {"NUMBA_CPU_NAME": "generic", "ODDPOINT_KERNELS": "compile"}
    subprocess.run([sys.executable, "-c", script], env=os.environ | variables, check=True)
    with np.load(tmp_path / "generic.npz") as generic:
        assert_same(generic.values(), varied_results())


@pytest.mark.parametrize("p", [1, 2, 3, 12])
@pytest.mark.parametrize("shift", [0, 10])
def test_long_correlated_columns_have_rs_bits(live_r, monkeypatch, p, shift):
    monkeypatch.setenv("ODDPOINT_THREADS", "3")
    x = table(250_001, p, 1)[0] + shift
    fit = fit_groups(one_block(x), 1, p)
    expected = live_r("list(colMeans(x), cov(x))", x=x[np.isfinite(x).all(axis=1)])
    assert_same((fit.center[0], fit.cov[0]), expected)


@pytest.mark.parametrize("row", [0, 1500])
def test_a_missing_value_in_every_column(live_r, row):
    x = np.random.default_rng(0).normal(size=(2000, 3))
    x[[row, row + 1, row + 2], [0, 1, 2]] = np.nan, np.inf, np.nan
    ours = r.cov(x), r.cor(x), r.cor(x, x[:, :2])
    assert_same(ours, live_r("list(cov(x), cor(x), cor(x, x[, 1:2]))", x=x))


@pytest.mark.usefixtures("kernel_form")
def test_groups_in_extreme_units_are_divided_as_in_r(live_r):
    units = [1, 1e-300, 1e-307, 1e-160, 1e-100, 1e150, 1e300, 1e307]
    codes = np.arange(len(units)).repeat(30)
    x = np.random.default_rng(0).normal(3, size=(len(codes), 4)) * np.c_[units][codes]
    x[codes == 6, 0] = 2.0**1000
    fit = fit_groups(lambda: [(x, codes)], len(units) + 1, 4)
    assert np.isnan(fit.cov[-1]).all()
    for group in range(len(units)):
        expected = live_r("list(colMeans(x), apply(x, 2, mean), cov(x))", x=x[codes == group])
        assert_same((fit.center[group], fit.cov[group]), expected[::2])
        if units[group] < 1e307:  # Beyond a double, `mean` takes another route than `cov`.
            assert_array_equal(fit.mean[group], expected[1])


def test_each_matrix_is_inverted_with_its_own_pivots(live_r):
    g = np.random.default_rng(0)
    matrices = g.normal(size=(40, 4, 4)) * g.integers(2, size=(40, 4, 4)) + np.eye(4)[::-1]
    matrices[::7] *= 1e-308
    matrices[3, :, 1] = 0
    code = "tryCatch(solve(a, tol = 0), error = function(e) a * NaN)"
    assert_same(invert_each(matrices), [live_r(code, a=a) for a in matrices])

"""Each shortcut in the MCD's search gives what its plain form gives."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from oddpoint import r
from oddpoint.numerics.mcd import deterministic, starts, steps
from oddpoint.numerics.random.twister import uniforms


def awkward(kind, n, p):
    x = np.random.default_rng(n).normal(size=(n, p))
    if kind == "ratings":
        x = (1.3 * x).round()
    elif kind == "mirrored":
        x = np.vstack([x[: n // 2], -x[: n // 2]]).round(1)
    elif kind == "copies":
        x = x[np.arange(n) % (n // 3)]
    elif kind == "wild":
        x[: n // 10, :2] = 1e30
    return x


def undecided(columns, centers, inverses, k):
    return np.empty((len(centers), columns.shape[1]), bool), np.arange(len(centers))


@pytest.mark.parametrize("nsamp", [100, "deterministic"])
@pytest.mark.parametrize("kind", ["ratings", "mirrored", "copies", "wild"])
@pytest.mark.parametrize(("n", "p"), [(40, 2), (90, 7)])
def test_bounds_change_no_bit(monkeypatch, n, p, kind, nsamp):
    fits = []
    for bounds in (steps.surely_nearest, undecided):
        monkeypatch.setattr(steps, "surely_nearest", bounds)
        monkeypatch.setattr(deterministic, "surely_nearest", bounds)
        fits.append(dataclasses.asdict(r.cov_mcd(awkward(kind, n, p), nsamp=nsamp, warn=False)))
    np.testing.assert_equal(*fits)


@pytest.mark.parametrize("count", [2, 50])
@pytest.mark.parametrize(
    ("shift", "rows", "inverse"),
    [(0, 1, 1), (1e6, 1, 1), (1e6, 1e-6, 1), (0, 1e6, 1), (0, 1e-170, 1e99)],
)
def test_the_nearest_rows_are_rs_when_far_out_or_tiny(monkeypatch, count, shift, rows, inverse):
    random = np.random.default_rng(count)
    columns = (random.integers(-9, 10, (3, 200)) / 3 + shift) * rows
    centers = np.full((count, 3), float(shift))
    inverses = inverse * random.random((count, 1, 1)) * (np.eye(3) + 0.1)
    found = []
    for bounds in (steps.surely_nearest, undecided):
        monkeypatch.setattr(steps, "surely_nearest", bounds)
        with np.errstate(all="ignore"):
            found.append(
                [steps.nearest_rows(columns, centers, inverses, k) for k in range(60, 120)]
            )
    np.testing.assert_equal(*found)


def test_a_row_whose_distance_overflows_downwards_is_not_near():
    columns = np.random.default_rng(1).normal(size=(3, 20))
    columns[:, 0] = -2.6e150, 1.73e150, 1.73e150
    with np.errstate(all="ignore"):
        assert 0 not in steps.nearest_rows(columns, np.zeros((1, 3)), np.full((1, 3, 3), 1e8), 10)


def one_by_one(draw, state, count):
    found, used = [], [0]
    for i in range(count):
        start = draw(i, state)
        uniforms(state, start.used.item())
        found.append(start.estimates[0])
        used.append(used[-1] + start.used.item())
        if start.on_plane:
            break
    return np.array(found), used[1:], start.on_plane


@pytest.mark.parametrize("k", [14, 30])
@pytest.mark.parametrize("kind", ["ratings", "copies", "two values"])
@pytest.mark.parametrize("listed", [False, True])
def test_starts_drawn_together_are_those_drawn_one_by_one(listed, kind, k):
    columns = awkward(kind, 30, 3).T.copy()
    if kind == "two values":
        columns[0] = np.arange(30) < 2
    subsets = np.random.default_rng(2).random((60, 30)).argsort()[:, :4]

    def draw(first, state, count=1):
        if listed:
            return starts.listed_starts(columns, subsets[first : first + count], state, k)
        return starts.random_starts(columns, count, state, k)

    with np.errstate(all="ignore"):
        together, alone = draw(0, r.Rng(1).state, 60), one_by_one(draw, r.Rng(1).state, 60)
    for found, expected in zip(together, alone, strict=True):
        assert_array_equal(found, expected)

"""The MCD of many samples at once, against the MCD of each."""

import numpy as np
import pytest

from oddpoint import r
from oddpoint.numerics.mcd.simulation import can_simulate, resistant_distances, simulated_distances


@pytest.mark.parametrize(
    ("n", "p", "alpha", "version"),
    [(6, 3, 0.5, "0.99"), (20, 1, 0.5, "0.99"), (14, 2, 0.75, "0.95"), (12, 5, 0.5, "0.99")],
)
def test_small_samples_get_the_same_distances(n, p, alpha, version):
    x, new = np.random.default_rng(n).normal(size=(2, 20, n, p))
    fits = [r.cov_mcd(one, alpha=alpha, robustbase=version, warn=False) for one in x]
    expected = [r.mahalanobis(rows, f.center, f.cov) for rows, f in zip(new, fits, strict=True)]
    found = simulated_distances(x, new, alpha, version == "0.95")
    assert np.isclose(found, expected, rtol=1e-6).all(axis=1).mean() >= 0.9


@pytest.mark.parametrize(
    ("n", "p", "alpha"), [(9, 2, 0.5), (12, 5, 0.5), (45, 3, 0.5), (60, 6, 0.75), (200, 2, 0.5)]
)
def test_deterministic_starts_give_the_same_distances(n, p, alpha):
    x = np.random.default_rng(n).normal(size=(20, n, p))
    expected = [r.cov_mcd(one, alpha=alpha, nsamp="deterministic", warn=False).mah for one in x]
    found = simulated_distances(x, x, alpha, False, deterministic=True)
    assert np.isclose(found, expected, rtol=1e-6).all(axis=1).mean() >= 0.9


@pytest.mark.parametrize(("samples", "n", "p"), [(100, 50, 4), (8, 700, 3)])
def test_larger_samples_get_as_many_flags(samples, n, p):
    x = np.random.default_rng(n).normal(size=(samples, n, p))
    expected = np.mean([r.cov_mcd(one).mcd_wt == 0 for one in x])
    found = simulated_distances(x, x, 0.5, False) > r.qchisq(0.975, p)
    assert found.mean() == pytest.approx(expected, rel=0.08)


@pytest.mark.parametrize(
    ("n", "p", "alpha"), [(4, 3, 0.5), (12, 5, 0.6), (30, 3, 1), (20_000, 100, 0.5)]
)
def test_it_leaves_the_rest_to_the_rule(n, p, alpha):
    assert not can_simulate(n, p, alpha)


def test_the_tau_scale_in_place_of_qn_gives_as_many_flags():
    x = np.random.default_rng(1).normal(size=(25, 250, 6))
    expected = np.mean([r.cov_mcd(one, nsamp="deterministic").mcd_wt == 0 for one in x])
    found = simulated_distances(x, x, 0.5, False, deterministic=True) > r.qchisq(0.975, 6)
    assert found.mean() == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(("n", "p", "share"), [(12, 2, 0.75), (30, 3, 0.5), (20, 6, 0.75)])
def test_a_shorter_search_gets_as_many_flags_as_masss(n, p, share):
    x, cutoff = np.random.default_rng(n).normal(size=(40, n, p)), r.qchisq(0.975, p)
    fits = [r.cov_rob(one, method="mcd", quantile_used=share * n) for one in x]
    expected = np.array(
        [r.mahalanobis(one, f.center, f.cov) for one, f in zip(x, fits, strict=True)]
    )
    found = resistant_distances(x, x, share)
    assert (found > cutoff).mean() == pytest.approx((expected > cutoff).mean(), rel=0.1)

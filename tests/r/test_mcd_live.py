"""``cov_mcd`` against live R, on generated data and seeds."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddpoint.bridge.case import Tier
from oddpoint.bridge.cases._mcd import r_options, stages
from oddpoint.bridge.compare import compare
from oddpoint.locations import R_REFERENCE

seeds = st.integers(0, 2**31 - 1)
alphas = st.sampled_from([0.5, 0.5, 0.5, 0.6, 0.75, 0.9, 1])


@pytest.fixture
def check(live_r, monkeypatch):
    """Assert that every stage has R's bits, or else meets the given tier."""
    monkeypatch.setenv("ODDPOINT_KERNELS", "compile")

    def check(x, seed, tier=Tier.IDENTICAL, **options):
        call = f"mcd_stages(x, {seed}{r_options(options)}, distances = TRUE)"
        theirs = live_r(f"source(script, TRUE); {call}", x=x, script=str(R_REFERENCE / "mcd.R"))
        comparison = compare(stages(x, seed, **options), theirs)
        assert comparison.meets(tier), str(comparison)

    return check


def sample(seed, n, p):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(n, p)) + generator.normal(size=(n, 1))
    x += (generator.random((n, 1)) < 0.15) * generator.normal(5, 4, size=(n, p))
    return x * generator.uniform(2, 5, p) + generator.uniform(-10, 50, p)


@settings(max_examples=60)
@given(seeds, st.integers(10, 1700), st.integers(1, 12), alphas, st.sampled_from([0, 1, 12]))
def test_generated_tables(check, seed, spare_rows, p, alpha, decimals):
    check(sample(seed, 3 * p + spare_rows, p).round(decimals), seed, alpha=alpha)


@settings(max_examples=30)
@given(seeds, st.integers(0, 12), st.integers(2, 9))
def test_tiny_tables(check, seed, spare_rows, p):
    check(sample(seed, 2 * p + spare_rows, p), seed)


@settings(max_examples=30)
@given(seeds, st.integers(30, 700), st.integers(2, 4), st.integers(2, 40))
def test_repeated_rows_and_few_starts(check, seed, n, p, nsamp):
    x = sample(seed, n, p)[np.random.default_rng(seed).integers(n // 2, size=n)]
    check(x, seed, nsamp=nsamp)


@pytest.mark.parametrize(
    ("n", "p"), [(1499, 3), (1500, 3), (5000, 2), (5001, 2), (5001, 20), (60_000, 20), (20_000, 1)]
)
def test_sizes_where_the_method_changes(check, n, p):
    check(sample(n, n, p), n)


@settings(max_examples=15)
@given(seeds, st.integers(30, 1300), st.integers(2, 6))
def test_deterministic(check, seed, n, p):
    check(sample(seed, n, p), seed, Tier.SAME_DECISIONS, nsamp="deterministic")

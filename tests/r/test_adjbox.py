import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddpoint import r
from oddpoint.bridge.case import Tier
from oddpoint.bridge.compare import compare

# No infinite values: R's mc can crash on them. The parity cases ask about those in an R apart.
SHAPES = {
    "continuous": lambda random, n: random.exponential(size=n),
    "left-skewed": lambda random, n: 50 - random.gamma(2, size=n).round(2),
    "rounded": lambda random, n: random.normal(size=n).round(1),
    "counts": lambda random, n: random.poisson(1.5, n).astype(float),
    "missing": lambda random, n: np.where(random.random(n) < 0.2, np.nan, random.random(n)),
    "mixed-scales": lambda random, n: random.normal(size=n) * 10.0 ** random.integers(-4, 5, n),
}
samples = st.builds(
    lambda shape, seed, n: SHAPES[shape](np.random.default_rng(seed), n),
    st.sampled_from(list(SHAPES)),
    st.integers(0, 2**32),
    st.integers(0, 20) | st.integers(95, 300),
)


@settings(max_examples=150)
@given(x=samples, do_scale=st.booleans())
def test_any_sample_has_rs_bits(live_r, kernel_form, x, do_scale):
    comparison = compare(
        [r.mc(x, na_rm=True, do_scale=do_scale), r.adjbox_stats(x)],
        live_r(
            "list(robustbase::mc(x, TRUE, doScale = s), robustbase::adjboxStats(x))",
            x=x,
            s=do_scale,
        ),
    )
    assert comparison.meets(Tier.IDENTICAL), str(comparison)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_large_sample_has_rs_bits(live_r, shape):
    x = SHAPES[shape](np.random.default_rng(5), 50_001)
    assert r.mc(x, na_rm=True) == live_r("robustbase::mc(x, TRUE)", x=x)


@given(samples, st.integers(-900, 900))
def test_units_do_not_matter(x, exponent):
    assert r.mc(x * 2.0**exponent, na_rm=True) == r.mc(x, na_rm=True)


@given(st.integers(0, 2**32), st.integers(3, 200), st.sampled_from([0.05, 0.2]))
def test_rounding_noise_between_ties_does_not_matter(seed, n, spread):
    random = np.random.default_rng(seed)
    before = random.normal(5, size=n).round(1)
    change = (before + 1 + random.gamma(3, spread, n)).round(1) - before
    assert r.mc(change) == pytest.approx(r.mc(change.round(1)), abs=1e-9)


@given(st.lists(st.floats(allow_nan=False), max_size=30), st.booleans())
def test_any_numbers_give_a_skewness(x, do_reflect):
    assert -1 <= r.mc(x, do_reflect=do_reflect) <= 1


def test_out_keeps_labels():
    x = pd.Series([500, 1, 2, 3, 4, 5, 6], index=list("abcdefg"))
    assert r.adjbox_stats(x).out.to_dict() == {"a": 500}


def test_a_majority_of_near_ties_counts_as_ties(live_r):
    noisy = np.array([0.5, *[0.5999999999999996] * 3, 0.6000000000000005, 0.8, np.inf])
    exact = live_r("robustbase::mc(x, c.huberize = Inf)", x=noisy.round(6))
    assert r.mc(noisy) == pytest.approx(exact[0], rel=1e-9)

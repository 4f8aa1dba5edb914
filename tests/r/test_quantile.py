import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddpoint import r
from oddpoint.bridge.case import Tier
from oddpoint.bridge.compare import compare
from oddpoint.errors import OddpointError

values = st.floats() | st.integers(-9, 9).map(lambda tenths: tenths / 10) | st.floats(-9, 9)
samples = st.lists(values, max_size=40).map(lambda x: np.array(x, float))
probabilities = st.floats(0, 1) | st.integers(0, 200).map(lambda k: k / 200) | st.just(np.nan)


@settings(max_examples=400)
@given(samples, st.lists(probabilities, min_size=1, max_size=6), st.integers(1, 9))
def test_quantiles_have_rs_bits(live_r, x, probs, kind):
    comparison = compare(
        [r.quantile(x, probs, na_rm=True, type=kind), r.iqr(x, na_rm=True, type=kind)],
        live_r("list(quantile(x, p, TRUE, type = k), IQR(x, TRUE, k))", x=x, p=probs, k=kind),
    )
    assert comparison.meets(Tier.IDENTICAL), str(comparison)


@pytest.mark.parametrize("kind", range(1, 10))
def test_every_percentile_of_every_small_size_has_rs_bits(live_r, kind):
    x, probs = np.sort(np.random.default_rng(kind).normal(size=200)), np.arange(101) / 100
    np.testing.assert_array_equal(
        np.column_stack([r.quantile(x[:n], probs, type=kind, names=False) for n in range(201)]),
        live_r(
            "sapply(0:200, function(n) quantile(head(x, n), p, type = k, names = FALSE))",
            x=x,
            p=probs,
            k=kind,
        ),
    )


@settings(max_examples=400)
@given(samples, st.booleans())
def test_median_and_mad_have_rs_bits(live_r, x, na_rm):
    np.testing.assert_array_equal(
        [r.median(x, na_rm=na_rm), r.mad(x, na_rm=na_rm)],
        live_r("as.double(c(median(x, na_rm), mad(x, na.rm = na_rm)))", x=x, na_rm=na_rm),
    )


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=1), st.floats(-9, 9), st.sampled_from(["low", "high"])
)
def test_low_and_high_mad_have_rs_bits(live_r, x, center, side):
    assert r.mad(x, center, **{side: True}) == live_r(f"mad(x, m, {side} = TRUE)", x=x, m=center)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"probs": [25]}, "`probs` holds 25.0; use probabilities from 0 to 1"),
        ({"type": "7"}, "`type` is '7'"),
        ({"digits": 0}, "`digits` is 0"),
        ({"na_rm": False}, "pass `na_rm=True`"),
    ],
)
def test_errors_name_the_argument(options, message):
    with pytest.raises(OddpointError, match=message):
        r.quantile([1, 2, None], **{"na_rm": True} | options)

"""The emulated 80-bit format against the real one, in all 64 bits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddpoint.numerics.moments import extended
from oddpoint.numerics.moments.sum_kernels import PRODUCTS, RESIDUALS, SQUARES, VALUES
from oddpoint.numerics.moments.sums import column_pairs, sum_terms, widen

pytestmark = pytest.mark.skipif(
    np.finfo(np.longdouble).nmant != 63, reason="long double is not the 80-bit format here"
)

# Few bits set, or few clear, make ties and values beside powers of two common.
sparse = st.sets(st.integers(0, 62), max_size=4).map(lambda bits: sum(1 << bit for bit in bits))
significands = st.one_of(
    st.integers(2**63, 2**64 - 1),
    sparse.map(lambda bits: 2**63 + bits),
    sparse.map(lambda bits: 2**64 - 1 - bits),
)
signs = st.sampled_from([-1, 1])
exponents = st.sampled_from([0, 0, 0, 336, -464, 960, -1086, -1137, 3000, -3000])


def number(significand, exponent):
    high = float(significand)
    return extended.from_parts(high, float(significand - int(high)), exponent)


def real(a):
    high, low, exponent = a
    return np.ldexp(np.longdouble(high) + low, np.asarray(exponent, dtype=int))


@settings(max_examples=1500)
@given(significands, significands, signs, exponents, st.integers(-70, 70), st.integers(1, 2**37))
def test_each_operation_rounds_as_the_hardware_does(first, second, sign, exponent, gap, count):
    a, b = number(first, exponent), number(sign * second, exponent + gap)
    assert real(extended.add(a, b)) == real(a) + real(b)
    assert real(extended.subtract(b, a)) == real(b) - real(a)
    assert real(extended.multiply(a, b)) == real(a) * real(b)
    assert real(extended.divide(a, b)) == real(a) / real(b)
    assert real(extended.divide_by_count(b, count)) == real(b) / count
    assert real(extended.square_root(a)) == np.sqrt(real(a))
    with np.errstate(all="ignore"):
        assert extended.to_double(b) == float(real(b))


@given(st.floats(), st.floats())
def test_mean_of_two(live_r, a, b):
    np.testing.assert_equal(extended.mean_of_two(a, b), live_r("mean(c(a, b))", a=a, b=b).item())


def awkward_column(g, n):
    """Values whose sums and products often land on, or just beside, ties and powers of two."""
    sign = g.choice([-1.0, 1.0], n) if g.random() < 0.6 else 1.0
    bits = 2.0 ** -g.choice(g.integers(0, 53, 4), (3, n))
    shapes = [
        g.normal(size=n),
        1 + bits[0] - bits[1] / 2,
        bits[2],
        g.integers(0, 9, n),
        1 - bits[0],
    ]
    scales = 2.0 ** -g.choice([0, 0, 0, *g.integers(0, 70, g.integers(3))], n)
    return sign * shapes[g.integers(len(shapes))] * scales


def exact_terms(x, centers, codes):
    """Each kind of term, with the pairs of columns that it is taken of."""
    left, right = column_pairs(x.shape[1])
    deviations = x - real(centers)[codes]
    return {
        VALUES: (None, x),
        RESIDUALS: (None, deviations),
        SQUARES: (None, (x - centers[0][codes]) ** 2),
        PRODUCTS: ((left, right), deviations[:, left] * deviations[:, right]),
    }


def running_sum(terms):
    return np.cumsum(terms, axis=0, dtype=np.longdouble)[-1]


def check_running_sums(seed, n, p, groups):
    g = np.random.default_rng(seed)
    x = np.column_stack([awkward_column(g, n) for _ in range(p)])
    x[0] *= 2.0 ** g.choice([0, 0, 8, 20, 31])
    codes = g.integers(groups, size=n)
    centers = np.zeros((3, groups, p))
    centers[0] = [awkward_column(g, p) * g.integers(0, 2, p) for _ in range(groups)]
    centers[1] = np.spacing(centers[0]) * g.choice([0, 1, 512, 1023]) / 2048 * (centers[0] != 0)
    for term, (pairs, terms) in exact_terms(x, centers, codes).items():
        _, totals = sum_terms(
            lambda: [(x, codes if groups > 1 or seed % 2 else None)], term, centers, pairs
        )
        for group in np.unique(codes):
            expected = running_sum(terms[codes == group])
            np.testing.assert_array_equal(real(totals[:, group]), expected)


@pytest.mark.usefixtures("kernel_form")
@given(st.integers(0, 2**32), st.integers(1, 200), st.integers(1, 3), st.integers(1, 2))
def test_running_sums(seed, n, p, groups):
    check_running_sums(seed, n, p, groups)


@settings(max_examples=300)
@given(st.integers(0, 2**32), st.integers(1, 2000), st.sampled_from([1, 2, 9, 17]))
def test_long_and_wide_running_sums(monkeypatch, seed, n, p):
    monkeypatch.setenv("ODDPOINT_KERNELS", "compile")
    check_running_sums(seed, n, p, 1)


@pytest.mark.usefixtures("kernel_form")
@pytest.mark.parametrize(
    ("first", "second", "center"),
    [
        pytest.param((1, -0.75), (1, 1 + 2**-4), (-(2**-60), -(2**-62)), id="product-past-a-tie"),
        pytest.param((1, -0.75), (1 - 2**-32, 1 + 2**-32), (0, 0), id="product-just-below-one"),
        pytest.param(
            (1, 1 + 2**-10 + 2**-36),
            (1 + 2**-27, -(2**-10 + 2**-37)),
            (0, 0),
            id="sum-just-below-one",
        ),
        pytest.param(
            (1, 1536), (1 + 2**-27, 1 + 2**-27 + 2**-43), (0, 0), id="product-rounds-to-a-tie"
        ),
        pytest.param(
            (1, 1536), (2**-54 + 2**-74, 1 - 2**-20 + 2**-40), (0, 0), id="low-part-breaks-a-tie"
        ),
    ],
)
@pytest.mark.parametrize("codes", [None, np.zeros(8, int)], ids=["lanes-down", "lanes-across"])
def test_products_that_a_shortcut_would_round_wrongly(first, second, center, codes):
    x, centers = np.array([first, second]), widen(np.array([center], dtype=float))
    blocks = [(np.array([row, *[center] * 7]), codes) for row in x]
    _, total = sum_terms(lambda: blocks, PRODUCTS, centers, (np.array([1]), np.array([0])))
    assert real(total[:, 0, 0]) == (x - real(centers)).prod(axis=1).sum()


@settings(max_examples=150)
@given(st.integers(0, 2**32), st.sampled_from([1, 2, 3, 9]), st.booleans())
def test_sums_that_stay_between_powers_of_two(monkeypatch, seed, p, has_low_parts):
    """A large first row leaves later terms all sizes beside their sums, down to the last bit."""
    g = np.random.default_rng(seed)
    monkeypatch.setenv("ODDPOINT_KERNELS", "interpret" if p < 9 and seed % 8 == 0 else "compile")
    shift = g.choice([0, 1, 3, 16, 1e6])
    x = np.column_stack([awkward_column(g, 700) for _ in range(p)]) + shift
    x[0] += g.choice([1, 1.25, -1.25, 1 - 2.0**-30]) * 2.0 ** g.integers(3, 36)
    centers = widen(shift + g.normal(size=(1, p)) * g.integers(2))
    centers[1] = np.spacing(centers[0]) * g.integers(1024, size=p) / 2048 * has_low_parts
    centers[1, centers[0] == 0] = 0
    holed = np.insert(x, g.integers(len(x), size=9), [np.inf, *g.normal(size=p - 1)], axis=0)
    blocks = [(holed[:99], None), (holed[99:], None)]
    for term, (pairs, terms) in exact_terms(x, centers, 0).items():
        n, totals = sum_terms(lambda: blocks, term, centers, pairs)
        assert n == len(x)
        np.testing.assert_array_equal(real(totals[:, 0]), running_sum(terms))

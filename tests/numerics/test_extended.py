"""The emulated 80-bit format against the real one, in all 64 bits: recorded, and live on x87."""

import math
import runpy
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddpoint.numerics.linalg.distances import squared_distances
from oddpoint.numerics.moments import extended, quick
from oddpoint.numerics.moments.sum_kernels import PRODUCTS, RESIDUALS, SQUARES, VALUES
from oddpoint.numerics.moments.sums import Sums, column_pairs
from oddpoint.numerics.moments.vectors import vector_sum

x87 = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("x87.py"))))
needs_x87 = pytest.mark.skipif(not x87.HAS_X87, reason="long double is not the 80-bit format here")


def recorded(name):
    with np.load(x87.RECORDING) as arrays:
        return [arrays[key] for key in sorted(arrays) if key.startswith(f"{name}.")]


def exactly(high, low, exponent=0):
    return (Fraction(high) + Fraction(low)) * Fraction(2) ** int(exponent)


def each(parts):
    columns = parts.reshape(3, -1).T.tolist()
    return [extended.from_parts(high, low, int(exponent)) for high, low, exponent in columns]


def check_operations(first, second, counts, results, doubles):
    expected = zip(*map(each, results), strict=True)
    for a, b, count, wanted in zip(each(first), each(second), counts, expected, strict=True):
        found = [
            extended.add(a, b),
            extended.subtract(b, a),
            extended.multiply(a, b),
            extended.divide(a, b),
            extended.divide_by_count(b, int(count)),
            extended.square_root(a if a[0] > 0 else extended.subtract(extended.ZERO, a)),
        ]
        assert [exactly(*value) for value in found] == [exactly(*value) for value in wanted]
    assert [*map(extended.to_double, each(second))] == doubles.tolist()


def check_running_sums(x, codes, means, expected):
    found = []
    for term in (VALUES, RESIDUALS, SQUARES, PRODUCTS):
        sums = Sums.about(means, term, column_pairs(x.shape[1]) if term == PRODUCTS else None)
        found.append(sums.add(x[:7], codes[:7]).add(x[7:], codes[7:]).divided(1)[1])
    found = np.concatenate(found, axis=2)
    assert [exactly(*a) for a in each(found)] == [exactly(*a) for a in each(expected)]


def test_operations_give_the_recorded_answers():
    check_operations(*recorded("operations"))


@pytest.mark.usefixtures("kernel_form")
def test_running_sums_give_the_recorded_answers():
    for number in range(len(x87.TABLES)):
        check_running_sums(*recorded(f"table{number}"))


@pytest.mark.usefixtures("kernel_form")
@pytest.mark.parametrize(
    ("blocks", "total"),
    [
        ([[1, -(2.0**-64), -1]], -(2.0**-64)),
        ([[1, -0.75 * 2.0**-64, -1]], -(2.0**-64)),
        ([[1e308, 1e308], [-1e308]], 1e308),
    ],
    ids=["the finer spacing below 1", "the same, clear of a tie", "back from beyond a double"],
)
def test_sums_that_doubles_would_get_wrong(blocks, total):
    sums = Sums.of_values(1, 1).over(lambda: [(np.c_[block], None) for block in blocks])
    assert sums.divided(1)[0] == total


@needs_x87
def test_operations_round_as_this_processor_does():
    operands = x87.operands(1, 1500)
    check_operations(*operands, *x87.operations(*operands))


@needs_x87
@given(st.integers(0, 2**32), st.integers(1, 2000), st.sampled_from([1, 2, 9]), st.integers(1, 2))
def test_running_sums_round_as_this_processor_does(monkeypatch, seed, n, p, groups):
    monkeypatch.setenv("ODDPOINT_KERNELS", "compile")
    table = x87.table(seed, n, p, groups)
    check_running_sums(*table, x87.running_sums(*table))


@given(st.floats(), st.floats())
def test_mean_of_two(live_r, a, b):
    np.testing.assert_equal(extended.mean_of_two(a, b), live_r("mean(c(a, b))", a=a, b=b).item())


@given(st.lists(st.floats(-1e300, 1e300) | st.sampled_from([math.inf, -0.0, 0.1])))
def test_the_sum_of_a_vector(live_r, values):
    x = np.array(values, dtype=float)
    np.testing.assert_equal(vector_sum(x), live_r("sum(x)", x=x).item())


def test_the_fast_forms_agree_with_the_definition_or_say_that_they_may_not():
    g, count, doubts = np.random.default_rng(0), 6000, 0
    first = each(x87.numbers(g, count, np.zeros(count)))
    second = each(x87.numbers(g, count, -g.choice([0, 0, 1, 11, 53, 54, 63, 64, 65], count)))
    for a, b in zip(first, second, strict=True):
        *total, is_sure = quick.add(*a[:2], *b[:2])
        assert not is_sure or exactly(*total) == exactly(*extended.add(a, b))
        deviation = quick.deviation(b[0], *a[:2])
        wanted = extended.subtract(extended.extend(b[0]), a)
        assert math.isnan(deviation[0]) or exactly(*deviation) == exactly(*wanted)
        for left, right in [(a, b), (a, extended.extend(b[0])), (extended.extend(a[0]), b)]:
            product = quick.multiply(*left[:2], *right[:2])
            wanted = extended.multiply(left, right)
            assert math.isnan(product[0]) or exactly(*product) == exactly(*wanted)
        doubts += not is_sure
    assert 0 < doubts < count


@pytest.mark.parametrize("bits", [53, 64])
def test_products_within_one_bit_of_a_tie(bits):
    g, dropped = np.random.default_rng(bits), 2 ** (bits - 1)
    for _ in range(200):
        first = 2 ** (bits - 1) + int(g.integers(2 ** (bits - 4))) | 1
        second = 2**63 + (dropped // 2 + int(g.choice([-1, 1]))) * pow(first, -1, dropped) % dropped
        a, b = ((float(k), float(k - int(float(k))), 0) for k in (first, second))
        for product in quick.multiply(*a[:2], *b[:2]), quick.multiply(*b[:2], *a[:2]):
            assert math.isnan(product[0]) or exactly(*product) == exactly(*extended.multiply(a, b))


@pytest.mark.parametrize(
    "terms",
    [
        pytest.param([1.0, -(2**-54 + 2**-64)], id="just-below-a-power-of-two"),
        pytest.param([1.5, 2**-53, 2**-64 + 2**-116], id="just-past-a-tie"),
        pytest.param([1e308, 1e308, -1.5e308], id="beyond-a-double-on-the-way"),
    ],
)
@pytest.mark.usefixtures("kernel_form")
def test_a_distance_is_the_80_bit_sum_of_its_terms(terms):
    ones = np.ones((1, len(terms)))
    (distance,) = squared_distances(ones, None, 0 * ones, np.diag(terms)[None])
    assert distance == vector_sum(np.array(terms))


@pytest.mark.usefixtures("kernel_form")
def test_a_distance_just_below_a_power_of_two_has_the_finer_spacing():
    terms, ones = [1.0, -(2**-54), -(2**-64)], np.ones((2, 3))
    found = squared_distances(ones, np.array([0, -1]), np.zeros((1, 3)), np.diag(terms)[None])
    np.testing.assert_array_equal(found, [1 - 2**-53, np.nan])

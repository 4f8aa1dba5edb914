"""Where a kernel has an array form and a compiled form, they give the same bits on awkward data."""

import numpy as np
import pytest

from oddpoint import r
from oddpoint.numerics.moments.sum_kernels import PRODUCTS, RESIDUALS, SQUARES, VALUES
from oddpoint.numerics.moments.sums import Sums, column_pairs, widen


@pytest.fixture
def assert_forms_agree(monkeypatch):
    def check(compute):
        answers = []
        for form in ("interpret", "compile"):
            monkeypatch.setenv("ODDPOINT_KERNELS", form)
            answers.append(compute())
        for plain, compiled in zip(*answers, strict=True):
            np.testing.assert_array_equal(plain, compiled)

    return check


@pytest.mark.parametrize("wild", [np.nan, np.inf, 1e9, -1e160, 1e308, 1e-310])
@pytest.mark.parametrize("term", [VALUES, RESIDUALS, SQUARES, PRODUCTS])
def test_sums_in_tiny_and_empty_groups(assert_forms_agree, term, wild):
    random = np.random.default_rng(term)
    x, codes = random.normal(size=(200, 3)).round(1), random.geometric(0.2, 200).clip(0, 30) - 2
    x[random.random(x.shape) < 0.03] = wild
    start = Sums.about(
        widen(x[:30].clip(-1, 1)), term, column_pairs(3) if term == PRODUCTS else None
    )

    def compute():
        sums = start.add(x[:90], codes[:90]).add(x[90:], codes[90:])
        return sums.n, sums.divided(sums.n)[0]

    assert_forms_agree(compute)


@pytest.mark.parametrize(
    ("n", "p", "wild"), [(9, 2, 0), (40, 3, np.nan), (60, 4, 1e7), (620, 2, 0)]
)
def test_the_mcd_of_tied_rows_and_the_draws_that_it_uses(assert_forms_agree, n, p, wild):
    x = np.random.default_rng(n).integers(1, 6, (n, p)).astype(float)
    x[:2, 0] = wild

    def compute():
        fit = r.cov_mcd(x, nsamp=60, rng=(rng := r.Rng(1)), warn=False)
        return fit.raw_cov, fit.center, fit.cov, fit.mcd_wt, rng.runif(1)

    assert_forms_agree(compute)

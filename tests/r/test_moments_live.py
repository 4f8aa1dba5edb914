"""Means, covariances and distances on generated inputs, against live R."""

import re

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from oddpoint import r
from oddpoint.bridge.live import RCallError
from oddpoint.errors import OddpointError, SingularError

pytestmark = [
    pytest.mark.usefixtures("kernel_form"),
    pytest.mark.filterwarnings("ignore::oddpoint.errors.OddpointWarning"),
]

USES = ["everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs"]
FEW_ROWS, FEW_COLUMNS = st.integers(0, 24), st.integers(1, 4)
COLUMNS = {
    "normal": lambda g, n: g.normal(size=n),
    "tied": lambda g, n: g.integers(-3, 4, n) / 10,
    "whole": lambda g, n: g.integers(-2, 3, n) * 1.0,
    "constant": lambda g, n: np.full(n, 0.1),
    "offset": lambda g, n: 10.0 ** g.integers(3, 13) + g.normal(size=n),
    "single": lambda g, n: g.normal(size=n).astype(np.float32).astype(float),
    "rescaled": lambda g, n: g.normal(size=n) * 10.0 ** g.integers(-320, 307),
    "mixed": lambda g, n: g.normal(size=n) * 10.0 ** g.integers(-20, 20, n),
    "powers": lambda g, n: g.choice([-1, 1], n) * 2.0 ** g.choice([0, 1, -53, -63, -64, -65], n),
    "huge": lambda g, n: g.uniform(-0.3, 1, n) * 1.7e308,
    "subnormal": lambda g, n: g.integers(-(2**50), 2**52, n) * 5e-324,
    "cancelling": lambda g, n: g.choice([1e308, -1e308, 1e-300, 1.0], n),
}


@st.composite
def matrices(draw, rows=FEW_ROWS, columns=FEW_COLUMNS, kinds=tuple(COLUMNS)):
    g = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, p = draw(rows), draw(columns)
    x = np.column_stack([COLUMNS[kind](g, n) for kind in g.choice(kinds, p)])
    for special in draw(st.lists(st.sampled_from([np.nan, np.nan, np.inf, -np.inf]), max_size=3)):
        x[g.random(x.shape) < 0.7 / max(x.size, 1)] = special
    return np.asarray(x, order=draw(st.sampled_from("CF")))


def agree(live_r, code, ours, **inputs):
    try:
        theirs = live_r(code, **inputs)
    except RCallError as error:
        singular = re.search(r"\w+ singular", str(error))
        with pytest.raises(
            SingularError if singular else OddpointError, match=singular and singular[0]
        ):
            ours()
    else:
        np.testing.assert_array_equal(np.atleast_1d(ours()), theirs.astype(float), strict=True)


@given(
    matrices(st.integers(0, 60), st.just(1)), st.sampled_from([0, 0, 0.1, 0.3, 0.5]), st.booleans()
)
def test_mean_and_sd(live_r, x, trim, na_rm):
    x = x[:, 0]
    code = "c(mean(x, trim, na.rm = drop), sd(x, na.rm = drop))"

    def ours():
        return [r.mean(x, trim=trim, na_rm=na_rm), r.sd(x, na_rm=na_rm)]

    agree(live_r, code, ours, x=x, trim=float(trim), drop=na_rm)


def test_integers_take_one_pass(live_r):
    x = np.random.default_rng(0).integers(-(2**31) + 1, 2**31, (7, 2000))
    x[:, ::2] >>= 22
    theirs = live_r("apply(x, 2, mean)", x=x)
    assert (theirs != live_r("apply(x + 0, 2, mean)", x=x)).any()
    np.testing.assert_array_equal([r.mean(column) for column in x.T], theirs)


@given(matrices(), st.booleans(), st.booleans())
def test_column_means_and_scale(live_r, x, flag, other):
    agree(live_r, "colMeans(x, flag)", lambda: r.col_means(x, na_rm=flag), x=x, flag=flag)
    code = "scale(x, flag, other)"
    agree(live_r, code, lambda: r.scale(x, center=flag, scale=other), x=x, flag=flag, other=other)


@pytest.mark.parametrize("function", ["cov", "cor"])
@settings(max_examples=200)
@given(
    x=matrices(columns=st.integers(1, 5)),
    split=st.integers(0, 3),
    use=st.sampled_from(USES),
    method=st.sampled_from(["pearson", "pearson", "pearson", "spearman", "kendall"]),
)
def test_covariance_and_correlation(live_r, function, x, split, use, method):
    assume(method == "pearson" or min(x.shape) > 1)  # R's ranking loses a thinner matrix's shape.
    x, y = (x[:, :split], x[:, split:]) if 0 < split < x.shape[1] else (x, None)

    def ours():
        return getattr(r, function)(x, y, use=use, method=method)

    agree(live_r, f"{function}(x, y, '{use}', '{method}')", ours, x=x, y=y)


@given(
    matrices(st.just(6), st.just(8)),
    st.integers(1, 6),
    st.sampled_from([0.0, 2.0**-52, 1e-3]),
    st.booleans(),
)
def test_solve(live_r, x, p, tol, invert):
    a, b = x[:p, :p], None if invert else x[:p, 6:]
    code = "solve(a, tol = tol)" if invert else "solve(a, b, tol)"
    agree(live_r, code, lambda: r.solve(a, b, tol=tol), a=a, b=b, tol=tol)


@given(st.integers(0, 2**32), st.integers(2, 7))
def test_solve_stops_at_the_same_condition_number(live_r, seed, p):
    g = np.random.default_rng(seed)
    a = g.normal(size=(p, p))
    a[:, -1] = a[:, 0] + 10.0 ** -g.integers(0, 15) * g.normal(size=p)
    a = a.round() if seed % 2 else a  # Zeros and ties steer the estimate's search.
    condition = live_r("rcond(a)", a=a).item()
    assume(condition > 0)
    r.solve(a, tol=condition)
    with pytest.raises(SingularError):
        r.solve(a, tol=np.nextafter(condition, 1))


@given(matrices(columns=st.integers(1, 11)), st.integers(0, 2**32), st.booleans())
def test_distances_from_a_given_reference(live_r, x, seed, inverted):
    sample = np.random.default_rng(seed).normal(size=(30, x.shape[1]))
    center, cov = sample[0], np.atleast_2d(np.cov(sample.T))

    def ours():
        return r.mahalanobis(x, center, cov, inverted=inverted)

    agree(live_r, "mahalanobis(x, m, s, i)", ours, x=x, m=center, s=cov, i=inverted)


@pytest.mark.parametrize("kernel_form", ["compile"], indirect=True)
@settings(max_examples=25)
@given(
    matrices(
        st.integers(0, 400),
        st.sampled_from([2, 7, 8, 9, 17, 33, 64, 65, 100]),
        ("normal", "tied", "whole", "offset", "single"),
    )
)
def test_wide_tables_from_fit_to_distances(live_r, x):
    def ours():
        return r.mahalanobis(x, r.col_means(x, na_rm=True), r.cov(x, use="na.or"))

    agree(live_r, "cov(x, use = 'na.or')", lambda: r.cov(x, use="na.or"), x=x)
    agree(live_r, "mahalanobis(x, colMeans(x, TRUE), cov(x, use = 'na.or'))", ours, x=x)


@pytest.mark.parametrize("kernel_form", ["compile"], indirect=True)
@pytest.mark.parametrize(("n", "p"), [(200_000, 1), (200_000, 3), (100_000, 10), (20_000, 27)])
def test_long_tables(live_r, n, p):
    g = np.random.default_rng(p)
    kinds = np.resize(["normal", "offset", "tied", "single", "powers", "mixed", "whole"], p)
    x = np.column_stack([COLUMNS[kind](g, n) for kind in kinds])
    y = np.where(g.random(x.shape) < 0.01, np.nan, x)[:, :7]
    ours = [r.col_means(x), r.cov(x), r.mahalanobis(x, r.col_means(x), r.cov(x), tol=0)]
    ours += [r.scale(y), r.cov(y, use="complete"), r.cov(y, use="pairwise")]
    code = """list(colMeans(x), cov(x), mahalanobis(x, colMeans(x), cov(x), tol = 0),
                   scale(y), cov(y, use = "complete"), cov(y, use = "pairwise"))"""
    theirs = live_r(code, x=x, y=y)
    for our_part, their_part in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(our_part, their_part)


@pytest.mark.parametrize(
    "a",
    [np.array([[0, 1], [np.nan, 1]]), np.array([[1, 0], [np.nan, 1]]), np.eye(2) * 2e-308],
    ids=["NaN is no pivot", "zeros of a are not skipped", "an inverse near overflow"],
)
def test_solve_at_the_edges(live_r, a):
    agree(live_r, "solve(a)", lambda: r.solve(a), a=a)

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from oddpoint import r
from oddpoint.errors import OddpointError

metrics = st.sampled_from(["euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski"])
METHODS = ["complete", "average", "single", "ward.D2", "ward.D", "mcquitty", "median", "centroid"]
linkages = st.sampled_from(METHODS)


@st.composite
def tables(draw, odd=(0,), widths=st.integers(1, 5) | st.integers(30, 150)):  # noqa: B008
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    x = random.normal(size=(draw(st.integers(2, 40)), draw(widths)))
    x = x.round(draw(st.sampled_from([0, 1, 15])))
    is_odd = random.random(x.shape) < draw(st.sampled_from(odd))
    x[is_odd] = random.choice([np.nan] * 8 + [np.inf, -np.inf], is_odd.sum())
    return x


@given(tables(odd=(0, 0.02, 0.4)), metrics, st.sampled_from([0.5, 1, 2, 2.5, 3]))
def test_dist_is_rs(live_r, x, method, p):
    assert_array_equal(r.dist(x, method, p=p), live_r(f"c(dist(x, '{method}', p = {p}))", x=x))


@pytest.mark.parametrize("shape", [(2, 1), (5, 40_001), (121, 1103), (700, 3)])
def test_large_distances_are_rs(live_r, kernel_form, shape):
    x = np.asfortranarray(np.random.default_rng(1).normal(size=shape))
    assert_array_equal(r.dist(x), live_r("c(dist(x))", x=x))
    x[x > 1] = np.nan
    assert_array_equal(r.dist(x), live_r("c(dist(x))", x=x))


@settings(max_examples=300)
@given(tables(widths=st.integers(1, 4)), linkages, st.sampled_from(["euclidean", "manhattan"]))
def test_the_tree_and_every_cut_are_rs(live_r, x, method, metric):
    code = f"t <- hclust(dist(x, '{metric}'), '{method}'); t$k <- cutree(t, 1:nrow(x)); t[-(4:7)]"
    expected, tree = live_r(code, x=x), r.hclust(r.dist(x, metric), method)
    assert_array_equal(tree.merge, expected["merge"])
    assert_array_equal(tree.height, expected["height"])
    assert_array_equal(tree.order + 1, expected["order"])
    assert_array_equal(r.cutree(tree, range(1, len(x) + 1)), expected["k"])


@pytest.mark.parametrize("method", METHODS)
def test_a_tree_with_many_ties_is_rs_in_both_forms(live_r, kernel_form, method):
    x = np.random.default_rng(3).integers(0, 5, (150, 3)).astype(float)
    expected = live_r(f"hclust(dist(x, 'manhattan'), '{method}')[1:2]", x=x)
    tree = r.hclust(r.dist(x, "manhattan"), method)
    assert_array_equal(tree.merge, expected["merge"])
    assert_array_equal(tree.height, expected["height"])


@given(tables())
def test_prcomp_is_rs_relative_to_the_largest_value(live_r, x):
    scale = bool(np.ptp(x, axis=0).all() and len(x) % 2)
    expected = live_r("unclass(prcomp(x, scale. = scale))", x=x, scale=scale)
    ours, sdev = r.prcomp(x, scale=scale), expected["sdev"]
    assert_allclose(ours.sdev, sdev, rtol=0, atol=1e-12 * sdev[0])
    # A component is determined only if its standard deviation stands apart from the others.
    gaps = -np.diff([np.inf, *sdev, 0])
    for j in np.flatnonzero(np.minimum(gaps[:-1], gaps[1:]) > 0.01 * sdev[0]):
        sign = np.sign(ours.rotation[:, j] @ expected["rotation"][:, j])
        for name in ("rotation", "x"):
            bound = 1e-12 * np.abs(expected[name]).max()
            assert_allclose(sign * getattr(ours, name)[:, j], expected[name][:, j], 0, bound)


def test_prcomp_centres_data_far_from_zero_as_r_does(live_r):
    x = np.random.default_rng(1).normal(size=(50, 3)) + 1e9
    assert_allclose(r.prcomp(x).sdev, live_r("prcomp(x)$sdev", x=x), 1e-12)


@pytest.mark.parametrize("shape", [(40, 5), (6, 30)])
def test_prcomp_leaves_no_rounding_of_the_decomposition(shape):
    """Another order of the rows and columns changes that rounding, as another BLAS would."""
    x = np.random.default_rng(2).normal(size=shape) * np.geomspace(1, 1e3, shape[1])
    fit, turned = (r.prcomp(table, center=False) for table in (x, x[::-1, ::-1]))
    assert_allclose(abs(turned.x[::-1]), abs(fit.x), rtol=3e-15)
    assert_allclose(abs(turned.rotation[::-1]), abs(fit.rotation), rtol=3e-15)


@pytest.mark.parametrize("x", [np.eye(4), np.zeros((3, 2)), np.outer(range(5), [1, 2, 3]) * 1e200])
def test_prcomp_keeps_tied_and_empty_components_orthogonal(x):
    fit = r.prcomp(x)
    assert_allclose(fit.rotation.T @ fit.rotation, np.eye(x.shape[1]), atol=1e-14)
    assert_allclose(fit.x @ fit.rotation.T + fit.center, x, atol=1e-14 * x.max())


def test_prcomp_names_the_loadings_of_a_polars_table():
    polars = pytest.importorskip("polars")
    fit = r.prcomp(polars.DataFrame({"u": [0, 3, 30], "v": [0, 4, 1]}))
    assert (list(fit.rotation.index), list(fit.rotation)) == (["u", "v"], ["PC1", "PC2"])


def test_prcomp_matches_given_centres_and_scales_by_name():
    x = pd.DataFrame({"u": [1, 3], "v": [10, 10]})
    fit = r.prcomp(x, center=pd.Series({"v": 10, "u": 0}), scale=pd.Series({"v": 1, "u": 2}))
    assert_allclose(abs(fit.x["PC1"]), [0.5, 1.5])
    assert (fit.center.tolist(), fit.scale.tolist()) == ([0, 10], [2, 1])


def test_labels_reach_the_results():
    x = pd.DataFrame({"u": [0, 3, 30], "v": [0, 4, 1]}, index=list("abc"))
    assert r.dist(x).as_matrix().loc["b", "a"] == 5
    assert r.cutree(r.hclust(r.dist(x)), h=5).to_dict() == {"a": 1, "b": 1, "c": 2}
    assert r.cutree(r.hclust(r.dist(x)), [2, 3])[3].tolist() == [1, 2, 3]
    fit = r.prcomp(x, rank=1)
    assert (list(fit.x.index), list(fit.x), list(fit.rotation.index)) == (
        [*"abc"],
        ["PC1"],
        [*"uv"],
    )
    assert (fit.center["u"], fit.scale, len(fit.sdev)) == (11, False, 2)


def test_hclust_takes_a_plain_vector_and_leaves_it_alone():
    d = np.array([1.0, 4, 2])
    assert r.hclust(d, "average").height.tolist() == [1, 3]
    assert d.tolist() == [1, 4, 2]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: r.dist(np.zeros(20_001)), "20,000"),
        (lambda: r.dist(pd.DataFrame({"id": ["a", "b"], "y": 1})), "id"),
        (lambda: r.dist([1, 2], "minkowski", p=-1), "`p`"),
        (lambda: r.hclust(np.eye(3)), "r.dist"),
        (lambda: r.hclust(r.dist([[1, 1], [1, None], [3, 3], [None, 2]])), "rows 1 and 3"),
        (lambda: r.hclust(r.dist([1, 2]), "ward"), "ward.D2"),
        (lambda: r.cutree([1, 2], 2), "`tree`"),
        (lambda: r.cutree(r.hclust([1]), 1.5), "`k`"),
        (lambda: r.cutree(r.hclust([1]), h=np.nan), "`h`"),
        (lambda: r.prcomp(pd.DataFrame({"u": [1, 2], "v": [3, np.nan]})), "row 1 .* 'v'"),
        (lambda: r.prcomp(pd.DataFrame({"u": [1, 2], "v": 0.1}), scale=True), "'v'"),
        (lambda: r.prcomp(np.eye(2), rank=0), "`rank`"),
        (lambda: r.prcomp([[1.7e308, 1], [-1.7e308, 2]]), "column 0 .* units"),
        (lambda: r.hclust([]), "no distance"),
        (lambda: r.prcomp([]), "at least one row"),
    ],
)
def test_errors_name_the_cause(call, named):
    with pytest.raises(OddpointError, match=named):
        call()

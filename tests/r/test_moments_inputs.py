"""What the moments and distances accept, and the labels that they keep."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from oddpoint import r
from oddpoint.errors import OddpointError, OddpointWarning, SingularError

X = np.random.default_rng(0).integers(0, 99, (12, 3)).astype(float)
FRAME = pd.DataFrame(X, index=list("abcdefghijkk"), columns=["u", "v", "w"])


def classical(x):
    return r.mahalanobis(x, r.col_means(x), r.cov(x))


@pytest.mark.usefixtures("kernel_form")
@pytest.mark.parametrize("function", [r.col_means, r.scale, r.cov, r.cor, r.var, classical])
def test_every_container_gives_the_same_bits_and_is_left_alone(function):
    packed = np.zeros(12, dtype=[("tag", "u1"), ("values", "f8", 3)])
    packed["values"] = X
    for x in [
        X.tolist(),
        np.asfortranarray(X),
        X[::-1].copy()[::-1],
        packed["values"],
        *(X.astype(kind) for kind in ("f4", ">f8", "u1", object)),
        FRAME,
        FRAME.astype({"u": "Int64", "v": "Float32", "w": "int8"}),
    ]:
        assert_array_equal(function(x), function(X.copy()))
        assert_array_equal(np.asarray(x, dtype=float), X)


def test_labels_are_kept():
    assert classical(FRAME).index.equals(FRAME.index)
    assert r.col_means(FRAME).index.equals(FRAME.columns)
    for square in (r.cov(FRAME), r.cor(FRAME), r.solve(r.cov(FRAME))):
        assert list(square.index) == list(square.columns) == ["u", "v", "w"]
    assert r.cov(FRAME[["u"]], FRAME[["w", "v"]]).loc["u", "v"] == r.cov(X)[0, 1]
    assert r.scale(FRAME).index.equals(FRAME.index)
    assert r.scale(FRAME["v"]).name == "v"


def test_single_answers_are_floats():
    u, v, cov = FRAME["u"], FRAME["v"], r.cov(FRAME)
    answers = r.mean(u), r.var(u), r.sd(u), r.cor(u, v), r.mahalanobis(FRAME.iloc[0], False, cov)
    assert {type(answer) for answer in answers} == {float}


def test_an_unscaled_result_is_still_a_copy():
    assert not np.shares_memory(r.scale(X, center=False, scale=False), X)


def test_names_are_matched():
    center, cov = r.col_means(FRAME), r.cov(FRAME)
    assert_array_equal(r.mahalanobis(FRAME, center[::-1], cov.iloc[[1, 0, 2], ::-1]), classical(X))
    assert_array_equal(r.mahalanobis(X, center[::-1], cov), classical(X))
    assert_array_equal(r.scale(FRAME, center=center[::-1]), r.scale(X))
    assert_array_equal(r.solve(cov, center[::-1]), r.solve(cov, center))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: r.mahalanobis(FRAME.rename(columns={"w": "z"}), False, r.cov(FRAME)),
            "`cov`.*'z'",
        ),
        (lambda: r.mahalanobis(FRAME, FRAME["u"][:3], r.cov(X)), "`center` is labelled 'a'"),
        (lambda: r.mahalanobis(X[:, 0], 0, 1), "make it a column"),
        (lambda: r.cov(FRAME["u"], FRAME["v"][::-1]), "different indexes"),
        (lambda: r.cov(FRAME.assign(site="north")), "'site'"),
        (lambda: r.cov(X, use="some"), "`use` is 'some'"),
        (lambda: r.mean(FRAME), "3 columns"),
        (lambda: r.sd(FRAME), "3 columns"),
        (lambda: r.solve(np.eye(2), tol="0"), "`tol`"),
    ],
)
def test_a_refusal_names_its_cause(call, message):
    with pytest.raises(OddpointError, match=message):
        call()


def test_a_singular_covariance_names_the_column():
    with pytest.raises(SingularError, match="column 'v'"):
        classical(FRAME.assign(v=1.0))


@pytest.mark.parametrize("use", ["everything", "pairwise"])
def test_a_constant_column_warns(use):
    with pytest.warns(OddpointWarning, match="standard deviation of zero"):
        assert np.isnan(r.cor(FRAME.assign(v=1.0), use=use).loc["u", "v"])

"""lm, glm and their diagnostics: rows in place, the edges of a fit, and bad input."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oddpoint import r
from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.models.linear import fit_linear

MEASURES = [r.rstandard, r.rstudent, r.cooks_distance, r.dffits, r.dfbetas, r.covratio]


def table(seed=1, n=30):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=["x", "z", "y"])
    return frame.assign(g=rng.choice(list("abc"), n), w=rng.uniform(1, 2, n), k=rng.poisson(3, n))


def test_every_row_comes_back_under_its_label():
    frame = table().set_axis(list("pq") * 15)
    frame.iloc[3, 0], frame.iloc[1, 4] = np.nan, 0
    model, kept = r.lm("y ~ x + g", frame, weights="w"), ~np.isin(np.arange(30), [1, 3])
    without = r.lm("y ~ x + g", frame[kept], weights="w")
    for measure in [r.hatvalues, *MEASURES]:
        values = measure(model)
        assert values.index.equals(frame.index)
        assert values[~kept].isna().all(axis=None)
        assert_array_equal(values[kept], measure(without))
    assert np.flatnonzero(model.fitted_values.isna()).tolist() == [3]
    assert r.influence_measures(model).is_inf[~kept].isna().all(axis=None)
    assert "lm(y ~ x + g) on 28 of 30 rows" in repr(model)


def test_the_measures_are_those_of_deleting_the_row():
    frame = table(n=15)
    model = r.lm("y ~ x * z", frame, weights="w")
    for row in frame.index:
        others = r.lm("y ~ x * z", frame.drop(row), weights="w")
        new = r.predict(others, frame.loc[[row]], se_fit=True)
        spread = np.hypot(new.se_fit, new.residual_scale / np.sqrt(frame.w[row]))
        assert_allclose(r.rstudent(model)[row], (frame.y[row] - new.fit) / spread)
        assert_allclose(r.dfbeta(model).loc[row], model.coefficients - others.coefficients)


@pytest.mark.parametrize("cutoff", [1e-9, 0.5, 5, 29, np.inf])
def test_outlier_test_misses_no_row_within_its_cutoff(cutoff):
    model = r.lm("y ~ x", table())
    bonferroni = 60 * r.pt(-abs(r.rstudent(model)), 27)
    count = max(1, (bonferroni <= cutoff).sum())
    assert_allclose(r.outlier_test(model, cutoff).bonf_p, np.sort(bonferroni)[:count])


def test_changing_a_result_leaves_the_model_alone():
    model = r.lm("y ~ x", table())
    before = r.cooks_distance(model)
    for result in (model.residuals, r.hatvalues(model), model.coefficients):
        result.iloc[:] = 0
    assert_array_equal(r.cooks_distance(model), before)


@pytest.mark.parametrize("seed", range(40))
def test_exact_fits_are_told_from_close_ones(seed):
    rng = np.random.default_rng(seed)
    n = int(10 ** rng.uniform(1, 3.5))
    x = rng.integers(0, 100, n) * 10.0 ** rng.integers(-3, 3) + rng.choice([0, 1000])
    y = rng.choice([0, 1, 1]) * rng.normal() * x + rng.normal() * 10.0 ** rng.integers(-3, 4)
    with pytest.warns(OddpointWarning, match="fits exactly"):
        assert r.rstudent(r.lm("y ~ x", {"x": x, "y": y})).isna().all()
    close = y + 1e-9 * abs(y).max() * rng.normal(size=n)
    assert np.isfinite(r.rstudent(r.lm("y ~ x", {"x": x, "y": close}))).all()
    y[2] += abs(y).max()
    test = r.outlier_test(r.lm("y ~ x", {"x": x, "y": y}))
    assert (test.rows[0], test.rstudent[2], test.p[2], test.signif) == (2, np.inf, 0, True)


@pytest.mark.parametrize("family", ["gaussian", "Gamma(link = 'log')", "quasipoisson"])
def test_an_exact_generalised_fit_judges_no_row(family):
    model = r.glm("y ~ g", family, {"y": [3, 3, 3, 7, 7, 7], "g": list("aaabbb")})
    with pytest.warns(OddpointWarning, match="fits exactly"):
        assert r.cooks_distance(model).isna().all()
    with pytest.raises(OddpointError, match="No row can be tested"):
        r.outlier_test(model)


@pytest.mark.parametrize("n", [10, 300, 5000])
def test_the_only_row_of_a_level_is_not_judged(n):
    frame = table(n, n).assign(g=np.resize(list("bc"), n))
    frame.loc[n // 2, "g"] = "a"
    model = r.lm("y ~ x + g", frame)
    for measure in MEASURES:
        assert np.flatnonzero(pd.DataFrame(measure(model)).isna().any(axis=1)).tolist() == [n // 2]


def test_a_timestamp_is_kept_and_its_copy_is_aliased():
    frame = table().assign(seconds=np.arange(30.0))
    frame["time"] = pd.Timestamp("2024-05-01") + pd.to_timedelta(frame.seconds, unit="s")
    model = r.lm("y ~ time + x + I(2 * time)", frame)
    assert model.aliased.tolist() == [False, False, False, True]
    assert_allclose(r.rstudent(model), r.rstudent(r.lm("y ~ seconds + x", frame)), atol=1e-6)


def test_a_constant_column_stays_aliased_in_a_long_table(monkeypatch):
    monkeypatch.setenv("ODDPOINT_KERNELS", "interpret")
    x = np.column_stack([np.ones(300_000), np.full(300_000, 2024.1)])
    assert fit_linear(x, np.arange(300_000.0)).aliased.tolist() == [False, True]


def test_a_row_that_aliasing_leaves_open_is_not_predicted():
    frame = table().assign(h=lambda d: np.where(d.g == "c", "u", "v"))
    model = r.lm("y ~ g + h", frame)
    new = r.predict(model, {"g": list("acad"), "h": list("vuuv")}, se_fit=True)
    assert_allclose(new.fit, [*frame.groupby("g").y.mean()[["a", "c"]], np.nan, np.nan])
    assert new.se_fit.isna().tolist() == [False, False, True, True]
    assert r.predict(model, {"g": ["d"], "h": ["u"]}, se_fit=True).fit.isna().all()


@pytest.mark.filterwarnings("ignore:.*fits exactly")
@pytest.mark.parametrize("formula", ["y ~ x + z + w", "y ~ 0 + I(0 * x)"])
@pytest.mark.parametrize("n", [1, 2, 4])
def test_a_fit_without_freedom_or_rank_still_answers(formula, n):
    model = r.lm(formula, table(n=n))
    assert model.summary().coefficients.p_value.isna().all()
    assert r.cooks_distance(model).isna().all()
    assert len(r.dfbetas(model)) == len(r.predict(model, table(n=n), se_fit=True).fit) == n


def test_compiled_fits_have_the_same_bits(monkeypatch):
    def answers(form):
        monkeypatch.setenv("ODDPOINT_KERNELS", form)
        model = r.lm("y ~ I(x * 1e-170) * g + I(-x) + I(z * 1e170)", table(), weights="w")
        return [model.coefficients, model.residuals, r.hatvalues(model)]

    for compiled, interpreted in zip(answers("compile"), answers("interpret"), strict=True):
        assert_array_equal(compiled, interpreted)


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [("I(x > 0) ~ x", "binomial", "at their bound"), ("w ~ x", "poisson", "whole counts")],
)
def test_a_doubtful_fit_warns(formula, family, message):
    with pytest.warns(OddpointWarning) as caught:
        r.glm(formula, family, table())
    assert any(message in str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: r.lm("~ x", d), "no response"),
        (lambda d: r.lm("y ~ 0", d), "no coefficient"),
        (lambda d: r.lm("g ~ x", d), r"response g is not numbers \(it holds 'a'\)"),
        (lambda d: r.lm("cbind(y, z) ~ x", d), "several columns"),
        (lambda d: r.lm("y ~ x + (1 | g)", d), "lmer"),
        (lambda d: r.lm("y ~ offset(g)", d), "g is not numbers"),
        (lambda d: r.lm("y ~ log(k - k)", d.assign(k=[1] * 30)), r"log\(k - k\) is infinite"),
        (lambda d: r.lm("y ~ x", d.assign(x=[1, np.inf, 2] * 10)), "x is infinite in row 1;"),
        (lambda d: r.lm("y ~ x", d.assign(x=np.nan)), "x is missing in 30"),
        (lambda d: r.lm("y ~ x", d[:0]), "No row"),
        (lambda d: r.lm("y ~ x", d, weights=[1, 2]), "one value for each"),
        (lambda d: r.lm("y ~ x", d, weights=d.w[::-1]), "another index"),
        (lambda d: r.lm("y ~ x", d, weights=d.w * 0), "weight of 0"),
        (lambda d: r.lm("y ~ x", d.rename(columns={"z": "x"})), "2 columns are named 'x'"),
        (lambda d: r.glm("k ~ x", d), "`data` is missing"),
        (lambda d: r.glm("k ~ x", "negbin", d), "`family` is 'negbin'"),
        (lambda d: r.glm("k ~ x", "binomial(link = 'probit')", d), "no probit link"),
        (lambda d: r.glm("g ~ x", "binomial", d), "not two outcomes"),
        (lambda d: r.glm("cbind(k, 2 - k) ~ x", "binomial", d), "counts of 0 or more"),
        (lambda d: r.rstudent(d), "`model` is a DataFrame"),
        (lambda d: r.predict(r.lm("y ~ x", d), d[["z"]]), "no column 'x'"),
        (lambda d: r.outlier_test(r.lm("y ~ x", d), n_max=0), "`n_max` is 0"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(OddpointError, match=message):
        call(table())


def test_a_mixed_model_is_tested_as_by_car():
    frame = table(n=60).assign(y=lambda d: d.y + 9 * (d.index == 7))
    model = r.lmer("y ~ x + (1 | g)", frame)
    found = r.outlier_test(model)
    assert found.rows.tolist() == [7]
    assert found.bonf_p[7] == pytest.approx(120 * r.pt(-r.rstudent(model)[7], 60 - 2 - 1 - 2))

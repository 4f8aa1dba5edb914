"""Mixed and Cox models as a user meets them. R's numbers are in the registry's cases."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from oddpoint import r
from oddpoint.errors import OddpointError, OddpointWarning


def trials(seed=1, subjects=8, items=6):
    rng = np.random.default_rng(seed)
    id, item = np.divmod(np.arange(subjects * items), items)
    x, noise = rng.normal(size=(2, len(id)))
    own, slope = rng.normal(size=(2, subjects))[:, id]
    y = own + rng.normal(size=items)[item] + (1 + slope) * x + noise / 2
    columns = {"id": id, "item": item, "x": x, "y": y, "event": rng.random(len(id)) < 0.7}
    return pd.DataFrame(columns).set_axis([f"t{i // 2}" for i in range(len(id))])


@settings(max_examples=4)
@given(st.integers(0, 2**32), st.sampled_from([8, 50]))
def test_lmer_is_generalised_least_squares_at_its_theta(seed, subjects):
    d = trials(seed, subjects)
    m = r.lmer("y ~ x + (x || id) + (1 | item)", d)
    by_id, by_item = (pd.get_dummies(d[name]).to_numpy(float) for name in ("id", "item"))
    x = np.column_stack([np.ones(len(d)), d.x])
    u = np.hstack([z * t for z, t in zip([by_id, by_id * x[:, 1:], by_item], m.theta, strict=True)])
    w = np.linalg.inv(u @ u.T + np.eye(len(d)))
    v = np.linalg.inv(x.T @ w @ x)
    to_residuals = w - w @ x @ v @ x.T @ w
    assert_allclose(m.coefficients, v @ x.T @ w @ d.y, atol=1e-9)
    assert_allclose(m.coefficient_table.std_error, m.sigma * np.sqrt(v.diagonal()))
    assert_allclose(d.y - m.fitted_values, to_residuals @ d.y, atol=1e-9)
    assert_allclose(r.hatvalues(m), 1 - to_residuals.diagonal())


def test_every_row_comes_back_in_place():
    d = trials()
    d.iloc[3, d.columns.get_loc("x")] = np.nan
    m, cox = r.lmer("y ~ x + (1 | id)", d), r.coxph("Surv(y, event) ~ x", d)
    results = [f(m) for f in (r.residuals, r.hatvalues, r.rstudent, r.cooks_distance)]
    results += [r.cooks_distance(r.influence(m)), m.disagreement, m.fitted_values]
    for result in (*results, r.residuals(cox), r.residuals(cox, "dfbeta").x):
        assert result.index.equals(d.index)
        assert np.flatnonzero(result.isna()).tolist() == [3]


def test_deletion_is_a_refit_and_reports_its_progress():
    d, seen = trials().iloc[::-1], []
    m = r.lmer("y ~ x + (1 | id)", d)
    found = r.influence(m, "id", progress=lambda *step: seen.append(step))
    refit = r.lmer("y ~ x + (1 | id)", d[d.id != 2])
    change = refit.coefficients - m.coefficients
    assert_allclose(found.dfbeta.loc[2], change, atol=1e-4)
    assert_allclose(found.dfbetas.loc[2], change / refit.coefficient_table.std_error, atol=1e-3)
    assert found.cooks_distance.index[found.unit_of_row].tolist() == d.id.tolist()
    assert seen == [(done, 8) for done in range(1, 9)]
    assert len(r.influence(m, ["id", "event"]).dfbeta) == d.groupby(["id", "event"]).ngroups


def test_a_slope_far_from_zero_is_not_steady():
    d = trials()
    assert r.lmer("y ~ x + (x | id)", d).is_steady
    with pytest.warns(OddpointWarning, match="not steady"):
        m = r.lmer("y ~ x + (x | id)", d.assign(x=d.x + 2000))
    assert not m.is_steady


def test_coxph_warns_of_a_level_without_events():
    with pytest.warns(OddpointWarning, match="eventTRUE did not settle"):
        r.coxph("Surv(y, event) ~ x + event", trials())


@pytest.mark.parametrize(
    ("fit", "formula", "message"),
    [
        (r.lmer, "I(0 * x + 3) ~ (1 | id)", "fits exactly"),
        (r.lmer, "I(id / 3) ~ x + (1 | id)", "fits exactly"),
        (r.lmer, "y ~ (factor(item) | id)", "48 random effects for 48 rows"),
        (r.lmer, "y ~ x + (0 | id)", "is empty"),
        (r.lmer, "I(1 / item) ~ (1 | id)", "infinite in row t0"),
        (r.coxph, "y ~ x", "needs the response"),
        (r.coxph, "Surv(x, y, event) ~ item", "needs the response"),
        (r.coxph, "Surv(y, event) ~ x + (1 | id)", "no random terms"),
        (r.coxph, "Surv(y, item) ~ x", "which is the event"),
        (r.coxph, "Surv(y, item > 9) ~ x", "has an event"),
    ],
)
def test_what_cannot_be_fitted_is_refused(fit, formula, message):
    with pytest.raises(OddpointError, match=message):
        fit(formula, trials())

"""Screening by a fitted model."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import oddpoint as op
from oddpoint import r
from oddpoint.cli import main

MEASURES = {
    "rstudent": r.rstudent,
    "residual": r.rstandard,
    "cooks": r.cooks_distance,
    "leverage": r.hatvalues,
    "dffits": r.dffits,
    "dfbetas": lambda model: r.dfbetas(model).abs().max(axis=1),
}
FORMULAS = [
    "y ~ x + a + offset(w)",
    "y ~ poly(x, 2) + site + ordered(a)",
    "k ~ scale(x) + I(id > mean(id)) + I(k %% 3 / sd(x)) + as.numeric(factor(a))",
    "k ~ scale(x) * a",
]
MIXED = "y ~ x + (1 | id)"


def table(seed=1, n=60):
    rng = np.random.default_rng(seed)
    x, id = rng.normal(size=n), np.arange(n) % 10
    columns = {"y": 2 * x + rng.normal(size=10)[id] + rng.normal(size=n), "x": x, "id": id}
    columns |= {"a": np.resize(["b", "A", "c"], n), "w": rng.uniform(1, 2, n)}
    columns |= {"k": rng.poisson(np.exp(1.5 + x / 2)), "site": np.arange(n) * 3 // n}
    return pd.DataFrame(columns, index=range(1, n + 1))


def test_the_seeded_example_flags_row_121():
    result = op.screen(op.sample_data("seeded"), model="y ~ x")
    assert (result.method, result.flagged.index.tolist()) == ("rstudent", [121])
    assert result.explain(121).text.startswith("y is 95 where the model predicts 78.11; it moves")
    assert "cutoff 3.635" in result.methods_text()
    assert "3.635" in str(result)


@pytest.mark.parametrize("method", MEASURES)
@pytest.mark.parametrize("formula", FORMULAS)
def test_each_group_has_the_bits_of_its_own_fit(method, formula):
    family = "quasipoisson" if formula.startswith("k") else None
    options = {"model": formula, "method": method, "family": family, "weights": "w"}
    frame = table(n=150).assign(site=np.arange(150) % 5)
    frame.loc[(frame.site == 1) & (frame.a == "A"), "a"] = "b"
    frame.loc[3, "a"], frame.loc[4, "y"], frame.loc[5, "w"], frame.loc[6, "y"] = "z", 1e12, 0, None
    result = op.screen(frame, by="site", **options)
    for site, rows in frame.groupby("site"):
        model = (
            r.glm(formula, family, rows, weights="w")
            if family
            else r.lm(formula, rows, weights="w")
        )
        assert_array_equal(result.table.score[rows.index], MEASURES[method](model).abs())
        assert_array_equal(result.reference[site].coefficients, model.coefficients)
        weighted = rows.index[rows.w > 0]
        assert_array_equal(result.table.predicted[weighted], model.fitted_values[weighted])
        alone = op.screen(rows, **options)
        assert result.explain(rows.index[-1]).text == alone.explain(rows.index[-1]).text


@pytest.mark.filterwarnings("error")
def test_a_group_that_cannot_be_fitted_costs_the_others_nothing(kernel_form):
    frame = table(n=280).assign(site=np.arange(280) // 40, p=lambda d: d.k + 1.0).iloc[:-37]
    frame.loc[frame.site == 1, "p"] = 2.0
    frame.loc[frame.site == 2, "x"] = np.arange(40) % 2
    frame.loc[frame.site == 3, "a"] = "c"
    frame.loc[frame.site == 4, "p"] = np.exp(np.random.default_rng(1).normal(0, 3, 40))
    options = {"model": "p ~ poly(x, 2) + a", "family": "Gamma", "method": "dffits"}
    found = op.screen(frame, by="site", **options).table
    causes = {1: "fits exactly", 2: "distinct", 3: "only the level", 4: "range", 6: "too few"}
    for site, rows in frame.groupby("site"):
        if site in causes:
            assert found.reason[rows.index].str.contains(causes[site], na=False).all()
        else:
            assert_array_equal(found.score[rows.index], op.screen(rows, **options).table.score)


def test_each_groups_cox_model_is_its_own():
    frame = table(n=150).assign(site=np.arange(150) % 5)
    frame.loc[(frame.site == 1) & (frame.a == "A"), "a"] = "b"
    frame.loc[frame.site == 2, "k"], frame.loc[6, "x"], frame.loc[7, "w"] = 0, None, 0
    formula = "Surv(y, k > 2 & y < mean(y) + 2) ~ scale(x) + a + strata(id) + offset(log(w))"
    found = op.screen(frame, model=formula, method="dfbetas", by="site").table
    assert found.reason[frame.site == 2].str.contains("has an event", na=False).all()
    for _, rows in frame[frame.site != 2].groupby("site"):
        alone = op.screen(rows, model=formula, method="dfbetas").table
        assert_allclose(found.score[rows.index], alone.score, rtol=1e-10)
        assert found.reason[rows.index].dropna().tolist() == alone.reason.dropna().tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "y ~ x + I(ordered(a) > 'b')"}, "levels of an ordered factor"),
        ({"model": "p ~ x + log(w)", "family": "poisson(identity)"}, "leave their range"),
        ({"model": "Surv(y, k > 2) ~ log(w)"}, "has an event"),
    ],
)
def test_a_refused_group_has_the_reason_that_it_has_alone(options, cause):
    frame = table(n=120).assign(p=lambda d: d.k + 9.0)
    is_odd = frame.site == 1
    frame.loc[is_odd & (frame.a == "b"), "a"] = "c"
    frame.loc[is_odd, "p"] = np.maximum(20 * frame.x, 0).round()
    frame.loc[is_odd, "k"], frame.loc[50, "w"] = 0, 0
    with pytest.raises(op.OddpointError, match=cause):
        op.screen(frame[is_odd], **options)
    found = op.screen(frame, by="site", **options).table
    assert found.reason[is_odd].str.contains(cause, na=False).all()
    assert found.score[~is_odd].notna().all()


def test_chance_does_not_depend_on_which_groups_are_fitted_together():
    frame = table(n=120)
    frame.loc[(frame.site == 1) & (frame.a == "A"), "a"] = "c"
    options = {"family": "poisson", "method": "cooks", "by": "site"}
    # The same columns, but the second formula has group 1 fitted alone, after the others.
    models = "k ~ x + I(a == 'b')", "k ~ x + I(a == 'b' & as.numeric(factor(a)) > 0)"
    first, second = (op.screen(frame, model=model, **options).chance for model in models)
    assert_array_equal(first.expected_by_group, second.expected_by_group)


def test_counts_too_large_to_draw_have_no_rate_of_chance():
    result = op.screen(table().assign(k=lambda d: d.k * 1e20), model="k ~ x", family="poisson")
    assert result.table.score.notna().all()
    assert result.chance is None


@pytest.mark.parametrize(
    "options", [{"model": "k ~ x", "family": "poisson(sqrt)"}, {"model": "Surv(y, k > 2) ~ x"}]
)
def test_a_result_can_be_sent_to_another_process(options):
    result = op.screen(table(), by="site", **options)
    assert pickle.loads(pickle.dumps(result)).explain(1).text == result.explain(1).text


def test_every_row_without_a_verdict_has_its_reason():
    frame = table().assign(site=np.repeat(["n", "few", "flat"], [45, 3, 12]), k=lambda d: d.k + 1.0)
    frame.loc[[1, 2, 3], "k"] = [np.nan, 0, -1]
    frame.loc[4, "w"], frame.loc[5, "a"], frame.loc[49:, "y"] = 0, "alone", 7
    result = op.screen(frame, model="y ~ log(k) + a", by="site", weights="w")
    reasons = result.table.reason
    assert reasons[:4].tolist() == [
        "missing value in 'k'",
        "log(k) is infinite",
        "log(k) is undefined",
        "its weight is 0",
    ]
    assert "leverage 1" in reasons[5]
    assert reasons[46].startswith("too few rows: 3 complete rows for 3 coefficients")
    assert reasons[60].startswith("the model fits exactly")
    assert reasons.isna().equals(result.table.flagged.notna())
    assert result.counts.assessed.sum() == 40


@pytest.mark.parametrize(
    "options",
    [
        {"method": "residual"},
        {"method": "leverage", "cutoff": 1},
        {"method": "residual", "family": "gaussian"},
        {"method": "residual", "model": "y ~ x + (1 | a)"},
        {"method": "rstudent", "model": "y ~ x + (1 | a)"},
    ],
)
def test_no_row_passes_where_none_could_be_flagged(options):
    with pytest.raises(op.OddpointError, match="no score can exceed the cutoff"):
        op.screen(table().head(11), **{"model": "y ~ x"} | options)


def test_a_binary_response_is_said_to_hide_wrong_outcomes():
    given = {"model": "k > 4 ~ w", "family": "binomial"}
    assert "whichever outcome" in op.screen(table(), **given).methods_text()
    assert "whichever outcome" not in op.screen(table(), **given, method="cooks").methods_text()


def test_a_variable_is_evaluated_before_incomplete_rows_are_left_out():
    frame = table().assign(w=lambda d: d.w.mask(d.x > 0.5))
    frame["high"] = frame.x > frame.x.mean()
    for formula in ("y ~ {} + w + (1 | id)", "Surv(exp(y), k > 3) ~ {} + w"):
        inside, before = (formula.format(term) for term in ("I(x > mean(x))", "high"))
        assert_array_equal(*(op.screen(frame, model=f).table.score for f in (inside, before)))


def test_a_survival_time_below_0_gets_a_note():
    frame = table().assign(w=lambda d: d.w.mask(d.index == 3, -1))
    assert "below 0 in 1 row" in op.screen(frame, model="Surv(w, k > 3) ~ x").notes[0]
    assert op.screen(table(), model="Surv(w, k > 3) ~ x").notes == []


def test_a_status_in_words_is_refused_with_the_way_to_write_it():
    with pytest.raises(op.OddpointError, match=r"which value is the event, as in Surv\(w, a == "):
        op.screen(table(), model="Surv(w, a) ~ x")


def test_verify_allows_refits_no_more_than_their_tier():
    result = op.screen(table(), model=MIXED, method="dfbetas", delete="id")
    assert result.rule.rounding(result) <= 2e-3 < result.table.score.max() / 50


def test_the_methods_count_the_units_that_were_deleted():
    result = op.screen(table(), model=MIXED, method="cooks", delete="id", cutoff="mean")
    assert f"for {len(result.flagged) // 6} of the 10 levels of id" in result.methods_text()


def test_the_explanation_names_the_coefficient_that_a_refit_changes_most():
    frame = table().assign(y=lambda d: np.exp(d.y / 4))
    frame.loc[7, ["x", "y"]] = 4, 0.5
    why = op.screen(frame, model="log(y) ~ x + a").explain(7)
    full, without = (r.lm("log(y) ~ x + a", d) for d in (frame, frame.drop(7)))
    predicted = np.exp(full.fitted_values[7])
    assert why.text == (
        f"y is 0.5 where the model predicts {predicted:.4g}; it moves the coefficient of x most, "
        f"from {without.coefficients.x:.3g} without it to {full.coefficients.x:.3g}"
    )
    assert why.columns.expected["y"] == pytest.approx(predicted)


def test_a_mixed_models_explanation_is_close_to_a_refit():
    frame = table(n=200)
    frame.loc[7, ["x", "y"]] = 3, 2
    text = op.screen(frame, model=MIXED).explain(7).text
    change = text.partition("coefficient of x most, from about ")[2]
    before, now = map(float, change.split(" without it to "))
    assert now == pytest.approx(r.lmer(MIXED, frame).coefficients.x, abs=0.005)
    assert before == pytest.approx(r.lmer(MIXED, frame.drop(7)).coefficients.x, abs=0.006)
    assert before - now > 0.04


def test_a_dot_leaves_out_what_serves_another_purpose():
    result = op.screen(table(), model="Y ~ .", by="site", id="id", exclude="k", weights="W")
    assert (result.options["model"], result.options["weights"]) == ("y ~ x + a", "w")


def test_a_faulty_cell_never_turns_a_predictor_into_a_factor():
    frame = table().round(2)
    typed = frame.assign(x=frame.x.astype(str).mask(frame.index == 9, "n.d."))
    with pytest.raises(op.OddpointError, match=r"row 9: 'n.d.'.*factor\(x\)"):
        op.screen(typed, model="y ~ x")
    clean = op.screen(frame.assign(x=frame.x.mask(frame.index == 9)), model="y ~ x")
    assert op.screen(typed, model="y ~ x", na="n.d.").table.equals(clean.table)
    levels = op.screen(frame.assign(site=frame.site.astype(str)), model="y ~ site")
    assert levels.reference[None].terms == ["(Intercept)", "site1", "site2"]


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y %H:%M"])
def test_dates_in_text_are_times_unless_they_could_be_levels(form):
    frame = table().assign(day=pd.date_range("2024-01-01", periods=60))
    typed = frame.assign(day=frame.day.dt.strftime(form))
    assert op.screen(typed, model="y ~ day").table.equals(op.screen(frame, model="y ~ day").table)
    twice = pd.concat([typed, typed.assign(y=typed.x)])
    with pytest.raises(op.OddpointError, match=r"factor\(day\) .* or as.numeric\(day\)"):
        op.screen(twice, model="y ~ day")
    for term, count in (("factor(day)", 60), ("as.numeric(day)", 2)):
        assert len(op.screen(twice, model=f"y ~ {term}").reference[None].terms) == count


@pytest.mark.parametrize("unit", [1e-200, 1e-160, 1e200])
@pytest.mark.parametrize("by", [None, "site"])
def test_residuals_that_cannot_be_squared_get_no_verdict(unit, by):
    with pytest.raises(op.OddpointError, match="too large or too small to square"):
        op.screen(table().assign(y=lambda d: d.y * unit), model="y ~ x", by=by)


def test_progress_is_reported_for_each_refit():
    result, seen = op.screen(table(), model=MIXED, method="cooks", delete="id"), []
    result.rule.fit(result.sample, lambda done, total: seen.append(done / total))
    assert_allclose(seen, np.arange(11) / 10)


def test_a_missing_code_stops_a_predictor_but_not_a_label():
    frame = table().assign(id=lambda d: d.id.replace(9, 999))
    with pytest.raises(op.OddpointError, match="'id' has 6 cells of 999"):
        op.screen(frame, model="y ~ x + id")
    assert op.screen(frame, model="y ~ x + factor(id)").table.flagged.notna().all()


def test_a_response_of_text_is_named_by_its_label():
    frame = table().assign(alive=lambda d: np.where(d.y > 0, "yes", "no"))
    result = op.screen(frame, model="alive ~ x", family="binomial", method="cooks")
    assert_array_equal(result.table.score, r.cooks_distance(r.glm("alive ~ x", "binomial", frame)))
    assert result.explain(1).text.startswith(f"alive is {frame.alive[1]!r}, which the model gives")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "~ x"}, "no response"),
        ({"model": "y ~ 0"}, "no coefficient"),
        ({"model": "y ~ x + factor(w)"}, r"Too few rows.*factor\(w\) has 59 of them"),
        ({"model": "y ~ s(x)"}, r"calls s\(\)"),
        ({"model": "y ~ xx"}, "no column 'xx'"),
        ({"model": 3}, "`model` is 3|is a int"),
        ({"method": "cooks"}, "needs `model`"),
        ({"model": "y ~ x", "columns": ["y", "x"]}, "leave `columns` out"),
        ({"model": "y ~ x", "transform": "log"}, "write it in the model"),
        ({"model": "y ~ x", "weights": "x"}, "The weight 'x' is -1.30316 in row 4"),
        ({"model": "y ~ x", "family": "poisson"}, "needs counts"),
        ({"model": "y ~ x", "family": "tweedie"}, "use one of 'gaussian'"),
        ({"model": "I(x > 0) ~ x", "family": "binomial"}, "did not converge"),
        ({"model": "y ~ x", "method": "cooks", "cutoff": "4/p"}, "`cutoff` is '4/p'"),
        ({"model": "y ~ x", "method": "cooks", "cutoff": "n > 1"}, "give a number above 0"),
        ({"model": "y ~ x", "method": "cooks", "delete": "id"}, "`delete` is not supported"),
        ({"model": MIXED, "family": "poisson"}, "Generalised mixed models are not"),
        ({"model": MIXED, "method": "dffits"}, "does not apply to a linear mixed model"),
        ({"model": "Surv(w, k > 3) ~ x", "method": "cooks"}, "'residual' and 'dfbetas'"),
        ({"model": "y ~ x + strata(a)"}, "for a Cox model"),
    ],
)
def test_what_cannot_be_done_is_named(options, message):
    with pytest.raises(op.OddpointError, match=message):
        op.screen(table(), **options)


@pytest.mark.parametrize(
    ("cutoff", "value"),
    [(0.5, 0.5), ("4/n", 4 / 60), ("4/(n-k-1)", 4 / 57), ("F", r.qf(0.5, 2, 58)), ("8*mean", None)],
)
def test_a_cutoff_is_a_number_or_a_rule_of_thumb(cutoff, value):
    result = op.screen(table(), model="y ~ x", method="cooks", cutoff=cutoff)
    assert set(result.table.cutoff) == {value or 8 * r.mean(result.table.score)}
    assert f"{result.table.cutoff[1]:.4g}" in result.methods_text()


@pytest.mark.parametrize(
    "options",
    [
        {"method": "rstudent", "alpha": 0.5},
        {"method": "residual", "threshold": 2},
        {"method": "cooks"},
        {"method": "dffits"},
    ],
)
def test_chance_is_the_count_of_flags_on_clean_data(options):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"x": rng.exponential(size=6000), "y": rng.normal(size=6000)})
    result = op.screen(frame, model="y ~ x", by=np.arange(6000) // 15, **options)
    expected = result.chance.expected
    assert abs(len(result.flagged) - expected) < 2.5 * expected**0.5


def test_the_chance_of_a_generalised_model_is_simulated_from_it():
    result = op.screen(
        table(n=600), model="k ~ x", family="poisson", method="residual", threshold=2
    )
    assert result.chance.simulated
    assert 20 < result.chance.expected < 40
    assert op.screen(table(), model="k ~ x", family="quasipoisson").chance is None


def test_advice_on_a_model_that_does_not_hold():
    frame = table(n=300).assign(rt=lambda d: np.exp(d.y / 2), ticks=lambda d: d.k * (d.id + 1))
    assert "residuals are skewed" in op.screen(frame, model="rt ~ a").notes[0]
    assert "quasipoisson" in op.screen(frame, model="ticks ~ x", family="poisson").notes[0]
    assert op.screen(frame, model="log(rt) ~ x + factor(id)").notes == []
    assert op.screen(frame, model="k ~ x", family="poisson").notes == []


@pytest.mark.parametrize("term", ["sin(x)", "log2(w)", "log(w, 2)", "I(x %% 0.3)"])
def test_nothing_is_claimed_of_a_function_without_promised_bits(term):
    text = op.screen(table(), model=f"y ~ {term}").methods_text()
    assert "may differ from R's" in text
    assert "validated" not in text
    assert "validated" in op.screen(table(), model="y ~ log(w, 3)").methods_text()


def test_a_new_row_scores_what_it_would_if_it_were_added(tmp_path):
    frame, formula = table(), "y ~ scale(x) + a + I(2 * x)"
    op.screen(frame[:50], model=formula, weights="w").reference.save(tmp_path / "lm.json")
    new = frame[50:].assign(a=lambda d: d.a.mask(d.index == 60, "unheard of"))
    result = op.screen(
        new, reference=tmp_path / "lm.json", alpha=0.9, model=formula.replace(" ", "")
    )
    added = r.rstudent(r.lm("y ~ x + a", frame[:51], weights="w"))
    assert_allclose(result.table.score[51], abs(added[51]))
    assert result.table.cutoff[51] == r.qt(0.9 / 18, 46, lower_tail=False)
    assert result.table.reason[60] == "a has a level that the reference does not"
    assert repr(float(frame.y[1])) not in (tmp_path / "lm.json").read_text("utf-8")


def test_a_damaged_reference_is_refused(tmp_path):
    path = tmp_path / "lm.json"
    op.screen(table(), model="y ~ x").reference.save(path)
    document = json.loads(path.read_text("utf-8"))
    document["groups"][0]["estimates"]["r"] = [[1.0]]
    path.write_text(json.dumps(document), "utf-8")
    with pytest.raises(op.OddpointError, match="damaged: the estimates do not fit"):
        op.screen(table(), reference=path)


def test_all_rows_of_an_influential_subject_are_flagged():
    frame = table().assign(y=lambda d: d.y + 6 * d.x * (d.id == 3))
    result = op.screen(frame, model=MIXED, method="cooks", delete="id", cutoff="10/n")
    assert result.flagged.index.equals(frame.index[frame.id == 3])
    assert result.table.cutoff[1] == 1
    assert result.tables["flagged units of id"].unit.tolist() == [3]
    assert result.explain(4).text.startswith("id '3' moves the coefficient of x most")


def test_a_fit_that_is_not_steady_claims_no_parity():
    result = op.screen(table(), model="y ~ x + (I(x + 2000) | id)")
    assert "not steady" in result.notes[0]
    assert "no agreement with R is claimed" in result.methods_text()
    assert "validated" not in result.methods_text()
    assert "lme4::lmer" in op.screen(table(), model=MIXED).methods_text()


def test_a_group_without_events_is_not_read_as_all_events():
    frame = table().assign(status=lambda d: np.where((d.site > 0) & (d.k > 3), 2, 1))
    result = op.screen(frame, model="Surv(w, status) ~ y", by="site")
    assert result.method == "residual"
    assert set(result.table.reason[frame.site == 0].str[:28]) == {"no complete row has an event"}
    alone = r.coxph("Surv(w, status) ~ y", frame[frame.site == 1])
    assert_array_equal(result.table.score[frame.site == 1], r.residuals(alone, "deviance").abs())


@pytest.mark.parametrize(("model", "panels"), [("y ~ x", 4), (MIXED, 4), ("Surv(w, k > 0) ~ x", 2)])
def test_every_panel_names_the_flagged_row(model, panels):
    frame = table()
    frame.loc[9, ["y", "w"]] = 30, 0.1
    result = op.screen(frame, model=model, method="residual", threshold=2.4)
    assert 9 in result.flagged.index
    axes = [*result.plot().axes, *result.plot("influence").axes]
    assert len(axes) == panels + 1
    assert all("9" in [text.get_text() for text in ax.texts] for ax in axes)


def test_the_command_takes_a_model(tmp_path):
    table().to_csv(tmp_path / "t.csv", index=False)
    options = ["--model", "k ~ x", "--family", "poisson", "-m", "cooks", "--cutoff", "8*mean"]
    done = CliRunner().invoke(main, ["screen", str(tmp_path / "t.csv"), *options])
    same = op.screen(table(), model="k ~ x", family="poisson", method="cooks", cutoff="8*mean")
    assert done.output.startswith(f"{len(same.flagged)} of 60 rows flagged"), done.output

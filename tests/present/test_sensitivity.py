"""A sensitivity analysis gives R's refits, and says when the conclusion changes."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import oddpoint as op
from oddpoint.cli import main

ALL, UNFLAGGED, CORRECTED = "all rows", "without flagged rows", "with corrections"


@pytest.fixture
def trials():
    random, n = np.random.RandomState(4), 120
    table = pd.DataFrame({"id": np.arange(n) // 10, "g": np.resize(list("abc"), n)})
    table["x"], table["ok"] = random.normal(size=n).round(2), (np.arange(n) % 7 > 0) * 1
    table["y"] = (10 + table.x + random.normal(size=12)[table.id] + random.normal(size=n)).round(2)
    table["k"] = random.poisson(3, n)
    table.loc[[5, 40], ["x", "y"]] = [[-2.5, 95.0], [-2.0, 110.0]]
    table.loc[9, "x"] = np.nan
    return table


def screened(table, **options):
    return op.screen(table, "y", method="limits", upper=50, **options)


@pytest.mark.parametrize(
    ("formula", "options", "in_r", "tolerance"),
    [
        ("y ~ x + g", {}, "lm(f, d)", 1e-12),
        ("y ~ x", {"weights": "k"}, "lm(f, d, weights = k)", 1e-12),
        ("k ~ y + g", {"family": "poisson"}, "glm(f, poisson, d)", 1e-12),
        ("k ~ y", {"family": "quasipoisson"}, "glm(f, quasipoisson, d)", 1e-12),
        ("y ~ x + (1 | id)", {}, "suppressMessages(lme4::lmer(f, d))", 2e-3),
        ("Surv(y, k > 1) ~ x + g", {}, "survival::coxph(f, d)", 1e-12),
    ],
)
def test_each_run_is_rs(trials, live_r, tmp_path, formula, options, in_r, tolerance):
    result = screened(trials, where="ok == 1")
    result.review(tmp_path / "log").record(5, "error corrected", "Typo", column="y", new=9.5)
    found = result.sensitivity(formula, review=tmp_path / "log", **options)
    theirs = live_r(
        f"""Surv <- survival::Surv; all <- data.frame(id, g = letters[g], x, ok, y, k)
        fixed <- all; fixed$y[6] <- 9.5
        unlist(lapply(list(all, all[all$y <= 50, ], fixed), function(d) {{
          d <- d[d$ok == 1, ]; f <- {formula}; table <- coef(summary({in_r}))
          as.vector(table[, colnames(table) != "exp(coef)"])
        }}))""",
        g=np.resize([1.0, 2.0, 3.0], len(trials)),
        **{name: trials[name].to_numpy(float) for name in ("id", "x", "ok", "y", "k")},
    )
    table = found.table[["estimate", "std_error", "statistic", "p_value"]].dropna(axis=1, how="all")
    ours = [table.xs(rows, level="rows").T.to_numpy() for rows in (ALL, UNFLAGGED, CORRECTED)]
    np.testing.assert_allclose(np.ravel(ours), theirs, rtol=tolerance)


def test_a_changed_conclusion_is_said_and_the_data_stay(trials):
    before, result = trials.copy(), screened(trials)
    found = result.sensitivity("y ~ x + g")
    assert found.changed == {("x", UNFLAGGED): "changes sign"}
    assert found.conclusion.startswith("The conclusion changes. Without the flagged rows, x ")
    assert found.table.n["x"].tolist() == [119, 117]
    assert found.table.lower["x", UNFLAGGED] > 0 > found.table.upper["x", ALL]
    assert "changes sign" in repr(found)
    assert result.sensitivity("k ~ g", family="poisson").conclusion_changes is False
    pd.testing.assert_frame_equal(trials, before)
    pd.testing.assert_frame_equal(result.data, before)


def test_a_mixed_model_has_no_p_values_and_names_a_lost_group(trials):
    trials.loc[trials.id == 3, "y"] += 100
    found = screened(trials).sensitivity("y ~ x + (1 | id)")
    assert found.table.p_value.isna().all()
    assert "lme4 gives no p-values" in repr(found)
    assert "1 of the 12 levels of id: '3'" in " ".join(found.notes)
    text = found.result.methods_text(unit="trial", sensitivity=found)
    assert "Without the flagged trials, no trial was left for 1 of the 12 levels" in text


@pytest.mark.parametrize(
    ("lost", "formula", "left"),
    [
        ("c", "y ~ x + g", ["(Intercept)", "x", "gb"]),
        ("a", "y ~ x + g", ["x"]),
        ("a", "y ~ x * g", []),
        ("a", "y ~ 0 + g + x", ["gb", "gc", "x"]),
        ("b", "y ~ x + ordered(g)", ["x"]),
        ("a", "Surv(y, k > 1) ~ x + g", ["x"]),
        ("ab", "y ~ x + g", []),
        ("abc", "y ~ x", []),
    ],
)
def test_no_estimate_is_shown_beside_one_of_another_meaning(trials, lost, formula, left):
    trials.loc[trials.g.isin(list(lost)), "y"] += 100
    found = screened(trials).sensitivity(formula)
    assert list(found.table.estimate.xs(UNFLAGGED, level="rows").dropna().index) == left
    assert found.conclusion_changes
    assert found.notes
    assert found.plot().axes


def test_corrections_of_any_column_count_and_can_bring_a_row_within_where(trials, tmp_path):
    trials["g"] = trials.g.astype("category")
    result = screened(trials, where="ok == 1")
    review = result.review(tmp_path / "log")
    review.record(0, "error corrected", "Miscoded", column=["ok", "g"], new=[1, "b"])
    review.record(5, "error corrected", "Lost", column="y", new=None)
    seen = result.sensitivity(lambda t: {"b": (t.g == "b").sum(), "y": t.y.count()}, review=review)
    rows = trials[trials.ok == 1]
    assert seen.table.estimate.xs(CORRECTED, level="rows").tolist() == [
        (rows.g == "b").sum() + 1,
        len(rows),
    ]


def test_missing_codes_and_typed_numbers_are_read_as_in_the_screening(trials):
    typed = trials.assign(x=trials.x.fillna(-999), y=trials.y.astype(str))
    tables = (screened(t, na=[-999]).sensitivity("y ~ x").table for t in (trials, typed))
    pd.testing.assert_frame_equal(*tables)


def test_a_function_may_return_a_number_a_test_or_a_model(trials):
    result, clean = screened(trials), trials[trials.y <= 50]
    mean = result.sensitivity(lambda table: table.y.mean())
    assert mean.table.estimate.tolist() == [trials.y.mean(), clean.y.mean()]
    assert mean.conclusion_changes is None
    test = result.sensitivity(lambda table: stats.ttest_1samp(table.y, 9))
    assert test.table.p_value.iloc[1] == stats.ttest_1samp(clean.y, 9).pvalue
    model = result.sensitivity(lambda table: op.r.lm("y ~ x", table))
    pd.testing.assert_frame_equal(model.table, result.sensitivity("y ~ x").table)


def test_the_screenings_own_model_is_the_default(trials):
    result = op.screen(trials, model="k ~ y", family="poisson", method="cooks")
    expected = result.sensitivity("k ~ y", family="poisson")
    pd.testing.assert_frame_equal(result.sensitivity().table, expected.table)


@pytest.mark.parametrize(
    ("analysis", "options", "message"),
    [
        (None, {}, "Give the analysis"),
        ("y ~ z", {}, "'z'"),
        ("y ~ x", {"alpha": 5}, "`alpha`"),
        ("y ~ x + (1 | id)", {"family": "poisson"}, "`family`"),
        (lambda table: "text", {}, "holds no estimates"),
        (lambda table: None, {}, "returned nothing"),
    ],
)
def test_faults_are_named(trials, analysis, options, message):
    with pytest.raises(op.OddpointError, match=message):
        screened(trials).sensitivity(analysis, **options)


def test_the_command(trials, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trials.to_csv("trials.csv", index=False)
    words = "screen trials.csv -c y -m limits --upper 50 --by id --unit trial --json"
    words += " --sensitivity y~x+id --sensitivity-plot s.svg --methods-text m.txt"
    done = CliRunner().invoke(main, words.split(), catch_exceptions=False)
    found = json.loads(done.stdout)["sensitivity"]
    expected = screened(trials).sensitivity("y ~ x + id")
    assert [line["estimate"] for line in found["table"]] == expected.table.estimate.tolist()
    assert "Without the flagged trials, x changed sign" in (tmp_path / "m.txt").read_text("utf-8")
    assert (tmp_path / "s.svg").exists()


def test_a_function_may_return_a_fit_of_statsmodels(trials):
    from statsmodels.formula.api import ols

    result = screened(trials.dropna())
    theirs = result.sensitivity(lambda table: ols("y ~ x", table).fit()).table
    np.testing.assert_allclose(
        theirs.astype(float), result.sensitivity("y ~ x").table.astype(float)
    )

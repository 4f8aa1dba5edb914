"""What is particular to each method. The numbers themselves are parity cases."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oddpoint as op


class TestSingular:
    @pytest.mark.parametrize("method", ["mahalanobis", "mcd"])
    @pytest.mark.parametrize(
        ("name", "message"),
        [("maha_constant", "'batch' is constant"), ("maha_total", "'a', 'b' and 'total' are lin")],
    )
    def test_the_columns_at_fault_are_named(self, name, message, method, shipped):
        with pytest.raises(op.SingularError, match=message):
            op.screen(shipped(name), list(shipped(name).select_dtypes("number")), method=method)

    def test_near_dependence_is_refused_only_when_scores_would_be_noise(self, clean):
        frame = clean(50)
        honest = op.screen(frame).table.score
        close = op.screen(frame.assign(b=frame.a + 1e-4 * frame.b)).table.score
        np.testing.assert_allclose(close, honest, rtol=1e-5)
        with pytest.raises(op.SingularError, match="'a' and 'b' are linearly dependent"):
            op.screen(frame.assign(b=frame.a + 1e-7 * frame.b))

    @pytest.mark.parametrize(("offset", "dtype"), [(1e12, "float64"), (1e3, "float32")])
    def test_a_total_that_differs_only_by_rounding(self, offset, dtype, clean):
        frame = clean(50, 2) + offset
        with pytest.raises(op.SingularError, match="'total' are linearly dependent"):
            op.screen(frame.assign(total=frame.a + frame.b).astype(dtype))

    @pytest.mark.parametrize("fill", [9.97e36, 999999999, -1e12])
    @pytest.mark.parametrize(("n", "options"), [(50, {}), (8, {}), (50, {"missing": "pairwise"})])
    def test_a_row_of_fill_values_is_flagged(self, fill, n, options, clean):
        frame = clean(n)
        frame.loc[3] = fill
        result = op.screen(frame, keep_codes=True, **options)
        assert result.table.flagged[3]
        others = op.r.mahalanobis(frame, op.r.col_means(frame.drop(3)), op.r.cov(frame.drop(3)))
        assert result.table.score.tolist() == pytest.approx(others.tolist(), rel=1e-12)
        assert "1 row with wild values" in result.notes[0]
        assert "left out of the fit" in result.methods_text()

    def test_methods_for_more_columns_than_rows_are_named_and_work(self, clean):
        with pytest.raises(op.OddpointError, match=r"'lof', .*'tree' take more columns") as error:
            op.screen(clean(12, 20))
        assert "'mcd'" not in str(error.value)
        assert op.screen(clean(12, 20), method="lof").table.flagged.notna().all()

    def test_too_few_rows(self, clean):
        with pytest.raises(op.OddpointError, match="3 complete rows for 3 columns"):
            op.screen(clean(3))

    @pytest.mark.parametrize("unit", [1e-200, 1e-158, 1e200])
    def test_values_whose_squares_leave_the_range(self, unit, clean):
        frame, message = clean(20) * [unit, 1, 1], "'a' is too large or too small"
        for method in ("mahalanobis", "mcd", "lof", "zscore"):
            with pytest.raises(op.OddpointError, match=message):
                op.screen(frame, method=method)


@pytest.mark.parametrize(
    ("values", "options", "reason"),
    [
        ({"x": [1, 2, 3, 1e6]}, {}, "too few rows"),
        ({"x": [1, 2, 1e6]}, {"quartiles": 7}, "too few rows"),
        ({"x": [1, 2, 3, 1e6]}, {"method": "adjbox"}, "too few rows"),
        ({"x": [*range(9), 1e6]}, {"method": "zscore"}, "too few rows"),
        ({"x": [1, 1, 1, 1, 2, 9]}, {"method": "mad"}, "MAD of 'x' is zero"),
        ({"x": [0.1] * 10_000}, {"method": "zscore"}, "'x' is constant"),
        ({"x": [5] * 9}, {}, "'x' is constant"),
        ({"x": [1, 2, np.inf, np.inf, np.inf]}, {}, "infinite values"),
        ({"x": [1, 2, 3, 4, 5, 1e6], "y": [2, 1, 4, 3, 7, 0]}, {}, "cannot flag anything"),
        ({"x": [1, 2, 9], "y": [2, 1, 4]}, {"level": 0.2}, "too few rows"),
        ({"x": [1, 2, 9], "y": [2, 1, 4]}, {"cutoff": "exact"}, "too few rows"),
    ],
)
def test_a_rule_that_cannot_judge_says_so(values, options, reason):
    with pytest.raises(op.OddpointError, match=f"No row could be assessed: .*{reason}"):
        op.screen(values, **options)


def test_scores_stay_in_a_group_where_nothing_can_be_flagged(clean):
    frame = clean(26, 2)
    small = frame[:6]
    expected = op.r.mahalanobis(small, op.r.col_means(small), op.r.cov(small))
    table = op.screen(frame, by=frame.index.to_numpy() < 6).table[:6]
    assert table.score.tolist() == expected.tolist()
    assert table.flagged.isna().all()


class TestFences:
    @given(st.lists(st.integers(0, 30), min_size=5, max_size=40).filter(lambda x: len(set(x)) > 1))
    def test_flags_are_those_of_boxplot_stats(self, tenths):
        x = pd.Series(tenths) / 10
        assert op.screen(x).flagged.index.tolist() == op.r.boxplot_stats(x).out.index.tolist()

    def test_the_cell_its_side_and_its_severity(self):
        frame = pd.DataFrame({"a": np.arange(20.0), "b": np.arange(20.0)})
        frame.loc[19], frame.loc[0, "a"], frame.loc[1, "b"] = [35, -90], -16, np.nan
        table = op.screen(frame, method="tukey").table
        columns = ["column", "side", "severity", "outside"]
        assert table.loc[19, columns].tolist() == ["b", "low", "extreme", "b low and a high"]
        assert table.loc[0, columns].tolist() == ["a", "low", "mild", "a low"]
        assert table.reason[1] == "missing value in 'b'"

    def test_an_out_cell_flags_a_row_that_misses_another(self):
        frame = pd.DataFrame({"a": [*range(9), 99], "b": [*range(9), None]})
        assert op.screen(frame, method="tukey").table.flagged[9]

    def test_a_flat_box_flags_as_in_r_and_says_so(self):
        result = op.screen({"x": [1, 1, 1, 1, 1.0000001]})
        assert result.flagged.index.tolist() == [4]
        assert "has no length" in result.notes[0]


@pytest.mark.parametrize(
    ("draw", "said", "unsaid"),
    [
        (lambda g: 6 - g.binomial(5, 0.12, (900, 2)), "ratings", "adjbox|log"),
        (lambda g: g.binomial(1, 0.2, (900, 2)), "two kinds", "adjbox|log|lof"),
        (lambda g: g.negative_binomial(1, 0.25, (900, 2)), "log1p", "adjbox|a log "),
        (lambda g: g.lognormal(size=(900, 2)), "a log or sqrt.*adjbox", "log1p"),
        (lambda g: g.lognormal(size=(900, 2)) - 1, "adjbox", "log|sqrt"),
    ],
)
def test_advice_suits_the_data(draw, said, unsaid):
    x = draw(np.random.default_rng(0))
    notes = " ".join(op.screen(x, method="tukey").notes + op.screen(x, method="mcd").notes)
    assert re.search(said, notes)
    assert not re.search(unsaid, notes)


@pytest.mark.parametrize("method", ["tukey", "adjbox", "zscore", "mad"])
def test_one_side_is_flagged_alone(method, clean):
    frame = clean(200, 1)
    frame.loc[[0, 1], "a"] = -30, 70
    both, high = op.screen(frame, method=method), op.screen(frame, method=method, side="high")
    assert high.table.flagged.tolist() == (both.table.side == "high").tolist()
    assert high.explain(0).columns.side["a"] == ""
    assert high.chance.expected == pytest.approx(both.chance.expected / 2, rel=0.25)
    assert re.search("high side only|above (the|that column.s) me", high.methods_text())


class TestMcd:
    def test_the_seed_is_recorded_and_flags_are_rs(self, shipped):
        result = op.screen(shipped("mcd_clean"), method="mcd")
        assert result.options["seed"] == 1
        assert result.flagged.index.tolist() == [1, 8, 9, 10, 15, 19, 20]
        older = op.screen(shipped("mcd_clean"), method="mcd", robustbase="0.95")
        assert older.flagged.index.tolist() == [9, 15, 19]

    @pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
    def test_an_exact_fit_reports_its_line(self, unit):
        x = np.arange(1.0, 21)
        frame = pd.DataFrame({"x": x, "y": 2 * x + 1})
        frame.loc[[3, 11], "y"] += [0.5, -4]
        result = op.screen(frame * unit, method="mcd")
        assert result.flagged.index.tolist() == [3, 11]
        assert "18 rows lie on the line x - 0.5 y = " in result.notes[0]
        assert result.explain(3).columns.expected["y"] == pytest.approx(9 * unit)
        new = pd.DataFrame({"x": [30, 30], "y": [61, 61.01]}) * unit
        assert op.screen(new, reference=result.reference).table.flagged.tolist() == [False, True]

    @pytest.mark.parametrize("seed", range(40))
    def test_flags_are_cov_mcds_on_tied_data(self, seed):
        random = np.random.default_rng(seed)
        x = random.normal(size=(30, 2)).round(1)
        x[: random.integers(12, 19), 0] = 0
        weights = op.r.cov_mcd(x, warn=False).mcd_wt
        assert op.screen(x, method="mcd").table.flagged.tolist() == (weights == 0).tolist()

    def test_a_wild_row_does_not_make_the_columns_look_dependent(self, clean):
        frame = clean(50)
        frame.loc[0] = -99999999
        assert op.screen(frame, method="mcd").table.flagged[0]

    def test_how_often_each_row_is_flagged(self, clean):
        frame = clean(40, 6)
        runs = [op.screen(frame, method="mcd", seed=s).table.flagged for s in range(1, 7)]
        share = op.screen(frame, method="mcd").seed_stability(6)
        assert share.tolist() == pytest.approx(np.mean(np.array(runs, dtype=float), axis=0))


class TestLof:
    def test_it_finds_the_stray_point_between_two_clusters(self):
        x = np.random.default_rng(1).normal(scale=0.3, size=(121, 2))
        x[:60, 0], x[60:120, 0], x[120] = x[:60, 0] - 5, x[60:120, 0] + 5, 0
        assert not op.screen(x).table.flagged[120]
        assert "'lof'" in op.screen(x).notes[0]
        assert 120 in op.screen(x, method="lof").flagged.index

    def test_unscaled_it_is_dbscans(self, shipped):
        table = op.screen(shipped("lof_plain"), method="lof", min_pts=4, scale=False).table
        assert table.score[8] == pytest.approx(5.5337403)

    def test_neighbours_of_duplicates_are_explained(self, shipped):
        result = op.screen(shipped("lof_duplicates"), method="lof", min_pts=4)
        assert np.isinf(result.table.score[[6, 7]]).all()
        assert "equal rows" in result.notes[0]


class TestExplanations:
    def test_the_seeded_example_is_unusual_only_jointly(self):
        frame = op.sample_data("seeded")
        result = op.screen(frame)
        why = result.explain(121)
        assert why.only_jointly
        assert why.columns.expected["y"] == pytest.approx(
            np.polyval(np.polyfit(frame.x[:120], frame.y[:120], 1), 7)
        )
        assert result.explain(1).only_jointly is False

    @pytest.mark.parametrize("method", ["mahalanobis", "mcd", "lof"])
    def test_shares_sum_to_the_score(self, method, penguins):
        result = op.screen(penguins, by="species", method=method, transform={"body_mass_g": "log"})
        for label in (1, 15, 294):
            why = result.explain(label)
            assert why.columns.share.sum() == pytest.approx(why.score, rel=1e-11)
            assert why.axes is None or why.axes.share.sum() == pytest.approx(why.score, rel=1e-11)
            assert 2500 < why.columns.expected["body_mass_g"] < 6500

    def test_an_outlier_does_not_bend_what_is_expected_of_it(self, clean):
        frame = clean(60, 2)
        frame.loc[0, "a"] = 5
        why = op.screen(frame).explain(0)
        expected = np.polyval(np.polyfit(frame.b[1:], frame.a[1:], 1), frame.b[0])
        z = (frame.a.mean() - 5) / frame.a.std()
        assert why.text.startswith(
            f"a is 5, {z:.1f} SD below the mean, where the other columns suggest {expected:.4g} ("
        )
        assert "share" not in why.text

    def test_the_split_along_principal_axes(self):
        result = op.screen([[1, -1], [2, 2]], center=[0, 0], cov=[[1, 0.9], [0.9, 1]])
        assert result.explain(0).axes.variance.tolist() == pytest.approx([1.9, 0.1])
        assert result.explain(0).axes.share.tolist() == pytest.approx([0, 20])
        assert result.explain(1).axes.share.tolist() == pytest.approx([8 / 1.9, 0])

    def test_a_row_that_was_not_assessed(self, penguins):
        why = op.screen(penguins, by="species").explain(4)
        assert why.flagged is None
        assert "missing values" in str(why)

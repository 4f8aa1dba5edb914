"""Limits, percentiles, the formal tests and runs of answers; and ``side`` for every column rule."""

import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import oddpoint as op
from oddpoint import rules
from oddpoint.cli import main
from oddpoint.screening.screen import judge

NEEDED = {
    "limits": {"lower": -2, "upper": 2},
    "rolling": {"threshold": 2},
    "jump": {"threshold": 3},
}
BY_COLUMN = [name for name in rules.METHODS if "side" in rules.rule_class(name).options()]
seeds = st.integers(0, 2**32)


def untidy(seed):
    random = np.random.default_rng(seed)
    x = random.standard_t(2, (60, 2)).round(seed % 3)
    x[random.random(x.shape) < 0.1] = np.nan
    x[random.random(x.shape) < 0.01] = np.inf
    return pd.DataFrame(x, columns=["x", "y"]).assign(g=random.choice(3, 60, p=[0.7, 0.25, 0.05]))


def assert_r_agrees(result, live_r):
    checked = result.verify(r=live_r)
    assert checked.ok, repr(checked)
    assert checked.table["r_flagged"].equals(result.table["flagged"])
    np.testing.assert_array_equal(checked.table["r_score"], result.table["score"])


@settings(max_examples=50)
@given(
    seeds,
    st.sampled_from(
        [
            {"method": "limits", "lower": {"x": -1}, "upper": {"x": 2, "y": 1}, "side": "both"},
            {"method": "limits", "lower": -1, "upper": 0},
            {"method": "percentile"},
            {"method": "percentile", "lower": 0, "upper": 0.4},
            {"method": "grubbs"},
            {"method": "rosner"},
            {"method": "rosner", "k": 8, "alpha": 0.2},
        ]
    ),
    st.sampled_from(["both", "low", "high"]),
)
def test_r_gives_the_same_bits_for_untidy_columns(live_r, seed, options, side):
    result = judge(untidy(seed), columns=["x", "y"], by="g", **{"side": side} | options)
    assert_r_agrees(result, live_r)


@pytest.mark.parametrize("method", ["grubbs", "rosner"])
def test_critical_values_are_rs_far_out_in_the_tail(method, live_r):
    x = np.random.default_rng(0).normal(size=3000)
    assert_r_agrees(op.screen(x, method=method, alpha=1e-5), live_r)


@settings(max_examples=20)
@given(seeds, st.integers(1, 8))
def test_r_gives_the_same_runs(live_r, seed, threshold):
    answers = np.random.default_rng(seed).choice(
        [1, 2, 3, np.nan], (30, 10), p=[0.5, 0.2, 0.1, 0.2]
    )
    assert_r_agrees(judge(answers, method="longstring", threshold=threshold), live_r)


@pytest.mark.parametrize("method", BY_COLUMN)
def test_the_two_sides_share_out_the_flags(method, live_r):
    x = np.random.default_rng(1).normal(size=60).round(1)
    x[[15, 40, 25]] = -12, 12, np.nan
    both, low, high = (
        op.screen({"x": x}, "x", method=method, side=side, **NEEDED.get(method, {}))
        for side in ("both", "low", "high")
    )
    assert sorted([*low.flagged.index, *high.flagged.index]) == both.flagged.index.tolist()
    for result, side, row in ((low, "low", 15), (high, "high", 40)):
        assert result.table.flagged[row]
        assert set(result.table.side.dropna()) == {side}
        assert result.not_assessed.equals(both.not_assessed)
        assert result.verify(r=live_r).ok
    assert not low.explain(15).columns.upper.iloc[0] < np.inf


def test_a_limit_itself_passes_and_an_infinite_value_does_not():
    rt = [199.9, 200, 3000, 3001, np.inf, np.nan]
    result = op.screen({"rt": rt}, "rt", method="limits", lower=200, upper=3000)
    assert result.table.flagged.tolist() == [True, False, False, True, True, pd.NA]
    assert result.explain(3).text == "rt is 3001, above the upper limit 3000"
    assert "its value was below 200 or above 3000." in result.methods_text()


@pytest.mark.parametrize("stream", [[], ["--stream"]])
def test_the_command_takes_limits_by_column(stream, tmp_path):
    (tmp_path / "t.csv").write_text("a,b,c\n1,5,99\n-1,5,98\n1,11,97\n20,-3,90\n")
    options = ["-m", "limits", "--lower", "a=0", "--upper", "b=10", *stream]
    output = CliRunner().invoke(main, ["screen", str(tmp_path / "t.csv"), *options]).output
    assert output.startswith("2 of 4 rows flagged"), output
    assert "a was below 0, or b was above 10" in output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "limits"}, "needs `lower`, `upper` or both"),
        ({"method": "limits", "upper": {"x": 1}}, "or both for 'y'"),
        ({"method": "limits", "lower": 1, "side": "high"}, "needs `upper`"),
        ({"method": "limits", "lower": 2, "upper": {"y": 1}}, "`upper` 1 for 'y'; swap them"),
        ({"method": "percentile", "upper": 97.5}, "give a number from 0 to 1"),
        ({"method": "percentile", "lower": 0.99}, "give the smaller quantile as `lower`"),
        ({"method": "rosner", "k": 70}, "the test needs 72"),
        ({"method": "longstring"}, "With 2 columns, no run can be longer"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(op.OddpointError, match=message):
        op.screen(untidy(1), ["x", "y"], **options)


@pytest.mark.parametrize("n", [2, 21, 41, 200])
def test_percentiles_flag_just_the_count_expected_by_chance(n):
    result = op.screen(np.random.default_rng(n).normal(size=n), method="percentile")
    assert result.chance.expected == pytest.approx(len(result.flagged))


@pytest.mark.parametrize("method", ["grubbs", "rosner"])
def test_a_formal_test_passes_even_steps_and_does_not_assess_a_constant(method):
    table = {"x": [*range(1, 31), *[5] * 8], "g": [1] * 30 + [2] * 8}
    result = op.screen(table, "x", method=method, by="g")
    assert result.table.flagged.tolist() == [False] * 30 + [pd.NA] * 8
    assert result.table.reason[30] == "column 'x' is constant"
    assert result.chance.at_least_one == pytest.approx(0.05, abs=0.01)
    with pytest.raises(op.OddpointError, match="change the units"):
        op.screen([1e308, -1e308, 1.7e308, 1, 2, 3], method=method)
    assert "all equal" in op.screen([1] * 30 + [1.0001], method=method).notes[0]


def test_rosners_plots_show_its_limits_and_steps():
    x = [*np.linspace(-1, 1, 22), 9, 9.1, 9.2]
    result = op.screen({"x": x}, "x", method="rosner", k=4)
    ends = [n.get_xdata()[0] for n in result.plot().axes[0].lines if n.get_label() == "limit"]
    assert min(ends) < -1
    assert 1 < max(ends) < 9
    (flags,) = [n for n in result.plot("deviates").axes[0].lines if n.get_label() == "flagged"]
    assert flags.get_ydata().tolist() == result.tables["steps"].statistic[:3].tolist()


def test_rosner_finds_outliers_that_mask_each_other_and_clears_none_that_it_did_not_reach():
    x = [*np.linspace(-1, 1, 22), 9, 9.1, 9.2]
    assert op.screen({"x": x}, "x", method="grubbs").flagged.empty
    result = op.screen({"x": x}, "x", method="rosner")
    assert result.tables["steps"].row.tolist() == [24, 23, 22]
    assert "a later step is significant" in result.explain(24).text
    short = op.screen({"x": [*np.linspace(-1, 1, 60), 12, 12]}, "x", method="rosner", k=1)
    assert short.table.flagged[60:].tolist() == [True, pd.NA]


def test_a_blank_breaks_a_run_but_clears_no_row_whose_run_it_could_complete():
    rows = [[1, 2, 2, 2, 2], [2, 2, None, 2, 1], [1, 2, None, 3, 3], [None, 1, 1, 1, 1], [None] * 5]
    answers = pd.DataFrame(rows, columns=list("abcde"), dtype=float)
    result = op.screen(answers, "a:e", method="longstring", threshold=3)
    assert result.table.flagged.tolist() == [True, pd.NA, False, True, pd.NA]
    assert result.explain(0).text == "4 answers in a row are 2, from b to e"
    assert [bar.get_height() for bar in result.plot().axes[0].patches] == [1, 2]


def test_a_run_does_not_skip_an_item_with_few_answers():
    answers = np.random.default_rng(0).integers(1, 6, (40, 12))
    answers[:, 5], answers[0] = 4, 2
    answers[1] = [1, 3, 3, 3, 3, 4, 3, 3, 3, 3, 1, 2]
    result = op.screen(pd.DataFrame(answers).add_prefix("q"), method="longstring", threshold=7)
    assert result.table.score[:2].tolist() == [12, 4]


def test_a_nested_bound_is_named():
    with pytest.raises(op.OddpointError, match="`upper` is"):
        op.screen({"x": [1.0, 2.0]}, method="limits", upper={"x": {"y": 1}})


def test_cells_with_equal_scores_are_explained_in_the_order_of_the_columns():
    table = pd.DataFrame([[0, 2] * 20]).add_prefix("c")
    text = str(op.screen(table, list(table), method="limits", upper=1).explain(0))
    assert re.findall(r"(c\d+) is", text) == ["c1", "c3", "c5"]

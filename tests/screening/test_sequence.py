"""``where`` and ``then``: each step is the screening of the rows that are left, and R agrees."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import oddpoint as op
from oddpoint import rules
from oddpoint.bridge import answers, registry
from oddpoint.bridge.r_side import definitions, rule_scripts
from oddpoint.bridge.values import decode


def make_trials(seed=3, n=120):
    random = np.random.default_rng(seed)
    trials = pd.DataFrame(
        {
            "id": random.choice(["a", "b", "c"], n),
            "acc": random.choice([1.0, 0.0, np.nan], n, p=[0.85, 0.1, 0.05]),
            "rt": (300 + random.lognormal(5.5, 0.5, n)).round(),
            "size": random.standard_t(3, n),
        }
    )
    trials.loc[[1, 2, 3, 4], "acc"] = 1
    trials.loc[[1, 2, 3, 4], "rt"] = [90, 9000, 2500, np.nan]
    return trials


@pytest.fixture
def trials():
    return make_trials()


def usual(trials):
    first = op.screen(trials, "rt", method="limits", lower=200, upper=3000, where="acc == 1")
    return first.then(method="zscore", threshold=2.5, by="id")


def run_script(result, folder, r):
    script = result.r_script(folder / "check.R")
    return r("capture.output(source(path, local = new.env()))", path=[str(script)])


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_it_is_the_same_as_selecting_rows_by_hand(seed):
    trials = make_trials(seed)
    correct = trials[trials.acc == 1]
    early = (correct.rt < 200) | (correct.rt > 3000)
    rt = correct[~early].groupby("id").rt
    late = abs(correct[~early].rt - rt.transform("mean")) / rt.transform("std") > 2.5
    result = usual(trials)
    steps = dict.fromkeys(early.index[early], 1) | dict.fromkeys(late.index[late], 2)
    assert result.table.step.dropna().to_dict() == steps
    assert trials.index[result.is_fine].equals(late.index[~late].drop(4))
    flow = result.flow
    assert flow.rows.tolist() == [120, len(late)]
    assert flow.outside.tolist() == [120 - len(correct), 0]
    assert flow.percent.tolist() == pytest.approx([100 * early.mean(), 100 * late.mean()])
    counts = result.flow_by().drop(columns="percent").groupby("step").sum()
    assert counts.equals(flow[counts.columns])


@pytest.mark.parametrize(
    "options",
    [
        {"columns": "rt", "method": "tukey"},
        {"columns": "rt", "method": "mad", "transform": "log"},
        {"columns": "rt", "method": "percentile", "lower": 0.05, "upper": 0.95},
        {"columns": ["rt", "size"], "cutoff": "exact", "adjust": "BH"},
        {"columns": ["rt", "size"], "method": "mcd", "nsamp": 10},
        {"columns": ["rt", "size"], "method": "lof"},
        {"model": "rt ~ scale(size)", "method": "cooks"},
    ],
    ids=str,
)
@pytest.mark.parametrize("by", [None, "id"])
def test_rows_outside_the_condition_have_no_influence(options, by, trials):
    picked = (trials.acc == 1) & (trials.id != "a")
    trials.loc[~picked, "rt"] = -999
    result = op.screen(trials, **options, by=by, where="acc == 1 and id != 'a'")
    alone = op.screen(trials[picked], **options, by=by)
    pd.testing.assert_frame_equal(
        result.table[picked], alone.table, check_dtype=False, check_exact=True
    )
    assert result.table.flagged[~picked].isna().all()
    assert result.counts.equals(alone.counts)


@pytest.mark.parametrize("method", rules.METHODS)
def test_every_rule_runs_from_a_protocol_as_a_later_step(method, tmp_path, live_r):
    topic = f"screen_{method}"
    case = next(case for case in registry.cases_of(topic) if getattr(case, "screening", None))
    alone = case.screening(decode(answers.load(topic).inputs[case.setup])["d"])
    data = pd.concat([alone.data.assign(gate=0), alone.data[:6].assign(gate=[1, 2] * 3)])
    data = data.iloc[np.roll(np.arange(len(data)), 6)]
    gate = {"columns": "gate", "method": "limits", "upper": 0.5, "where": "gate < 2"}
    op.Protocol((gate, *alone.protocol.steps), alone.protocol.shared).save(tmp_path / "p.toml")
    result = op.screen(data, protocol=tmp_path / "p.toml")
    np.testing.assert_array_equal(result.steps[1].table.score[6:], alone.table.score)
    assert result.table.flagged[6:].tolist() == alone.table.flagged.tolist()
    assert result.verify(r=live_r).table.r_flagged.equals(result.table.flagged)


def test_a_row_is_fine_only_if_every_step_assessed_it(trials):
    trials.loc[[3, 10], "size"], trials.loc[10, ["acc", "rt"]] = np.nan, (1, 500)
    result = op.screen(trials, "size").then("rt", method="zscore", where="acc == 1")
    first, second = (step.table.flagged for step in result.steps)
    assert (pd.isna(first[10]), second[10]) == (True, False)
    assert result.table.flagged.equals(first | second)
    assert result.table.reason[10] == "in step 1, missing value in 'size'"
    assert list(result.left_out) == ["id"]
    assert result.explain(10).text == result.table.reason[10]
    reasons = result.table.reason[~result.is_flagged].groupby(trials.acc, dropna=False).first()
    assert reasons[0] == "outside the condition acc == 1"
    assert reasons.iloc[-1] == "a value is missing for the condition acc == 1"


def test_a_model_as_a_later_step_is_written_up(trials, tmp_path):
    result = usual(trials).then(model="rt ~ size")
    assert "rt ~ size" in result.methods_text()
    for page in (result._repr_html_(), result.report(tmp_path / "r.html").read_text("utf-8")):
        assert "Step 1: limits of rt" in page
        assert "Step 3: rstudent of rt" in page


def test_a_flag_in_a_row_without_a_group_is_counted(trials):
    trials.loc[2, "id"] = None
    result = usual(trials)
    assert result.counts.flagged["(no group)"] == 1
    assert str(result).startswith(f"{len(result.flagged)} of 120 rows flagged")


def test_the_outputs_cover_every_step(trials, tmp_path):
    result = usual(trials)
    assert result.explain(2).text == "In step 1, rt is 9000, above the upper limit 3000"
    assert (result.explain(3).cutoff, result.explain(3).group) == (2.5, trials.id[3])
    words = " ".join(str(result).split())
    screened = int((trials.acc == 1).sum())
    assert f"Step 1: limits of rt {screened} 2 ({200 / screened:.1f}%) 1" in words
    assert "flagged in 1 flagged in 2" in words
    titles = [part.get_suptitle() for part in result.plot().subfigs]
    assert [("Step 1" in t, "Step 2" in t) for t in titles] == [(True, False), (False, True)]
    assert result.plot("scores", step=2).get_suptitle() == titles[1]
    assert result.plot("contributions", label=3).axes
    with pytest.raises(op.OddpointError, match="shows one step"):
        op.plots.histogram(result)

    review = result.review(tmp_path / "log.jsonl")
    sheet = pd.read_csv(review.write_sheet(tmp_path / "sheet.csv"), index_col="row")
    assert sheet.cutoff[[2, 3]].tolist() == [0, 2.5]
    review.record(2, verdict="valid", reason="a sneeze")
    line = json.loads((tmp_path / "log.jsonl").read_text().splitlines()[-1])
    assert line["screening"]["earlier_steps"][0]["where"] == "acc == 1"


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("acc == 2", "No row meets `where`"),
        ("id == 'A'", "looks for 'A', which no row has in 'id'"),
        ("accuracy == 1", "no column 'accuracy'"),
        ("acc", "not true or false"),
        ("'acc' == 'acc'", "names no column"),
        ("print(acc)", "not supported"),
        (np.ones(120, dtype=bool), "give it as text"),
    ],
    ids=range(7),
)
def test_a_bad_condition_is_named(where, message, trials):
    with pytest.raises(op.OddpointError, match=message):
        op.screen(trials, "rt", where=where)


def test_a_bad_step_is_named(trials):
    first = op.screen(trials, "rt", method="limits", lower=0, where="id == 'a'")
    with pytest.raises(op.OddpointError, match="Step 2: No row is left"):
        first.then(where="id == 'b'")
    with pytest.raises(op.OddpointError, match="looks for 'A'"):
        first.then(where="id == 'A'")
    with pytest.raises(op.OddpointError, match="Step 2: `na` holds for all steps"):
        first.then(na=[0])
    with pytest.raises(op.OddpointError, match="one step of a sequence"):
        first.then().steps[1].sensitivity("rt ~ size")
    assert "looks for 'A'" in str(op.screen(trials, "rt", where="id != 'A'"))


@pytest.mark.parametrize("kind", [object, "string"])
def test_text_in_rows_that_a_step_does_not_screen_stops_nothing(kind, trials):
    def steps(table):
        first = op.screen(table, "rt", method="mad", transform="log", where="acc == 1")
        return first.then(model="rt ~ size", where="rt > 400")

    typed = trials.astype({"rt": str, "size": str})
    typed.loc[trials.acc != 1, ["rt", "size"]] = "timeout", "<0.1"
    typed = typed.astype({"rt": kind, "size": kind})
    result, clean = steps(typed), steps(trials)
    pd.testing.assert_frame_equal(result.table, clean.table)
    assert result.data.rt.eq("timeout").sum() == (trials.acc != 1).sum()
    assert result.sensitivity().table.equals(clean.sensitivity().table)
    assert result.explain(2).text == clean.explain(2).text
    typed.loc[1, "rt"] = "timeout"
    with pytest.raises(op.OddpointError, match=r"1 cell .* \(row 1: 'timeout'\)"):
        steps(typed)


@pytest.mark.parametrize("method", ["hampel", "tree"])
def test_a_step_that_flags_every_row_is_no_fault_of_the_next(method, trials):
    first = op.screen(trials, "rt", method="limits", upper=10)
    result = first.then(
        ["rt", "size"], method=method, by="id", **{"k": 2} if method == "tree" else {}
    )
    assert result.table.flagged.equals(first.table.flagged)
    assert result.summary().startswith("119 of 120 rows flagged, 1 not assessed")
    assert "In step 2" in result.methods_text()
    assert result.plot(fig=Figure()).subfigs[0].texts[0].get_text().startswith("Step 1: 119 of")


def test_flags_are_kept_if_the_next_step_has_too_few_rows(tmp_path, live_r):
    for readings in ([20, 85, 21], [85, 85, 85]):
        first = op.screen({"temp": readings}, method="limits", upper=50)
        result = first.then(method="hampel").then(method="mahalanobis", where="temp < 50")
        assert result.table.flagged.tolist() == [t == 85 or pd.NA for t in readings]
        assert result.verify(r=live_r).verdict == "identical"
        run_script(result, tmp_path, live_r)


def test_one_reading_goes_through_a_protocol(trials):
    saved = {"reference": op.screen(trials, "rt", method="mad").reference}
    steps = op.Protocol(({"method": "limits", "upper": {"rt": 3000}}, saved))
    found = [op.screen({"rt": rt}, protocol=steps).table.step.item() for rt in (9000, 2500)]
    assert found == [1, 2]


def test_the_headline_tells_rows_outside_from_those_not_assessed(trials):
    outside, lacking = (trials.acc == 0).sum(), trials.acc.isna().sum() + 1
    assert f"flagged, {outside} outside the condition, {lacking} not" in usual(trials).summary()


def test_a_condition_reads_cells_as_they_are_meant(trials):
    trials["code"] = ["007", "7", "12", "-9"] * 30
    trials.attrs["labels"] = {"acc": {0: "wrong", 1: "right"}}
    for where, rows in {"code > 7": 30, "code == '007'": 30, "code < 12": 60}.items():
        assert op.screen(trials, "rt", where=where, na=[-9]).within.sum() == rows
    assert (op.screen(trials, "rt", where="acc == 'right'").within == (trials.acc == 1)).all()


def test_r_repeats_a_sequence(trials, tmp_path, live_r):
    result = usual(trials).then(["rt", "size"], where="id != 'b'", by="id")
    checked = result.verify(r=live_r)
    assert checked.verdict == "identical"
    assert checked.table.r_flagged.equals(result.table.flagged)
    assert result.steps[2].verify(r=live_r).verdict == "identical"
    flagged, unassessed = len(result.flagged), len(result.not_assessed)
    last = run_script(result, tmp_path, live_r)[-1]
    assert last.startswith(f"All steps: {flagged} of 120 rows flagged, {unassessed} not assessed")


def test_r_decides_for_itself_which_rows_reach_a_step(trials, live_r):
    first = op.screen(trials, "rt", method="limits", upper=3000, where="id != 'a'", by="id")
    other = op.screen(trials, "rt", where="id != 'z'").plan.where
    assert not replace(first, plan=replace(first.plan, where=other)).verify(r=live_r)
    flags = first.is_flagged
    flags[np.flatnonzero(first.is_fine)[0]] = True
    wrong = replace(first, assessment=replace(first.assessment, flagged=flags))
    assert "Step 2 (zscore): mismatch" in repr(wrong.then(method="zscore").verify(r=live_r))


@pytest.mark.parametrize(
    "where",
    [
        "`größe é` %in% c('é\"', 'b') & size > -0.123456789",
        "time >= '2024-01-02T03:00' & day < '2024-04-01'",
        "rank > 'low' | (id == `größe é` and not is.na(acc))",
        "count == '100000' or rt > mean(rt, na.rm = TRUE)",
    ],
)
def test_r_reads_a_condition_as_we_do(where, trials, tmp_path, live_r):
    trials["größe é"] = ['é"', "b", "c"] * 40
    trials["time"] = pd.date_range("2024-01-01", periods=120, freq="h", tz="Europe/Berlin")
    trials["day"] = pd.date_range("2024-01-01", periods=120).date
    trials["rank"] = pd.Categorical(["low", "high"] * 60, ["low", "high"], ordered=True)
    trials["count"] = [100000, 1] * 60
    result = op.screen(trials, "rt", where=where)
    assert 0 < result.within.sum() < 120
    assert "R's flags are the same" in run_script(result, tmp_path, live_r)[-1]


def test_any_rules_can_share_one_script():
    seen = {}
    for method in rules.METHODS:
        for script in [*rule_scripts(rules.rule_class(method)), "steps", "script"]:
            for name in definitions([script]):
                assert seen.setdefault(name, script) == script, name
    assert not seen.keys() & {"left", "flagged", "x", "w", "group", "rule", "found", "stored"}


def test_polars_filters_by_the_result(trials):
    pl = pytest.importorskip("polars")
    table = pl.from_pandas(trials)
    result = usual(table)
    assert table.filter(result.is_flagged)["rt"].to_list() == result.flagged.rt.tolist()
    assert result.to_polars().filter("flagged")["step"].to_list() == [*result.table.step.dropna()]
    assert len(result.to_polars().filter(~pl.col("flagged"))) == len(table.filter(result.is_fine))


def test_one_reading_is_scored_against_a_reference(trials):
    reference = op.screen(trials, ["rt", "size"], by="id").reference
    expected = op.screen(trials, reference=reference).table.score[3]
    for reading in (trials.loc[3], trials.loc[3].to_dict()):
        assert op.screen(reading, reference=reference).table.score.tolist() == [expected]
    assert op.screen(trials.loc[3], reference=reference).table.index.tolist() == [3]
    with pytest.raises(op.OddpointError, match="missing value in 'size'"):
        op.screen({"id": "a", "rt": 500, "size": None}, reference=reference)
    column = trials.rt.set_axis(["rt", *map(str, range(119))])
    assert len(op.screen(column, reference=op.screen(column).reference).table) == 120

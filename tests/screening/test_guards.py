"""Nothing slips through, is altered or is lost: in memory, streamed and on Dask alike."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import oddpoint as op
from oddpoint.cli import main


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(params=["memory", "command", "stream", "dask"])
def verdicts(request, tmp_path):
    """Call it for the table of verdicts, by one of the four ways to screen."""

    def screen(frame, **options):
        if request.param == "memory":
            return op.screen(frame, **options).table
        if request.param == "dask":
            return op.screen(dd.from_pandas(frame, 3), **options).table.compute()
        frame.to_csv("d.csv", index=False)
        arguments = [
            "screen",
            "d.csv",
            "-o",
            "o.parquet",
            *["--stream"] * (request.param == "stream"),
        ]
        for name, value in options.items():
            arguments += [f"--{name.replace('_', '-')}", *[str(value)] * (value is not True)]
        done = CliRunner().invoke(main, arguments, catch_exceptions=False)
        if done.exit_code:
            assert not (tmp_path / "o.parquet").exists()
            raise op.OddpointError(done.output)
        return pd.read_parquet("o.parquet").reset_index(drop=True)

    return screen


def test_repeated_codes_stop_the_run_and_both_ways_go_on(verdicts, clean):
    frame = clean(18, 2)
    frame.loc[[2, 15], "a"] = -999
    with pytest.raises(op.OddpointError, match=r"'a' has 2 cells of -999.*na.*-999.*keep.codes"):
        verdicts(frame)
    assert verdicts(frame, keep_codes=True).flagged.notna().all()
    expected = op.screen(frame.replace(-999, np.nan)).table.score
    np.testing.assert_array_equal(verdicts(frame, na=-999).score, expected)


def test_a_code_of_one_column_stays_a_value_in_the_others(verdicts, clean):
    frame = clean(60, 1).assign(q=[1, 2, 4, 2, 99] * 12, kg=np.arange(60) * 7 % 50 + 64.0, g=99)
    assert (frame.kg == 99).any()
    with pytest.raises(op.OddpointError, match="q=99"):
        verdicts(frame, by="g")
    expected = op.screen(frame.replace({"q": {99: np.nan}})).table.score
    np.testing.assert_array_equal(verdicts(frame, by="g", na="Q=99").score, expected)
    np.testing.assert_array_equal(op.screen(frame, na={"a:q": [99]}).table.score, expected)


def test_compared_methods_share_the_codes_of_a_column(clean):
    clean(60, 1).assign(q=[1, 2, 4, 2, 99] * 12).to_csv("d.csv", index=False)
    CliRunner().invoke(main, "screen d.csv --na q=99 --compare lof -o o.csv")
    assert pd.read_csv("o.csv").flagged_lof.isna().sum() == 12


def test_a_lone_code_stops_the_run_only_if_it_escapes_a_flag(verdicts, clean):
    frame = clean(30, 2)
    frame.loc[4, "a"] = -7999
    with pytest.raises(op.OddpointError, match="1 cell of -7999"):
        verdicts(frame.assign(b=frame.b.mask(frame.index == 4)))
    assert verdicts(frame).flagged[4]


def test_options_choose_the_same_columns_and_groups(verdicts, clean):
    frame = clean(60, 5).assign(k=range(60), g=[1, 2, -9] * 20, who=np.arange(60) ** 2)
    frame["c"] = frame.c.where(frame.index > 45)
    expected = op.screen(frame, ["a", "b", "e"], by=frame.g.mask(frame.g < 0)).table.score
    for chosen in ({"exclude": "d"}, {"columns": "a:e", "exclude": "c:d"}):
        table = verdicts(frame, by="g", id="who", na=-9, **chosen)
        np.testing.assert_array_equal(table.score, expected)


def test_a_run_that_assesses_no_row_is_an_error(verdicts, clean):
    with pytest.raises(op.OddpointError, match="No row could be assessed: too few rows"):
        verdicts(clean(6, 2))


def test_a_wild_value_in_an_incomplete_row_is_pointed_out(verdicts, clean):
    frame = clean(40)
    frame.loc[[7, 8], "a"], frame.loc[7, "b"] = np.nan, 2000
    reason = verdicts(frame).reason
    assert reason[7].startswith("missing value in 'a'; yet 'b' lies more than 4 SD")
    assert reason[8] == "missing value in 'a'"


@pytest.mark.parametrize("method", ["mahalanobis", "mcd", "lof"])
def test_a_note_names_the_wild_row(method, clean):
    frame = clean(40).assign(g=["all"] * 39 + ["alone"])
    frame.loc[7, "a"], frame.loc[7, "b"], frame.loc[39, "c"] = np.nan, 2000, 2000
    assert "row 7 ('b') and row 39 ('c')" in op.screen(frame, by="g", method=method).notes[0]


@pytest.mark.parametrize(
    ("rest", "codes", "dtype"),
    [
        (range(1, 6), [99, 99], "int64"),
        (range(1, 6), [9, 9], "Int64"),
        (range(1, 8), [98, 98, 99, -99], "int64"),
        (range(0, 90000, 5000), [-99, -99], "int64"),
        (range(10, 30), [-99.9, -99.9], "float32"),
        (range(10, 30), [np.inf, -9999, -9999], "float64"),
    ],
)
def test_codes_of_each_kind(rest, codes, dtype):
    x = pd.Series([*rest, *rest, *codes], dtype=dtype)
    for transform in (None, "sqrt"):
        with pytest.raises(op.OddpointError, match="code for a missing value"):
            op.screen(x, transform=transform)
    named = [code for code in codes if np.isfinite(code)]
    assert len(op.screen(x, na=named).not_assessed) == len(named)


@pytest.mark.parametrize("rest", [range(18, 85), range(94, 97), range(100, 140), range(-80, 50)])
def test_the_same_numbers_near_the_rest_are_values(rest):
    code = -99 if min(rest) < 0 else 99
    assert op.screen(pd.Series([*rest, *rest, code, code])).not_assessed.empty


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("row", [0, 1498])
def test_codes_are_found_anywhere_in_an_array(order, row):
    x = np.array(np.random.default_rng(0).normal(size=(1500, 3)), order=order)
    x[row : row + 2, 1] = 999
    with pytest.raises(op.OddpointError, match="'1' has 2 cells of 999"):
        op.screen(x)


def test_a_label_can_say_that_a_code_is_no_answer():
    frame = pd.DataFrame({"q": [*range(1, 8), *range(1, 8), 8]})
    frame.attrs["labels"] = {"q": {1.0: "Never", 7.0: "Always", 8.0: "No answer"}}
    with pytest.raises(op.OddpointError, match=r"1 cell of 8 \('No answer'\).*na=\['q=8'\]"):
        op.screen(frame)
    assert len(op.screen(frame, na=[8]).not_assessed) == 1


def test_na_leaves_the_data_as_they_were(clean):
    frame = clean(20, 2).astype({"a": object})
    frame.loc[3, "a"], frame.loc[5, "b"] = "n.d.", -999
    result = op.screen(frame, na=["n.d.", -999], transform="log")
    assert result.data.equals(frame)
    assert result.table.reason.dropna().to_dict() == {
        3: "missing value in 'a'",
        5: "missing value in 'b'",
    }


def test_unflagged_keeps_the_rows_that_were_not_assessed(clean):
    frame = clean(30, 2)
    frame.loc[3, "a"], frame.loc[5, "b"] = np.nan, 200
    assert op.screen(frame).unflagged.equals(frame.drop(5))
    assert op.screen(dd.from_pandas(frame, 3)).unflagged.compute().equals(frame.drop(5))


def test_a_reference_never_replaces_a_table(clean, tmp_path):
    clean(20).to_csv("d.csv", index=False)
    before = (tmp_path / "d.csv").read_bytes()
    for read in (op.read_table, pd.read_csv, dd.read_csv):
        with pytest.raises(op.OddpointError, match="would replace"):
            op.screen(read("d.csv")).reference.save("d.csv")
    assert (tmp_path / "d.csv").read_bytes() == before
    for _ in range(2):
        op.screen(clean(20)).reference.save("fit.ref")


def test_the_report_gives_skipped_lines_by_number_only(clean, tmp_path):
    (tmp_path / "d.csv").write_text("Patient: Jane Doe\n" + clean(20).to_csv(index=False))
    result = op.screen(op.read_table("d.csv"))
    page = result.report("r.html").read_text(encoding="utf-8")
    assert "line 1" in page
    assert "Jane" not in page


@pytest.mark.parametrize("as_dict", [False, True])
def test_later_edits_of_the_input_change_nothing(as_dict, clean):
    x = clean(30, 2).to_numpy().copy()
    result = op.screen({"a": x[:, 0], "b": x[:, 1]} if as_dict else x)
    before = repr(result.explain(3))
    x[3] = 0
    assert repr(result.explain(3)) == before


@pytest.mark.parametrize("how", [{}, {"by": "g"}, {"by": "g", "method": "mad"}])
def test_dask_assigns_scores_to_their_own_rows(how, clean):
    frame = clean(90, 2).assign(g=["p", "q"] * 45)
    for start in (0, 30, 60):
        frame[start : start + 30].to_parquet(f"{start:02}.parquet", index=False)
    ddf = dd.read_parquet("*.parquet")[["a", "b", "g"]]
    scored = ddf.assign(score=op.screen(ddf, **how).table.score).compute()
    assert scored.a.tolist() == frame.a.tolist()
    assert scored.score.tolist() == op.screen(frame, **how).table.score.tolist()
    lof = op.screen(ddf, by="g", method="lof")
    with pytest.raises(op.OddpointError, match="to_frame"):
        ddf.assign(score=lof.table.score).compute()

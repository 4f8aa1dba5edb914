import json
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oddpoint as op
from oddpoint.review import log as log_file

FIX = {"column": "pressure_kpa", "new": 214.4}


def resorted(table):
    return table.iloc[::-1].reset_index(drop=True)


def test_a_verdict_keeps_the_row_its_score_and_its_reference(sensors, review_of, log):
    before, review = sensors.copy(), review_of(sensors)
    review.record(59, "Error Corrected", "Later interval", reviewer="AB", **FIX)
    record = json.loads(log.read_text())
    (entry,), (reference,) = record["verdicts"], record["screening"]["references"]
    assert entry["corrections"] == {"pressure_kpa": {"old": sensors.pressure_kpa[59], "new": 214.4}}
    assert entry["values"] == sensors.loc[59].to_dict()
    assert entry["score"] == review.result.table.score[59]
    assert reference["estimates"]["cov"] == review.result.reference["low"].cov.tolist()
    pd.testing.assert_frame_equal(review.result.data, before)


def test_a_later_verdict_replaces_an_earlier_one_by_appending(sensors, review_of, log):
    review = review_of(sensors)
    review.record(59, "unresolved", "Asked")
    first = log.read_bytes()
    review.record(59, "valid", "Answered")
    review.record(1, "valid", "Not a flag, so not in the yield")
    assert log.read_bytes().startswith(first)
    assert review.history.verdict.tolist() == ["unresolved", "valid", "valid"]
    assert review.verdicts.verdict.to_dict() == {59: "valid", 1: "valid"}
    assert (review.yield_.examined, review.yield_.waiting) == (1, 1)


@pytest.mark.parametrize("id", [None, "reading"])
@pytest.mark.parametrize(
    ("changes", "status", "changed", "errors"),
    [
        ({}, "correction not applied", "", 1),
        ({"pressure_kpa": 214.4}, "correction applied", "", 1),
        ({"pressure_kpa": 215.0}, "changed since review", "pressure_kpa", 0),
        ({"flow_l_min": 40.0}, "changed since review", "flow_l_min", 0),
    ],
)
def test_changes_are_told_apart(sensors, review_of, id, changes, status, changed, errors):
    review_of(sensors, id=id).record(59, "error corrected", "Later interval", **FIX)
    for column, value in changes.items():
        sensors.loc[59, column] = value
    review = review_of(resorted(sensors))
    assert review.verdicts.loc[101, ["status", "changed"]].tolist() == [status, changed]
    assert (review.yield_.errors, review.yield_.lapsed) == (errors, 1 - errors)


@pytest.mark.parametrize("named", [False, True])
def test_an_id_or_row_name_finds_a_row_whose_values_all_changed(sensors, review_of, named):
    table, options = (sensors.set_index("reading"), {}) if named else (sensors, {"id": "reading"})
    review_of(table, **options).record("R059", "valid", "Checked")
    table.loc[table.index[58], ["flow_l_min", "pressure_kpa"]] = [41.0, 222.0]
    assert review_of(table[::-1]).verdicts.changed.tolist() == ["flow_l_min and pressure_kpa"]


def test_a_deleted_row_gives_its_verdict_to_no_other(sensors, review_of):
    review_of(sensors).record(59, "valid", "Checked")
    review = review_of(sensors.drop(59).reset_index(drop=True))
    assert review.verdicts.status.to_dict() == {None: "not found"}


def test_added_columns_and_fifteen_digits_are_no_change(log):
    table = op.sample_data("seeded")
    op.screen(table).review(log).record(121, "valid", "Checked")
    op.screen(table).review(log).record(3, "valid", "Checked")
    saved = table.map(lambda x: float(f"{x:.15g}")).assign(note="new")
    assert set(op.screen(saved).review(log).verdicts.status) == {"unchanged"}


def test_duplicate_rows_and_labels_keep_their_own_verdicts(sensors, review_of):
    table = pd.concat([sensors, sensors.loc[[59]]])
    review = review_of(table)
    with pytest.raises(op.OddpointError, match="share the label"):
        review.record(59, "valid", "Which?")
    review.record(position=58, verdict="error corrected", reason="First", **FIX)
    assert review.yield_.examined == 1
    review.record(position=160, verdict="valid", reason="Second")
    table.iloc[58, table.columns.get_loc("pressure_kpa")] = 214.4
    assert review_of(resorted(table)).verdicts.status.to_dict() == {
        102: "correction applied",
        0: "unchanged",
    }


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sets(st.integers(0, 29), min_size=1, max_size=6))
def test_verdicts_follow_their_rows_through_any_order(seed, chosen):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.integers(0, 5, 30) / 10, "n": 2**60 + rng.integers(0, 2, 30)})
    table["note"] = rng.choice(np.array(["a", None]), 30)
    table.loc[0, "x"] = np.nan
    shuffled = table.sample(frac=1, random_state=seed).reset_index(drop=True)
    with tempfile.TemporaryDirectory() as folder:
        review = op.screen(table, "x").review(f"{folder}/log")
        for label in chosen:
            review.record(label, "valid", str(label))
        verdicts = op.screen(shuffled, "x").review(review.log).verdicts
    assert len(set(verdicts.index)) == len(chosen)
    for label, reason in verdicts.reason.items():
        assert shuffled.loc[label].equals(table.loc[int(reason)])


def test_a_correction_can_follow_the_table_and_name_several_columns(sensors, review_of):
    sensors.loc[59, "pressure_kpa"] = 214.4
    review = review_of(sensors)
    review.record(59, "error corrected", "Done already", old=227.0, **FIX)
    review.record(116, "corrected", "Both", column=["flow_l_min", "mode"], new=[None, "low"])
    assert review.verdicts.status.tolist() == ["correction applied", "correction not applied"]
    assert review.verdicts.correction[116] == "flow_l_min: 68.8 -> NA; mode: high -> low"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((59, "fine", "x"), {}, "use one of 'valid'"),
        ((59, "valid", " "), {}, "reason is missing"),
        ((999, "valid", "x"), {}, "No row has the label"),
        ((59, "error corrected", "x"), {}, "needs its `column`"),
        ((59, "valid", "x"), FIX, "goes with the verdict"),
        ((59, "error corrected", "x"), FIX | {"old": 1}, "the row holds"),
        ((59, "error corrected", "x"), FIX | {"new": "high"}, "give a number"),
        ((59, "error corrected", "x"), FIX | {"column": "presure_kpa"}, "Did you mean"),
        ((59, "error corrected", "x"), {"column": "flow_l_min", "new": 37.9}, "is the old one"),
    ],
)
def test_a_faulty_verdict_is_refused(sensors, review_of, log, arguments, options, message):
    with pytest.raises(op.OddpointError, match=message):
        review_of(sensors).record(*arguments, **options)
    assert not log.exists()


def test_a_number_that_is_both_a_label_and_an_id_is_not_guessed(sensors, review_of):
    review = review_of(sensors.assign(unit=range(160, 0, -1)), id="unit")
    with pytest.raises(op.OddpointError, match="id=102"):
        review.record(102, "valid", "Which?")
    review.record(id=102, verdict="valid", reason="This")
    assert review.verdicts.index.tolist() == [59]


@pytest.mark.parametrize("kept", [1, 12, 200, -2, -1])
@pytest.mark.parametrize("padding", [b"", b"\0" * 9])
def test_a_torn_line_loses_nothing_else(sensors, review_of, log, kept, padding):
    review_of(sensors).record(59, "valid", "Prüfung")
    first = log.read_bytes()
    review_of(sensors).record(1, "valid", "Torn")
    log.write_bytes(first + log.read_bytes()[len(first) :][:kept] + padding)
    with warnings.catch_warnings(record=True, action="always") as caught:
        review_of(sensors).record(116, "valid", "After")
        reasons = review_of(sensors).history.reason.tolist()
    assert reasons == ["Prüfung", *["Torn"] * (kept == -1), "After"]
    assert any("Line 2" in str(warning.message) for warning in caught) == (kept != -1)


def test_two_writers_lose_nothing(sensors, review_of, log):
    script = (
        "import sys, oddpoint as op\n"
        "review = op.screen(op.sample_data('sensors')).review(sys.argv[1])\n"
        "for row in range(1, 26): review.record(row, 'valid', sys.argv[2])"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, log, name]) for name in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    review = review_of(sensors)
    assert (len(review.history), len(review.verdicts)) == (50, 25)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\n1,2\n", "not a review log"),
        ('{\n "format": "oddpoint reference"\n}', "not a review log"),
        ('{"format": "oddpoint review", "version": 2}', "upgrade"),
        ('{"format": "oddpoint review", "version": 1, "verdicts": [{}]}', "damaged"),
    ],
)
def test_another_file_is_never_taken_for_a_log(sensors, review_of, log, content, message):
    log.write_text(content)
    with pytest.raises(op.OddpointError, match=message):
        review_of(sensors)


@pytest.mark.parametrize("method", ["mcd", "lof", "tukey", "adjbox", "zscore", "mad"])
def test_every_method_can_be_reviewed(log, method):
    review = op.screen(op.sample_data("penguins"), by="sex", method=method).review(log)
    for label in (1, 4):
        review.record(label, "unresolved", "Asked")
    assert json.loads(log.read_text().splitlines()[0])["screening"]["references"][0]["estimates"]
    assert review.verdicts.index.tolist() == [1, 4]


def test_a_version_1_log_opens_and_grows(sensors, review_of, log):
    shutil.copy(Path(__file__).parent / "stored/version1.jsonl", log)
    review = review_of(resorted(sensors))
    assert review.verdicts.verdict.to_dict() == {101: "error corrected", 44: "valid"}
    review.record(44, "unresolved", "Second thoughts")
    assert (len(review.history), review.yield_.errors, review.yield_.unresolved) == (4, 1, 1)


def test_a_review_prints_in_any_code_page(sensors, review_of, log):
    assert repr(review_of(sensors).result.review(log.with_name("Łódź.jsonl"))).isascii()


def test_a_loop_of_verdicts_reads_the_log_only_after_another_writer(
    sensors, review_of, monkeypatch
):
    review, other, reads = review_of(sensors), review_of(sensors), []
    read = log_file.read
    monkeypatch.setattr(log_file, "read", lambda path: reads.append(path) or read(path))
    for row in [*range(1, 10), 3]:
        review.record(row, "valid", "Checked")
    assert len(reads) == 1
    other.record(20, "unresolved", "Asked")
    review.record(20, "valid", "Answered")
    assert len(reads) == 3
    assert review.verdicts.verdict.to_dict() == dict.fromkeys([*range(1, 10), 20], "valid")


def test_a_loop_gives_like_rows_the_keys_that_separate_reviews_would(tmp_path):
    table = pd.DataFrame({"x": [1.0, 2, 3, 4] * 3}, index=[0, 1, 2] * 4)
    result = op.screen(table, method="tukey")
    looped = result.review(tmp_path / "looped.jsonl")
    for step, position in enumerate(np.random.default_rng(1).integers(12, size=30).tolist()):
        fix = {"column": "x", "old": table.x.iloc[position - 1], "new": table.x.iloc[position]}
        verdict, given = ("valid", {}) if step % 7 else ("corrected", fix)
        for review in (looped, single := result.review(tmp_path / "single.jsonl")):
            review.record(position=position, verdict=verdict, reason="Checked", **given)
    assert looped.history.key.tolist() == single.history.key.tolist()

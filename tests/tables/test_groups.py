"""Groups are told apart, and found again, whatever the table came from."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest

import oddpoint as op

X = np.random.default_rng(0).normal(size=20)


def grouped(*values):
    return pd.DataFrame({"g": pd.Series([*values] * 10), "x": X})


def assessed(fitted, scored, tmp_path):
    op.screen(fitted, "x", by="g").reference.save(tmp_path / "r.json")
    return op.screen(scored, reference=tmp_path / "r.json").table.flagged.notna()[:2].tolist()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ((1, 2), ("1.0", "2.0")),
        (("0.50", "0,25"), (0.5, 0.25)),
        (np.float32([0.1, 0.2]), (0.1, 0.2)),
        ((100000, 7), ("1e+05", "07")),
        ((True, False), ("TRUE", "FALSE")),
        (("2024-05-01", "2024/05/02"), pd.to_datetime(["2024-05-01", "2024-05-02"])),
        (
            (dt.date(2024, 5, 1), dt.date(2024, 5, 2)),
            pd.to_datetime(["2024-05-01", "2024-05-02"], utc=True),
        ),
        (("2024-05-01T09:30", "2024-05-02T09:30"), ("2024-05-01 09:30:00", "2024-05-02 09:30:00")),
    ],
)
def test_the_same_number_or_date_matches(ours, theirs, tmp_path):
    assert assessed(grouped(*ours), grouped(*theirs), tmp_path) == [True, True]
    assert assessed(grouped(*theirs), grouped(*ours), tmp_path) == [True, True]


@pytest.mark.parametrize(
    ("fitted", "scored"),
    [
        (("AA", "Aa"), ("AA", "aa")),
        (("AA", "b"), ("AA", "B")),
        (("1.1", "1.2"), ("1.1", "1.10")),
        ((1, 100), ("1", "1E2")),
        ((1, 2**53), (1, 2**53 + 1)),
    ],
)
def test_a_lookalike_is_not_assessed(fitted, scored, tmp_path):
    assert assessed(grouped(*fitted), grouped(*scored), tmp_path) == [True, False]


def test_value_labels_name_groups_that_match_by_label_or_code(tmp_path):
    labelled = grouped(1, 2)
    labelled.attrs["labels"] = {"g": {1.0: "placebo", 2.0: "drug"}}
    assert op.screen(labelled, by="g").counts.index.tolist() == ["placebo", "drug"]
    assert assessed(grouped("placebo", "drug"), labelled, tmp_path) == [True, True]
    assert assessed(grouped(1, 2), labelled, tmp_path) == [True, True]
    labelled.attrs["labels"] = {"g": {1.0: "placebo"}}
    assert assessed(grouped(1, 2), labelled, tmp_path) == [True, True]


def test_polars_integers_with_a_null_stay_integers():
    groups = [2**60, 2**60 + 1] * 9 + [None, None]
    result = op.screen(pl.DataFrame({"g": groups, "x": X}), by="g")
    assert result.counts["rows"].to_dict() == {str(2**60): 9, str(2**60 + 1): 9}


def test_a_verdict_logged_with_value_labels_still_finds_its_row(tmp_path):
    op.screen(grouped("placebo", "drug")).review(tmp_path / "log.jsonl").record(3, "valid", "Seen.")
    coded = grouped(1, 2)
    coded.attrs["labels"] = {"g": {1.0: "placebo", 2.0: "drug"}}
    verdicts = op.screen(coded).review(tmp_path / "log.jsonl").verdicts
    assert verdicts.status.to_dict() == {3: "unchanged"}


def test_a_day_names_its_group_without_a_time():
    days = pd.to_datetime(["2024-01-02"] * 6 + ["2024-01-03"] * 6)
    result = op.screen(pd.DataFrame({"day": days, "x": [1.0, 2, 3, 5, 8, 13] * 2}), "x", by="day")
    assert result.counts.index.tolist() == ["2024-01-02", "2024-01-03"]

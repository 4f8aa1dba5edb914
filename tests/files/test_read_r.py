"""Files that R and haven wrote; data/make.R has the calls."""

import gzip
from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest

from oddpoint import OddpointError
from oddpoint.files import read_table

DATA = Path(__file__).parent / "data"
ANSWERS = {1: "no", 2: "maybe", 3: "yes", -99: "refused"}


def test_sequences_and_deferred_strings_equal_what_r_spells_out():
    assert b"deferred_string" in gzip.decompress((DATA / "recipes.rds").read_bytes())
    assert b"deferred_string" not in gzip.decompress((DATA / "spelled_out.rds").read_bytes())
    frame = read_table(DATA / "recipes.rds")
    pd.testing.assert_frame_equal(frame, read_table(DATA / "spelled_out.rds"), check_exact=True)
    assert frame["down"].tolist() == list(range(10, 0, -1))
    assert frame["integer"].isna().tolist()[:2] == [False, True]


@pytest.mark.parametrize("name", ["zstd.rds", "crowd.RData"])
def test_zstd_and_a_crowded_workspace(name):
    assert read_table(DATA / name)["x"].tolist() == [1.5, 2.5]


def test_what_only_r_can_read_is_not_called_damaged():
    with pytest.raises(OddpointError, match=r'only R.*load\(".*"\); saveRDS\(get\("d"\), '):
        read_table(DATA / "raw.RData", sheet="d")


@pytest.mark.parametrize("unpack", [bytes, gzip.decompress])
def test_a_file_cut_short_is_called_damaged(tmp_path, unpack):
    (tmp_path / "t.rds").write_bytes(unpack((DATA / "plots.rds").read_bytes())[:-40])
    with pytest.raises(OddpointError, match="damaged"):
        read_table(tmp_path / "t.rds")


@pytest.mark.parametrize("name", ["survey.rds", "survey.sav"])
def test_declared_codes_are_missing_in_every_type(name):
    frame = read_table(DATA / name)
    assert frame["whole"].tolist() == [1, pd.NA, 3]
    assert frame["item"].isna().tolist() == [False, True, False]
    assert frame["word"].fillna("?").tolist() == ["a", "?", "b"]


@pytest.mark.parametrize("name", ["survey.rds", "survey.sav", "survey.dta"])
def test_labelled_values_are_codes_unless_named_as_text(name):
    frame = read_table(DATA / name)
    assert frame["item"].dropna().tolist() == [3, 1]
    assert frame.attrs["labels"]["item"] == ANSWERS
    assert read_table(DATA / name, text=["item"])["item"].dropna().tolist() == ["yes", "no"]


@pytest.mark.parametrize("name", ["survey.sav", "survey.dta"])
def test_dates_and_times(name):
    frame = read_table(DATA / name)
    assert frame["day"].tolist() == [datetime(2024, 2, 1), pd.NaT, datetime(1850, 12, 31)]
    moments = [datetime(2024, 2, 1, 12, 30, 1, 250_000), pd.NaT, datetime(1950, 1, 1)]
    assert frame["moment"].tolist() == moments


def test_a_time_may_pass_24_hours():
    took = read_table(DATA / "survey.sav")["took"]
    assert took.tolist() == [timedelta(seconds=1), timedelta(hours=25), pd.NaT]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("EUC-KR", "서울"), ("Shift_JIS", "東京"), ("latin2", "Łódź"), ("mac_roman", "Zürich")],
)
def test_an_old_stata_file_in_a_named_encoding(tmp_path, encoding, word):
    path, raw = tmp_path / "t.dta", word.encode(encoding)
    pd.DataFrame({"city": ["#" * len(raw)]}).to_stata(path, version=117)
    path.write_bytes(path.read_bytes().replace(b"#" * len(raw), raw))
    assert read_table(path, encoding=encoding)["city"].tolist() == [word]
    with pytest.raises(OddpointError, match="cannot be decoded as 'ascii'"):
        read_table(path, encoding="ascii")

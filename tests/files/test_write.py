import contextlib
import json
import signal
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from oddpoint import OddpointError
from oddpoint.files import check_output, read_table, write_batches, write_table

FORMATS = ["csv", "tsv", "xlsx", "parquet"]
TABLE = pd.DataFrame(
    {
        "=label": ["007", "NA", "=1+1", "'=quoted", 'a,"b"\nc', "<r>é</r>"],
        "x": [0.1 + 0.2, -np.inf, np.nan, -2.5, 5e-324, 1.7976931348623157e308],
        "big": pd.array([2**63 - 1, None, -3, 0, 1, 2], "Int64"),
        "flagged": pd.array([True, None, False, True, True, True], "boolean"),
    },
    index=list("abcdef"),
)


@pytest.mark.parametrize("extension", FORMATS)
def test_values_come_back(tmp_path, extension):
    path = tmp_path / f"t.{extension}"
    write_table(TABLE, path)
    assert_frame_equal(read_table(path), TABLE, check_exact=True)


@pytest.mark.parametrize("extension", FORMATS)
def test_dates_categories_and_rows_with_no_value_come_back(tmp_path, extension):
    path = tmp_path / f"t.{extension}"
    days = pd.to_datetime(["2024-02-01 00:00:00", None, "2024-02-01 10:30:00"])
    write_table(pd.DataFrame({"g": pd.Categorical(["b", None, "a"]), "day": days}), path)
    frame = read_table(path)
    assert frame["g"].dropna().to_dict() == {1: "b", 3: "a"}
    assert pd.to_datetime(frame["day"], format="ISO8601").tolist() == days.tolist()


@pytest.mark.parametrize("extension", FORMATS)
@settings(max_examples=25)
@given(values=st.lists(st.floats(allow_nan=False)))
def test_floats_keep_their_bits(tmp_path_factory, extension, values):
    path = tmp_path_factory.getbasetemp() / f"bits.{extension}"
    x = np.array([0.5, -0.0, *values])
    write_table(pd.DataFrame({"x": x}), path)
    assert read_table(path)["x"].to_numpy().tobytes() == x.tobytes()


@pytest.mark.parametrize("extension", FORMATS)
def test_values_with_no_common_type_are_written_as_text(tmp_path, extension):
    frame = pd.DataFrame({"mixed": [1, "a"], "bin": pd.cut([1, 5], [0, 2, 6]), "x": [1, 2]})
    write_table(frame, tmp_path / f"t.{extension}")
    assert read_table(tmp_path / f"t.{extension}").loc[1].tolist() == ["1", "(0, 2]", 1]


def test_json(tmp_path):
    write_table(TABLE, tmp_path / "t.json")
    rows = json.loads((tmp_path / "t.json").read_text("utf-8"))
    assert rows[0] == {
        "_row": "a",
        "=label": "007",
        "x": 0.1 + 0.2,
        "big": 2**63 - 1,
        "flagged": True,
    }
    assert rows[1] == {"_row": "b", "=label": "NA", "x": "-Inf", "big": None, "flagged": None}
    assert [row["=label"] for row in rows] == TABLE["=label"].tolist()


def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame({"@a": ["=1+1", "-2+3", "-0.5"], "x": [-1.5, -2, 3]})
    write_table(frame, tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines == ['"\'@a","x"', '"\'=1+1",-1.5', '"\'-2+3",-2', '"-0.5",3']
    write_table(frame, tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), (-1.5, "n")]


def test_refusals(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("kept")
    with contextlib.suppress(OSError):  # Windows may refuse a symbolic link, or make none.
        (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    refused = {path.name: "replace the input" for path in tmp_path.iterdir()}
    for name, message in (refused | {"no/t.csv": "folder", "t.doc": "extension"}).items():
        with pytest.raises(OddpointError, match=message):
            check_output(tmp_path / name, [source])
        with pytest.raises(OddpointError, match=message):
            write_table(TABLE, tmp_path / name, inputs=[source])
    for frame in (pd.DataFrame({"x": np.zeros(2**20)}), pd.DataFrame({"x": ["a" * 40_000]})):
        with pytest.raises(OddpointError, match="CSV or Parquet"):
            write_table(frame, tmp_path / "t.xlsx")
    assert source.read_text() == "kept"
    assert len(list(tmp_path.iterdir())) == len(refused)


@pytest.mark.parametrize("extension", [*FORMATS, "json"])
def test_an_interrupt_leaves_the_old_file(tmp_path, extension):
    def frames():
        yield TABLE
        raise KeyboardInterrupt

    path = tmp_path / f"t.{extension}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_batches(frames(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals and permissions")
def test_sigterm_leaves_nothing_and_permissions_are_kept(tmp_path):
    script = (
        "import signal; from oddpoint.atomic import atomic_path\n"
        "with atomic_path('t.csv') as p: p.write_text('half'); signal.raise_signal(signal.SIGTERM)"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode
        == 128 + signal.SIGTERM
    )
    assert not list(tmp_path.iterdir())
    path = tmp_path / "t.csv"
    path.touch(mode=0o640)
    write_table(TABLE, path)
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_durations_are_written_in_hours(tmp_path, extension):
    frame = pd.DataFrame({"t": pd.to_timedelta([90_000, -0.5], unit="s"), "x": [1, 2]})
    write_table(frame, tmp_path / f"t.{extension}")
    assert read_table(tmp_path / f"t.{extension}")["t"].tolist() == ["25:00:00", "-00:00:00.5"]


def test_a_workbook_holds_awkward_cells_for_another_reader(tmp_path):
    words = ["<r>a & b</r>", " _x0041_ ", "bell\a\r\n", "=1+1"]
    days = pd.to_datetime(["2024-02-29 00:00", "2024-03-01 12:30", None, "1900-03-01 00:00"])
    frame = pd.DataFrame({"a<b": words, "x": [1e-300, 0.1 + 0.2, -np.inf, 1e20], "day": days})
    write_table(frame, tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    names, *rows = sheet.values
    assert (names, sheet.dimensions, sheet.freeze_panes) == (("a<b", "x", "day"), "A1:C5", "A2")
    assert [openpyxl.utils.escape.unescape(row[0]) for row in rows] == words
    assert [row[1] for row in rows] == [1e-300, 0.1 + 0.2, "-Inf", 1e20]
    assert [row[2] for row in rows] == [days[0], days[1], None, days[3]]

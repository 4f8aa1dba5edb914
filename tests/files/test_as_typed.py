"""Output carries the input's cells as they were typed, and never a cell that is out of date."""

import csv

import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from click.testing import CliRunner

from oddpoint import OddpointWarning, screen
from oddpoint.cli import main
from oddpoint.files import read_batches, read_table, write_batches, write_table
from oddpoint.review.sheet_cells import read_lines

TYPED = """\
country,choices,section,well,ok,mass
NA,"1,3",1.10,1E5,true,50.0
"NA",2,1.1,2E3,FALSE,-999
DE,"2,4",2.50,3E1,NA,49.50
,1,-,4E2,true,51
'=1+1,1,3,5E2,true,50.25
NA,"1,3",1.20,6E2,true,90.10
"""


def cells(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.csv").write_text(TYPED)
    return tmp_path / "in.csv"


def written(frame, source, name="out.csv"):
    write_table(frame, source.with_name(name), as_typed=True)
    return source.with_name(name)


def test_in_memory_and_streamed(source, monkeypatch):
    monkeypatch.setattr("oddpoint.files.delimited.BLOCK_BYTES", 30_011)
    source.write_text(TYPED + TYPED.partition("\n")[2] * 1000)
    table = read_table(source, na=-999)
    assert cells(written(table, source)) == cells(source)
    pd.testing.assert_frame_equal(read_table(source.with_name("out.csv"), na=-999), table)
    write_batches(read_batches(source, na=-999), source.with_name("s.csv"), as_typed=True)
    assert cells(source.with_name("s.csv")) == cells(source)


def test_edited_and_filtered_rows(source):
    table = read_table(source, na=-999)
    table.loc[1, "mass"], table.loc[2, "mass"], table.loc[3, "mass"] = 5.0, 7.5, None
    header, *rows = cells(source)
    expected = [[*rows[i][:-1], mass] for i, mass in [(5, "90.10"), (2, ""), (1, "7.5"), (0, "5")]]
    found = cells(written(table.loc[[6, 3, 2, 1]], source))
    assert [row[1:] for row in found] == [header, *expected]


@pytest.mark.parametrize("first", [0, 1])
def test_rows_numbered_afresh_get_no_other_rows_text(source, first):
    table = read_table(source).loc[[2, 1, 3]].set_axis(pd.RangeIndex(first, first + 3))
    assert [row[2] for row in cells(written(table, source))[1:3]] == ["1.1", "1.1"]


def test_a_file_that_changed_or_is_gone(source):
    table = read_table(source)
    source.write_text(TYPED.replace("90.10", "9.00"))
    assert cells(written(table, source))[-1][-1] == "90.1"
    source.unlink()
    with pytest.warns(OddpointWarning, match="not as they were typed"):
        assert len(cells(written(table, source))) == 7


@pytest.mark.parametrize("first", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("second", ["csv", "xlsx", "parquet"])
def test_a_missing_code_survives_every_format(source, first, second):
    path = written(read_table(source), source, f"first.{first}")
    again = read_table(written(read_table(path, na=-999), source, f"second.{second}"))
    assert again["mass"].tolist() == [50, -999, 49.5, 51, 50.25, 90.1]


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_review_sheets(source, extension):
    result = screen(read_table(source, na=-999), "mass")
    path = source.with_name(f"sheet.{extension}")
    result.review(source.with_name("log.jsonl")).write_sheet(path)
    (row,) = read_lines(path).values()
    assert [row[name] for name in ("country", "choices", "section", "well")] == [
        "NA",
        "1,3",
        "1.20",
        "6E2",
    ]


@pytest.mark.parametrize(("name", "gap"), [("in.sav", "-99"), ("in.dta", ".a")])
def test_the_command_keeps_the_codes_of_spss_and_stata(tmp_path, name, gap):
    path, out, labels = str(tmp_path / name), tmp_path / "out.csv", {"g": {1: "ctl", 2: "trt"}}
    typed = ["5.5", "6", "7", "8", "5", "6", "9", "7", "8", gap]
    frame = pd.DataFrame({"g": [1, 2] * 5, "x": [*map(float, typed[:-1]), -99]})
    if name == "in.sav":
        pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges={"x": [-99]})
    else:
        frame["x"] = [*frame["x"][:-1], "a"]
        gaps = {"x": ["a"]}
        pyreadstat.write_dta(frame, path, variable_value_labels=labels, missing_user_values=gaps)
    run = CliRunner().invoke(main, ["screen", path, "--by", "g", "--out", str(out)])
    assert "trt" in run.output
    assert [row[:2] for row in cells(out)[1:]] == [
        [g, x] for g, x in zip("12" * 5, typed, strict=True)
    ]


def test_the_text_cells_of_a_sheet_are_not_respelled(tmp_path):
    rows = [["well", "section", "x"], ["1E5", "1.10", 1.5], ["2E3", "1.1", -999]]
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        for i, row in enumerate(rows):
            sheet.write_row(i, 0, row)
    write_table(read_table(tmp_path / "in.xlsx", na=[-999]), tmp_path / "out.csv", as_typed=True)
    assert cells(tmp_path / "out.csv") == [list(map(str, row)) for row in rows]


@pytest.mark.parametrize("rows", [TYPED, "id,mass\n007,1.10\n8,2.50\n9,1e3\n10,4\n11,5\n"])
def test_the_command_writes_the_cells_that_it_read_though_the_file_has_changed(
    source, rows, monkeypatch
):
    source.write_text(rows)
    typed, out = cells(source), source.with_name("out.csv")

    def overwriting(*_):
        source.write_text(rows.replace("5", "6"))
        return ""

    monkeypatch.setattr("oddpoint.present.summary.summary", overwriting)
    command = ["screen", str(source), "-c", "mass", "--na", "-999", "-o", str(out)]
    assert CliRunner().invoke(main, command).exit_code == 0
    assert [row[: len(typed[0])] for row in cells(out)] == typed


def test_a_missing_code_among_numbers_is_shielded_like_any_formula(tmp_path):
    (path := tmp_path / "in.csv").write_text("id,mass\na,1.5\nb,=NA()\nc,2\n")
    write_table(read_table(path, na=["=NA()"]), tmp_path / "out.csv", as_typed=True)
    assert cells(tmp_path / "out.csv")[2] == ["b", "'=NA()"]

from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from oddpoint import OddpointError
from oddpoint.files import read_table

DATA = Path(__file__).parent / "data"


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_sheet_as_people_lay_it_out(tmp_path):
    day = datetime(2024, 2, 1)
    rows = [
        ["Spring survey"],
        [],
        [None, "site", "n", "x", "typed", "day"],
        [None, "NA", 1, 1.234, "1,5", day],
        [],
        [None, "007", None, "NA", "2,25", day],
        [None, "EU", 3, 2.345, "3", None],
        [],
        ["Measured by hand"],
    ]
    frame = read_table(workbook(tmp_path / "t.xlsx", notes=[["Read me"]], data=rows))
    assert frame["site"].to_dict() == {1: "NA", 2: "007", 3: "EU"}
    assert frame["n"].tolist() == [1, pd.NA, 3]
    np.testing.assert_array_equal(frame[["x", "typed"]].T, [[1.234, np.nan, 2.345], [1.5, 2.25, 3]])
    assert frame["day"].tolist() == [day, day, pd.NaT]
    assert frame.attrs["source"]["sheet"] == "data"


def test_several_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "t.xlsx", May=[["x"], [1], [2]], June=[["x"], [3], [4]])
    with pytest.raises(OddpointError, match=r"'May' and 'June'.*`sheet`"):
        read_table(path)
    with pytest.raises(OddpointError, match="no sheet 'July'"):
        read_table(path, sheet="July")
    for sheet in ("june", 3, "3"):
        assert read_table(path, sheet=sheet)["x"].tolist() == [3, 4]


def test_a_stray_cell_in_the_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ100000"] = 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(OddpointError, match="limit"):
        read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize("name", ["merged.xls", "merged.ods"])
def test_xls_and_ods_with_merged_cells(name):
    assert read_table(DATA / name).to_dict("list") == {"g": list("aabb"), "x": [1.5, 2.5, 3.5, 4.5]}


def test_a_merged_cell_spans_its_rows_but_a_title_or_a_note_is_no_row(tmp_path):
    rows = [["Spring survey"], [], ["g", "x"], ["a", 1], [None, 2], [7, 3], [None, 4], []]
    path = workbook(tmp_path / "t.xlsx", data=[*rows, ["Measured by hand"]])
    book = openpyxl.load_workbook(path)
    for cells in ("A1:B2", "A4:A5", "A6:A7", "A9:B12"):
        book["data"].merge_cells(cells)
    book.save(path)
    assert read_table(path).to_dict("list") == {"g": list("aa77"), "x": [1, 2, 3, 4]}


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#REF!"])
def test_a_row_of_errors_keeps_its_place(tmp_path, error):
    day = datetime(2024, 2, 1)
    rows = [["g", "x", "day"], ["a", 1.5, day], [error] * 3, ["b", 2.5, day], [error] * 3]
    frame = read_table(workbook(tmp_path / "t.xlsx", data=rows))
    assert frame.isna().all(axis=1).tolist() == [False, True, False, True]
    assert (frame["x"][3], frame["day"][3]) == (2.5, day)


def test_rds():
    frame = read_table(DATA / "plots.rds", na=[8])
    assert frame.index.tolist() == ["a", "b", "c", "d"]
    assert frame["dose"].cat.categories.tolist() == ["low", "mid", "high"]
    assert frame["dose"].cat.codes.tolist() == [0, 2, -1, 0]
    assert frame["code"].fillna("?").tolist() == ["007", "NA", "?", 'Zürich "old"']
    assert frame["count"].tolist() == [3, pd.NA, pd.NA, 1]
    assert frame["ok"].tolist() == [True, pd.NA, False, True]
    assert frame["day"].tolist()[1:3] == [pd.NaT, datetime(1850, 12, 31)]
    np.testing.assert_array_equal(frame["mass"].to_numpy() * 1, [0.1, 2.25, np.nan, -np.inf])


def test_rdata():
    path = DATA / "workspace.RData"
    with pytest.raises(OddpointError, match=r"'grid', 'scaled' and 'twice'\. .*`sheet`"):
        read_table(path)
    with pytest.raises(OddpointError, match="named 'x'"):
        read_table(path, sheet="twice")
    assert read_table(path, sheet="grid")["v"].to_dict() == {"p": 4, "q": 5, "r": 6}
    scaled = read_table(path, sheet="scaled")
    assert scaled["z"].to_dict() == {1: -1, 2: 0, 3: 1}
    assert str(scaled["when"][1]) == "2024-02-01 12:30:00+01:00"


def test_spss(tmp_path):
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(
        pd.DataFrame({"arm": [2.0, 1, 2], "item": [1.0, 99, 2]}),
        str(path),
        variable_value_labels={"arm": {1: "placebo", 2: "drug"}, "item": {1: "no", 2: "yes"}},
        missing_ranges={"item": [99]},
        variable_measure={"arm": "nominal", "item": "scale"},
    )
    frame = read_table(path)
    assert frame["arm"].tolist() == [2, 1, 2]
    assert frame.attrs["labels"]["arm"] == {1: "placebo", 2: "drug"}
    assert frame["item"].tolist() == [1, pd.NA, 2]
    assert read_table(path, text=["item"])["item"][3] == "yes"


def test_stata(tmp_path):
    stored = pd.DataFrame({"arm": pd.Categorical(["b", "a"], ["b", "a"]), "x": [0.1, np.nan]})
    stored.to_stata(tmp_path / "t.dta", write_index=False)
    frame = read_table(tmp_path / "t.dta", text=["arm"])
    assert frame["arm"].cat.categories.tolist() == ["b", "a"]
    np.testing.assert_array_equal(frame["x"], stored["x"])


@pytest.mark.parametrize("extension", ["xlsx", "ods", "rds", "RData", "sav", "dta", "parquet", "x"])
def test_a_wrong_or_missing_file_gets_a_message(tmp_path, extension):
    path = tmp_path / f"t.{extension}"
    with pytest.raises(OddpointError, match="no such file"):
        read_table(path)
    path.write_text("x,y\n1,2\n")
    with pytest.raises(OddpointError, match="extension"):
        read_table(path)

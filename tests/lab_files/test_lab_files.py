"""Small synthetic imitations of files as labs have them, through the command and through Python.

The flags are those of R's ``boxplot.stats``, or ``mahalanobis > qchisq(0.975, p)``, on the table
that each file means.
"""

import csv
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import oddpoint as op
from oddpoint.cli import main

FILES = Path(__file__).parent / "files"
READING = ("header", "na", "sheet")

#: The file, its options, the columns screened, the number of rows and the flagged rows.
SCREENED = [
    ("space_silent.csv", {}, ["seedlings"], 20, [7]),
    ("space_refused.csv", {}, ["latency"], 20, [5]),
    ("codes_altered.csv", {}, ["score"], 20, [8]),
    ("id_columns.csv", {}, ["mass"], 20, [10]),
    ("summary_rows.csv", {}, ["mass"], 20, [9]),
    ("no_text_option.csv", {}, ["mass"], 20, [8]),
    ("sentinel.csv", {"na": ["-9999"]}, ["moisture", "temp"], 20, [10]),
    ("text_measure.csv", {}, ["cover", "height"], 20, [6]),
    ("mostly_censored.csv", {"columns": ["Ct"], "na": ["Undetermined"]}, ["Ct"], 20, [4]),
    ("wrong_header.txt", {}, ["07_00065_00001"], 20, [17]),
    ("extra_header.csv", {}, ["Q1", "Q2"], 20, [11]),
    ("units_row.csv", {}, ["depth", "carbon"], 20, [1]),
    ("preamble.txt", {"header": 0, "columns": ["V3", "V4"]}, ["V3", "V4"], 20, [9]),
    ("sparse_column.csv", {}, ["mass", "wing"], 20, [7]),
    ("constant_column.csv", {}, ["rt"], 20, [10]),
    ("repeated_names.csv", {"columns": ["stock", "diluted"]}, ["stock", "diluted"], 20, [13]),
    ("comma_name.csv", {"columns": ["Temp, C"]}, ["Temp, C"], 20, [3]),
    ("text_xls.xls", {}, ["signal", "blank"], 20, [20]),
    ("merged_groups.xlsx", {"by": ["g"]}, ["mass"], 20, [4]),
    ("labelled_items.dta", {"columns": ["q1", "q2"]}, ["q1", "q2"], 20, [6]),
    ("labelled_items.dta", {}, ["q1", "q2"], 20, [6]),
    ("desc_only.rds", {}, ["rank"], 10, []),
    ("desc_years.rds", {}, ["x"], 5, [5]),
    ("group_na.rds", {"by": ["g"]}, ["x"], 16, []),
    ("int_codes.rds", {}, ["score"], 20, []),
    ("times.sav", {}, ["x"], 5, [5]),
    # These have too few rows for a joint rule.
    ("set_index.parquet", {"method": "tukey"}, ["x", "y"], 5, [101, 105]),
    ("named_index.parquet", {"method": "tukey"}, ["x", "y"], 5, [11, 99]),
    ("date_formats.dta", {"method": "tukey"}, ["tm", "tq", "x"], 5, [5]),
    ("error_row.xlsx", {"method": "mad", "columns": ["a"]}, ["a"], 5, [5]),
    ("ws_many.RData", {"sheet": "d", "method": "tukey"}, ["x", "y"], 5, [5]),
    ("zstd.rds", {"method": "tukey"}, ["x", "y"], 5, [5]),
]

#: The file, its options, and what the command and Python each have to say.
SAID = [
    ("sentinel.csv", {}, "add --na -9999.", "add na=[-9999]."),
    ("mostly_censored.csv", {}, "--columns Ct with --na Undetermined", "na=['Undetermined']"),
    ("id_columns.csv", {}, "Repeat --columns mass", "Repeat columns=['mass']"),
    ("constant_column.csv", {}, *["frameRate and participant (constant)"] * 2),
    ("sparse_column.csv", {}, *["note_code ("] * 2),
    ("extra_header.csv", {}, *["Skipped lines 2-3"] * 2),
    ("units_row.csv", {}, *["Skipped line 2"] * 2),
    ("summary_rows.csv", {}, *["Skipped lines 22-23"] * 2),
    ("group_na.rds", {"by": ["g"]}, *["8 rows (9, 10, 11, 12, 13, ...): no group"] * 2),
    ("int_codes.rds", {}, *["1 row (20): missing value"] * 2),
    ("ws_raw.RData", {"sheet": "d"}, *["saveRDS("] * 2),
]


def command(name, options, *more):
    arguments = ["screen", str(FILES / name), *map(str, more)]
    for option, value in options.items():
        arguments += [f"--{option}", ",".join(value) if isinstance(value, list) else str(value)]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def python(name, options):
    table = op.read_table(FILES / name, **{n: v for n, v in options.items() if n in READING})
    return op.screen(table, **{n: v for n, v in options.items() if n not in READING})


def test_every_file_is_tried():
    assert {case[0] for case in SCREENED + SAID} == {file.name for file in FILES.iterdir()}


@pytest.mark.parametrize(("name", "options", "columns", "rows", "flagged"), SCREENED)
def test_the_right_rows_are_flagged(name, options, columns, rows, flagged, tmp_path):
    result = python(name, options)
    assert result.columns == columns
    assert len(result.data) == rows
    assert result.flagged.index.tolist() == flagged

    done = command(name, options, "--out", tmp_path / "out.parquet")
    assert done.exit_code == 0, done.output
    written = pd.read_parquet(tmp_path / "out.parquet").rename(columns=str)
    score = written.get("oddpoint_score", written["score"])
    assert written["flagged"].astype("boolean").tolist() == result.table["flagged"].tolist()
    assert score.fillna(-1).tolist() == result.table["score"].fillna(-1).tolist()


@pytest.mark.parametrize(("name", "options", "on_command", "in_python"), SAID)
def test_what_needs_saying_is_said(name, options, on_command, in_python):
    assert on_command in " ".join(command(name, options).output.split())
    try:
        said = str(python(name, options))
    except op.OddpointError as error:
        said = str(error)
    assert in_python in " ".join(said.split())


@pytest.mark.parametrize("interface", ["command", "python"])
def test_cells_come_out_as_they_were_typed(interface, tmp_path):
    out, options = tmp_path / "o.csv", {"columns": ["score"]}
    if interface == "command":
        command("codes_altered.csv", options, "--out", out)
    else:
        python("codes_altered.csv", options).write(out)
    typed, written = (
        list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))
        for path in (FILES / "codes_altered.csv", out)
    )
    start = written[0].index("who")
    assert [row[start : start + 3] for row in written] == typed


def test_dates_and_times_are_havens():
    assert op.read_table(FILES / "times.sav")["h"][3] == pd.Timedelta(hours=25)
    dates = op.read_table(FILES / "date_formats.dta").loc[1, ["td", "td2", "td3", "td4"]]
    assert set(dates) == {pd.Timestamp("2020-01-01")}

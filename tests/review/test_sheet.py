import csv
import shutil

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

import oddpoint as op
from oddpoint.cli import main

FIX = {"verdict": "error corrected", "reason": "Später", "column": "pressure_kpa", "new": "214.4"}
KEEP = {"verdict": "valid", "reason": "Pump start"}


def filled(review, *answers):
    """A CSV sheet's path, and its lines with those answers."""
    path = review.write_sheet(review.log.with_name("sheet.csv"))
    with path.open(encoding="utf-8", newline="") as file:
        lines = list(csv.DictReader(file))
    for line, answer in zip(lines, answers, strict=False):
        line.update(answer)
    return path, lines


def save(path, lines, sep=",", encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, lines[0], delimiter=sep)
        writer.writeheader()
        writer.writerows(lines)
    return path


@pytest.mark.parametrize(
    ("sep", "mark", "encoding"),
    [(",", ".", "utf-8"), (";", ",", "utf-8-sig"), (";", ",", "cp1252"), ("\t", ",", "utf-16")],
)
def test_a_sheet_loads_as_people_save_it(sensors, review_of, sep, mark, encoding):
    path, lines = filled(review_of(sensors), FIX | {"verdict": " Error Corrected"}, KEEP)
    lines = [{n.title(): v.replace(".", mark) for n, v in reversed(x.items())} for x in lines]
    review = review_of(sensors[::-1].reset_index(drop=True))
    assert review.load_sheet(save(path, lines[::-1], sep, encoding)) == 2
    assert review.verdicts.reason.to_dict() == {101: "Später", 44: "Pump start"}
    assert review.verdicts.correction[101].endswith(" 214.4")


def test_a_workbook_has_a_drop_down_and_keeps_text_as_text(tmp_path, log):
    table = op.sample_data("seeded").assign(reason="=1+1", key="007")
    review = op.screen(table, ["x", "y"], level=0.9).review(log)
    path = review.write_sheet(tmp_path / "sheet.xlsx")
    book = openpyxl.load_workbook(path)
    sheet = book.active
    assert sheet.data_validations.dataValidation[0].formula1 == '"valid,error corrected,unresolved"'
    place = {cell.value: cell.column for cell in sheet[1]}
    assert sheet.cell(2, place["reason (data)"]).data_type == "s"
    for row in sheet.iter_rows(min_row=2):
        for cell in row:
            if isinstance(cell.value, float):
                cell.value = float(f"{cell.value:.15g}")
    answers = FIX | {"column": "Y", "old": float(f"{table.y[121]:.15g}"), "new": 1.25}
    for name, value in answers.items():
        sheet.cell(2, place[name], value)
    sheet.insert_rows(1)
    book.create_sheet("notes", 0)
    book.save(path)
    assert review.load_sheet(path) == 1
    assert review.cases()[0].latest.corrections == {"y": {"old": table.y[121], "new": 1.25}}


def test_loading_again_records_only_what_was_edited(sensors, review_of):
    review = review_of(sensors)
    path, lines = filled(review, FIX)
    assert review.load_sheet(save(path, lines)) == 1
    review.record(59, "unresolved", "Decided after the sheet")
    assert review.load_sheet(path) == 0
    sensors.loc[59, "pressure_kpa"] = 214.4
    lines[1].update(KEEP)
    stricter = op.screen(sensors, by="mode", level=0.9999).review(review.log)
    assert stricter.load_sheet(save(path, lines)) == 1
    assert review.verdicts.verdict.to_dict() == {59: "unresolved", 116: "valid"}


def test_a_copied_line_corrects_a_second_column(sensors, review_of):
    review = review_of(sensors)
    path, lines = filled(review, FIX)
    review.load_sheet(save(path, [*lines, lines[0] | {"column": "flow_l_min", "new": "NA"}]))
    assert review.cases()[0].latest.new_values == {"pressure_kpa": 214.4, "flow_l_min": None}


def test_duplicate_rows_get_a_verdict_each(sensors, review_of):
    review = review_of(pd.concat([sensors, sensors.loc[[59]]]))
    review.load_sheet(save(*filled(review, FIX, KEEP)))
    assert [case.position for case in review.cases()] == [58, 160]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"verdict": "ok"}, "The verdict is 'ok'"),
        ({"verdict": ""}, "verdict is missing"),
        ({"reason": ""}, "reason is missing"),
        ({"new": ""}, "needs its `column` and its `new`"),
        ({"new": "12..3"}, "give a number"),
        ({"new": "1,250"}, "may be 1250 or 1.250"),
        ({"old": "5"}, "the row holds"),
        ({"key": ""}, "key is missing"),
        ({"key": "k0123456789abcdef-0-01234567"}, "no longer has this row"),
        ({"flow_l_min": "37.9"}, "Sort all columns together"),
    ],
)
def test_one_faulty_row_is_named_and_nothing_is_loaded(sensors, review_of, log, fault, message):
    review = review_of(sensors)
    with pytest.raises(op.OddpointError, match=rf"Sheet row 3 \(data row 116\): .*{message}"):
        review.load_sheet(save(*filled(review, KEEP, FIX | fault)))
    assert not log.exists()


@pytest.mark.parametrize("work", [{"reason": "Half done"}, {"my notes": "Ask"}])
def test_a_new_sheet_replaces_only_a_blank_one(sensors, review_of, work):
    review = review_of(sensors)
    filled(review)
    path = save(*filled(review, work))
    before = path.read_bytes()
    with pytest.raises(op.OddpointError, match="not a blank review sheet"):
        review.write_sheet(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv"])
def test_a_sheet_with_no_flags_and_a_damaged_one(sensors, log, tmp_path, name):
    review = op.screen(sensors, by="mode", method="tukey").review(log)
    assert review.load_sheet(review.write_sheet(tmp_path / name)) == 0
    (tmp_path / name).write_bytes(b"PK\x03\x04\x00\x81")
    with pytest.raises(op.OddpointError, match=name):
        review.load_sheet(tmp_path / name)


def test_the_command_goes_from_sheet_to_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(op.sample_path("sensors"), "in.csv")

    def run(*words):
        start = ["review", "in.csv", "--by", "mode", "--id", "reading", "--log", "log.jsonl"]
        return CliRunner().invoke(main, [*start, *words], catch_exceptions=False).output

    assert "no log" in run()
    assert "would replace the input" in run("--write-sheet", "in.csv")
    assert "2 flags.\n" in run("--write-sheet", "sheet.csv")
    sheet = pd.read_csv("sheet.csv", dtype=str)
    assert sheet.reading.tolist() == ["R059", "R116"]
    sheet.assign(**KEEP).to_csv("sheet.csv", index=False)
    assert "Recorded 2 new verdicts" in run("--load-sheet", "sheet.csv")
    assert "row 116: valid: Pump start" in run()
    assert (tmp_path / "in.csv").read_bytes() == op.sample_path("sensors").read_bytes()
